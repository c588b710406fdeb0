/*
 * The readers of the formats, private to this folder. Each has a test for the line that
 * gives its format away, and a parser that appends the rest of a file to a list.
 */
#ifndef FRAGTUNE_TUNER_BATCH_JOBS_FORMATS_H
#define FRAGTUNE_TUNER_BATCH_JOBS_FORMATS_H

#include "common/text_file.h"
#include "tuner/batch/jobs/job_list.h"

bool ft_swf_is_record(const char *line);
int ft_swf_parse(ft_job_list *list, ft_text_file *file, const ft_warnings *warnings,
                 ft_error *error);

/* sacct_header.h has the test for this one. */
int ft_sacct_parse(ft_job_list *list, ft_text_file *file, const ft_warnings *warnings,
                   ft_error *error);

/* `columns` is what sacct's -o was given. */
int ft_sacct_parse_headless(ft_job_list *list, ft_text_file *file, const char *columns,
                            const ft_warnings *warnings, ft_error *error);

bool ft_sacct_json_is_start(const char *line);
int ft_sacct_json_parse(ft_job_list *list, ft_text_file *file, const ft_warnings *warnings,
                        ft_error *error);

bool ft_csv_is_header(const char *line);
int ft_csv_parse(ft_job_list *list, ft_text_file *file, const ft_warnings *warnings,
                 ft_error *error);

#endif
