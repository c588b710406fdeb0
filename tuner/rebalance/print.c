#include "tuner/rebalance/print.h"

#include <inttypes.h>

#include "common/json/values.h"
#include "common/text.h"
#include "common/text_table.h"
#include "common/units.h"

enum {
    MOST_PHASE_ROWS = 30,
    MOST_MOVE_ROWS = 30,
};

/* Offline, where moves are free, this ratio evens out nearly all that can be. */
static const double FINE_RATIO = 0.05;

static const ft_rebalance_phase *best_phase(const ft_rebalance *result)
{
    const ft_rebalance_phase *best = &result->phases.items[0];
    for (size_t i = 1; i < result->phases.count; i++) {
        const ft_rebalance_phase *phase = &result->phases.items[i];
        bool wins = phase->saved_s != best->saved_s ? phase->saved_s > best->saved_s
                                                    : phase->longest_s > best->longest_s;
        best = wins ? phase : best;
    }
    return best;
}

static void print_verdict(FILE *stream, const ft_rebalance *result)
{
    if (result->moves.count == 0) {
        fprintf(stream, "Nothing moves: %s.\n", ft_reason_text(best_phase(result)->stop));
    } else {
        fprintf(stream, "Rebalancing could save %s of %s (%s), with %s move%s.\n",
                ft_format_duration(result->saved_s).text,
                ft_format_duration(result->longest_s).text,
                ft_format_percent(result->saved_s / result->longest_s).text,
                ft_format_count(result->moves.count).text, result->moves.count == 1 ? "" : "s");
    }
    if (result->moves.count > 0 && result->phases.count > 1) {
        fprintf(stream, "At the median, a phase's imbalance falls from %s to %s in %g moves.\n",
                ft_format_percent(result->median_before).text,
                ft_format_percent(result->median_after).text, result->median_moves);
    }
    fprintf(stream, "Plan %s, ratio %g, threshold %g s, on the true times; moves cost nothing%s.\n",
            ft_plan_name(result->settings.plan), result->settings.ratio,
            result->settings.threshold_s,
            result->graph->input_count > 0 ? " and dependencies do not count" : "");
}

static void print_phases(FILE *stream, const ft_rebalance *result)
{
    /* Evenly spaced rows show how the imbalance develops over a long run. */
    size_t stride = (result->phases.count + MOST_PHASE_ROWS - 1) / MOST_PHASE_ROWS;
    ft_text_table table = ft_text_table_start("Phase|Work|Before|After|Saves|Moves");
    for (size_t i = 0; i < result->phases.count; i += stride) {
        const ft_rebalance_phase *phase = &result->phases.items[i];
        ft_text_table_cell(&table, "%" PRId64, phase->id);
        FT_TEXT_ROW(&table, ft_format_duration(phase->work_s).text,
                    ft_format_percent(phase->before).text, ft_format_percent(phase->after).text,
                    ft_format_duration(phase->saved_s).text,
                    ft_format_count(phase->move_count).text);
    }
    fputc('\n', stream);
    ft_text_table_print(&table, stream);
    if (stride > 1) {
        fprintf(stream, "  (one in %zu of %zu phases; --format json has all)\n", stride,
                result->phases.count);
    }
}

static void add_move(ft_text_table *table, const ft_graph *graph, const ft_rebalance_move *move)
{
    const ft_graph_fragment *fragment = &graph->fragments[move->fragment];
    ft_text_table_cell(table, "%" PRIu64, fragment->label);
    ft_text_table_cell(table, "%u", move->from);
    ft_text_table_cell(table, "%u", move->to);
    ft_text_table_cell(table, "%s", ft_format_duration(move->weight_s).text);
    ft_text_table_cell(table,
                       fragment->item_count ? "%.79s, items %" PRIu64 " to %" PRIu64 " of rank %u"
                                            : "%.79s",
                       graph->groups[fragment->group], fragment->first_item,
                       fragment->first_item + fragment->item_count - 1, fragment->birth_rank);
    ft_text_table_row(table, NULL);
}

static void print_moves(FILE *stream, const ft_rebalance *result, const ft_rebalance_phase *phase)
{
    bool is_alone = result->phases.count == 1;
    size_t shown = is_alone ? phase->move_count : FT_MIN(phase->move_count, MOST_MOVE_ROWS);
    fprintf(stream, "\nThe moves of phase %" PRId64 "%s:\n", phase->id,
            is_alone ? "" : ", which wins most");
    ft_text_table table = ft_text_table_start("Fragment|From|To|Time|<Group");
    for (size_t i = 0; i < shown; i++) {
        add_move(&table, result->graph, &result->moves.items[phase->first_move + i]);
    }
    ft_text_table_print(&table, stream);
    if (shown < phase->move_count) {
        fprintf(stream, "  (and %zu lighter ones; --phase %" PRId64 " lists all)\n",
                phase->move_count - shown, phase->id);
    }
}

static void print_next(FILE *stream, const char *command, const char *path, const char *options)
{
    fprintf(stream, "\nNext: fragtune %s ", command);
    ft_text_write_shell_word(stream, path);
    fprintf(stream, " %s\n", options);
}

void ft_rebalance_print(FILE *stream, const ft_rebalance *result, const char *path)
{
    bool has_graph = result->graph->kind != FT_PROGRAM_ANNOTATED || result->graph->block_count > 0;
    if (result->graph->ranks == 1 || result->phases.count == 0) {
        fprintf(stream, "Nothing moves: the run has %s.\n",
                result->phases.count ? "one rank" : "no whole phase");
        if (has_graph && result->phases.count > 0) {
            print_next(stream, "predict", path, "--ranks 2,4,8,16");
        }
        return;
    }
    const ft_rebalance_phase *best = best_phase(result);
    print_verdict(stream, result);
    print_phases(stream, result);
    if (best->move_count > 0) {
        print_moves(stream, result, best);
    }
    if (best->stop != FT_REASON_THRESHOLD && result->settings.ratio > FINE_RATIO &&
        best->after > FINE_RATIO) {
        char option[80];
        snprintf(option, sizeof option, "--set %s=%g", ft_setting_table[FT_SETTING_RATIO].key,
                 FINE_RATIO);
        print_next(stream, "rebalance", path, option);
    } else if (has_graph && result->saved_s > 0) {
        print_next(stream, "tune", path, "-o tuned.conf");
    }
}

/* Many readers of JSON hold only signed integers, so the rare id past them is a string. */
static json_object *label_json(uint64_t label)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, label);
    return label <= INT64_MAX ? ft_json_count(label) : ft_json_text(digits);
}

static json_object *move_json(const ft_graph *graph, const ft_rebalance_move *move)
{
    const ft_graph_fragment *fragment = &graph->fragments[move->fragment];
    json_object *object = FT_JSON_OBJECT(
        {"fragment", label_json(fragment->label)}, {"from", ft_json_count(move->from)},
        {"to", ft_json_count(move->to)}, {"group", ft_json_text(graph->groups[fragment->group])},
        {"time_s", ft_json_number(move->weight_s)});
    if (fragment->item_count > 0) {
        ft_json_set(object, "items",
                    FT_JSON_OBJECT({"rank", ft_json_count(fragment->birth_rank)},
                                   {"first", ft_json_count(fragment->first_item)},
                                   {"count", ft_json_count(fragment->item_count)}));
    }
    return object;
}

static json_object *phase_json(const ft_rebalance *result, const ft_rebalance_phase *phase)
{
    json_object *moves = ft_json_array();
    for (size_t i = 0; i < phase->move_count; i++) {
        ft_json_append(moves,
                       move_json(result->graph, &result->moves.items[phase->first_move + i]));
    }
    return FT_JSON_OBJECT(
        {"id", ft_json_integer((int64_t)phase->id)}, {"work_s", ft_json_number(phase->work_s)},
        {"before", ft_json_number(phase->before)}, {"after", ft_json_number(phase->after)},
        {"saved_s", ft_json_number(phase->saved_s)},
        {"stop", ft_json_text(ft_reason_name(phase->stop))}, {"moves", moves});
}

json_object *ft_rebalance_json(const ft_rebalance *result)
{
    json_object *phases = ft_json_array();
    for (size_t i = 0; i < result->phases.count; i++) {
        ft_json_append(phases, phase_json(result, &result->phases.items[i]));
    }
    return FT_JSON_OBJECT(
        {"settings", ft_json_settings(&result->settings)},
        {"saved_s", ft_json_number(result->saved_s)},
        {"median", FT_JSON_OBJECT({"before", ft_json_number(result->median_before)},
                                  {"after", ft_json_number(result->median_after)},
                                  {"moves", ft_json_number(result->median_moves)})},
        {"phases", phases});
}
