/* The planner's first stage, for blocks with neighbours. It halves the ranks again and again, hosts
 * first, and shifts the border between the halves until each has its share. So load travels any
 * distance in one plan, while each rank keeps a compact part near the one that it had. */
#ifndef FRAGTUNE_RUNTIME_BLOCKS_BISECT_H
#define FRAGTUNE_RUNTIME_BLOCKS_BISECT_H

#include "runtime/blocks/problem.h"

/* Fills `owners`, without regard to memory limits. Returns -1 when out of memory. */
int ft_bisect(const ft_problem *problem, double target_s, int32_t *owners);

#endif
