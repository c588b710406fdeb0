/* Carries a replay's change over to the gaps of a thinned run. Private to whatif/.
 *
 * A gap tells each thread's work, and its samples tell the functions. So the change in the heaviest
 * thread's load is known there, even for a rare event that no stretch holds. The stretches beside
 * it tell what a replay finds beyond that, as from a moving imbalance or another network. */
#ifndef FT_ANALYZER_WHATIF_GAPS_H
#define FT_ANALYZER_WHATIF_GAPS_H

#include "analyzer/whatif/work.h"

/* Of one thread in one period. */
typedef struct {
    double length_ns; /* these two as recorded */
    double useful_ns;
    ft_work_parts parts;
    double evened_ns; /* what the replay made of `parts.evened` */
    double drift_ns;  /* by how much it fell behind the recording */
} ft_period_sums;

/* `sums` is by thread and period. Gives only the doubt that the gaps add. Returns -1 when out of
 * memory. */
int ft_estimate_whole_run(const ft_changed_work *work, const ft_period_sums *sums,
                          ft_answered_time *estimate);

#endif
