/* When the coordinator should look at all blocks, which is called a review. Every rank keeps a copy
 * and feeds it the same sums, so all know when one is due without a further message.
 *
 * A review is due once imbalance has lost as much time as it will probably cost. Under a steady
 * drift that is the best interval, and reviews never cost more than the imbalance did. */
#ifndef FRAGTUNE_RUNTIME_BLOCKS_TRIGGER_H
#define FRAGTUNE_RUNTIME_BLOCKS_TRIGGER_H

#include "common/array.h"
#include "runtime/balance/plan.h"

/* One rank's expected load, summed block by block. Start from {0}. */
typedef struct {
    double load_s;
    double heaviest_s;
    double second_s;
} ft_rank_load;

static inline void ft_rank_load_add(ft_rank_load *load, double weight_s)
{
    load->load_s += weight_s;
    load->second_s = FT_MAX(load->second_s, FT_MIN(load->heaviest_s, weight_s));
    load->heaviest_s = FT_MAX(load->heaviest_s, weight_s);
}

/* The load if the heaviest block only seems so because it lost a time slice. */
static inline double ft_rank_load_sure_s(const ft_rank_load *load)
{
    return load->load_s - load->heaviest_s + load->second_s;
}

/* The ranks' expected loads in the next step. */
typedef struct {
    double longest_s;
    double shortest_s;
    double total_s;
    double surely_longest_s; /* by ft_rank_load_sure_s */
    bool has_traffic;
    bool is_overfull; /* some rank is past its memory limit */
} ft_step_loads;

/* What came of a review. */
typedef struct {
    uint32_t reason; /* an ft_reason */
    uint32_t move_count;
    double residue; /* longest / mean - 1 that the best plan leaves */
    double move_s;  /* what that plan was expected to cost */
} ft_review_verdict;

/* Start from {0}. */
typedef struct {
    uint64_t steps;
    uint64_t moved_step;
    uint64_t routine_step;  /* of the latest review that was only for the traffic */
    uint64_t overfull_step; /* before which a full rank gets no review of its own */
    uint64_t overfull_wait;
    double lost_s; /* since the last review */
    double price_s;
    double residue;
    ft_reason refusal; /* why the latest step had no review, or its review no move */
} ft_trigger;

/* Ends a step, and returns whether a review is due. */
bool ft_trigger_step(ft_trigger *trigger, const ft_settings *settings, int rank_count,
                     const ft_step_loads *loads);

/* `cost_s` is what the review took, with its moves. */
void ft_trigger_settle(ft_trigger *trigger, const ft_review_verdict *verdict, double cost_s);

/* The step to plan for: halfway to the next move, if that comes as soon as this one did. */
double ft_trigger_steps_ahead(const ft_trigger *trigger);

/* How many steps will gain from a move. What has lasted long is taken to last longer. */
double ft_trigger_horizon(const ft_trigger *trigger);

/* How many steps the details of a plan will hold. Under a fast drift, fewer than that. */
double ft_trigger_plan_life(const ft_trigger *trigger);

#endif
