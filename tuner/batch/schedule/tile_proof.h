/* Branch and bound over all plans of a few jobs, where a bound by area is often far too low. */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_TILE_PROOF_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_TILE_PROOF_H

#include "tuner/batch/schedule/tile_problem.h"

enum {
    FT_MOST_PROVED_JOBS = 20
};

/*
 * Looks for plans that beat the best one. If it gets through within `work` steps, the best plan is
 * optimal, and the bound rises to its end. Returns -1 when out of memory.
 */
int ft_tile_prove(ft_tiling *tiling, double work);

#endif
