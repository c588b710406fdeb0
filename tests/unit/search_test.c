/* Whole searches of a simulated program, with a real file of trials. */
#include "tuner/search/search.h"

#include <math.h>
#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

#include "common/random.h"
#include "tests/support/normal.h"
#include "tests/support/unit.h"

enum {
    BASELINE = 0,
    MOST_RUNS = 200
};

static struct simulation {
    double (*time_s)(long value); /* 0 fails */
    double noise;
    ft_random random;
    size_t interrupt_at; /* 0 for never */
    size_t runs;
    long values[MOST_RUNS];
    double spent_s;
} program;

static int simulate(const ft_trial_run *run, ft_measurement *measurement, ft_error *error)
{
    const ft_assignments *variables = run->variables;
    double limit_s = run->limit_s;
    if (program.runs + 1 == program.interrupt_at) {
        program.interrupt_at = 0;
        return ft_fail(error, "interrupted");
    }
    REQUIRE(program.runs < MOST_RUNS);
    const char *text = ft_assignments_find(variables, "N");
    long value = text ? strtol(text, NULL, 10) : BASELINE;
    double time_s = program.time_s(value) * exp(program.noise * ft_random_normal(&program.random));
    *measurement = (ft_measurement){.elapsed_s = time_s};
    if (time_s == 0) {
        *measurement = (ft_measurement){.outcome = FT_OUTCOME_FAILED, .elapsed_s = 0.01};
    } else if (limit_s > 0 && time_s > limit_s) {
        *measurement = (ft_measurement){.outcome = FT_OUTCOME_OVERLONG, .elapsed_s = limit_s};
    }
    program.values[program.runs++] = value;
    program.spent_s += measurement->elapsed_s;
    return 0;
}

static double valley(long value)
{
    return value == BASELINE ? 100 : 50 + 2 * fabs((double)value - 20);
}

static double flat(long value)
{
    return value == BASELINE ? 100 : 100.5;
}

static double treacherous(long value)
{
    if (value > 45) {
        return 0;
    }
    return value > 30 ? 1e6 : valley(value);
}

/* Hundreds of simulated runs should not each wait for the disk. */
static int skip_syncs(sqlite3 *database, char **message, const void *api)
{
    (void)message, (void)api;
    sqlite3_exec(database, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
    sqlite3_exec(database, "", NULL, NULL, NULL); /* clears the error of a foreign file */
    return SQLITE_OK;
}

static void start(double (*time_s)(long), double noise, uint64_t seed)
{
    program = (struct simulation){.time_s = time_s, .noise = noise, .random = {seed}};
    unlink("trials.db");
    REQUIRE(sqlite3_auto_extension((void (*)(void))skip_syncs) == SQLITE_OK);
}

typedef struct outcome {
    int status;
    long best;
    bool confirmed;
    size_t trials;
    size_t stored_runs;
    ft_error error;
} outcome;

/* Fills in what the options leave out. */
static outcome search_over(const char *range, ft_search_options options)
{
    static char *command[] = {"./app", NULL};
    outcome result = {0};
    ft_space space = {0};
    REQUIRE_OK(ft_space_add(&space, range, &result.error), &result.error);
    options.command = options.command ? options.command : command;
    options.space = &space;
    options.baseline = &(ft_assignments){0};
    options.trials_path = "trials.db";
    options.runs = options.runs ? options.runs : FT_SEARCH_MOST_RUNS;
    options.time_s = options.time_s > 0 ? options.time_s : INFINITY;
    options.measure = simulate;
    ft_search search;
    result.status = ft_search_run(&search, &options, &result.error);
    if (search.winner) {
        result.best = strtol(search.winner->trial->settings.items[0].value, NULL, 10);
        result.confirmed = ft_comparison_is_faster(&search.winner->comparison);
    }
    result.trials = search.trials.count;
    result.stored_runs = search.stored_runs;
    ft_search_free(&search);
    ft_space_free(&space);
    return result;
}

static outcome search_in(size_t runs)
{
    return search_over("N=1..64", (ft_search_options){.runs = runs});
}

static void measures_the_baseline_then_new_points_then_interleaves(void)
{
    start(valley, 0.01, 1);
    outcome result = search_in(20);
    CHECK_NEAR((double)result.best, 20, 1);
    CU_ASSERT(result.confirmed && result.trials == 11 && program.runs == 20);
    CU_ASSERT_EQUAL(program.values[0], BASELINE);
    for (size_t i = 1; i <= result.trials; i++) {
        for (size_t earlier = 0; earlier < i; earlier++) {
            CU_ASSERT_NOT_EQUAL(program.values[i], program.values[earlier]);
        }
    }
    long best = result.best;
    const long rounds[] = {BASELINE, best, best, BASELINE, BASELINE, best, best, BASELINE};
    CU_ASSERT(memcmp(&program.values[12], rounds, sizeof rounds) == 0);
}

static void keeps_to_any_budget(void)
{
    for (size_t runs = 2; runs <= 16; runs++) {
        start(valley, 0.01, runs);
        CU_ASSERT_NOT_EQUAL(search_in(runs).best, BASELINE);
        CU_ASSERT(program.runs <= runs && program.runs + 1 >= runs);
    }
    start(treacherous, 0.01, 1);
    CU_ASSERT(search_over("N=1..64", (ft_search_options){.time_s = 2000}).confirmed);
    CU_ASSERT(program.spent_s > 1500 && program.spent_s <= 2000);

    start(valley, 0, 1);
    CHECK_CONTAINS(search_over("N=1..64", (ft_search_options){.time_s = 150}).error.message,
                   "raise --time");
}

static void tries_a_small_space_whole(void)
{
    start(valley, 0, 1);
    outcome result = search_over("N=60,50,40,30,20,10,1", (ft_search_options){.runs = 10});
    CU_ASSERT(result.trials == 7 && result.best == 20 && !result.confirmed);
}

static void failed_and_overlong_trials_are_penalties(void)
{
    start(treacherous, 0, 1);
    CU_ASSERT_EQUAL(search_in(30).best, 20);
    CU_ASSERT(program.spent_s < 30 * 203);
}

static void noise_is_not_taken_for_a_gain(void)
{
    int fooled = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        start(flat, 0.05, seed);
        fooled += search_in(16).best != BASELINE;
    }
    CU_ASSERT(fooled <= 1);
}

static void resumes_wherever_it_was_interrupted(void)
{
    start(treacherous, 0.02, 7);
    outcome whole = search_in(15);
    const struct simulation undisturbed = program;
    for (size_t at = 1; at <= undisturbed.runs; at++) {
        start(treacherous, 0.02, 7);
        program.interrupt_at = at;
        CU_ASSERT_EQUAL(search_in(15).status, -1);
        outcome resumed = search_in(15);
        CU_ASSERT(resumed.best == whole.best && resumed.stored_runs == at - 1);
        CU_ASSERT(memcmp(program.values, undisturbed.values, sizeof program.values) == 0);
    }
}

static void a_larger_budget_or_limit_extends_a_search(void)
{
    start(valley, 0, 1);
    size_t trials = search_in(10).trials;
    CU_ASSERT(search_in(30).stored_runs >= 1 + trials);

    start(valley, 0, 1);
    ft_search_options options = {.runs = 10, .trial_limit_s = 40};
    CU_ASSERT_EQUAL(search_over("N=20,60", options).best, BASELINE);
    CU_ASSERT_EQUAL(search_over("N=20,60", options).stored_runs, 3);
    options.trial_limit_s = 80;
    CU_ASSERT_EQUAL(search_over("N=20,60", options).best, 20);
}

static void does_not_resume_another_search(void)
{
    start(valley, 0, 1);
    ft_search_options options = {.runs = 4};
    search_over("N=1..64", options);
    CU_ASSERT_EQUAL(search_over("N=1..65", options).stored_runs, 0);
    CU_ASSERT_EQUAL(search_over("N=1..64:log", options).stored_runs, 0);
    CU_ASSERT_EQUAL(search_over("N=1..64", options).stored_runs, 4);
    options.command = (char *[]){"./app", "large", NULL};
    CU_ASSERT_EQUAL(search_over("N=1..64", options).stored_runs, 0);
    options.restart = true;
    CU_ASSERT_EQUAL(search_over("N=1..64", options).stored_runs, 0);
}

static void check_refusal_after(const char *sql, const char *message)
{
    start(valley, 0, 1);
    search_in(2);
    sqlite3 *database = NULL;
    REQUIRE(sqlite3_open("trials.db", &database) == SQLITE_OK);
    REQUIRE(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK);
    sqlite3_close(database);
    CHECK_CONTAINS(search_in(4).error.message, message);
    CU_ASSERT_EQUAL(program.runs, 2);
}

static void refuses_foreign_newer_and_corrupt_files(void)
{
    check_refusal_after("PRAGMA user_version = 3", "has format 3");
    check_refusal_after("PRAGMA application_id = 7", "not a file of trials");
    check_refusal_after("UPDATE runs SET elapsed_s = -1", "corrupt");
    unit_write_file("trials.db", "These are my notes, and they are long enough for a header.\n");
    CHECK_CONTAINS(search_in(4).error.message, "not a database");
}

UNIT_MAIN(UNIT_CASE(measures_the_baseline_then_new_points_then_interleaves),
          UNIT_CASE(keeps_to_any_budget), UNIT_CASE(tries_a_small_space_whole),
          UNIT_CASE(failed_and_overlong_trials_are_penalties),
          UNIT_CASE(noise_is_not_taken_for_a_gain), UNIT_CASE(resumes_wherever_it_was_interrupted),
          UNIT_CASE(a_larger_budget_or_limit_extends_a_search),
          UNIT_CASE(does_not_resume_another_search),
          UNIT_CASE(refuses_foreign_newer_and_corrupt_files))
