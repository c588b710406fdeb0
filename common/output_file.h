/*
 * Output that replaces a file whole or not at all: it is written beside its target under a
 * temporary name, and renamed once it is safely on disk. A target that is a device or a pipe, such
 * as /dev/stdout, is written directly; a symbolic link is followed.
 */
#ifndef FRAGTUNE_COMMON_OUTPUT_FILE_H
#define FRAGTUNE_COMMON_OUTPUT_FILE_H

#include <stdio.h>

#include "common/error.h"

typedef struct ft_output_file {
    FILE *stream;         /* write here; ft_output_commit reports any write that failed */
    char *temporary_path; /* or let a library fill this empty file; NULL for a device or pipe */
    char *path;
} ft_output_file;

/* On failure there is nothing to discard. */
int ft_output_open(ft_output_file *output, const char *path, ft_error *error);

/* Puts the new content in place. Succeed or fail, it releases `output`. */
int ft_output_commit(ft_output_file *output, ft_error *error);

/* Leaves the target as it was. Harmless on a zeroed, committed or discarded `output`. */
void ft_output_discard(ft_output_file *output);

/* Fails if ft_output_open would, so that a command can refuse before it does long work. */
int ft_output_check(const char *path, ft_error *error);

/*
 * Removes the temporary files of all open outputs. It is safe in a signal handler, and meant for a
 * process that is about to die.
 */
void ft_output_abandon_all(void);

#endif
