#include "tuner/replay/fragments/bound.h"
#include "tuner/tune/trials.h"

#include <math.h>
#include <string.h>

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
           a->ratio == b->ratio && a->batch_items == b->batch_items;
}

static bool is_clearly_less(double time_s, double other_s)
{
    return time_s < other_s * (1 - FT_TUNE_NEAR_TIE);
}

/* Whether balancing would pay if data moved in no time. */
static int pays_without_transfers(ft_trials *trials, bool *pays, ft_error *error)
{
    ft_model model = trials->studies->model;
    ft_model_set(&model, FT_FIGURE_BANDWIDTH, INFINITY, FT_SOURCE_INFERRED);
    const ft_landscape *landscape = &trials->tuning->landscape;
    ft_replay_options options = {.settings =
                                     ft_landscape_settings(landscape, (ft_landscape_index){0}),
                                 .cancel = trials->request->cancel};
    ft_replay_result result;
    if (ft_replay(trials->scripts, &model, &options, &result, error) != 0) {
        return -1;
    }
    *pays = result.elapsed_s * (1 + NEAR_BOUND) < trials->tuning->unbalanced.each_s[0];
    return 0;
}

/* Of several recordings, the first gives the reason. */
static int find_obstacle(ft_trials *trials, const ft_bounds *bounds, ft_error *error)
{
    ft_tuning *tuning = trials->tuning;
    double reachable_s = tuning->unbalanced.each_s[0] / (1 + NEAR_BOUND);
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
    ft_bounds bounds = {0};
    tuning->bound_s = 1;
    for (size_t i = tuning->recording_count; i-- > 0;) {
        if (ft_script_bounds(&trials->scripts[i], tuning->baseline.settings.workers, &bounds,
                             error) != 0) {
            return -1;
        }
        tuning->bound_s *= pow(bounds.bound_s, 1 / (double)tuning->recording_count);
    }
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

ft_formatted ft_worst_case_text(const ft_tuning *tuning, const ft_worst_case *worst)
{
    ft_formatted words = {{0}};
    const char *variation = ft_variation_names[worst->variation];
    if (tuning->recording_count > 1) {
        snprintf(words.text, sizeof words.text, "run %zu, %s", worst->recording + 1, variation);
    } else {
        snprintf(words.text, sizeof words.text, "%s", variation);
    }
    return words;
}

/* Says why `auto` is kept although the table shows something faster. */
static void add_unsafe_leader(const ft_tuning *tuning, char text[FT_TUNE_TEXT_CAPACITY])
{
    const ft_candidate *leader = &tuning->finalists[0];
    size_t length = strlen(text);
    if (!ft_tune_is_safe(leader)) {
        snprintf(text + length, FT_TUNE_TEXT_CAPACITY - length,
                 " The fastest settings take %s, but lose %s to auto on another load (%s).",
                 ft_format_duration(leader->elapsed_s).text,
                 ft_format_percent(leader->worst.time_ratio - 1).text,
                 ft_worst_case_text(tuning, &leader->worst).text);
    }
}

const char *ft_tuning_describe(const ft_tuning *tuning, char text[FT_TUNE_TEXT_CAPACITY])
{
    const ft_formatted best = ft_format_duration(tuning->best.elapsed_s);
    const ft_formatted baseline = ft_format_duration(tuning->baseline.elapsed_s);
    char place[64];
    if (tuning->recording_count > 1) {
        snprintf(place, sizeof place, "Over %zu recordings", tuning->recording_count);
    } else if (tuning->shape_count > 0 && tuning->best.settings.workers > 1) {
        snprintf(place, sizeof place, "On %d rank%s of %d workers", tuning->ranks,
                 tuning->ranks == 1 ? "" : "s", tuning->best.settings.workers);
    } else {
        snprintf(place, sizeof place, "On %d rank%s", tuning->ranks, tuning->ranks == 1 ? "" : "s");
    }
    if (tuning->verdict == FT_TUNE_TUNED) {
        snprintf(text, FT_TUNE_TEXT_CAPACITY,
                 "%s the tuned settings should take %s, against %s with auto: %.2f times as fast.",
                 place, best.text, baseline.text,
                 tuning->baseline.elapsed_s / tuning->best.elapsed_s);
    } else if (tuning->verdict == FT_TUNE_DEFAULTS) {
        snprintf(text, FT_TUNE_TEXT_CAPACITY,
                 "Keep auto. %s it should take %s, against %s without balancing.", place,
                 baseline.text, ft_format_duration(tuning->unbalanced.elapsed_s).text);
        add_unsafe_leader(tuning, text);
    } else if (ft_tune_same_settings(&tuning->best.settings, &tuning->baseline.settings)) {
        snprintf(text, FT_TUNE_TEXT_CAPACITY, "%s balancing cannot pay: %s. Keep auto, at %s.",
                 place, VERDICTS[tuning->verdict].reason, baseline.text);
        add_unsafe_leader(tuning, text);
    } else {
        snprintf(text, FT_TUNE_TEXT_CAPACITY,
                 "%s balancing cannot pay: %s. Holding it back should take %s, against %s with "
                 "auto.",
                 place, VERDICTS[tuning->verdict].reason, best.text, baseline.text);
    }
    return text;
}

ft_settings_phrase ft_describe_settings(const ft_settings *settings)
{
    ft_settings_phrase phrase = {"no balancing"};
    const ft_formatted ratio = ft_settings_text(settings, FT_SETTING_RATIO);
    if (settings->balancer == FT_BALANCER_CENTRAL) {
        snprintf(phrase.text, sizeof phrase.text, "central, %s, threshold %s%s, ratio %s",
                 ft_plan_name(settings->plan),
                 ft_settings_text(settings, FT_SETTING_THRESHOLD).text,
                 ft_settings_is_auto(settings, FT_SETTING_THRESHOLD) ? "" : " s", ratio.text);
    } else if (settings->balancer == FT_BALANCER_DECENTRAL) {
        snprintf(phrase.text, sizeof phrase.text, "decentral, ratio %s", ratio.text);
    }
    size_t length = strlen(phrase.text);
    if (settings->batch_items > 0) {
        snprintf(phrase.text + length, sizeof phrase.text - length, ", batches of %d",
                 settings->batch_items);
    }
    return phrase;
}
