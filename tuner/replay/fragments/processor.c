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
    ft_crowd *crowd = &rank->simulation->crowd;
    int64_t taken_ns = crowd->cores == 0 ? cost_ns : ft_crowd_spend(crowd, cost_ns);
    rank->clock_ns = FT_MIN(rank->clock_ns + taken_ns, FT_HORIZON_NS);
    rank->accounted_ns = FT_MAX(rank->accounted_ns, rank->clock_ns);
    /* The helper's time is lost to a fragment that computes, but not to one that sleeps. */
    if (rank->free_workers > 0) {
        *total_s += ft_seconds(taken_ns);
    } else if (crowd->cores == 0) {
        *total_s += ft_seconds(taken_ns);
        rank->workers[0].lost_ns = FT_MIN(rank->workers[0].lost_ns + taken_ns, FT_HORIZON_NS);
    }
}
