#include "tests/support/unit.h"
#include "tests/unit/sample_graph.h"
#include "tuner/replay/fragments/bound.h"
#include "tuner/replay/predict.h"

#include "common/random.h"
#include <math.h>

static ft_error error;

static ft_study start_study(sample_shape shape)
{
    ft_study study = {.model = ft_model_default()};
    REQUIRE_OK(sample_graph_start(&shape, &study.graph, &error), &error);
    return study;
}

static ft_study study_of(sample_shape shape)
{
    ft_study study = start_study(shape);
    REQUIRE_OK(ft_graph_finish(&study.graph, &error), &error);
    return study;
}

static ft_replay_options eager(ft_balancer_kind balancer)
{
    ft_replay_options options = {.settings = ft_settings_default()};
    options.settings.balancer = balancer;
    options.settings.threshold_s = 0;
    options.settings.ratio = 0.05;
    return options;
}

static ft_replay_result replay(const ft_study *study, int ranks, ft_replay_options options)
{
    ft_script script;
    ft_replay_result result;
    REQUIRE_OK(ft_script_create(&study->graph, ranks, &script, &error), &error);
    REQUIRE_OK(ft_replay(&script, &study->model, &options, &result, &error), &error);
    ft_script_free(&script);
    return result;
}

static void use_link(ft_study *study, ft_links links, double bytes_per_s)
{
    ft_model_set(&study->model, FT_FIGURE_LINKS, links, FT_SOURCE_FLAG);
    ft_model_set(&study->model, FT_FIGURE_BANDWIDTH, bytes_per_s, FT_SOURCE_FLAG);
}

static void balancing_spreads_a_pile_over_ranks_and_workers(void)
{
    ft_study study = study_of((sample_shape){.fragments = 400, .duration_s = 0.05});
    ft_replay_result none = replay(&study, 4, eager(FT_BALANCER_NONE));
    CHECK_NEAR(none.elapsed_s, 20, 0.02);
    CHECK_NEAR(none.split.idle_s, 15, 0.02);
    CU_ASSERT_EQUAL(none.migrations, 0);
    CHECK_NEAR(replay(&study, 4, eager(FT_BALANCER_CENTRAL)).elapsed_s, 5.1, 0.1);
    CHECK_NEAR(replay(&study, 4, eager(FT_BALANCER_DECENTRAL)).elapsed_s, 5.2, 0.2);
    ft_replay_options threaded = eager(FT_BALANCER_CENTRAL);
    threaded.settings.workers = 2;
    CHECK_NEAR(replay(&study, 4, threaded).elapsed_s, 2.6, 0.1);
    ft_study_free(&study);
}

static void costs_add_to_the_time(void)
{
    ft_study study = study_of((sample_shape){.phases = 2, .fragments = 500, .duration_s = 0.001});
    study.graph.has_settings = true;
    study.graph.tail_s = 3;
    ft_graph_stay_of(&study.graph, 0, 0)->program_s = 2;
    ft_graph_stay_of(&study.graph, 1, 0)->program_s = 1;
    ft_model_set(&study.model, FT_FIGURE_FRAGMENT_COST, 0.0005, FT_SOURCE_FLAG);
    ft_replay_result result = replay(&study, 1, eager(FT_BALANCER_CENTRAL));
    CHECK_NEAR(result.whole_s, 7.5, 0.001);
    CHECK_NEAR(result.elapsed_s, 2.5, 0.001);
    CHECK_NEAR(result.split.overhead_s, 0.5, 0.001);
    CHECK_NEAR(result.split.program_s, 1, 1e-9);
    ft_study_free(&study);
}

/* Four chains that change rank at each link, with 1 MB to carry each time. */
static ft_study hopping_chains(void)
{
    ft_study study = start_study(
        (sample_shape){.fragments = 44, .width = 4, .output_bytes = 1000000, .pinned = true});
    for (uint32_t i = 0; i < study.graph.fragment_count; i++) {
        study.graph.fragments[i].hinted = true;
        study.graph.fragments[i].hint = 2 * (i % 4) + i / 4 % 2;
    }
    REQUIRE_OK(ft_graph_finish(&study.graph, &error), &error);
    return study;
}

static void data_waits_for_its_link(void)
{
    ft_study study = hopping_chains();
    use_link(&study, FT_LINKS_SHARED, 1e6);
    ft_replay_result shared = replay(&study, 8, eager(FT_BALANCER_NONE));
    CHECK_NEAR(shared.elapsed_s, 40, 0.5);
    CHECK_NEAR(shared.split.transfer_s, 20, 2);
    use_link(&study, FT_LINKS_PER_RANK, 1e6);
    CHECK_NEAR(replay(&study, 8, eager(FT_BALANCER_NONE)).elapsed_s, 10.4, 0.4);
    /* Hints are taken modulo the rank count, so on one rank nothing travels. */
    CHECK_NEAR(replay(&study, 1, eager(FT_BALANCER_NONE)).elapsed_s, 0, 0.001);
    ft_study_free(&study);
}

static void without_a_helper_a_busy_rank_is_deaf(void)
{
    ft_study study =
        study_of((sample_shape){.fragments = 2, .duration_s = 10, .input_bytes = 20000000});
    use_link(&study, FT_LINKS_SHARED, 1e9);
    CHECK_NEAR(replay(&study, 2, eager(FT_BALANCER_CENTRAL)).elapsed_s, 10, 1);
    ft_model_set(&study.model, FT_FIGURE_HELPER, 0, FT_SOURCE_FLAG);
    ft_replay_options threaded = eager(FT_BALANCER_CENTRAL);
    threaded.settings.workers = 4;
    ft_replay_result deaf = replay(&study, 2, threaded);
    CU_ASSERT(deaf.elapsed_s >= 20);
    CU_ASSERT_EQUAL(deaf.workers, 1);
    ft_study_free(&study);
}

/* Wherever the one long fragment hides, the balancer must act as if it were like the others. So it
 * cannot always start it first, as one that knew would. */
static void the_balancer_sees_no_duration_early(void)
{
    double longest_s = 0;
    for (uint32_t hidden = 0; hidden < 40; hidden++) {
        ft_study study = start_study((sample_shape){.fragments = 40, .duration_s = 1});
        study.graph.fragments[hidden].duration_s = 40;
        REQUIRE_OK(ft_graph_finish(&study.graph, &error), &error);
        longest_s = fmax(longest_s, replay(&study, 2, eager(FT_BALANCER_CENTRAL)).elapsed_s);
        ft_study_free(&study);
    }
    CU_ASSERT(longest_s > 57);
}

static void a_child_is_spawned_at_its_offset(void)
{
    ft_study study = start_study((sample_shape){.fragments = 2, .duration_s = 10});
    ft_graph_fragment *child = &study.graph.fragments[1];
    child->spawner = 0;
    child->spawn_offset_s = 3;
    child->hinted = true;
    child->hint = 1;
    REQUIRE_OK(ft_graph_finish(&study.graph, &error), &error);
    CHECK_NEAR(replay(&study, 2, eager(FT_BALANCER_NONE)).elapsed_s, 13, 0.02);
    ft_model_set(&study.model, FT_FIGURE_HELPER, 0, FT_SOURCE_FLAG);
    CHECK_NEAR(replay(&study, 2, eager(FT_BALANCER_NONE)).elapsed_s, 20, 0.02);
    ft_study_free(&study);
}

static void data_of_an_earlier_phase_is_kept_for_its_readers(void)
{
    ft_study study = start_study(
        (sample_shape){.phases = 3, .fragments = 1, .duration_s = 1, .output_bytes = 8});
    REQUIRE_OK(ft_graph_add_input(&study.graph, 2, 0, &error), &error);
    REQUIRE_OK(ft_graph_finish(&study.graph, &error), &error);
    CHECK_NEAR(replay(&study, 3, eager(FT_BALANCER_CENTRAL)).elapsed_s, 3, 0.05);
    ft_study_free(&study);
}

static sample_shape random_shape(ft_random *random)
{
    uint32_t ranks = 1 + (uint32_t)ft_random_below(random, 6);
    return (sample_shape){.ranks = ranks,
                          .loaded_ranks = 1 + (uint32_t)ft_random_below(random, ranks),
                          .phases = 1 + (uint32_t)ft_random_below(random, 3),
                          .fragments = 1 + (uint32_t)ft_random_below(random, 80),
                          .width = (uint32_t)ft_random_below(random, 12),
                          .duration_s = pow(10, -5 * ft_random_unit(random)),
                          .spread = ft_random_unit(random),
                          .input_bytes = ft_random_below(random, 2) << ft_random_below(random, 24),
                          .output_bytes = UINT64_C(1) << ft_random_below(random, 24)};
}

static void random_replays_keep_to_their_bounds_and_repeat(void)
{
    ft_random random = {7};
    for (int round = 0; round < 150; round++) {
        ft_study study = study_of(random_shape(&random));
        use_link(&study, (ft_links)ft_random_below(&random, 3), 1e8);
        ft_model_set(&study.model, FT_FIGURE_HELPER, round % 4 != 0, FT_SOURCE_FLAG);
        ft_model_set(&study.model, FT_FIGURE_SHARED_CORES, round % 5 == 0, FT_SOURCE_FLAG);
        ft_predict_request request = {.ranks = &(int){1 + (int)ft_random_below(&random, 9)},
                                      .rank_count = 1,
                                      .settings = eager((ft_balancer_kind)(round % 3)).settings};
        request.settings.workers = 1 + (int)ft_random_below(&random, 3);
        ft_predictions predictions;
        REQUIRE_OK(ft_predict(&study, &request, &predictions, &error), &error);
        const ft_replay_result *result = &predictions.rows[0].chosen.replay;
        const ft_time_split *split = &result->split;
        CU_ASSERT_EQUAL(result->fragments, study.graph.fragment_count);
        CU_ASSERT(result->elapsed_s >= predictions.rows[0].bound_s - 1e-6);
        CHECK_NEAR(split->work_s * *request.ranks * result->workers, study.graph.work_s, 1e-6);
        CHECK_NEAR(split->work_s + split->program_s + split->idle_s + split->transfer_s +
                       split->overhead_s,
                   result->elapsed_s, 1e-6);
        const ft_replay_options options = {.settings = request.settings};
        double once_s = replay(&study, *request.ranks, options).elapsed_s;
        CU_ASSERT(once_s == replay(&study, *request.ranks, options).elapsed_s);
        CU_ASSERT(once_s >= predictions.rows[0].chosen.fastest_s &&
                  once_s <= predictions.rows[0].chosen.slowest_s);
        ft_predictions_free(&predictions);
        ft_study_free(&study);
    }
}

static void noise_changes_with_the_seed_and_keeps_the_work(void)
{
    ft_study study =
        study_of((sample_shape){.ranks = 2, .loaded_ranks = 2, .fragments = 10, .duration_s = 1});
    ft_replay_options options = eager(FT_BALANCER_NONE);
    options.noise = 0.06;
    double longest_s = 0;
    for (options.seed = 1; options.seed <= 20; options.seed++) {
        ft_replay_result result = replay(&study, 2, options);
        CHECK_NEAR(result.split.work_s, 5, 1e-6);
        longest_s = fmax(longest_s, result.elapsed_s);
    }
    CHECK_NEAR(longest_s, 5.15, 0.1);
    ft_study_free(&study);
}

static ft_forecast forecast_on(const ft_study *study, int ranks)
{
    const ft_predict_request request = {
        .ranks = &ranks, .rank_count = 1, .settings = eager(FT_BALANCER_NONE).settings};
    ft_predictions predictions;
    REQUIRE_OK(ft_predict(study, &request, &predictions, &error), &error);
    const ft_forecast forecast = predictions.rows[0].chosen;
    ft_predictions_free(&predictions);
    return forecast;
}

static void an_interval_is_as_wide_as_the_model_is_doubtful(void)
{
    ft_study study = hopping_chains();
    use_link(&study, FT_LINKS_SHARED, 1e6);
    CHECK_NEAR(forecast_on(&study, 8).high_s, 42, 0.6);
    study.model.sources[FT_FIGURE_BANDWIDTH] = FT_SOURCE_RECORDING;
    CHECK_NEAR(forecast_on(&study, 8).high_s, 52.5, 1);
    study.model.sources[FT_FIGURE_BANDWIDTH] = FT_SOURCE_DEFAULT;
    CHECK_NEAR(forecast_on(&study, 8).high_s, 84, 1.5);
    CHECK_NEAR(forecast_on(&study, 8).low_s, 19, 1);
    ft_study_free(&study);
}

static void shared_cores_raise_only_the_upper_end(void)
{
    ft_study study = hopping_chains();
    use_link(&study, FT_LINKS_MEMORY, 1e8);
    const ft_forecast roomy = forecast_on(&study, 8);
    ft_model_set(&study.model, FT_FIGURE_SHARED_CORES, 1, FT_SOURCE_FLAG);
    const ft_forecast crowded = forecast_on(&study, 8);
    CU_ASSERT(crowded.replay.elapsed_s == roomy.replay.elapsed_s);
    /* On one core, the copies alone take 0.4 s. */
    CU_ASSERT(roomy.high_s < 0.2 && crowded.high_s > 0.4);
    /* Nobody runs so many ranks on one core. */
    CU_ASSERT(forecast_on(&study, 64).high_s < 0.2);
    ft_study_free(&study);
}

/* In each phase, rank 0 sends 100 MB to rank 1. */
static void memory_is_faulted_in_only_once(void)
{
    ft_study study = start_study((sample_shape){
        .ranks = 2, .phases = 10, .fragments = 1, .input_bytes = 100000000, .pinned = true});
    for (uint32_t i = 0; i < study.graph.fragment_count; i++) {
        study.graph.fragments[i].hinted = true;
        study.graph.fragments[i].hint = 1;
    }
    REQUIRE_OK(ft_graph_finish(&study.graph, &error), &error);
    study.graph.has_settings = true;
    use_link(&study, FT_LINKS_MEMORY, 1e9);
    ft_model_set(&study.model, FT_FIGURE_COPY_RATE, 1e8, FT_SOURCE_FLAG);
    CHECK_NEAR(replay(&study, 2, eager(FT_BALANCER_NONE)).elapsed_s, 1 + 9 * 0.1, 0.08);
    ft_study_free(&study);
}

/* One map of items that take 1 ms each, recorded on two ranks. */
static ft_study map_of(uint32_t first_items, uint32_t second_items)
{
    ft_study study = start_study(
        (sample_shape){.ranks = 2, .loaded_ranks = 2, .fragments = second_items > 0 ? 2 : 1});
    study.graph.phases[0].is_map = true;
    for (uint32_t rank = 0; rank < study.graph.fragment_count; rank++) {
        ft_graph_fragment *batch = &study.graph.fragments[rank];
        batch->item_count = rank == 0 ? first_items : second_items;
        batch->duration_s = 0.001 * batch->item_count;
    }
    REQUIRE_OK(ft_graph_finish(&study.graph, &error), &error);
    return study;
}

static void a_map_stays_as_uneven_on_other_rank_counts(void)
{
    ft_study study = map_of(9000, 3000);
    CHECK_NEAR(replay(&study, 1, eager(FT_BALANCER_NONE)).elapsed_s, 12, 0.02);
    CHECK_NEAR(replay(&study, 2, eager(FT_BALANCER_NONE)).elapsed_s, 9, 0.02);
    CHECK_NEAR(replay(&study, 3, eager(FT_BALANCER_NONE)).elapsed_s, 6, 0.02);
    CHECK_NEAR(replay(&study, 8, eager(FT_BALANCER_NONE)).elapsed_s, 2.25, 0.02);
    ft_study_free(&study);
    study = map_of(9000, 0);
    CHECK_NEAR(replay(&study, 8, eager(FT_BALANCER_NONE)).elapsed_s, 9, 0.02);
    ft_study_free(&study);
}

static void absurd_times_are_refused(void)
{
    ft_study study = hopping_chains();
    study.graph.data[0].bytes = UINT64_C(1) << 60;
    use_link(&study, FT_LINKS_SHARED, 1);
    const ft_predict_request request = {
        .ranks = &(int){8}, .rank_count = 1, .settings = eager(FT_BALANCER_NONE).settings};
    ft_predictions predictions;
    CU_ASSERT_EQUAL(ft_predict(&study, &request, &predictions, &error), -1);
    CHECK_CONTAINS(error.message, "decades");
    ft_study_free(&study);
}

static void the_recommended_count_is_the_least_that_is_fast(void)
{
    ft_study study = study_of((sample_shape){.fragments = 400, .width = 8, .duration_s = 1});
    const ft_predict_request request = {.settings = eager(FT_BALANCER_CENTRAL).settings,
                                        .compare = true};
    ft_predictions predictions;
    REQUIRE_OK(ft_predict(&study, &request, &predictions, &error), &error);
    const ft_prediction *advised = &predictions.rows[predictions.recommended];
    CU_ASSERT_EQUAL(advised->ranks, 8);
    CHECK_NEAR(advised->bound_s, 50, 1e-9);
    CHECK_NEAR(advised->compared[2].speedup, 1, 0.001);
    CHECK_NEAR(advised->chosen.efficiency, 400 / advised->chosen.replay.elapsed_s / 8, 1e-9);
    ft_predictions_free(&predictions);
    ft_study_free(&study);
}

UNIT_MAIN(
    UNIT_CASE(balancing_spreads_a_pile_over_ranks_and_workers), UNIT_CASE(costs_add_to_the_time),
    UNIT_CASE(data_waits_for_its_link), UNIT_CASE(without_a_helper_a_busy_rank_is_deaf),
    UNIT_CASE(the_balancer_sees_no_duration_early), UNIT_CASE(a_child_is_spawned_at_its_offset),
    UNIT_CASE(data_of_an_earlier_phase_is_kept_for_its_readers),
    UNIT_CASE(random_replays_keep_to_their_bounds_and_repeat),
    UNIT_CASE(noise_changes_with_the_seed_and_keeps_the_work),
    UNIT_CASE(an_interval_is_as_wide_as_the_model_is_doubtful),
    UNIT_CASE(shared_cores_raise_only_the_upper_end), UNIT_CASE(memory_is_faulted_in_only_once),
    UNIT_CASE(a_map_stays_as_uneven_on_other_rank_counts), UNIT_CASE(absurd_times_are_refused),
    UNIT_CASE(the_recommended_count_is_the_least_that_is_fast))
