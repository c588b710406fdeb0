#include "tui/widgets/time_axis.h"

#include <stdio.h>

#include "common/array.h"
#include "common/clock.h"

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return FT_MAX(least, FT_MIN(value, most));
}

void tui_time_axis_layout(tui_time_axis *axis, int64_t run_ns, int width)
{
    axis->run_ns = FT_MAX(run_ns, 1);
    axis->span_ns = axis->span_ns < axis->run_ns ? axis->span_ns : 0;
    axis->cursor_ns = clamp(axis->cursor_ns, 0, axis->run_ns - 1);
    ft_time_columns columns = ft_time_columns_fit(
        0, axis->span_ns > 0 ? axis->span_ns : axis->run_ns, (uint32_t)FT_MAX(width, 1));
    int64_t shown_ns = ft_columns_end_ns(&columns);
    columns.from_ns = axis->columns.from_ns;
    if (!ft_columns_hold(&columns, axis->cursor_ns)) {
        columns.from_ns = axis->cursor_ns - shown_ns / 2;
    }
    columns.from_ns = clamp(columns.from_ns, 0, axis->run_ns - shown_ns);
    axis->columns = columns;
}

/* The cursor keeps its place on the screen. */
static void zoom(tui_time_axis *axis, bool closer)
{
    ft_time_columns *columns = &axis->columns;
    int64_t width_ns = closer ? FT_MAX(columns->width_ns / 2, 1) : columns->width_ns * 2;
    columns->from_ns = axis->cursor_ns - width_ns * tui_time_axis_cursor(axis) - width_ns / 2;
    axis->span_ns = width_ns * columns->count;
}

/* The window follows by whole columns, so that what they show does not shimmer. */
static void move(tui_time_axis *axis, int64_t columns, bool pan)
{
    axis->cursor_ns += columns * axis->columns.width_ns;
    if (pan || !ft_columns_hold(&axis->columns, axis->cursor_ns)) {
        axis->columns.from_ns += columns * axis->columns.width_ns;
    }
}

bool tui_time_axis_act(tui_time_axis *axis, tui_action action)
{
    int64_t half = axis->columns.count / 2;
    switch (action) {
    case TUI_LEFT:
    case TUI_RIGHT:
        move(axis, action == TUI_LEFT ? -1 : 1, false);
        return true;
    case TUI_PAGE_LEFT:
    case TUI_PAGE_RIGHT:
        move(axis, action == TUI_PAGE_LEFT ? -half : half, true);
        return true;
    case TUI_FIRST:
    case TUI_LAST:
        axis->cursor_ns = action == TUI_FIRST ? 0 : axis->run_ns;
        return true;
    case TUI_ZOOM_IN:
    case TUI_ZOOM_OUT:
        zoom(axis, action == TUI_ZOOM_IN);
        return true;
    case TUI_ZOOM_ALL:
        axis->span_ns = 0;
        return true;
    default:
        return false;
    }
}

void tui_time_axis_show(tui_time_axis *axis, int64_t from_ns, int64_t to_ns)
{
    int64_t margin_ns = FT_MAX((to_ns - from_ns) / 8, 1);
    axis->columns.from_ns = from_ns - margin_ns;
    axis->span_ns = FT_MAX(to_ns - from_ns, 0) + 2 * margin_ns;
}

void tui_time_axis_point(tui_time_axis *axis, int column)
{
    axis->cursor_ns =
        ft_column_start_ns(&axis->columns, (uint32_t)column) + axis->columns.width_ns / 2;
}

int tui_time_axis_cursor(const tui_time_axis *axis)
{
    return (int)ft_column_of_time(&axis->columns, axis->cursor_ns);
}

static ft_formatted format_in_unit_of(int64_t time_ns, int64_t largest_ns, int64_t resolution_ns)
{
    static const char *const UNITS[] = {"s", "ms", "us", "ns"};
    size_t unit = 0;
    int64_t unit_ns = FT_NS_PER_S;
    for (; unit_ns > FT_MAX(largest_ns, resolution_ns) && unit_ns > 1; unit_ns /= 1000) {
        unit++;
    }
    int decimals = 0;
    for (int64_t digit_ns = unit_ns; digit_ns > resolution_ns && digit_ns > 1; digit_ns /= 10) {
        decimals++;
    }
    ft_formatted text;
    snprintf(text.text, sizeof text.text, "%.*f %s", decimals, (double)time_ns / (double)unit_ns,
             UNITS[unit]);
    return text;
}

ft_formatted tui_format_time(int64_t time_ns, int64_t resolution_ns)
{
    return format_in_unit_of(time_ns, time_ns, resolution_ns);
}

/* The least of 1, 2, 5, 10 and so on that leaves room between the labels. */
static int64_t tick_interval_ns(const ft_time_columns *columns)
{
    static const int64_t MULTIPLES[] = {1, 2, 5};
    int64_t end_ns = ft_columns_end_ns(columns);
    for (int64_t power_ns = 1; power_ns <= end_ns / 5; power_ns *= 10) {
        for (size_t i = 0; i < FT_COUNT_OF(MULTIPLES); i++) {
            int64_t interval_ns = power_ns * MULTIPLES[i];
            int width = tui_text_width(format_in_unit_of(end_ns, end_ns, interval_ns).text);
            if (interval_ns / columns->width_ns >= width + 4) {
                return interval_ns;
            }
        }
    }
    return end_ns;
}

void tui_time_axis_draw(const tui_time_axis *axis, tui_box box, bool with_cursor)
{
    const ft_time_columns *columns = &axis->columns;
    tui_pen rule = tui_pen_at(box, 0);
    tui_repeat(&rule, TUI_FAINT, "─", box.width);
    int64_t end_ns = ft_columns_end_ns(columns);
    int64_t interval_ns = tick_interval_ns(columns);
    for (int64_t tick_ns = (columns->from_ns + interval_ns - 1) / interval_ns * interval_ns;
         tick_ns < end_ns; tick_ns += interval_ns) {
        tui_pen label = tui_pen_at(box, 1);
        label.x = rule.x = box.x + (int)ft_column_of_time(columns, tick_ns);
        tui_repeat(&rule, TUI_FAINT, "┬", 1);
        ft_formatted text = format_in_unit_of(tick_ns, end_ns, interval_ns);
        if (tui_text_width(text.text) <= tui_room(&label)) {
            tui_write(&label, TUI_FAINT, "%s", text.text);
        }
    }
    rule.x = box.x + tui_time_axis_cursor(axis);
    tui_repeat(&rule, TUI_ACCENT | TUI_BOLD, "▲", with_cursor);
}
