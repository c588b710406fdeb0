#include "tuner/search/explore.h"

#include <math.h>
#include <nlopt.h>
#include <string.h>

#include "common/names.h"
#include "common/random.h"

/* Proposals in a row that were all tried before, after which a method has nothing left. */
enum {
    MOST_REPEATS = 3000
};

typedef struct record {
    double cost;
    double position[FT_SPACE_MOST_PARAMETERS];
} record;

typedef struct exploring {
    const ft_space *space;
    const ft_objective *objective;
    nlopt_opt optimizer;
    ft_names tried;
    FT_ARRAY(double) costs; /* in the order of `tried` */
    record best;
    record best_of_direct;
    bool is_probed[FT_SPACE_MOST_PARAMETERS]; /* a probe found the best's value on this axis */
    size_t repeats;
    int status;
    ft_error *error;
} exploring;

static bool is_over(const exploring *state)
{
    return state->status != 0 || (double)state->costs.count >= ft_space_size(state->space) ||
           !state->objective->may_continue(state->objective->context);
}

static void offer(const exploring *state, record *held, const double *position, double cost)
{
    if (cost < held->cost) {
        held->cost = cost;
        memcpy(held->position, position, state->space->count * sizeof *position);
    }
}

static int try_new(exploring *state, const double *position, const ft_assignments *point)
{
    double cost = 0;
    if (state->objective->try_point(state->objective->context, point, &cost, state->error) != 0) {
        return -1;
    }
    offer(state, &state->best, position, cost);
    return ft_array_push(&state->costs, cost) == 0 ? 0 : ft_fail_memory(state->error);
}

/* Gives the point's cost, and returns whether that took a new trial. */
static bool visit(exploring *state, const double *position, double *cost)
{
    ft_assignments point = {0};
    char *text = ft_space_point(state->space, position, &point) == 0 ? ft_point_text(&point) : NULL;
    uint32_t index = 0;
    bool is_new = false;
    if (!text || ft_names_intern(&state->tried, text, &index) != 0) {
        state->status = ft_fail_memory(state->error);
    } else if (index == state->costs.count) {
        is_new = true;
        state->status = try_new(state, position, &point);
    }
    *cost = state->status == 0 ? state->costs.items[index] : 0;
    free(text);
    ft_assignments_free(&point);
    return is_new;
}

/* These two return whether the probe's turn is over. */
static bool visit_beside_best(exploring *state, size_t axis, double coordinate)
{
    record beside = state->best;
    beside.position[axis] = coordinate;
    double cost = 0;
    bool is_done = is_over(state) || visit(state, beside.position, &cost);
    state->is_probed[axis] = state->is_probed[axis] || state->best.cost < beside.cost;
    return is_done;
}

/* DIRECT goes on without knowing what the probes found, so this joins the two. */
static bool visit_blend(exploring *state)
{
    record blend = state->best_of_direct;
    for (size_t axis = 0; axis < state->space->count; axis++) {
        if (state->is_probed[axis]) {
            blend.position[axis] = state->best.position[axis];
        }
    }
    return is_over(state) || visit(state, blend.position, &blend.cost);
}

/*
 * DIRECT samples the centres of boxes, so it never reaches the end of a range, where the best value
 * often lies; and it takes a list for a scale. This tries one such point beside the best.
 */
static void probe_blind_spot(exploring *state)
{
    static const double NEAR_END = 0.2;
    if (visit_blend(state)) {
        return;
    }
    for (size_t axis = 0; axis < state->space->count; axis++) {
        const ft_parameter *parameter = &state->space->parameters[axis];
        double end = round(state->best.position[axis]);
        if (parameter->kind != FT_PARAMETER_LIST &&
            fabs(state->best.position[axis] - end) < NEAR_END &&
            visit_beside_best(state, axis, end)) {
            return;
        }
        size_t count = parameter->values.count;
        for (size_t i = 0; i < count; i++) {
            if (visit_beside_best(state, axis, ((double)i + 0.5) / (double)count)) {
                return;
            }
        }
    }
}

static double evaluate(unsigned dimensions, const double *position, double *gradient, void *context)
{
    (void)gradient;
    exploring *state = context;
    if (is_over(state) || state->repeats >= MOST_REPEATS) {
        nlopt_force_stop(state->optimizer);
        return 0;
    }
    double cost = 0;
    bool is_new = visit(state, position, &cost);
    offer(state, &state->best_of_direct, position, cost);
    state->repeats = is_new ? 0 : state->repeats + 1;
    /* DIRECT starts with the centre and two points on each axis. */
    if (is_new && state->costs.count > 2 * dimensions) {
        probe_blind_spot(state);
    }
    return cost;
}

static void run_direct(exploring *state)
{
    double position[FT_SPACE_MOST_PARAMETERS] = {0};
    double cost = 0;
    state->optimizer = nlopt_create(NLOPT_GN_DIRECT_L, (unsigned)state->space->count);
    if (!state->optimizer || nlopt_set_lower_bounds1(state->optimizer, 0) < 0 ||
        nlopt_set_upper_bounds1(state->optimizer, 1) < 0 ||
        nlopt_set_min_objective(state->optimizer, evaluate, state) < 0 ||
        nlopt_optimize(state->optimizer, position, &cost) == NLOPT_OUT_OF_MEMORY) {
        state->status = ft_fail_memory(state->error);
    }
    nlopt_destroy(state->optimizer);
}

/* Among few points, DIRECT can go on dividing those that it knows and miss the last others. */
static void sample_the_rest(exploring *state)
{
    ft_random random = {1};
    for (state->repeats = 0; state->repeats < MOST_REPEATS && !is_over(state);) {
        double position[FT_SPACE_MOST_PARAMETERS] = {0};
        for (size_t axis = 0; axis < state->space->count; axis++) {
            position[axis] = ft_random_unit(&random);
        }
        double cost = 0;
        state->repeats = visit(state, position, &cost) ? 0 : state->repeats + 1;
    }
}

int ft_explore(const ft_space *space, const ft_objective *objective, ft_error *error)
{
    exploring state = {.space = space,
                       .objective = objective,
                       .best.cost = INFINITY,
                       .best_of_direct.cost = INFINITY,
                       .error = error};
    run_direct(&state);
    sample_the_rest(&state);
    ft_names_free(&state.tried);
    ft_array_free(&state.costs);
    return state.status;
}
