#include "analyzer/graph/reduce.h"

#include "common/hash.h"

enum {
    MOST_GROUPS = 64
};

/* The new index of each element, or FT_NONE. */
typedef struct {
    const ft_graph *whole;
    ft_graph part;
    uint32_t *ranks;
    uint32_t *groups;
    uint32_t *fragments;
    uint32_t *data;
    ft_error *error;
} reducer;

static int compare_falling(const void *left, const void *right)
{
    return FT_COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

/* A group of one fragment teaches the balancer nothing anyway. */
static int add_groups(reducer *state)
{
    const ft_graph *whole = state->whole;
    uint64_t *order = calloc((size_t)whole->group_count + 1, sizeof *order);
    if (!order) {
        return ft_fail_memory(state->error);
    }
    for (uint32_t group = 0; group < whole->group_count; group++) {
        order[group] = group;
    }
    for (uint32_t index = 0; index < whole->fragment_count; index++) {
        order[whole->fragments[index].group] += UINT64_C(1) << 32;
    }
    ft_sort(order, whole->group_count, sizeof *order, compare_falling);
    int status = 0;
    for (uint32_t place = 0; status == 0 && place < whole->group_count; place++) {
        const uint32_t group = (uint32_t)order[place];
        const bool is_pooled =
            state->part.pools_groups && (place >= MOST_GROUPS - 1 || order[place] >> 32 < 2);
        status = ft_graph_add_group(&state->part, is_pooled ? "(others)" : whole->groups[group],
                                    &state->groups[group], state->error);
    }
    free(order);
    return status;
}

static uint32_t renumbered(const uint32_t *indices, uint32_t index)
{
    return index == FT_NONE ? FT_NONE : indices[index];
}

static int add_fragments(reducer *state)
{
    const ft_graph *whole = state->whole;
    uint32_t count = 0;
    for (uint32_t index = 0; index < whole->fragment_count; index++) {
        state->fragments[index] =
            state->ranks[whole->fragments[index].birth_rank] == FT_NONE ? FT_NONE : count++;
    }
    for (uint32_t index = 0; index < whole->fragment_count; index++) {
        ft_graph_fragment fragment = whole->fragments[index];
        fragment.recurrence =
            fragment.recurrence == 0 ? 0 : ft_hash_combine(fragment.recurrence, fragment.group) | 1;
        fragment.group = state->groups[fragment.group];
        fragment.spawner = renumbered(state->fragments, fragment.spawner);
        fragment.birth_rank = state->ranks[fragment.birth_rank];
        fragment.run_rank = state->ranks[fragment.run_rank];
        fragment.name = 0;
        if (state->fragments[index] != FT_NONE &&
            ft_graph_add_fragment(&state->part, &fragment, NULL, state->error) != 0) {
            return -1;
        }
    }
    return 0;
}

static int add_data(reducer *state)
{
    const ft_graph *whole = state->whole;
    for (uint32_t index = 0; index < whole->data_count; index++) {
        ft_graph_data data = whole->data[index];
        data.producer = renumbered(state->fragments, data.producer);
        data.origin_rank = state->ranks[data.origin_rank];
        data.name = data.readers = 0;
        state->data[index] = FT_NONE;
        if (data.origin_rank != FT_NONE &&
            ft_graph_add_data(&state->part, &data, &state->data[index], state->error) != 0) {
            return -1;
        }
    }
    for (uint32_t index = 0; index < whole->fragment_count; index++) {
        const ft_graph_fragment *fragment = &whole->fragments[index];
        for (uint32_t input = 0;
             state->fragments[index] != FT_NONE && input < fragment->input_count; input++) {
            if (ft_graph_add_input(&state->part, state->fragments[index],
                                   state->data[whole->inputs[fragment->first_input + input]],
                                   state->error) != 0) {
                return -1;
            }
        }
    }
    return 0;
}

static int add_phases(reducer *state)
{
    const ft_graph *whole = state->whole;
    for (uint32_t phase = 0; phase < whole->phase_count; phase++) {
        if (ft_graph_add_phase(&state->part, &whole->phases[phase], NULL, state->error) != 0) {
            return -1;
        }
    }
    if (ft_graph_finish(&state->part, state->error) != 0) {
        return -1;
    }
    for (uint32_t phase = 0; phase < whole->phase_count; phase++) {
        for (uint32_t rank = 0; rank < whole->ranks; rank++) {
            if (state->ranks[rank] != FT_NONE) {
                *ft_graph_stay_of(&state->part, phase, state->ranks[rank]) =
                    *ft_graph_stay_of(whole, phase, rank);
            }
        }
    }
    return 0;
}

static void describe(ft_graph *part, const ft_graph *whole)
{
    part->kind = whole->kind;
    part->workers = whole->workers;
    part->hosts = FT_MIN(whole->hosts, part->ranks);
    part->helper = whole->helper;
    part->complete = whole->complete;
    part->has_settings = whole->has_settings;
    part->settings = whole->settings;
    part->latency_s = whole->latency_s;
    part->bandwidth_bytes_per_s = whole->bandwidth_bytes_per_s;
    part->elapsed_s = whole->elapsed_s;
    part->coverage = whole->coverage;
    part->tail_s = whole->tail_s;
    part->omits_blocks = whole->omits_blocks;
    part->pools_groups = whole->group_count > MOST_GROUPS;
}

int ft_graph_reduce(ft_graph *graph, const uint32_t *team, uint32_t team_size, ft_error *error)
{
    if (graph->block_count > 0 || (team_size == 0 && graph->group_count <= MOST_GROUPS)) {
        return 0;
    }
    reducer state = {.whole = graph, .error = error};
    state.ranks = calloc((size_t)graph->ranks + graph->group_count + graph->fragment_count +
                             graph->data_count,
                         sizeof(uint32_t));
    if (!state.ranks) {
        return ft_fail_memory(error);
    }
    state.groups = state.ranks + graph->ranks;
    state.fragments = state.groups + graph->group_count;
    state.data = state.fragments + graph->fragment_count;
    for (uint32_t rank = 0; rank < graph->ranks; rank++) {
        state.ranks[rank] = team_size == 0 ? rank : FT_NONE;
    }
    for (uint32_t place = 0; place < team_size; place++) {
        state.ranks[team[place]] = place;
    }
    ft_graph_init(&state.part, team_size == 0 ? graph->ranks : team_size);
    describe(&state.part, graph);
    state.part.omits_ranks = team_size > 0;
    const bool is_done = add_groups(&state) == 0 && add_fragments(&state) == 0 &&
                         add_data(&state) == 0 && add_phases(&state) == 0;
    free(state.ranks);
    if (is_done && team_size == 0) {
        /* In a long run, these count the gaps too. */
        state.part.work_s = graph->work_s;
        state.part.critical_path_s = graph->critical_path_s;
    }
    ft_graph_free(is_done ? graph : &state.part);
    if (is_done) {
        *graph = state.part;
    }
    return is_done ? 0 : -1;
}
