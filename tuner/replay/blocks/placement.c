#include "tuner/replay/blocks/placement.h"

#include <string.h>

typedef struct {
    uint64_t added;
    uint64_t placed;
} rank_count;

static void place_new_blocks(const ft_graph *graph, uint32_t phase, uint32_t ranks,
                             rank_count *counts, uint32_t *places)
{
    const ft_graph_fragment *first = graph->fragments + graph->phases[phase].first;
    const ft_graph_fragment *end = first + graph->phases[phase].count;
    memset(counts, 0, graph->ranks * sizeof *counts);
    for (const ft_graph_fragment *block = first; block < end; block++) {
        counts[block->birth_rank].added += places[ft_block_index(block)] == FT_NONE;
    }
    for (const ft_graph_fragment *block = first; block < end; block++) {
        rank_count *own = &counts[block->birth_rank];
        if (places[ft_block_index(block)] == FT_NONE) {
            double position =
                block->birth_rank + ((double)own->placed++ + 0.5) / (double)own->added;
            places[ft_block_index(block)] = (uint32_t)(position * ranks / graph->ranks);
        }
    }
}

uint32_t *ft_place_blocks(const ft_graph *graph, uint32_t ranks)
{
    uint32_t *places = malloc((graph->block_count + 1UL) * sizeof *places);
    rank_count *counts = calloc(graph->ranks, sizeof *counts);
    if (!places || !counts) {
        free(places);
        free(counts);
        return NULL;
    }
    memset(places, 0xff, graph->block_count * sizeof *places);
    for (uint32_t phase = 0; phase < graph->phase_count; phase++) {
        place_new_blocks(graph, phase, ranks, counts, places);
    }
    free(counts);
    return places;
}

void ft_advance_links(const ft_graph *graph, uint32_t phase, ft_link_range *links)
{
    if (links->end < graph->links.count && graph->links.items[links->end].phase <= phase) {
        links->first = links->end;
        while (links->end < graph->links.count && graph->links.items[links->end].phase <= phase) {
            links->end++;
        }
    }
}
