/* One border between two groups of ranks, and the ways to move it. Private to the bisection. */
#ifndef FRAGTUNE_RUNTIME_BLOCKS_BORDER_H
#define FRAGTUNE_RUNTIME_BLOCKS_BORDER_H

#include <stdbool.h>

#include "common/heap.h"
#include "runtime/blocks/problem.h"

typedef struct {
    uint32_t block;
    int32_t from;
} ft_border_move;

/* A place is a rank's position in the order of hosts. */
typedef struct {
    const ft_problem *problem;
    const int32_t *homes; /* per block, the place where it is now */
    int32_t *places;      /* and where the plan has it */

    /* Side 0 has the places from `low`, and side 1 those from `middle` to below `high`. */
    int32_t low;
    int32_t middle;
    int32_t high;
    const uint32_t *members; /* the blocks on both sides, in rising order */
    uint32_t member_count;
    double work_s[2];
    double speed[2];
    double limit_s; /* a side whose ranks have more load than this each is too heavy */
    double traffic_s_per_byte;

    /* Scratch space, which the next border reuses. The first two are per block. */
    uint32_t *marks;
    double *gains_s;
    uint32_t last_mark;
    FT_ARRAY(uint32_t) front; /* the members that touch the other side, if `has_front` */
    bool has_front;
    FT_ARRAY(ft_border_move) moves;
    ft_heap queues[2];
    bool out_of_memory;
} ft_border;

static inline int ft_border_side(const ft_border *border, uint32_t block)
{
    return border->places[block] >= border->middle;
}

/* Puts a member on the other side. */
void ft_border_cross(ft_border *border, uint32_t block);

/* The load per rank by which the heavier side is over the limit. */
double ft_border_excess_s(const ft_border *border);

/* That, plus the cost of the traffic over the border and of the blocks that have crossed it. */
double ft_border_cost_s(const ft_border *border);

/* The share of the members that touch the other side. */
double ft_border_roughness(ft_border *border);

/* Moves whole layers of blocks off the heavier side while they fit, which keeps the shape. */
void ft_border_shift(ft_border *border);

/* One pass of Fiduccia and Mattheyses: moves single blocks, and keeps the cheapest state. It gives
 * up after `patience` moves without a better one. Returns whether it found any. */
bool ft_border_refine(ft_border *border, size_t patience);

void ft_border_free(ft_border *border);

#endif
