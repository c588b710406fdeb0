#include <inttypes.h>
#include <math.h>

#include "analyzer/import/vt.h"
#include "common/hash.h"
#include "common/units.h"

typedef struct joining {
    ft_vt_run *run;
    ft_id_map rank_by_key; /* in the current phase */
    ft_id_map traffic_by_pair;
    FT_ARRAY(double) bytes; /* of the import's traffic; the files give fractions */
    size_t unplaced_edges;
    size_t partial_phases;
    uint64_t first_partial_phase;
} joining;

static int add_task(joining *state, const ft_vt_task *task, uint32_t phase, ft_error *error)
{
    ft_graph_fragment fragment = ft_graph_default_fragment();
    fragment.label = task->id;
    /* Some ids of objects that stay put are the same on every rank. */
    fragment.recurrence = task->migratable ? task->key : ft_hash_combine(task->key, task->rank) | 1;
    fragment.duration_s = task->duration_s;
    fragment.group = task->group;
    fragment.phase = phase;
    fragment.birth_rank = fragment.run_rank = task->rank;
    fragment.pinned = !task->migratable;
    if (ft_id_map_put(&state->rank_by_key, task->key, task->rank) != 0) {
        return ft_fail_memory(error);
    }
    return ft_graph_add_fragment(&state->run->import->graph, &fragment, NULL, error);
}

static uint32_t locate(const joining *state, ft_vt_endpoint endpoint)
{
    if (endpoint.rank != FT_NONE) {
        return endpoint.rank;
    }
    const uint64_t *rank = ft_id_map_find(&state->rank_by_key, endpoint.key);
    return rank ? (uint32_t)*rank : FT_NONE;
}

static int add_edge(joining *state, const ft_vt_edge *edge, ft_error *error)
{
    ft_import *import = state->run->import;
    ft_graph_traffic pair = {.from = locate(state, edge->from), .to = locate(state, edge->to)};
    if (FT_MAX(pair.from, pair.to) >= state->run->ranks) {
        state->unplaced_edges++;
        return 0;
    }
    if (pair.from == pair.to) {
        return 0;
    }
    uint64_t key = (uint64_t)pair.from << 32 | pair.to;
    const uint64_t *known = ft_id_map_find(&state->traffic_by_pair, key);
    size_t index = known ? *known : import->traffic.count;
    if (!known &&
        (ft_id_map_put(&state->traffic_by_pair, key, index) != 0 ||
         ft_array_push(&import->traffic, pair) != 0 || ft_array_push(&state->bytes, 0) != 0)) {
        return ft_fail_memory(error);
    }
    state->bytes.items[index] += edge->bytes;
    if (state->bytes.items[index] > FT_IMPORT_MOST_BYTES) {
        return ft_fail(error, "rank %u sends rank %u more than the limit of %s", pair.from, pair.to,
                       ft_format_bytes(FT_IMPORT_MOST_BYTES).text);
    }
    import->traffic.items[index].messages += edge->messages;
    import->traffic.items[index].bytes = (uint64_t)round(state->bytes.items[index]);
    return 0;
}

/* The parts are those of one phase, by rank. */
static int add_phase(joining *state, const ft_vt_part *parts, size_t count, ft_error *error)
{
    ft_vt_run *run = state->run;
    const ft_graph_phase phase = {.label = (int64_t)parts->phase};
    uint32_t index = 0;
    /* A profile has a row for each, even where one file names all of the ranks. */
    if (((uint64_t)run->import->graph.phase_count + 1) * run->ranks > FT_VT_MOST_PARTS) {
        return ft_fail(error, "the run has more than the limit of %s phases times ranks",
                       ft_format_count(FT_VT_MOST_PARTS).text);
    }
    int status = ft_graph_add_phase(&run->import->graph, &phase, &index, error);
    ft_id_map_clear(&state->rank_by_key);
    for (const ft_vt_part *part = parts; status == 0 && part < parts + count; part++) {
        if (part > parts && part->rank == part[-1].rank) {
            return ft_fail(error, "phase %" PRIu64 " is in the file of rank %u twice", part->phase,
                           part->rank);
        }
        for (size_t i = 0; status == 0 && i < part->task_count; i++) {
            status = add_task(state, &run->tasks.items[part->first_task + i], index, error);
        }
    }
    for (const ft_vt_part *part = parts; status == 0 && part < parts + count; part++) {
        for (size_t i = 0; status == 0 && i < part->edge_count; i++) {
            status = add_edge(state, &run->edges.items[part->first_edge + i], error);
        }
    }
    if (count < run->files && state->partial_phases++ == 0) {
        state->first_partial_phase = parts->phase;
    }
    return status;
}

static int add_caveats(const joining *state, ft_error *error)
{
    const ft_vt_run *run = state->run;
    int status = 0;
    if (run->named_ranks > run->ranks) {
        status = ft_import_add_caveat(run->import, error,
                                      "some objects come from rank %u, but the data ends at rank "
                                      "%u; files may be missing",
                                      run->named_ranks - 1, run->ranks - 1);
    }
    if (status == 0 && state->partial_phases > 0) {
        status = ft_import_add_caveat(run->import, error,
                                      "ranks count as idle in the phases that their files lack: "
                                      "%zu, from phase %" PRIu64,
                                      state->partial_phases, state->first_partial_phase);
    }
    if (status == 0 && state->unplaced_edges > 0) {
        status = ft_import_add_caveat(
            run->import, error,
            "the traffic leaves out communications with an unknown endpoint: %s",
            ft_format_count(state->unplaced_edges).text);
    }
    return status;
}

int ft_vt_build_graph(ft_vt_run *run, ft_error *error)
{
    run->import->format = "DARMA/vt";
    run->import->graph.ranks = run->ranks;
    ft_sort(run->parts.items, run->parts.count, sizeof(ft_vt_part), ft_vt_compare_parts);
    joining state = {.run = run};
    int status = 0;
    for (size_t first = 0, end = 0; status == 0 && first < run->parts.count; first = end) {
        const ft_vt_part *parts = run->parts.items;
        while (end < run->parts.count && parts[end].phase == parts[first].phase) {
            end++;
        }
        status = add_phase(&state, parts + first, end - first, error);
    }
    if (status == 0) {
        status = add_caveats(&state, error);
    }
    ft_id_map_free(&state.rank_by_key);
    ft_id_map_free(&state.traffic_by_pair);
    ft_array_free(&state.bytes);
    return status;
}
