/*
 * How well the balancer's estimators would have weighed a run's fragments. The runtime's own code
 * is fed the fragments in the order of time, and weighs each knowing only those that had ended
 * when it started.
 */
#ifndef FRAGTUNE_ANALYZER_METRICS_ESTIMATORS_H
#define FRAGTUNE_ANALYZER_METRICS_ESTIMATORS_H

#include "analyzer/profile/profile.h"
#include "runtime/balance/weights.h"

/* Of a run with more fragments, only a sample of this many is judged. */
enum {
    FT_ESTIMATORS_MOST_FRAGMENTS = 100000
};

typedef struct {
    uint64_t fragments; /* that it had something to go on for */
    double work_s;      /* their true time */
    double error;       /* the sum of |weight - true time| as a share of that; NAN without work */
} ft_estimator_score;

typedef struct {
    ft_estimator_score by_estimator[FT_ESTIMATOR_LIMIT];
    ft_estimator_score chosen;    /* the one that the balancer would pick for each fragment */
    ft_estimator_score hindsight; /* the mean of the whole group, known only afterwards */
} ft_estimator_scores;

/* `by_group` has one element for each of the profile's groups, by id. */
int ft_estimators_score(const ft_profile *profile, ft_estimator_scores *by_group,
                        ft_estimator_scores *overall, ft_error *error);

#endif
