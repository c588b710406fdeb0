/* Text files as people save them, brought to one form: UTF-8 with '\n' line ends and no BOM. */
#ifndef FRAGTUNE_COMMON_TEXT_FILE_H
#define FRAGTUNE_COMMON_TEXT_FILE_H

#include <stdio.h>
#include <sys/types.h>

#include "common/error.h"

typedef struct ft_text_file {
    char *text; /* owned, writable and NUL-terminated */
    size_t size;
    size_t cursor;      /* where the next line starts */
    size_t line_number; /* of the line last returned, from 1 */
} ft_text_file;

/*
 * Reads a whole file or pipe as it is, into memory that the caller frees. A NUL follows the bytes.
 * Refuses a folder, and more than `most_bytes`. Messages name the path.
 */
int ft_read_file(const char *path, size_t most_bytes, char **bytes, size_t *size, ft_error *error);

/* The same for bytes that come from a function like read(2), such as a decompressor's. */
typedef ssize_t (*ft_byte_source)(void *source, char *bytes, size_t size);
int ft_read_source(ft_byte_source pull, void *source, const char *path, size_t most_bytes,
                   char **bytes, size_t *size, ft_error *error);

/*
 * Takes over what one of those gave, even on failure. A byte-order mark selects UTF-16; lines may
 * end in CRLF or CR; binary data is refused. `name` is for messages.
 */
int ft_text_file_adopt(ft_text_file *file, const char *name, char *bytes, size_t size,
                       ft_error *error);

/* ft_read_file, then ft_text_file_adopt. On failure there is nothing to free. */
int ft_text_file_read(ft_text_file *file, const char *path, size_t most_bytes, ft_error *error);

/* The next line without its end, cut out of `text` in place; NULL after the last. */
char *ft_text_file_next_line(ft_text_file *file);

void ft_text_file_free(ft_text_file *file);

#endif
