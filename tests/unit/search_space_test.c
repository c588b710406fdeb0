#include <math.h>
#include <string.h>

#include "tests/support/unit.h"
#include "tuner/search/explore.h"

static void check_value(const char *specification, double position, const char *expected)
{
    ft_space space = {0};
    ft_error error;
    REQUIRE_OK(ft_space_add(&space, specification, &error), &error);
    ft_assignments point = {0};
    REQUIRE(ft_space_point(&space, &position, &point) == 0);
    char *text = ft_point_text(&point);
    CHECK_TEXT(text, expected);
    free(text);
    ft_assignments_free(&point);
    ft_space_free(&space);
}

static void positions_give_round_values_within_the_range(void)
{
    check_value("N=1..64", 0, "N=1");
    check_value("N=1..64", 0.999, "N=64");
    check_value("N=1..3", 0.34, "N=2");
    check_value(" N = -5 .. 5 ", 0.5, "N=0");
    check_value("X=0.0..1.0", 1.0 / 6, "X=0.17");
    check_value("X=-1.0..1.0", 0.4999, "X=0");
    check_value("X=0.123456..1", 0, "X=0.123456");
    check_value("S=1024..65536:log", 0.5, "S=8192");
    check_value("S=1..1000000000000000", 1, "S=1000000000000000");
    check_value("E=1e-6..1e-2:LOG", 0.375, "E=3.16e-05");
    check_value("jobs_difference_ratio=0..1", 0.5, "JOBS_DIFFERENCE_RATIO=0.5");
    check_value("M=a, b c ,d", 0.5, "M='b c'");
    check_value("N=\"1,2,4\"", 1, "N=4");
    check_value("N='1..8'", 1, "N=8");
    check_value("N=[1 2  4]", 0.5, "N=2");
    check_value("N=[1; 2; 4]", 1, "N=4");
    check_value("GRID=1 4,2 2", 1, "GRID='2 2'");
    check_value("P={0}:4,{1}:4", 1, "P='{1}:4'");
    check_value("M=a,b", 1, "M=b");
    check_value("P=../in1,../in2", 0, "P=../in1");
    check_value("B=self\\,tcp,self\\,vader", 0.7, "B=self,vader");
}

static void unclear_parameters_are_refused(void)
{
    static const char *const CASES[][2] = {
        {"N", "a variable's name"},
        {"2N=1,2", "a variable's name"},
        {"N=", "empty"},
        {"N=a,,b", "empty"},
        {"N=a,b,a", "twice"},
        {"N=1-64", "LOW..HIGH"},
        {"N=range(1,5)", "LOW..HIGH"},
        {"N=1;2;4", "commas"},
        {"N=1 2 4", "commas"},
        {"N=1 to 8", "LOW..HIGH"},
        {"N=[1,2,4", "stray"},
        {"N=1,2,4)", "stray"},
        {"N=\"1,2,4", "stray"},
        {"N=0...5", "LOW..HIGH"},
        {"N=1..4,8", "decimal points"},
        {"N=1..8:lin", ":log"},
        {"N=8..1", "low end"},
        {"N=0..8:log", "above 0"},
        {"N=1..1e300", "between"},
        {"N=1..x", "x"},
        {"JOBS_DIFFERENCE_RATIO=0..5", "between 0 and 1"},
        {"JOBS_DIFERENCE_RATIO=0.0..1.0", "JOBS_DIFFERENCE_RATIO"},
        {"FRAGTUNE_PLAN=refine,best", "best"},
        {"FRAGTUNE_WORKERS=1.0..4.0", "fractions"},
        {"TAKEN=1,2", "twice"},
    };
    ft_space space = {0};
    ft_error error;
    REQUIRE_OK(ft_space_add(&space, "TAKEN=1..2", &error), &error);
    for (size_t i = 0; i < FT_COUNT_OF(CASES); i++) {
        error.message[0] = '\0';
        CU_ASSERT_EQUAL(ft_space_add(&space, CASES[i][0], &error), -1);
        CHECK_CONTAINS(error.message, CASES[i][1]);
    }
    CU_ASSERT_EQUAL(space.count, 1);
    ft_space_free(&space);
}

typedef struct landscape {
    double (*cost)(const ft_assignments *point);
    size_t budget;
    size_t tried;
    double best;
} landscape;

static bool has_budget(void *context)
{
    const landscape *land = context;
    return land->tried < land->budget;
}

static int try_point(void *context, const ft_assignments *point, double *cost, ft_error *error)
{
    (void)error;
    landscape *land = context;
    *cost = land->cost(point);
    land->best = land->tried++ == 0 ? *cost : fmin(land->best, *cost);
    return 0;
}

static landscape explore(const char *first, const char *second,
                         double (*cost)(const ft_assignments *), size_t budget)
{
    ft_space space = {0};
    ft_error error;
    REQUIRE_OK(ft_space_add(&space, first, &error), &error);
    REQUIRE_OK(ft_space_add(&space, second, &error), &error);
    landscape land = {.cost = cost, .budget = budget};
    const ft_objective objective = {has_budget, try_point, &land};
    REQUIRE_OK(ft_explore(&space, &objective, &error), &error);
    ft_space_free(&space);
    return land;
}

static double number(const ft_assignments *point, size_t index)
{
    return strtod(point->items[index].value, NULL);
}

static double bowl(const ft_assignments *point)
{
    return 1 + pow(log2(number(point, 0) / 3000) / 4, 2) + pow(number(point, 1) - 0.8, 2);
}

static double slope(const ft_assignments *point)
{
    return 1 / number(point, 0) + number(point, 1);
}

static double one_good_choice(const ft_assignments *point)
{
    return (strcmp(point->items[0].value, "g") == 0 ? 1 : 2) + fabs(number(point, 1) - 20) / 64;
}

static void finds_an_inner_optimum(void)
{
    CHECK_NEAR(explore("A=1024..65536:log", "B=0.0..1.0", bowl, 17).best, 1, 0.02);
}

static void reaches_the_ends_of_ranges(void)
{
    CHECK_NEAR(explore("A=1..64", "B=0.0..1.0", slope, 17).best, 1.0 / 64, 1e-12);
}

static void tries_every_listed_value(void)
{
    CHECK_NEAR(explore("A=a,b,c,d,e,f,g,h", "B=1..64", one_good_choice, 25).best, 1, 0.15);
}

static void ends_when_no_point_is_left(void)
{
    CU_ASSERT_EQUAL(explore("A=1..20", "B=1,2,3,4,5,6,7", slope, 1000).tried, 140);
    CU_ASSERT_EQUAL(explore("A=1", "B=0.0..1.0", slope, 1000).tried, 101);
}

UNIT_MAIN(UNIT_CASE(positions_give_round_values_within_the_range),
          UNIT_CASE(unclear_parameters_are_refused), UNIT_CASE(finds_an_inner_optimum),
          UNIT_CASE(reaches_the_ends_of_ranges), UNIT_CASE(tries_every_listed_value),
          UNIT_CASE(ends_when_no_point_is_left))
