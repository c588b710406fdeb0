#include <math.h>
#include <string.h>

#include "common/random.h"
#include "tests/support/normal.h"
#include "tests/support/unit.h"
#include "tuner/search/compare.h"

/* The half-width, in standard errors, for times that equal the baseline's in all but two rounds. */
static double width_for(size_t rounds)
{
    double baseline_s[FT_COMPARE_MOST_ROUNDS];
    double candidate_s[FT_COMPARE_MOST_ROUNDS];
    for (size_t i = 0; i < rounds; i++) {
        baseline_s[i] = 1;
        candidate_s[i] = i < 2 ? exp(i ? 0.1 : -0.1) : 1;
    }
    ft_comparison result = ft_compare_times(baseline_s, candidate_s, rounds);
    return log(1 - result.gain_low) / sqrt(0.02 / (double)(rounds - 1) / (double)rounds);
}

static void intervals_match_the_table_of_students_t(void)
{
    CHECK_NEAR(width_for(2), 12.706, 0.001);
    CHECK_NEAR(width_for(3), 4.303, 0.001);
    CHECK_NEAR(width_for(5), 2.776, 0.001);
    CHECK_NEAR(width_for(6), 2.571, 0.001);
    CHECK_NEAR(width_for(31), 2.042, 0.001);
}

static void intervals_cover_the_true_gain_95_times_in_100(void)
{
    ft_random random = {1};
    int covered = 0;
    for (int repeat = 0; repeat < 2000; repeat++) {
        double baseline_s[5];
        double candidate_s[5];
        for (size_t i = 0; i < 5; i++) {
            baseline_s[i] = 10 * exp(0.05 * ft_random_normal(&random));
            candidate_s[i] = 8 * exp(0.05 * ft_random_normal(&random));
        }
        ft_comparison result = ft_compare_times(baseline_s, candidate_s, 5);
        covered += result.gain_low <= 0.2 && 0.2 <= result.gain_high;
    }
    CHECK_NEAR(covered / 2000.0, 0.95, 0.015);
}

static void one_round_confirms_nothing(void)
{
    ft_comparison result = ft_compare_times((double[]){2}, (double[]){1}, 1);
    CHECK_NEAR(result.gain, 0.5, 1e-12);
    CU_ASSERT(isnan(result.gain_low));
    CU_ASSERT_FALSE(ft_comparison_is_faster(&result));
}

typedef struct machine {
    double times_s[3]; /* 0 fails */
    double drift;      /* each run is slower than the last by this share */
    char order[32];
} machine;

static int simulate(void *context, size_t candidate, size_t round, double limit_s,
                    ft_measurement *measurement, ft_error *error)
{
    (void)round, (void)limit_s, (void)error;
    machine *simulated = context;
    size_t runs = strlen(simulated->order);
    simulated->order[runs] = (char)('A' + candidate);
    *measurement = (ft_measurement){
        .outcome = simulated->times_s[candidate] > 0 ? FT_OUTCOME_OK : FT_OUTCOME_FAILED,
        .elapsed_s = simulated->times_s[candidate] * pow(1 + simulated->drift, (double)runs),
    };
    return 0;
}

static size_t winner_on(machine *simulated, size_t count, ft_comparison *results)
{
    const ft_compare_options options = {
        .candidate_count = count, .rounds = 4, .measure = simulate, .context = simulated};
    ft_error error;
    REQUIRE_OK(ft_compare(&options, results, &error), &error);
    return ft_compare_winner(results, count);
}

static void a_drifting_machine_favours_no_one(void)
{
    machine simulated = {.times_s = {1, 1}, .drift = -0.05};
    ft_comparison results[2];
    CU_ASSERT_EQUAL(winner_on(&simulated, 2, results), 0);
    CHECK_TEXT(simulated.order, "ABBAABBA");
    CHECK_NEAR(results[1].gain, 0, 1e-12);
}

static void a_failed_finalist_leaves_the_race(void)
{
    machine simulated = {.times_s = {1, 0, 0.75}};
    ft_comparison results[3];
    CU_ASSERT_EQUAL(winner_on(&simulated, 3, results), 2);
    CHECK_TEXT(simulated.order, "ABCCACAAC");
    CU_ASSERT(results[1].failed && isnan(results[1].median_s));
    CHECK_NEAR(results[2].gain, 0.25, 1e-12);
}

static void real_runs_see_their_variables_and_show_their_last_words(void)
{
    ft_assignments candidates[2] = {{0}};
    REQUIRE(ft_assignments_add(&candidates[1], "STATUS", "3") == 0);
    char *command[] = {"sh", "-c", "echo first; echo no input >&2; exit ${STATUS:-0}", NULL};
    ft_compare_options options = {
        .command = command, .candidates = candidates, .candidate_count = 2};
    ft_comparison results[2];
    ft_error error;
    REQUIRE_OK(ft_compare(&options, results, &error), &error);
    CU_ASSERT(results[0].runs == 1 && results[1].failed);

    REQUIRE(ft_assignments_add(&candidates[0], "STATUS", "4") == 0);
    CU_ASSERT_EQUAL(ft_compare(&options, results, &error), -1);
    CHECK_CONTAINS(error.message, "the baseline run failed with status 4 (no input)");
    ft_assignments_free(&candidates[0]);
    ft_assignments_free(&candidates[1]);
}

UNIT_MAIN(UNIT_CASE(intervals_match_the_table_of_students_t),
          UNIT_CASE(intervals_cover_the_true_gain_95_times_in_100),
          UNIT_CASE(one_round_confirms_nothing), UNIT_CASE(a_drifting_machine_favours_no_one),
          UNIT_CASE(a_failed_finalist_leaves_the_race),
          UNIT_CASE(real_runs_see_their_variables_and_show_their_last_words))
