/* Recordings of one program on several rank counts, checked for what a fit needs of them. */
#ifndef FT_TUNER_SCALE_RUNS_H
#define FT_TUNER_SCALE_RUNS_H

#include "analyzer/metrics/summary.h"

typedef struct ft_scaling_runs {
    ft_summary *items; /* by rising ranks */
    size_t count;
} ft_scaling_runs;

/* Fails, and names the run to make, unless there are whole runs of one program on three rank
 * counts. Free the result even on failure. */
int ft_scaling_runs_read(ft_scaling_runs *runs, const char *const *paths, size_t count,
                         const ft_warnings *warnings, ft_error *error);
void ft_scaling_runs_free(ft_scaling_runs *runs);

/* Over all ranks. */
double ft_useful_s(const ft_summary *run);

/* The rank count whose run would tell most about larger ones. */
int ft_most_helpful_ranks(const ft_scaling_runs *runs);

#endif
