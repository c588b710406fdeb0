#include "tuner/rebalance/rebalance.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/hash.h"
#include "common/statistics.h"
#include "runtime/blocks/partition.h"

/* Reused from phase to phase. */
typedef struct planning {
    const ft_graph *graph;
    double *fixed_s;
    double *loads_s;
    FT_ARRAY(ft_lot) lots;
    FT_ARRAY(uint32_t) fragments; /* one for each lot */
    ft_id_map lot_by_region;
    ft_plan plan; /* the classic one */
    FT_ARRAY(ft_move) moves;
    double *after_s;
    ft_reason stop;
} planning;

static int add_movable(planning *state, uint32_t index)
{
    const ft_graph_fragment *fragment = &state->graph->fragments[index];
    /* An item that a phase visits several times can only move with all of its visits. */
    if (state->graph->kind == FT_PROGRAM_ANNOTATED) {
        uint64_t key =
            ft_hash_combine(ft_hash_combine(fragment->label, fragment->group), fragment->run_rank);
        const uint64_t *lot = ft_id_map_find(&state->lot_by_region, key);
        if (lot) {
            state->lots.items[*lot].weight_s += fragment->duration_s;
            return 0;
        }
        if (ft_id_map_put(&state->lot_by_region, key, state->lots.count) != 0) {
            return -1;
        }
    }
    const ft_lot lot = {
        .weight_s = fragment->duration_s, .count = 1, .rank = (int32_t)fragment->run_rank};
    return ft_array_push(&state->lots, lot) == 0 ? ft_array_push(&state->fragments, index) : -1;
}

static int gather_loads(planning *state, uint32_t phase)
{
    const ft_graph *graph = state->graph;
    state->lots.count = state->fragments.count = 0;
    ft_id_map_clear(&state->lot_by_region);
    /* A region that only holds others is no fragment of the graph, but its own time is load. */
    for (uint32_t rank = 0; rank < graph->ranks; rank++) {
        state->fixed_s[rank] = state->loads_s[rank] =
            graph->kind == FT_PROGRAM_ANNOTATED && graph->block_count == 0
                ? ft_graph_stay_of(graph, phase, rank)->program_s
                : 0;
    }
    for (uint32_t i = 0; i < graph->phases[phase].count; i++) {
        uint32_t index = graph->order[graph->phases[phase].first + i];
        const ft_graph_fragment *fragment = &graph->fragments[index];
        state->loads_s[fragment->run_rank] += fragment->duration_s;
        if (fragment->pinned) {
            state->fixed_s[fragment->run_rank] += fragment->duration_s;
        } else if (fragment->duration_s > 0 && add_movable(state, index) != 0) {
            return -1;
        }
    }
    return 0;
}

static double largest(const double *loads_s, uint32_t count)
{
    double most_s = 0;
    for (uint32_t i = 0; i < count; i++) {
        most_s = fmax(most_s, loads_s[i]);
    }
    return most_s;
}

static int compare_moves(const void *left, const void *right)
{
    const ft_rebalance_move *first = left;
    const ft_rebalance_move *second = right;
    return first->weight_s != second->weight_s ? FT_COMPARE(second->weight_s, first->weight_s)
                                               : FT_COMPARE(first->fragment, second->fragment);
}

/* The heaviest first, so that whoever makes only some makes those that count. */
static int keep_moves(ft_rebalance *result, const planning *state)
{
    size_t first = result->moves.count;
    for (size_t i = 0; i < state->moves.count; i++) {
        const ft_move *move = &state->moves.items[i];
        const ft_rebalance_move kept = {state->fragments.items[move->lot], (uint32_t)move->from,
                                        (uint32_t)move->to, state->lots.items[move->lot].weight_s};
        if (ft_array_push(&result->moves, kept) != 0) {
            return -1;
        }
    }
    if (result->moves.count > first) {
        ft_sort(result->moves.items + first, result->moves.count - first, sizeof(ft_rebalance_move),
                compare_moves);
    }
    return 0;
}

static int plan_classically(planning *state, const ft_settings *settings)
{
    const ft_plan_input input = {.settings = settings,
                                 .rank_count = (int)state->graph->ranks,
                                 .fixed_s = state->fixed_s,
                                 .lots = state->lots.items,
                                 .lot_count = state->lots.count};
    int status = ft_plan_make(&state->plan, &input, NULL);
    for (size_t i = 0; status == 0 && i < state->plan.move_count; i++) {
        status = ft_array_push(&state->moves, state->plan.moves[i]);
    }
    state->stop = state->plan.stop;
    return status;
}

/* The planner of <fragtune/blocks.h>, with each fragment as a block that moves for free. */
static int plan_as_blocks(planning *state, const ft_settings *settings)
{
    const double tolerance = 0.01;
    ft_problem_block *blocks = calloc(state->lots.count + 1, sizeof *blocks);
    ft_problem_rank *ranks = calloc(state->graph->ranks, sizeof *ranks);
    for (size_t i = 0; blocks && i < state->lots.count; i++) {
        blocks[i] = (ft_problem_block){.work_s = state->lots.items[i].weight_s,
                                       .rank = state->lots.items[i].rank};
    }
    for (uint32_t rank = 0; ranks && rank < state->graph->ranks; rank++) {
        ranks[rank] = (ft_problem_rank){.slowness = 1, .fixed_s = state->fixed_s[rank]};
    }
    double ratio = ft_settings_in_force(settings).ratio;
    const ft_problem problem = {.blocks = blocks,
                                .block_count = (uint32_t)state->lots.count,
                                .ranks = ranks,
                                .rank_count = (int32_t)state->graph->ranks,
                                .host_count = 1,
                                .ratio = ratio,
                                .tolerance = fmin(tolerance, ratio / 2)};
    ft_partition partition = {0};
    int status = blocks && ranks ? ft_partition_make(&problem, &partition) : -1;
    for (size_t i = 0; status == 0 && i < state->lots.count; i++) {
        if (partition.owners[i] != blocks[i].rank) {
            status =
                ft_array_push(&state->moves, (ft_move){i, 1, blocks[i].rank, partition.owners[i]});
        }
    }
    state->stop = partition.stop;
    ft_partition_free(&partition);
    free(blocks);
    free(ranks);
    return status;
}

static int make_moves(planning *state, const ft_settings *settings)
{
    uint32_t ranks = state->graph->ranks;
    state->moves.count = 0;
    state->stop = FT_REASON_THRESHOLD;
    if (ft_mean(state->loads_s, ranks) * ranks >= ft_settings_in_force(settings).threshold_s &&
        (settings->plan == FT_PLAN_CLASSIC ? plan_classically : plan_as_blocks)(state, settings) !=
            0) {
        return -1;
    }
    memcpy(state->after_s, state->loads_s, ranks * sizeof *state->after_s);
    for (size_t i = 0; i < state->moves.count; i++) {
        const ft_move *move = &state->moves.items[i];
        state->after_s[move->from] -= state->lots.items[move->lot].weight_s;
        state->after_s[move->to] += state->lots.items[move->lot].weight_s;
    }
    return 0;
}

static int plan_phase(ft_rebalance *result, planning *state, uint32_t index, ft_error *error)
{
    const ft_graph *graph = state->graph;
    if (gather_loads(state, index) != 0 || make_moves(state, &result->settings) != 0) {
        return ft_fail_memory(error);
    }
    const double *after_s = state->after_s;
    double longest_s = largest(state->loads_s, graph->ranks);
    const ft_rebalance_phase phase = {
        .id = graph->phases[index].label,
        .work_s = ft_mean(state->loads_s, graph->ranks) * graph->ranks,
        .before = ft_imbalance(state->loads_s, graph->ranks),
        .after = ft_imbalance(after_s, graph->ranks),
        .longest_s = longest_s / graph->workers,
        .saved_s = fmax(longest_s - largest(after_s, graph->ranks), 0) / graph->workers,
        .stop = state->stop,
        .first_move = result->moves.count,
        .move_count = state->moves.count,
    };
    const double times = 1 + graph->phases[index].more_times;
    result->longest_s += times * phase.longest_s;
    result->saved_s += times * phase.saved_s;
    if (keep_moves(result, state) != 0 || ft_array_push(&result->phases, phase) != 0) {
        return ft_fail_memory(error);
    }
    return 0;
}

static int take_medians(ft_rebalance *result, ft_error *error)
{
    size_t room = result->phases.count + 1;
    double *before = calloc(3 * room, sizeof *before);
    if (!before) {
        return ft_fail_memory(error);
    }
    double *after = before + room;
    double *moves = after + room;
    size_t count = 0;
    for (size_t i = 0; i < result->phases.count; i++) {
        const ft_rebalance_phase *phase = &result->phases.items[i];
        before[count] = phase->before;
        after[count] = phase->after;
        moves[count] = (double)phase->move_count;
        count += phase->work_s > 0;
    }
    result->median_before = ft_median(before, count);
    result->median_after = ft_median(after, count);
    result->median_moves = ft_median(moves, count);
    free(before);
    return 0;
}

int ft_rebalance_compute(ft_rebalance *result, const ft_graph *graph, const ft_settings *settings,
                         const int64_t *only, ft_error *error)
{
    *result = (ft_rebalance){.graph = graph, .settings = *settings};
    result->settings.workers = (int)graph->workers;
    planning state = {
        .graph = graph,
        .fixed_s = calloc(graph->ranks, sizeof(double)),
        .loads_s = calloc(graph->ranks, sizeof(double)),
        .after_s = calloc(graph->ranks, sizeof(double)),
    };
    int status = state.fixed_s && state.loads_s && state.after_s ? 0 : ft_fail_memory(error);
    for (uint32_t phase = 0; status == 0 && phase < graph->phase_count; phase++) {
        if (graph->phases[phase].more_times >= 0 &&
            (!only || graph->phases[phase].label == *only)) {
            status = plan_phase(result, &state, phase, error);
        }
    }
    free(state.fixed_s);
    free(state.loads_s);
    free(state.after_s);
    ft_array_free(&state.moves);
    ft_array_free(&state.lots);
    ft_array_free(&state.fragments);
    ft_id_map_free(&state.lot_by_region);
    ft_plan_free(&state.plan);
    if (status == 0 && only && result->phases.count == 0) {
        return ft_fail(error, "the run has no phase %" PRId64 "; leave out --phase to list them",
                       *only);
    }
    return status == 0 ? take_medians(result, error) : -1;
}

void ft_rebalance_free(ft_rebalance *result)
{
    ft_array_free(&result->phases);
    ft_array_free(&result->moves);
}
