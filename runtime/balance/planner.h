/* What the two plans share: the ranks' loads and holdings while a plan is being made. Private to
 * runtime/balance. */
#ifndef FRAGTUNE_RUNTIME_BALANCE_PLANNER_H
#define FRAGTUNE_RUNTIME_BALANCE_PLANNER_H

#include "common/array.h"
#include "runtime/balance/plan.h"

/* The fragments of one lot that the plan has on one rank. */
typedef struct {
    double weight_s;
    size_t lot;
    uint32_t count;
} ft_holding;

typedef struct {
    FT_ARRAY(ft_holding) holdings; /* the first sorted_count are in order, lightest first */
    size_t sorted_count;
    double link_s; /* transfer time that the plan has queued at this rank */
    bool passed_over;
} ft_planned_rank;

/* A tournament's node: the most loaded rank below it that is not passed over, and the least loaded.
 * Either is -1 for none. */
typedef struct {
    int most;
    int least;
} ft_extremes;

typedef struct ft_planner {
    const ft_plan_input *input;
    FT_ARRAY(ft_planned_rank) ranks;
    FT_ARRAY(double) loads_s;
    FT_ARRAY(ft_extremes) tournament;
    FT_ARRAY(ft_move) moves;
    double mean_s;
    bool may_revise; /* a planned move may be changed, so the moves are read off at the end */
    bool out_of_memory;
    uint64_t steps;
} ft_planner;

/* Sorts a rank's holdings and returns it. */
ft_planned_rank *ft_planner_rank(ft_planner *planner, int rank);

/* The number of a sorted rank's holdings that weigh at most `weight_s`. */
size_t ft_holdings_up_to(const ft_planned_rank *rank, double weight_s);

/* How many of a holding's fragments, up to `wanted`, pass the gain check on their way to `to`. */
uint32_t ft_planner_gainful(const ft_planner *planner, const ft_holding *holding, int from, int to,
                            uint32_t wanted);

/* Moves `count` fragments of the holding at `index`, which goes once it is empty. */
void ft_planner_move(ft_planner *planner, int from, size_t index, int to, uint32_t count);

/* One step of each plan, between the most and the least loaded rank: FT_REASON_MOVED, or why not.
 */
ft_reason ft_classic_step(ft_planner *planner, int from, int to);
ft_reason ft_refine_step(ft_planner *planner, int from, int to);

#endif
