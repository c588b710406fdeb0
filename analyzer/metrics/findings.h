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

/* A rank that died so long before the others that their waiting for it spoils the figures; or NULL.
 */
const ft_summary_rank *ft_first_to_die(const ft_summary *summary);

#endif
