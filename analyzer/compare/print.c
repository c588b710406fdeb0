#include "analyzer/compare/print.h"

#include <math.h>
#include <string.h>

#include "common/json/values.h"
#include "common/text_table.h"
#include "common/units.h"
#include "common/utf8.h"

enum {
    MOST_GROUP_ROWS = 12,
    MOST_CALL_ROWS = 6,
};

/* Two runs of one program seldom agree more closely. */
static const double SAME_TIME = 0.01;

typedef ft_formatted (*formatter)(double value);

static ft_formatted format_count(double count)
{
    return ft_format_count(count < 0x1p64 ? (uint64_t)count : UINT64_MAX);
}

/* From 50% to 60% is not "+10%". */
static ft_formatted format_points(double fraction)
{
    ft_formatted result;
    snprintf(result.text, sizeof result.text, "%.1f points", 100 * fraction);
    return result;
}

static const struct figure {
    const char *key;
    const char *label;
    formatter format;
} FIGURES[FT_FIGURE_COUNT] = {
    [FT_FIGURE_ELAPSED] = {"elapsed_s", "Elapsed", ft_format_duration},
    [FT_FIGURE_USEFUL] = {"useful_s", "  useful work", ft_format_duration},
    [FT_FIGURE_WAITING] = {"waiting_s", "  waiting", ft_format_duration},
    [FT_FIGURE_TRANSFER] = {"transfer_s", "  transfer", ft_format_duration},
    [FT_FIGURE_OVERHEAD] = {"overhead_s", "  overhead", ft_format_duration},
    [FT_FIGURE_RECOVERABLE] = {"recoverable_s", "Lost to imbalance", ft_format_duration},
    [FT_FIGURE_WORK] = {"work_s", "Work in all", ft_format_duration},
    [FT_FIGURE_CRITICAL_PATH] = {"critical_path_s", "Critical path", ft_format_duration},
    [FT_FIGURE_PARALLEL] = {"parallel", "Parallel efficiency", ft_format_percent},
    [FT_FIGURE_LOAD_BALANCE] = {"load_balance", "  load balance", ft_format_percent},
    [FT_FIGURE_COMMUNICATION] = {"communication", "  communication", ft_format_percent},
    [FT_FIGURE_RANKS] = {"ranks", "Ranks", format_count},
    [FT_FIGURE_FRAGMENTS] = {"fragments", "Fragments", format_count},
    [FT_FIGURE_MIGRATIONS] = {"migrations", "Migrations", format_count},
    [FT_FIGURE_MESSAGES] = {"messages", "Messages", format_count},
    [FT_FIGURE_BYTES] = {"bytes", "Bytes sent", ft_format_bytes},
};

static void print_safe(FILE *stream, const char *text)
{
    char safe[512];
    fputs(ft_text_sanitize(safe, sizeof safe, text), stream);
}

/* Empty for a change that is too small to show. */
static ft_formatted with_sign(formatter format, double amount)
{
    ft_formatted result = {""};
    if (isfinite(amount) && strcmp(format(fabs(amount)).text, format(0).text) != 0) {
        snprintf(result.text, sizeof result.text, "%c%.38s", amount < 0 ? '-' : '+',
                 format(fabs(amount)).text);
    }
    return result;
}

static double difference(ft_change change)
{
    return change.after - change.before;
}

static void print_main_cause(FILE *stream, const ft_diff *diff)
{
    double direction = copysign(1, difference(diff->figures[FT_FIGURE_ELAPSED]));
    ft_figure_id cause = FT_FIGURE_USEFUL;
    for (ft_figure_id part = FT_FIGURE_WAITING; part <= FT_FIGURE_OVERHEAD; part++) {
        if (direction * difference(diff->figures[part]) >
            direction * difference(diff->figures[cause])) {
            cause = part;
        }
    }
    fprintf(stream, "The largest part of that is %s: %s a rank.\n", FIGURES[cause].label + 2,
            with_sign(ft_format_duration, difference(diff->figures[cause])).text);
}

static void print_verdict(FILE *stream, const ft_diff *diff)
{
    ft_change elapsed = diff->figures[FT_FIGURE_ELAPSED];
    double ratio = ft_change_ratio(elapsed);
    print_safe(stream, diff->after->path);
    if (fabs(ratio) < SAME_TIME) {
        fputs(" takes about as long as ", stream);
    } else {
        fprintf(stream, " takes %s %s time than ", ft_format_percent(fabs(ratio)).text,
                ratio < 0 ? "less" : "more");
    }
    print_safe(stream, diff->before->path);
    fprintf(stream, ": %s against %s.\n", ft_format_duration(elapsed.after).text,
            ft_format_duration(elapsed.before).text);
    const ft_summary *const runs[] = {diff->before, diff->after};
    for (size_t i = 0; i < FT_COUNT_OF(runs); i++) {
        if (!runs[i]->complete) {
            print_safe(stream, runs[i]->path);
            fputs(" did not finish, so its figures cover only a part of the run.\n", stream);
        }
        if (runs[i]->coverage < 1) {
            print_safe(stream, runs[i]->path);
            fprintf(stream,
                    " holds %s of its run in detail, so its waiting and imbalance are estimates.\n",
                    ft_format_percent(runs[i]->coverage).text);
        }
    }
    if (diff->before->kind != diff->after->kind) {
        fprintf(stream, "One program is %s and the other %s, so their fragments are not alike.\n",
                ft_program_kind_names[diff->before->kind],
                ft_program_kind_names[diff->after->kind]);
    }
    if (fabs(ratio) >= SAME_TIME && diff->before->complete && diff->after->complete) {
        print_main_cause(stream, diff);
    }
}

static void print_figures(FILE *stream, const ft_diff *diff)
{
    ft_text_table table = ft_text_table_start("<|Before|After|Change");
    for (size_t i = 0; i < FT_FIGURE_COUNT; i++) {
        const struct figure *figure = &FIGURES[i];
        ft_change change = diff->figures[i];
        bool is_share = figure->format == ft_format_percent;
        if (change.before > 0 || change.after > 0) {
            FT_TEXT_ROW(
                &table, figure->label, figure->format(change.before).text,
                figure->format(change.after).text,
                with_sign(is_share ? format_points : figure->format, difference(change)).text,
                is_share ? "" : with_sign(ft_format_percent, ft_change_ratio(change)).text);
        }
    }
    fputc('\n', stream);
    ft_text_table_print(&table, stream);
}

static void print_settings(FILE *stream, const ft_diff *diff)
{
    for (size_t i = 0; i < diff->settings.count; i++) {
        const ft_diff_setting *setting = &diff->settings.items[i];
        fputs(i == 0 ? "\nSettings that differ:\n  " : "  ", stream);
        print_safe(stream, setting->key);
        fputs(": ", stream);
        print_safe(stream, setting->before ? setting->before : "n/a");
        fputs(" -> ", stream);
        print_safe(stream, setting->after ? setting->after : "n/a");
        fputc('\n', stream);
    }
}

static void print_rows(FILE *stream, const char *title, const ft_diff_rows *rows, size_t most)
{
    if (rows->count == 0) {
        return;
    }
    fprintf(stream, "\n%s, by the change of their time on all ranks:\n", title);
    ft_text_table table = ft_text_table_start("Before|After|Change|Count|<Name");
    for (const ft_diff_row *row = rows->items; row < rows->items + FT_MIN(rows->count, most);
         row++) {
        const char *remark = row->in_before ? "gone" : "new";
        FT_TEXT_ROW(&table, row->in_before ? ft_format_duration(row->total_s.before).text : "-",
                    row->in_after ? ft_format_duration(row->total_s.after).text : "-",
                    with_sign(ft_format_duration, difference(row->total_s)).text,
                    row->in_before && row->in_after
                        ? with_sign(format_count, difference(row->count)).text
                        : remark,
                    row->name, row->location);
    }
    ft_text_table_print(&table, stream);
    if (rows->count > most) {
        fprintf(stream, "  (and %zu more; --format json has all)\n", rows->count - most);
    }
}

void ft_diff_print(FILE *stream, const ft_diff *diff)
{
    print_verdict(stream, diff);
    print_figures(stream, diff);
    print_settings(stream, diff);
    print_rows(stream, "Functions", &diff->functions, MOST_GROUP_ROWS);
    print_rows(stream, "Groups", &diff->groups, MOST_GROUP_ROWS);
    print_rows(stream, "MPI calls", &diff->calls, MOST_CALL_ROWS);
}

static json_object *amount_json(double amount, bool is_whole)
{
    return is_whole && fabs(amount) < 0x1p63 ? ft_json_integer((int64_t)amount)
                                             : ft_json_number(amount);
}

static json_object *change_json(ft_change change, bool is_whole)
{
    return FT_JSON_OBJECT({"before", amount_json(change.before, is_whole)},
                          {"after", amount_json(change.after, is_whole)},
                          {"change", amount_json(difference(change), is_whole)},
                          {"relative", ft_json_number(ft_change_ratio(change))});
}

typedef enum {
    GROUP_ROWS,
    FUNCTION_ROWS,
    CALL_ROWS
} row_kind;

static json_object *rows_json(const ft_diff_rows *rows, row_kind kind)
{
    json_object *array = ft_json_array();
    for (size_t i = 0; i < rows->count; i++) {
        const ft_diff_row *row = &rows->items[i];
        const char *alone = row->in_before ? "before" : "after";
        json_object *object = FT_JSON_OBJECT(
            {"name", ft_json_text(row->name)},
            {"in", ft_json_text(row->in_before && row->in_after ? "both" : alone)},
            {kind == FUNCTION_ROWS ? "self_s" : "total_s", change_json(row->total_s, false)});
        if (kind != FUNCTION_ROWS) {
            ft_json_set(object, "count", change_json(row->count, true));
        }
        if (kind == GROUP_ROWS) {
            ft_change mean_s = {row->total_s.before / row->count.before,
                                row->total_s.after / row->count.after};
            ft_json_set(object, "mean_s", change_json(mean_s, false));
        }
        if (kind == CALL_ROWS) {
            ft_json_set(object, "sent_bytes", change_json(row->sent_bytes, true));
        } else {
            ft_json_set(object, "caused_wait_s", change_json(row->caused_wait_s, false));
            ft_json_set(object, "location", ft_json_text(row->location));
        }
        ft_json_append(array, object);
    }
    return array;
}

static json_object *run_json(const ft_summary *summary)
{
    return FT_JSON_OBJECT({"path", ft_json_text(summary->path)},
                          {"source", ft_json_text(summary->source)},
                          {"kind", ft_json_text(ft_program_kind_names[summary->kind])},
                          {"complete", ft_json_bool(summary->complete)},
                          {"coverage", ft_json_number(summary->coverage)});
}

json_object *ft_diff_json(const ft_diff *diff)
{
    json_object *object =
        FT_JSON_OBJECT({"before", run_json(diff->before)}, {"after", run_json(diff->after)});
    json_object *efficiency = ft_json_object(NULL);
    for (size_t i = 0; i < FT_FIGURE_COUNT; i++) {
        ft_json_set(FIGURES[i].format == ft_format_percent ? efficiency : object, FIGURES[i].key,
                    change_json(diff->figures[i], i >= FT_FIGURE_RANKS));
    }
    json_object *settings = ft_json_array();
    for (size_t i = 0; i < diff->settings.count; i++) {
        const ft_diff_setting *setting = &diff->settings.items[i];
        ft_json_append(settings, FT_JSON_OBJECT({"key", ft_json_text(setting->key)},
                                                {"before", ft_json_text(setting->before)},
                                                {"after", ft_json_text(setting->after)}));
    }
    ft_json_set(object, "efficiency", efficiency);
    ft_json_set(object, "settings", settings);
    ft_json_set(object, "groups", rows_json(&diff->groups, GROUP_ROWS));
    ft_json_set(object, "functions", rows_json(&diff->functions, FUNCTION_ROWS));
    ft_json_set(object, "calls", rows_json(&diff->calls, CALL_ROWS));
    return object;
}
