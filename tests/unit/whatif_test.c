/* The replay of plain programs, on runs whose right answers follow from their times. */
#include "analyzer/whatif/question.h"
#include "tests/support/unit.h"
#include "tests/unit/synthetic_run.h"

enum {
    ITERATIONS = 20,
    MEGABYTE = 1000000
};

static const ft_question BALANCE_ALL = {.changes = {{"all", true, 1}}, .change_count = 1};

static void record(uint32_t ranks, void (*iterate)(synthetic_run *run, uint32_t iteration))
{
    synthetic_run run = {.ranks = ranks};
    synthetic_begin(&run, "traces");
    for (uint32_t iteration = 0; iteration < ITERATIONS; iteration++) {
        iterate(&run, iteration);
    }
    synthetic_end(&run, true);
    ft_summary summary = synthetic_merge("traces");
    ft_summary_free(&summary);
}

static ft_answered_time ask(ft_question question)
{
    ft_error error;
    ft_profile *profile = NULL;
    ft_plain_program program;
    ft_answered_time estimate;
    REQUIRE_OK(ft_profile_open("run.db", &profile, &error), &error);
    REQUIRE_OK(ft_plain_program_read(profile, &program, &error), &error);
    REQUIRE_OK(ft_answer_with_doubt(&program, &question, &estimate, &error), &error);
    ft_plain_program_free(&program);
    ft_profile_close(profile);
    return estimate;
}

static double iteration_ms(ft_question question)
{
    return ask(question).elapsed_s * 1e3 / ITERATIONS;
}

static void alternate_on_a_line(synthetic_run *run, uint32_t iteration)
{
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        synthetic_work(run, rank, (rank + iteration) % 2 == 1 ? 9 * MS : 3 * MS);
    }
    synthetic_halo(run);
}

/* The master spends 0.5 ms on the results, and the last worker has 9 ms where the others have 3. */
static void serve_workers(synthetic_run *run, uint32_t iteration)
{
    (void)iteration;
    for (uint32_t worker = 1; worker < run->ranks; worker++) {
        run->site = 1;
        const int64_t sent_ns = synthetic_send(run, 0, worker, 0, 8);
        run->site = 2;
        synthetic_receive(run, worker, 0, 0, sent_ns);
        synthetic_work(run, worker, worker + 1 == run->ranks ? 9 * MS : 3 * MS);
        synthetic_send(run, worker, 0, 0, 8);
    }
    run->site = 1;
    for (uint32_t worker = 1; worker < run->ranks; worker++) {
        synthetic_receive(run, 0, worker, 0, run->now_ns[worker]);
    }
    synthetic_work(run, 0, MS / 2);
}

static void serve_one_worker(synthetic_run *run, uint32_t iteration)
{
    (void)iteration;
    const int64_t sent_ns = synthetic_send(run, 0, 1, 0, 8);
    run->site = 2;
    synthetic_receive(run, 1, 0, 0, sent_ns);
    synthetic_work(run, 1, 9 * MS);
    const int64_t done_ns = synthetic_send(run, 1, 0, 0, 8);
    run->site = 1;
    synthetic_receive(run, 0, 1, 0, done_ns);
    synthetic_work(run, 0, MS / 10);
}

/* Rank 2 has no work, and so no message to send. */
static void leave_a_domain_empty(synthetic_run *run, uint32_t iteration)
{
    (void)iteration;
    synthetic_work(run, 0, 9 * MS);
    synthetic_work(run, 1, 9 * MS);
    synthetic_receive(run, 1, 0, 0, synthetic_send(run, 0, 1, 0, 8));
    synthetic_collective(run, FT_MPI_Allreduce, 0);
}

/* One group comes twice in a step, and only rank 0 has work, in the first of the two. */
static void work_in_the_first_of_two(synthetic_run *run, uint32_t iteration)
{
    (void)iteration;
    for (int call = 0; call < 3; call++) {
        synthetic_work(run, 0, call == 1 ? 12 * MS : 0);
        synthetic_collective(run, FT_MPI_Bcast, 0);
    }
    synthetic_collective(run, FT_MPI_Allreduce, 0);
}

/* The light ranks wait in a call that the heavy one never makes, but are no masters. */
static void send_after_output(synthetic_run *run, uint32_t iteration)
{
    (void)iteration;
    synthetic_work(run, 0, 21 * MS);
    for (uint32_t rank = 1; rank < run->ranks; rank++) {
        synthetic_work(run, rank, MS);
        synthetic_receive(run, rank, 0, 0, synthetic_send(run, 0, rank, 0, 8));
    }
}

/* Rank 0's work ends at the send, where the others have only an instant after their receive. */
static void pass_along(synthetic_run *run, uint32_t iteration)
{
    (void)iteration;
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        synthetic_work(run, rank, rank == 0 ? 12 * MS : 4 * MS);
    }
    for (uint32_t rank = 1; rank < run->ranks; rank++) {
        synthetic_receive(run, rank, rank - 1, 0, synthetic_send(run, rank - 1, rank, 0, 8));
    }
    synthetic_collective(run, FT_MPI_Allreduce, 0);
}

static void a_balance_gives_the_even_run(void)
{
    record(4, send_after_output);
    CHECK_NEAR(iteration_ms(BALANCE_ALL), 6, 0.2);
    record(4, pass_along);
    CHECK_NEAR(iteration_ms(BALANCE_ALL), 6, 0.2);
    record(8, alternate_on_a_line);
    CHECK_NEAR(iteration_ms(BALANCE_ALL), 6, 0.1);
    record(4, serve_workers);
    CHECK_NEAR(iteration_ms(BALANCE_ALL), 5.5, 0.1);
    record(2, serve_one_worker);
    CHECK_NEAR(iteration_ms(BALANCE_ALL), 9.1, 0.1);
    record(2, work_in_the_first_of_two);
    CHECK_NEAR(iteration_ms(BALANCE_ALL), 6, 0.1);
    record(3, leave_a_domain_empty);
    CHECK_NEAR(iteration_ms(BALANCE_ALL), 6, 0.1);
}

/* Rank 0 has 6 ms of b, inside a; rank 1 has 2 ms of b and, after a, 4 ms of c. */
static void nest_regions(synthetic_run *run, uint32_t iteration)
{
    (void)iteration;
    for (uint32_t rank = 0; rank < 2; rank++) {
        synthetic_record(
            run, rank, (ft_trace_record){FT_RECORD_REGION_BEGIN, .mark = {0, SYNTHETIC_A, -1}}, 0);
        synthetic_region(run, rank, SYNTHETIC_B, rank, rank == 0 ? 6 * MS : 2 * MS);
        synthetic_record(run, rank, (ft_trace_record){.kind = FT_RECORD_REGION_END}, 0);
        synthetic_region(run, rank, SYNTHETIC_C, rank, rank == 0 ? 0 : 4 * MS);
    }
    synthetic_collective(run, FT_MPI_Allreduce, 0);
}

static void a_region_holds_those_inside_it(void)
{
    record(2, nest_regions);
    ft_question question = {.changes = {{"c", false, 1e9}, {"a", false, 2}, {"b", false, 3}},
                            .change_count = 2};
    CHECK_NEAR(iteration_ms(question), 3, 0.01);
    question.change_count = 3;
    CHECK_NEAR(iteration_ms(question), 1, 0.01);
    question.changes[2] = (ft_work_change){"a", true, 1};
    CHECK_NEAR(iteration_ms(question), 2, 0.01);
}

static void a_balance_is_never_a_slowdown(void)
{
    record(2, nest_regions);
    ft_question question = {.changes = {{"b", true, 1}, {"all", false, 2}}, .change_count = 1};
    CHECK_NEAR(iteration_ms(question), 6, 0.01);
    CU_ASSERT(ask(question).balance_is_harmful);
    question.change_count = 2;
    CHECK_NEAR(iteration_ms(question), 3, 0.01);
}

static ft_call rooted_call;
static uint32_t shift;

static void call_with_root(synthetic_run *run, uint32_t iteration)
{
    (void)iteration;
    const bool is_from_root = ft_calls[rooted_call].kind == FT_KIND_ONE_TO_ALL;
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        const uint64_t parts = rooted_call == FT_MPI_Scatter ? run->ranks - 1 : 1;
        const ft_trace_operation part = synthetic_operation(
            run, FT_OPERATION_COLLECTIVE, 1, 0, (rank == 1) == is_from_root ? parts * MEGABYTE : 0);
        synthetic_call(run, rank, rooted_call, run->now_ns[rank] + MS, &part, 1);
    }
    synthetic_collective(run, FT_MPI_Barrier, 0);
}

static void shift_a_megabyte(synthetic_run *run, uint32_t iteration)
{
    (void)iteration;
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        const ft_trace_operation exchange[] = {
            synthetic_operation(run, FT_OPERATION_SEND, (rank + shift) % run->ranks, 0, MEGABYTE),
            synthetic_operation(run, FT_OPERATION_RECEIVE, (rank + run->ranks - shift) % run->ranks,
                                0, MEGABYTE)};
        synthetic_call(run, rank, FT_MPI_Sendrecv, run->now_ns[rank] + MS, exchange, 2);
    }
}

static void bytes_cross_the_links_of_sender_and_receiver(void)
{
    const ft_question own_links = {.bytes_per_s = 10 * MEGABYTE};
    const ft_question one_link = {.bytes_per_s = 10 * MEGABYTE, .shares_link = true};
    const ft_call calls[] = {FT_MPI_Gather, FT_MPI_Scatter, FT_MPI_Bcast, FT_MPI_Reduce};
    for (size_t index = 0; index < FT_COUNT_OF(calls); index++) {
        rooted_call = calls[index];
        record(4, call_with_root);
        CHECK_NEAR(iteration_ms(own_links), index < 2 ? 300 : 100, 2);
        CHECK_NEAR(iteration_ms(one_link), 300, 2);
    }
    shift = 1;
    record(4, shift_a_megabyte);
    CHECK_NEAR(iteration_ms(own_links), 100, 2);
    CHECK_NEAR(iteration_ms(one_link), 400, 2);
    shift = 0;
    record(4, shift_a_megabyte);
    CHECK_NEAR(iteration_ms(one_link), 1, 0.01);
}

UNIT_MAIN(UNIT_CASE(a_balance_gives_the_even_run), UNIT_CASE(a_region_holds_those_inside_it),
          UNIT_CASE(a_balance_is_never_a_slowdown),
          UNIT_CASE(bytes_cross_the_links_of_sender_and_receiver))
