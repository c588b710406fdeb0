/*
 * Files of `KEY=value` lines with `#` comments, which a shell could source. Also accepted: `export`
 * in front, spaces around `=`, quotes, and a `;` at the end. Nothing is expanded or run.
 */
#ifndef FRAGTUNE_COMMON_ASSIGNMENTS_H
#define FRAGTUNE_COMMON_ASSIGNMENTS_H

#include <stdbool.h>
#include <stdio.h>

#include "common/array.h"
#include "common/error.h"
#include "common/text_file.h"

typedef struct ft_assignment {
    char *key;
    char *value;
    size_t line_number; /* 0 when it came from no file */
} ft_assignment;

/* Owns its strings, and keeps their order. A zeroed list is empty. */
typedef FT_ARRAY(ft_assignment) ft_assignments;

/* Whether a shell would take the text as the name of a variable. */
bool ft_is_variable_name(const char *text);

/* Appends copies. Returns -1 when out of memory. */
int ft_assignments_add(ft_assignments *list, const char *key, const char *value);

/* The last value of the key, or NULL. */
const char *ft_assignments_find(const ft_assignments *list, const char *key);

/* Appends the file's lines. Messages start with "NAME:LINE:". Free the list even on failure. */
int ft_assignments_parse(ft_assignments *list, ft_text_file *file, const char *name,
                         ft_error *error);
int ft_assignments_read(ft_assignments *list, const char *path, ft_error *error);

/* Writes one line that reads back the same, here and in a shell. */
void ft_assignment_write(FILE *stream, const char *key, const char *value);

void ft_assignments_free(ft_assignments *list);

#endif
