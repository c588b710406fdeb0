/* Bars, and the look of the four activities. Each has a texture of its own as well as a colour. */
#ifndef FRAGTUNE_TUI_WIDGETS_BARS_H
#define FRAGTUNE_TUI_WIDGETS_BARS_H

#include "analyzer/browse/grid.h"
#include "tui/terminal/canvas.h"

/* Fills `share` of the width, to an eighth of a cell, and the rest with `track`. */
void tui_bar(tui_pen *pen, tui_style style, int width, double share, const char *track);

/* The activities side by side, on a scale where the width stands for `whole`. */
void tui_stacked_bar(tui_pen *pen, int width, const double parts[FT_ACTIVITIES], double whole);

/* The symbol for a line, counted from the top, of an upright bar that fills `share` of `height`
 * lines; NULL where the bar does not reach. */
const char *tui_column_symbol(double share, int line, int height);

/* One cell of such a bar of useful time, in `ink`, against the largest other activity. */
void tui_activity_cell(tui_pen *pen, const float shares[FT_ACTIVITIES], tui_style ink, int line,
                       int height);

/* The paper behind a mark on that cell. */
tui_style tui_activity_paper(const float shares[FT_ACTIVITIES], tui_style ink, int line,
                             int height);

/* These name one activity, or all four, at the right end of the pen's room, which shrinks. */
void tui_legend_entry(tui_pen *pen, ft_activity activity, const char *name);
void tui_activity_legend(tui_pen *pen);

/* Good, fair or bad. */
tui_style tui_efficiency_ink(double efficiency);

#endif
