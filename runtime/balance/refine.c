/* The refine plan: take off the most loaded rank the move, or failing that the swap, that most
 * lowers the larger of the two loads. */
#include <math.h>

#include "runtime/balance/plan_steps.h"

/* A swap costs two migrations, so it has to win at least this share of the mean load. */
static const double least_swap_gain = 1e-3;

/* How far shifting `shift_s` from one rank to another, `gap_s` below it, lowers the larger load. */
static double gain_s(double gap_s, double shift_s)
{
    return fmin(shift_s, gap_s - shift_s);
}

/* How many like fragments to move in one step: until either rank reaches the mean, and at least
 * one. That makes a plan's cost grow with the ranks and not with the fragments. */
static uint32_t bulk_count(const ft_planner *planner, const ft_holding *holding, int from, int to)
{
    const double *loads_s = planner->loads_s.items;
    double shift_s = fmin(loads_s[from] - planner->mean_s, planner->mean_s - loads_s[to]);
    return (uint32_t)fmax(1, fmin(shift_s / holding->weight_s + 0.5, holding->count));
}

/* Tries the holdings from the best gain down: outwards from the weight that is half the gap. */
static ft_reason move_best(ft_planner *planner, int from, int to, double gap_s)
{
    const ft_planned_rank *donor = ft_planner_sorted_rank(planner, from);
    const ft_holding *holdings = donor->holdings.items;
    size_t below = ft_holdings_up_to(donor, gap_s / 2);
    size_t above = below;
    ft_reason reason = FT_REASON_NOTHING_FITS;
    for (;;) {
        double lighter_s = below > 0 ? gain_s(gap_s, holdings[below - 1].weight_s) : 0;
        double heavier_s =
            above < donor->holdings.count ? gain_s(gap_s, holdings[above].weight_s) : 0;
        if (below == 0 && heavier_s <= gap_s * 1e-9) {
            return reason;
        }
        size_t index = below > 0 && lighter_s >= heavier_s ? --below : above++;
        uint32_t wanted = bulk_count(planner, &holdings[index], from, to);
        uint32_t count = ft_planner_count_gaining(planner, &holdings[index], from, to, wanted);
        planner->steps++;
        if (count > 0) {
            ft_planner_move(planner, from, index, to, count);
            return FT_REASON_MOVED;
        }
        reason = FT_REASON_NO_GAIN;
    }
}

typedef struct {
    double net_s;
    int to;
    size_t given;
    size_t taken;
} swap;

static void consider_swaps(ft_planner *planner, int from, int to, swap *best)
{
    double gap_s = planner->loads_s.items[from] - planner->loads_s.items[to];
    if (gap_s / 2 <= best->net_s) {
        return;
    }
    const ft_planned_rank *donor = ft_planner_sorted_rank(planner, from);
    const ft_planned_rank *receiver = ft_planner_sorted_rank(planner, to);
    const ft_lot *lots = planner->input->lots;
    for (size_t i = 0; i < donor->holdings.count; i++) {
        const ft_holding *out = &donor->holdings.items[i];
        size_t split = ft_holdings_up_to(receiver, out->weight_s - gap_s / 2);
        for (size_t j = split > 0 ? split - 1 : 0; j <= split && j < receiver->holdings.count;
             j++) {
            const ft_holding *in = &receiver->holdings.items[j];
            double net_s = gain_s(gap_s, out->weight_s - in->weight_s) - lots[out->lot].transfer_s -
                           lots[in->lot].transfer_s;
            if (net_s > best->net_s) {
                *best = (swap){net_s, to, i, j};
            }
        }
    }
    planner->steps += donor->holdings.count;
}

/* The least loaded rank may hold nothing of the right weight, so other partners are tried too. With
 * many ranks only a sample is, which differs from donor to donor. */
static bool swap_best(ft_planner *planner, int from, int least)
{
    enum {
        MOST_PARTNERS = 64
    };
    swap best = {.net_s = least_swap_gain * planner->mean_s, .to = -1};
    consider_swaps(planner, from, least, &best);
    int ranks = planner->input->rank_count;
    int stride = (ranks + MOST_PARTNERS - 1) / MOST_PARTNERS;
    for (int offset = stride; offset < ranks; offset += stride) {
        int to = (from + offset) % ranks;
        if (ft_loads_differ(planner->loads_s.items[from], planner->loads_s.items[to],
                            planner->parameters.ratio)) {
            consider_swaps(planner, from, to, &best);
        }
    }
    if (best.to < 0) {
        return false;
    }
    ft_planner_move(planner, from, best.given, best.to, 1);
    ft_planner_move(planner, best.to, best.taken, from, 1);
    return true;
}

ft_reason ft_refine_step(ft_planner *planner, int from, int to)
{
    double gap_s = planner->loads_s.items[from] - planner->loads_s.items[to];
    /* A gap this small is rounding error: a move might change neither load, and repeat for ever. */
    if (gap_s < planner->mean_s * 1e-9) {
        return FT_REASON_NOTHING_FITS;
    }
    ft_reason reason = move_best(planner, from, to, gap_s);
    if (reason != FT_REASON_MOVED && planner->may_revise && swap_best(planner, from, to)) {
        return FT_REASON_MOVED;
    }
    return reason;
}
