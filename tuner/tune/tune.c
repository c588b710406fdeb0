#include "tuner/tune/tune.h"

#include "common/array.h"
#include "common/id_map.h"
#include "trace/key.h"
#include "tuner/replay/engine/parallel.h"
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
#define DECENTRAL_HANDICAP 0.02

enum {
    MOST_GRID_SEEDS = 3,
    FEWEST_FINAL_SEEDS = 2,
    FEWEST_REFINED_POINTS = 5, /* a centre, and one step each way */
    MOST_REFINED_POINTS = 11,
    FIRST_GRID_SEED = 1,
    FIRST_FINAL_SEED = 200,
    BASELINE = 0,
    STUDY,
    UNBALANCED, /* the first finalist */
    MOST_ENTRANTS = UNBALANCED + FT_TUNE_MAX_FINALISTS
};

typedef struct {
    ft_candidate candidate;
    double handicap;
} entrant;

typedef struct {
    ft_trials trials;
    ft_settings defaults;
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
    double cost = 0;
    for (size_t i = 0; i < trials->tuning->recording_count; i++) {
        const ft_study *study = &trials->studies[i];
        ft_replay_result result;
        if (ft_replay(&trials->scripts[i], &study->model, &options, &result, error) != 0) {
            return -1;
        }
        cost += (double)(result.fragments + study->graph.data_count + result.messages);
    }
    self->grid_seeds = affordable_seeds(cost, FT_LANDSCAPE_CELLS, 1, MOST_GRID_SEEDS);
    self->final_seeds =
        affordable_seeds(cost, 2 * (size_t)MOST_ENTRANTS, FEWEST_FINAL_SEEDS, FT_TUNE_MOST_SEEDS);
    self->is_coarse = cost * FT_LANDSCAPE_CELLS > GRID_BUDGET;
    self->refined_points = self->is_coarse ? FEWEST_REFINED_POINTS : MOST_REFINED_POINTS;
    trials->planned_replays =
        2 * self->final_seeds * MOST_ENTRANTS + self->refined_points * FT_REFINE_REPLAYS_PER_POINT;
    for (size_t cell = 0; cell < FT_LANDSCAPE_CELLS; cell++) {
        trials->planned_replays +=
            is_replayed(self, ft_landscape_place(cell)) ? self->grid_seeds : 0;
    }
    trials->planned_replays *= trials->tuning->recording_count;
    return 0;
}

static int replay_cell(void *context, size_t cell, ft_error *error)
{
    search *self = context;
    ft_landscape_index place = ft_landscape_place(cell);
    if (!is_replayed(self, place)) {
        return 0;
    }
    ft_candidate candidate = {.settings =
                                  ft_landscape_settings(&self->trials.tuning->landscape, place)};
    if (ft_trials_run(&self->trials, (ft_seeds){FIRST_GRID_SEED, self->grid_seeds}, &candidate,
                      error) != 0) {
        return -1;
    }
    ft_trials_fill(&self->trials, place, &candidate);
    return 0;
}

static int replay_entrant(void *context, size_t index, ft_error *error)
{
    search *self = context;
    return ft_trials_run(&self->trials, (ft_seeds){FIRST_FINAL_SEED, self->final_seeds},
                         &self->entrants[index].candidate, error);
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

/* In the order of their numbers. */
static void enter_references(search *self)
{
    ft_settings settings = ft_settings_study();
    settings.workers = self->defaults.workers;
    enter(self, self->defaults, 0);
    enter(self, settings, 0);
    settings = self->defaults;
    settings.balancer = FT_BALANCER_NONE;
    enter(self, settings, 0);
}

/* A threshold in seconds suits only loads of one size, so the best cell also enters without it. */
static void enter_without_threshold(search *self, ft_settings settings)
{
    settings.threshold_s = 0;
    enter(self, settings, 0);
    settings.threshold_s = FT_AUTO;
    enter(self, settings, 0);
}

static int enter_finalists(search *self, ft_error *error)
{
    const ft_landscape *landscape = &self->trials.tuning->landscape;
    const ft_landscape_index refine = ft_landscape_safest(landscape, FT_PLAN_REFINE);
    const ft_landscape_index classic = ft_landscape_safest(landscape, FT_PLAN_CLASSIC);
    ft_settings settings = landscape->base;
    enter_references(self);
    enter(self, settings, 0);
    settings.balancer = FT_BALANCER_DECENTRAL;
    enter(self, settings, DECENTRAL_HANDICAP);
    enter(self, ft_landscape_settings(landscape, classic), CLASSIC_HANDICAP);
    settings = ft_landscape_settings(landscape, refine);
    enter(self, settings, 0);
    enter_without_threshold(self, settings);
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

static void rank_finalists(search *self)
{
    ft_tuning *tuning = self->trials.tuning;
    tuning->baseline = self->entrants[BASELINE].candidate;
    tuning->study = self->entrants[STUDY].candidate;
    tuning->unbalanced = self->entrants[UNBALANCED].candidate;
    entrant *finalists = self->entrants + UNBALANCED;
    tuning->finalist_count = self->entrant_count - UNBALANCED;
    ft_sort(finalists, tuning->finalist_count, sizeof *finalists, compare_entrants);
    for (size_t i = 0; i < tuning->finalist_count; i++) {
        tuning->finalists[i] = finalists[i].candidate;
    }
}

static int run_stages(search *self, ft_error *error)
{
    ft_landscape *landscape = &self->trials.tuning->landscape;
    ft_settings base = landscape->base;
    if (plan_replays(self, error) != 0 ||
        ft_choose_batch(&self->trials, self->grid_seeds, &base, error) != 0) {
        return -1;
    }
    landscape->base = base;
    if (ft_parallel_for(FT_LANDSCAPE_CELLS, replay_cell, self, error) != 0) {
        return -1;
    }
    if (self->is_coarse) {
        ft_landscape_interpolate(landscape);
    }
    if (enter_finalists(self, error) != 0 ||
        ft_parallel_for(self->entrant_count, replay_entrant, self, error) != 0) {
        return -1;
    }
    rank_finalists(self);
    if (ft_choose_best(&self->trials, self->final_seeds, error) != 0) {
        return -1;
    }
    return ft_judge(&self->trials, error);
}

/* Recordings of one program have a kernel in common. */
static int check_same_program(const ft_study *studies, size_t count, ft_error *error)
{
    ft_id_map kernels = {0};
    int status = 0;
    for (uint32_t group = 0; status == 0 && group < studies->graph.group_count; group++) {
        if (ft_id_map_put(&kernels, ft_name_id(studies->graph.groups[group]), 0) != 0) {
            status = ft_fail_memory(error);
        }
    }
    for (size_t i = 1; status == 0 && i < count; i++) {
        bool shares = false;
        for (uint32_t group = 0; group < studies[i].graph.group_count; group++) {
            shares |= ft_id_map_find(&kernels, ft_name_id(studies[i].graph.groups[group])) != NULL;
        }
        if (!shares) {
            status = ft_fail(error,
                             "recording %zu has no kernel in common with the first; tune each "
                             "program by itself",
                             i + 1);
        }
    }
    ft_id_map_free(&kernels);
    return status;
}

/* A threshold above a phase's work stops all balancing, so the lightest phases scale the grid. */
static const ft_graph *lightest_graph(const ft_study *studies, size_t count)
{
    const ft_graph *lightest = &studies->graph;
    for (size_t i = 1; i < count; i++) {
        const ft_graph *graph = &studies[i].graph;
        if (graph->work_s * lightest->phase_count < lightest->work_s * graph->phase_count) {
            lightest = graph;
        }
    }
    return lightest;
}

int ft_tune(const ft_study *studies, size_t study_count, const ft_tune_request *request,
            ft_tuning *tuning, ft_error *error)
{
    *tuning = (ft_tuning){.recording_count = study_count};
    search self = {.trials = {.studies = studies,
                              .request = request,
                              .tuning = tuning,
                              .lock = PTHREAD_MUTEX_INITIALIZER},
                   .defaults = ft_settings_default()};
    if (study_count > FT_TUNE_MOST_RECORDINGS) {
        return ft_fail(error, "cannot tune on %zu recordings; the limit is %d", study_count,
                       FT_TUNE_MOST_RECORDINGS);
    }
    if (check_same_program(studies, study_count, error) != 0 ||
        ft_choose_shape(studies, request, &self.defaults, tuning, error) != 0) {
        return -1;
    }
    ft_landscape_init(&tuning->landscape, lightest_graph(studies, study_count), &self.defaults);
    int status = 0;
    for (size_t i = 0; status == 0 && i < study_count; i++) {
        status = ft_script_create(&studies[i].graph, tuning->each_ranks[i], &self.trials.scripts[i],
                                  error);
    }
    if (status == 0) {
        status = run_stages(&self, error);
    }
    for (size_t i = 0; i < study_count; i++) {
        ft_script_free(&self.trials.scripts[i]);
    }
    pthread_mutex_destroy(&self.trials.lock);
    return status;
}
