/* What a tally knows of the parts of a long run that are held in detail. */
#include "analyzer/profile/tally.h"

static int compare_time_to_stretch(const void *time, const void *item)
{
    const int64_t time_ns = *(const int64_t *)time;
    const ft_detailed_span *stretch = item;
    return time_ns < stretch->start_ns ? -1 : time_ns >= stretch->end_ns;
}

const ft_detailed_span *ft_stretch_at(const ft_tally *tally, int64_t time_ns)
{
    return tally->stretches.count == 0
               ? NULL
               : bsearch(&time_ns, tally->stretches.items, tally->stretches.count,
                         sizeof(ft_detailed_span), compare_time_to_stretch);
}

double ft_cause_weight(const ft_tally *tally, int64_t time_ns)
{
    const ft_detailed_span *stretch = ft_stretch_at(tally, time_ns);
    return stretch ? stretch->weight : 1;
}

static double overlap_ns(const ft_tally *tally, int64_t start_ns, int64_t end_ns)
{
    return (double)FT_MAX(FT_MIN(end_ns, tally->to_ns) - FT_MAX(start_ns, tally->from_ns), 0);
}

double ft_tally_coverage(const ft_tally *tally, int64_t elapsed_ns)
{
    double detailed_ns = 0;
    for (size_t index = 0; index < tally->stretches.count; index++) {
        detailed_ns += overlap_ns(tally, tally->stretches.items[index].start_ns,
                                  tally->stretches.items[index].end_ns);
    }
    const double window_ns = overlap_ns(tally, 0, elapsed_ns);
    return tally->stretches.count + tally->gap_steps.count > 0 && window_ns > 0
               ? FT_MIN(detailed_ns / window_ns, 1)
               : 1;
}

double ft_share_in_window(const ft_tally *tally, const ft_gap_step *gap)
{
    return gap->end_ns > gap->start_ns ? overlap_ns(tally, gap->start_ns, gap->end_ns) /
                                             (double)(gap->end_ns - gap->start_ns)
                                       : 0;
}
