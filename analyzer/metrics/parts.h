/* The parts of ft_summary_compute, in the order in which it calls them. Private to metrics/. */
#ifndef FRAGTUNE_ANALYZER_METRICS_PARTS_H
#define FRAGTUNE_ANALYZER_METRICS_PARTS_H

#include "analyzer/metrics/summary.h"
#include "analyzer/profile/tally.h"

typedef struct {
    const ft_profile *profile;
    const ft_profile_run *run;
    ft_tally *tally; /* a part may reorder its items */
    ft_summary *summary;
    ft_error *error;
} ft_summary_job;

/* What needs no sums: sites, hosts, last calls, counters' names, settings, notes and decisions. */
int ft_summarize_facts(const ft_summary_job *job);
int ft_summarize_groups(const ft_summary_job *job);    /* and the causes */
int ft_summarize_ranks(const ft_summary_job *job);     /* their times, calls and traffic */
int ft_summarize_functions(const ft_summary_job *job); /* and the culprits */
int ft_summarize_roles(const ft_summary_job *job);
int ft_summarize_balance(const ft_summary_job *job);
int ft_summarize_usage(const ft_summary_job *job); /* of cores, threads and the network */
int ft_summarize_verdict(const ft_summary_job *job);

/* The position of the counter of cycles or of instructions; counter_count if none counted. */
size_t ft_cycles_counter(const ft_summary *summary);
size_t ft_instructions_counter(const ft_summary *summary);

/* Whether the summary reaches into a gap. */
static inline bool ft_covers_sums(const ft_summary *summary)
{
    return summary->coverage < 1;
}

static inline double ft_total_seconds(uint64_t time_ns)
{
    return (double)time_ns / 1e9;
}

#endif
