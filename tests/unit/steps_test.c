/* Steps and efficiencies, on runs whose right values follow from the definitions. */
#include "common/random.h"
#include "tests/support/unit.h"
#include "tests/unit/synthetic_run.h"

#include <math.h>

enum {
    ITERATIONS = 20
};

typedef void (*communication)(synthetic_run *run);

static void by_allreduce(synthetic_run *run)
{
    synthetic_collective(run, FT_MPI_Allreduce, 0);
}

static void by_duplicate(synthetic_run *run)
{
    run->communicator = SYNTHETIC_DUPLICATE;
    by_allreduce(run);
}

static void by_pairs(synthetic_run *run)
{
    run->communicator = SYNTHETIC_PAIRS;
    by_allreduce(run);
}

static void by_question_and_answer(synthetic_run *run)
{
    synthetic_receive(run, 1, 0, 0, synthetic_send(run, 0, 1, 0, 8));
    synthetic_receive(run, 0, 1, 0, synthetic_send(run, 1, 0, 0, 8));
}

static void by_broadcast(synthetic_run *run)
{
    synthetic_collective(run, FT_MPI_Bcast, 0);
}

static void by_reduce(synthetic_run *run)
{
    synthetic_collective(run, FT_MPI_Reduce, 0);
}

static void by_reduce_and_broadcast(synthetic_run *run)
{
    by_reduce(run);
    by_broadcast(run);
}

static void by_scan_and_broadcast(synthetic_run *run)
{
    synthetic_collective(run, FT_MPI_Scan, 0);
    synthetic_collective(run, FT_MPI_Bcast, run->ranks - 1);
}

/* Half of the ranks work for 9 ms in each iteration, and the others for 3 ms. */
static ft_summary nine_against_three(uint32_t ranks, bool alternates, communication communicate)
{
    synthetic_run run = {.ranks = ranks};
    synthetic_begin(&run, "traces");
    for (uint32_t iteration = 0; iteration < ITERATIONS; iteration++) {
        for (uint32_t rank = 0; rank < ranks; rank++) {
            synthetic_work(&run, rank,
                           (rank + (alternates ? iteration : 0)) % 2 == 1 ? 9 * MS : 3 * MS);
        }
        communicate(&run);
    }
    synthetic_end(&run, true);
    return synthetic_merge("traces");
}

static void any_way_of_communicating_shows_the_imbalance(void)
{
    const communication patterns[] = {
        by_allreduce,         by_duplicate,           by_pairs,
        synthetic_shift,      by_question_and_answer, by_reduce_and_broadcast,
        by_scan_and_broadcast};
    for (size_t index = 0; index < 2 * FT_COUNT_OF(patterns); index++) {
        bool alternates = index % 2;
        ft_summary summary = nine_against_three(2, alternates, patterns[index / 2]);
        CHECK_NEAR(summary.elapsed_s, 0.180, 1e-9);
        CHECK_NEAR((double)summary.total_steps, ITERATIONS, 0);
        CHECK_NEAR(summary.efficiency.load_balance, 2.0 / 3, 1e-9);
        CHECK_NEAR(summary.efficiency.communication, 1, 1e-9);
        CHECK_NEAR(summary.efficiency.parallel, 2.0 / 3, 1e-9);
        CHECK_NEAR(summary.recoverable_s, 0.060, 1e-9);
        CHECK_NEAR(summary.work_s, 0.240, 1e-9);
        CHECK_NEAR(summary.phases[7].imbalance, 0.5, 1e-9);
        CHECK_NEAR(summary.steps[7].efficiency.parallel, 2.0 / 3, 1e-9);
        CU_ASSERT_EQUAL(summary.pattern, alternates ? FT_PATTERN_MOVING : FT_PATTERN_STEADY);
        CU_ASSERT(alternates || summary.heaviest_rank == 1);
        CU_ASSERT(isnan(summary.critical_path_s));
        ft_summary_free(&summary);
    }
}

static void one_way_collectives_end_no_step(void)
{
    const communication patterns[] = {by_broadcast, by_reduce};
    for (size_t index = 0; index < FT_COUNT_OF(patterns); index++) {
        ft_summary summary = nine_against_three(2, true, patterns[index]);
        CHECK_NEAR((double)summary.total_steps, 1, 0);
        CHECK_NEAR(summary.efficiency.load_balance, 1, 1e-9);
        ft_summary_free(&summary);
    }
}

static void by_pairs_that_seldom_meet(synthetic_run *run)
{
    static int calls;
    by_pairs(run);
    if (++calls % 10 == 0) {
        by_duplicate(run);
    }
}

static void partners_end_a_step_where_ranks_seldom_meet(void)
{
    const communication patterns[] = {by_pairs, by_pairs_that_seldom_meet, synthetic_shift,
                                      synthetic_halo};
    for (size_t index = 0; index < FT_COUNT_OF(patterns); index++) {
        ft_summary summary = nine_against_three(8, true, patterns[index]);
        CHECK_NEAR(summary.recoverable_s, 0.060, 1e-9);
        CHECK_NEAR(summary.steps[7].max_s, 0.009, 1e-9);
        CU_ASSERT_EQUAL(summary.pattern, FT_PATTERN_MOVING);
        CHECK_NEAR(synthetic_query("SELECT count(*) FROM notes"), 0, 0);
        ft_summary_free(&summary);
    }
}

/* Ranks 0 and 1 take iterations of 8 ms, and the others of 2 ms. All wait 1 ms in 8. */
static void teams_at_different_paces_show_no_false_imbalance(void)
{
    synthetic_run run = {.ranks = 4};
    synthetic_begin(&run, "traces");
    for (uint32_t first = 0; first < run.ranks; first += 2) {
        const int64_t pace = first == 0 ? 1 : 4;
        run.latency_ns = MS / pace;
        for (int64_t iteration = 0; iteration < pace * ITERATIONS; iteration++) {
            synthetic_work(&run, first, 7 * MS / pace);
            synthetic_work(&run, first + 1, 7 * MS / pace);
            const int64_t sent_ns = synthetic_send(&run, first, first + 1, 0, 8);
            synthetic_receive(&run, first, first + 1, 0,
                              synthetic_send(&run, first + 1, first, 0, 8));
            synthetic_receive(&run, first + 1, first, 0, sent_ns);
        }
    }
    synthetic_end(&run, true);
    ft_summary summary = synthetic_merge("traces");
    CHECK_NEAR(summary.efficiency.load_balance, 1, 0.02);
    CHECK_NEAR(synthetic_query("SELECT count(*) FROM notes WHERE text LIKE '%paces%'"), 1, 0);
    ft_summary_free(&summary);
}

/* One rank is late in each iteration, but so far from the last that the delays do not add up. */
static void an_imbalance_that_ranks_make_up_for_gets_a_note(void)
{
    synthetic_run run = {.ranks = 16, .latency_ns = 2 * MS};
    synthetic_begin(&run, "traces");
    for (uint32_t iteration = 0; iteration < ITERATIONS; iteration++) {
        for (uint32_t rank = 0; rank < run.ranks; rank++) {
            synthetic_work(&run, rank, rank == 7 * iteration % run.ranks ? 9 * MS : 3 * MS);
        }
        synthetic_halo(&run);
    }
    synthetic_end(&run, true);
    ft_summary summary = synthetic_merge("traces");
    CHECK_NEAR(synthetic_query("SELECT count(*) FROM notes WHERE text LIKE '%overlap%'"), 1, 0);
    ft_summary_free(&summary);
}

static void a_step_spans_many_ranks(void)
{
    for (int uses_scan = 0; uses_scan < 2; uses_scan++) {
        ft_summary summary = nine_against_three(
            130, true, uses_scan ? by_scan_and_broadcast : by_reduce_and_broadcast);
        CHECK_NEAR((double)summary.total_steps, ITERATIONS, 0);
        CHECK_NEAR(summary.efficiency.load_balance, 2.0 / 3, 1e-9);
        ft_summary_free(&summary);
    }
}

static void ranks_that_take_turns_are_balanced_but_serial(void)
{
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    for (uint32_t turn = 0; turn < ITERATIONS; turn++) {
        synthetic_work(&run, turn % 2, 5 * MS);
        synthetic_receive(&run, 1 - turn % 2, turn % 2, 0,
                          synthetic_send(&run, turn % 2, 1 - turn % 2, 0, 8));
    }
    synthetic_end(&run, true);
    ft_summary summary = synthetic_merge("traces");
    CHECK_NEAR(summary.efficiency.load_balance, 1, 1e-9);
    CHECK_NEAR(summary.efficiency.communication, 0.5, 1e-9);
    CHECK_CONTAINS(summary.verdict.headline, "The load is balanced, but only 50.0%");
    ft_summary_free(&summary);
}

/* Sending before the work lets a rank run a step ahead, and the imbalance then costs nothing. */
static void overlapping_steps_keep_efficiencies_in_range(void)
{
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    for (uint32_t iteration = 0; iteration < ITERATIONS; iteration++) {
        int64_t sent_ns[] = {synthetic_send(&run, 0, 1, 0, 8), synthetic_send(&run, 1, 0, 0, 8)};
        for (uint32_t rank = 0; rank < 2; rank++) {
            synthetic_work(&run, rank, (rank + iteration) % 2 == 1 ? 9 * MS : 3 * MS);
            synthetic_receive(&run, rank, 1 - rank, 0, sent_ns[1 - rank]);
        }
    }
    synthetic_end(&run, true);
    ft_summary summary = synthetic_merge("traces");
    CHECK_NEAR(summary.efficiency.load_balance, 1, 1e-9);
    CHECK_NEAR(summary.efficiency.communication, 1, 1e-9);
    CHECK_NEAR(summary.recoverable_s, 0, 1e-9);
    ft_summary_free(&summary);
}

static void many_steps_are_folded_without_loss(void)
{
    synthetic_run run = {.ranks = 2};
    synthetic_begin(&run, "traces");
    for (uint32_t step = 0; step < 25000; step++) {
        synthetic_work(&run, step % 2, 9 * US);
        synthetic_work(&run, 1 - step % 2, 3 * US);
        by_allreduce(&run);
    }
    synthetic_end(&run, true);
    ft_summary summary = synthetic_merge("traces");
    CHECK_NEAR((double)summary.total_steps, 25000, 0);
    CU_ASSERT(summary.step_count < 25000 && summary.steps[1].count > 1);
    CHECK_NEAR(summary.steps[1].imbalance, 0.5, 1e-9);
    CHECK_NEAR(summary.efficiency.load_balance, 2.0 / 3, 1e-9);
    ft_summary_free(&summary);
    summary = synthetic_summarize(&(ft_window){0.009, 0.018});
    CHECK_NEAR((double)summary.step_count, 1000, 0);
    CHECK_NEAR((double)summary.steps[0].id, 1000, 0);
    ft_summary_free(&summary);
}

enum {
    MOST_RANKS = 5,
    CALLS = 120
};

/* One call of a random program. They are listed so that each comes after all that it needs. */
typedef struct {
    int64_t work_ns; /* before it */
    uint32_t rank;
    int send;     /* the call that it receives from, or -1 */
    bool is_past; /* it is in a step that has ended */
    uint32_t heard;
} random_call;

static void write_random_program(ft_random *random, uint32_t ranks, random_call *calls)
{
    synthetic_run run = {.ranks = ranks, .latency_ns = US};
    int64_t sent_ns[CALLS];
    uint32_t sends[MOST_RANKS] = {0}; /* to all others in turn, so that none is a closer partner */
    uint32_t to[CALLS];               /* FT_NONE once received */
    synthetic_begin(&run, "traces");
    for (int index = 0; index < CALLS; index++) {
        uint32_t rank = (uint32_t)ft_random_below(random, ranks);
        random_call *call = &calls[index];
        *call = (random_call){(int64_t)ft_random_below(random, 1000) * US + US, rank, -1, false, 0};
        for (int earlier = 0; earlier < index && call->send < 0; earlier++) {
            call->send = to[earlier] == rank && ft_random_below(random, 4) > 0 ? earlier : -1;
        }
        synthetic_work(&run, rank, call->work_ns);
        if (call->send >= 0) {
            synthetic_receive(&run, rank, calls[call->send].rank, call->send, sent_ns[call->send]);
            to[index] = to[call->send] = FT_NONE;
        } else {
            to[index] = (rank + 1 + sends[rank]++ % (ranks - 1)) % ranks;
            sent_ns[index] = synthetic_send(&run, rank, to[index], index, 8);
        }
    }
    synthetic_end(&run, false);
}

/* The definition, spelt out: takes the next step's calls, and gives its largest load. */
static int64_t take_step(random_call *calls, uint32_t ranks)
{
    uint32_t heard[MOST_RANKS] = {0};
    int last[MOST_RANKS] = {CALLS, CALLS, CALLS, CALLS, CALLS};
    bool ends = true;
    for (int index = 0; index < CALLS; index++) {
        random_call *call = &calls[index];
        bool has_news = call->send >= 0 && !calls[call->send].is_past;
        if (!call->is_past) {
            call->heard = heard[call->rank] |=
                1U << call->rank | (has_news ? calls[call->send].heard : 0);
            last[call->rank] =
                call->heard == (1U << ranks) - 1 ? FT_MIN(last[call->rank], index) : CALLS;
        }
    }
    for (uint32_t rank = 0; rank < ranks; rank++) {
        ends &= last[rank] < CALLS;
    }
    int64_t loads_ns[MOST_RANKS] = {0};
    int64_t most_ns = 0;
    for (int index = CALLS - 1; index >= 0; index--) {
        random_call *call = &calls[index];
        if (!call->is_past && (!ends || index <= last[call->rank])) {
            call->is_past = true;
            loads_ns[call->rank] += call->work_ns;
            most_ns = FT_MAX(most_ns, loads_ns[call->rank]);
            if (call->send >= 0) {
                last[calls[call->send].rank] = FT_MAX(last[calls[call->send].rank], call->send);
            }
        }
    }
    return most_ns;
}

static void check_window_halves(const ft_summary *whole, double cut_s)
{
    ft_summary early = synthetic_summarize(&(ft_window){0, cut_s});
    ft_summary late = synthetic_summarize(&(ft_window){cut_s, INFINITY});
    CHECK_NEAR(early.work_s + late.work_s, whole->work_s, 1e-9);
    CHECK_NEAR((double)(early.fragments + late.fragments), (double)whole->fragments, 0);
    CHECK_NEAR(early.ranks[1].waiting_s + late.ranks[1].waiting_s, whole->ranks[1].waiting_s, 1e-9);
    CHECK_NEAR(early.ranks[0].caused_wait_s + late.ranks[0].caused_wait_s,
               whole->ranks[0].caused_wait_s, 1e-8);
    CU_ASSERT(late.efficiency.load_balance <= 1 && late.efficiency.communication <= 1);
    ft_summary_free(&early);
    ft_summary_free(&late);
}

static void random_programs_follow_the_definition(void)
{
    size_t steps = 0;
    for (uint64_t seed = 1; seed <= 24; seed++) {
        ft_random random = {seed};
        uint32_t ranks = 2 + (uint32_t)(seed % (MOST_RANKS - 1));
        random_call calls[CALLS];
        write_random_program(&random, ranks, calls);
        ft_summary summary = synthetic_merge("traces");
        for (size_t step = 0; step < summary.step_count; step++) {
            CHECK_NEAR(summary.steps[step].max_s, (double)take_step(calls, ranks) / 1e9, 1e-9);
        }
        CU_ASSERT_EQUAL(take_step(calls, ranks), 0);
        steps += summary.step_count;
        check_window_halves(&summary, summary.elapsed_s / 3);
        ft_summary_free(&summary);
    }
    CU_ASSERT(steps > 48); /* the programs are not trivial */
}

UNIT_MAIN(UNIT_CASE(any_way_of_communicating_shows_the_imbalance),
          UNIT_CASE(one_way_collectives_end_no_step), UNIT_CASE(a_step_spans_many_ranks),
          UNIT_CASE(partners_end_a_step_where_ranks_seldom_meet),
          UNIT_CASE(teams_at_different_paces_show_no_false_imbalance),
          UNIT_CASE(an_imbalance_that_ranks_make_up_for_gets_a_note),
          UNIT_CASE(ranks_that_take_turns_are_balanced_but_serial),
          UNIT_CASE(overlapping_steps_keep_efficiencies_in_range),
          UNIT_CASE(many_steps_are_folded_without_loss),
          UNIT_CASE(random_programs_follow_the_definition))
