/* Where a recording's blocks start on some number of ranks.
 * The replay and the rehearsal share it. */
#ifndef FRAGTUNE_TUNER_REPLAY_BLOCKS_PLACEMENT_H
#define FRAGTUNE_TUNER_REPLAY_BLOCKS_PLACEMENT_H

#include "analyzer/graph/graph.h"

static inline uint32_t ft_block_index(const ft_graph_fragment *block)
{
    return (uint32_t)block->recurrence - 1;
}

/* The rank on which each block is added, for the caller to free; NULL when out of memory. The
 * blocks that a recorded rank added in one step are dealt out, in the order of their ids, to the
 * ranks that stand for it. */
uint32_t *ft_place_blocks(const ft_graph *graph, uint32_t ranks);

/* The links that hold in a phase. Start from {0}, and go through the phases in order. */
typedef struct {
    size_t first;
    size_t end;
} ft_link_range;

void ft_advance_links(const ft_graph *graph, uint32_t phase, ft_link_range *links);

#endif
