#include "tuner/replay/predict.h"

#include "common/array.h"
#include "tuner/replay/engine/parallel.h"
#include "tuner/replay/fragments/bound.h"

#include <math.h>
#include <pthread.h>

/* More ranks are not worth having for less of a gain than this. */
#define WORTHWHILE_GAIN 0.05
/* How much the same run's time varies on a quiet machine, which one recording cannot show. */
#define RUN_TO_RUN 0.05
/* How far the phases in the gaps of a long run may differ from those that stand for them. */
#define GAP_DOUBT 0.1

enum {
    MOST_REPLAYS = 15,
    STEP_BUDGET = 60000, /* fragments and messages, after which no more replays are begun */
    LARGE_GRAPH_FRAGMENTS = 200000,
    MOST_DEFAULT_RANKS = 1024,
    MOST_DEFAULT_ROWS = 13
};

const ft_balancer_kind ft_predict_balancers[FT_PREDICT_BALANCERS] = {
    FT_BALANCER_CENTRAL, FT_BALANCER_DECENTRAL, FT_BALANCER_NONE};

typedef struct {
    const ft_study *study;
    const ft_predict_request *request;
    ft_predictions *predictions;
    size_t replays_per_row;
    pthread_mutex_t lock; /* of the progress */
    size_t done;
} forecasting;

static int find_bounds(const ft_study *study, int ranks, int workers, ft_bounds *bounds,
                       ft_error *error)
{
    ft_script script;
    if (ft_script_create(&study->graph, ranks, &script, error) != 0) {
        return -1;
    }
    int status = ft_script_bounds(&script, workers, bounds, error);
    ft_script_free(&script);
    return status;
}

/* Powers of two and the recording's count, up to the first that the graph cannot keep busy. */
static size_t list_default_ranks(const ft_graph *graph, double useful_ranks, ft_prediction *rows)
{
    size_t count = 0;
    int recorded = (int)graph->ranks;
    for (int ranks = 1; ranks <= MOST_DEFAULT_RANKS && (ranks <= 2 || ranks < 2 * useful_ranks);
         ranks *= 2) {
        if (recorded < ranks && 2 * recorded > ranks) {
            rows[count++].ranks = recorded;
        }
        rows[count++].ranks = ranks;
    }
    if (recorded > rows[count - 1].ranks) {
        rows[count++].ranks = recorded;
    }
    return count;
}

static int list_ranks(const forecasting *job, ft_error *error)
{
    const ft_predict_request *request = job->request;
    ft_predictions *predictions = job->predictions;
    bool given = request->ranks && request->rank_count > 0;
    predictions->rows =
        calloc(given ? request->rank_count : MOST_DEFAULT_ROWS, sizeof *predictions->rows);
    if (!predictions->rows) {
        return ft_fail_memory(error);
    }
    int workers = request->settings.workers;
    ft_bounds widest;
    if (find_bounds(job->study, MOST_DEFAULT_RANKS, workers, &widest, error) != 0) {
        return -1;
    }
    predictions->serial_s = widest.serial_s;
    if (!given) {
        double useful_ranks = widest.bound_s > 0 ? widest.serial_s / widest.bound_s / workers : 1;
        predictions->count =
            list_default_ranks(&job->study->graph, useful_ranks, predictions->rows);
        return 0;
    }
    for (; predictions->count < request->rank_count; predictions->count++) {
        predictions->rows[predictions->count].ranks = request->ranks[predictions->count];
    }
    return 0;
}

static int compare_results(const void *left, const void *right)
{
    return FT_COMPARE(((const ft_replay_result *)left)->elapsed_s,
                      ((const ft_replay_result *)right)->elapsed_s);
}

/* With few fragments, which of them happens to start last decides the time, in real runs too. With
 * many, one replay is as good as another. */
static int replay_several(const ft_script *script, const ft_model *model, ft_replay_options options,
                          ft_forecast *forecast, ft_error *error)
{
    ft_replay_result results[MOST_REPLAYS];
    size_t count = 0;
    for (uint64_t steps = 0; count < MOST_REPLAYS && (steps < STEP_BUDGET || count % 2 == 0);
         count++) {
        options.seed = count;
        if (ft_replay(script, model, &options, &results[count], error) != 0) {
            return -1;
        }
        steps += results[count].fragments + results[count].messages + script->ranks;
    }
    ft_sort(results, count, sizeof *results, compare_results);
    forecast->replay = results[count / 2];
    forecast->fastest_s = results[0].elapsed_s;
    forecast->slowest_s = results[count - 1].elapsed_s;
    return 0;
}

/* What the program's own time would add on fewer ranks, if it is work that they divide. */
static double undivided_s(const ft_script *script)
{
    const ft_graph *graph = script->graph;
    double added_s = 0;
    for (uint32_t phase = 0; script->ranks < graph->ranks && phase < graph->phase_count; phase++) {
        double sum_s = 0;
        double most_s = 0;
        for (uint32_t rank = 0; rank < graph->ranks; rank++) {
            const ft_graph_stay *stay = ft_graph_stay_of(graph, phase, rank);
            const double start_up_s =
                phase == 0 && graph->block_count == 0 ? script->start_up_s : 0;
            const double own_s =
                fmax(stay->program_s - start_up_s, 0) + stay->wait_entry_s - stay->begin_s;
            sum_s += own_s;
            most_s = fmax(most_s, own_s);
        }
        added_s += (1 + graph->phases[phase].more_times) *
                   (fmin(sum_s, most_s * graph->ranks / script->ranks) - most_s);
    }
    return added_s;
}

/* One more replay shows how much the time depends on the model's doubtful figures. They may be too
 * dear by half as much as they may be too cheap. */
static int find_interval(const ft_study *study, const ft_script *script, ft_replay_options options,
                         double bound_s, ft_forecast *forecast, ft_error *error)
{
    const ft_model worst = ft_model_at_worst(&study->model, script->ranks);
    if (study->is_python) {
        options.settings.workers = FT_MIN(options.settings.workers, (int)study->graph.workers);
    }
    ft_replay_result dear;
    if (ft_replay(script, &worst, &options, &dear, error) != 0) {
        return -1;
    }
    double doubt_s = fmax(dear.elapsed_s - forecast->replay.elapsed_s, 0);
    double least_s = fmin(bound_s, forecast->fastest_s);
    const double spread = RUN_TO_RUN + GAP_DOUBT * (1 - script->graph->coverage);
    forecast->low_s = fmax(forecast->fastest_s - doubt_s / 2, least_s) * (1 - spread);
    forecast->high_s = (forecast->slowest_s + doubt_s + undivided_s(script)) * (1 + spread);
    return 0;
}

static int forecast_with(const forecasting *job, const ft_script *script, ft_prediction *row,
                         size_t column, ft_error *error)
{
    ft_replay_options options = {.settings = job->request->settings,
                                 .cancel = job->request->cancel};
    if (job->request->compare) {
        options.settings.balancer = ft_predict_balancers[column];
    }
    const ft_model *model = &job->study->model;
    ft_forecast forecast = {.balancer = options.settings.balancer, .low_s = NAN, .high_s = NAN};
    bool is_chosen = forecast.balancer == job->request->settings.balancer;
    bool gets_interval = is_chosen || script->graph->fragment_count < LARGE_GRAPH_FRAGMENTS;
    ft_bounds bounds;
    if (replay_several(script, model, options, &forecast, error) != 0 ||
        ft_script_bounds(script, forecast.replay.workers, &bounds, error) != 0 ||
        (gets_interval &&
         find_interval(job->study, script, options, bounds.bound_s, &forecast, error) != 0)) {
        return -1;
    }
    double elapsed_s = forecast.replay.elapsed_s;
    forecast.speedup = elapsed_s > 0 ? job->predictions->serial_s / elapsed_s : 1;
    forecast.efficiency = FT_MIN(forecast.speedup / row->ranks / forecast.replay.workers, 1.0);
    if (job->request->compare) {
        row->compared[column] = forecast;
    }
    if (is_chosen) {
        row->chosen = forecast;
        row->bound_s = bounds.bound_s;
    }
    return 0;
}

static void report_progress(forecasting *job)
{
    const ft_predict_request *request = job->request;
    if (request->progress) {
        pthread_mutex_lock(&job->lock);
        job->done++;
        request->progress(request->context, (double)job->done / (double)(job->predictions->count *
                                                                         job->replays_per_row));
        pthread_mutex_unlock(&job->lock);
    }
}

static int forecast(void *context, size_t index, ft_error *error)
{
    forecasting *job = context;
    ft_prediction *row = &job->predictions->rows[index / job->replays_per_row];
    ft_script script;
    if (ft_script_create(&job->study->graph, row->ranks, &script, error) != 0) {
        return -1;
    }
    int status = forecast_with(job, &script, row, index % job->replays_per_row, error);
    ft_script_free(&script);
    report_progress(job);
    return status;
}

static double predicted_s(const ft_prediction *row)
{
    return row->chosen.replay.elapsed_s;
}

static double bound_s(const ft_prediction *row)
{
    return row->bound_s;
}

static size_t recommend(const ft_predictions *predictions, double (*time_s)(const ft_prediction *))
{
    const ft_prediction *rows = predictions->rows;
    size_t fastest = 0;
    for (size_t i = 1; i < predictions->count; i++) {
        if (time_s(&rows[i]) * rows[i].ranks < time_s(&rows[fastest]) * rows[fastest].ranks) {
            fastest = i; /* for want of an efficient row, the cheapest */
        }
    }
    for (size_t i = 0; i < predictions->count; i++) {
        double paid_s = time_s(&rows[i]) * rows[i].ranks * rows[i].chosen.replay.workers;
        if (predictions->serial_s >= FT_GOOD_EFFICIENCY * paid_s &&
            time_s(&rows[i]) < time_s(&rows[fastest])) {
            fastest = i;
        }
    }
    size_t choice = fastest;
    for (size_t i = 0; i < predictions->count; i++) {
        if (rows[i].ranks < rows[choice].ranks &&
            time_s(&rows[i]) <= time_s(&rows[fastest]) * (1 + WORTHWHILE_GAIN)) {
            choice = i;
        }
    }
    return choice;
}

static ft_reason find_stall(const ft_predictions *predictions)
{
    ft_reason stall = FT_REASON_MOVED;
    for (size_t i = 0; i < predictions->count; i++) {
        const ft_replay_result *central = &predictions->rows[i].compared[0].replay;
        if (central->migrations > 0) {
            return FT_REASON_MOVED;
        }
        if (stall == FT_REASON_MOVED || central->refusal == FT_REASON_THRESHOLD) {
            stall = central->refusal;
        }
    }
    return stall;
}

static void advise(ft_predictions *predictions, const ft_settings *settings)
{
    predictions->recommended = recommend(predictions, predicted_s);
    predictions->promising = recommend(predictions, bound_s);
    const ft_prediction *row = &predictions->rows[predictions->promising];
    const ft_replay_result *replay = &row->chosen.replay;
    predictions->is_held_back =
        replay->elapsed_s * FT_GOOD_EFFICIENCY > row->bound_s &&
        (settings->balancer == FT_BALANCER_NONE || replay->refusal == FT_REASON_THRESHOLD);
    predictions->stall = find_stall(predictions);
}

int ft_predict(const ft_study *study, const ft_predict_request *request,
               ft_predictions *predictions, ft_error *error)
{
    *predictions = (ft_predictions){0};
    forecasting job = {.study = study,
                       .request = request,
                       .predictions = predictions,
                       .replays_per_row = request->compare ? FT_PREDICT_BALANCERS : 1,
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    if (ft_settings_check(&request->settings, error) != 0 || list_ranks(&job, error) != 0 ||
        ft_parallel_for(predictions->count * job.replays_per_row, forecast, &job, error) != 0) {
        ft_predictions_free(predictions);
        return -1;
    }
    advise(predictions, &request->settings);
    return 0;
}

void ft_predictions_free(ft_predictions *predictions)
{
    free(predictions->rows);
    *predictions = (ft_predictions){0};
}
