#include "tuner/replay/fragments/simulation.h"

void ft_rank_account(ft_virtual_rank *rank, int64_t now_ns)
{
    if (now_ns <= rank->accounted_ns) {
        return;
    }
    if (rank->waiting && rank->inbound_payloads > 0) {
        rank->simulation->totals.transfer_s +=
            ft_seconds(now_ns - rank->accounted_ns) * rank->free_workers;
    }
    rank->accounted_ns = now_ns;
}

void ft_rank_charge(ft_virtual_rank *rank, int64_t cost_ns, double *total_s)
{
    rank->clock_ns = FT_MIN(rank->clock_ns + cost_ns, FT_HORIZON_NS);
    rank->accounted_ns = FT_MAX(rank->accounted_ns, rank->clock_ns);
    *total_s += ft_seconds(cost_ns);
    /* With no free worker it is the helper that works, on the core of a running fragment. */
    if (rank->free_workers == 0) {
        rank->workers[0].lost_ns = FT_MIN(rank->workers[0].lost_ns + cost_ns, FT_HORIZON_NS);
    }
}
