#include "tuner/batch/estimate.h"

#include <math.h>

#include "analyzer/merge/open.h"
#include "common/bounds.h"
#include "launch/run_variables.h"
#include "tuner/replay/predict.h"

enum {
    /* A range of up to this many sizes is replayed in full. */
    MOST_DENSE_COUNTS = 16,
    /* Its two ends, 2^k and 3 x 2^k up to FT_MAX_RANKS, and the notable ones. */
    MOST_COUNTS = 48 + FT_MOST_NOTABLE_SIZES,
};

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
                        ft_estimates *estimates, ft_error *error)
{
    const char *config = request->config ? request->config : getenv(FT_CONFIG_VARIABLE);
    ft_predict_request question = {.settings = ft_settings_from_recording(study->graph.settings,
                                                                          (int)study->graph.workers,
                                                                          config && *config)};
    rank_range range;
    if (merge_settings(&question.settings, &estimates->variables, error) != 0 ||
        find_range(request, question.settings.workers, &range, error) != 0) {
        return -1;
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
        const ft_estimate estimate = {.ranks = row->ranks,
                                      .elapsed_s = replay->whole_s,
                                      .sent_bytes = (double)replay->sent_bytes,
                                      .high_s =
                                          replay->whole_s - replay->elapsed_s + row->chosen.high_s};
        status = ft_array_push(&estimates->rows, estimate);
    }
    estimates->recommended = predictions.recommended;
    estimates->basis = "as predicted by replay";
    estimates->predicted = true;
    estimates->workers = question.settings.workers;
    estimates->serial_s = predictions.serial_s;
    ft_predictions_free(&predictions);
    return status == 0 ? 0 : ft_fail_memory(error);
}

static int replay_profile(const ft_profile *profile, const ft_estimate_request *request,
                          ft_estimates *estimates, ft_error *error)
{
    if (request->study) {
        return replay_study(request->study, request, estimates, error);
    }
    ft_study study;
    if (ft_study_load(profile, &study, error) != 0) {
        return -1;
    }
    int status = replay_study(&study, request, estimates, error);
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

/*
 * Recommends the allowed rank count nearest to the recorded one. To err on the long side, fewer
 * ranks take longer in proportion, and more ranks gain nothing.
 */
static int scale_recording(const ft_profile *profile, const ft_estimate_request *request,
                           ft_estimates *estimates, const ft_warnings *warnings, ft_error *error)
{
    const ft_profile_run *run = ft_profile_describe(profile);
    int recorded = (int)run->ranks;
    double recorded_s = (double)run->elapsed_ns * 1e-9;
    estimates->workers = FT_MAX((int)run->workers, 1);
    estimates->serial_s = recorded_s * recorded * estimates->workers;
    rank_range range;
    if (find_range(request, estimates->workers, &range, error) != 0) {
        return -1;
    }
    int nearest = (recorded + range.step - 1) / range.step * range.step;
    if (range.most > 0) {
        nearest = FT_MIN(FT_MAX(nearest, range.least), range.most);
    }
    if (range.most == 0 || !request->guess_whole_range) {
        range.least = range.most = nearest;
    }
    estimates->recommended = (size_t)((nearest - range.least) / range.step);
    estimates->basis =
        nearest == recorded ? "as recorded" : "by a cautious guess from its recording";
    if (range.least != recorded || range.most != recorded) {
        ft_warn(warnings,
                "%s has no graph to replay and was recorded on %d ranks; its time is taken to grow "
                "in proportion on fewer, and to stay the same on more",
                request->profile, recorded);
    }
    ft_estimate row = {0};
    if (request->count_traffic && count_traffic(profile, &row.sent_bytes, error) != 0) {
        return -1;
    }
    for (row.ranks = range.least; row.ranks <= range.most; row.ranks += range.step) {
        row.elapsed_s = recorded_s * fmax(1, (double)recorded / row.ranks);
        if (ft_array_push(&estimates->rows, row) != 0) {
            return ft_fail_memory(error);
        }
    }
    return 0;
}

int ft_estimate_profile(const ft_estimate_request *request, ft_estimates *estimates,
                        const ft_warnings *warnings, ft_error *error)
{
    ft_profile *profile = NULL;
    *estimates = (ft_estimates){0};
    if (ft_run_variables(&estimates->variables, request->config, warnings, error) != 0 ||
        ft_open_run(request->profile, &profile, error) != 0) {
        return -1;
    }
    const ft_profile_run *run = ft_profile_describe(profile);
    if (!run->complete) {
        ft_warn(warnings,
                "the run in %s did not finish, so a whole one takes longer than estimated",
                request->profile);
    }
    int status = run->has_graph || run->has_blocks
                     ? replay_profile(profile, request, estimates, error)
                     : scale_recording(profile, request, estimates, warnings, error);
    ft_profile_close(profile);
    return status;
}

void ft_estimates_free(ft_estimates *estimates)
{
    ft_array_free(&estimates->rows);
    ft_assignments_free(&estimates->variables);
}
