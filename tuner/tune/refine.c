#include "tuner/replay/engine/parallel.h"
#include "tuner/tune/trials.h"

#include <math.h>
#include <nlopt.h>

/* A point is judged by replays this far to either side of it, in cells, so that the edge of a
 * cliff never looks best. */
#define STRADDLE 0.35

enum {
    FIRST_SEED = 100
};

typedef struct {
    ft_trials *trials;
    size_t plan;
    nlopt_opt optimizer;
    ft_error *error;
    bool failed;
    const double *point;
    ft_candidate sides[FT_REFINE_REPLAYS_PER_POINT];
} refinement;

static int replay_side(void *context, size_t side, ft_error *error)
{
    refinement *search = context;
    double shift = side ? STRADDLE : -STRADDLE;
    search->sides[side].settings =
        ft_landscape_between(&search->trials->tuning->landscape, search->plan,
                             search->point[0] + shift, search->point[1] + shift);
    return ft_trials_run(search->trials, (ft_seeds){FIRST_SEED + side, 1}, &search->sides[side],
                         error);
}

static double time_around(unsigned dimensions, const double *point,
                          double *gradient, // NOLINT(readability-non-const-parameter): NLopt's type
                          void *context)
{
    (void)dimensions;
    (void)gradient;
    refinement *search = context;
    search->point = point;
    if (search->failed ||
        ft_parallel_for(FT_REFINE_REPLAYS_PER_POINT, replay_side, search, search->error) != 0) {
        search->failed = true;
        nlopt_force_stop(search->optimizer);
        return HUGE_VAL;
    }
    return search->sides[0].elapsed_s + search->sides[1].elapsed_s;
}

/* The time is a rough function of the settings, with flat steps, which suits DIRECT-L. */
int ft_refine(ft_trials *trials, ft_landscape_index start, size_t points, ft_settings *refined,
              ft_error *error)
{
    double point[] = {(double)start.threshold, (double)start.ratio};
    const double lower[] = {fmax(point[0] - 1, 0), fmax(point[1] - 1, 0)};
    const double upper[] = {fmin(point[0] + 1, FT_LANDSCAPE_THRESHOLDS - 1),
                            fmin(point[1] + 1, FT_LANDSCAPE_RATIOS - 1)};
    refinement search = {.trials = trials,
                         .plan = start.plan,
                         .optimizer = nlopt_create(NLOPT_GN_DIRECT_L, 2),
                         .error = error};
    if (!search.optimizer) {
        return ft_fail_memory(error);
    }
    double time_s = 0;
    bool optimized = nlopt_set_lower_bounds(search.optimizer, lower) > 0 &&
                     nlopt_set_upper_bounds(search.optimizer, upper) > 0 &&
                     nlopt_set_maxeval(search.optimizer, (int)points) > 0 &&
                     nlopt_set_min_objective(search.optimizer, time_around, &search) > 0 &&
                     nlopt_optimize(search.optimizer, point, &time_s) > 0;
    nlopt_destroy(search.optimizer);
    if (search.failed) {
        return -1;
    }
    if (!optimized) {
        return ft_fail(error, "NLopt could not refine the settings");
    }
    *refined = ft_landscape_between(&trials->tuning->landscape, start.plan, point[0], point[1]);
    return 0;
}
