#include "tuner/batch/place/sweep.h"

#include <math.h>

#include "tuner/batch/place/search.h"

enum {
    MOST_PARTS = 5
};

static const struct {
    const char *name;
    ft_topology topology;
    int parts[MOST_PARTS];
} SPLITS[FT_SWEEP_CURVES - 1] = {
    {"50/50", FT_TOPOLOGY_SHARED, {1, 1}},           {"20/80", FT_TOPOLOGY_SHARED, {1, 4}},
    {"thirds", FT_TOPOLOGY_SHARED, {1, 1, 1}},       {"25/25/50", FT_TOPOLOGY_SHARED, {1, 1, 2}},
    {"fifths", FT_TOPOLOGY_SHARED, {1, 1, 1, 1, 1}}, {"thirds", FT_TOPOLOGY_MESH, {1, 1, 1}},
    {"25/25/50", FT_TOPOLOGY_MESH, {1, 1, 2}},       {"fifths", FT_TOPOLOGY_MESH, {1, 1, 1, 1, 1}},
};

/* The searches of a sweep share a few seconds. */
static const double SEARCH_EFFORT = 0.04;

/* Runs the model on links of one byte a second, with one byte a pair. */
static int find_factors(ft_sweep *sweep, ft_error *error)
{
    ft_sites *sites = calloc(1, sizeof *sites);
    if (!sites) {
        return ft_fail_memory(error);
    }
    sites->count = MOST_PARTS;
    for (size_t i = 0; i < (size_t)MOST_PARTS * MOST_PARTS; i++) {
        sites->links[i / MOST_PARTS][i % MOST_PARTS] = (ft_link){1, 1, 0};
    }
    for (size_t i = 0; i < FT_COUNT_OF(SPLITS); i++) {
        ft_placement placement = {.size.pair_bytes = 1};
        for (size_t k = 0; k < MOST_PARTS; k++) {
            placement.size.nodes += placement.split[k] = SPLITS[i].parts[k];
        }
        sites->topology = SPLITS[i].topology;
        ft_place_evaluate(&(ft_place_request){.sites = sites}, &placement);
        sweep->curves[i] = (ft_sweep_curve){
            SPLITS[i].name, SPLITS[i].topology,
            .factor = placement.exchange_s / (placement.size.nodes * placement.size.nodes)};
    }
    free(sites);
    return 0;
}

static double slowest_link(const ft_sites *sites)
{
    double slowest = INFINITY;
    for (size_t i = 0; i < sites->count * sites->count; i++) {
        const ft_link *link = &sites->links[i / sites->count][i % sites->count];
        slowest = link->line ? fmin(slowest, link->bandwidth_bytes_per_s) : slowest;
    }
    return slowest;
}

static void add_point(ft_sweep *sweep, ft_place_request request, ft_job_size size, double serial_s)
{
    size_t point = sweep->point_count++;
    sweep->nodes[point] = size.nodes;
    request.sizes = &size;
    request.size_count = 1;
    for (size_t volume = 0; volume < FT_SWEEP_VOLUMES; volume++) {
        size.pair_bytes /= volume == 0 ? 1 : size.nodes;
        double all_pairs_s =
            size.pair_bytes * size.nodes * size.nodes / sweep->bandwidth_bytes_per_s;
        for (size_t i = 0; i < FT_COUNT_OF(SPLITS); i++) {
            sweep->curves[i].speedups[volume][point] =
                serial_s / (size.run_s + sweep->curves[i].factor * all_pairs_s);
        }
        ft_place_result result;
        bool fits =
            ft_place_search(&request, SEARCH_EFFORT, &result, NULL) == 0 && result.count > 0;
        sweep->curves[FT_SWEEP_CURVES - 1].speedups[volume][point] =
            fits ? serial_s / result.ranked[0].time_s : NAN;
        sweep->exact &= result.exact;
    }
}

int ft_sweep_compute(ft_sweep *sweep, const ft_place_request *request, double serial_s,
                     ft_error *error)
{
    *sweep = (ft_sweep){slowest_link(request->sites), .exact = true};
    if (isinf(sweep->bandwidth_bytes_per_s)) {
        return ft_fail(error, "%s has no [link] to take a sweep's bandwidth from",
                       request->sites->path);
    }
    if (request->size_count < 2 ||
        !(serial_s > 0 && request->sizes[request->size_count - 1].run_s > 0)) {
        return ft_fail(error,
                       "a sweep needs run times on several node counts; give --nodes MIN..MAX, "
                       "and --serial-time or --profile");
    }
    if (find_factors(sweep, error) != 0) {
        return -1;
    }
    sweep->curves[FT_SWEEP_CURVES - 1] =
        (ft_sweep_curve){"these sites", request->sites->topology, .factor = NAN};
    size_t points = FT_MIN(request->size_count, FT_SWEEP_MOST_POINTS);
    for (size_t i = 0; i < points; i++) {
        add_point(sweep, *request, request->sizes[i * (request->size_count - 1) / (points - 1)],
                  serial_s);
    }
    return 0;
}
