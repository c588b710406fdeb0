#include "runtime/balance/planner.h"

#include <math.h>
#include <string.h>

/* ---- The tournament tree: node 1 is the root, and the leaves follow the inner nodes ---- */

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

static void update_node(ft_planner *planner, size_t node)
{
    ft_extremes *nodes = planner->tournament.items;
    const double *loads_s = planner->loads_s.items;
    nodes[node].most = pick(loads_s, nodes[2 * node].most, nodes[2 * node + 1].most, true);
    nodes[node].least = pick(loads_s, nodes[2 * node].least, nodes[2 * node + 1].least, false);
}

static void update_rank(ft_planner *planner, int rank)
{
    size_t leaf = (size_t)planner->input->rank_count + (size_t)rank;
    planner->tournament.items[leaf].most = planner->ranks.items[rank].cannot_give ? -1 : rank;
    for (size_t node = leaf / 2; node > 0; node /= 2) {
        update_node(planner, node);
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

ft_planned_rank *ft_planner_sorted_rank(ft_planner *planner, int rank)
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
uint32_t ft_planner_count_gaining(const ft_planner *planner, const ft_holding *holding, int from,
                                  int to, uint32_t wanted)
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
    planner->out_of_memory |=
        ft_array_push(&planner->moves, (ft_move){moved.lot, count, from, to}) != 0;
    const ft_lot *lot = &planner->input->lots[moved.lot];
    if (lot->rank == from) {
        donor->link_s += count * lot->transfer_s;
    }
    planner->loads_s.items[from] -= count * moved.weight_s;
    planner->loads_s.items[to] += count * moved.weight_s;
    update_rank(planner, from);
    update_rank(planner, to);
    planner->steps += 4;
}

void ft_planner_skip_donor(ft_planner *planner, int rank)
{
    planner->ranks.items[rank].cannot_give = true;
    update_rank(planner, rank);
    planner->steps += 2;
}

/* ---- Setting up ---- */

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

int ft_planner_load(ft_planner *planner, const ft_plan_input *input)
{
    size_t rank_count = (size_t)input->rank_count;
    if (reserve(planner, rank_count) != 0) {
        return -1;
    }
    planner->input = input;
    planner->parameters = ft_settings_in_force(input->settings);
    planner->moves.count = 0;
    planner->out_of_memory = false;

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
        update_node(planner, node);
    }
    return 0;
}

void ft_planner_destroy(ft_planner *planner)
{
    if (!planner) {
        return;
    }
    for (size_t i = 0; i < planner->ranks.count; i++) {
        ft_array_free(&planner->ranks.items[i].holdings);
    }
    ft_array_free(&planner->ranks);
    ft_array_free(&planner->loads_s);
    ft_array_free(&planner->tournament);
    ft_array_free(&planner->moves);
    free(planner);
}
