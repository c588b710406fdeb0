/* Few stretches can miss the rank that holds a long run up. The exact totals cannot: every other
 * rank has waited for at least its lead over the second heaviest. */
#include "analyzer/merge/stages.h"

static double useful_ns(const ft_tally *tally, uint32_t rank)
{
    return (double)tally->ranks[rank].useful_ns / FT_MAX(tally->ranks[rank].width, 1);
}

/* Where the rank is furthest above the mean; FT_NONE if nowhere, or when out of memory. */
static uint32_t leading_group(ft_recording *recording, const ft_tally *tally, uint32_t rank)
{
    double *leads_ns = ft_recording_allocate(recording, recording->groups.count, sizeof *leads_ns);
    for (size_t index = 0; leads_ns && index < tally->groups.count; index++) {
        const ft_group_total *total = &tally->groups.items[index];
        leads_ns[total->group] +=
            (double)total->self_ns * ((total->rank == rank) - 1.0 / tally->rank_count);
    }
    uint32_t best = FT_NONE;
    for (uint32_t group = 0; leads_ns && group < recording->groups.count; group++) {
        best = leads_ns[group] > (best == FT_NONE ? 0 : leads_ns[best]) ? group : best;
    }
    ft_spill_release(leads_ns);
    return best;
}

void ft_charge_sure_cause(ft_recording *recording, ft_tally *tally)
{
    if (recording->gaps.count == 0 || tally->traced_ranks < tally->rank_count) {
        return;
    }
    uint32_t heaviest = 0;
    double second_ns = 0;
    for (uint32_t rank = 1; rank < tally->rank_count; rank++) {
        second_ns = fmax(second_ns, fmin(useful_ns(tally, rank), useful_ns(tally, heaviest)));
        heaviest = useful_ns(tally, rank) > useful_ns(tally, heaviest) ? rank : heaviest;
    }
    double charged_ns[2] = {0}; /* to the others, and to it */
    for (size_t index = 0; index < tally->causes.count; index++) {
        for (int kind = 0; kind < FT_WAIT_KINDS; kind++) {
            charged_ns[tally->causes.items[index].rank == heaviest] +=
                (double)tally->causes.items[index].wait_ns[kind];
        }
    }
    const double missing_ns =
        fmin((useful_ns(tally, heaviest) - second_ns) * (tally->rank_count - 1),
             (double)FT_PROFILE_MAX_NS) -
        charged_ns[1];
    const uint32_t group =
        missing_ns > charged_ns[1] / 10 ? leading_group(recording, tally, heaviest) : FT_NONE;
    if (group == FT_NONE) {
        return;
    }
    const double kept = fmax(1 - missing_ns / charged_ns[0], 0);
    for (size_t index = 0; index < tally->causes.count; index++) {
        ft_cause_total *cause = &tally->causes.items[index];
        for (int kind = 0; cause->rank != heaviest && kind < FT_WAIT_KINDS; kind++) {
            cause->wait_ns[kind] = (uint64_t)((double)cause->wait_ns[kind] * kept);
        }
    }
    ft_tally_cause(tally, heaviest, group, FT_WAIT_OTHER, (uint64_t)missing_ns);
}
