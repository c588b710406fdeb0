/* The refine plan: take off the most loaded rank the move that most lowers the larger of the two
 * loads. */
#include <math.h>

#include "runtime/balance/plan_steps.h"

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

ft_reason ft_refine_step(ft_planner *planner, int from, int to)
{
    double gap_s = planner->loads_s.items[from] - planner->loads_s.items[to];
    /* A gap this small is rounding error: a move might change neither load, and repeat for ever. */
    if (gap_s < planner->mean_s * 1e-9) {
        return FT_REASON_NOTHING_FITS;
    }
    return move_best(planner, from, to, gap_s);
}
