/* Habits of a program that would mislead: threads that listen or help, and paced steps.
 */
#include "tests/support/unit.h"
#include "tests/unit/synthetic_run.h"

#include <string.h>

static bool has_note(const ft_summary *summary, const char *text)
{
    for (size_t index = 0; index < summary->note_count; index++) {
        if (strstr(summary->notes[index], text)) {
            return true;
        }
    }
    return false;
}

static void step(synthetic_run *run, int64_t heavy_ns, int64_t light_ns)
{
    synthetic_work(run, 0, heavy_ns);
    synthetic_work(run, 1, light_ns);
    synthetic_shift(run);
}

/* The listener starts before a second thread that works. */
static void a_listener_changes_no_figure(void)
{
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    run.thread = 1;
    synthetic_call(&run, 1, FT_MPI_Wait, 90 * MS, NULL, 0);
    for (uint32_t thread = 0; thread <= 2; thread += 2) {
        run.thread = thread;
        run.communicator = thread == 0 ? SYNTHETIC_WORLD : SYNTHETIC_DUPLICATE;
        run.now_ns[0] = run.now_ns[1] = 0;
        step(&run, 0, 0);
        for (int count = 0; count < 10; count++) {
            step(&run, 9 * MS, 3 * MS);
        }
    }
    run.thread = 0;
    synthetic_end(&run, true);
    ft_summary summary = synthetic_merge("traces");
    CU_ASSERT(has_note(&summary, "A thread of rank 1 only waits"));
    CU_ASSERT_EQUAL(summary.ranks[1].width, 2);
    CHECK_NEAR(summary.ranks[1].useful_s, 0.030, 1e-9);
    CHECK_NEAR(summary.ranks[1].waiting_s + summary.ranks[1].transfer_s, 0.060, 1e-9);
    CHECK_NEAR(summary.efficiency.load_balance, 2.0 / 3, 1e-9);
    CHECK_NEAR(synthetic_query("SELECT time_ns FROM call_totals JOIN sites ON id = site"
                               " WHERE call = 'MPI_Wait'"),
               90e6, 0);
    CHECK_NEAR(
        synthetic_query("SELECT gain_ns FROM fixes WHERE kind = 'balance' AND function IS NULL"),
        30e6, 1e5);
    ft_summary_free(&summary);
}

static void a_worker_that_lacks_work_is_no_listener(void)
{
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    for (uint32_t thread = 0; thread < 2; thread++) {
        run.thread = thread;
        run.communicator = thread == 0 ? SYNTHETIC_WORLD : SYNTHETIC_DUPLICATE;
        run.now_ns[0] = run.now_ns[1] = 0;
        step(&run, 0, 0);
        for (int count = 0; count < 10; count++) {
            step(&run, 10 * MS, thread == 0 ? 10 * MS : 100 * US);
        }
    }
    run.thread = 0;
    synthetic_end(&run, true);
    ft_summary summary = synthetic_merge("traces");
    CU_ASSERT_EQUAL(summary.ranks[1].width, 2);
    CHECK_NEAR(summary.efficiency.load_balance, 0.7525, 1e-9);
    ft_summary_free(&summary);
}

/* Rank 1 computes for 8 ms a step. A sample that falls due in its first `deaf_ns` is put off. */
static bool warns_of_ticks(int64_t step_ns, int64_t deaf_ns)
{
    const int64_t tick_ns = 4 * MS;
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    ft_trace_write(run.writers[1],
                   &(ft_trace_record){FT_RECORD_FRAME, .frame = {.id = 1, .offset = 1}});
    for (int count = 0; count < 100; count++) {
        const int64_t start_ns = run.now_ns[1];
        for (int64_t due_ns = (start_ns + MS) / tick_ns * tick_ns + 3 * MS;
             due_ns < start_ns + 8 * MS; due_ns += tick_ns) {
            const ft_trace_record sample = {
                FT_RECORD_SAMPLE,
                .begin_ns = synthetic_clock(&run, 1, FT_MAX(due_ns, start_ns + deaf_ns)),
                .sample = {.frame = 1, .weight_us = 4000}};
            ft_trace_write(run.writers[1], &sample);
        }
        step(&run, step_ns, 8 * MS);
    }
    synthetic_end(&run, true);
    ft_summary summary = synthetic_merge("traces");
    const bool warns = has_note(&summary, "Rank 1's steps keep time with the kernel's clock tick");
    ft_summary_free(&summary);
    return warns;
}

static void steps_that_keep_time_with_the_tick_get_a_warning(void)
{
    CU_ASSERT(warns_of_ticks(20 * MS, 0));
    CU_ASSERT(warns_of_ticks(20 * MS + 10 * US, 0));
    CU_ASSERT(warns_of_ticks(18 * MS, 0));
    CU_ASSERT_FALSE(warns_of_ticks(20 * MS + 370 * US, 0));
}

static void a_long_system_call_gets_none(void)
{
    CU_ASSERT_FALSE(warns_of_ticks(20 * MS + 370 * US, 3 * MS));
}

/* The caller computes for all of each step, and a thread of OpenMP's for half of it. */
static void a_helper_beside_a_busy_caller_holds_nobody_up(void)
{
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    ft_trace_write(run.writers[0],
                   &(ft_trace_record){FT_RECORD_FRAME, .frame = {.id = 1, .offset = 1}});
    for (int count = 0; count < 20; count++) {
        for (uint32_t part = 0; part < 3; part++) {
            const ft_trace_record sample = {
                FT_RECORD_SAMPLE,
                .begin_ns = synthetic_clock(&run, 0, run.now_ns[0] + (1 + 2 * part) * MS),
                .sample = {1, part == 2 ? FT_SAMPLE_OF_HELPER : 0, 4000}};
            ft_trace_write(run.writers[0], &sample);
        }
        step(&run, 8 * MS, 8 * MS);
    }
    synthetic_end(&run, true);
    ft_summary summary = synthetic_merge("traces");
    CHECK_NEAR(synthetic_query("SELECT total(weight_ns) FROM samples WHERE thread IS NOT -1"),
               160e6, 100);
    CHECK_NEAR(synthetic_query("SELECT total(weight_ns) FROM samples"), 240e6, 100);
    ft_summary_free(&summary);
}

UNIT_MAIN(UNIT_CASE(a_worker_that_lacks_work_is_no_listener),
          UNIT_CASE(a_helper_beside_a_busy_caller_holds_nobody_up),
          UNIT_CASE(a_listener_changes_no_figure),
          UNIT_CASE(steps_that_keep_time_with_the_tick_get_a_warning),
          UNIT_CASE(a_long_system_call_gets_none))
