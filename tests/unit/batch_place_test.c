#include <math.h>

#include "common/random.h"
#include "tests/support/unit.h"
#include "tuner/batch/place/search.h"
#include "tuner/batch/place/sweep.h"

enum {
    MOST_SIZES = 6
};

static ft_sites sites;

/* What the method says of one split, worked out here apart from the model's code. */
typedef struct verdict {
    int mode;
    double time_s;
    double cost;
} verdict;

static double pick(ft_random *random, double most)
{
    /* Few distinct values, zero among them, make for many ties. */
    return (double)ft_random_below(random, 4) / 3 * most;
}

static ft_place_request draw_case(ft_random *random, ft_job_size *sizes, size_t clusters,
                                  uint64_t most_free, bool with_gaps)
{
    sites = (ft_sites){"sites.ini", (ft_topology)ft_random_below(random, 2), .count = clusters};
    for (size_t i = 0; i < clusters; i++) {
        ft_cluster *cluster = &sites.clusters[i];
        cluster->free_nodes = (int)ft_random_below(random, most_free + 1);
        cluster->memory_bytes = ft_random_below(random, 6) ? INFINITY : 1e9;
        cluster->wait_s = pick(random, 300);
        cluster->idle_price = pick(random, 0.001);
        cluster->price = pick(random, 0.003);
        for (size_t k = 0; k < i; k++) {
            ft_link *link = &sites.links[i][k];
            link->line = !with_gaps || ft_random_below(random, 6);
            link->bandwidth_bytes_per_s = 1e7 + pick(random, 1e8);
            link->price = pick(random, 0.05);
            sites.links[k][i] = *link;
        }
    }
    ft_place_request request = {&sites, .sizes = sizes, .memory_bytes = 2e9};
    request.home = ft_random_below(random, clusters);
    request.size_count = 1 + ft_random_below(random, MOST_SIZES);
    request.data_per_node_bytes = pick(random, 1e9);
    request.image_bytes = pick(random, 3e9);
    request.budget = ft_random_below(random, 2) ? INFINITY : 20 * ft_random_unit(random);
    request.goal = (ft_place_goal)ft_random_below(random, 2);
    int least = 1 + (int)ft_random_below(random, most_free * clusters / 2 + 1);
    double pair_bytes = pick(random, 3e8);
    for (int i = 0; i < MOST_SIZES; i++) {
        sizes[i] = (ft_job_size){least + i, 3000.0 / (least + i), pair_bytes};
    }
    return request;
}

static bool judge(const ft_place_request *request, ft_job_size size, const int *split,
                  verdict *result)
{
    double stage_s = 0;
    double wait_s = 0;
    double exchange_s = 0;
    double idle_price = 0;
    int used = 0;
    result->cost = 0;
    for (size_t k = 0; k < sites.count; k++) {
        if (split[k] == 0) {
            continue;
        }
        const ft_cluster *cluster = &sites.clusters[k];
        const ft_link *inward = &sites.links[request->home][k];
        if (cluster->memory_bytes < request->memory_bytes ||
            (k != request->home && !inward->line)) {
            return false;
        }
        used++;
        wait_s = fmax(wait_s, cluster->wait_s);
        idle_price += split[k] * cluster->idle_price;
        result->cost += size.run_s * split[k] * cluster->price;
        if (k != request->home) {
            double term_s = (request->data_per_node_bytes * split[k] + request->image_bytes) /
                            inward->bandwidth_bytes_per_s;
            stage_s += term_s;
            result->cost += term_s * inward->price;
        }
        for (size_t other = 0; other < sites.count; other++) {
            const ft_link *link = &sites.links[k][other];
            if (other == k || split[other] == 0) {
                continue;
            }
            if (!link->line) {
                return false;
            }
            double term_s = split[k] * split[other] * size.pair_bytes / link->bandwidth_bytes_per_s;
            exchange_s =
                sites.topology == FT_TOPOLOGY_MESH ? fmax(exchange_s, term_s) : exchange_s + term_s;
            result->cost += term_s * link->price;
        }
    }
    result->mode = used > 1               ? FT_PLACE_COALLOCATE
                   : split[request->home] ? FT_PLACE_LOCAL
                                          : FT_PLACE_MIGRATE;
    result->time_s = stage_s + wait_s + size.run_s + exchange_s;
    result->cost += wait_s * idle_price;
    return result->cost <= request->budget;
}

static bool is_better(ft_place_goal goal, verdict left, verdict right)
{
    const double margins[] = {goal == FT_GOAL_RULE ? right.mode - left.mode
                                                   : right.time_s - left.time_s,
                              right.cost - left.cost, right.time_s - left.time_s};
    for (size_t i = 0; i < FT_COUNT_OF(margins); i++) {
        if (fabs(margins[i]) > 1e-9) {
            return margins[i] > 0;
        }
    }
    return false;
}

static verdict brute_force(const ft_place_request *request)
{
    verdict best = {FT_PLACE_WAIT, INFINITY, INFINITY};
    int split[FT_MAX_CLUSTERS] = {0};
    int nodes = 0;
    for (size_t digit = 0; digit < sites.count;) {
        size_t size = (size_t)(nodes - request->sizes[0].nodes);
        verdict other;
        if (size < request->size_count && judge(request, request->sizes[size], split, &other) &&
            is_better(request->goal, other, best)) {
            best = other;
        }
        for (digit = 0; digit < sites.count && split[digit] == sites.clusters[digit].free_nodes;
             digit++) {
            nodes -= split[digit];
            split[digit] = 0;
        }
        split[digit]++;
        nodes++;
    }
    return best;
}

static void check_ranked(const ft_place_request *request, const ft_place_result *result)
{
    verdict previous = {0};
    for (size_t i = 0; i < result->count; i++) {
        const ft_placement *placement = &result->ranked[i];
        int nodes = 0;
        for (size_t k = 0; k < sites.count; k++) {
            CU_ASSERT(placement->split[k] >= 0 &&
                      placement->split[k] <= sites.clusters[k].free_nodes);
            nodes += placement->split[k];
        }
        verdict own;
        REQUIRE(nodes == placement->size.nodes &&
                judge(request, placement->size, placement->split, &own));
        CU_ASSERT_EQUAL(own.mode, (int)placement->mode);
        CHECK_NEAR(placement->time_s, own.time_s, 1e-7);
        CHECK_NEAR(placement->cost, own.cost, 1e-7);
        CU_ASSERT(i == 0 || !is_better(request->goal, own, previous));
        previous = own;
    }
}

static void equals_brute_force(void)
{
    int modes[FT_PLACE_WAIT + 1] = {0};
    for (uint64_t seed = 0; seed < 1500; seed++) {
        ft_random random = {seed};
        ft_job_size sizes[MOST_SIZES];
        ft_place_request request = draw_case(&random, sizes, 1 + seed % 5, 7, true);
        verdict best = brute_force(&request);
        ft_place_result result;
        ft_error error;
        modes[best.mode]++;
        /* So little effort leaves the work to branch and bound. */
        if (ft_place_search(&request, 0.002, &result, &error) != 0) {
            CHECK_CONTAINS(error.message, "missing");
            result.count = 0;
        }
        REQUIRE(result.exact && (result.count == 0) == (best.mode == FT_PLACE_WAIT));
        check_ranked(&request, &result);
        if (result.count > 0) {
            CHECK_NEAR(result.ranked[0].time_s, best.time_s, 1e-7);
            CHECK_NEAR(result.ranked[0].cost, best.cost, 1e-7);
        }
    }
    for (size_t mode = 0; mode < FT_COUNT_OF(modes); mode++) {
        CU_ASSERT(modes[mode] > 100);
    }
}

static void says_when_it_is_not_exact(void)
{
    int inexact = 0;
    for (uint64_t seed = 0; seed < 8; seed++) {
        ft_random random = {seed};
        ft_job_size sizes[MOST_SIZES];
        ft_place_request request =
            draw_case(&random, sizes, seed % 2 ? FT_MAX_CLUSTERS : 12, 500, false);
        request.budget = INFINITY;
        ft_place_result result;
        ft_error error;
        REQUIRE_OK(ft_place_search(&request, 0.02, &result, &error), &error);
        check_ranked(&request, &result);
        inexact += !result.exact && result.count > 0;
    }
    CU_ASSERT(inexact >= 4);
}

static void sweeps_the_eight_topologies(void)
{
    static const double FACTORS[] = {1. / 2, 8. / 25, 2. / 3, 5. / 8,
                                     4. / 5, 1. / 9,  1. / 8, 1. / 25};
    sites = (ft_sites){.count = 2, .clusters = {{.free_nodes = 5}, {.free_nodes = 5}}};
    sites.links[0][1] = sites.links[1][0] = (ft_link){1, 100, 0};
    const ft_job_size sizes[] = {{10, 100, 50}, {20, 50, 50}};
    const ft_place_request request = {&sites, 0, sizes, 2, .budget = INFINITY};
    ft_sweep sweep;
    ft_error error;
    REQUIRE_OK(ft_sweep_compute(&sweep, &request, 1000, &error), &error);
    for (size_t i = 0; i < FT_COUNT_OF(FACTORS); i++) {
        CHECK_NEAR(sweep.curves[i].factor, FACTORS[i], 1e-15);
        CHECK_NEAR(sweep.curves[i].speedups[0][1], 1000 / (50 + FACTORS[i] * 200), 1e-9);
        CHECK_NEAR(sweep.curves[i].speedups[1][1], 1000 / (50 + FACTORS[i] * 10), 1e-9);
    }
    CHECK_NEAR(sweep.curves[8].speedups[0][0], 1000 / 112.5, 1e-9);
    CU_ASSERT(isnan(sweep.curves[8].speedups[0][1]));
}

UNIT_MAIN(UNIT_CASE(equals_brute_force), UNIT_CASE(says_when_it_is_not_exact),
          UNIT_CASE(sweeps_the_eight_topologies))
