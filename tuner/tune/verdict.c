#include "tuner/replay/fragments/bound.h"
#include "tuner/tune/trials.h"

#include <math.h>

/* A time within this share of a bound is held up by it. */
#define NEAR_BOUND 0.04

static const struct {
    const char *name;
    const char *reason; /* why balancing cannot pay */
} VERDICTS[] = {
    [FT_TUNE_TUNED] = {"tuned", NULL},
    [FT_TUNE_DEFAULTS] = {"defaults", NULL},
    [FT_TUNE_ONE_RANK] = {"one_rank", "there is no other rank to move work to"},
    [FT_TUNE_EVEN] = {"even", "the load is even already"},
    [FT_TUNE_PROGRAM] = {"program", "most of the time is the program's own, outside fragments"},
    [FT_TUNE_CRITICAL_PATH] = {"critical_path",
                               "the longest chain of dependent fragments sets the time"},
    [FT_TUNE_PINNED] = {"pinned", "the busiest rank's work is pinned"},
    [FT_TUNE_TRANSFER] = {"transfer", "moving a fragment's data takes about as long as running it"},
    [FT_TUNE_GRAIN] = {"grain", "fragments are too few, or end too soon, for a move to help"},
};

bool ft_tune_same_settings(const ft_settings *a, const ft_settings *b)
{
    return a->balancer == b->balancer && a->plan == b->plan && a->threshold_s == b->threshold_s &&
           a->ratio == b->ratio;
}

static bool is_clearly_less(double time_s, double other_s)
{
    return time_s < other_s * (1 - FT_TUNE_CLEAR_GAIN);
}

/* Whether balancing would pay if data moved in no time. */
static int pays_without_transfers(ft_trials *trials, bool *pays, ft_error *error)
{
    ft_model model = trials->study->model;
    ft_model_set(&model, FT_FIGURE_BANDWIDTH, INFINITY, FT_SOURCE_INFERRED);
    const ft_landscape *landscape = &trials->tuning->landscape;
    ft_replay_options options = {.settings =
                                     ft_landscape_settings(landscape, (ft_landscape_index){0}),
                                 .cancel = trials->request->cancel};
    ft_replay_result result;
    if (ft_replay(&trials->script, &model, &options, &result, error) != 0) {
        return -1;
    }
    *pays = result.elapsed_s * (1 + NEAR_BOUND) < trials->tuning->unbalanced.elapsed_s;
    return 0;
}

static int find_obstacle(ft_trials *trials, const ft_bounds *bounds, ft_error *error)
{
    ft_tuning *tuning = trials->tuning;
    double reachable_s = tuning->unbalanced.elapsed_s / (1 + NEAR_BOUND);
    bool mostly_program = 2 * bounds->program_s > reachable_s;
    if (tuning->ranks == 1) {
        tuning->verdict = FT_TUNE_ONE_RANK;
    } else if (reachable_s <= bounds->even_s) {
        tuning->verdict = mostly_program ? FT_TUNE_PROGRAM : FT_TUNE_EVEN;
    } else if (reachable_s <= bounds->bound_s) {
        tuning->verdict = FT_TUNE_CRITICAL_PATH;
    } else if (reachable_s <= bounds->pinned_s) {
        tuning->verdict = FT_TUNE_PINNED;
    } else {
        bool pays = false;
        if (pays_without_transfers(trials, &pays, error) != 0) {
            return -1;
        }
        ft_tune_verdict otherwise =
            2 * bounds->longest_program_s > reachable_s ? FT_TUNE_PROGRAM : FT_TUNE_GRAIN;
        tuning->verdict = pays ? FT_TUNE_TRANSFER : otherwise;
    }
    return 0;
}

int ft_judge(ft_trials *trials, ft_error *error)
{
    ft_tuning *tuning = trials->tuning;
    ft_bounds bounds;
    if (ft_script_bounds(&trials->script, tuning->baseline.settings.workers, &bounds, error) != 0) {
        return -1;
    }
    tuning->bound_s = bounds.bound_s;
    if (!is_clearly_less(tuning->best.elapsed_s, tuning->unbalanced.elapsed_s)) {
        return find_obstacle(trials, &bounds, error);
    }
    bool keeps_defaults = ft_tune_same_settings(&tuning->best.settings, &tuning->baseline.settings);
    tuning->verdict = keeps_defaults ? FT_TUNE_DEFAULTS : FT_TUNE_TUNED;
    return 0;
}

const char *ft_tune_verdict_name(ft_tune_verdict verdict)
{
    return VERDICTS[verdict].name;
}

const char *ft_tuning_describe(const ft_tuning *tuning, char text[FT_TUNE_TEXT_CAPACITY])
{
    const ft_formatted best = ft_format_duration(tuning->best.elapsed_s);
    const ft_formatted baseline = ft_format_duration(tuning->baseline.elapsed_s);
    const char *plural = tuning->ranks == 1 ? "" : "s";
    if (tuning->verdict == FT_TUNE_TUNED) {
        snprintf(text, FT_TUNE_TEXT_CAPACITY,
                 "On %d ranks the tuned settings should take %s, against %s with the defaults: "
                 "%.2f times as fast.",
                 tuning->ranks, best.text, baseline.text,
                 tuning->baseline.elapsed_s / tuning->best.elapsed_s);
    } else if (tuning->verdict == FT_TUNE_DEFAULTS) {
        snprintf(text, FT_TUNE_TEXT_CAPACITY,
                 "On %d ranks the defaults are as good as any settings: %s, against %s without "
                 "balancing.",
                 tuning->ranks, baseline.text,
                 ft_format_duration(tuning->unbalanced.elapsed_s).text);
    } else if (ft_tune_same_settings(&tuning->best.settings, &tuning->baseline.settings)) {
        snprintf(text, FT_TUNE_TEXT_CAPACITY,
                 "On %d rank%s balancing cannot pay: %s. The defaults, at %s, are as good as any "
                 "settings.",
                 tuning->ranks, plural, VERDICTS[tuning->verdict].reason, baseline.text);
    } else {
        snprintf(text, FT_TUNE_TEXT_CAPACITY,
                 "On %d rank%s balancing cannot pay: %s. Holding it back should take %s, against "
                 "%s with the defaults.",
                 tuning->ranks, plural, VERDICTS[tuning->verdict].reason, best.text, baseline.text);
    }
    return text;
}
