#include "tuner/replay/simulation.h"

#include "runtime/core/pacing.h"

/* On shared cores. These were fitted to rehearsals of 8 to 32 ranks on two cores of Linux. */
enum {
    /* What it costs to wake, look for messages, and sleep again. */
    MEMORY_LOOK_NS = 11000,
    NETWORK_LOOK_NS = 18000,
    /* Naps grow with the silence, so the looks that find nothing grow with its logarithm. */
    EMPTY_LOOKS_PER_E_FOLD = 2,
    FIRST_E_FOLD_NS = 500000,
    /* The scheduler lets short work in ahead of long, after at most this. */
    TIME_SLICE_NS = 1000000
};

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

/* Returns how long the rank has to wait for the core. */
static int64_t take_shared_core(const ft_virtual_rank *rank, int64_t cost_ns)
{
    ft_heap *cores = &rank->simulation->shared_cores;
    ft_heap_entry core = {0};
    ft_heap_pop(cores, &core);
    int64_t start_ns = FT_MAX((int64_t)core.key, rank->clock_ns);
    /* There is room for it, as one was just taken out. */
    (void)ft_heap_push(cores, (double)FT_MIN(start_ns + cost_ns, FT_HORIZON_NS), 0);
    int64_t all_turns_ns =
        ft_virtual_ns(ft_seconds(cost_ns) * rank->simulation->script->ranks / (double)cores->count);
    return FT_MIN(start_ns - rank->clock_ns, FT_MAX(all_turns_ns, (int64_t)TIME_SLICE_NS));
}

void ft_rank_charge(ft_virtual_rank *rank, int64_t cost_ns, double *total_s)
{
    bool has_own_core = rank->simulation->shared_cores.count == 0;
    int64_t taken_ns = has_own_core ? cost_ns : cost_ns + take_shared_core(rank, cost_ns);
    rank->clock_ns = FT_MIN(rank->clock_ns + taken_ns, FT_HORIZON_NS);
    rank->accounted_ns = FT_MAX(rank->accounted_ns, rank->clock_ns);
    /* The helper's time is lost to a fragment that computes, but not to one that sleeps. */
    if (rank->free_workers > 0) {
        *total_s += ft_seconds(taken_ns);
    } else if (has_own_core) {
        *total_s += ft_seconds(taken_ns);
        rank->workers[0].lost_ns = FT_MIN(rank->workers[0].lost_ns + taken_ns, FT_HORIZON_NS);
    }
}

void ft_rank_charge_waking(ft_virtual_rank *rank)
{
    ft_simulation *simulation = rank->simulation;
    int64_t asleep_ns = rank->clock_ns - rank->served_ns;
    if (simulation->shared_cores.count == 0 || asleep_ns < FT_POLL_INTERVAL_NS) {
        return;
    }
    int64_t look_ns = simulation->links == FT_LINKS_MEMORY ? MEMORY_LOOK_NS : NETWORK_LOOK_NS;
    double empty_looks = EMPTY_LOOKS_PER_E_FOLD * log1p((double)asleep_ns / FIRST_E_FOLD_NS);
    ft_rank_charge(rank, look_ns, &simulation->totals.overhead_s);
    take_shared_core(rank, (int64_t)(empty_looks * (double)look_ns));
}
