/* Regions, counters, traces that are cut short or only summed, and the runtime's events. */
#include "analyzer/graph/graph.h"
#include "analyzer/merge/merge.h"
#include "common/random.h"
#include "tests/support/unit.h"
#include "tests/unit/synthetic_run.h"
#include "trace/events.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static ft_graph load_graph(void)
{
    ft_error error;
    ft_profile *profile = NULL;
    ft_graph graph;
    REQUIRE_OK(ft_profile_open("run.db", &profile, &error), &error);
    REQUIRE_OK(ft_graph_load(profile, &graph, &error), &error);
    ft_profile_close(profile);
    return graph;
}

static void mark(synthetic_run *run, uint32_t rank, ft_record_kind kind, uint32_t name,
                 int64_t item)
{
    synthetic_record(run, rank, (ft_trace_record){kind, .mark = {1, name, item}}, 0);
}

/* In each phase, region a holds the items' regions b, and a barrier. Each b holds a c. */
static void write_annotated_run(void)
{
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    for (int phase = 0; phase < 3; phase++) {
        for (uint32_t rank = 0; rank < 2; rank++) {
            mark(&run, rank, FT_RECORD_REGION_BEGIN, SYNTHETIC_A, -1);
            for (uint32_t item = rank; item < 1 + 3 * rank; item++) {
                mark(&run, rank, FT_RECORD_REGION_BEGIN, SYNTHETIC_B, item);
                synthetic_work(&run, rank, 2 * MS);
                synthetic_region(&run, rank, SYNTHETIC_C, item, MS);
                mark(&run, rank, FT_RECORD_REGION_END, 0, 0);
            }
        }
        synthetic_collective(&run, FT_MPI_Barrier, 0);
        for (uint32_t rank = 0; rank < 2; rank++) {
            mark(&run, rank, FT_RECORD_REGION_END, 0, 0);
            mark(&run, rank, FT_RECORD_PHASE_END, 0, 0);
        }
    }
    synthetic_end(&run, true);
}

static void nested_regions_count_once(void)
{
    write_annotated_run();
    ft_summary summary = synthetic_merge("traces");
    CU_ASSERT_EQUAL(summary.kind, FT_PROGRAM_ANNOTATED);
    CHECK_NEAR(summary.work_s, 0.036, 1e-9);
    CHECK_NEAR((double)summary.fragments, 6 + 12 + 12, 0);
    REQUIRE(summary.phase_count == 3);
    CHECK_NEAR(summary.phases[2].imbalance, 0.5, 1e-9);
    CHECK_TEXT(summary.groups[0].name, "a");
    CHECK_NEAR(summary.groups[0].mean_s, 0.006, 1e-9); /* without the barrier */
    CHECK_NEAR(summary.groups[0].deviation_s, 0.003, 1e-9);
    CHECK_NEAR(summary.groups[1].self_s, 0.024, 1e-9);
    CHECK_TEXT(summary.causes[0].group_name, "b");
    CHECK_TEXT(summary.verdict.next_command, "fragtune rebalance run.db");
    CHECK_NEAR(synthetic_query("SELECT sum(useful_ns) FROM activity"), 36e6, 0);
    CHECK_NEAR(
        synthetic_query(
            "SELECT sum(fragments) FROM group_histograms WHERE from_ns <= 3e6 AND 3e6 < to_ns"),
        12 + 3, 0);
    ft_summary_free(&summary);

    ft_graph graph = load_graph();
    REQUIRE(graph.fragment_count == 12);
    CHECK_TEXT(graph.groups[graph.fragments[11].group], "b");
    CU_ASSERT(graph.fragments[11].label == 3 && graph.fragments[11].phase == 2 &&
              !graph.fragments[11].pinned);
    CU_ASSERT_EQUAL(graph.fragments[11].recurrence, graph.fragments[8].recurrence);
    CHECK_NEAR(graph.work_s, 0.036, 1e-9);
    ft_graph_free(&graph);
}

/* Three more threads on each rank run regions beside the one that calls MPI, and idle while it
 * waits. */
static void threads_that_only_annotate_are_not_the_rank_s_time(void)
{
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    for (int phase = 0; phase < 5; phase++) {
        int64_t start_ns = run.now_ns[0];
        for (uint32_t item = 8; item-- > 0;) {
            run.thread = item % 4;
            run.now_ns[item / 4] = start_ns;
            synthetic_region(&run, item / 4, SYNTHETIC_A, item, item < 4 ? 3 * MS : 9 * MS);
        }
        synthetic_collective(&run, FT_MPI_Barrier, 0);
        mark(&run, 0, FT_RECORD_PHASE_END, 0, 0);
        mark(&run, 1, FT_RECORD_PHASE_END, 0, 0);
    }
    synthetic_end(&run, true);
    ft_summary summary = synthetic_merge("traces");
    CHECK_NEAR(summary.efficiency.load_balance, 2.0 / 3, 1e-9);
    CHECK_NEAR(summary.ranks[0].useful_s, 0.015, 1e-9);
    CHECK_NEAR(summary.ranks[0].waiting_s, 0.030, 1e-9);
    CHECK_NEAR(summary.work_s, 0.240, 1e-9);
    CHECK_NEAR(summary.phases[3].work_s, 0.048, 1e-9);
    CHECK_NEAR(summary.phases[3].max_s - summary.phases[3].mean_s, 0.003, 1e-9);
    CHECK_NEAR(synthetic_query("SELECT sum(useful_ns) FROM activity"), 60e6, 0);
    ft_summary_free(&summary);
    summary = synthetic_summarize(&(ft_window){0.009, INFINITY});
    CHECK_NEAR(summary.efficiency.load_balance, 2.0 / 3, 1e-9);
    CHECK_NEAR(summary.work_s, 0.192, 1e-9);
    ft_summary_free(&summary);
}

static void the_rank_that_died_first_is_named(void)
{
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    synthetic_work(&run, 0, 600 * MS);
    synthetic_collective(&run, FT_MPI_Barrier, 0);
    ft_trace_call stuck = {.id = FT_MPI_Barrier, .site = 1, .unfinished = true};
    synthetic_record(&run, 0, (ft_trace_record){FT_RECORD_CALL, .call = stuck}, 1600 * MS);
    synthetic_end(&run, false);
    ft_summary summary = synthetic_merge("traces");
    CHECK_CONTAINS(summary.verdict.headline, "rank 1 was last seen at 600 ms");
    CHECK_TEXT(summary.verdict.next_command, "fragtune report run.db --to 0.600");
    ft_summary_free(&summary);
}

/* Rank 1 takes three times as long. Only every second computation is counted. */
static ft_summary count_instructions(uint64_t slow_instructions)
{
    synthetic_run run = {
        .ranks = 2,
        .counter_count = 3,
        .counters = {{"PAPI_TOT_INS", ""}, {"PAPI_TOT_CYC", ""}, {"PAPI_L2_DCM", "no such event"}}};
    const uint64_t counts[2][3] = {{6000, 3000, 0}, {slow_instructions, 9000, 0}};
    synthetic_begin(&run, "traces");
    for (int step = 0; step < 10; step++) {
        int64_t end_ns = run.now_ns[0] + 9 * MS;
        for (uint32_t rank = 0; rank < 2; rank++) {
            mark(&run, rank, FT_RECORD_REGION_BEGIN, SYNTHETIC_A, 0);
            run.counted_ns = rank == 0 ? 3 * MS : 9 * MS;
            run.counts = step % 2 ? counts[rank] : NULL;
            synthetic_work(&run, rank, run.counted_ns);
            mark(&run, rank, FT_RECORD_REGION_END, 0, 0);
            run.counts = NULL;
        }
        synthetic_collective(&run, FT_MPI_Barrier, 0);
        CU_ASSERT_EQUAL(run.now_ns[0], end_ns);
    }
    synthetic_end(&run, true);
    return synthetic_merge("traces");
}

static void counters_tell_more_work_from_a_slower_rank(void)
{
    ft_summary summary = count_instructions(6000);
    const ft_summary_group *group = &summary.groups[0];
    CHECK_NEAR(group->counters[0], 120000, 0);
    CU_ASSERT(isnan(group->counters[2]));
    CHECK_TEXT(summary.counters[2].unavailable, "no such event");
    CHECK_NEAR(group->ipc, 1, 1e-9);
    CHECK_NEAR(group->shares[0].ipc, 2, 1e-9);
    CHECK_CONTAINS(
        summary.verdict.findings[3],
        "3.00 times as long as the others, for 1.00 times the instructions: it is slower");
    ft_summary_free(&summary);
    summary = count_instructions(18000);
    CHECK_CONTAINS(summary.verdict.findings[3], "it has more work");
    ft_summary_free(&summary);
}

static void write_plain_run(void)
{
    synthetic_run run = {.ranks = 3};
    synthetic_begin(&run, "traces");
    for (int step = 0; step < 100; step++) {
        synthetic_work(&run, 1, MS);
        synthetic_collective(&run, FT_MPI_Allreduce, 0);
    }
    synthetic_end(&run, true);
}

static void a_cut_or_missing_trace_gives_what_is_whole(void)
{
    write_plain_run();
    REQUIRE(truncate("traces/rank-2.trace", 700) == 0);
    ft_summary summary = synthetic_merge("traces");
    CU_ASSERT(!summary.complete && summary.ranks[0].finished && !summary.ranks[2].finished);
    CHECK_CONTAINS(summary.verdict.headline, "incomplete");
    CHECK_NEAR(summary.ranks[1].useful_s, 0.1, 1e-9);
    CHECK_NEAR(summary.ranks[0].waiting_s, 0.1, 1e-9);
    ft_summary_free(&summary);

    REQUIRE(unlink("traces/rank-0.trace") == 0);
    summary = synthetic_merge("traces");
    REQUIRE(summary.rank_count == 3 && summary.note_count > 0);
    CHECK_CONTAINS(summary.notes[summary.note_count - 1], "1 of 3 ranks left no trace");
    CHECK_CONTAINS(summary.verdict.findings[0], "rank 0 left no trace");
    ft_summary_free(&summary);
}

static void emit(synthetic_run *run, uint32_t rank, ft_event event)
{
    event.time_ns = synthetic_clock(run, rank, run->now_ns[rank]);
    synthetic_record(run, rank, (ft_trace_record){FT_RECORD_RUNTIME, .event = &event}, 0);
}

static void run_fragment(synthetic_run *run, uint32_t rank, uint64_t id, int64_t duration_ns)
{
    int64_t start_ns = synthetic_clock(run, rank, run->now_ns[rank]);
    synthetic_work(run, rank, duration_ns);
    emit(run, rank,
         (ft_event){FT_EVENT_RUN, .run = {.fragment = id, .start_ns = start_ns, .group = 7}});
}

/* Rank 1 spawns a producer of 4 ms and its consumer of 10 ms, which moves to rank 0 in 1 ms. */
static void write_phase(synthetic_run *run, uint32_t phase, bool ends)
{
    uint64_t producer = 2 * phase + 1;
    emit(run, 1, (ft_event){FT_EVENT_SPAWN, phase, .spawn = {.fragment = producer, .group = 7}});
    emit(run, 1,
         (ft_event){FT_EVENT_SPAWN, phase,
                    .spawn = {.fragment = producer + 1, .group = 7, .priority = 5}});
    emit(run, 1, (ft_event){FT_EVENT_INPUT, phase, .use = {.fragment = producer + 1, .data = 99}});
    for (uint32_t rank = 0; rank < 2; rank++) {
        emit(run, rank, (ft_event){FT_EVENT_WAIT_BEGIN, phase, .wait = {0}});
    }
    run_fragment(run, 1, producer, 4 * MS);
    emit(run, 1,
         (ft_event){FT_EVENT_DATA, phase,
                    .data = {.data = 99, .producer = producer, .size_bytes = 100 + phase}});
    emit(run, 1, (ft_event){FT_EVENT_MIGRATION, phase, .migration = {.fragment = producer + 1}});
    emit(run, 1,
         (ft_event){FT_EVENT_SEND, phase,
                    .transfer = {phase, 500, producer + 1, 0, FT_TRANSFER_MIGRATION}});
    run->now_ns[0] = run->now_ns[1] + MS;
    emit(run, 0,
         (ft_event){FT_EVENT_RECEIVE, phase,
                    .transfer = {phase, 500, producer + 1, 1, FT_TRANSFER_MIGRATION}});
    run_fragment(run, 0, producer + 1, 10 * MS);
    run->now_ns[1] = run->now_ns[0];
    for (uint32_t rank = 0; ends && rank < 2; rank++) {
        emit(run, rank, (ft_event){FT_EVENT_WAIT_END, phase, .wait = {0}});
    }
}

static void write_runtime_run(int32_t workers, bool finishes)
{
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    for (uint32_t rank = 0; rank < 2; rank++) {
        emit(&run, rank,
             (ft_event){FT_EVENT_START, .start = {.rank = (int32_t)rank,
                                                  .rank_count = 2,
                                                  .workers = workers,
                                                  .threshold_s = 0.25,
                                                  .ratio = 0.5}});
        emit(&run, rank, (ft_event){FT_EVENT_GROUP_NAME, .name = {7, 5, "solve"}});
    }
    write_phase(&run, 0, true);
    write_phase(&run, 1, true);
    write_phase(&run, 2, finishes);
    synthetic_end(&run, finishes);
}

static void the_runtime_s_events_become_a_graph(void)
{
    write_runtime_run(1, true);
    ft_summary summary = synthetic_merge("traces");
    CU_ASSERT(summary.fragments == 6 && summary.migrations == 3 && summary.phase_count == 3);
    CHECK_NEAR(summary.work_s, 0.042, 1e-9);
    CHECK_NEAR(summary.critical_path_s, 0.042, 1e-9);
    CHECK_NEAR(summary.efficiency.load_balance, 0.7, 1e-9);
    CHECK_NEAR(summary.efficiency.communication, 10.0 / 15, 1e-9);
    CHECK_NEAR(summary.ranks[0].transfer_s, 0.003, 1e-9);
    CHECK_NEAR(summary.ranks[0].waiting_s, 0.012, 1e-9);
    CHECK_TEXT(summary.causes[0].group_name, "solve");
    CHECK_NEAR(summary.causes[0].wait_s, 0.033, 1e-9);
    CU_ASSERT(summary.causes[0].rank == 0 && summary.traffic[0].bytes == 1500);
    ft_summary_free(&summary);

    ft_graph graph = load_graph();
    REQUIRE(graph.fragment_count == 6 && graph.transfer_count == 3);
    const ft_graph_fragment *consumer = &graph.fragments[3];
    CU_ASSERT(consumer->birth_rank == 1 && consumer->run_rank == 0 && consumer->priority == 5);
    REQUIRE(consumer->input_count == 1);
    const ft_graph_data *input = &graph.data[graph.inputs[consumer->first_input]];
    CU_ASSERT(input->producer == 2 && input->bytes == 101); /* its own phase's, of that name */
    CHECK_NEAR(graph.settings.threshold_s, 0.25, 0);
    ft_graph_free(&graph);
}

static void idle_workers_lower_the_efficiency(void)
{
    write_runtime_run(2, true);
    ft_summary summary = synthetic_merge("traces");
    CHECK_NEAR(summary.efficiency.parallel, 0.042 / (4 * 0.045), 1e-9);
    CHECK_NEAR(summary.efficiency.load_balance, 0.7, 1e-9);
    const ft_summary_rank *rank = &summary.ranks[1];
    CHECK_NEAR(rank->useful_s + rank->waiting_s + rank->transfer_s + rank->overhead_s, 0.045, 1e-9);
    ft_summary_free(&summary);
}

static void a_killed_run_replays_its_finished_phases(void)
{
    write_runtime_run(1, false);
    ft_summary summary = synthetic_merge("traces");
    CU_ASSERT(summary.fragments == 6 && !summary.complete && summary.has_graph);
    ft_summary_free(&summary);
    ft_graph graph = load_graph();
    CU_ASSERT(graph.phase_count == 2 && graph.fragment_count == 4 && graph.data_count == 2 &&
              !graph.complete);
    ft_graph_free(&graph);
}

static void damage_a_trace(ft_random *random)
{
    FILE *file =
        fopen(ft_random_below(random, 2) ? "traces/rank-0.trace" : "traces/rank-1.trace", "r+b");
    REQUIRE(file && fseek(file, 0, SEEK_END) == 0);
    long size = ftell(file);
    for (int byte = 0; byte < 3; byte++) {
        REQUIRE(fseek(file, (long)ft_random_below(random, (uint64_t)size), SEEK_SET) == 0);
        fputc((int)ft_random_below(random, 256), file);
    }
    REQUIRE(fclose(file) == 0);
}

/* synthetic_merge fails unless the profile is written, and then reads back as sound. */
static void damaged_traces_give_a_sound_profile(void)
{
    for (uint64_t seed = 0; seed < 90; seed++) {
        ft_random random = {seed};
        if (seed % 3 == 0) {
            write_plain_run();
        } else if (seed % 3 == 1) {
            write_annotated_run();
        } else {
            write_runtime_run(2, true);
        }
        damage_a_trace(&random);
        ft_summary summary = synthetic_merge("traces");
        CU_ASSERT(!(summary.efficiency.parallel > 1) && !(summary.efficiency.load_balance > 1));
        ft_summary_free(&summary);
    }
}

UNIT_MAIN(UNIT_CASE(nested_regions_count_once),
          UNIT_CASE(threads_that_only_annotate_are_not_the_rank_s_time),
          UNIT_CASE(the_rank_that_died_first_is_named),
          UNIT_CASE(counters_tell_more_work_from_a_slower_rank),
          UNIT_CASE(a_cut_or_missing_trace_gives_what_is_whole),
          UNIT_CASE(the_runtime_s_events_become_a_graph),
          UNIT_CASE(idle_workers_lower_the_efficiency),
          UNIT_CASE(a_killed_run_replays_its_finished_phases),
          UNIT_CASE(damaged_traces_give_a_sound_profile))
