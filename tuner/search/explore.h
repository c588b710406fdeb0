/*
 * Chooses the points of a space to try, none of them twice. The sequence depends only on the costs
 * so far, and not on any budget: replaying stored costs resumes a search, or extends it.
 */
#ifndef FRAGTUNE_TUNER_SEARCH_EXPLORE_H
#define FRAGTUNE_TUNER_SEARCH_EXPLORE_H

#include "tuner/search/space.h"

typedef struct ft_objective {
    /* Whether another point may be tried. */
    bool (*may_continue)(void *context);
    /* Gives a point's cost, which is finite; less is better. */
    int (*try_point)(void *context, const ft_assignments *point, double *cost, ft_error *error);
    void *context;
} ft_objective;

/* Returns when the objective says so, or no new point can be found. */
int ft_explore(const ft_space *space, const ft_objective *objective, ft_error *error);

#endif
