#include "runtime/balance/plan.h"

#include <math.h>
#include <string.h>

#include "runtime/balance/planner.h"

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

/* ---- The most and the least loaded rank. Leaves follow the inner nodes; node 1 is the root. ----
 */

static int pick(const double *loads_s, int left, int right, bool most)
{
    if (left < 0 || right < 0) {
        return FT_MAX(left, right);
    }
    if (loads_s[left] == loads_s[right]) {
        return FT_MIN(left, right);
    }
    return (loads_s[left] > loads_s[right]) == most ? left : right;
}

static void play(ft_planner *planner, size_t node)
{
    ft_extremes *nodes = planner->tournament.items;
    const double *loads_s = planner->loads_s.items;
    nodes[node].most = pick(loads_s, nodes[2 * node].most, nodes[2 * node + 1].most, true);
    nodes[node].least = pick(loads_s, nodes[2 * node].least, nodes[2 * node + 1].least, false);
}

static void replay(ft_planner *planner, int rank)
{
    size_t leaf = (size_t)planner->input->rank_count + (size_t)rank;
    planner->tournament.items[leaf].most = planner->ranks.items[rank].passed_over ? -1 : rank;
    for (size_t node = leaf / 2; node > 0; node /= 2) {
        play(planner, node);
    }
}

/* ---- Holdings ---- */

static int compare_holdings(const void *left_item, const void *right_item)
{
    const ft_holding *left = left_item;
    const ft_holding *right = right_item;
    int order = FT_COMPARE(left->weight_s, right->weight_s);
    return order ? order : FT_COMPARE(right->lot, left->lot);
}

ft_planned_rank *ft_planner_rank(ft_planner *planner, int rank)
{
    enum {
        FEW = 8
    };
    ft_planned_rank *planned = &planner->ranks.items[rank];
    ft_holding *holdings = planned->holdings.items;
    size_t count = planned->holdings.count;
    if (count - planned->sorted_count > FEW) {
        ft_sort(holdings, count, sizeof *holdings, compare_holdings);
        planned->sorted_count = count;
    }
    for (; planned->sorted_count < count; planned->sorted_count++) {
        size_t place = planned->sorted_count;
        ft_holding added = holdings[place];
        for (; place > 0 && compare_holdings(&holdings[place - 1], &added) > 0; place--) {
            holdings[place] = holdings[place - 1];
        }
        holdings[place] = added;
    }
    return planned;
}

size_t ft_holdings_up_to(const ft_planned_rank *rank, double weight_s)
{
    size_t low = 0;
    size_t high = rank->sorted_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (rank->holdings.items[middle].weight_s <= weight_s) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The last of k fragments gains if the receiver can start it before the donor would have: when the
 * receiver has done its own load and the k - 1 before, and when the link has carried all k. */
uint32_t ft_planner_gainful(const ft_planner *planner, const ft_holding *holding, int from, int to,
                            uint32_t wanted)
{
    const ft_lot *lot = &planner->input->lots[holding->lot];
    double from_s = planner->loads_s.items[from];
    double workers = FT_MAX(planner->input->settings->workers, 1);
    double limit = (from_s - planner->loads_s.items[to] + lot->weight_s) / (2 * lot->weight_s);
    if (lot->transfer_s > 0) {
        double spare_s = from_s / workers - planner->ranks.items[lot->rank].link_s;
        limit = fmin(limit, spare_s / (lot->transfer_s + lot->weight_s / workers));
    }
    /* Rounding must not turn a tie, which gains nothing, into a move. */
    double count = ceil(limit * (1 - 1e-9)) - 1;
    return count > 0 ? (uint32_t)fmin(count, FT_MIN(wanted, holding->count)) : 0;
}

void ft_planner_move(ft_planner *planner, int from, size_t index, int to, uint32_t count)
{
    ft_planned_rank *donor = &planner->ranks.items[from];
    ft_holding *holding = &donor->holdings.items[index];
    ft_holding moved = {holding->weight_s, holding->lot, count};
    holding->count -= count;
    if (holding->count == 0) {
        donor->holdings.count--;
        donor->sorted_count--;
        memmove(holding, holding + 1, (donor->holdings.count - index) * sizeof *holding);
    }
    int status = planner->may_revise
                     ? ft_array_push(&planner->ranks.items[to].holdings, moved)
                     : ft_array_push(&planner->moves, (ft_move){moved.lot, count, from, to});
    planner->out_of_memory |= status != 0;
    const ft_lot *lot = &planner->input->lots[moved.lot];
    if (lot->rank == from) {
        donor->link_s += count * lot->transfer_s;
    }
    planner->loads_s.items[from] -= count * moved.weight_s;
    planner->loads_s.items[to] += count * moved.weight_s;
    replay(planner, from);
    replay(planner, to);
    planner->steps += 4;
}

/* ---- A plan from start to end ---- */

static int reserve(ft_planner *planner, size_t rank_count)
{
    if (ft_array_reserve(&planner->ranks, rank_count) != 0 ||
        ft_array_reserve(&planner->loads_s, rank_count) != 0 ||
        ft_array_reserve(&planner->tournament, 2 * rank_count) != 0) {
        return -1;
    }
    while (planner->ranks.count < rank_count) {
        planner->ranks.items[planner->ranks.count++] = (ft_planned_rank){0};
    }
    return 0;
}

static int deal(ft_planner *planner, const ft_plan_input *input)
{
    size_t rank_count = (size_t)input->rank_count;
    planner->input = input;
    planner->moves.count = 0;
    planner->out_of_memory = false;
    planner->may_revise = input->allow_swaps && input->settings->plan == FT_PLAN_REFINE;
    planner->steps = rank_count + input->lot_count;
    for (int rank = 0; rank < input->rank_count; rank++) {
        ft_planned_rank *planned = &planner->ranks.items[rank];
        *planned = (ft_planned_rank){.holdings = planned->holdings};
        planned->holdings.count = 0;
        planner->loads_s.items[rank] = input->fixed_s[rank];
        planner->tournament.items[rank_count + (size_t)rank] = (ft_extremes){rank, rank};
    }
    for (size_t i = 0; i < input->lot_count; i++) {
        const ft_lot *lot = &input->lots[i];
        planner->loads_s.items[lot->rank] += lot->count * lot->weight_s;
        if (lot->count > 0 && lot->weight_s > 0 &&
            ft_array_push(&planner->ranks.items[lot->rank].holdings,
                          (ft_holding){lot->weight_s, i, lot->count}) != 0) {
            return -1;
        }
    }
    for (size_t node = rank_count - 1; node > 0; node--) {
        play(planner, node);
    }
    return 0;
}

/* Steps 2 to 5 of the method. A most loaded rank that cannot give is passed over, and its reason is
 * the plan's: that is what holds the makespan. */
static ft_reason level(ft_planner *planner)
{
    const ft_settings *settings = planner->input->settings;
    const double *loads_s = planner->loads_s.items;
    ft_reason first_refusal = FT_REASON_MOVED;
    while (!planner->out_of_memory) {
        ft_extremes pair = planner->tournament.items[1];
        if (pair.most < 0 ||
            !ft_loads_differ(loads_s[pair.most], loads_s[pair.least], settings->ratio)) {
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
            planner->ranks.items[pair.most].passed_over = true;
            replay(planner, pair.most);
            planner->steps += 2;
        }
    }
    return first_refusal == FT_REASON_MOVED ? FT_REASON_RATIO : first_refusal;
}

static void read_off_moves(ft_planner *planner)
{
    for (int rank = 0; rank < planner->input->rank_count; rank++) {
        const ft_planned_rank *planned = &planner->ranks.items[rank];
        for (size_t i = 0; i < planned->holdings.count; i++) {
            const ft_holding *holding = &planned->holdings.items[i];
            ft_move move = {holding->lot, holding->count, planner->input->lots[holding->lot].rank,
                            rank};
            if (move.from != move.to && ft_array_push(&planner->moves, move) != 0) {
                planner->out_of_memory = true;
            }
        }
    }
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
    if (!planner || reserve(planner, (size_t)input->rank_count) != 0 || deal(planner, input) != 0) {
        return ft_fail_memory(error);
    }
    for (int rank = 0; rank < input->rank_count; rank++) {
        plan->total_s += planner->loads_s.items[rank];
    }
    planner->mean_s = plan->total_s / input->rank_count;
    if (plan->total_s >= input->settings->threshold_s) {
        plan->stop = level(planner);
    }
    if (planner->may_revise) {
        read_off_moves(planner);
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
    ft_planner *planner = plan->planner;
    if (planner) {
        for (size_t i = 0; i < planner->ranks.count; i++) {
            ft_array_free(&planner->ranks.items[i].holdings);
        }
        ft_array_free(&planner->ranks);
        ft_array_free(&planner->loads_s);
        ft_array_free(&planner->tournament);
        ft_array_free(&planner->moves);
        free(planner);
    }
    *plan = (ft_plan){0};
}
