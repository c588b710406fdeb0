/* Message matching, the kinds of wait, and who is charged with them. */
#include "tests/support/unit.h"
#include "tests/unit/synthetic_run.h"

#include <string.h>

static void check_cause(const ft_summary *summary, uint32_t rank, const char *group,
                        ft_wait_kind kind, double wait_s)
{
    REQUIRE(summary->cause_count > 0);
    CHECK_NEAR(summary->causes[0].rank, rank, 0);
    CHECK_TEXT(summary->causes[0].group_name, group);
    CHECK_NEAR(summary->causes[0].wait_by_kind_s[kind], wait_s, 1e-9);
    for (const ft_summary_rank *each = summary->ranks; each < summary->ranks + summary->rank_count;
         each++) {
        CHECK_NEAR(each->useful_s + each->waiting_s + each->transfer_s + each->overhead_s,
                   summary->elapsed_s, 1e-9);
    }
}

static ft_summary finish(synthetic_run *run)
{
    synthetic_end(run, true);
    return synthetic_merge("traces");
}

static const ft_summary_call *call_of(const ft_summary *summary, uint32_t rank, const char *name)
{
    const ft_summary_call *call = summary->ranks[rank].calls;
    while (call < summary->ranks[rank].calls + summary->ranks[rank].call_count &&
           strcmp(call->name, name) != 0) {
        call++;
    }
    REQUIRE(call < summary->ranks[rank].calls + summary->ranks[rank].call_count);
    return call;
}

static void late_sender(void)
{
    synthetic_run run = {.ranks = 2, .latency_ns = MS};
    synthetic_begin(&run, "traces");
    synthetic_work(&run, 0, 2 * MS);
    synthetic_work(&run, 1, 9 * MS);
    synthetic_receive(&run, 0, 1, 7, synthetic_send(&run, 1, 0, 7, UINT64_C(5) << 30));
    ft_summary summary = finish(&run);
    check_cause(&summary, 1, "MPI_Init -> MPI_Send", FT_WAIT_LATE_SENDER, 0.007);
    CHECK_NEAR(summary.ranks[0].transfer_s, 0.001, 1e-9);
    REQUIRE(summary.traffic_count == 1);
    CU_ASSERT(summary.traffic[0].from == 1 && summary.traffic[0].bytes == UINT64_C(5) << 30);
    CHECK_TEXT(summary.ranks[0].last_call, "MPI_Finalize");
    CHECK_NEAR(synthetic_query("SELECT arrived_ns - sent_ns FROM messages"), 1e6, 0);
    ft_summary_free(&summary);
}

static void late_receiver_only_holds_up_a_send_that_lasted(void)
{
    for (int64_t send_ns = 0; send_ns <= 8 * MS; send_ns += 8 * MS) {
        synthetic_run run = {.ranks = 2};
        synthetic_begin(&run, "traces");
        ft_trace_operation send = synthetic_operation(&run, FT_OPERATION_SEND, 1, 0, 8);
        synthetic_call(&run, 0, FT_MPI_Send, send_ns, &send, 1);
        synthetic_work(&run, 0, 8 * MS - send_ns);
        synthetic_work(&run, 1, 7 * MS);
        synthetic_receive(&run, 1, 0, 0, 8 * MS);
        ft_summary summary = finish(&run);
        if (send_ns > 0) {
            check_cause(&summary, 1, "MPI_Init -> MPI_Recv", FT_WAIT_LATE_RECEIVER, 0.007);
        } else {
            CU_ASSERT_EQUAL(summary.cause_count, 0);
        }
        ft_summary_free(&summary);
    }
}

/* Both ranks run b just before the call, and for longer than the wait; only a differs. */
static void the_extra_work_is_charged_not_the_last(void)
{
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    for (int step = 0; step < 10; step++) {
        for (uint32_t rank = 0; rank < 2; rank++) {
            synthetic_region(&run, rank, SYNTHETIC_A, rank, rank == 1 ? 4 * MS : MS);
            synthetic_region(&run, rank, SYNTHETIC_B, rank, 20 * MS);
        }
        if (step < 5) {
            synthetic_collective(&run, FT_MPI_Barrier, 0);
        } else {
            synthetic_shift(&run);
        }
    }
    ft_summary summary = finish(&run);
    check_cause(&summary, 1, "a", FT_WAIT_COLLECTIVE, 0.015);
    CHECK_NEAR(summary.causes[0].wait_s, 0.030, 1e-9);
    CU_ASSERT_EQUAL(summary.cause_count, 1);
    ft_summary_free(&summary);
}

static void a_chain_of_waits_is_charged_to_its_start(void)
{
    synthetic_run run = {.ranks = 4};
    synthetic_begin(&run, "traces");
    synthetic_region(&run, 3, SYNTHETIC_C, 0, 10 * MS);
    for (uint32_t rank = 3; rank > 0; rank--) {
        synthetic_receive(&run, rank - 1, rank, 0, synthetic_send(&run, rank, rank - 1, 0, 8));
    }
    ft_summary summary = finish(&run);
    check_cause(&summary, 3, "c", FT_WAIT_LATE_SENDER, 0.030);
    ft_summary_free(&summary);
}

static void a_slow_call_is_no_group_s_fault(void)
{
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    ft_trace_operation write = synthetic_operation(&run, FT_OPERATION_FILE_WRITE, FT_NONE, 0, 4096);
    synthetic_work(&run, 0, US);
    synthetic_call(&run, 0, FT_MPI_File_write, 5 * MS, &write, 1);
    synthetic_collective(&run, FT_MPI_Barrier, 0);
    ft_summary summary = finish(&run);
    check_cause(&summary, 0, "(inside MPI)", FT_WAIT_COLLECTIVE, 0.005);
    CU_ASSERT(call_of(&summary, 0, "MPI_File_write")->sent_bytes == 4096 &&
              summary.traffic_count == 0);
    ft_summary_free(&summary);
}

static void act(synthetic_run *run, uint32_t rank, ft_call call, ft_operation_kind kind,
                uint64_t request, int64_t end_ns)
{
    ft_trace_operation operation = synthetic_operation(run, kind, 1 - rank, 0, 8);
    operation.request = request;
    operation.started_ns = synthetic_clock(run, rank, 0);
    synthetic_call(run, rank, call, end_ns, &operation, 1);
}

/* The receive that is waited for first was posted last, so it gets the later message. */
static void receives_match_in_the_order_of_posting(void)
{
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    for (uint64_t request = 1; request <= 3; request++) {
        act(&run, 0, FT_MPI_Irecv, FT_OPERATION_RECEIVE_POSTED, request, 0);
    }
    act(&run, 0, FT_MPI_Wait, FT_OPERATION_CANCELLED, 1, 0);
    synthetic_work(&run, 1, MS);
    synthetic_send(&run, 1, 0, 0, 8);
    synthetic_work(&run, 1, 5 * MS);
    act(&run, 0, FT_MPI_Wait, FT_OPERATION_RECEIVE, 3, synthetic_send(&run, 1, 0, 0, 8));
    act(&run, 0, FT_MPI_Wait, FT_OPERATION_RECEIVE, 2, 0);
    ft_summary summary = finish(&run);
    check_cause(&summary, 1, "MPI_Send -> MPI_Send", FT_WAIT_LATE_SENDER, 0.005);
    CHECK_NEAR(summary.ranks[1].caused_wait_s, 0.006, 1e-9);
    ft_summary_free(&summary);
}

static void tags_and_communicators_keep_messages_apart(void)
{
    const int32_t other_tags[] = {0, 1, 16};
    for (size_t index = 0; index < FT_COUNT_OF(other_tags); index++) {
        synthetic_run run = {.ranks = 2};
        uint32_t other = other_tags[index] == 0 ? SYNTHETIC_DUPLICATE : SYNTHETIC_WORLD;
        synthetic_begin(&run, "traces");
        run.communicator = other;
        synthetic_send(&run, 1, 0, other_tags[index], 8);
        run.communicator = SYNTHETIC_WORLD;
        synthetic_work(&run, 1, 5 * MS);
        synthetic_receive(&run, 0, 1, 0, synthetic_send(&run, 1, 0, 0, 8));
        run.communicator = other;
        synthetic_receive(&run, 0, 1, other_tags[index], 0);
        ft_summary summary = finish(&run);
        CHECK_NEAR(summary.ranks[0].waiting_by_kind_s[FT_WAIT_LATE_SENDER], 0.005, 1e-9);
        ft_summary_free(&summary);
    }
}

static void polls_and_probes_wait_for_the_sender(void)
{
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    act(&run, 0, FT_MPI_Irecv, FT_OPERATION_RECEIVE_POSTED, 1, 0);
    const uint64_t earlier[FT_POLL_CALL_COUNT] = {[FT_MPI_Test] = 99, [FT_MPI_Iprobe] = 40};
    synthetic_record(
        &run, 0,
        (ft_trace_record){FT_RECORD_CALL, .call = {.id = FT_MPI_Test, .earlier_polls = earlier}},
        3 * MS);
    synthetic_work(&run, 0, MS);
    synthetic_region(&run, 1, SYNTHETIC_A, 0, 6 * MS);
    act(&run, 0, FT_MPI_Test, FT_OPERATION_RECEIVE, 1, synthetic_send(&run, 1, 0, 0, 8));
    synthetic_region(&run, 1, SYNTHETIC_A, 0, 4 * MS);
    act(&run, 0, FT_MPI_Probe, FT_OPERATION_PROBE, 0, synthetic_send(&run, 1, 0, 0, 8));
    synthetic_receive(&run, 0, 1, 0, 0);
    ft_summary summary = finish(&run);
    check_cause(&summary, 1, "a", FT_WAIT_LATE_SENDER, 0.009);
    CHECK_NEAR(summary.ranks[0].useful_s, 0.001, 1e-9);
    CHECK_NEAR((double)call_of(&summary, 0, "MPI_Test")->count, 101, 0);
    CHECK_NEAR((double)call_of(&summary, 0, "MPI_Iprobe")->count, 40, 0);
    ft_summary_free(&summary);
}

static void a_nonblocking_collective_is_waited_for_in_the_wait(void)
{
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    synthetic_region(&run, 1, SYNTHETIC_A, 0, 7 * MS);
    for (uint32_t rank = 0; rank < 2; rank++) {
        act(&run, rank, FT_MPI_Ibarrier, FT_OPERATION_COLLECTIVE, 1, 0);
        synthetic_work(&run, rank, rank == 0 ? 2 * MS : 0);
        act(&run, rank, FT_MPI_Wait, FT_OPERATION_COLLECTIVE_DONE, 1, 7 * MS);
    }
    ft_summary summary = finish(&run);
    check_cause(&summary, 1, "a", FT_WAIT_COLLECTIVE, 0.005);
    ft_summary_free(&summary);
}

static void one_call_may_send_many_messages(void)
{
    synthetic_run run = {.ranks = 3};
    synthetic_begin(&run, "traces");
    synthetic_region(&run, 2, SYNTHETIC_B, 0, 4 * MS);
    for (uint32_t rank = 0; rank < 3; rank++) {
        const ft_trace_operation operations[] = {
            synthetic_operation(&run, FT_OPERATION_COLLECTIVE, FT_NONE, 0, 0),
            synthetic_operation(&run, FT_OPERATION_NEIGHBOR_SEND, (rank + 1) % 3, 0, 10),
            synthetic_operation(&run, FT_OPERATION_NEIGHBOR_SEND, (rank + 2) % 3, 0, 20),
            synthetic_operation(&run, FT_OPERATION_NEIGHBOR_RECEIVE, (rank + 1) % 3, 0, 0),
            synthetic_operation(&run, FT_OPERATION_NEIGHBOR_RECEIVE, (rank + 2) % 3, 0, 0),
        };
        synthetic_call(&run, rank, FT_MPI_Neighbor_alltoallv, 4 * MS, operations,
                       FT_COUNT_OF(operations));
    }
    act(&run, 0, FT_MPI_Get, FT_OPERATION_GET, 0, 0);
    act(&run, 0, FT_MPI_Put, FT_OPERATION_PUT, 0, 0);
    ft_summary summary = finish(&run);
    check_cause(&summary, 2, "b", FT_WAIT_COLLECTIVE, 0.008);
    const ft_summary_call *call = call_of(&summary, 1, "MPI_Neighbor_alltoallv");
    CU_ASSERT(call->count == 1 && call->sent_bytes == 30);
    REQUIRE(summary.traffic_count == 6);
    CU_ASSERT(summary.traffic[0].to == 1 && summary.traffic[0].messages == 2 &&
              summary.traffic[0].bytes == 18);
    CU_ASSERT(summary.traffic[2].to == 0 && summary.traffic[2].messages == 2 &&
              summary.traffic[2].bytes == 28);
    ft_summary_free(&summary);
}

/* Each thread has its own communicator, and one thread's records all come before the other's. */
static void threads_count_as_workers(void)
{
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    for (uint32_t thread = 2; thread-- > 0;) {
        run.thread = thread;
        run.communicator = SYNTHETIC_WORLD + thread;
        run.now_ns[0] = run.now_ns[1] = 0;
        for (int step = 0; step <= 10; step++) {
            synthetic_work(&run, 0, step > 0 ? 9 * MS : 0);
            synthetic_work(&run, 1, step > 0 ? 3 * MS : 0);
            synthetic_shift(&run);
        }
    }
    ft_summary summary = finish(&run);
    check_cause(&summary, 0, "MPI_Sendrecv -> MPI_Sendrecv", FT_WAIT_LATE_SENDER, 0.120);
    CU_ASSERT_EQUAL(summary.ranks[0].width, 2);
    CHECK_NEAR(summary.ranks[1].useful_s, 0.030, 1e-9);
    CHECK_NEAR(summary.efficiency.load_balance, 2.0 / 3, 1e-9);
    ft_summary_free(&summary);
}

UNIT_MAIN(UNIT_CASE(late_sender), UNIT_CASE(late_receiver_only_holds_up_a_send_that_lasted),
          UNIT_CASE(the_extra_work_is_charged_not_the_last),
          UNIT_CASE(a_chain_of_waits_is_charged_to_its_start),
          UNIT_CASE(a_slow_call_is_no_group_s_fault),
          UNIT_CASE(receives_match_in_the_order_of_posting),
          UNIT_CASE(tags_and_communicators_keep_messages_apart),
          UNIT_CASE(polls_and_probes_wait_for_the_sender),
          UNIT_CASE(a_nonblocking_collective_is_waited_for_in_the_wait),
          UNIT_CASE(one_call_may_send_many_messages), UNIT_CASE(threads_count_as_workers))
