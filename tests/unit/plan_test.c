#include "runtime/balance/plan.h"

#include "common/random.h"
#include "tests/support/normal.h"
#include "tests/support/unit.h"
#include <math.h>

enum {
    MOST_RANKS = 8,
    MOST_LOTS = 40
};

typedef struct {
    ft_settings settings;
    int rank_count;
    double fixed_s[MOST_RANKS];
    ft_lot lots[MOST_LOTS];
    size_t lot_count;

    ft_plan plan;
} problem;

static problem make_problem(ft_plan_kind kind, int rank_count, double ratio)
{
    problem made = {.settings = ft_settings_default(), .rank_count = rank_count};
    made.settings.plan = kind;
    made.settings.threshold_s = 0;
    made.settings.ratio = ratio;
    return made;
}

static void add_lot(problem *task, int rank, uint32_t count, double weight_s)
{
    task->lots[task->lot_count++] = (ft_lot){.weight_s = weight_s, .count = count, .rank = rank};
}

static void solve(problem *task)
{
    ft_plan_input input = {&task->settings, task->rank_count, task->fixed_s, task->lots,
                           task->lot_count};
    ft_error error;
    REQUIRE_OK(ft_plan_make(&task->plan, &input, &error), &error);
}

static void expect(problem *task, ft_reason stop, const double *loads_s)
{
    solve(task);
    CHECK_TEXT(ft_reason_name(task->plan.stop), ft_reason_name(stop));
    for (int rank = 0; rank < task->rank_count; rank++) {
        CHECK_NEAR(task->plan.loads_s[rank], loads_s[rank], 1e-9);
    }
    ft_plan_free(&task->plan);
}

#define EXPECT(task, stop, ...) expect(task, stop, (const double[MOST_RANKS]){__VA_ARGS__})

static void both_plans_obey_the_threshold_and_the_ratio(void)
{
    for (int kind = FT_PLAN_REFINE; kind <= FT_PLAN_CLASSIC; kind++) {
        problem task = make_problem((ft_plan_kind)kind, 2, 0.5);
        add_lot(&task, 0, 8, 1);
        task.settings.threshold_s = 8.001;
        EXPECT(&task, FT_REASON_THRESHOLD, 8, 0);
        task.settings.threshold_s = 8;
        EXPECT(&task, FT_REASON_RATIO, 4, 4);
        task.fixed_s[1] = 4;
        EXPECT(&task, FT_REASON_RATIO, 8, 4);
        task.settings.ratio = 0.49;
        EXPECT(&task, FT_REASON_RATIO, 6, 6);
    }
}

static void classic_sends_the_heaviest_that_stays_under_the_mean(void)
{
    problem task = make_problem(FT_PLAN_CLASSIC, 2, 0.1);
    add_lot(&task, 0, 1, 5);
    add_lot(&task, 0, 2, 4);
    add_lot(&task, 0, 1, 1);
    EXPECT(&task, FT_REASON_NOTHING_FITS, 8, 6);
}

static void only_refine_moves_a_fragment_heavier_than_the_mean(void)
{
    problem task = make_problem(FT_PLAN_CLASSIC, 4, 0.1);
    add_lot(&task, 0, 2, 10);
    EXPECT(&task, FT_REASON_NOTHING_FITS, 20, 0, 0, 0);
    task.settings.plan = FT_PLAN_REFINE;
    EXPECT(&task, FT_REASON_NOTHING_FITS, 10, 10, 0, 0);
}

static void a_rank_that_cannot_give_is_passed_over(void)
{
    for (int kind = FT_PLAN_REFINE; kind <= FT_PLAN_CLASSIC; kind++) {
        problem task = make_problem((ft_plan_kind)kind, 3, 0.1);
        task.fixed_s[0] = 10;
        add_lot(&task, 1, 8, 1);
        EXPECT(&task, FT_REASON_NOTHING_MOVABLE, 10, 4, 4);
    }
}

static void the_link_limits_what_moves(void)
{
    for (int kind = FT_PLAN_REFINE; kind <= FT_PLAN_CLASSIC; kind++) {
        problem task = make_problem((ft_plan_kind)kind, 2, 0.1);
        add_lot(&task, 0, 100, 1);
        /* The 24th arrives after 72 s, before the donor has done the other 76; a 25th only ties. */
        task.lots[0].transfer_s = 3;
        EXPECT(&task, FT_REASON_NO_GAIN, 76, 24);
        task.lots[0].transfer_s = 100;
        EXPECT(&task, FT_REASON_NO_GAIN, 100, 0);
    }
}

static void a_plan_costs_steps_in_proportion_to_the_ranks(void)
{
    enum {
        RANKS = 4096,
        DONORS = RANKS / 16
    };
    static double fixed_s[RANKS];
    static ft_lot lots[DONORS];
    for (int i = 0; i < DONORS; i++) {
        lots[i] = (ft_lot){.weight_s = 0.001, .count = 1000000 + (uint32_t)i * 999, .rank = 16 * i};
    }
    ft_settings settings = make_problem(FT_PLAN_REFINE, 1, 0.001).settings;
    ft_plan plan = {0};
    ft_error error;
    REQUIRE_OK(
        ft_plan_make(&plan, &(ft_plan_input){&settings, RANKS, fixed_s, lots, DONORS}, &error),
        &error);
    CU_ASSERT(plan.steps < 10 * RANKS);
    for (int rank = 0; rank < RANKS; rank++) {
        CHECK_NEAR(plan.loads_s[rank] / (plan.total_s / RANKS), 1, 0.002);
    }
    ft_plan_free(&plan);
}

static problem random_problem(ft_random *random)
{
    problem task = make_problem((ft_plan_kind)ft_random_below(random, 2),
                                1 + (int)ft_random_below(random, MOST_RANKS),
                                0.1 * (double)ft_random_below(random, 4));

    for (int rank = 0; rank < task.rank_count; rank++) {
        task.fixed_s[rank] = ft_random_below(random, 2) ? 5 * ft_random_unit(random) : 0;
    }
    for (uint64_t lots = ft_random_below(random, MOST_LOTS); lots > 0; lots--) {
        uint64_t busy_ranks = 1 + ft_random_below(random, (uint64_t)task.rank_count);
        add_lot(&task, (int)ft_random_below(random, busy_ranks),
                (uint32_t)ft_random_below(random, 4),
                ft_random_below(random, 9) ? exp(2 * ft_random_normal(random)) : 0);
    }
    return task;
}

static void check_plan(const problem *task)
{
    double loads_s[MOST_RANKS] = {0};
    uint32_t moved[MOST_LOTS] = {0};
    double highest_s = 0;
    for (size_t i = 0; i < task->lot_count; i++) {
        loads_s[task->lots[i].rank] += task->lots[i].count * task->lots[i].weight_s;
    }
    for (int rank = 0; rank < task->rank_count; rank++) {
        highest_s = fmax(highest_s, loads_s[rank] + task->fixed_s[rank]);
    }
    for (size_t i = 0; i < task->plan.move_count; i++) {
        const ft_move *move = &task->plan.moves[i];
        const ft_lot *lot = &task->lots[move->lot];
        moved[move->lot] += move->count;
        REQUIRE(move->from == lot->rank && move->to != move->from && move->count > 0 &&
                moved[move->lot] <= lot->count && lot->weight_s > 0);
        loads_s[move->from] -= move->count * lot->weight_s;
        loads_s[move->to] += move->count * lot->weight_s;
        REQUIRE(task->settings.plan != FT_PLAN_CLASSIC ||
                task->plan.loads_s[move->to] <= task->plan.total_s / task->rank_count + 1e-6);
    }
    for (int rank = 0; rank < task->rank_count; rank++) {
        CHECK_NEAR(task->plan.loads_s[rank], loads_s[rank] + task->fixed_s[rank], 1e-6);
        REQUIRE(task->plan.loads_s[rank] <= highest_s + 1e-6);
    }
}

static void random_plans_are_consistent_and_do_no_harm(void)
{
    ft_random random = {1};
    ft_plan reused = {0};
    size_t move_count = 0;
    for (int trial = 0; trial < 5000; trial++) {
        problem task = random_problem(&random);
        task.plan = reused;
        solve(&task);
        check_plan(&task);
        move_count += task.plan.move_count;
        reused = task.plan;
    }
    CU_ASSERT(move_count > 5000);
    ft_plan_free(&reused);
}

UNIT_MAIN(UNIT_CASE(both_plans_obey_the_threshold_and_the_ratio),
          UNIT_CASE(classic_sends_the_heaviest_that_stays_under_the_mean),
          UNIT_CASE(only_refine_moves_a_fragment_heavier_than_the_mean),
          UNIT_CASE(a_rank_that_cannot_give_is_passed_over), UNIT_CASE(the_link_limits_what_moves),
          UNIT_CASE(a_plan_costs_steps_in_proportion_to_the_ranks),
          UNIT_CASE(random_plans_are_consistent_and_do_no_harm))
