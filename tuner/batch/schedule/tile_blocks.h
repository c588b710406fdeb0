/*
 * For jobs whose area is exactly the machine's up to the lower bound: looks for a plan with no gap
 * by joining them into ever larger blocks. A search over orders seldom finds such a plan for more
 * than 40 jobs.
 */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_TILE_BLOCKS_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_TILE_BLOCKS_H

#include "tuner/batch/schedule/tile_problem.h"

/*
 * If all jobs come to form one block within `work` steps, that is the new best plan. Other kinds of
 * lists are left at once. Returns -1 when out of memory.
 */
int ft_tile_join_blocks(ft_tiling *tiling, double work);

#endif
