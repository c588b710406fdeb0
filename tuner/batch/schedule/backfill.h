/*
 * Finds the first waiting job that is both narrow and short enough for a hole. One tree of both
 * least demands would not do: where narrow, long jobs mix with wide, short ones, every branch seems
 * to hold a fit. So jobs are filed by ranges of widths, as in a Fenwick tree, and each range has a
 * tree of limits.
 */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_BACKFILL_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_BACKFILL_H

#include "tuner/batch/schedule/schedule.h"
#include "tuner/batch/schedule/waiting.h"

typedef struct ft_backfill {
    FT_ARRAY(int) widths;          /* all that occur, rising */
    struct ft_width_range *ranges; /* from 1; each ends with the width of that rank */
} ft_backfill;

/* For jobs of these shapes. Returns -1 when out of memory; free it even then. */
int ft_backfill_create(ft_backfill *backfill, const ft_slot *slots, size_t count);
void ft_backfill_free(ft_backfill *backfill);

/* Jobs must come in rising order. */
void ft_backfill_add(ft_backfill *backfill, size_t job, int procs, int64_t limit_us);

/* The first job within both bounds that is still in `waiting`, or FT_NOBODY_WAITS. */
size_t ft_backfill_first(ft_backfill *backfill, const ft_waiting *waiting, int procs,
                         int64_t limit_us);

#endif
