#include "runtime/blocks/partition.h"

#include "common/random.h"
#include "runtime/blocks/forecast.h"
#include "runtime/blocks/review.h"
#include "tests/support/block_grid.h"
#include "tests/support/unit.h"

enum {
    SIDE = 32,
    RANKS = 16
};

typedef struct {
    ft_block_survey survey;
    ft_problem_rank ranks[RANKS];
    ft_problem problem;
} grid;

static void make_grid(grid *self, double place)
{
    *self = (grid){0};
    REQUIRE(grid_survey(&self->survey, SIDE, 4, place) == 0 &&
            ft_block_survey_link(&self->survey) == 0);
    for (int rank = 0; rank < RANKS; rank++) {
        self->ranks[rank].slowness = 1;
    }
    self->problem = (ft_problem){.blocks = self->survey.blocks,
                                 .block_count = SIDE * SIDE,
                                 .first_edge = self->survey.first_edge,
                                 .edges = self->survey.edges,
                                 .ranks = self->ranks,
                                 .rank_count = RANKS,
                                 .host_count = 1,
                                 .ratio = 0.05,
                                 .tolerance = 0.01,
                                 .traffic_s_per_byte = 1e-9,
                                 .move_s_per_byte = 1e-10};
}

static ft_partition plan(grid *self)
{
    ft_partition result;
    REQUIRE(ft_partition_make(&self->problem, &result) == 0);
    ft_block_survey_free(&self->survey);
    ft_partition_free(&result);
    return result;
}

static double imbalance(const ft_partition_score *score)
{
    return score->longest_s * RANKS / score->total_s - 1;
}

static void loads_become_even_and_neighbours_stay_together(void)
{
    for (int tenths = 2; tenths <= 8; tenths++) {
        grid task;
        make_grid(&task, tenths / 10.0);
        ft_partition result = plan(&task);
        CU_ASSERT(imbalance(&result.before) > 1 && imbalance(&result.after) < 0.06);
        CU_ASSERT(result.after.cut_bytes < 1.4 * result.before.cut_bytes);
    }
}

static void heavy_traffic_under_the_load_is_cut_all_the_same(void)
{
    for (int starts_on_one = 0; starts_on_one < 2; starts_on_one++) {
        grid task;
        make_grid(&task, 0.125);
        for (int i = 0; i < SIDE * SIDE; i++) {
            ft_problem_block *block = &task.survey.blocks[i];
            block->rank = starts_on_one ? 0 : i % SIDE / (SIDE / 2);
            block->work_s -= 0.299e-3;
            for (size_t j = task.survey.first_edge[i]; j < task.survey.first_edge[i + 1]; j++) {
                task.survey.edges[j].bytes =
                    (float)(1e3 * (grid_weight(SIDE, i, 0.125) +
                                   grid_weight(SIDE, task.survey.edges[j].block, 0.125) - 0.6));
            }
        }
        ft_partition result = plan(&task);
        CU_ASSERT(imbalance(&result.after) < 0.16);
    }
}

static void a_slow_rank_gets_less_work(void)
{
    grid task;
    make_grid(&task, 0.5);
    task.ranks[3].slowness = task.ranks[5].slowness = 3;
    CU_ASSERT(plan(&task).after.longest_s < 1.08 * 1e-3 * SIDE * SIDE / (RANKS - 2 + 2.0 / 3));
}

/* The ranks of a host are spread over the grid at first. */
static void neighbours_gather_on_hosts(void)
{
    grid task;
    make_grid(&task, 0.3);
    task.problem.host_count = 4;
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        task.ranks[rank].host = (rank + rank / 4) % 4;
    }
    ft_partition result = plan(&task);
    CU_ASSERT(imbalance(&result.after) < 0.08 && result.after.cut_bytes < result.before.cut_bytes);
}

static void random_plans_do_no_harm_and_obey_the_memory_limits(void)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        ft_random random = {seed};
        grid task;
        make_grid(&task, ft_random_unit(&random));
        for (int i = 0; i < SIDE * SIDE; i++) {
            task.survey.blocks[i].work_s *=
                ft_random_below(&random, 50) ? 2 * ft_random_unit(&random) : 20;
        }
        for (int rank = 0; rank < RANKS; rank++) {
            task.ranks[rank].memory_bytes =
                ft_random_below(&random, 3) ? 0
                                            : 20000.0 * (double)(20 + ft_random_below(&random, 60));
        }
        task.problem.first_edge = seed % 3 ? task.problem.first_edge : NULL;
        ft_partition result = plan(&task);
        CHECK_NEAR(result.after.total_s, result.before.total_s, 1e-9);
        CU_ASSERT(result.after.excess_bytes == 0);
        CU_ASSERT(result.before.excess_bytes > 0 ||
                  result.after.longest_s <= result.before.longest_s);
    }
}

static void blocks_move_only_if_it_pays(void)
{
    for (int is_slow = 0; is_slow < 2; is_slow++) {
        ft_reviewer reviewer;
        ft_block_survey survey = {0};
        ft_review_verdict verdict;
        const ft_settings settings = ft_settings_default();
        REQUIRE(ft_reviewer_create(&reviewer, RANKS, 1e-5, 1e9) == 0 &&
                grid_survey(&survey, SIDE, 4, 0.3) == 0);
        reviewer.move_s = is_slow ? 100 : reviewer.move_s;
        REQUIRE(ft_review(&reviewer, &survey, &settings, &(ft_trigger){.steps = 3}, &verdict) == 0);
        CU_ASSERT_EQUAL(verdict.reason, is_slow ? FT_REASON_NO_GAIN : FT_REASON_MOVED);
        CU_ASSERT_EQUAL(reviewer.orders.count == 0, is_slow);
        ft_block_survey_free(&survey);
        ft_reviewer_free(&reviewer);
    }
}

static void a_forecast_follows_a_trend_but_no_lost_time_slice(void)
{
    ft_block_forecast rising = {0};
    ft_block_forecast steady = {0};
    for (int step = 0; step < 20; step++) {
        ft_block_observe(&rising, 100 + step, false);
        ft_block_observe(&steady, step == 19 ? 5000 : 100, false);
    }
    CHECK_NEAR(ft_block_expect(&rising, 5), 124, 0.5);
    CHECK_NEAR(ft_block_expect(&steady, 5), 100, 0.5);
}

UNIT_MAIN(UNIT_CASE(loads_become_even_and_neighbours_stay_together),
          UNIT_CASE(heavy_traffic_under_the_load_is_cut_all_the_same),
          UNIT_CASE(a_slow_rank_gets_less_work), UNIT_CASE(neighbours_gather_on_hosts),
          UNIT_CASE(random_plans_do_no_harm_and_obey_the_memory_limits),
          UNIT_CASE(blocks_move_only_if_it_pays),
          UNIT_CASE(a_forecast_follows_a_trend_but_no_lost_time_slice))
