/* Which rank has which blocks, while a plan moves them one at a time. Private to the planner. */
#ifndef FRAGTUNE_RUNTIME_BLOCKS_LAYOUT_H
#define FRAGTUNE_RUNTIME_BLOCKS_LAYOUT_H

#include <stdbool.h>

#include "common/heap.h"
#include "runtime/blocks/problem.h"

typedef struct {
    FT_ARRAY(uint32_t) blocks;
    double load_s;
    double bytes;
    double peak_bytes; /* with the blocks that leave, which stay until their copies exist */
} ft_layout_rank;

typedef struct {
    const ft_problem *problem;
    int32_t *owners;
    uint32_t *slots; /* per block, its index in its rank's list */
    ft_layout_rank *ranks;
    ft_heap by_load; /* also holds earlier loads */
    bool out_of_memory;
} ft_layout;

/* Borrows `owners`, and keeps it up to date. Returns -1 when out of memory; free it even then. */
int ft_layout_create(ft_layout *layout, const ft_problem *problem, int32_t *owners);
void ft_layout_free(ft_layout *layout);

void ft_layout_move(ft_layout *layout, uint32_t block, int32_t to);

int32_t ft_layout_least_loaded(ft_layout *layout);

/* Whether the rank's memory limit lets it take the block. */
bool ft_layout_has_room(const ft_layout *layout, uint32_t block, int32_t to);

/* Takes back moves that overfill a rank, and moves blocks off the ranks that were overfull. */
void ft_layout_obey_limits(ft_layout *layout);

static inline double ft_layout_time_s(const ft_layout *layout, uint32_t block, int32_t rank)
{
    return layout->problem->blocks[block].work_s * layout->problem->ranks[rank].slowness;
}

/* Fills a queue with the rank's blocks by rising `key`. */
void ft_layout_queue(ft_layout *layout, int32_t rank, double (*key)(const ft_problem_block *),
                     ft_heap *queue);

#endif
