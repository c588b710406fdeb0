/* What changed between the summaries of two runs, overall and by group, function and MPI call. */
#ifndef FRAGTUNE_ANALYZER_COMPARE_DIFF_H
#define FRAGTUNE_ANALYZER_COMPARE_DIFF_H

#include "analyzer/metrics/summary.h"
#include "common/array.h"

/* A figure in the first run and in the second; NAN where it could not be measured. */
typedef struct ft_change {
    double before;
    double after;
} ft_change;

typedef enum ft_figure_id {
    FT_FIGURE_ELAPSED,
    /* These four are means over the ranks, and divide the elapsed time among them. */
    FT_FIGURE_USEFUL,
    FT_FIGURE_WAITING,
    FT_FIGURE_TRANSFER,
    FT_FIGURE_OVERHEAD,
    FT_FIGURE_RECOVERABLE,
    FT_FIGURE_WORK,
    FT_FIGURE_CRITICAL_PATH,
    FT_FIGURE_PARALLEL,
    FT_FIGURE_LOAD_BALANCE,
    FT_FIGURE_COMMUNICATION,
    /* From here on they are whole numbers. */
    FT_FIGURE_RANKS,
    FT_FIGURE_FRAGMENTS,
    FT_FIGURE_MIGRATIONS,
    FT_FIGURE_MESSAGES,
    FT_FIGURE_BYTES,
    FT_FIGURE_COUNT,
} ft_figure_id;

/* A group, a function or an MPI call, summed over the ranks. In a run that lacks it, it is all
 * zeros. */
typedef struct ft_diff_row {
    const char *name;
    const char *location; /* in the second run, if it is there */
    bool in_before;
    bool in_after;
    ft_change count;
    ft_change total_s;
    ft_change caused_wait_s; /* of a group or a function */
    ft_change sent_bytes;    /* of a call */
} ft_diff_row;

typedef FT_ARRAY(ft_diff_row) ft_diff_rows;

/* A value is NULL in a run that did not record the setting. */
typedef struct ft_diff_setting {
    const char *key;
    const char *before;
    const char *after;
} ft_diff_setting;

/* It points into the two summaries, which must outlive it. */
typedef struct ft_diff {
    const ft_summary *before;
    const ft_summary *after;
    ft_change figures[FT_FIGURE_COUNT];
    ft_diff_rows groups;    /* the greatest change of time first */
    ft_diff_rows functions; /* by their own time; none unless both runs have samples */
    ft_diff_rows calls;
    FT_ARRAY(ft_diff_setting) settings; /* only those that differ */
} ft_diff;

/* Free the result even on failure. */
int ft_diff_compute(ft_diff *diff, const ft_summary *before, const ft_summary *after,
                    ft_error *error);

/* after / before - 1: 0 if both are 0, and INFINITY if only `before` is. */
double ft_change_ratio(ft_change change);

/* Fails if the second run is slower by more than the fraction, or if a run did not finish. */
int ft_diff_check_slowdown(const ft_diff *diff, double allowed, ft_error *error);

void ft_diff_free(ft_diff *diff);

#endif
