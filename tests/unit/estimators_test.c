#include "analyzer/metrics/estimators.h"

#include <math.h>

#include "analyzer/profile/graph.h"
#include "tests/support/unit.h"

typedef struct task {
    uint32_t phase;
    uint32_t rank;
    double duration_s;
    double cost_hint;
    uint64_t recurrence;
} task;

/* The tasks are one group's, by phase. */
static ft_estimator_scores score(const task *tasks, size_t count)
{
    ft_error error;
    ft_graph graph;
    ft_graph_init(&graph, 2);
    REQUIRE_OK(ft_graph_add_group(&graph, "work", NULL, &error), &error);
    for (size_t i = 0; i < count; i++) {
        if (tasks[i].phase == graph.phase_count) {
            const ft_graph_phase phase = {.label = tasks[i].phase};
            REQUIRE_OK(ft_graph_add_phase(&graph, &phase, NULL, &error), &error);
        }
        ft_graph_fragment fragment = ft_graph_default_fragment();
        fragment.phase = tasks[i].phase;
        fragment.birth_rank = fragment.run_rank = tasks[i].rank;
        fragment.duration_s = tasks[i].duration_s;
        fragment.cost_hint = tasks[i].cost_hint;
        fragment.recurrence = tasks[i].recurrence;
        REQUIRE_OK(ft_graph_add_fragment(&graph, &fragment, NULL, &error), &error);
    }
    REQUIRE_OK(ft_graph_finish(&graph, &error), &error);
    REQUIRE_OK(ft_graph_save(&graph, NULL, "run.db", &error), &error);
    ft_graph_free(&graph);

    ft_profile *profile = NULL;
    ft_estimator_scores group;
    ft_estimator_scores overall;
    REQUIRE_OK(ft_profile_open("run.db", &profile, &error), &error);
    REQUIRE(ft_profile_describe(profile)->groups == 1);
    REQUIRE_OK(ft_estimators_score(profile, &group, &overall, &error), &error);
    ft_profile_close(profile);
    CU_ASSERT_EQUAL(overall.hindsight.error, group.hindsight.error);
    return group;
}

static void a_fragment_that_is_still_running_teaches_nothing(void)
{
    /* The third starts after 1 s, and knows the first alone. */
    const task tasks[] = {{0, 0, 1, 0, 0}, {0, 1, 9, 0, 0}, {0, 0, 2, 0, 0}};
    ft_estimator_scores scores = score(tasks, FT_COUNT_OF(tasks));
    CU_ASSERT_EQUAL(scores.by_estimator[FT_ESTIMATOR_MEAN].fragments, 1);
    CHECK_NEAR(scores.by_estimator[FT_ESTIMATOR_MEAN].error, 0.5, 1e-9);
    CHECK_NEAR(scores.hindsight.error, (3 + 5 + 2) / 12.0, 1e-9);
    CU_ASSERT(isnan(scores.by_estimator[FT_ESTIMATOR_HINT].error));
    CU_ASSERT(isnan(scores.by_estimator[FT_ESTIMATOR_PREVIOUS].error));
}

static void hints_count_in_any_unit(void)
{
    const task tasks[] = {{0, 0, 1, 100, 0}, {0, 0, 5, 500, 0}, {0, 0, 2, 200, 0}};
    ft_estimator_scores scores = score(tasks, FT_COUNT_OF(tasks));
    CHECK_NEAR(scores.by_estimator[FT_ESTIMATOR_HINT].error, 0, 1e-9);
    CHECK_NEAR(scores.by_estimator[FT_ESTIMATOR_MEAN].error, (4 + 1) / 7.0, 1e-9);
    CHECK_NEAR(scores.chosen.error, 0, 1e-9);
}

static void a_fragment_is_known_by_its_time_in_an_earlier_phase(void)
{
    const task tasks[] = {{0, 0, 1, 0, 7}, {0, 0, 8, 0, 9}, {1, 1, 10, 0, 9},
                          {1, 1, 8, 0, 9}, {1, 0, 2, 0, 7}, {1, 0, 3, 0, 11}};
    ft_estimator_scores scores = score(tasks, FT_COUNT_OF(tasks));
    CU_ASSERT_EQUAL(scores.by_estimator[FT_ESTIMATOR_PREVIOUS].fragments, 3);
    CHECK_NEAR(scores.by_estimator[FT_ESTIMATOR_PREVIOUS].error, (2 + 0 + 1) / 20.0, 1e-9);
}

UNIT_MAIN(UNIT_CASE(a_fragment_that_is_still_running_teaches_nothing),
          UNIT_CASE(hints_count_in_any_unit),
          UNIT_CASE(a_fragment_is_known_by_its_time_in_an_earlier_phase))
