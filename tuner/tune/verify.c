#include "tuner/tune/verify.h"

/* Real runs cost core-hours: a runner-up gets them only if it is predicted this close. */
#define CONTENDER_MARGIN 0.1

/* The predicted best or, if that is the baseline, the first finalist that could replace it. */
static const ft_candidate *find_leader(const ft_tuning *tuning)
{
    if (!ft_tune_same_settings(&tuning->best.settings, &tuning->baseline.settings)) {
        return &tuning->best;
    }
    for (size_t i = 0; i < tuning->finalist_count; i++) {
        if (ft_tune_is_safe(&tuning->finalists[i])) {
            return &tuning->finalists[i];
        }
    }
    return &tuning->finalists[0];
}

static void pick_candidates(const ft_tuning *tuning, ft_verification *verification)
{
    const ft_candidate *leader = find_leader(tuning);
    verification->candidates[verification->count++] = tuning->baseline;
    verification->candidates[verification->count++] = *leader;
    for (size_t i = 0; i < tuning->finalist_count; i++) {
        const ft_candidate *other = &tuning->finalists[i];
        bool is_alike = other->settings.balancer == leader->settings.balancer &&
                        other->settings.plan == leader->settings.plan;
        if (!is_alike && ft_tune_is_safe(other) &&
            other->elapsed_s <= leader->elapsed_s * (1 + CONTENDER_MARGIN)) {
            verification->candidates[verification->count++] = *other;
            return;
        }
    }
}

static int list_variables(const ft_tuning *tuning, const ft_settings *settings,
                          ft_assignments *variables)
{
    for (ft_setting_id id = 0; id < FT_SETTING_COUNT; id++) {
        if (ft_tune_states(tuning, settings, id) &&
            ft_assignments_add(variables, ft_setting_table[id].key,
                               ft_settings_text(settings, id).text) != 0) {
            return -1;
        }
    }
    return 0;
}

/* Runs too noisy to confirm the prediction overturn it only if they lean the other way. */
static void choose(ft_tuning *tuning, ft_verification *verification)
{
    verification->chosen = ft_compare_winner(verification->measured, verification->count);
    if (!ft_tune_is_safe(&verification->candidates[verification->chosen])) {
        verification->chosen = 0;
    }
    verification->confirmed = verification->chosen != 0;
    const ft_comparison *leader = &verification->measured[1];
    if (!verification->confirmed && !leader->failed && leader->gain > 0 &&
        ft_tune_same_settings(&tuning->best.settings, &verification->candidates[1].settings)) {
        verification->chosen = 1;
    }
    tuning->best = verification->candidates[verification->chosen];
    if (verification->chosen == 0 && tuning->verdict == FT_TUNE_TUNED) {
        tuning->verdict = FT_TUNE_DEFAULTS;
    } else if (verification->confirmed && tuning->best.settings.balancer != FT_BALANCER_NONE) {
        tuning->verdict = FT_TUNE_TUNED;
    }
}

int ft_verify(ft_tuning *tuning, ft_compare_options runs, ft_verification *verification,
              ft_error *error)
{
    *verification = (ft_verification){0};
    pick_candidates(tuning, verification);
    ft_assignments variables[FT_VERIFY_MOST_CANDIDATES] = {{0}};
    int status = 0;
    for (size_t i = 0; status == 0 && i < verification->count; i++) {
        if (list_variables(tuning, &verification->candidates[i].settings, &variables[i]) != 0) {
            status = ft_fail_memory(error);
        }
    }
    runs.candidates = variables;
    runs.candidate_count = verification->count;
    if (status == 0) {
        status = ft_compare(&runs, verification->measured, error);
    }
    if (status == 0) {
        choose(tuning, verification);
    }
    for (size_t i = 0; i < verification->count; i++) {
        ft_assignments_free(&variables[i]);
    }
    return status;
}

const char *ft_verification_describe(const ft_verification *verification,
                                     char text[FT_TUNE_TEXT_CAPACITY])
{
    const ft_comparison *chosen = &verification->measured[verification->chosen];
    if (verification->chosen == 0) {
        snprintf(text, FT_TUNE_TEXT_CAPACITY,
                 "Keep auto: in real runs it took %s, and no safe finalist beat it.",
                 ft_format_duration(chosen->median_s).text);
    } else {
        snprintf(text, FT_TUNE_TEXT_CAPACITY,
                 "In real runs the tuned settings saved %s of auto's time (95%% interval: "
                 "%s to %s)%s.",
                 ft_format_percent(chosen->gain).text, ft_format_percent(chosen->gain_low).text,
                 ft_format_percent(chosen->gain_high).text,
                 verification->confirmed ? "" : ", which is too little to be sure of");
    }
    return text;
}
