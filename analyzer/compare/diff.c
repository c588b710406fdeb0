#include "analyzer/compare/diff.h"

#include <math.h>
#include <string.h>

#include "common/names.h"
#include "common/units.h"

static void read_figures(const ft_summary *summary, double *figures)
{
    figures[FT_FIGURE_ELAPSED] = summary->elapsed_s;
    figures[FT_FIGURE_RECOVERABLE] = summary->recoverable_s;
    figures[FT_FIGURE_WORK] = summary->work_s;
    figures[FT_FIGURE_CRITICAL_PATH] = summary->critical_path_s;
    figures[FT_FIGURE_PARALLEL] = summary->efficiency.parallel;
    figures[FT_FIGURE_LOAD_BALANCE] = summary->efficiency.load_balance;
    figures[FT_FIGURE_COMMUNICATION] = summary->efficiency.communication;
    figures[FT_FIGURE_RANKS] = (double)summary->rank_count;
    figures[FT_FIGURE_FRAGMENTS] = (double)summary->fragments;
    figures[FT_FIGURE_MIGRATIONS] = (double)summary->migrations;
    for (size_t i = 0; i < summary->rank_count; i++) {
        const ft_summary_rank *rank = &summary->ranks[i];
        figures[FT_FIGURE_USEFUL] += rank->useful_s / figures[FT_FIGURE_RANKS];
        figures[FT_FIGURE_WAITING] += rank->waiting_s / figures[FT_FIGURE_RANKS];
        figures[FT_FIGURE_TRANSFER] += rank->transfer_s / figures[FT_FIGURE_RANKS];
        figures[FT_FIGURE_OVERHEAD] += rank->overhead_s / figures[FT_FIGURE_RANKS];
    }
    for (size_t i = 0; i < summary->traffic_count; i++) {
        figures[FT_FIGURE_MESSAGES] += (double)summary->traffic[i].messages;
        figures[FT_FIGURE_BYTES] += (double)summary->traffic[i].bytes;
    }
}

static void add(ft_change *change, bool is_after, double amount)
{
    *(is_after ? &change->after : &change->before) += amount;
}

static int list_groups(ft_diff_rows *rows, const ft_summary *summary, bool is_after)
{
    for (size_t i = 0; i < summary->group_count; i++) {
        const ft_summary_group *group = &summary->groups[i];
        ft_diff_row row = {.name = group->name,
                           .location = group->location,
                           .in_before = !is_after,
                           .in_after = is_after};
        add(&row.count, is_after, (double)group->count);
        add(&row.total_s, is_after, group->total_s);
        add(&row.caused_wait_s, is_after, group->caused_wait_s);
        if (ft_array_push(rows, row) != 0) {
            return -1;
        }
    }
    return 0;
}

static int list_functions(ft_diff_rows *rows, const ft_summary *summary, bool is_after)
{
    for (size_t i = 0; i < summary->function_count && summary->functions[i].self_s > 0; i++) {
        const ft_summary_function *function = &summary->functions[i];
        ft_diff_row row = {.name = function->name,
                           .location = function->location,
                           .in_before = !is_after,
                           .in_after = is_after};
        add(&row.total_s, is_after, function->self_s);
        add(&row.caused_wait_s, is_after, function->caused_wait_s);
        if (ft_array_push(rows, row) != 0) {
            return -1;
        }
    }
    return 0;
}

/* By name and then location, in which line 9 comes before line 10. */
static int compare_places(const void *left, const void *right)
{
    const ft_diff_row *first = left;
    const ft_diff_row *second = right;
    int order = strcmp(first->name, second->name);
    return order ? order : strverscmp(first->location, second->location);
}

/* Empties `part`, so that it belongs to neither run. */
static void absorb(ft_diff_row *row, ft_diff_row *part)
{
    ft_change *const sums[] = {&row->count, &row->total_s, &row->caused_wait_s};
    const ft_change parts[] = {part->count, part->total_s, part->caused_wait_s};
    for (size_t i = 0; i < FT_COUNT_OF(sums); i++) {
        sums[i]->before += parts[i].before;
        sums[i]->after += parts[i].after;
    }
    row->in_before = row->in_before || part->in_before;
    row->in_after = row->in_after || part->in_after;
    part->in_before = part->in_after = false;
}

static void pair_in_order(ft_diff_row *rows, size_t count)
{
    for (size_t earlier = 0, later = 0; later < count; later++) {
        if (rows[later].in_after) {
            while (!rows[earlier].in_before || rows[earlier].in_after) {
                earlier++;
            }
            absorb(&rows[later], &rows[earlier]);
        }
    }
}

/*
 * The rows have one name, and are sorted by location. An edit or a new build shifts locations, so
 * where both runs have equally many, they pair off in order. Otherwise only equal locations do.
 */
static void match_namesakes(ft_diff_row *rows, size_t count)
{
    size_t later = 0;
    for (size_t i = 0; i < count; i++) {
        later += rows[i].in_after;
    }
    if (2 * later == count) {
        pair_in_order(rows, count);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        if (compare_places(&rows[i - 1], &rows[i]) == 0) {
            absorb(&rows[i], &rows[i - 1]);
        }
    }
}

static void match_rows(ft_diff_rows *rows)
{
    ft_sort(rows->items, rows->count, sizeof *rows->items, compare_places);
    for (size_t first = 0, end = 0; first < rows->count; first = end) {
        while (end < rows->count && strcmp(rows->items[end].name, rows->items[first].name) == 0) {
            end++;
        }
        match_namesakes(rows->items + first, end - first);
    }
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        if (rows->items[i].in_before || rows->items[i].in_after) {
            rows->items[kept++] = rows->items[i];
        }
    }
    rows->count = kept;
}

static int add_call(ft_diff_rows *rows, ft_names *names, const ft_summary_call *call, bool is_after)
{
    uint32_t index = 0;
    if (ft_names_intern(names, call->name, &index) != 0 ||
        (index >= rows->count &&
         ft_array_push(rows, (ft_diff_row){.name = call->name, .location = ""}) != 0)) {
        return -1;
    }
    ft_diff_row *row = &rows->items[index];
    *(is_after ? &row->in_after : &row->in_before) = true;
    add(&row->count, is_after, (double)call->count);
    add(&row->total_s, is_after, call->time_s);
    add(&row->sent_bytes, is_after, (double)call->sent_bytes);
    return 0;
}

static int sum_calls(ft_diff_rows *rows, ft_names *names, const ft_summary *summary, bool is_after)
{
    for (size_t rank = 0; rank < summary->rank_count; rank++) {
        for (size_t i = 0; i < summary->ranks[rank].call_count; i++) {
            if (add_call(rows, names, &summary->ranks[rank].calls[i], is_after) != 0) {
                return -1;
            }
        }
    }
    return 0;
}

static int compare_changes(const void *left, const void *right)
{
    ft_change first = ((const ft_diff_row *)left)->total_s;
    ft_change second = ((const ft_diff_row *)right)->total_s;
    int order = FT_COMPARE(fabs(second.after - second.before), fabs(first.after - first.before));
    order = order ? order : FT_COMPARE(second.after, first.after);
    return order ? order : compare_places(left, right);
}

static const char *setting_value(const ft_summary *summary, const char *key)
{
    for (size_t i = 0; i < summary->setting_count; i++) {
        if (strcmp(summary->settings[i].key, key) == 0) {
            return summary->settings[i].value;
        }
    }
    return NULL;
}

static int list_settings(ft_diff *diff, const ft_summary *summary, bool is_after)
{
    for (size_t i = 0; i < summary->setting_count; i++) {
        const char *key = summary->settings[i].key;
        ft_diff_setting setting = {key, setting_value(diff->before, key),
                                   setting_value(diff->after, key)};
        bool is_news = setting.before && setting.after
                           ? is_after && strcmp(setting.before, setting.after) != 0
                           : true;
        if (is_news && ft_array_push(&diff->settings, setting) != 0) {
            return -1;
        }
    }
    return 0;
}

int ft_diff_compute(ft_diff *diff, const ft_summary *before, const ft_summary *after,
                    ft_error *error)
{
    *diff = (ft_diff){.before = before, .after = after};
    const bool has_samples = before->function_count > 0 && after->function_count > 0;
    ft_names call_names = {0};
    int status = 0;
    for (int is_after = 0; status == 0 && is_after < 2; is_after++) {
        const ft_summary *summary = is_after ? after : before;
        double figures[FT_FIGURE_COUNT] = {0};
        read_figures(summary, figures);
        for (size_t i = 0; i < FT_FIGURE_COUNT; i++) {
            add(&diff->figures[i], is_after, figures[i]);
        }
        if (list_groups(&diff->groups, summary, is_after) != 0 ||
            (has_samples && list_functions(&diff->functions, summary, is_after) != 0) ||
            sum_calls(&diff->calls, &call_names, summary, is_after) != 0 ||
            list_settings(diff, summary, is_after) != 0) {
            status = ft_fail_memory(error);
        }
    }
    ft_names_free(&call_names);
    match_rows(&diff->groups);
    match_rows(&diff->functions);
    ft_sort(diff->functions.items, diff->functions.count, sizeof(ft_diff_row), compare_changes);
    ft_sort(diff->groups.items, diff->groups.count, sizeof(ft_diff_row), compare_changes);
    ft_sort(diff->calls.items, diff->calls.count, sizeof(ft_diff_row), compare_changes);
    return status;
}

double ft_change_ratio(ft_change change)
{
    return change.before == change.after ? 0 : change.after / change.before - 1;
}

int ft_diff_check_slowdown(const ft_diff *diff, double allowed, ft_error *error)
{
    /* A run that crashed early would pass for a fast one. */
    if (!diff->before->complete || !diff->after->complete) {
        return ft_fail(error, "%s did not finish, so the two times cannot be compared",
                       (diff->after->complete ? diff->before : diff->after)->path);
    }
    /* The margin keeps rounding from failing a run that is exactly at the limit. */
    double slowdown = ft_change_ratio(diff->figures[FT_FIGURE_ELAPSED]);
    if (slowdown > allowed + 1e-12) {
        return ft_fail(error, "%s is %s slower than %s, past the limit of %g%%", diff->after->path,
                       ft_format_percent(slowdown).text, diff->before->path, 100 * allowed);
    }
    return 0;
}

void ft_diff_free(ft_diff *diff)
{
    ft_array_free(&diff->groups);
    ft_array_free(&diff->functions);
    ft_array_free(&diff->calls);
    ft_array_free(&diff->settings);
}
