/* Time along a picture: a window that zooms and pans, a cursor in it, and a ruler. A zeroed axis
 * shows the whole run. */
#ifndef FRAGTUNE_TUI_WIDGETS_TIME_AXIS_H
#define FRAGTUNE_TUI_WIDGETS_TIME_AXIS_H

#include "analyzer/browse/grid.h"
#include "common/units.h"
#include "tui/terminal/canvas.h"
#include "tui/terminal/keys.h"

typedef struct tui_time_axis {
    ft_time_columns columns;
    int64_t cursor_ns;
    int64_t span_ns; /* 0: the whole run */
    int64_t run_ns;
} tui_time_axis;

/* Lays the window on `width` columns, with the cursor in view. */
void tui_time_axis_layout(tui_time_axis *axis, int64_t run_ns, int width);

/* Returns whether the action is one that moves through time or zooms. */
bool tui_time_axis_act(tui_time_axis *axis, tui_action action);

/* Zooms to an interval and a margin around it. */
void tui_time_axis_show(tui_time_axis *axis, int64_t from_ns, int64_t to_ns);

/* Puts the cursor in the middle of a column. */
void tui_time_axis_point(tui_time_axis *axis, int column);

int tui_time_axis_cursor(const tui_time_axis *axis);

/* Two lines: ticks, and their times. */
void tui_time_axis_draw(const tui_time_axis *axis, tui_box box, bool with_cursor);

/* An instant, with enough digits to tell it from one `resolution_ns` later. */
ft_formatted tui_format_time(int64_t time_ns, int64_t resolution_ns);

#endif
