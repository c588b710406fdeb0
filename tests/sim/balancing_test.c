/* How well the balancers do, in virtual time: the results are exact, whatever the machine. */
#include <stdio.h>

#include "tests/sim/workloads.h"
#include "tests/support/unit.h"

static const ft_balancer_kind balancers[] = {FT_BALANCER_CENTRAL, FT_BALANCER_DECENTRAL};

static sim_result run(const sim_program *program, const sim_options *options)
{
    sim_result result = sim_run(program, options);
    CHECK_TEXT(result.violation, "");
    CHECK_TEXT(result.outcome.text, "");
    return result;
}

/* For a test that needs only the totals. Frees the program. */
static sim_result run_once(sim_program program, sim_options options)
{
    sim_result result = run(&program, &options);
    sim_result_free(&result);
    sim_program_free(&program);
    return result;
}

/* With each balancer. Frees the program. */
static void expect_speedup(sim_program program, sim_options options, double least)
{
    for (size_t i = 0; i < FT_COUNT_OF(balancers); i++) {
        options.settings.balancer = balancers[i];
        sim_result result = run(&program, &options);
        double speedup = sim_work_s(&program) / result.elapsed_s;
        if (speedup < least) {
            printf("\n%s on %d ranks: %.3f, not %.3f\n", ft_balancer_name(balancers[i]),
                   options.rank_count, speedup, least);
        }
        CU_ASSERT(speedup >= least);
        sim_result_free(&result);
    }
    sim_program_free(&program);
}

static sim_program bag(int count, double duration_s, uint64_t input_bytes)
{
    sim_program program = {0};
    sim_add_bag(&program, 0, count, duration_s, input_bytes);
    return program;
}

static void streaming_hides_a_slow_link(void)
{
    sim_options options = sim_slow_link_options(16);
    expect_speedup(bag(1000, 0.06043, 400000), options, 15.3);
    expect_speedup(sim_matrix_product(), options, 15.3);
    options.has_helper = false;
    expect_speedup(bag(1000, 0.06043, 400000), options, 13.5);
}

static void many_ranks_share_one_ranks_work(void)
{
    sim_options options = sim_default_options(64);
    options.settings.threshold_s = 0.5;
    expect_speedup(bag(4000, 0.06043, 64), options, 62);
    expect_speedup(sim_recursion(14, 0.002), sim_default_options(16), 15);
}

static void costly_moves_never_lose(void)
{
    sim_options options = sim_slow_link_options(8);
    options.settings.threshold_s = 0;
    expect_speedup(bag(1000, 0.002, 600000), options, 1.35);
    expect_speedup(sim_diagonal_form(), options, 1.2);
    expect_speedup(bag(20, 0.002, 60000000), options, 0.99);
    /* A link that is five times as slow as it was measured. */
    options.bandwidth_error = 4;
    expect_speedup(bag(1000, 0.002, 600000), options, 1.2);
    /* And one that has become so, as when other jobs use it. */
    options.rank_count = 16;
    options.bandwidth_bytes_per_s /= 5;
    expect_speedup(sim_diagonal_form(), options, 0.98);
    expect_speedup(bag(1000, 0.002, 600000), options, 0.98);
}

static void hours_on_a_slow_link_take_few_steps(void)
{
    sim_options options = sim_slow_link_options(16);
    options.bandwidth_bytes_per_s = 12.5e6;
    sim_result result = run_once(bag(200, 600, 1000000000), options);
    CU_ASSERT(result.totals.migrations > 100);
    CU_ASSERT(result.steps < 100000);
}

static void a_refusal_says_why(void)
{
    sim_options options = sim_slow_link_options(2);
    options.settings.threshold_s = 0;
    ft_core_counters totals = run_once(bag(20, 0.002, 60000000), options).totals;
    CU_ASSERT(totals.migrations == 0 && totals.decisions[FT_REASON_NO_GAIN] > 0);
    options.settings.ratio = 1;
    totals = run_once(bag(20, 0.1, 8), options).totals;
    CU_ASSERT(totals.migrations == 0 && totals.decisions[FT_REASON_RATIO] > 0);
    CHECK_NEAR(totals.threshold_idle_s, 0, 0);
}

static void idle_time_under_the_threshold_is_counted(void)
{
    sim_options options = sim_default_options(4);
    options.settings.threshold_s = 5;
    ft_core_counters totals = run_once(bag(100, 0.01, 8), options).totals;
    CU_ASSERT(totals.migrations == 0 && totals.decisions[FT_REASON_THRESHOLD] > 0);
    CHECK_NEAR(totals.threshold_idle_s, 3, 0.15);

    /* With no threshold these could not have moved either. */
    sim_program pinned = bag(100, 0.01, 8);
    for (size_t i = 0; i < pinned.tasks.count; i++) {
        pinned.tasks.items[i].spawn.pinned = true;
    }
    CHECK_NEAR(run_once(pinned, options).totals.threshold_idle_s, 0, 0);
}

static void a_first_fragment_is_weighed_while_it_runs(void)
{
    expect_speedup(bag(8, 100, 8), sim_default_options(8), 7.9);
    sim_options options = sim_default_options(8);
    options.settings = ft_settings_study();
    expect_speedup(bag(8, 100, 8), options, 7.9);
}

static void slower_ranks_get_less(void)
{
    sim_options options = sim_default_options(8);
    options.extra_slowness = 3;
    for (options.slow_rank = 0; options.slow_rank < 2; options.slow_rank++) {
        expect_speedup(bag(1000, 0.01, 64), options, 0.97 * 7.25);
    }
}

static void several_workers_are_all_fed(void)
{
    sim_options options = sim_default_options(4);
    options.settings.workers = 3;
    expect_speedup(bag(1000, 0.01, 64), options, 11.7);
}

static void short_phases_follow_a_hot_spot(void)
{
    sim_options options = sim_default_options(2);
    for (int helper = 0; helper < 2; helper++) {
        options.has_helper = helper;
        expect_speedup(sim_hot_spot(2, 1, 0.1, 0), options, 1.7);
        expect_speedup(sim_hot_spot(2, 30, 0.01, 4), options, 1.7);
        expect_speedup(sim_hot_spot(2, 30, 0.01, 50), options, 1.7);
    }
}

static void items_that_turn_heavy_move_while_the_first_still_runs(void)
{
    expect_speedup(sim_jumping_spot(8, 6), sim_default_options(8), 7.5);
}

/* The one long fragment lies among the others. Only its hint, or its last time, can get it started
 * early. */
static sim_program one_long_fragment(int phase_count, bool hinted)
{
    sim_program program = {0};
    for (int phase = 0; phase < phase_count; phase++) {
        sim_add_phase(&program);
        for (uint64_t i = 1; i <= 101; i++) {
            int task = sim_add_task(&program, 0, 0, i == 50 ? 1 : 0.01);
            program.tasks.items[task].spawn.cost_hint = hinted ? (i == 50 ? 100 : 1) : 0;
            program.tasks.items[task].spawn.recurrence = hinted ? 0 : i;
        }
    }
    return program;
}

static void hints_and_previous_times_find_the_long_fragment(void)
{
    expect_speedup(one_long_fragment(1, true), sim_default_options(2), 1.95);
    expect_speedup(one_long_fragment(20, false), sim_default_options(2), 1.85);
}

static void pinned_work_runs_first_so_that_the_rest_can_move(void)
{
    sim_program program = bag(200, 0.01, 8);
    for (size_t i = 100; i < 200; i++) {
        program.tasks.items[i].spawn.pinned = true;
    }
    expect_speedup(program, sim_default_options(2), 1.95);
}

static void a_shared_input_is_sent_once_and_keeps_no_fragment_back(void)
{
    enum {
        INPUTS = 4,
        INPUT_BYTES = 5000000
    };
    sim_program program = {0};
    for (int i = 0; i < INPUTS; i++) {
        sim_add_put(&program, 0, INPUT_BYTES);
    }
    for (int i = 0; i < 400; i++) {
        sim_reads(&program, sim_add_task(&program, 0, 0, 0.02), i % INPUTS);
    }
    sim_options options = sim_slow_link_options(2);
    sim_result result = run(&program, &options);
    CU_ASSERT(result.elapsed_s < 4.2);
    CU_ASSERT((double)result.totals.migrated_bytes < (INPUTS + 0.1) * INPUT_BYTES);
    /* In its first second the receiver needs only one of the inputs. */
    unsigned inputs_used = 0;
    for (int i = 0; i < 400; i++) {
        if (result.traces[i].rank == 1 && result.traces[i].start_s < 1) {
            inputs_used |= 1U << i % INPUTS;
        }
    }
    CU_ASSERT_EQUAL(__builtin_popcount(inputs_used), 1);
    sim_result_free(&result);
    sim_program_free(&program);
}

static sim_result run_balanced(int rank_count, int phase_count)
{
    sim_program program = {0};
    for (int phase = 0; phase < phase_count; phase++) {
        sim_add_phase(&program);
        for (int i = 0; i < 50 * rank_count; i++) {
            sim_add_task(&program, 0, i % rank_count, 1e-4);
        }
    }
    return run_once(program, sim_default_options(rank_count));
}

static void a_balanced_program_hears_little_of_the_balancer(void)
{
    enum {
        PHASES = 100,
        RANKS = 4
    };
    sim_result first = run_balanced(RANKS, 1);
    sim_result all = run_balanced(RANKS, 1 + PHASES);
    CU_ASSERT(all.elapsed_s < 1.005 * (1 + PHASES) * 50 * 1e-4);
    /* Once the weights are known, a phase takes a report, a status and the end for each rank. */
    CU_ASSERT_EQUAL(all.totals.migrations, first.totals.migrations);
    CU_ASSERT_EQUAL(all.totals.messages_sent - first.totals.messages_sent,
                    3 * PHASES * (RANKS - 1));
}

static void priorities_set_the_order(void)
{
    sim_program program = bag(60, 0.01, 8);
    for (int i = 0; i < 60; i++) {
        program.tasks.items[i].spawn.priority = i * 37 % 60 - 30;
    }
    sim_options options = sim_default_options(1);
    sim_result result = run(&program, &options);
    for (int i = 0; i < 60; i++) {
        CHECK_NEAR(result.traces[i].start_s, 0.01 * (59 - i * 37 % 60), 1e-6);
    }
    sim_result_free(&result);
    sim_program_free(&program);
}

static void consumers_run_before_further_producers(void)
{
    enum {
        PAIRS = 200,
        BLOCK_BYTES = 1000000
    };
    for (int rank_count = 1; rank_count <= 4; rank_count += 3) {
        sim_program program = {0};
        for (int i = 0; i < PAIRS; i++) {
            int block = sim_add_output(&program, sim_add_task(&program, 0, 0, 0.01), BLOCK_BYTES);
            program.data.items[block].reads = 1;
        }
        for (int i = 0; i < PAIRS; i++) {
            sim_reads(&program, sim_add_task(&program, 1, 0, 0.01), i);
        }
        sim_result result = run_once(program, sim_default_options(rank_count));
        CU_ASSERT(result.peak_live_bytes <= (uint64_t)rank_count * 6 * BLOCK_BYTES);
        CU_ASSERT_EQUAL(result.totals.data_entries, 0);
    }
}

static void local_data_does_not_wait_for_its_home(void)
{
    sim_program program = {0};
    for (int i = 0; i < 100; i++) {
        int task = sim_add_task(&program, 0, 0, 0.001);
        int output = sim_add_output(&program, task, 8);
        program.data.items[output].home = 1;
        if (i > 0) {
            sim_reads(&program, task, i - 1);
        }
    }
    sim_options options = sim_default_options(2);
    options.latency_s = 1;
    sim_result result = run(&program, &options);
    CHECK_NEAR(result.traces[99].end_s, 0.1, 1e-6);
    sim_result_free(&result);
    sim_program_free(&program);
}

UNIT_MAIN(UNIT_CASE(streaming_hides_a_slow_link), UNIT_CASE(many_ranks_share_one_ranks_work),
          UNIT_CASE(costly_moves_never_lose), UNIT_CASE(hours_on_a_slow_link_take_few_steps),
          UNIT_CASE(a_refusal_says_why), UNIT_CASE(idle_time_under_the_threshold_is_counted),
          UNIT_CASE(a_first_fragment_is_weighed_while_it_runs), UNIT_CASE(slower_ranks_get_less),
          UNIT_CASE(several_workers_are_all_fed), UNIT_CASE(short_phases_follow_a_hot_spot),
          UNIT_CASE(items_that_turn_heavy_move_while_the_first_still_runs),
          UNIT_CASE(hints_and_previous_times_find_the_long_fragment),
          UNIT_CASE(pinned_work_runs_first_so_that_the_rest_can_move),
          UNIT_CASE(a_shared_input_is_sent_once_and_keeps_no_fragment_back),
          UNIT_CASE(a_balanced_program_hears_little_of_the_balancer),
          UNIT_CASE(priorities_set_the_order), UNIT_CASE(consumers_run_before_further_producers),
          UNIT_CASE(local_data_does_not_wait_for_its_home))
