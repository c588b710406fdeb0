/* What the planner is asked: blocks on ranks, the traffic between them, and what traffic and moves
 * cost. Every cost is in seconds of one step, so that it compares with a load. */
#ifndef FRAGTUNE_RUNTIME_BLOCKS_PROBLEM_H
#define FRAGTUNE_RUNTIME_BLOCKS_PROBLEM_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    double work_s; /* on a rank of slowness 1 */
    float bytes;
    int32_t rank;
} ft_problem_block;

/* Listed at both of its ends, with the bytes of a step in both directions. */
typedef struct {
    uint32_t block;
    float bytes;
} ft_problem_edge;

typedef struct {
    double slowness;
    double fixed_s;      /* load that cannot move */
    double memory_bytes; /* 0: no limit */
    uint32_t host;       /* below host_count */
} ft_problem_rank;

typedef struct {
    const ft_problem_block *blocks;
    uint32_t block_count;
    const size_t *first_edge; /* per block, and one more; NULL if there are no edges */
    const ft_problem_edge *edges;
    const ft_problem_rank *ranks;
    int32_t rank_count;
    uint32_t host_count;
    double ratio;              /* JOBS_DIFFERENCE_RATIO */
    double tolerance;          /* a load within this share of the mean is left alone */
    double traffic_s_per_byte; /* over the network */
    double move_s_per_byte;    /* spread over the steps that will gain from the move */
} ft_problem;

/* What a byte between two ranks costs, as a share of one over the network. */
static inline double ft_problem_distance(const ft_problem *problem, int32_t from, int32_t to)
{
    const double within_host = 0.25;
    if (from == to) {
        return 0;
    }
    return problem->host_count > 1 && problem->ranks[from].host == problem->ranks[to].host
               ? within_host
               : 1;
}

#endif
