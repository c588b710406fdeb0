#include "tuner/search/search.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/hash.h"
#include "common/units.h"
#include "tuner/search/explore.h"
#include "tuner/search/journal.h"

/* One run is noisy, so a finalist's trial may be this much slower than the baseline or the best. */
static const double NEAR_BASELINE = 1.02;
static const double NEAR_BEST = 1.15;

/* Without an interval, a finalist's slowest run must beat the baseline's fastest by this much. */
static const double CLEAR_LEAD = 1.05;

/* Of the budget, at most. */
static const double CONFIRMATION_SHARE = 0.4;

/* Fewer rounds give so wide an interval that a second finalist is not worth its runs. */
static const double USEFUL_ROUNDS = 4;
/* A smaller budget is better spent on trials than on telling which parameter brought the gain. */
static const double RUNS_PER_ATTRIBUTION = 9;

typedef struct session {
    ft_search *search;
    const ft_search_options *options;
    ft_journal journal;
    ft_delivery delivery;
    double limit_s;
    double reserved_runs; /* for the confirmation */
    double most_rounds;
    double attribution_runs; /* set aside until the winner is known */
    uint64_t lineup;         /* stands for the finalists, whose rounds hold only for each other */
    bool was_stored;         /* the last run */
} session;

int ft_search_variables(const ft_assignments *baseline, const ft_assignments *settings,
                        ft_assignments *variables, ft_error *error)
{
    for (size_t i = 0; i < baseline->count + settings->count; i++) {
        bool is_baseline = i < baseline->count;
        const ft_assignment *item =
            is_baseline ? &baseline->items[i] : &settings->items[i - baseline->count];
        if (!(is_baseline && ft_assignments_find(settings, item->key)) &&
            ft_assignments_add(variables, item->key, item->value) != 0) {
            return ft_fail_memory(error);
        }
    }
    return 0;
}

static int run_afresh(session *state, const ft_trial *trial, double limit_s,
                      ft_measurement *measurement, ft_error *error)
{
    const ft_search_options *options = state->options;
    ft_assignments variables = {0};
    int status = ft_search_variables(options->baseline, &trial->settings, &variables, error);
    const ft_measurement *baseline = &state->search->first_baseline;
    bool counts_cores = options->goal.kind == FT_GOAL_CORE_HOURS && state->search->runs > 0 &&
                        options->trial_limit_s == 0;
    const ft_trial_run run = {options->command,
                              &variables,
                              &options->goal,
                              limit_s,
                              counts_cores ? 3600 * baseline->cost / baseline->elapsed_s : 0,
                              &state->delivery};
    if (status == 0 && options->measure(&run, measurement, error) != 0) {
        status = state->search->runs == 0
                     ? -1
                     : ft_fail(error, "%s; the same command resumes the search from %s",
                               error->message, options->trials_path);
    }
    ft_assignments_free(&variables);
    return status;
}

/* Takes a run from the journal, or pays for it. A NULL trial is the baseline. */
static int obtain(session *state, const char *stage, const ft_trial *trial, double limit_s,
                  ft_measurement *measurement, ft_error *error)
{
    const ft_trial baseline = {.text = ""};
    const ft_trial *subject = trial ? trial : &baseline;
    bool found = false;
    if (ft_journal_find(&state->journal, stage, subject->text, measurement, &found, error) != 0) {
        return -1;
    }
    /* A run that was stopped gets another chance under a longer limit. */
    state->was_stored =
        found && (measurement->outcome != FT_OUTCOME_OVERLONG || measurement->elapsed_s >= limit_s);
    if (!state->was_stored && run_afresh(state, subject, limit_s, measurement, error) != 0) {
        return -1;
    }
    state->search->runs++;
    state->search->stored_runs += state->was_stored;
    state->search->spent_s += measurement->elapsed_s;
    /* A failed baseline can end the search, and must not end the next session too. */
    if (state->was_stored || (!trial && measurement->outcome != FT_OUTCOME_OK)) {
        return 0;
    }
    return ft_journal_store(&state->journal, stage, subject->text, measurement, error);
}

static void show_run(const session *state, const char *what, const ft_measurement *measurement,
                     const char *remark)
{
    const ft_search_options *options = state->options;
    char budget[100];
    if (isinf(options->time_s)) {
        snprintf(budget, sizeof budget, " of %zu", options->runs);
    } else {
        snprintf(budget, sizeof budget, ", %s of %s",
                 ft_format_duration(state->search->spent_s).text,
                 ft_format_duration(options->time_s).text);
    }
    if (!state->was_stored) {
        ft_warn(options->progress, "run %zu%s: %s: %s%s", state->search->runs, budget, what,
                measurement->summary, remark);
    }
}

/* How many more runs the budget pays for, if each takes as long as the baseline. */
static double runs_left(const session *state)
{
    const ft_search *search = state->search;
    double by_time = (state->options->time_s - search->spent_s) / search->first_baseline.elapsed_s;
    return fmax(fmin((double)state->options->runs - (double)search->runs, floor(by_time)) -
                    state->attribution_runs,
                0);
}

static int measure_baseline(session *state, ft_error *error)
{
    const ft_search_options *options = state->options;
    ft_measurement *baseline = &state->search->first_baseline;
    if (obtain(state, "baseline", NULL, isinf(options->time_s) ? 0 : options->time_s, baseline,
               error) != 0) {
        return -1;
    }
    if (baseline->outcome == FT_OUTCOME_FAILED) {
        return ft_fail(error,
                       "the baseline run %s; the command must work as it is, so set any variable "
                       "that it needs in the environment",
                       baseline->summary);
    }
    if (baseline->outcome == FT_OUTCOME_OVERLONG || runs_left(state) < 1) {
        return ft_fail(error, "the baseline run (%s) leaves no time for a trial; raise --time",
                       baseline->summary);
    }
    show_run(state, "baseline", baseline, "");
    state->limit_s =
        options->trial_limit_s > 0 ? options->trial_limit_s : ft_overlong_s(baseline->elapsed_s);
    return 0;
}

static void divide_budget(session *state)
{
    double parameters = (double)state->options->space->count;
    state->attribution_runs =
        parameters > 1 && runs_left(state) >= RUNS_PER_ATTRIBUTION * parameters ? parameters : 0;
    double left = runs_left(state);
    double share = floor(CONFIRMATION_SHARE * (left + 1));
    state->most_rounds = (left < 100 ? 1 : 2) * FT_COMPARE_DEFAULT_ROUNDS;
    double width = fmin(fmax(floor(share / USEFUL_ROUNDS), 2), FT_SEARCH_MOST_FINALISTS + 1);
    double rounds = fmin(fmax(floor(share / width), 1), state->most_rounds);
    state->reserved_runs = left > width ? width * rounds : 0;
    /* A space is tried whole if that leaves a round. */
    double spare = left - ft_space_size(state->options->space);
    if (spare >= 2) {
        state->reserved_runs = fmin(state->reserved_runs, spare);
    }
}

static bool may_continue(void *context)
{
    const session *state = context;
    return runs_left(state) > state->reserved_runs;
}

static void free_trial(ft_trial *trial)
{
    ft_assignments_free(&trial->settings);
    free(trial->text);
}

static bool is_best_so_far(const ft_search *search, const ft_measurement *measurement)
{
    bool is_best = measurement->outcome == FT_OUTCOME_OK &&
                   ft_cost_of(measurement) < ft_cost_of(&search->first_baseline);
    for (size_t i = 0; is_best && i < search->trials.count; i++) {
        const ft_measurement *other = &search->trials.items[i].measurement;
        is_best = other->outcome != FT_OUTCOME_OK || ft_cost_of(measurement) <= ft_cost_of(other);
    }
    return is_best;
}

static int try_point(void *context, const ft_assignments *point, double *cost, ft_error *error)
{
    session *state = context;
    ft_trial trial = {.text = ft_point_text(point)};
    int status = trial.text
                     ? ft_search_variables(&(ft_assignments){0}, point, &trial.settings, error)
                     : ft_fail_memory(error);
    if (status == 0) {
        status = obtain(state, "trial", &trial, state->limit_s, &trial.measurement, error);
    }
    if (status == 0 && ft_array_push(&state->search->trials, trial) != 0) {
        status = ft_fail_memory(error);
    }
    if (status != 0) {
        free_trial(&trial);
        return -1;
    }
    show_run(state, trial.text, &trial.measurement,
             is_best_so_far(state->search, &trial.measurement) ? ", the best so far" : "");
    const ft_measurement *baseline = &state->search->first_baseline;
    /* A quick failure must not look like a quick run. */
    *cost = trial.measurement.outcome == FT_OUTCOME_OK
                ? ft_cost_of(&trial.measurement)
                : state->limit_s / baseline->elapsed_s * ft_cost_of(baseline);
    return 0;
}

/* The fastest trial that succeeded and is not yet a finalist, or NULL. */
static const ft_trial *next_fastest(const ft_search *search)
{
    const ft_trial *fastest = NULL;
    for (size_t i = 0; i < search->trials.count; i++) {
        const ft_trial *trial = &search->trials.items[i];
        bool is_free = trial->measurement.outcome == FT_OUTCOME_OK;
        for (size_t taken = 0; taken < search->finalist_count; taken++) {
            is_free = is_free && search->finalists[taken].trial != trial;
        }
        if (is_free &&
            (!fastest || ft_cost_of(&trial->measurement) < ft_cost_of(&fastest->measurement))) {
            fastest = trial;
        }
    }
    return fastest;
}

static void choose_finalists(session *state)
{
    ft_search *search = state->search;
    const double *baseline_s = &(double){ft_cost_of(&search->first_baseline)};
    double most =
        fmin(fmax(floor(runs_left(state) / USEFUL_ROUNDS) - 1, 1), FT_SEARCH_MOST_FINALISTS);
    double slowest_s = NEAR_BASELINE * *baseline_s;
    search->baseline = ft_compare_times(baseline_s, baseline_s, 1);
    while ((double)search->finalist_count < most) {
        const ft_trial *trial = next_fastest(search);
        if (!trial || ft_cost_of(&trial->measurement) > slowest_s) {
            break;
        }
        double cost = ft_cost_of(&trial->measurement);
        slowest_s = fmin(slowest_s, NEAR_BEST * cost);
        search->finalists[search->finalist_count++] =
            (ft_finalist){trial, ft_compare_times(baseline_s, &cost, 1)};
        state->lineup =
            ft_hash_combine(state->lineup, ft_hash_bytes(trial->text, strlen(trial->text)));
    }
}

static int measure_in_round(void *context, size_t candidate, size_t round, double limit_s,
                            ft_measurement *measurement, ft_error *error)
{
    session *state = context;
    const ft_trial *trial = candidate ? state->search->finalists[candidate - 1].trial : NULL;
    char stage[64];
    snprintf(stage, sizeof stage, "round %zu of final %016" PRIx64, round + 1, state->lineup);
    if (obtain(state, stage, trial, limit_s, measurement, error) != 0) {
        return -1;
    }
    char remark[64];
    snprintf(remark, sizeof remark, " (confirming, round %zu of %zu)", round + 1,
             state->search->rounds);
    show_run(state, trial ? trial->text : "baseline", measurement, remark);
    return 0;
}

static int confirm(session *state, ft_error *error)
{
    ft_search *search = state->search;
    size_t width = search->finalist_count + 1;
    search->rounds =
        width > 1 ? (size_t)fmin(runs_left(state) / (double)width, state->most_rounds) : 0;
    if (search->rounds == 0) {
        return 0;
    }
    const ft_compare_options options = {
        .candidate_count = width,
        .rounds = search->rounds,
        .limit_s = state->options->trial_limit_s,
        .measure = measure_in_round,
        .context = state,
    };
    ft_comparison results[FT_SEARCH_MOST_FINALISTS + 1];
    if (ft_compare(&options, results, error) != 0) {
        return -1;
    }
    search->baseline = results[0];
    for (size_t i = 1; i < width; i++) {
        search->finalists[i - 1].comparison = results[i];
    }
    return 0;
}

/* A small budget gives a wide interval or none, even for a gain that every run shows. */
static bool leads_clearly(const ft_search *search, const ft_finalist *finalist)
{
    double slowest_s =
        fmax(finalist->comparison.longest_s, ft_cost_of(&finalist->trial->measurement));
    double fastest_baseline_s =
        fmin(search->baseline.shortest_s, ft_cost_of(&search->first_baseline));
    return !finalist->comparison.failed && CLEAR_LEAD * slowest_s <= fastest_baseline_s;
}

static void choose_winner(ft_search *search)
{
    for (size_t i = 0; i < search->finalist_count; i++) {
        const ft_finalist *finalist = &search->finalists[i];
        if ((ft_comparison_is_faster(&finalist->comparison) || leads_clearly(search, finalist)) &&
            (!search->winner || finalist->comparison.gain > search->winner->comparison.gain)) {
            search->winner = finalist;
        }
    }
}

/* Runs the winner with one parameter left as in the baseline. */
static int measure_share(session *state, size_t left_out, ft_error *error)
{
    ft_search *search = state->search;
    const ft_assignments *best = &search->winner->trial->settings;
    ft_trial trial = {0};
    int status = 0;
    for (size_t i = 0; i < best->count; i++) {
        status |= i == left_out ? 0
                                : ft_assignments_add(&trial.settings, best->items[i].key,
                                                     best->items[i].value);
    }
    trial.text = status == 0 ? ft_point_text(&trial.settings) : NULL;
    status = trial.text
                 ? obtain(state, "attribution", &trial, state->limit_s, &trial.measurement, error)
                 : ft_fail_memory(error);
    if (status == 0) {
        show_run(state, trial.text, &trial.measurement, " (the best, but for one parameter)");
    }
    if (status == 0 && trial.measurement.outcome != FT_OUTCOME_FAILED) {
        double least = search->winner->comparison.median_s;
        double share =
            (ft_cost_of(&trial.measurement) - least) / (search->baseline.median_s - least);
        search->shares[left_out] =
            trial.measurement.outcome == FT_OUTCOME_OK ? fmax(fmin(share, 1), 0) : 1;
    }
    free_trial(&trial);
    return status;
}

static int attribute_gain(session *state, ft_error *error)
{
    size_t count = state->options->space->count;
    state->attribution_runs = 0;
    for (size_t i = 0; i < count; i++) {
        state->search->shares[i] = count == 1 ? 1 : NAN;
    }
    bool is_affordable = count > 1 && runs_left(state) >= (double)count;
    for (size_t i = 0; state->search->winner && is_affordable && i < count; i++) {
        if (measure_share(state, i, error) != 0) {
            return -1;
        }
    }
    return 0;
}

static int open_journal(session *state, ft_error *error)
{
    const ft_search_options *options = state->options;
    const ft_search_identity identity = {options->command, options->space, options->baseline,
                                         &options->goal};
    ft_journal *journal = &state->journal;
    if (ft_journal_open(journal, options->trials_path, &identity, error) != 0 ||
        (options->restart && ft_journal_clear(journal, error) != 0)) {
        return -1;
    }
    if (journal->stored_runs > 0) {
        ft_warn(options->progress,
                "resuming from the %" PRId64 " runs in %s; --restart measures again",
                journal->stored_runs, journal->path);
    } else if (journal->other_runs > 0 && !options->restart) {
        ft_warn(options->progress,
                "starting afresh: the runs in %s are of another command, program, folder or space",
                journal->path);
    }
    return 0;
}

static int run_stages(session *state, ft_error *error)
{
    state->delivery.warnings = state->options->progress;
    if (open_journal(state, error) != 0 || measure_baseline(state, error) != 0) {
        return -1;
    }
    divide_budget(state);
    const ft_objective objective = {may_continue, try_point, state};
    if (ft_explore(state->options->space, &objective, error) != 0) {
        return -1;
    }
    choose_finalists(state);
    if (confirm(state, error) != 0) {
        return -1;
    }
    choose_winner(state->search);
    return attribute_gain(state, error);
}

int ft_search_run(ft_search *search, const ft_search_options *options, ft_error *error)
{
    *search = (ft_search){0};
    session state = {.search = search, .options = options};
    int status = run_stages(&state, error);
    ft_journal_close(&state.journal);
    return status;
}

void ft_search_free(ft_search *search)
{
    for (size_t i = 0; i < search->trials.count; i++) {
        free_trial(&search->trials.items[i]);
    }
    ft_array_free(&search->trials);
}
