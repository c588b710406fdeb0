/* Ranks along one side of a picture. Those that do not fit are folded, several to a row; a row can
 * be unfolded, and the axis then scrolls. A zeroed axis shows all ranks. */
#ifndef FRAGTUNE_TUI_WIDGETS_RANK_AXIS_H
#define FRAGTUNE_TUI_WIDGETS_RANK_AXIS_H

#include "analyzer/browse/grid.h"
#include "common/units.h"
#include "tui/widgets/list.h"

typedef struct tui_rank_axis {
    ft_rank_rows rows;
    uint32_t selected_row; /* among `rows` */

    /* Private. */
    uint32_t ranks;
    int depth;     /* how often it was unfolded */
    tui_list list; /* of all rows at this depth */
} tui_rank_axis;

/* Lays the ranks on at most `room` rows, with the selected rank in view. */
void tui_rank_axis_layout(tui_rank_axis *axis, uint32_t ranks, int room, uint32_t selected);

/* Moves the selected rank by rows, unfolds for TUI_OPEN, and folds for TUI_BACK. Returns false if
 * the action is none of these, or there is nothing to unfold or fold. */
bool tui_rank_axis_act(tui_rank_axis *axis, tui_action action, uint32_t *selected);

/* Selects the row. A second click on it gives TUI_OPEN. */
tui_action tui_rank_axis_click(const tui_rank_axis *axis, int row, uint32_t *selected);

/* Makes the next layout give each rank a row. */
void tui_rank_axis_unfold_fully(tui_rank_axis *axis);

/* "7", or "0–255". */
ft_formatted tui_rank_label(const ft_rank_rows *rows, uint32_t row);
int tui_rank_label_width(const ft_rank_rows *rows);

/* Writes the cursor's mark, the label and a space, which take tui_rank_label_width + 2 cells. */
void tui_rank_axis_label(const tui_rank_axis *axis, tui_pen *pen, uint32_t row);

/* Says how the ranks are folded or which part is shown, unless all have a row of their own. */
void tui_rank_axis_note(const tui_rank_axis *axis, tui_pen *pen);

#endif
