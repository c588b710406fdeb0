/* The planner: gives each block an owner, so that the loads are even, neighbours stay together and
 * little moves. The balancer of blocks and `fragtune rebalance` both use it. It is deterministic.
 */
#ifndef FRAGTUNE_RUNTIME_BLOCKS_PARTITION_H
#define FRAGTUNE_RUNTIME_BLOCKS_PARTITION_H

#include "runtime/balance/plan.h"
#include "runtime/blocks/problem.h"

typedef struct {
    double longest_s; /* the largest load */
    double shortest_s;
    double total_s;
    int32_t longest_rank;
    int32_t shortest_rank;
    double cut_bytes;    /* of a step between ranks, each times its ft_problem_distance */
    double excess_bytes; /* over the ranks' memory limits */
    double moved_bytes;
    uint32_t move_count;
} ft_partition_score;

typedef struct {
    int32_t *owners; /* per block */
    ft_partition_score before;
    ft_partition_score after;
    ft_reason stop; /* why the loads are no more even than they are */
} ft_partition;

/* Returns -1 when out of memory. Free the result even then. */
int ft_partition_make(const ft_problem *problem, ft_partition *partition);
void ft_partition_free(ft_partition *partition);

#endif
