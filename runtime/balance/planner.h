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
    bool cannot_give;
} ft_planned_rank;

/* A node of the tournament tree: of the ranks below it, the busiest that may still give, and the
 * least busy. Either is -1 for none. */
typedef struct {
    int most;
    int least;
} ft_extremes;

typedef struct ft_planner {
    const ft_plan_input *input;
    ft_parameters parameters;
    FT_ARRAY(ft_planned_rank) ranks;
    FT_ARRAY(double) loads_s;
    FT_ARRAY(ft_extremes) tournament;
    FT_ARRAY(ft_move) moves;
    double mean_s;
    bool out_of_memory;
    uint64_t steps;
} ft_planner;

/* Starts a plan from the input's loads. Fails only when out of memory. */
int ft_planner_load(ft_planner *planner, const ft_plan_input *input);
/* Accepts NULL. */
void ft_planner_destroy(ft_planner *planner);

/* Sorts a rank's holdings and returns it. */
ft_planned_rank *ft_planner_sorted_rank(ft_planner *planner, int rank);

/* The number of a sorted rank's holdings that weigh at most `weight_s`. */
size_t ft_holdings_up_to(const ft_planned_rank *rank, double weight_s);

/* How many of a holding's fragments, up to `wanted`, pass the gain check on their way to `to`. */
uint32_t ft_planner_count_gaining(const ft_planner *planner, const ft_holding *holding, int from,
                                  int to, uint32_t wanted);

/* Moves `count` fragments of the holding at `index`, and removes it once it is empty. */
void ft_planner_move(ft_planner *planner, int from, size_t index, int to, uint32_t count);

/* Leaves a rank that has nothing to give out of the search for the busiest. */
void ft_planner_skip_donor(ft_planner *planner, int rank);

#endif
