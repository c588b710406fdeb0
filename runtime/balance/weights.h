/* Weights: how long a fragment is expected to run, from what its group has done so far.
 *
 * There are three estimators. Each is scored on every fragment before it learns from it, and a
 * fragment's weight comes from the most specific one that applies and is not doing worse than the
 * group's mean. */
#ifndef FRAGTUNE_RUNTIME_BALANCE_WEIGHTS_H
#define FRAGTUNE_RUNTIME_BALANCE_WEIGHTS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    FT_ESTIMATOR_MEAN,     /* the mean of the group's finished fragments (per item, in a map) */
    FT_ESTIMATOR_HINT,     /* the cost hint, scaled by the group's seconds per unit of hint */
    FT_ESTIMATOR_PREVIOUS, /* the fragment's own time in the previous phase */
    FT_ESTIMATOR_LIMIT
} ft_estimator;

/* What is known of a fragment before it runs. Zero means "none" throughout. */
typedef struct {
    double item_count; /* of a map batch */
    double cost_hint;
    double previous_s;
} ft_traits;

/* Seconds per unit, as a ratio of sums. */
typedef struct {
    double seconds;
    double units;
} ft_rate;

/* One group's knowledge. Start from {0}. */
typedef struct {
    ft_rate per_item;
    ft_rate per_hint;
    /* Recent absolute errors: of each estimator, and of the mean on the same fragments. */
    double error_s[FT_ESTIMATOR_LIMIT];
    double mean_error_s[FT_ESTIMATOR_LIMIT];
} ft_weights;

/* One estimator's answer; false if it has nothing to go on. */
bool ft_weights_estimate(const ft_weights *weights, ft_estimator estimator, const ft_traits *traits,
                         double *weight_s);

/* The estimator that the balancer would use for this fragment now. */
ft_estimator ft_weights_choose(const ft_weights *weights, const ft_traits *traits);

void ft_weights_learn(ft_weights *weights, const ft_traits *traits, double duration_s);

/* Call after each phase in which the group ran. Earlier fragments then count for half as much,
 * so that weights follow a program whose work drifts. */
void ft_weights_end_phase(ft_weights *weights);

#endif
