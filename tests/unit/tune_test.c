#include "tests/support/unit.h"
#include "tests/unit/sample_graph.h"
#include "tuner/tune/verify.h"

#include <math.h>

static ft_error error;

static ft_study study_of(sample_shape shape)
{
    ft_study study = {.model = ft_model_default()};
    REQUIRE_OK(sample_graph_start(&shape, &study.graph, &error), &error);
    REQUIRE_OK(ft_graph_finish(&study.graph, &error), &error);
    return study;
}

/* Frees the study. */
static ft_tuning tune(ft_study study)
{
    ft_tuning tuning;
    REQUIRE_OK(ft_tune(&study, 1, &(ft_tune_request){0}, &tuning, &error), &error);
    ft_study_free(&study);
    return tuning;
}

static const sample_shape SHORT_PILE = {.ranks = 4, .fragments = 100, .duration_s = 0.01};

static void auto_is_kept_where_the_studys_settings_do_nothing(void)
{
    const ft_tuning tuning = tune(study_of(SHORT_PILE));
    CU_ASSERT_EQUAL(tuning.verdict, FT_TUNE_DEFAULTS);
    CHECK_NEAR(tuning.study.elapsed_s, 1, 0.03);
    CHECK_NEAR(tuning.baseline.elapsed_s, 0.27, 0.02);
    CU_ASSERT(ft_tune_same_settings(&tuning.best.settings, &tuning.baseline.settings));
    CU_ASSERT(tuning.best.spread_s > 0);

    const ft_tuning again = tune(study_of(SHORT_PILE));
    CU_ASSERT(ft_tune_same_settings(&tuning.best.settings, &again.best.settings));
    CU_ASSERT(tuning.best.elapsed_s == again.best.elapsed_s);

    ft_settings saved = ft_settings_default();
    REQUIRE_OK(
        ft_tune_save(&tuning, &tuning.best.settings, "a\nFRAGTUNE_WORKERS=9", "tuned.conf", &error),
        &error);
    REQUIRE_OK(ft_settings_read(&saved, "tuned.conf", &error), &error);
    CU_ASSERT(ft_tune_same_settings(&saved, &tuning.best.settings));
    CU_ASSERT_EQUAL(saved.workers, 1);
}

static void check_verdict(ft_study study, ft_tune_verdict verdict, const char *words)
{
    const ft_tuning tuning = tune(study);
    char text[FT_TUNE_TEXT_CAPACITY];
    CHECK_TEXT(ft_tune_verdict_name(tuning.verdict), ft_tune_verdict_name(verdict));
    CHECK_CONTAINS(ft_tuning_describe(&tuning, text), words);
    CU_ASSERT(ft_tune_same_settings(&tuning.best.settings, &tuning.baseline.settings));
}

static void it_says_why_there_is_nothing_to_win(void)
{
    check_verdict(study_of((sample_shape){.ranks = 2, .fragments = 300, .duration_s = 1}),
                  FT_TUNE_DEFAULTS, "Keep auto");
    check_verdict(
        study_of((sample_shape){.ranks = 2, .loaded_ranks = 2, .fragments = 60, .duration_s = 1}),
        FT_TUNE_EVEN, "even already");
    check_verdict(
        study_of((sample_shape){.ranks = 4, .fragments = 20, .width = 1, .duration_s = 1}),
        FT_TUNE_CRITICAL_PATH, "chain");
    check_verdict(
        study_of((sample_shape){.ranks = 4, .fragments = 20, .duration_s = 1, .pinned = true}),
        FT_TUNE_PINNED, "pinned");

    ft_study heavy = study_of(
        (sample_shape){.ranks = 4, .fragments = 40, .duration_s = 0.01, .input_bytes = 1000000});
    ft_model_set(&heavy.model, FT_FIGURE_LINKS, FT_LINKS_SHARED, FT_SOURCE_FLAG);
    ft_model_set(&heavy.model, FT_FIGURE_BANDWIDTH, 1e6, FT_SOURCE_FLAG);
    check_verdict(heavy, FT_TUNE_TRANSFER, "data takes");

    ft_study serial =
        study_of((sample_shape){.ranks = 2, .phases = 2, .fragments = 9, .duration_s = 0.1});
    ft_graph_stay_of(&serial.graph, 1, 0)->program_s = 1000;
    check_verdict(serial, FT_TUNE_PROGRAM, "outside fragments");
}

static void one_rank_is_tuned_for_only_on_request(void)
{
    ft_study study = study_of((sample_shape){.fragments = 80, .width = 4, .duration_s = 1});
    ft_tuning tuning;
    REQUIRE_OK(ft_tune(&study, 1, &(ft_tune_request){.ranks = 1}, &tuning, &error), &error);
    CU_ASSERT_EQUAL(tuning.verdict, FT_TUNE_ONE_RANK);
    CHECK_NEAR(tuning.baseline.elapsed_s, 80, 0.001);
    CU_ASSERT_EQUAL(tune(study).ranks, 4);
}

static void the_grid_follows_the_profile(void)
{
    const ft_settings defaults = ft_settings_study();
    for (int decade = -6; decade <= 4; decade++) {
        ft_study study = study_of((sample_shape){.fragments = 300, .duration_s = pow(10, decade)});
        ft_landscape landscape;
        ft_landscape_init(&landscape, &study.graph, &defaults);
        CU_ASSERT(landscape.thresholds_s[0] == 0);
        CU_ASSERT(landscape.thresholds_s[1] <= 1.001 * pow(10, decade));
        CHECK_NEAR(landscape.thresholds_s[FT_LANDSCAPE_THRESHOLDS - 1] / pow(10, decade), 500,
                   1e-6);
        for (size_t cell = 0; cell < FT_LANDSCAPE_CELLS; cell++) {
            const ft_landscape_index place = ft_landscape_place(cell);
            const ft_settings settings = ft_landscape_settings(&landscape, place);
            const ft_landscape_index found = ft_landscape_nearest(&landscape, &settings);
            CU_ASSERT(found.plan == place.plan && found.threshold == place.threshold &&
                      found.ratio == place.ratio);
        }
        ft_study_free(&study);
    }
}

static void the_middle_of_a_plain_beats_a_lucky_pit(void)
{
    ft_landscape landscape = {0};
    for (size_t threshold = 0; threshold < FT_LANDSCAPE_THRESHOLDS; threshold++) {
        for (size_t ratio = 0; ratio < FT_LANDSCAPE_RATIOS; ratio++) {
            bool on_plain = threshold >= 1 && threshold <= 3 && ratio >= 2 && ratio <= 4;
            landscape.cells[0][threshold][ratio].elapsed_s = on_plain ? 1 : 2;
        }
    }
    landscape.cells[0][6][0].elapsed_s = 0.99;
    const ft_landscape_index safest = ft_landscape_safest(&landscape, 0);
    CU_ASSERT_EQUAL(safest.threshold, 2);
    CU_ASSERT_EQUAL(safest.ratio, 3);
}

static void a_coarse_grid_is_filled_in_but_never_guessed_from(void)
{
    ft_landscape landscape = {0};
    for (size_t cell = 0; cell < FT_LANDSCAPE_CELLS; cell++) {
        const ft_landscape_index place = ft_landscape_place(cell);
        if (ft_landscape_is_coarse(place)) {
            landscape.cells[place.plan][place.threshold][place.ratio].elapsed_s =
                (double)(1000 + place.threshold + 10 * place.ratio);
        }
    }
    ft_landscape_interpolate(&landscape);
    for (size_t cell = 0; cell < FT_LANDSCAPE_CELLS; cell++) {
        const ft_landscape_index place = ft_landscape_place(cell);
        const ft_landscape_cell *filled = ft_landscape_at(&landscape, place);
        CHECK_NEAR(filled->elapsed_s, (double)(1000 + place.threshold + 10 * place.ratio), 1e-9);
        CU_ASSERT(filled->done && filled->interpolated != ft_landscape_is_coarse(place));
    }
    CU_ASSERT(ft_landscape_is_coarse(ft_landscape_safest(&landscape, 1)));
}

typedef struct {
    atomic_bool cancel;
    size_t cells;
    double share_done;
    bool went_back;
} watcher;

static void cancel_after_ten_cells(void *context, const ft_landscape *landscape, double share_done)
{
    watcher *self = context;
    self->cells = 0;
    for (size_t cell = 0; cell < FT_LANDSCAPE_CELLS; cell++) {
        self->cells += ft_landscape_at(landscape, ft_landscape_place(cell))->done;
    }
    self->went_back |= share_done < self->share_done;
    self->share_done = share_done;
    self->cancel = self->cells >= 10;
}

static void it_reports_cell_by_cell_and_can_be_cancelled(void)
{
    ft_study study = study_of(SHORT_PILE);
    watcher seen = {0};
    const ft_tune_request request = {
        .observer = cancel_after_ten_cells, .context = &seen, .cancel = &seen.cancel};
    ft_tuning tuning;
    CU_ASSERT_EQUAL(ft_tune(&study, 1, &request, &tuning, &error), -1);
    CU_ASSERT(seen.cells == 10 || seen.cells == 11);
    CU_ASSERT(seen.share_done > 0 && !seen.went_back);
    ft_study_free(&study);
}

/* The defaults take 10 s, and the finalists the round's entry of `context`. */
static int look_up_time(void *context, size_t candidate, size_t round, double limit_s,
                        ft_measurement *measurement, ft_error *failure)
{
    (void)limit_s;
    (void)failure;
    const double *times_s = context;
    *measurement = (ft_measurement){.elapsed_s = candidate == 0 ? 10 : times_s[round]};
    return 0;
}

static void check_verification(ft_tuning tuning, void *times_s, bool keeps_tuned, const char *words)
{
    const ft_compare_options runs = {.rounds = 3, .measure = look_up_time, .context = times_s};
    ft_verification verification;
    char text[FT_TUNE_TEXT_CAPACITY];
    REQUIRE_OK(ft_verify(&tuning, runs, &verification, &error), &error);
    CU_ASSERT_EQUAL(ft_tune_same_settings(&tuning.best.settings, &tuning.baseline.settings),
                    !keeps_tuned);
    CU_ASSERT_EQUAL(tuning.verdict, keeps_tuned ? FT_TUNE_TUNED : FT_TUNE_DEFAULTS);
    CHECK_CONTAINS(ft_verification_describe(&verification, text), words);
}

static void real_runs_have_the_last_word(void)
{
    ft_tuning tuning = tune(study_of(SHORT_PILE));
    tuning.best = tuning.finalists[0];
    tuning.verdict = FT_TUNE_TUNED;
    check_verification(tuning, (double[]){5, 5, 5}, true, "saved 50.0%");
    check_verification(tuning, (double[]){6, 11, 9}, true, "too little to be sure");
    check_verification(tuning, (double[]){11, 11, 12}, false, "Keep auto");
}

UNIT_MAIN(UNIT_CASE(auto_is_kept_where_the_studys_settings_do_nothing),
          UNIT_CASE(it_says_why_there_is_nothing_to_win),
          UNIT_CASE(one_rank_is_tuned_for_only_on_request), UNIT_CASE(the_grid_follows_the_profile),
          UNIT_CASE(the_middle_of_a_plain_beats_a_lucky_pit),
          UNIT_CASE(a_coarse_grid_is_filled_in_but_never_guessed_from),
          UNIT_CASE(it_reports_cell_by_cell_and_can_be_cancelled),
          UNIT_CASE(real_runs_have_the_last_word))
