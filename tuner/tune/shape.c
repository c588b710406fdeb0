/* How many ranks and workers to tune for. */
#include "common/array.h"
#include "common/bounds.h"
#include "tuner/replay/predict.h"
#include "tuner/tune/trials.h"

#include <math.h>

static bool has_threads(const ft_study *study)
{
    return study->model.values[FT_FIGURE_HELPER] != 0;
}

/* A profile of one rank, as of an imported workflow, says nothing of how many it is meant for. */
static int find_suitable_ranks(const ft_study *study, const ft_predict_request *question,
                               int *ranks, ft_error *error)
{
    *ranks = (int)study->graph.ranks;
    if (*ranks > 1) {
        return 0;
    }
    ft_predictions predictions;
    if (ft_predict(study, question, &predictions, error) != 0) {
        return -1;
    }
    *ranks = FT_MAX(predictions.rows[predictions.recommended].ranks, 2);
    ft_predictions_free(&predictions);
    return 0;
}

static int time_shape(const ft_study *studies, size_t count, ft_predict_request question,
                      ft_tune_shape *shape, ft_error *error)
{
    question.ranks = &shape->ranks;
    question.rank_count = 1;
    question.settings.workers = shape->workers;
    shape->elapsed_s = 1;
    for (size_t i = 0; i < count; i++) {
        ft_predictions predictions;
        if (ft_predict(&studies[i], &question, &predictions, error) != 0) {
            return -1;
        }
        shape->elapsed_s *= pow(predictions.rows[0].chosen.replay.elapsed_s, 1 / (double)count);
        ft_predictions_free(&predictions);
    }
    return 0;
}

/* A rank's workers share a host, and all that is known of a host is how many cores the recording
 * used there. Python's lock may let only one of them run, so it gets more only on request. */
static void list_shapes(const ft_study *study, const ft_tune_request *request, ft_tuning *tuning)
{
    const ft_graph *graph = &study->graph;
    int64_t host_cores = (int64_t)graph->ranks * graph->workers / FT_MAX(graph->hosts, 1U);
    int64_t most = study->is_python ? graph->workers : FT_MIN(host_cores, FT_MAX_WORKERS);
    most = request->workers > 0 ? request->workers : most;
    most = has_threads(study) ? FT_MAX(most, 1) : 1;
    for (int workers = 1; workers <= most && tuning->shape_count < FT_TUNE_MOST_SHAPES; workers++) {
        if (request->cores % workers == 0) {
            tuning->shapes[tuning->shape_count++] =
                (ft_tune_shape){.ranks = request->cores / workers, .workers = workers};
        }
    }
}

/* The recording's workers are known to work, so another number has to be clearly faster. */
static double shape_score(const ft_tune_shape *shape, const ft_graph *graph)
{
    return shape->elapsed_s * (shape->workers == (int)graph->workers ? 1 - FT_TUNE_CLEAR_GAIN : 1);
}

static int divide_cores(const ft_study *studies, const ft_tune_request *request,
                        const ft_predict_request *question, ft_tuning *tuning,
                        ft_tune_shape *chosen, ft_error *error)
{
    list_shapes(studies, request, tuning);
    for (size_t i = 0; i < tuning->shape_count; i++) {
        ft_tune_shape *shape = &tuning->shapes[i];
        if (time_shape(studies, tuning->recording_count, *question, shape, error) != 0) {
            return -1;
        }
        if (i == 0 || shape_score(shape, &studies->graph) <
                          shape_score(chosen, &studies->graph) * (1 - FT_TUNE_NEAR_TIE)) {
            *chosen = *shape;
        }
    }
    return 0;
}

int ft_choose_shape(const ft_study *studies, const ft_tune_request *request, ft_settings *settings,
                    ft_tuning *tuning, ft_error *error)
{
    if (request->workers > 1 && !has_threads(studies)) {
        return ft_fail(error,
                       "cannot tune for %d workers, as a rank has one without thread support; call "
                       "MPI_Init_thread with MPI_THREAD_SERIALIZED, and give --helper yes",
                       request->workers);
    }
    ft_predict_request question = {.settings = *settings, .cancel = request->cancel};
    ft_tune_shape shape = {.ranks = request->ranks, .workers = 1};
    if (has_threads(studies)) {
        shape.workers = request->workers > 0 ? request->workers : (int)studies->graph.workers;
    }
    if (request->cores > 0 &&
        divide_cores(studies, request, &question, tuning, &shape, error) != 0) {
        return -1;
    }
    settings->workers = question.settings.workers = shape.workers;
    tuning->states_workers = shape.workers > 1 || studies->graph.workers > 1;
    for (size_t i = 0; i < tuning->recording_count; i++) {
        tuning->each_ranks[i] = shape.ranks;
        if (shape.ranks == 0 &&
            find_suitable_ranks(&studies[i], &question, &tuning->each_ranks[i], error) != 0) {
            return -1;
        }
    }
    tuning->ranks = tuning->each_ranks[0];
    return 0;
}
