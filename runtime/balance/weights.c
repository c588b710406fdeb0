#include "runtime/balance/weights.h"

#include <math.h>

/* The weight of the latest fragment in the moving average of errors. */
static const double error_gain = 1.0 / 16;

/* A clock too coarse to time a fragment must not make it weightless. */
static const double least_duration_s = 1e-9;

static double item_count(const ft_traits *traits)
{
    return traits->item_count > 0 ? traits->item_count : 1;
}

static bool apply_rate(const ft_rate *rate, double units, double *weight_s)
{
    if (units <= 0 || rate->units <= 0) {
        return false;
    }
    *weight_s = units * rate->seconds / rate->units;
    return true;
}

bool ft_weights_estimate(const ft_weights *weights, ft_estimator estimator, const ft_traits *traits,
                         double *weight_s)
{
    if (estimator == FT_ESTIMATOR_MEAN) {
        return apply_rate(&weights->per_item, item_count(traits), weight_s);
    }
    if (estimator == FT_ESTIMATOR_HINT) {
        return apply_rate(&weights->per_hint, traits->cost_hint, weight_s);
    }
    if (traits->previous_s <= 0) {
        return false;
    }
    *weight_s = traits->previous_s;
    return true;
}

static bool is_trusted(const ft_weights *weights, ft_estimator estimator)
{
    return weights->error_s[estimator] <= weights->mean_error_s[estimator];
}

ft_estimator ft_weights_choose(const ft_weights *weights, const ft_traits *traits)
{
    if (traits->previous_s > 0 && is_trusted(weights, FT_ESTIMATOR_PREVIOUS)) {
        return FT_ESTIMATOR_PREVIOUS;
    }
    if (traits->cost_hint > 0 && is_trusted(weights, FT_ESTIMATOR_HINT)) {
        return FT_ESTIMATOR_HINT;
    }
    return FT_ESTIMATOR_MEAN;
}

static void score(ft_weights *weights, const ft_traits *traits, double duration_s)
{
    double mean_s = 0;
    if (!ft_weights_estimate(weights, FT_ESTIMATOR_MEAN, traits, &mean_s)) {
        return;
    }
    double mean_error_s = fabs(mean_s - duration_s);
    for (int estimator = 0; estimator < FT_ESTIMATOR_LIMIT; estimator++) {
        double weight_s = mean_s;
        if (estimator == FT_ESTIMATOR_MEAN ||
            ft_weights_estimate(weights, (ft_estimator)estimator, traits, &weight_s)) {
            double *own = &weights->error_s[estimator];
            double *mean = &weights->mean_error_s[estimator];
            /* The small term keeps a run of exact estimates from decaying into slow subnormals. */
            *own += error_gain * (fabs(weight_s - duration_s) + 1e-30 - *own);
            *mean += error_gain * (mean_error_s + 1e-30 - *mean);
        }
    }
}

void ft_weights_learn(ft_weights *weights, const ft_traits *traits, double duration_s)
{
    duration_s = duration_s > least_duration_s ? duration_s : least_duration_s;
    score(weights, traits, duration_s);
    weights->per_item.seconds += duration_s;
    weights->per_item.units += item_count(traits);
    if (traits->cost_hint > 0) {
        weights->per_hint.seconds += duration_s;
        weights->per_hint.units += traits->cost_hint;
    }
}

static void fade(ft_rate *rate)
{
    /* Halving stops before the sums of an unused rate underflow. */
    if (rate->seconds > least_duration_s) {
        rate->seconds /= 2;
        rate->units /= 2;
    }
}

void ft_weights_end_phase(ft_weights *weights)
{
    fade(&weights->per_item);
    fade(&weights->per_hint);
}
