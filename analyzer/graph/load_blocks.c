#include "analyzer/graph/load_blocks.h"

#include "common/clock.h"

#define MAIN_SET \
    "(SELECT block_set FROM block_steps GROUP BY 1 ORDER BY total(load_ns) DESC LIMIT 1)"

typedef struct {
    ft_graph *graph;
    ft_id_map phase_of;            /* by step */
    ft_id_map index_of;            /* by id */
    FT_ARRAY(ft_graph_stay) stays; /* of each phase, for all ranks alike */
} loader;

static void read_step(ft_query *row, void *context)
{
    loader *load = context;
    if (ft_query_count(row, 1) != load->graph->ranks) {
        return;
    }
    ft_graph_phase phase = {.label = (int64_t)ft_query_count(row, 0),
                            .exchanges = (uint32_t)ft_query_integer(row, 2, 0, UINT32_MAX)};
    ft_graph_stay stay = {.begin_s = ft_seconds(ft_query_time(row, 3)),
                          .end_s = ft_seconds(ft_query_time(row, 4)),
                          .program_s = ft_seconds(ft_query_time(row, 5))};
    stay.wait_entry_s = stay.begin_s;
    if (ft_id_map_put(&load->phase_of, (uint64_t)phase.label, load->graph->phase_count) != 0 ||
        ft_graph_add_phase(load->graph, &phase, NULL, NULL) != 0 ||
        ft_array_push(&load->stays, stay) != 0) {
        ft_query_out_of_memory(row);
    }
}

static void read_block(ft_query *row, void *context)
{
    loader *load = context;
    const uint64_t *phase = ft_id_map_find(&load->phase_of, ft_query_count(row, 0));
    if (!phase) {
        return;
    }
    ft_graph_fragment block = ft_graph_default_fragment();
    block.label = ft_query_bits(row, 1);
    const uint64_t *known = ft_id_map_find(&load->index_of, block.label);
    block.recurrence = known ? *known + 1 : ++load->graph->block_count;
    block.phase = (uint32_t)*phase;
    block.birth_rank = block.run_rank = ft_query_index(row, 2, load->graph->ranks);
    block.duration_s = ft_seconds(ft_query_time(row, 3));
    block.argument_bytes = (uint32_t)FT_MIN(ft_query_count(row, 4), UINT32_MAX);
    if (ft_id_map_put(&load->index_of, block.label, block.recurrence - 1) != 0 ||
        ft_graph_add_fragment(load->graph, &block, NULL, NULL) != 0) {
        ft_query_out_of_memory(row);
    }
}

static void read_link(ft_query *row, void *context)
{
    loader *load = context;
    const uint64_t *phase = ft_id_map_find(&load->phase_of, ft_query_count(row, 0));
    const uint64_t *from = ft_id_map_find(&load->index_of, ft_query_bits(row, 1));
    const uint64_t *to = ft_id_map_find(&load->index_of, ft_query_bits(row, 2));
    if (phase && from && to &&
        ft_array_push(&load->graph->links,
                      (ft_graph_link){(uint32_t)*phase, (uint32_t)*from, (uint32_t)*to,
                                      (float)ft_query_count(row, 3)}) != 0) {
        ft_query_out_of_memory(row);
    }
}

/* One rank's blocks that went in a step, and how many came in their place. */
typedef struct {
    FT_ARRAY(uint32_t) gone;
    size_t added;
    size_t placed;
} turnover;

static uint32_t index_of(const ft_graph_fragment *block)
{
    return (uint32_t)block->recurrence - 1;
}

/* `seen` holds the latest phase of each block before this one, plus 1. */
static int find_heirs_in(ft_graph *graph, uint32_t phase, uint32_t *seen, turnover *ranks)
{
    const ft_graph_phase *before = &graph->phases[phase - 1];
    ft_graph_fragment *first = graph->fragments + graph->phases[phase].first;
    ft_graph_fragment *end = first + graph->phases[phase].count;
    for (ft_graph_fragment *block = first; block < end; block++) {
        block->hinted = seen[index_of(block)] == 0;
        ranks[block->run_rank].added += block->hinted;
        seen[index_of(block)] = phase + 1;
    }
    int status = 0;
    for (const ft_graph_fragment *block = first - before->count; block < first; block++) {
        if (seen[index_of(block)] == phase) {
            status |= ft_array_push(&ranks[block->run_rank].gone, index_of(block));
        }
    }
    for (ft_graph_fragment *block = first; block < end; block++) {
        turnover *own = &ranks[block->run_rank];
        block->hinted &= own->gone.count > 0;
        if (block->hinted) {
            block->hint = own->gone.items[own->placed++ * own->gone.count / own->added];
        }
    }
    for (turnover *own = ranks; own < ranks + graph->ranks; own++) {
        ft_array_free(&own->gone);
        *own = (turnover){0};
    }
    return status;
}

/* In mesh refinement, blocks appear wherever those that they replace have got to. So the blocks
 * that came to a rank in a step are paired with those that went, in the order of their ids. */
static int find_heirs(ft_graph *graph, ft_error *error)
{
    uint32_t *seen = calloc(graph->block_count + 1UL, sizeof *seen);
    turnover *ranks = calloc(graph->ranks, sizeof *ranks);
    int status = seen && ranks ? 0 : -1;
    for (uint32_t i = 0; status == 0 && i < graph->phases[0].count; i++) {
        seen[index_of(&graph->fragments[i])] = 1;
    }
    for (uint32_t phase = 1; status == 0 && phase < graph->phase_count; phase++) {
        status = find_heirs_in(graph, phase, seen, ranks);
    }
    free(seen);
    free(ranks);
    return status == 0 ? 0 : ft_fail_memory(error);
}

int ft_graph_load_blocks(const ft_profile *profile, ft_graph *graph, ft_error *error)
{
    static const ft_query_table tables[] = {
        {"SELECT step, count(*), max(exchanges), min(start_ns), max(end_ns),"
         " max(0, CAST(avg(end_ns - start_ns - review_ns) AS INTEGER) - max(load_ns))"
         " FROM block_steps WHERE block_set = " MAIN_SET " GROUP BY step ORDER BY step",
         read_step},
        {"SELECT step, block, rank, time_ns, bytes FROM blocks WHERE block_set = " MAIN_SET
         " GROUP BY step, block ORDER BY step, block",
         read_block},
        {"SELECT step, from_block, to_block, bytes FROM block_links WHERE block_set = " MAIN_SET
         " ORDER BY step, from_block, to_block",
         read_link},
    };
    loader load = {.graph = graph};
    ft_error cause;
    int status = ft_graph_add_group(graph, "blocks", NULL, error);
    status = status == 0 ? ft_query_tables(profile, tables, FT_COUNT_OF(tables), &load, error) : -1;
    if (status == 0 && ft_graph_finish(graph, &cause) != 0) {
        status = ft_profile_fail_corrupt(profile, cause.message, error);
    }
    status = status == 0 && graph->phase_count > 0 ? find_heirs(graph, error) : status;
    for (uint32_t phase = 0; status == 0 && phase < load.stays.count; phase++) {
        for (uint32_t rank = 0; rank < graph->ranks; rank++) {
            *ft_graph_stay_of(graph, phase, rank) = load.stays.items[phase];
        }
    }
    ft_id_map_free(&load.phase_of);
    ft_id_map_free(&load.index_of);
    ft_array_free(&load.stays);
    return status;
}
