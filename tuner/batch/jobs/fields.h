/* Single values in job lists and on command lines. The caller prefixes messages with the place. */
#ifndef FRAGTUNE_TUNER_BATCH_JOBS_FIELDS_H
#define FRAGTUNE_TUNER_BATCH_JOBS_FIELDS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

/* Whether the text starts like "2024-05-17". */
bool ft_is_date(const char *text);

/* "2024-05-17T09:30:00" and other unambiguous forms, as time since 1970: in UTC if the text ends in
 * an offset such as +0200, and otherwise on its own clock. */
int ft_parse_date(const char *text, int64_t *time_us, ft_error *error);

/* Slurm's [D-][HH:]MM:SS[.mmm]. Its words for "no value", and an empty text, give 0. */
int ft_parse_slurm_duration(const char *text, int64_t *time_us, ft_error *error);

/* A count in which K and M stand for 1024 and 1024 x 1024. An empty text gives 0. */
int ft_parse_slurm_count(const char *text, int *count, ft_error *error);

/* "8" or "2..16", between 1 and `limit`. */
int ft_parse_count_range(const char *text, int limit, int *least, int *most, ft_error *error);

#endif
