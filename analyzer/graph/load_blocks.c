#include "analyzer/graph/load_blocks.h"

#include "analyzer/graph/heirs.h"
#include "common/clock.h"
#include "common/hash.h"

/* The sets of the replayed runtime, on the clock of its first rank. */
#define SETS                                                                                \
    "(SELECT block_set, min(start_ns) AS first_ns, max(end_ns) AS last_ns FROM block_steps" \
    " WHERE rank = coalesce((SELECT min(rank) FROM block_team), 0)"                         \
    " GROUP BY 1)"
#define WITH_SETS " JOIN " SETS " USING (block_set)"
#define BY_STEP " ORDER BY first_ns, block_set, step"

typedef struct {
    uint64_t number;
    int64_t end_ns;
    double load_ns;
} block_set;

typedef struct {
    ft_graph_stay stay; /* for all ranks alike */
    bool hides_moves;   /* blocks moved at its end, but the profile does not say which */
} block_step;

typedef struct {
    const ft_profile_run *run;
    ft_graph *graph;
    ft_id_map places;         /* of a team's ranks, by world rank; empty if all take part */
    FT_ARRAY(block_set) sets; /* those that are replayed, in their order */
    size_t set;               /* of the latest step */
    int64_t first_label;      /* of that set */
    FT_ARRAY(block_step) steps;
    ft_id_map phase_of;             /* by set and step */
    ft_id_map index_of;             /* by id: the latest block that had it */
    FT_ARRAY(uint32_t) last_phases; /* of each block */
    ft_id_map ancestors;            /* by phase and id, of the blocks added in that phase */
    ft_lineage lineage;
    bool has_moves;
} loader;

static uint32_t index_of(const ft_graph_fragment *block)
{
    return (uint32_t)block->recurrence - 1;
}

/* Of a row that begins with a set and a step. */
static uint64_t step_key(ft_query *row)
{
    return ft_hash_combine(ft_hash_mix(ft_query_count(row, 0)), ft_query_count(row, 1));
}

static uint32_t phase_of(const loader *load, ft_query *row)
{
    const uint64_t *phase = ft_id_map_find(&load->phase_of, step_key(row));
    return phase ? (uint32_t)*phase : FT_NONE;
}

static uint32_t place_of(const loader *load, ft_query *row, int column)
{
    const uint32_t rank = ft_query_index(row, column, load->run->ranks);
    const uint64_t *place = ft_id_map_find(&load->places, rank);
    if (!place && load->places.count > 0) {
        ft_query_reject(row, column);
        return 0;
    }
    return place ? (uint32_t)*place : rank;
}

static void read_member(ft_query *row, void *context)
{
    loader *load = context;
    const uint32_t rank = ft_query_index(row, 0, load->run->ranks);
    if (ft_id_map_find(&load->places, rank)) {
        ft_query_reject(row, 0);
    } else if (ft_id_map_put(&load->places, rank, load->places.count) != 0) {
        ft_query_out_of_memory(row);
    } else {
        load->graph->ranks = (uint32_t)load->places.count;
        load->graph->hosts = FT_MIN(load->graph->hosts, load->graph->ranks);
        load->graph->omits_ranks = true;
    }
}

/* Sets come by their start. Of two that overlap, the one with more work is replayed. */
static void read_set(ft_query *row, void *context)
{
    loader *load = context;
    const block_set set = {ft_query_count(row, 0), ft_query_time(row, 2), ft_query_real(row, 3)};
    const size_t count = load->sets.count;
    if (count > 0 && ft_query_time(row, 1) < load->sets.items[count - 1].end_ns) {
        block_set *last = &load->sets.items[count - 1];
        load->graph->omits_sets = true;
        *last = set.load_ns > last->load_ns ? set : *last;
    } else if (ft_array_push(&load->sets, set) != 0) {
        ft_query_out_of_memory(row);
    }
}

/* Labels go on from set to set. In a long run they skip one, as steps may be lost in between. */
static void follow_set(loader *load, ft_graph_stay *stay)
{
    const size_t last = load->steps.count - 1;
    const bool has_gaps = load->run->summarized_from_ns >= 0;
    load->first_label = load->graph->phases[last].label + 1 + has_gaps;
    stay->program_s += has_gaps ? 0 : FT_MAX(stay->begin_s - load->steps.items[last].stay.end_s, 0);
}

static void read_step(ft_query *row, void *context)
{
    loader *load = context;
    size_t set = load->set;
    while (set < load->sets.count && load->sets.items[set].number != ft_query_count(row, 0)) {
        set++;
    }
    if (set == load->sets.count || ft_query_count(row, 2) != load->graph->ranks) {
        return;
    }
    block_step step = {.stay = {.begin_s = ft_seconds(ft_query_time(row, 4)),
                                .end_s = ft_seconds(ft_query_time(row, 5)),
                                .program_s = ft_seconds(ft_query_time(row, 6))},
                       .hides_moves = ft_query_flag(row, 7)};
    step.stay.wait_entry_s = step.stay.begin_s;
    ft_graph_phase phase = {.exchanges = (uint32_t)ft_query_integer(row, 3, 0, UINT32_MAX),
                            .begins_set = load->steps.count == 0 || set != load->set};
    if (phase.begins_set && load->steps.count > 0) {
        follow_set(load, &step.stay);
    }
    load->set = set;
    load->has_moves |= step.hides_moves;
    phase.label = load->first_label + ft_query_integer(row, 1, 0, UINT32_MAX);
    if (ft_id_map_put(&load->phase_of, step_key(row), load->steps.count) != 0 ||
        ft_graph_add_phase(load->graph, &phase, NULL, NULL) != 0 ||
        ft_array_push(&load->steps, step) != 0) {
        ft_query_out_of_memory(row);
    }
}

/* An id that comes back, as when a mesh is coarsened again, is that of a new block. */
static void read_block(ft_query *row, void *context)
{
    loader *load = context;
    ft_graph *graph = load->graph;
    ft_graph_fragment block = ft_graph_default_fragment();
    if ((block.phase = phase_of(load, row)) == FT_NONE) {
        return;
    }
    block.label = ft_query_bits(row, 2);
    const uint64_t *known = ft_id_map_find(&load->index_of, block.label);
    const bool stays = known && !graph->phases[block.phase].begins_set &&
                       load->last_phases.items[*known] + 1 == block.phase;
    block.recurrence = stays ? *known + 1 : ++graph->block_count;
    block.birth_rank = block.run_rank = place_of(load, row, 3);
    block.duration_s = ft_seconds(ft_query_time(row, 4));
    block.argument_bytes = (uint32_t)FT_MIN(ft_query_count(row, 5), UINT32_MAX);
    if ((!stays && (ft_id_map_put(&load->index_of, block.label, index_of(&block)) != 0 ||
                    ft_array_push(&load->last_phases, block.phase) != 0)) ||
        ft_graph_add_fragment(graph, &block, NULL, NULL) != 0) {
        ft_query_out_of_memory(row);
        return;
    }
    load->last_phases.items[index_of(&block)] = block.phase;
}

static int compare_to_block(const void *id, const void *block)
{
    return FT_COMPARE(*(const int64_t *)id, (int64_t)((const ft_graph_fragment *)block)->label);
}

/* The index of the block that has the column's id in that phase, or FT_NONE. */
static uint32_t find_block(const ft_graph *graph, uint32_t phase, ft_query *row, int column)
{
    if (phase >= graph->phase_count || graph->phases[phase].count == 0) {
        return FT_NONE;
    }
    const int64_t id = (int64_t)ft_query_bits(row, column);
    const ft_graph_fragment *block =
        bsearch(&id, graph->fragments + graph->phases[phase].first, graph->phases[phase].count,
                sizeof *block, compare_to_block);
    return block ? index_of(block) : FT_NONE;
}

static void read_link(ft_query *row, void *context)
{
    loader *load = context;
    const uint32_t phase = phase_of(load, row);
    const ft_graph_link link = {phase, find_block(load->graph, phase, row, 2),
                                find_block(load->graph, phase, row, 3),
                                (float)ft_query_count(row, 4)};
    if (link.from != FT_NONE && link.to != FT_NONE &&
        ft_array_push(&load->graph->links, link) != 0) {
        ft_query_out_of_memory(row);
    }
}

static void read_move(ft_query *row, void *context)
{
    loader *load = context;
    const uint32_t phase = phase_of(load, row);
    const uint32_t block = find_block(load->graph, phase, row, 2);
    if (block == FT_NONE) {
        return;
    }
    load->steps.items[phase].hides_moves = false;
    if (load->last_phases.items[block] == phase) {
        load->lineage.last_ranks[block] = place_of(load, row, 3);
    }
}

static void read_end(ft_query *row, void *context)
{
    loader *load = context;
    const uint32_t phase = phase_of(load, row);
    const uint32_t block =
        phase == FT_NONE || phase == 0 ? FT_NONE : find_block(load->graph, phase - 1, row, 2);
    if (block != FT_NONE && load->last_phases.items[block] + 1 == phase) {
        load->lineage.left_s[block] = ft_seconds(ft_query_time(row, 3));
    }
}

/* A parent may itself be new in the step, and stands then for its own parent. */
static void read_birth(ft_query *row, void *context)
{
    loader *load = context;
    const uint32_t phase = phase_of(load, row);
    if (phase == FT_NONE || phase == 0) {
        return;
    }
    const uint64_t salt = ft_hash_mix(phase);
    const uint64_t *older =
        ft_id_map_find(&load->ancestors, ft_hash_combine(salt, ft_query_bits(row, 3)));
    const uint32_t parent = older ? (uint32_t)*older : find_block(load->graph, phase - 1, row, 3);
    const uint32_t block = find_block(load->graph, phase, row, 2);
    if (block != FT_NONE && find_block(load->graph, phase - 1, row, 2) == FT_NONE) {
        load->lineage.parents[block] = parent;
    }
    if (ft_id_map_put(&load->ancestors, ft_hash_combine(salt, ft_query_bits(row, 2)), parent) !=
        0) {
        ft_query_out_of_memory(row);
    }
}

static int relate_blocks(const ft_profile *profile, loader *load, ft_error *error)
{
    static const ft_query_table tables[] = {
        {"SELECT block_set, step, from_block, to_block, bytes FROM block_links" WITH_SETS BY_STEP
         ", from_block, to_block",
         read_link},
        {"SELECT block_set, step, block, to_rank FROM block_moves", read_move},
        {"SELECT block_set, step, block, time_ns FROM block_ends", read_end},
        {"SELECT block_set, step, block, parent FROM block_births ORDER BY rowid", read_birth},
    };
    ft_graph *graph = load->graph;
    ft_lineage *lineage = &load->lineage;
    *lineage = (ft_lineage){calloc(graph->block_count + 1UL, sizeof(uint32_t)),
                            calloc(graph->block_count + 1UL, sizeof(uint32_t)),
                            calloc(graph->block_count + 1UL, sizeof(double)),
                            calloc(graph->phase_count + 1UL, sizeof(bool))};
    if (!lineage->parents || !lineage->last_ranks || !lineage->left_s || !lineage->hides_moves) {
        return ft_fail_memory(error);
    }
    for (uint32_t i = 0; i < graph->fragment_count; i++) {
        lineage->parents[index_of(&graph->fragments[i])] = FT_NONE;
        lineage->last_ranks[index_of(&graph->fragments[i])] = graph->fragments[i].run_rank;
    }
    if (ft_query_tables(profile, tables, FT_COUNT_OF(tables), load, error) != 0) {
        return -1;
    }
    for (uint32_t phase = 0; phase < load->steps.count; phase++) {
        const ft_graph_phase *step = &graph->phases[phase];
        lineage->hides_moves[phase] =
            phase > 0 && (load->steps.items[phase - 1].hides_moves ||
                          (load->has_moves && step->label != step[-1].label + 1));
        for (uint32_t rank = 0; rank < graph->ranks; rank++) {
            *ft_graph_stay_of(graph, phase, rank) = load->steps.items[phase].stay;
        }
    }
    return ft_graph_find_heirs(graph, lineage, error);
}

static int load_blocks(const ft_profile *profile, loader *load, ft_error *error)
{
    static const ft_query_table tables[] = {
        {"SELECT rank FROM block_team ORDER BY place", read_member},
        {"SELECT block_set, first_ns, last_ns, total(load_ns) FROM block_steps" WITH_SETS
         " GROUP BY block_set ORDER BY first_ns, block_set",
         read_set},
        {"SELECT block_set, step, count(*), max(exchanges), min(start_ns), max(end_ns),"
         " max(0, CAST(avg(end_ns - start_ns - review_ns) AS INTEGER) - max(load_ns)),"
         " max(moved_blocks) > 0 FROM block_steps" WITH_SETS " GROUP BY block_set, step" BY_STEP,
         read_step},
        {"SELECT block_set, step, block, rank, time_ns, bytes FROM blocks" WITH_SETS
         " GROUP BY first_ns, block_set, step, block" BY_STEP ", block",
         read_block},
    };
    if (ft_graph_add_group(load->graph, "blocks", NULL, error) != 0 ||
        ft_query_tables(profile, tables, FT_COUNT_OF(tables), load, error) != 0) {
        return -1;
    }
    if (load->steps.count == 0 && load->run->summarized_from_ns < 0) {
        return ft_fail(error,
                       "%s: no step of its blocks is known for all ranks of one runtime; `fragtune "
                       "report` says why",
                       ft_profile_path(profile));
    }
    ft_error cause;
    return ft_graph_finish(load->graph, &cause) == 0
               ? relate_blocks(profile, load, error)
               : ft_profile_fail_corrupt(profile, cause.message, error);
}

int ft_graph_load_blocks(const ft_profile *profile, ft_graph *graph, ft_error *error)
{
    loader load = {.run = ft_profile_describe(profile), .graph = graph};
    const int status = load_blocks(profile, &load, error);
    ft_id_map_free(&load.places);
    ft_array_free(&load.sets);
    ft_array_free(&load.steps);
    ft_id_map_free(&load.phase_of);
    ft_id_map_free(&load.index_of);
    ft_array_free(&load.last_phases);
    ft_id_map_free(&load.ancestors);
    free(load.lineage.parents);
    free(load.lineage.last_ranks);
    free(load.lineage.left_s);
    free(load.lineage.hides_moves);
    return status;
}
