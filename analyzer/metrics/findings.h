/* The sentences that support a verdict. Private to metrics/. */
#ifndef FRAGTUNE_ANALYZER_METRICS_FINDINGS_H
#define FRAGTUNE_ANALYZER_METRICS_FINDINGS_H

#include "analyzer/metrics/summary.h"

#include <stdio.h>

/* Writes one sentence or a few, or nothing if there is nothing to say. */
typedef void (*ft_wording)(FILE *text, const ft_summary *summary);

/* The most telling first. */
extern const ft_wording ft_findings[FT_VERDICT_MAX_FINDINGS];

/* Whether the ranks lose enough to something other than imbalance to look into it. */
static inline bool ft_communication_is_costly(const ft_summary *summary)
{
    return summary->efficiency.communication < 0.9;
}

#define FT_POOR_THREAD_EFFICIENCY 0.85

static inline bool ft_has_loss(const ft_summary *summary)
{
    return summary->pattern != FT_PATTERN_BALANCED || ft_communication_is_costly(summary);
}

/* The rank that others wait for because it lost its core, or because of its files; or NULL. */
const ft_summary_rank *ft_robbed_rank(const ft_summary *summary);
const ft_summary_rank *ft_filing_rank(const ft_summary *summary);

/* The rank that others wait for because of its time in MPI's calls for files, which is no part of
 * its load; or NULL. `lead_s` gets how far that time is above the mean. */
const ft_summary_rank *ft_mpi_filing_rank(const ft_summary *summary, double *lead_s);

/* Whether OpenMP's threads lack cores, so that their idling says nothing of the regions. */
bool ft_threads_lack_cores(const ft_summary *summary);

/* Whether there are roles, and each is balanced in itself. */
bool ft_roles_are_even(const ft_summary *summary);

/* Whether the culprits are more than noise, and the program's own doing. */
bool ft_has_culprits(const ft_summary *summary);

/* The findings of causes.c. */
void ft_tell_roles(FILE *text, const ft_summary *summary);
void ft_tell_lost_core(FILE *text, const ft_summary *summary);
void ft_tell_files(FILE *text, const ft_summary *summary);
void ft_tell_culprits(FILE *text, const ft_summary *summary);
void ft_tell_best_fix(FILE *text, const ft_summary *summary);
void ft_tell_threads(FILE *text, const ft_summary *summary);
void ft_tell_own_cost(FILE *text, const ft_summary *summary);

/* Of a list such as "0-3,8"; 0 if it is none. */
unsigned long ft_count_cpus(const char *list);

/* A rank that died so long before the others that their waiting for it spoils the
 * figures; or NULL. */
const ft_summary_rank *ft_first_to_die(const ft_summary *summary);

#endif
