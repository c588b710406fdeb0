/* Graphs on their way through a profile, and profiles that must be refused. */
#include "analyzer/graph/graph.h"
#include "analyzer/merge/graph_save.h"
#include "analyzer/merge/open.h"
#include "analyzer/report/report.h"
#include "tests/support/unit.h"
#include "tests/unit/synthetic_run.h"

#include <math.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Fragment 0 (2 s) spawns 1 (4 s) after 0.5 s; 2 (1 s) reads what both wrote. In a later phase, 3
 * (3 s) reads what 0 wrote. */
static ft_graph small_graph(void)
{
    const double durations_s[] = {2, 4, 1, 3};
    ft_graph graph;
    ft_graph_init(&graph, 2);
    int failures = ft_graph_add_group(&graph, "evil\033[2J\xff", NULL, NULL);
    failures |= ft_graph_add_phase(&graph, &(ft_graph_phase){.label = 2}, NULL, NULL);
    failures |= ft_graph_add_phase(&graph, &(ft_graph_phase){.label = 52}, NULL, NULL);
    for (uint32_t index = 0; index < 4; index++) {
        ft_graph_fragment fragment = {.label = UINT64_MAX - index,
                                      .duration_s = durations_s[index],
                                      .phase = index / 3,
                                      .spawner = index == 1 ? 0 : FT_NONE,
                                      .spawn_offset_s = index == 1 ? 0.5 : 0,
                                      .run_rank = index == 1,
                                      .hinted = index == 2,
                                      .hint = -7};
        ft_graph_data data = {.bytes = UINT64_C(1) << 40, .producer = index};
        failures |= ft_graph_add_fragment(&graph, &fragment, NULL, NULL) |
                    ft_graph_add_data(&graph, &data, NULL, NULL);
    }
    failures |= ft_graph_add_input(&graph, 2, 1, NULL);
    failures |= ft_graph_add_input(&graph, 3, 0, NULL);
    failures |= ft_graph_add_input(&graph, 2, 0, NULL);
    REQUIRE(failures == 0);
    return graph;
}

static void save_small_graph(void)
{
    ft_error error;
    ft_graph graph = small_graph();
    const ft_graph_traffic traffic[] = {{0, 1, 2, 30}, {0, 1, 1, 5}};
    REQUIRE_OK(ft_graph_finish(&graph, &error), &error);
    REQUIRE_OK(ft_graph_save(&graph,
                             &(ft_graph_save_options){.traffic = traffic, .traffic_count = 2},
                             "run.db", &error),
               &error);
    ft_graph_free(&graph);
}

/* Gives the message of the first step that fails, or "". */
static const char *read_all(const char *path, ft_graph *kept)
{
    static ft_error error;
    ft_profile *profile = NULL;
    ft_summary summary = {0};
    ft_graph graph = {0};
    error.message[0] = '\0';
    if (ft_open_run(path, &profile, &error) == 0 &&
        ft_summary_compute(profile, NULL, &summary, &error) == 0) {
        json_object *json = ft_report_json(&summary);
        CU_ASSERT_PTR_NOT_NULL(json);
        json_object_put(json);
        ft_summary_free(&summary);
        if (ft_summary_compute(profile, &(ft_window){0, 6}, &summary, &error) == 0) {
            ft_summary_free(&summary);
            (void)ft_graph_load(profile, kept ? kept : &graph, &error);
        }
    }
    ft_graph_free(&graph);
    ft_profile_close(profile);
    return error.message;
}

static void a_graph_comes_back_as_it_was_saved(void)
{
    save_small_graph();
    ft_graph graph = {0};
    CHECK_TEXT(read_all("run.db", &graph), "");
    REQUIRE(graph.fragment_count == 4 && graph.critical_path_length == 4);
    CHECK_NEAR(graph.critical_path_s, 0.5 + 4 + 1 + 3, 1e-9);
    CHECK_NEAR(graph.fragments[2].start_s, 4.5, 1e-9);
    CU_ASSERT(graph.fragments[2].label == UINT64_MAX - 2 && graph.fragments[2].hint == -7 &&
              !graph.fragments[1].hinted);
    CU_ASSERT(graph.inputs[0] == 1 && graph.inputs[1] == 0 && graph.data[0].readers == 2);
    CU_ASSERT(graph.data[0].kept && !graph.data[1].kept &&
              graph.data[1].bytes == UINT64_C(1) << 40);
    ft_graph_free(&graph);

    ft_summary summary = synthetic_summarize(NULL);
    CHECK_NEAR(summary.elapsed_s, 8.5, 1e-9);
    REQUIRE(summary.phase_count == 2 && summary.traffic_count == 1);
    CU_ASSERT(summary.phases[1].id == 52 && summary.traffic[0].bytes == 35);
    CHECK_NEAR(summary.phases[0].imbalance, 4 / 3.5 - 1, 1e-9);
    CHECK_NEAR(summary.recoverable_s, 0.5 + 1.5, 1e-9);
    ft_summary_free(&summary);
}

static void check_refused(ft_graph *graph, const char *message)
{
    ft_error error = {""};
    CU_ASSERT_EQUAL(ft_graph_finish(graph, &error), -1);
    CHECK_CONTAINS(error.message, message);
    ft_graph_free(graph);
}

static void impossible_graphs_are_refused(void)
{
    const double bad_times_s[] = {NAN, -1, INFINITY};
    for (size_t index = 0; index < FT_COUNT_OF(bad_times_s); index++) {
        ft_graph graph = small_graph();
        graph.fragments[1].duration_s = bad_times_s[index];
        check_refused(&graph, "negative, not a number");
    }
    ft_graph graph = small_graph();
    REQUIRE(ft_graph_add_input(&graph, 0, 2, NULL) == 0);
    check_refused(&graph, "cycle");
    graph = small_graph();
    REQUIRE(ft_graph_add_input(&graph, 0, 3, NULL) == 0);
    check_refused(&graph, "later phase");
    graph = small_graph();
    graph.ranks = 1;
    check_refused(&graph, "on a rank");
}

static void foreign_files_are_refused(void)
{
    CHECK_CONTAINS(read_all("absent.db", NULL), "absent.db: no such file");
    unit_write_file("empty.db", "");
    CHECK_CONTAINS(read_all("empty.db", NULL), "it is empty");
    unit_write_file("notes.db", "some notes\n");
    CHECK_CONTAINS(read_all("notes.db", NULL), "not a fragtune profile");
    REQUIRE(mkfifo("pipe.db", 0600) == 0 && mkdir("folder", 0700) == 0);
    CHECK_CONTAINS(read_all("pipe.db", NULL), "regular file");
    CHECK_CONTAINS(read_all("folder", NULL), "holds no traces");
    save_small_graph();
    REQUIRE(link("run.db", "file:a b?mode=rw#%41.db") == 0);
    CHECK_TEXT(read_all("file:a b?mode=rw#%41.db", NULL), "");
    REQUIRE(truncate("run.db", 20000) == 0);
    CHECK_CONTAINS(read_all("run.db", NULL), "corrupt");
}

static void altered_profiles_are_refused(void)
{
    static const struct {
        const char *change;
        const char *message;
    } cases[] = {
        {"PRAGMA application_id = 7", "another program's database"},
        {"PRAGMA user_version = 99", "use a newer fragtune"},
        {"DROP TABLE causes", "causes is missing"},
        {"DELETE FROM run", "describes no run"},
#if SQLITE_VERSION_NUMBER >= 3031000
        {"ALTER TABLE run ADD COLUMN more AS (zeroblob(1e9))", "run is missing or altered"},
#endif
        {"UPDATE run SET ranks = 1000000", "impossible value of ranks"},
        {"UPDATE groups SET id = 2000000000 WHERE id = 0", "impossible value of groups.id"},
        {"UPDATE traffic SET to_rank = 2", "impossible value of to_rank"},
        {"UPDATE group_totals SET group_id = 9", "impossible value of group_id"},
        {"UPDATE loads SET max_ns = 9e999", "impossible value of max_ns"},
        {"UPDATE ranks SET width = 0", "impossible value of width"},
        {"UPDATE timeline SET useful_ns = -1", "impossible value of useful_ns"},
        {"UPDATE fragments SET duration_ns = 'NaN'", "impossible value of duration_ns"},
        {"UPDATE fragments SET spawner = 2 WHERE id = 0", "cycle"},
        {"UPDATE inputs SET data = 4", "impossible value of data"},
        {"ALTER TABLE ranks ADD COLUMN added_later TEXT", ""},
    };
    for (size_t index = 0; index < FT_COUNT_OF(cases); index++) {
        save_small_graph();
        synthetic_query(cases[index].change);
        const char *message = read_all("run.db", NULL);
        CHECK_CONTAINS(message, cases[index].message);
        CU_ASSERT_EQUAL(message[0] == '\0', cases[index].message[0] == '\0');
    }
    save_small_graph();
    synthetic_query("DROP TABLE notes");
    synthetic_query("CREATE VIEW notes AS WITH RECURSIVE endless(text) AS (SELECT 1 UNION ALL "
                    "SELECT text FROM endless) SELECT text FROM endless");
    CHECK_CONTAINS(read_all("run.db", NULL), "corrupt");
}

static void names_stay_text_in_the_report(void)
{
    save_small_graph();
    ft_summary summary = synthetic_summarize(NULL);
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    REQUIRE(stream);
    ft_report_text(stream, &summary, true);
    REQUIRE(fclose(stream) == 0);
    CHECK_CONTAINS(text, "evil?[2J?");
    CU_ASSERT_PTR_NULL(strpbrk(text, "\033\xff"));
    free(text);
    ft_summary_free(&summary);
}

UNIT_MAIN(UNIT_CASE(a_graph_comes_back_as_it_was_saved), UNIT_CASE(impossible_graphs_are_refused),
          UNIT_CASE(foreign_files_are_refused), UNIT_CASE(altered_profiles_are_refused),
          UNIT_CASE(names_stay_text_in_the_report))
