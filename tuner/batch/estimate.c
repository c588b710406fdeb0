#include "tuner/batch/estimate.h"

#include <math.h>

#include "analyzer/merge/open.h"
#include "common/bounds.h"
#include "common/clock.h"
#include "common/units.h"
#include "launch/run_variables.h"
#include "tuner/replay/predict.h"
#include "tuner/scale/scaling.h"

enum {
    /* A range of up to this many sizes is replayed in full. */
    MOST_DENSE_COUNTS = 16,
    /* Its two ends, 2^k and 3 x 2^k up to FT_MAX_RANKS, and the notable ones. */
    MOST_COUNTS = 48 + FT_MOST_NOTABLE_SIZES,
};

static const char GUESSED[] = "by a cautious guess from its recording";
/* Up to this, a command's time outside MPI is the launcher's, which a time limit allows for. */
static const double LAUNCH_S = 2;

typedef struct rank_range {
    int least;
    int most;
    int step;
} rank_range;

static int find_range(const ft_estimate_request *request, int workers, rank_range *range,
                      ft_error *error)
{
    int step = FT_MAX(request->ranks_per_unit, 1);
    int divisor = request->ranks_per_unit > 0 ? 1 : workers;
    int64_t least = ((int64_t)request->least * step + divisor - 1) / divisor;
    int64_t most = FT_MIN((int64_t)request->most * step / divisor, FT_MAX_RANKS / step * step);
    if (least > FT_MAX_RANKS || step > FT_MAX_RANKS) {
        return ft_fail(error, "that takes more ranks than the limit of %d", FT_MAX_RANKS);
    }
    if (least > most) {
        return ft_fail(error,
                       "each rank of %s has %d workers, so it takes a multiple of %d processors",
                       request->profile, workers, workers);
    }
    *range = (rank_range){(int)least, (int)most, step};
    return 0;
}

static bool is_notable(const ft_estimate_request *request, int units)
{
    bool found = false;
    for (size_t i = 0; i < request->notable_count; i++) {
        found |= request->notable[i] == units;
    }
    return found;
}

static size_t sample_range(const ft_estimate_request *request, rank_range range,
                           int ranks[MOST_COUNTS])
{
    bool dense = (range.most - range.least) / range.step < MOST_DENSE_COUNTS;
    size_t count = 0;
    for (int units = range.least / range.step; units > 0 && units * range.step <= range.most;
         units++) {
        int odd_part = units / (units & -units);
        if (dense || odd_part <= 3 || count == 0 || units * range.step == range.most ||
            is_notable(request, units)) {
            ranks[count++] = units * range.step;
        }
    }
    return count;
}

/* Overrides the recorded settings by the variables, and adds the rest of them to the variables. */
static int merge_settings(ft_settings *settings, ft_assignments *variables, ft_error *error)
{
    for (ft_setting_id id = 0; id < FT_SETTING_COUNT; id++) {
        const char *key = ft_setting_table[id].key;
        const char *value = ft_assignments_find(variables, key);
        if (value && ft_settings_set(settings, key, value, error) != 0) {
            return -1;
        }
        if (!value && id != FT_SETTING_QUIET &&
            ft_assignments_add(variables, key, ft_settings_text(settings, id).text) != 0) {
            return ft_fail_memory(error);
        }
    }
    return 0;
}

static int replay_study(const ft_study *study, const ft_estimate_request *request,
                        ft_estimates *estimates, const ft_warnings *warnings, ft_error *error)
{
    const char *config = request->config ? request->config : getenv(FT_CONFIG_VARIABLE);
    ft_predict_request question = {.settings = ft_settings_from_recording(study->graph.settings,
                                                                          (int)study->graph.workers,
                                                                          config && *config)};
    rank_range range;
    if (merge_settings(&question.settings, &estimates->variables, error) != 0) {
        return -1;
    }
    estimates->workers = FT_MAX(question.settings.workers, estimates->workers);
    if (find_range(request, estimates->workers, &range, error) != 0) {
        return -1;
    }
    if (study->is_python && question.settings.workers > (int)study->graph.workers) {
        ft_warn(warnings,
                "the kernels of %s run in Python, so more workers gain nothing unless "
                "they release the GIL",
                request->profile);
    }
    int ranks[MOST_COUNTS];
    question.rank_count = sample_range(request, range, ranks);
    question.ranks = question.rank_count > 0 ? ranks : NULL;
    ft_predictions predictions;
    if (ft_predict(study, &question, &predictions, error) != 0) {
        return -1;
    }
    int status = 0;
    for (size_t i = 0; status == 0 && i < predictions.count; i++) {
        const ft_prediction *row = &predictions.rows[i];
        const ft_replay_result *replay = &row->chosen.replay;
        /* The start-up and the ending may be work that the ranks divide. */
        const double ends_s = (replay->whole_s - replay->elapsed_s) *
                              fmax((double)study->graph.ranks / row->ranks, 1);
        const ft_estimate estimate = {.ranks = row->ranks,
                                      .elapsed_s = replay->whole_s,
                                      .sent_bytes = (double)replay->sent_bytes,
                                      .high_s = ends_s + row->chosen.high_s};
        status = ft_array_push(&estimates->rows, estimate);
    }
    estimates->recommended = predictions.recommended;
    estimates->basis = "as predicted by replay";
    estimates->predicted = true;
    estimates->serial_s = predictions.serial_s;
    ft_predictions_free(&predictions);
    return status == 0 ? 0 : ft_fail_memory(error);
}

static int replay_profile(const ft_profile *profile, const ft_estimate_request *request,
                          ft_estimates *estimates, const ft_warnings *warnings, ft_error *error)
{
    if (request->study) {
        return replay_study(request->study, request, estimates, warnings, error);
    }
    ft_study study;
    if (ft_study_load(profile, &study, error) != 0) {
        return -1;
    }
    int status = replay_study(&study, request, estimates, warnings, error);
    ft_study_free(&study);
    return status;
}

static int count_traffic(const ft_profile *profile, double *sent_bytes, ft_error *error)
{
    ft_query query =
        ft_query_begin(profile, "SELECT bytes FROM traffic WHERE from_rank != to_rank");
    while (ft_query_next(&query)) {
        *sent_bytes += (double)ft_query_count(&query, 0);
    }
    return ft_query_end(&query, error);
}

static int read_useful_s(const ft_profile *profile, double *useful_s, ft_error *error)
{
    ft_summary summary;
    if (ft_summary_compute(profile, NULL, &summary, error) != 0) {
        return -1;
    }
    *useful_s = ft_useful_s(&summary);
    ft_summary_free(&summary);
    return 0;
}

/* Fewer ranks divide the recorded work, and lose as much in all as the recording did: less of it,
 * the fewer they are. More ranks are taken to gain nothing. */
static ft_estimate guess_row(int ranks, int recorded, double recorded_s, double useful_s)
{
    if (ranks >= recorded) {
        return (ft_estimate){.ranks = ranks, .elapsed_s = recorded_s};
    }
    const double lost_s =
        fmax(recorded_s * recorded - useful_s, 0) * (1 - 1.0 / ranks) / (1 - 1.0 / recorded);
    return (ft_estimate){.ranks = ranks,
                         .elapsed_s = (useful_s + lost_s) / ranks,
                         .high_s = recorded_s * recorded / ranks};
}

/* Recommends the allowed rank count nearest to the recorded one. */
static int scale_recording(const ft_profile *profile, const ft_estimate_request *request,
                           ft_estimates *estimates, const ft_warnings *warnings, ft_error *error)
{
    const ft_profile_run *run = ft_profile_describe(profile);
    int recorded = (int)run->ranks;
    double recorded_s = (double)run->elapsed_ns * 1e-9;
    estimates->workers = FT_MAX((int)run->workers, estimates->workers);
    double useful_s = 0;
    rank_range range;
    if (read_useful_s(profile, &useful_s, error) != 0 ||
        find_range(request, estimates->workers, &range, error) != 0) {
        return -1;
    }
    estimates->serial_s = useful_s * estimates->workers;
    if (range.most == 0 && request->has_goal) {
        range = (rank_range){range.step, FT_MAX(recorded / range.step, 1) * range.step, range.step};
    }
    int nearest = (recorded + range.step - 1) / range.step * range.step;
    if (range.most > 0) {
        nearest = FT_MIN(FT_MAX(nearest, range.least), range.most);
    }
    if (range.most == 0 || !(request->guess_whole_range || request->has_goal)) {
        range.least = range.most = nearest;
    }
    estimates->recommended = (size_t)((nearest - range.least) / range.step);
    estimates->basis = nearest == recorded ? "as recorded" : GUESSED;
    if (range.least != recorded || range.most != recorded) {
        ft_warn(warnings,
                "%s has no graph to replay and was recorded on %d ranks; fewer are taken to divide "
                "its work, and more to gain nothing; recordings on three rank counts would tell",
                request->profile, recorded);
    }
    double sent_bytes = 0;
    if (request->count_traffic && count_traffic(profile, &sent_bytes, error) != 0) {
        return -1;
    }
    for (int ranks = range.least; ranks <= range.most; ranks += range.step) {
        ft_estimate row = guess_row(ranks, recorded, recorded_s, useful_s);
        row.sent_bytes = sent_bytes;
        if (ft_array_push(&estimates->rows, row) != 0) {
            return ft_fail_memory(error);
        }
    }
    return 0;
}

static int add_forecasts(const ft_scaling *scaling, const ft_estimate_request *request,
                         rank_range range, ft_estimates *estimates, ft_error *error)
{
    int ranks[MOST_COUNTS];
    ft_scaling_forecast rows[MOST_COUNTS] = {0};
    const size_t count = sample_range(request, range, ranks);
    for (size_t i = 0; i < count; i++) {
        rows[i] = ft_scaling_predict(scaling, ranks[i]);
    }
    const int advised = ft_scaling_recommend(scaling, rows, count);
    for (const ft_scaling_forecast *row = rows; row < rows + count; row++) {
        if (row->refusal) {
            continue;
        }
        estimates->recommended =
            row->ranks <= advised ? estimates->rows.count : estimates->recommended;
        const double sent_bytes =
            row->ranks > 1 ? row->ranks * ft_growth_at(&scaling->sent_bytes, row->ranks) : 0;
        if (ft_array_push(&estimates->rows, (ft_estimate){row->ranks, row->elapsed_s, sent_bytes,
                                                          row->high_s}) != 0) {
            return ft_fail_memory(error);
        }
    }
    return estimates->rows.count > 0
               ? 0
               : ft_fail(error, "the time on %d ranks cannot be predicted: %s", range.least,
                         ft_scaling_predict(scaling, range.least).refusal);
}

static int fit_recordings(const ft_estimate_request *request, ft_estimates *estimates,
                          const ft_warnings *warnings, ft_error *error)
{
    ft_scaling *scaling = ft_scaling_fit(request->all_profiles, request->profile_count,
                                         FT_SCALING_UNKNOWN, warnings, error);
    if (!scaling) {
        return -1;
    }
    const ft_summary *smallest = scaling->runs.items;
    const int largest = (int)smallest[scaling->runs.count - 1].rank_count;
    estimates->workers = FT_MAX((int)smallest->ranks[0].width, estimates->workers);
    estimates->serial_s = ft_useful_s(smallest) * estimates->workers;
    estimates->basis = "as fitted to its recordings";
    estimates->predicted = true;
    for (size_t i = 0; i < scaling->runs.count; i++) {
        estimates->coverage = fmin(estimates->coverage, smallest[i].coverage);
    }
    rank_range range;
    int status = find_range(request, estimates->workers, &range, error);
    if (status == 0 && scaling->kind == FT_SCALING_WEAK &&
        (range.most == 0 || range.least != range.most)) {
        status = ft_fail(error, "in these recordings the work grows with the ranks, so the problem "
                                "decides their number; say how many it needs");
    }
    if (status == 0 && range.most == 0) {
        range.least = ((int)smallest->rank_count + range.step - 1) / range.step * range.step;
        range.most =
            FT_MAX(FT_MIN(8 * largest, FT_MAX_RANKS) / range.step * range.step, range.least);
    }
    status = status == 0 ? add_forecasts(scaling, request, range, estimates, error) : status;
    ft_scaling_free(scaling);
    return status;
}

/* What a job needs beside its replayed or fitted time: the most of any of its recordings.
 * `team` is OpenMP's as recorded, and `threads` as the settings will make it. */
static int read_needs(const ft_profile *profile, ft_estimates *estimates, int *team, int *threads,
                      ft_error *error)
{
    const double outside_s = ft_seconds(ft_profile_describe(profile)->outside_ns);
    estimates->outside_s = fmax(estimates->outside_s, outside_s > LAUNCH_S ? outside_s : 0);
    /* OpenMP starts a thread on every core even for a few trivial loops. */
    ft_query query = ft_query_begin(profile, "SELECT team FROM rank_usage WHERE parallel_ns IS NULL"
                                             " OR 20 * parallel_ns >= serial_ns");
    while (ft_query_next(&query)) {
        const int own = (int)ft_query_integer(&query, 0, 0, FT_MAX_RANKS);
        *team = FT_MAX(*team, own);
    }
    const char *text = ft_assignments_find(&estimates->variables, "OMP_NUM_THREADS");
    const long set = text ? strtol(text, NULL, 10) : 0;
    estimates->workers = *threads = set > 0 ? (int)FT_MIN(set, FT_MAX_RANKS) : *team;
    return ft_query_end(&query, error);
}

/* No recording says how the time depends on the threads, so a time limit must expect the worst. */
static void allow_for_threads(ft_estimates *estimates, int threads, int team,
                              const ft_warnings *warnings)
{
    if (threads == team) {
        return;
    }
    ft_warn(warnings,
            "the settings have OMP_NUM_THREADS=%d, but the recorded work ran on %d; more threads "
            "are taken to gain nothing, and fewer to lose in proportion",
            threads, team);
    if (threads < team) {
        const double factor = (double)team / threads;
        for (size_t i = 0; i < estimates->rows.count; i++) {
            estimates->rows.items[i].elapsed_s *= factor;
            estimates->rows.items[i].high_s *= factor;
        }
        estimates->serial_s *= factor;
        estimates->basis = GUESSED;
    }
}

/* The replay of a runtime on a subcommunicator says nothing of the job's own ranks. */
static int replays_all_ranks(const ft_profile *profile, bool *does, ft_error *error)
{
    const ft_profile_run *run = ft_profile_describe(profile);
    ft_query query = ft_query_begin(profile, "SELECT 1 FROM block_steps GROUP BY block_set, step"
                                             " HAVING count(*) = (SELECT ranks FROM run)");
    *does = run->has_graph || ft_query_next(&query);
    return ft_query_end(&query, error);
}

static int use_recording(const ft_profile *profile, const ft_estimate_request *request,
                         ft_estimates *estimates, const ft_warnings *warnings, ft_error *error)
{
    const ft_profile_run *run = ft_profile_describe(profile);
    bool replays = false;
    if (replays_all_ranks(profile, &replays, error) != 0) {
        return -1;
    }
    estimates->coverage = run->coverage;
    if (run->coverage < 1 && replays) {
        ft_warn(warnings, "%s holds %s of its run in detail, so its replay is an estimate",
                request->profile, ft_format_percent(run->coverage).text);
    }
    if (!run->complete) {
        ft_warn(warnings,
                "the run in %s did not finish, so a whole one takes longer than estimated",
                request->profile);
    }
    return (replays ? replay_profile : scale_recording)(profile, request, estimates, warnings,
                                                        error);
}

int ft_estimate_profile(const ft_estimate_request *request, ft_estimates *estimates,
                        const ft_warnings *warnings, ft_error *error)
{
    *estimates = (ft_estimates){.coverage = 1, .workers = 1};
    const bool fits = request->profile_count > 1;
    int status = ft_run_variables(&estimates->variables, request->config, warnings, error);
    int team = 1;
    int threads = 1;
    for (size_t i = 0; status == 0 && i < (fits ? request->profile_count : 1); i++) {
        ft_profile *profile = NULL;
        if (ft_open_run(fits ? request->all_profiles[i] : request->profile, &profile, error) != 0 ||
            read_needs(profile, estimates, &team, &threads, error) != 0 ||
            (!fits && use_recording(profile, request, estimates, warnings, error) != 0)) {
            status = -1;
        }
        ft_profile_close(profile);
    }
    status = status == 0 && fits ? fit_recordings(request, estimates, warnings, error) : status;
    if (status == 0) {
        allow_for_threads(estimates, threads, team, warnings);
    }
    for (size_t i = 0; i < estimates->rows.count; i++) {
        ft_estimate *row = &estimates->rows.items[i];
        row->elapsed_s += estimates->outside_s;
        row->high_s += row->high_s > 0 ? estimates->outside_s : 0;
    }
    estimates->serial_s += estimates->outside_s;
    return status;
}

void ft_estimates_free(ft_estimates *estimates)
{
    ft_array_free(&estimates->rows);
    ft_assignments_free(&estimates->variables);
}

int ft_estimates_choose(ft_estimates *estimates, double deadline_s, double budget_core_hours,
                        int cpus_per_rank, ft_error *error)
{
    double best = INFINITY;
    const size_t recorded = estimates->recommended;
    double least_s = INFINITY;
    double least_hours = INFINITY;
    for (size_t i = 0; i < estimates->rows.count; i++) {
        const ft_estimate *row = &estimates->rows.items[i];
        const double high_s = fmax(row->high_s, row->elapsed_s);
        const double hours = high_s / 3600 * row->ranks * cpus_per_rank;
        const double score =
            isinf(budget_core_hours) ? row->elapsed_s * row->ranks : row->elapsed_s;
        /* More ranks are not worth a gain within the noise. */
        if (high_s <= deadline_s && hours <= budget_core_hours && score < 0.98 * best) {
            best = score;
            estimates->recommended = i;
        }
        least_s = fmin(least_s, high_s);
        least_hours = high_s <= deadline_s ? fmin(least_hours, hours) : least_hours;
    }
    if (!estimates->predicted && estimates->recommended != recorded) {
        estimates->basis = GUESSED;
    }
    if (least_s > deadline_s) {
        return ft_fail(
            error, "no rank count up to %d is sure to keep the deadline; the fastest may take %s",
            estimates->rows.items[estimates->rows.count - 1].ranks,
            ft_format_duration(least_s).text);
    }
    return isinf(best)
               ? ft_fail(error,
                         "no rank count keeps the budget; the cheapest%s may take %.3g core-hours",
                         isinf(deadline_s) ? "" : " that keeps the deadline", least_hours)
               : 0;
}
