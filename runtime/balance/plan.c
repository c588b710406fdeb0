#include "runtime/balance/plan.h"

#include "runtime/balance/plan_steps.h"

static const struct {
    const char *name;
    const char *text;
} reasons[FT_REASON_LIMIT + 1] = {
    [FT_REASON_MOVED] = {"moved", "fragments were ordered to move"},
    [FT_REASON_THRESHOLD] = {"threshold", "the total load was below JOBS_LEFT_THRESHOLD"},
    [FT_REASON_RATIO] = {"ratio", "the loads differed by no more than JOBS_DIFFERENCE_RATIO"},
    [FT_REASON_NOTHING_MOVABLE] = {"immovable", "the loaded rank had nothing that may move"},
    [FT_REASON_NOTHING_FITS] = {"too-heavy", "every movable fragment was too heavy to help"},
    [FT_REASON_NO_GAIN] = {"no-gain", "moving would have cost more time than it won"},
    [FT_REASON_LIMIT] = {"unknown", "of a reason that this version does not know"},
};

const char *ft_reason_name(uint32_t reason)
{
    return reasons[FT_MIN(reason, (uint32_t)FT_REASON_LIMIT)].name;
}

const char *ft_reason_text(uint32_t reason)
{
    return reasons[FT_MIN(reason, (uint32_t)FT_REASON_LIMIT)].text;
}

/* Evens out the busiest and the least busy rank, again and again. If the busiest has nothing that
 * may move, the next busiest is tried. Returns why the first such rank could not give, since that
 * rank sets the makespan. */
static ft_reason level(ft_planner *planner)
{
    const ft_settings *settings = planner->input->settings;
    const double *loads_s = planner->loads_s.items;
    ft_reason first_refusal = FT_REASON_MOVED;
    while (!planner->out_of_memory) {
        ft_extremes pair = planner->tournament.items[1];
        if (pair.most < 0 ||
            !ft_loads_differ(loads_s[pair.most], loads_s[pair.least], planner->parameters.ratio)) {
            break;
        }
        ft_reason reason = FT_REASON_NOTHING_MOVABLE;
        if (planner->ranks.items[pair.most].holdings.count > 0) {
            reason = settings->plan == FT_PLAN_CLASSIC
                         ? ft_classic_step(planner, pair.most, pair.least)
                         : ft_refine_step(planner, pair.most, pair.least);
        }
        if (reason != FT_REASON_MOVED) {
            first_refusal = first_refusal == FT_REASON_MOVED ? reason : first_refusal;
            ft_planner_skip_donor(planner, pair.most);
        }
    }
    return first_refusal == FT_REASON_MOVED ? FT_REASON_RATIO : first_refusal;
}

static int compare_moves(const void *left_item, const void *right_item)
{
    const ft_move *left = left_item;
    const ft_move *right = right_item;
    int order = FT_COMPARE(left->from, right->from);
    order = order ? order : FT_COMPARE(left->to, right->to);
    return order ? order : FT_COMPARE(left->lot, right->lot);
}

int ft_plan_make(ft_plan *plan, const ft_plan_input *input, ft_error *error)
{
    ft_planner *planner = plan->planner ? plan->planner : calloc(1, sizeof *planner);
    *plan = (ft_plan){.planner = planner, .stop = FT_REASON_THRESHOLD};
    if (input->rank_count < 1 && planner) {
        return 0;
    }
    if (!planner || ft_planner_load(planner, input) != 0) {
        return ft_fail_memory(error);
    }
    for (int rank = 0; rank < input->rank_count; rank++) {
        plan->total_s += planner->loads_s.items[rank];
    }
    planner->mean_s = plan->total_s / input->rank_count;
    if (plan->total_s >= planner->parameters.threshold_s) {
        plan->stop = level(planner);
    }

    if (planner->out_of_memory) {
        return ft_fail_memory(error);
    }
    ft_sort(planner->moves.items, planner->moves.count, sizeof(ft_move), compare_moves);
    plan->moves = planner->moves.items;
    plan->move_count = planner->moves.count;
    plan->loads_s = planner->loads_s.items;
    plan->steps = planner->steps;
    return 0;
}

void ft_plan_free(ft_plan *plan)
{
    ft_planner_destroy(plan->planner);
    *plan = (ft_plan){0};
}
