#include "tuner/tune/tune.h"

#include "common/array.h"
#include "tuner/replay/engine/parallel.h"
#include "tuner/replay/predict.h"
#include "tuner/tune/trials.h"

#include <math.h>

/* How many fragments, data and messages a stage may replay before it saves on seeds. */
#define STAGE_BUDGET 5e6
/* And how many the whole grid may take before only the coarse one is replayed. */
#define GRID_BUDGET 2e7

/* What a finalist must win by, as a share of the time, to pass the safest cell of the default
 * plan: a less usual choice has to be better by more than the noise. */
#define REFINED_HANDICAP 0.005
#define CLASSIC_HANDICAP 0.005
#define DECENTRAL_HANDICAP 0.03

enum {
    MOST_GRID_SEEDS = 3,
    FEWEST_FINAL_SEEDS = 2,
    FEWEST_REFINED_POINTS = 5, /* a centre, and one step each way */
    MOST_REFINED_POINTS = 11,
    FIRST_GRID_SEED = 1,
    FIRST_FINAL_SEED = 200,
    MOST_ENTRANTS = FT_TUNE_MAX_FINALISTS + 1, /* the baseline is the first */
    BASELINE = 0,
    UNBALANCED = 1
};

typedef struct {
    ft_candidate candidate;
    double handicap;
} entrant;

typedef struct {
    ft_trials trials;
    size_t grid_seeds;
    size_t final_seeds;
    size_t refined_points;
    bool is_coarse;
    entrant entrants[MOST_ENTRANTS];
    size_t entrant_count;
} search;

static size_t affordable_seeds(double replay_cost, size_t points, size_t fewest, size_t most)
{
    double seeds = STAGE_BUDGET / (replay_cost + 1) / (double)points;
    return (size_t)fmin(fmax(seeds, (double)fewest), (double)most);
}

static bool is_replayed(const search *self, ft_landscape_index place)
{
    return !self->is_coarse || ft_landscape_is_coarse(place);
}

/* Sizes the search by what one busy replay takes, in steps rather than seconds, so that the result
 * does not depend on the machine. */
static int plan_replays(search *self, ft_error *error)
{
    ft_trials *trials = &self->trials;
    const ft_replay_options options = {
        .settings = ft_landscape_settings(&trials->tuning->landscape, (ft_landscape_index){0}),
        .cancel = trials->request->cancel};
    ft_replay_result result;
    if (ft_replay(&trials->script, &trials->study->model, &options, &result, error) != 0) {
        return -1;
    }
    double cost = (double)(result.fragments + trials->study->graph.data_count + result.messages);
    self->grid_seeds = affordable_seeds(cost, FT_LANDSCAPE_CELLS, 1, MOST_GRID_SEEDS);
    self->final_seeds =
        affordable_seeds(cost, MOST_ENTRANTS, FEWEST_FINAL_SEEDS, FT_TUNE_MOST_SEEDS);
    self->is_coarse = cost * FT_LANDSCAPE_CELLS > GRID_BUDGET;
    self->refined_points = self->is_coarse ? FEWEST_REFINED_POINTS : MOST_REFINED_POINTS;
    trials->planned_replays =
        MOST_ENTRANTS * self->final_seeds + self->refined_points * FT_REFINE_REPLAYS_PER_POINT;
    for (size_t cell = 0; cell < FT_LANDSCAPE_CELLS; cell++) {
        trials->planned_replays +=
            is_replayed(self, ft_landscape_place(cell)) ? self->grid_seeds : 0;
    }
    return 0;
}

static int replay_cell(void *context, size_t cell, ft_error *error)
{
    search *self = context;
    ft_landscape_index place = ft_landscape_place(cell);
    if (!is_replayed(self, place)) {
        return 0;
    }
    const ft_settings settings = ft_landscape_settings(&self->trials.tuning->landscape, place);
    ft_candidate candidate;
    if (ft_trials_run(&self->trials, &settings, FIRST_GRID_SEED, self->grid_seeds, &candidate,
                      error) != 0) {
        return -1;
    }
    ft_trials_fill(&self->trials, place, &candidate);
    return 0;
}

static int replay_entrant(void *context, size_t index, ft_error *error)
{
    search *self = context;
    ft_candidate *candidate = &self->entrants[index].candidate;
    const ft_settings settings = candidate->settings;
    return ft_trials_run(&self->trials, &settings, FIRST_FINAL_SEED, self->final_seeds, candidate,
                         error);
}

static void enter(search *self, ft_settings settings, double handicap)
{
    for (size_t i = 0; i < self->entrant_count; i++) {
        if (ft_tune_same_settings(&self->entrants[i].candidate.settings, &settings)) {
            return;
        }
    }
    self->entrants[self->entrant_count++] = (entrant){{.settings = settings}, handicap};
}

static int enter_finalists(search *self, ft_error *error)
{
    const ft_landscape *landscape = &self->trials.tuning->landscape;
    ft_settings settings = landscape->base;
    enter(self, settings, 0);
    settings.balancer = FT_BALANCER_NONE;
    enter(self, settings, 0);

    const ft_landscape_index refine = ft_landscape_safest(landscape, FT_PLAN_REFINE);
    const ft_landscape_index classic = ft_landscape_safest(landscape, FT_PLAN_CLASSIC);
    enter(self, ft_landscape_settings(landscape, classic), CLASSIC_HANDICAP);
    settings = ft_landscape_settings(landscape, refine);
    enter(self, settings, 0);
    settings.balancer = FT_BALANCER_DECENTRAL;
    enter(self, settings, DECENTRAL_HANDICAP);

    bool classic_leads = ft_landscape_at(landscape, classic)->elapsed_s * (1 + CLASSIC_HANDICAP) <
                         ft_landscape_at(landscape, refine)->elapsed_s;
    if (ft_refine(&self->trials, classic_leads ? classic : refine, self->refined_points, &settings,
                  error) != 0) {
        return -1;
    }
    enter(self, settings, REFINED_HANDICAP + (classic_leads ? CLASSIC_HANDICAP : 0));
    return 0;
}

static int compare_entrants(const void *left, const void *right)
{
    const entrant *a = left;
    const entrant *b = right;
    double a_s = a->candidate.elapsed_s * (1 + a->handicap);
    double b_s = b->candidate.elapsed_s * (1 + b->handicap);
    /* On a tie, not balancing is the simplest. */
    return a_s != b_s ? FT_COMPARE(a_s, b_s)
                      : FT_COMPARE(b->candidate.settings.balancer, a->candidate.settings.balancer);
}

static void choose(search *self)
{
    ft_tuning *tuning = self->trials.tuning;
    tuning->baseline = self->entrants[BASELINE].candidate;
    tuning->unbalanced = self->entrants[UNBALANCED].candidate;
    entrant *finalists = self->entrants + 1;
    tuning->finalist_count = self->entrant_count - 1;
    ft_sort(finalists, tuning->finalist_count, sizeof *finalists, compare_entrants);
    for (size_t i = 0; i < tuning->finalist_count; i++) {
        tuning->finalists[i] = finalists[i].candidate;
    }
    const ft_candidate *leader = &tuning->finalists[0];
    double noise_s =
        hypot(leader->spread_s, tuning->baseline.spread_s) / sqrt((double)self->final_seeds);
    double margin_s = fmax(FT_TUNE_CLEAR_GAIN * tuning->baseline.elapsed_s, noise_s);
    tuning->best =
        leader->elapsed_s < tuning->baseline.elapsed_s - margin_s ? *leader : tuning->baseline;
}

static int run_stages(search *self, ft_error *error)
{
    if (plan_replays(self, error) != 0 ||
        ft_parallel_for(FT_LANDSCAPE_CELLS, replay_cell, self, error) != 0) {
        return -1;
    }
    if (self->is_coarse) {
        ft_landscape_interpolate(&self->trials.tuning->landscape);
    }
    if (enter_finalists(self, error) != 0 ||
        ft_parallel_for(self->entrant_count, replay_entrant, self, error) != 0) {
        return -1;
    }
    choose(self);
    return ft_judge(&self->trials, error);
}

/* A profile of one rank, as of an imported workflow, says nothing of how many it is meant for. */
static int choose_ranks(const ft_study *study, const ft_tune_request *request, ft_settings settings,
                        int *ranks, ft_error *error)
{
    *ranks = request->ranks > 0 ? request->ranks : (int)study->graph.ranks;
    if (request->ranks > 0 || study->graph.ranks > 1) {
        return 0;
    }
    settings.threshold_s = 0;
    settings.ratio = 0.1;
    const ft_predict_request question = {.settings = settings, .cancel = request->cancel};
    ft_predictions predictions;
    if (ft_predict(study, &question, &predictions, error) != 0) {
        return -1;
    }
    *ranks = FT_MAX(predictions.rows[predictions.recommended].ranks, 2);
    ft_predictions_free(&predictions);
    return 0;
}

int ft_tune(const ft_study *study, const ft_tune_request *request, ft_tuning *tuning,
            ft_error *error)
{
    const ft_graph *graph = &study->graph;
    *tuning = (ft_tuning){0};
    bool has_threads = study->model.values[FT_FIGURE_HELPER] != 0;
    if (request->workers > 1 && !has_threads) {
        return ft_fail(error,
                       "cannot tune for %d workers, as a rank has one without thread support; call "
                       "MPI_Init_thread with MPI_THREAD_SERIALIZED, and give --helper yes",
                       request->workers);
    }
    ft_settings defaults = ft_settings_study();
    if (has_threads) {
        defaults.workers = request->workers > 0 ? request->workers : (int)graph->workers;
    }
    ft_landscape_init(&tuning->landscape, graph, &defaults);

    search self = {.trials = {.study = study,
                              .request = request,
                              .tuning = tuning,
                              .lock = PTHREAD_MUTEX_INITIALIZER}};
    if (choose_ranks(study, request, defaults, &tuning->ranks, error) != 0 ||
        ft_script_create(graph, tuning->ranks, &self.trials.script, error) != 0) {
        return -1;
    }
    int status = run_stages(&self, error);
    ft_script_free(&self.trials.script);
    pthread_mutex_destroy(&self.trials.lock);
    return status;
}
