/*
 * Applies the balancer's plan to each phase of a run, on the fragments' true times and from the
 * ranks where they ran. Moves cost nothing and dependencies do not count, so the result is what a
 * better distribution could win at most.
 */
#ifndef FRAGTUNE_TUNER_REBALANCE_REBALANCE_H
#define FRAGTUNE_TUNER_REBALANCE_REBALANCE_H

#include "analyzer/graph/graph.h"
#include "common/array.h"
#include "runtime/balance/plan.h"

typedef struct ft_rebalance_move {
    uint32_t fragment; /* in the graph */
    uint32_t from;
    uint32_t to;
    double weight_s; /* a region's is that of all its calls in the phase */
} ft_rebalance_move;

typedef struct ft_rebalance_phase {
    int64_t id;
    double work_s;
    double before; /* max / mean - 1 of the ranks' loads */
    double after;
    double longest_s; /* the largest load before, per worker */
    double saved_s;   /* how far the moves lower it */
    ft_reason stop;
    size_t first_move;
    size_t move_count;
} ft_rebalance_phase;

typedef struct ft_rebalance {
    const ft_graph *graph; /* the caller's */
    ft_settings settings;
    FT_ARRAY(ft_rebalance_phase) phases;
    FT_ARRAY(ft_rebalance_move) moves;
    double longest_s; /* these two are sums over the phases */
    double saved_s;
    double median_before; /* and these are over the phases with work */
    double median_after;
    double median_moves;
} ft_rebalance;

/* Plans the phase with the id `*only`, or all if that is NULL. Free the result even on failure. */
int ft_rebalance_compute(ft_rebalance *result, const ft_graph *graph, const ft_settings *settings,
                         const int64_t *only, ft_error *error);

void ft_rebalance_free(ft_rebalance *result);

#endif
