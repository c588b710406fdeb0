#include "analyzer/compare/diff.h"

#include <math.h>
#include <string.h>

#include "analyzer/compare/print.h"
#include "tests/support/unit.h"

#define GROUP(group_name, place, seconds)                                           \
    {                                                                               \
        .name = (group_name), .location = (place), .count = 1, .total_s = (seconds) \
    }

static ft_summary run_of(char *path, double elapsed_s, ft_summary_group *groups, size_t count)
{
    return (ft_summary){.path = path,
                        .source = "",
                        .complete = true,
                        .elapsed_s = elapsed_s,
                        .critical_path_s = NAN,
                        .groups = groups,
                        .group_count = count};
}

static ft_diff diff_of(const ft_summary *before, const ft_summary *after)
{
    ft_diff diff;
    ft_error error;
    REQUIRE_OK(ft_diff_compute(&diff, before, after, &error), &error);
    return diff;
}

static void check_row(const ft_diff_row *row, const char *location, double before_s, double after_s)
{
    CHECK_TEXT(row->location, location);
    CU_ASSERT(row->total_s.before == before_s && row->total_s.after == after_s);
    CU_ASSERT(row->in_before == (before_s > 0) && row->in_after == (after_s > 0));
}

static void groups_match_although_an_edit_shifted_their_lines(void)
{
    /* The first has moved to the very line of the second. */
    ft_summary_group earlier[] = {GROUP("solve", "a.c:10", 5), GROUP("solve", "a.c:9", 1),
                                  GROUP("old", "b.c:1", 3)};
    ft_summary_group later[] = {GROUP("solve", "a.c:10", 1), GROUP("solve", "a.c:11", 9),
                                GROUP("new", "c.c:1", 2)};
    ft_summary before = run_of("a", 1, earlier, 3);
    ft_summary after = run_of("b", 1, later, 3);
    ft_diff diff = diff_of(&before, &after);
    REQUIRE(diff.groups.count == 4);
    check_row(&diff.groups.items[0], "a.c:11", 5, 9);
    check_row(&diff.groups.items[1], "b.c:1", 3, 0);
    check_row(&diff.groups.items[2], "c.c:1", 0, 2);
    check_row(&diff.groups.items[3], "a.c:10", 1, 1);
    ft_diff_free(&diff);
}

static void an_added_namesake_is_new(void)
{
    ft_summary_group later[] = {GROUP("solve", "a.c:20", 5), GROUP("solve", "a.c:10", 1)};
    ft_summary before = run_of("a", 1, later, 1);
    ft_summary after = run_of("b", 1, later, 2);
    ft_diff diff = diff_of(&before, &after);
    REQUIRE(diff.groups.count == 2);
    check_row(&diff.groups.items[0], "a.c:10", 0, 1);
    check_row(&diff.groups.items[1], "a.c:20", 5, 5);
    ft_diff_free(&diff);
}

static void calls_are_summed_and_changed_settings_listed(void)
{
    ft_summary_call calls[] = {{"MPI_Send", 2, 100, 1}, {"MPI_Wait", 1, 0, 4}};
    ft_summary_rank ranks[] = {{.waiting_s = 1, .calls = calls, .call_count = 1},
                               {.waiting_s = 5, .calls = calls, .call_count = 2}};
    ft_summary_setting settings[] = {{"A", "1"}, {"B", "1"}, {"A", "2"}};
    ft_summary before = run_of("a", 2, NULL, 0);
    ft_summary after = run_of("b\033[2J", 4, NULL, 0);
    before.ranks = after.ranks = ranks;
    before.rank_count = 1;
    after.rank_count = before.setting_count = after.setting_count = 2;
    before.settings = settings;
    after.settings = settings + 1;
    before.efficiency.parallel = 0.5;
    after.efficiency.parallel = 0.6;
    ft_diff diff = diff_of(&before, &after);
    REQUIRE(diff.calls.count == 2 && diff.settings.count == 1);
    check_row(&diff.calls.items[0], "", 0, 4);
    CU_ASSERT(diff.calls.items[1].sent_bytes.after == 200);

    char text[4096] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    REQUIRE(stream);
    ft_diff_print(stream, &diff);
    fclose(stream);
    CHECK_CONTAINS(text, "b?[2J takes 100.0% more time than a");
    CHECK_CONTAINS(text, "waiting: +2.00 s a rank");
    CHECK_CONTAINS(text, "A: 1 -> 2");
    CHECK_CONTAINS(text, "60.0%  +10.0 points\n");
    CU_ASSERT_PTR_NULL(strstr(text, "Critical path"));
    ft_diff_free(&diff);
}

static int check_slowdown(double before_s, double after_s, bool complete, ft_error *error)
{
    ft_summary before = run_of("a", before_s, NULL, 0);
    ft_summary after = run_of("b", after_s, NULL, 0);
    after.complete = complete;
    ft_diff diff = diff_of(&before, &after);
    int status = ft_diff_check_slowdown(&diff, 0.05, error);
    ft_diff_free(&diff);
    return status;
}

static void the_limit_passes_only_whole_runs_within_it(void)
{
    ft_error error;
    CU_ASSERT_EQUAL(check_slowdown(100, 105, true, &error), 0);
    CU_ASSERT_EQUAL(check_slowdown(0, 0, true, &error), 0);
    CU_ASSERT_EQUAL(check_slowdown(0, 1, true, &error), -1);
    CU_ASSERT_EQUAL(check_slowdown(100, 105.1, true, &error), -1);
    CHECK_TEXT(error.message, "b is 5.1% slower than a, past the limit of 5%");
    CU_ASSERT_EQUAL(check_slowdown(100, 1, false, &error), -1);
    CHECK_CONTAINS(error.message, "b did not finish");
}

UNIT_MAIN(UNIT_CASE(groups_match_although_an_edit_shifted_their_lines),
          UNIT_CASE(an_added_namesake_is_new),
          UNIT_CASE(calls_are_summed_and_changed_settings_listed),
          UNIT_CASE(the_limit_passes_only_whole_runs_within_it))
