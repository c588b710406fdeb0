/* The classic plan: the most loaded rank sends to the least loaded, heaviest first, and never lifts
 * the receiver above the mean load. */
#include <math.h>

#include "runtime/balance/plan_steps.h"

ft_reason ft_classic_step(ft_planner *planner, int from, int to)
{
    const ft_planned_rank *donor = ft_planner_sorted_rank(planner, from);
    /* A fragment that brings the receiver exactly to the mean fits, however the sums rounded. */
    double ceiling_s = planner->mean_s * (1 + 1e-12);
    ft_reason reason = FT_REASON_NOTHING_FITS;
    size_t index = donor->holdings.count;
    for (;;) {
        double room_s = ceiling_s - planner->loads_s.items[to];
        size_t fitting = ft_holdings_up_to(donor, room_s);
        index = FT_MIN(index, fitting);
        if (index == 0) {
            return reason;
        }
        const ft_holding *holding = &donor->holdings.items[--index];
        uint32_t wanted = (uint32_t)fmin(room_s / holding->weight_s, holding->count);
        uint32_t count = ft_planner_count_gaining(planner, holding, from, to, wanted);
        planner->steps++;
        if (count > 0) {
            ft_planner_move(planner, from, index, to, count);
            reason = FT_REASON_MOVED;
        } else if (reason != FT_REASON_MOVED) {
            reason = FT_REASON_NO_GAIN;
        }
    }
}
