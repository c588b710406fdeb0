/* The windowed queries, on runs whose every time is known. */
#include <math.h>

#include "analyzer/browse/balancing.h"
#include "analyzer/browse/folds.h"
#include "analyzer/browse/heat_map.h"
#include "analyzer/browse/histogram.h"
#include "analyzer/browse/history.h"
#include "analyzer/browse/steps.h"
#include "analyzer/browse/story.h"
#include "analyzer/merge/graph_save.h"
#include "analyzer/merge/merge.h"
#include "common/random.h"
#include "tests/support/unit.h"
#include "tests/unit/lopsided_run.h"
#include "tests/unit/sample_graph.h"

#include <sqlite3.h>

#define MS INT64_C(1000000)

static ft_error error;
static ft_profile *profile;
static ft_summary summary;
static ft_browser browser;

static void open_profile(void)
{
    REQUIRE_OK(ft_profile_open("run.db", &profile, &error), &error);
    REQUIRE_OK(ft_summary_compute(profile, NULL, &summary, &error), &error);
    REQUIRE_OK(ft_browser_init(&browser, profile, &summary, &error), &error);
    REQUIRE_OK(ft_browser_load(&browser, FT_NO_DEADLINE, &error), &error);
}

static void close_profile(void)
{
    ft_browser_free(&browser);
    ft_summary_free(&summary);
    ft_profile_close(profile);
}

static void open_lopsided(uint32_t ranks, uint32_t steps)
{
    char folder[32];
    snprintf(folder, sizeof folder, "traces-%u-%u", ranks, steps);
    REQUIRE_OK(lopsided_run_write(folder, ranks, steps, NULL, &error), &error);
    REQUIRE_OK(ft_merge(folder, "run.db", NULL, NULL, &error), &error);
    open_profile();
}

/* Four fragments of 1 s in a chain, on ranks 0, 1, 0 and 1; then the SQL is run on the profile. */
static void save_chain(const char *sql)
{
    const sample_shape shape = {.ranks = 2,
                                .loaded_ranks = 2,
                                .fragments = 4,
                                .width = 1,
                                .duration_s = 1,
                                .output_bytes = 500};
    ft_graph graph;
    REQUIRE_OK(sample_graph_start(&shape, &graph, &error), &error);
    REQUIRE_OK(ft_graph_finish(&graph, &error), &error);
    REQUIRE_OK(ft_graph_save(&graph, NULL, "run.db", &error), &error);
    ft_graph_free(&graph);
    sqlite3 *database = NULL;
    REQUIRE(sqlite3_open("run.db", &database) == SQLITE_OK);
    REQUIRE(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK);
    sqlite3_close(database);
}

static ft_heat_map exact_map(ft_rank_rows rows, ft_time_columns columns)
{
    ft_heat_map map;
    REQUIRE_OK(ft_heat_map_begin(&map, &browser, rows, columns, 1, &error), &error);
    /* A deadline that has passed makes each call stop as early as it can. */
    while (!map.refined) {
        REQUIRE_OK(ft_heat_map_refine(&map, 0, &error), &error);
    }
    return map;
}

static void folds_cover_every_rank_once(void)
{
    for (uint32_t ranks = 1; ranks < 5000; ranks += 1 + ranks / 7) {
        for (uint32_t room = 1; room < 60; room++) {
            ft_rank_rows rows = ft_rank_rows_fit(ranks, room);
            uint32_t covered = 0;
            for (uint32_t row = 0; row < rows.count; row++) {
                REQUIRE(ft_row_first_rank(&rows, row) == covered);
                covered += ft_row_rank_count(&rows, row);
            }
            REQUIRE(covered == ranks && rows.count <= room && (rows.fold == 1) == (ranks <= room));
        }
    }
    CU_ASSERT_EQUAL(ft_rank_rows_fit(4096, 16).fold, 256);
    CU_ASSERT_EQUAL(ft_rank_rows_fit(32, 14).fold, 3);
}

static void heat_map_shows_single_fragments(void)
{
    open_lopsided(2, 10);
    /* From the middle of step 1's computations, in milliseconds. */
    ft_heat_map map = exact_map(ft_rank_rows_fit(2, 2), (ft_time_columns){12 * MS, MS, 10});
    const ft_heat_cell *light = ft_heat_map_lane(&map, 0);
    const ft_heat_cell *heavy = ft_heat_map_lane(&map, 1);
    CHECK_NEAR(light[0].shares[FT_ACTIVITY_USEFUL], 1, 1e-6);
    for (int column = 1; column < 7; column++) {
        CHECK_NEAR(light[column].shares[FT_ACTIVITY_WAITING], 1, 1e-6);
        CHECK_NEAR(heavy[column].shares[FT_ACTIVITY_USEFUL], 1, 1e-6);
        CU_ASSERT(light[column].group == FT_NONE && heavy[column].group != FT_NONE);
    }
    CU_ASSERT(heavy[7].shares[FT_ACTIVITY_USEFUL] == 0 &&
              heavy[7].shares[FT_ACTIVITY_TRANSFER] >= 0.8);
    CU_ASSERT(heavy[0].starts == 0 && heavy[8].starts == 1 && heavy[9].starts == 0);
    ft_heat_map_free(&map);
    close_profile();
}

static int64_t useful_by(uint32_t rank, uint32_t ranks, int64_t time_ns)
{
    int64_t useful_ns = 0;
    for (int step = 0; time_ns > 0; step++) {
        int64_t longest_ns = step == LOPSIDED_WORST_STEP ? 19 * MS : 9 * MS;
        useful_ns += FT_MIN(time_ns, rank + 1 == ranks ? longest_ns : 3 * MS);
        time_ns -= longest_ns + MS;
    }
    return useful_ns;
}

static void check_map(const ft_heat_map *map, uint32_t ranks, double tolerance)
{
    for (uint32_t row = 0; row < map->rows.count; row++) {
        uint32_t count = ft_row_rank_count(&map->rows, row);
        for (uint32_t column = 0; column < map->columns.count; column++) {
            int64_t useful_ns = 0;
            for (uint32_t i = 0; i < count; i++) {
                uint32_t rank = ft_row_first_rank(&map->rows, row) + i;
                useful_ns += useful_by(rank, ranks, ft_column_start_ns(&map->columns, column + 1)) -
                             useful_by(rank, ranks, ft_column_start_ns(&map->columns, column));
            }
            CHECK_NEAR(ft_heat_map_lane(map, row)[column].shares[FT_ACTIVITY_USEFUL],
                       (double)useful_ns / count / (double)map->columns.width_ns, tolerance);
        }
    }
}

static void heat_map_is_exact_in_any_window(void)
{
    enum {
        RANKS = 7
    };
    open_lopsided(RANKS, 40);
    ft_random random = {6};
    for (int trial = 0; trial < 100; trial++) {
        ft_rank_rows rows = ft_rank_rows_from((uint32_t)ft_random_below(&random, RANKS),
                                              1 + (uint32_t)ft_random_below(&random, 4), 3, RANKS);
        ft_time_columns columns = {
            (int64_t)ft_random_below(&random, 200 * MS),
            1 + (int64_t)ft_random_below(&random, UINT64_C(1) << (trial % 24)), 20};
        ft_heat_map map = exact_map(rows, columns);
        check_map(&map, RANKS, 1e-4);
        ft_heat_map_free(&map);
    }
    close_profile();
}

static void a_long_run_is_drawn_from_its_bins(void)
{
    open_lopsided(2, 4000);
    ft_heat_map map;
    REQUIRE_OK(ft_heat_map_begin(&map, &browser, ft_rank_rows_fit(2, 2),
                                 ft_time_columns_fit(0, 39000 * MS, 77), 1, &error),
               &error);
    CU_ASSERT(map.refined);
    check_map(&map, 2, 0.01);
    ft_heat_map_free(&map);
    close_profile();
}

static void leads_from_a_wait_to_its_cause(void)
{
    open_lopsided(3, 10);
    const ft_summary_span *worst = ft_step_next_worst(&summary, FT_NONE, NULL);
    REQUIRE(worst && worst->id == LOPSIDED_WORST_STEP && worst == ft_step_at(&summary, 40 * MS));
    CHECK_NEAR(ft_step_loss_s(worst), 0.019 - 0.025 / 3, 1e-9);
    CU_ASSERT_PTR_NULL(ft_step_next_worst(&summary, 0, NULL));
    int visited = 0;
    for (const ft_summary_span *step = worst; step; step = ft_step_next_worst(&summary, 2, step)) {
        visited++;
    }
    CU_ASSERT_EQUAL(visited, 10);
    ft_summary limited = summary;
    limited.summarized_from_s = 0.035;
    CU_ASSERT(ft_step_next_worst(&limited, FT_NONE, NULL)->id < LOPSIDED_WORST_STEP);

    ft_stretch waiter;
    ft_stretch found;
    REQUIRE_OK(ft_stretch_find(&browser, 0, FT_NONE, 40 * MS, FT_SEEK_AT, &waiter, &error), &error);
    REQUIRE(waiter.found && waiter.start_ns == 30 * MS && waiter.cause_rank == 2);
    CHECK_TEXT(waiter.call, "MPI_Allreduce");
    CU_ASSERT(waiter.wait_kind == FT_WAIT_COLLECTIVE &&
              waiter.time_ns[FT_ACTIVITY_WAITING] == 16 * MS);
    REQUIRE_OK(ft_stretch_cause(&browser, &waiter, &found, &error), &error);
    CU_ASSERT(found.rank == 2 && found.time_ns[FT_ACTIVITY_USEFUL] == 19 * MS);
    REQUIRE_OK(ft_stretch_longest(&browser, 2, 0, INT64_MAX, NULL, &found, &error), &error);
    CU_ASSERT_EQUAL(found.start_ns, 30 * MS);
    REQUIRE_OK(ft_stretch_find(&browser, 0, 0, 30 * MS, FT_SEEK_NEXT, &found, &error), &error);
    CU_ASSERT_EQUAL(found.start_ns, 50 * MS);
    REQUIRE_OK(ft_stretch_find(&browser, 0, 0, 0, FT_SEEK_PREVIOUS, &found, &error), &error);
    CU_ASSERT_FALSE(found.found);

    double shares[2];
    ft_steps_loss_shares(&summary, &(ft_time_columns){60 * MS, 10 * MS, 2}, shares);
    CHECK_NEAR(shares[1], 0.4, 1e-6);
    close_profile();
}

static void folds_bars_traffic_and_durations(void)
{
    open_lopsided(5, 10);
    ft_rank_rows rows = ft_rank_rows_from(0, 3, 2, 5);
    ft_rank_bar bar = ft_fold_rank_bar(&summary, &rows, 1);
    CHECK_NEAR(bar.time_s[FT_ACTIVITY_USEFUL], (0.030 + 0.100) / 2, 1e-9);
    CU_ASSERT_EQUAL(bar.heaviest_rank, 4);

    ft_traffic_matrix matrix;
    REQUIRE_OK(ft_fold_traffic(&summary, rows, rows, &matrix, &error), &error);
    const double expected[2][2] = {{30000, 30000}, {50000, 40000}};
    for (uint32_t cell = 0; cell < 4; cell++) {
        CHECK_NEAR(ft_traffic_between(&matrix, cell / 2, cell % 2)->amounts[FT_TRAFFIC_BYTES],
                   expected[cell / 2][cell % 2], 0);
    }
    CHECK_NEAR(matrix.sent[0].amounts[FT_TRAFFIC_MESSAGES], 30, 0);
    CHECK_NEAR(matrix.received[0].amounts[FT_TRAFFIC_BYTES], 80000, 0);
    ft_traffic_matrix_free(&matrix);
    const ft_summary_traffic *pairs[2];
    REQUIRE(ft_busiest_pairs(&summary, FT_TRAFFIC_BYTES, pairs, 2) == 2);
    CU_ASSERT(pairs[0]->from == 4 && pairs[1]->from == 3 && ft_busiest_receiver(&summary, 4) == 0);

    /* Step 0 follows MPI_Init, and so is of another group. */
    const ft_summary_group *group = &summary.groups[0];
    CHECK_NEAR(ft_fold_group_bar(group, &rows, 1).heaviest->total_s, 0.091, 1e-9);
    for (size_t room = 1; room < 40; room++) {
        ft_histogram histogram;
        REQUIRE_OK(ft_histogram_read(&browser, group, room, &histogram, &error), &error);
        REQUIRE(histogram.count >= 1 && histogram.count <= room);
        uint64_t so_far = 0;
        for (size_t i = 0; i < histogram.count; i++) {
            double to_s = histogram.bars[i].to_s;
            so_far += histogram.bars[i].fragments;
            CU_ASSERT_EQUAL(so_far, to_s < 0.009 ? 36 : to_s < 0.0189 ? 44 : 45);
        }
    }
    close_profile();
}

static void tells_why_a_fragment_waited(void)
{
    save_chain("UPDATE fragments SET start_ns = start_ns + 500000000 WHERE id = 1;"
               "DELETE FROM transfers; INSERT INTO transfers SELECT 0, 'data', 0, 1, 500,"
               " 1000000000, 1200000000, NULL, id FROM data WHERE producer = 0");
    open_profile();
    ft_story story;
    REQUIRE_OK(ft_story_read(&browser, 1, &story, &error), &error);
    CU_ASSERT(story.spawned_ns == 0 && story.critical && story.input_count == 1);
    CU_ASSERT(story.inputs[0].bytes == 500 && story.inputs[0].producer.rank == 0);
    CU_ASSERT(story.inputs[0].written_ns == 1000 * MS && story.ready_ns == 1200 * MS);
    REQUIRE_OK(ft_story_read(&browser, 0, &story, &error), &error);
    CU_ASSERT(story.ready_ns == story.spawned_ns && story.output_count == 1);
    CU_ASSERT_EQUAL(ft_path_neighbour(&browser, 500 * MS, true)->fragment, 1);
    CU_ASSERT_PTR_NULL(ft_path_neighbour(&browser, 500 * MS, false));
    close_profile();
}

/* It was ready once its input had come to rank 1; a later copy on rank 0 did not hold it up. */
static void tells_a_migration_from_a_wait_for_inputs(void)
{
    save_chain("UPDATE fragments SET start_ns = 2900000000, birth_rank = 1, migrations = 1"
               " WHERE id = 2; DELETE FROM transfers;"
               "INSERT INTO transfers VALUES (0, 'migration', 1, 0, 8, 1, 2500000000, 2, NULL);"
               "INSERT INTO transfers SELECT 1, 'data', 1, 0, 500, 2, 2700000000, NULL, id"
               " FROM data WHERE producer = 1");
    open_profile();
    ft_story story;
    REQUIRE_OK(ft_story_read(&browser, 2, &story, &error), &error);
    CU_ASSERT(story.ready_ns == 2000 * MS && story.arrived_ns == 2500 * MS);
    CU_ASSERT_EQUAL(story.inputs[0].producer.id, 1);
    close_profile();
}

static void marks_migrations_and_the_critical_path(void)
{
    save_chain("DELETE FROM transfers;"
               "INSERT INTO transfers VALUES (0, 'migration', 0, 1, 8, 100, 2500000000, 3, NULL)");
    open_profile();
    ft_heat_map map = exact_map(ft_rank_rows_fit(2, 2), (ft_time_columns){0, 1000 * MS, 4});
    const unsigned expected[2][4] = {{FT_MARK_CRITICAL | FT_MARK_DEPARTURE, 0, FT_MARK_CRITICAL, 0},
                                     {0, FT_MARK_CRITICAL, FT_MARK_ARRIVAL, FT_MARK_CRITICAL}};
    for (uint32_t cell = 0; cell < 8; cell++) {
        CU_ASSERT_EQUAL(ft_heat_map_lane(&map, cell / 4)[cell % 4].marks,
                        expected[cell / 4][cell % 4]);
    }
    ft_heat_map_free(&map);
    close_profile();
}

static void charts_loads_and_gathers_refusals(void)
{
    save_chain(
        "UPDATE run SET summarized_from_ns = 40;"
        "INSERT INTO load_reports VALUES (0, 0, 0, 4, 1), (1, 10, 1, 1, 1), (2, 25, 0, 2, 1);"
        "INSERT INTO decisions VALUES (0, 1, 0, 0, 'low', 0, 1, 0, 4, 1, 5),"
        " (1, 12, 0, 0, 'low', 0, 1, 0, 4, 1, 5), (2, 31, 0, 1, 'moved', 0, 1, 1, 4, 1, 5)");
    open_profile();
    REQUIRE(browser.decisions.count == 2);
    CU_ASSERT(browser.decisions.items[0].count == 2 && browser.decisions.items[0].last_ns == 12);
    ft_rank_rows rows = ft_rank_rows_fit(2, 2);
    ft_load_chart chart;
    REQUIRE_OK(ft_load_chart_compute(&browser, &rows, &(ft_time_columns){0, 10, 5}, &chart, &error),
               &error);
    const float expected[] = {4, 4, 4, 2, 0, 0, 1, 1, 1, 0};
    for (size_t cell = 0; cell < FT_COUNT_OF(expected); cell++) {
        CHECK_NEAR(chart.loads_s[cell], expected[cell], 0);
    }
    CU_ASSERT(chart.decisions[1].refused && !chart.decisions[2].refused &&
              chart.decisions[3].moved);
    ft_load_chart_free(&chart);
    close_profile();
}

static void refuses_corrupt_rows(void)
{
    static const char *const DAMAGE[] = {
        "UPDATE activity SET bin = bin + 100000000",
        "INSERT INTO load_reports VALUES (0, 0, 2, 4, 1)",
        "INSERT INTO decisions VALUES (0, -1, 0, 0, 'low', 0, 1, 0, 4, 1, 5)",
        "INSERT INTO transfers VALUES (99, 'migration', 0, 9, 8, 1, 2, NULL, NULL)"};
    for (size_t i = 0; i < FT_COUNT_OF(DAMAGE); i++) {
        save_chain(DAMAGE[i]);
        REQUIRE_OK(ft_profile_open("run.db", &profile, &error), &error);
        REQUIRE_OK(ft_summary_compute(profile, NULL, &summary, &error), &error);
        REQUIRE_OK(ft_browser_init(&browser, profile, &summary, &error), &error);
        CU_ASSERT_EQUAL(ft_browser_load(&browser, FT_NO_DEADLINE, &error), -1);
        CHECK_CONTAINS(error.message, "run.db");
        close_profile();
    }
}

static void history_forgets_slots_but_not_totals(void)
{
    static ft_history history;
    ft_history_add(&history, 0, FT_HISTORY_SLOT_NS * 3 / 2, 1, 1);
    ft_history_add(&history, FT_HISTORY_SLOT_NS * 3 / 2, FT_HISTORY_SLOT_NS * 2, 0, 1);
    CHECK_NEAR(ft_useful_share(ft_history_slot(&history, 1)), 0.5, 1e-9);
    CU_ASSERT(isnan(ft_useful_share(ft_history_slot(&history, 2))));
    ft_history_add(&history, FT_HISTORY_SLOT_NS * 2, FT_HISTORY_SLOT_NS * 1500, 0, 1);
    CU_ASSERT(isnan(ft_useful_share(ft_history_slot(&history, 1))));
    CHECK_NEAR(ft_useful_share(ft_history_slot(&history, 1 + 3 * FT_HISTORY_SLOTS)), 0, 0);
    CHECK_NEAR(ft_useful_share(history.total), 0.001, 1e-9);
}

UNIT_MAIN(UNIT_CASE(folds_cover_every_rank_once), UNIT_CASE(heat_map_shows_single_fragments),
          UNIT_CASE(heat_map_is_exact_in_any_window), UNIT_CASE(a_long_run_is_drawn_from_its_bins),
          UNIT_CASE(leads_from_a_wait_to_its_cause), UNIT_CASE(folds_bars_traffic_and_durations),
          UNIT_CASE(tells_why_a_fragment_waited),
          UNIT_CASE(tells_a_migration_from_a_wait_for_inputs),
          UNIT_CASE(marks_migrations_and_the_critical_path),
          UNIT_CASE(charts_loads_and_gathers_refusals), UNIT_CASE(refuses_corrupt_rows),
          UNIT_CASE(history_forgets_slots_but_not_totals))
