#include "analyzer/merge/graph_save.h"
#include "analyzer/metrics/estimators.h"

#include <math.h>

#include "analyzer/import/import.h"
#include "tests/support/unit.h"

typedef struct task {
    uint32_t phase;
    uint32_t rank;
    double duration_s;
    double cost_hint;
    uint64_t recurrence;
} task;

static ft_estimator_scores score_profile(void)
{
    ft_error error;
    ft_profile *profile = NULL;
    ft_estimator_scores groups[100];
    ft_estimator_scores overall;
    REQUIRE_OK(ft_profile_open("run.db", &profile, &error), &error);
    uint32_t count = ft_profile_describe(profile)->groups;
    REQUIRE(count <= FT_COUNT_OF(groups));
    REQUIRE_OK(ft_estimators_score(profile, groups, &overall, &error), &error);
    ft_profile_close(profile);
    uint64_t judged = 0;
    for (uint32_t i = 0; i < count; i++) {
        judged += groups[i].chosen.fragments;
    }
    CU_ASSERT_EQUAL(judged, overall.chosen.fragments);
    return overall;
}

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

    return score_profile();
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

/* The expected values are an independent script's. */
static void the_group_means_error_on_public_workflows(void)
{
    static const struct {
        const char *path;
        double error;
    } WORKFLOWS[] = {
        {"wfformat/montage-chameleon-2mass-015d-001.json", 0.09},
        {"wfformat/1000genome-chameleon-8ch-250k-001.json", 0.24},
        {"wfformat/seismology-chameleon-200p-001.json", 0.76},
        {"wfformat/rnaseq-dirt02-001.json", 0.305},
    };
    for (size_t i = 0; i < FT_COUNT_OF(WORKFLOWS); i++) {
        const char *path = unit_shared_data(WORKFLOWS[i].path);
        if (!path) {
            return;
        }
        ft_error error;
        ft_import import = {.time_scale = 1, .size_scale = 1};
        REQUIRE_OK(ft_import_read(&import, path, &error), &error);
        REQUIRE_OK(ft_import_save(&import, path, "run.db", &error), &error);
        ft_import_free(&import);
        CHECK_NEAR(score_profile().hindsight.error, WORKFLOWS[i].error, 0.005);
    }
}

UNIT_MAIN(UNIT_CASE(the_group_means_error_on_public_workflows),
          UNIT_CASE(a_fragment_that_is_still_running_teaches_nothing),
          UNIT_CASE(hints_count_in_any_unit),
          UNIT_CASE(a_fragment_is_known_by_its_time_in_an_earlier_phase))
