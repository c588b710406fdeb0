/* Random programs on random machines, sound and with each kind of fault put in. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tests/sim/allocation.h"
#include "tests/sim/machine.h"
#include "tests/support/unit.h"

typedef struct {
    uint64_t seed;
    ft_random random;
    sim_options options;
    sim_program program;
} trial;

static trial make_trial(uint64_t seed)
{
    trial made = {.seed = seed, .random = {ft_hash_mix(seed)}};
    made.options = sim_random_options(&made.random);
    made.program = sim_random_program(&made.random, made.options.rank_count);
    return made;
}

static int any_rank(trial *test)
{
    return (int)ft_random_below(&test->random, (uint64_t)test->options.rank_count);
}

static void require(const trial *test, const sim_result *result, bool holds)
{
    if (!holds || result->violation[0]) {
        printf("\nseed %" PRIu64 ": broke \"%s\"; ended with \"%s\"\n", test->seed,
               result->violation, result->outcome.text);
    }
    REQUIRE(holds && !result->violation[0]);
}

static void sound_programs_run_to_their_end(void)
{
    sim_seeds seeds = sim_seed_range(1000);
    uint64_t migrations = 0;
    uint64_t repeated_moves = 0;
    uint64_t held_back = 0;
    for (uint64_t seed = seeds.first; seed < seeds.end; seed++) {
        trial test = make_trial(seed);
        sim_result result = sim_run(&test.program, &test.options);
        require(&test, &result, result.failed_phases == 0);
        migrations += result.totals.migrations;
        repeated_moves += result.repeated_moves;
        held_back += result.totals.held_back;
        sim_result_free(&result);
        sim_program_free(&test.program);
    }
    CU_ASSERT(seeds.end - seeds.first < 100 || migrations > seeds.end - seeds.first);
    CU_ASSERT(seeds.end - seeds.first < 1000 || (repeated_moves > 100 && held_back > 100));
}

/* ---- Faults. Each adds to the program's last phase, on data of its own from A[5000]. ---- */

static int add_named_datum(trial *test, int64_t index)
{
    int datum = sim_add_datum(&test->program, 64);
    test->program.data.items[datum].index = index;
    return datum;
}

static int add_reader(trial *test, int group, int datum)
{
    int task = sim_add_task(&test->program, group, any_rank(test), 1e-3);
    sim_reads(&test->program, task, datum);
    return task;
}

static int add_writer(trial *test, int group, int datum)
{
    int task = sim_add_task(&test->program, group, any_rank(test), 1e-3);
    sim_writes(&test->program, task, datum);
    return task;
}

/* Other fragments wait behind the one that is at fault, and must not be blamed. */
static void omit_a_producer(trial *test)
{
    int stuck = add_reader(test, 0, add_named_datum(test, 5000));
    for (int i = 1; i < 5; i++) {
        int link = add_named_datum(test, 6000 + i);
        sim_writes(&test->program, stuck, link);
        stuck = add_reader(test, 1, link);
    }
}

static void close_a_cycle(trial *test)
{
    int length = 1 + (int)ft_random_below(&test->random, 9);
    int first = (int)test->program.data.count;
    for (int i = 0; i <= length; i++) {
        add_named_datum(test, i < length ? 5000 + i : 6000);
    }
    sim_writes(&test->program, add_reader(test, 1, first), first + length);
    add_reader(test, 1, first + length);
    for (int i = 0; i < length; i++) {
        sim_writes(&test->program, add_reader(test, 0, first + i), first + (i + 1) % length);
    }
}

static void write_twice(trial *test)
{
    int datum = add_named_datum(test, 5000);
    add_writer(test, 0, datum);
    add_writer(test, 0, datum);
    add_reader(test, 1, datum);
}

static void read_too_often(trial *test)
{
    int datum = add_named_datum(test, 5000);
    uint32_t reads = 1 + (uint32_t)ft_random_below(&test->random, 3);
    test->program.data.items[datum].reads = reads;
    add_writer(test, 1, datum);
    for (uint32_t i = 0; i <= reads; i++) {
        add_reader(test, 0, datum);
    }
}

static void fail_a_kernel(trial *test)
{
    int task = add_writer(test, 0, add_named_datum(test, 5000));
    test->program.tasks.items[task].status = 7;
}

static void forget_a_kernel(trial *test)
{
    test->options.rank_count = FT_MAX(test->options.rank_count, 2);
    test->options.rank_lacking_group = test->options.rank_count - 1;
}

static void disagree_on_the_wait(trial *test)
{
    test->options.rank_count = FT_MAX(test->options.rank_count, 2);
    test->options.rank_of_odd_digest = 1;
}

static const struct {
    void (*inject)(trial *);
    ft_failure_kind kind;
    const char *start;
    const char *part;
} faults[] = {
    {omit_a_producer, FT_FAILURE_MISSING_INPUT,
     "multiply waits for A[5000], which nothing produces", ""},
    {close_a_cycle, FT_FAILURE_CYCLE, "multiply waits for A[500", "own output"},
    {write_twice, FT_FAILURE_SECOND_WRITE, "multiply on rank", "writes A[5000] a second time"},
    {read_too_often, FT_FAILURE_EXCESS_READ, "multiply on rank", "reads A[5000], which has more"},
    {fail_a_kernel, FT_FAILURE_KERNEL, "multiply failed on rank",
     "status 7 while computing A[5000]: singular block"},
    {forget_a_kernel, FT_FAILURE_MISMATCH, "the kernel relax is registered on rank 0 but not", ""},
    {disagree_on_the_wait, FT_FAILURE_MISMATCH, "ranks 0 and 1 disagree", ""},
};

static double last_end_s(const trial *test, const sim_result *result)
{
    double end_s = 0;
    for (size_t i = 0; i < test->program.tasks.count; i++) {
        end_s = FT_MAX(end_s, result->traces[i].end_s);
    }
    return end_s;
}

static void check_fault(uint64_t seed)
{
    trial test = make_trial(seed);
    size_t which = seed % FT_COUNT_OF(faults);
    faults[which].inject(&test);
    sim_result result = sim_run(&test.program, &test.options);
    const char *text = result.outcome.text;
    require(&test, &result,
            result.outcome.failure == faults[which].kind &&
                strncmp(text, faults[which].start, strlen(faults[which].start)) == 0 &&
                strstr(text, faults[which].part));
    /* Unless it is the network that takes the time. */
    bool is_quick = test.options.jitter_s < 1e-3 && result.totals.bytes_sent < 10000000;
    require(&test, &result, !is_quick || result.elapsed_s < last_end_s(&test, &result) + 1);
    sim_result_free(&result);
    sim_program_free(&test.program);
}

static void every_fault_ends_the_wait_and_is_named(void)
{
    sim_seeds seeds = sim_seed_range(1000);
    for (uint64_t seed = seeds.first; seed < seeds.end; seed++) {
        check_fault(seed);
    }
}

/* In these, a rank with long fragments holds its senders back while it has nothing to run. */
static void back_pressure_does_not_hold_an_error_up(void)
{
    check_fault(2407);
    check_fault(189528);
    check_fault(556265);
    check_fault(716103);
}

/* Runs with `count` allocations failing from the given one. Returns whether a phase failed. */
static bool run_short_of_memory(const trial *test, uint64_t first, uint64_t count)
{
    sim_allocations.first_failing = first;
    sim_allocations.failing_count = count;
    sim_result result = sim_run(&test->program, &test->options);
    sim_allocations.failing_count = 0;
    bool failed = result.failed_phases > 0;
    require(test, &result,
            !failed || (result.outcome.failure == FT_FAILURE_MEMORY &&
                        strstr(result.outcome.text, "ran out of memory")));
    sim_result_free(&result);
    return failed;
}

static void running_out_of_memory_anywhere_is_an_error(void)
{
    sim_seeds seeds = sim_seed_range(1000);
    uint64_t failures = 0;
    for (uint64_t seed = seeds.first; seed < seeds.end; seed += 2) {
        trial test = make_trial(seed);
        run_short_of_memory(&test, 0, 0);
        uint64_t first = ft_random_below(&test.random, sim_allocations.count);
        failures += run_short_of_memory(&test, first, 1 + ft_random_below(&test.random, 2) * 40);
        sim_program_free(&test.program);
    }
    CU_ASSERT(seeds.end - seeds.first < 100 || failures > (seeds.end - seeds.first) / 8);
}

static void each_allocation_of_a_small_run_may_fail(void)
{
    for (int balancer = FT_BALANCER_CENTRAL; balancer <= FT_BALANCER_DECENTRAL; balancer++) {
        trial test = {.options = sim_default_options(3)};
        test.options.settings.balancer = (ft_balancer_kind)balancer;
        for (int phase = 0; phase < 2; phase++) {
            sim_add_phase(&test.program);
            sim_add_bag(&test.program, 1, 8, 0.01, 5000);
        }
        REQUIRE(!run_short_of_memory(&test, 0, 0));
        uint64_t count = sim_allocations.count;
        uint64_t failures = 0;
        for (test.seed = 0; test.seed < count; test.seed++) {
            failures += run_short_of_memory(&test, test.seed, 1);
        }
        CU_ASSERT(failures > count / 2);
        sim_program_free(&test.program);
    }
}

UNIT_MAIN(UNIT_CASE(sound_programs_run_to_their_end),
          UNIT_CASE(every_fault_ends_the_wait_and_is_named),
          UNIT_CASE(back_pressure_does_not_hold_an_error_up),
          UNIT_CASE(running_out_of_memory_anywhere_is_an_error),
          UNIT_CASE(each_allocation_of_a_small_run_may_fail))
