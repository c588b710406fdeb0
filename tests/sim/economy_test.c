/* What the runtime costs a program that balancing cannot help, in virtual time and memory. */
#include "tests/sim/workloads.h"
#include "tests/support/unit.h"

enum {
    MEGABYTE = 1000000
};

/* Frees the program. */
static sim_result run(sim_program program, sim_options options)
{
    sim_result result = sim_run(&program, &options);
    CHECK_TEXT(result.violation, "");
    CHECK_TEXT(result.outcome.text, "");
    sim_result_free(&result);
    sim_program_free(&program);
    return result;
}

static sim_options auto_options(int rank_count)
{
    sim_options options = sim_default_options(rank_count);
    options.settings = ft_settings_default();
    return options;
}

/* A pinned task that reads `input`, unless that is SIM_NONE. Returns its output, read once. */
static int add_stage(sim_program *program, int group, int rank, double duration_s, int input,
                     uint64_t bytes)
{
    int task = sim_add_task(program, group, rank, duration_s);
    program->tasks.items[task].spawn.pinned = true;
    if (input != SIM_NONE) {
        sim_reads(program, task, input);
    }
    if (bytes == 0) {
        return SIM_NONE;
    }
    int output = sim_add_output(program, task, bytes);
    program->data.items[output].reads = 1;
    return output;
}

static void producers_wait_for_slow_consumers_through_a_pipeline(void)
{
    for (int relays = 0; relays <= 2; relays++) {
        sim_program program = {0};
        for (int i = 0; i < 1000; i++) {
            int datum = add_stage(&program, 0, 0, 1e-4, SIM_NONE, MEGABYTE);
            for (int rank = 1; rank <= relays; rank++) {
                datum = add_stage(&program, 1, rank, 1e-4, datum, MEGABYTE);
            }
            add_stage(&program, 2, relays + 1, 0.01, datum, 0);
        }
        sim_result result = run(program, auto_options(relays + 2));
        CU_ASSERT(result.peak_live_bytes < (uint64_t)(relays + 1) * 100 * MEGABYTE);
        CU_ASSERT(result.elapsed_s < 10.1);
    }
}

/* A running sum that goes round the ranks after the first, each of which is mostly idle. */
static void producers_wait_for_a_chain_of_consumers(void)
{
    for (int consumers = 1; consumers <= 3; consumers++) {
        sim_program program = {0};
        int sum = SIM_NONE;
        for (int i = 0; i < 1000; i++) {
            int term = add_stage(&program, 0, 0, 1e-4, SIM_NONE, MEGABYTE);
            sum = add_stage(&program, 2, 1 + i % consumers, 0.01, sum, 8);
            sim_reads(&program, (int)program.tasks.count - 1, term);
        }
        sim_result result = run(program, auto_options(1 + consumers));
        CU_ASSERT(result.peak_live_bytes < (uint64_t)consumers * 150 * MEGABYTE);
        CU_ASSERT(result.elapsed_s < (consumers == 1 ? 10.1 : 11.5));
    }
}

/* The consumers are idle enough to be given producers, which must not then run out of turn. */
static void balancing_keeps_producers_in_the_order_of_their_consumers(void)
{
    for (int ranks = 2; ranks <= 3; ranks++) {
        sim_program program = {0};
        int sum = SIM_NONE;
        for (int i = 0; i < 1000; i++) {
            int term = add_stage(&program, 0, 0, 1e-3, SIM_NONE, MEGABYTE);
            program.tasks.items[program.tasks.count - 1].spawn.pinned = false;
            sum = add_stage(&program, 2, (1 + i % 2) % ranks, 0.005, sum, 8);
            sim_reads(&program, (int)program.tasks.count - 1, term);
        }
        sim_result result = run(program, auto_options(ranks));
        CU_ASSERT(result.peak_live_bytes < (uint64_t)ranks * 150 * MEGABYTE);
        CU_ASSERT(result.elapsed_s < 6.5);
    }
}

/* Each window brings rank 1 a little work, as in a chain, but only more data lets it go on. */
static void waiting_in_vain_takes_a_small_share_of_the_phase(void)
{
    sim_program program = {0};
    int gate = sim_add_datum(&program, 8);
    for (int i = 0; i < 1000; i++) {
        int bulk = add_stage(&program, 0, 0, 1e-3, SIM_NONE, MEGABYTE);
        int note = sim_add_output(&program, (int)program.tasks.count - 1, 8);
        add_stage(&program, 1, 1, 1e-5, note, 0);
        add_stage(&program, 2, 1, 1e-5, bulk, 0);
        sim_reads(&program, (int)program.tasks.count - 1, gate);
    }
    int last = sim_add_task(&program, 0, 0, 1e-3);
    program.tasks.items[last].spawn = (ft_spawn){.pinned = true, .priority = -1};
    sim_writes(&program, last, gate);
    CU_ASSERT(run(program, auto_options(2)).elapsed_s < 1.2);
}

/* Rank 1 can consume nothing before rank 0 has produced everything. */
static void a_consumer_that_needs_all_holds_nobody_back(void)
{
    sim_program program = {0};
    int gate = sim_add_datum(&program, 8);
    for (int i = 0; i < 200; i++) {
        add_stage(&program, 2, 1, 1e-3, add_stage(&program, 0, 0, 1e-3, SIM_NONE, MEGABYTE), 0);
        sim_reads(&program, (int)program.tasks.count - 1, gate);
    }
    int last = sim_add_task(&program, 0, 0, 1e-3);
    program.tasks.items[last].spawn = (ft_spawn){.pinned = true, .priority = -1};
    sim_writes(&program, last, gate);
    CU_ASSERT(run(program, auto_options(2)).elapsed_s < 0.42);
}

static void a_stencil_with_a_wait_in_each_step_needs_no_homes(void)
{
    enum {
        RANKS = 4,
        STEPS = 100,
        SERIES = 1000
    };
    sim_program program = {0};
    int edges[2][RANKS];
    for (int step = 0; step < STEPS; step++) {
        sim_add_phase(&program);
        for (int rank = 0; rank < RANKS; rank++) {
            int input = step > 0 ? edges[(step - 1) % 2][(rank + 1) % RANKS] : SIM_NONE;
            int edge = edges[step % 2][rank] = add_stage(&program, 3, rank, 2e-3, input, 4000);
            program.data.items[edge].keep = true;
            program.data.items[edge].index = rank * SERIES + step;
        }
    }
    sim_options options = auto_options(RANKS);
    options.has_helper = false;
    CU_ASSERT(run(program, options).elapsed_s < STEPS * 2e-3 * 1.1);
}

static void auto_balances_from_the_first_phase(void)
{
    sim_program program = sim_hot_spot(4, 1, 0.02, 0);
    double work_s = sim_work_s(&program);
    CU_ASSERT(run(program, auto_options(4)).elapsed_s < 0.4 * work_s);
    program = sim_recursion(10, 1e-4);
    work_s = sim_work_s(&program);
    CU_ASSERT(run(program, auto_options(4)).elapsed_s < 0.28 * work_s);
}

UNIT_MAIN(UNIT_CASE(producers_wait_for_slow_consumers_through_a_pipeline),
          UNIT_CASE(producers_wait_for_a_chain_of_consumers),
          UNIT_CASE(balancing_keeps_producers_in_the_order_of_their_consumers),
          UNIT_CASE(waiting_in_vain_takes_a_small_share_of_the_phase),
          UNIT_CASE(a_consumer_that_needs_all_holds_nobody_back),
          UNIT_CASE(a_stencil_with_a_wait_in_each_step_needs_no_homes),
          UNIT_CASE(auto_balances_from_the_first_phase))
