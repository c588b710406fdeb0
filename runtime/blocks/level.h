/* The planner's last stage. Each rank over the target, the most loaded first, makes the move or the
 * swap that removes most load over the target for its cost. Once the loads pass the ratio test, it
 * only makes changes that move no more blocks than are moving already. */
#ifndef FRAGTUNE_RUNTIME_BLOCKS_LEVEL_H
#define FRAGTUNE_RUNTIME_BLOCKS_LEVEL_H

#include "runtime/blocks/problem.h"

/* Improves `owners`, and makes it obey the memory limits. Returns -1 when out of memory. */
int ft_level(const ft_problem *problem, double target_s, int32_t *owners);

#endif
