/*
 * Refuses a list that is too long before any job is stored. A row is a line that holds a digit and
 * is no comment.
 */
#ifndef FRAGTUNE_TUNER_BATCH_JOBS_LENGTH_H
#define FRAGTUNE_TUNER_BATCH_JOBS_LENGTH_H

#include "common/text_file.h"

/* Looks through a plain or gzip file in constant memory. It passes a pipe, which can be read only
 * once, and leaves other faults for the reader to find. */
int ft_job_file_check_length(const char *path, ft_error *error);

/* The same for text that has been read. */
int ft_job_text_check_length(const ft_text_file *file, const char *name, ft_error *error);

#endif
