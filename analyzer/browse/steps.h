/* Finds a summary's steps by time, by number, and by the time that imbalance cost in them. */
#ifndef FRAGTUNE_ANALYZER_BROWSE_STEPS_H
#define FRAGTUNE_ANALYZER_BROWSE_STEPS_H

#include "analyzer/browse/grid.h"
#include "analyzer/metrics/summary.h"

/* Each of these gives NULL if there is no such step. */
const ft_summary_span *ft_step_at(const ft_summary *summary, int64_t time_ns);
const ft_summary_span *ft_span_numbered(const ft_summary_span *spans, size_t count, int64_t number);

/* The step that lost the most, among those that come after `previous` (NULL: all) in that order
 * and in which `rank` was the heaviest (FT_NONE: any). What lies past a trace's size limit is no
 * real step and has nothing to show, so it is passed over. */
const ft_summary_span *ft_step_next_worst(const ft_summary *summary, uint32_t rank,
                                          const ft_summary_span *previous);

/* What perfect balance would win in a step: its largest load less the mean. */
double ft_step_loss_s(const ft_summary_span *step);

int64_t ft_step_start_ns(const ft_summary_span *step);
int64_t ft_step_end_ns(const ft_summary_span *step);

/* Sets, for each column, the share of its time that was lost to imbalance. */
void ft_steps_loss_shares(const ft_summary *summary, const ft_time_columns *columns,
                          double *shares);

#endif
