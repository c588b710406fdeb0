/* Hosts whose clocks differ by hours and drift by 50 ppm, which is 30 ms in these runs. */
#include "common/random.h"
#include "tests/support/unit.h"
#include "tests/unit/synthetic_run.h"

enum {
    ITERATIONS = 600
};

static synthetic_run drifting_run(uint32_t ranks, uint32_t ranks_per_host)
{
    synthetic_run run = {.ranks = ranks,
                         .ranks_per_host = ranks_per_host,
                         .host_offset_ns = 7200000 * MS,
                         .host_drift = 50e-6,
                         .init_skew_ns = 5 * MS,
                         .latency_ns = 20 * US};
    synthetic_begin(&run, "traces");
    return run;
}

static void check_clocks(uint32_t last_host)
{
    CHECK_NEAR(synthetic_query("SELECT clock_drift_ppm FROM ranks ORDER BY rank DESC"),
               -50.0 * last_host, 0.1);
    CHECK_NEAR(synthetic_query("SELECT clock_offset_ns FROM ranks ORDER BY rank DESC"),
               -7200e9 * last_host, 60e3);
}

static double least_flight_ns(void)
{
    return synthetic_query("SELECT min(arrived_ns - sent_ns) FROM messages");
}

/* The late rank's messages bound the clocks tightly, and the other's hardly at all. */
static void a_rank_that_is_always_late_does_not_bend_the_clocks(void)
{
    for (int uses_collectives = 0; uses_collectives < 2; uses_collectives++) {
        synthetic_run run = drifting_run(2, 1);
        for (int iteration = 0; iteration < ITERATIONS; iteration++) {
            synthetic_work(&run, 0, 400 * MS);
            synthetic_work(&run, 1, 1000 * MS);
            if (uses_collectives) {
                synthetic_collective(&run, FT_MPI_Allreduce, 0);
            } else {
                synthetic_shift(&run);
            }
        }
        synthetic_end(&run, true);
        ft_summary summary = synthetic_merge("traces");
        check_clocks(1);
        CHECK_NEAR(summary.ranks[0].waiting_s, ITERATIONS * 0.6 + 0.005, 0.001);
        CHECK_NEAR(summary.ranks[1].useful_s, ITERATIONS, 0.0001);
        CHECK_NEAR(summary.efficiency.load_balance, 0.7, 1e-5);
        ft_summary_free(&summary);
    }
}

static void messages_in_one_direction_are_enough(void)
{
    synthetic_run run = drifting_run(2, 1);
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        synthetic_work(&run, 1, 1000 * MS);
        synthetic_receive(&run, 0, 1, 0, synthetic_send(&run, 1, 0, 0, 8));
    }
    synthetic_end(&run, true);
    ft_summary summary = synthetic_merge("traces");
    check_clocks(1);
    CHECK_NEAR(synthetic_query("SELECT max(arrived_ns - sent_ns) FROM messages"), 20e3, 21e3);
    ft_summary_free(&summary);
}

/* With a count of 0, a member leaves before the root has come. */
static void a_member_that_gets_nothing_does_not_bend_the_clocks(void)
{
    synthetic_run run = drifting_run(2, 1);
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        synthetic_work(&run, 0, 1000 * MS);
        for (uint32_t rank = 0; rank < 2; rank++) {
            ft_trace_operation part = synthetic_operation(&run, FT_OPERATION_COLLECTIVE, 0, 0, 8);
            synthetic_call(&run, rank, FT_MPI_Scatterv, 0, &part, 1);
        }
        synthetic_collective(&run, FT_MPI_Allreduce, 0);
    }
    synthetic_end(&run, true);
    ft_summary summary = synthetic_merge("traces");
    check_clocks(1);
    ft_summary_free(&summary);
}

static void shift_with_noise(synthetic_run *run, ft_random *random, int iterations)
{
    for (int iteration = 0; iteration < iterations; iteration++) {
        for (uint32_t rank = 0; rank < run->ranks; rank++) {
            synthetic_work(run, rank, (int64_t)ft_random_below(random, 1000) * MS);
        }
        run->latency_ns = 20 * US + (int64_t)ft_random_below(random, 100) * US;
        synthetic_shift(run);
        for (uint32_t rank = 0; rank + 1 < run->ranks; rank++) {
            synthetic_receive(run, rank, rank + 1, 1, synthetic_send(run, rank + 1, rank, 1, 8));
        }
    }
}

static void many_hosts_with_a_noisy_network(void)
{
    ft_random random = {1};
    synthetic_run run = drifting_run(8, 2);
    shift_with_noise(&run, &random, ITERATIONS);
    synthetic_end(&run, true);
    ft_summary summary = synthetic_merge("traces");
    check_clocks(3);
    /* A flight that had to be mended would be 0. */
    CU_ASSERT(least_flight_ns() > 0);
    CU_ASSERT_EQUAL(summary.host_count, 4);
    CHECK_TEXT(summary.slow_host, "");
    ft_summary_free(&summary);
}

/* No straight line fits a clock that is stepped halfway through. */
static void no_message_arrives_before_it_is_sent(void)
{
    ft_random random = {2};
    synthetic_run run = drifting_run(2, 1);
    shift_with_noise(&run, &random, 100);
    run.host_offset_ns += 3 * MS;
    shift_with_noise(&run, &random, 100);
    synthetic_end(&run, true);
    ft_summary summary = synthetic_merge("traces");
    CHECK_NEAR(least_flight_ns(), 0, 0);
    /* Each arrival is the end of a call on the receiver's own timeline. */
    CHECK_NEAR(synthetic_query("SELECT count(*) FROM messages WHERE (to_rank, arrived_ns) NOT IN"
                               " (SELECT rank, start_ns + duration_ns FROM calls)"),
               0, 0);
    ft_summary_free(&summary);
}

static void imbalance_that_follows_a_host(void)
{
    for (int is_host = 0; is_host < 2; is_host++) {
        synthetic_run run = {.ranks = 6, .ranks_per_host = 2};
        synthetic_begin(&run, "traces");
        for (uint32_t rank = 0; rank < 6; rank++) {
            bool is_slow = rank == 3 || rank == (is_host ? 2 : 0);
            synthetic_work(&run, rank, (is_slow ? 90 : 60) * MS + rank * MS);
        }
        synthetic_collective(&run, FT_MPI_Barrier, 0);
        synthetic_end(&run, true);
        ft_summary summary = synthetic_merge("traces");
        CHECK_TEXT(summary.slow_host, is_host ? "host1" : "");
        ft_summary_free(&summary);
    }
}

UNIT_MAIN(UNIT_CASE(a_rank_that_is_always_late_does_not_bend_the_clocks),
          UNIT_CASE(messages_in_one_direction_are_enough),
          UNIT_CASE(a_member_that_gets_nothing_does_not_bend_the_clocks),
          UNIT_CASE(many_hosts_with_a_noisy_network),
          UNIT_CASE(no_message_arrives_before_it_is_sent), UNIT_CASE(imbalance_that_follows_a_host))
