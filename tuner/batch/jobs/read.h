/* Reads job lists. Messages start with "NAME:LINE:". Free the list even on failure. */
#ifndef FRAGTUNE_TUNER_BATCH_JOBS_READ_H
#define FRAGTUNE_TUNER_BATCH_JOBS_READ_H

#include "tuner/batch/jobs/job_list.h"

/*
 * Reads a file or pipe, plain or gzip, and tells its format by its content. A few rows of a log
 * that cannot be read are dropped and counted. `columns` is NULL, or names those of sacct
 * --noheader.
 */
int ft_job_list_read(ft_job_list *list, const char *path, const char *columns,
                     const ft_warnings *warnings, ft_error *error);

#endif
