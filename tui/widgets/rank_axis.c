#include "tui/widgets/rank_axis.h"

#include <limits.h>
#include <stdio.h>

#include "common/array.h"

void tui_rank_axis_layout(tui_rank_axis *axis, uint32_t ranks, int room, uint32_t selected)
{
    uint32_t most_rows = (uint32_t)FT_MAX(room, 1);
    uint32_t fold = ft_rank_rows_fit(ranks, most_rows).fold;
    int depth = 0;
    for (; depth < axis->depth && fold > 1; depth++) {
        fold = FT_MIN(ft_rank_rows_fit(fold, most_rows).fold, fold / 2);
    }
    selected = FT_MIN(selected, ranks - 1);
    if (fold < axis->rows.fold) {
        /* What was one row comes to the middle. */
        uint32_t middle =
            (selected / axis->rows.fold * axis->rows.fold + axis->rows.fold / 2) / fold;
        axis->list.first = middle - FT_MIN(middle, most_rows / 2);
    }
    if (axis->depth == INT_MAX && fold != axis->rows.fold) {
        axis->list.first = selected - FT_MIN(selected, most_rows / 2);
    }
    axis->depth = depth;
    axis->ranks = ranks;
    axis->list.selected = selected / fold;
    tui_list_layout(&axis->list, (ranks + fold - 1) / fold, (tui_box){.height = room});
    axis->rows = ft_rank_rows_from((uint32_t)axis->list.first * fold, fold, most_rows, ranks);
    axis->selected_row = ft_row_of_rank(&axis->rows, selected);
}

bool tui_rank_axis_act(tui_rank_axis *axis, tui_action action, uint32_t *selected)
{
    size_t row = axis->list.selected;
    if (action == TUI_OPEN && axis->rows.fold > 1) {
        axis->depth++;
    } else if (action == TUI_BACK && axis->depth > 0) {
        axis->depth--;
    } else if (!tui_list_move(&axis->list, action)) {
        return false;
    } else if (axis->list.selected != row) {
        *selected = (uint32_t)axis->list.selected * axis->rows.fold;
    }
    return true;
}

tui_action tui_rank_axis_click(const tui_rank_axis *axis, int row, uint32_t *selected)
{
    if (row < 0 || (uint32_t)row >= axis->rows.count) {
        return TUI_NOTHING;
    }
    if ((uint32_t)row == axis->selected_row) {
        return TUI_OPEN;
    }
    *selected = ft_row_first_rank(&axis->rows, (uint32_t)row);
    return TUI_NOTHING;
}

void tui_rank_axis_unfold_fully(tui_rank_axis *axis)
{
    axis->depth = INT_MAX;
}

ft_formatted tui_rank_label(const ft_rank_rows *rows, uint32_t row)
{
    ft_formatted label;
    uint32_t first = ft_row_first_rank(rows, row);
    uint32_t last = first + ft_row_rank_count(rows, row) - 1;
    if (last > first) {
        snprintf(label.text, sizeof label.text, "%u–%u", first, last);
    } else {
        snprintf(label.text, sizeof label.text, "%u", first);
    }
    return label;
}

int tui_rank_label_width(const ft_rank_rows *rows)
{
    int digits = snprintf(NULL, 0, "%u", rows->end > 0 ? rows->end - 1 : 0);
    return FT_MAX(rows->fold > 1 ? 2 * digits + 1 : digits, 4);
}

void tui_rank_axis_label(const tui_rank_axis *axis, tui_pen *pen, uint32_t row)
{
    tui_style style = tui_begin_item(pen, row == axis->selected_row);
    tui_field(pen, style, tui_rank_label_width(&axis->rows), "%s",
              tui_rank_label(&axis->rows, row).text);
    tui_write(pen, TUI_PLAIN, " ");
}

void tui_rank_axis_note(const tui_rank_axis *axis, tui_pen *pen)
{
    const ft_rank_rows *rows = &axis->rows;
    if (rows->end - rows->first < axis->ranks) {
        tui_write(pen, TUI_FAINT, "%u–%u of %u ", rows->first, rows->end - 1, axis->ranks);
    } else if (rows->fold > 1) {
        tui_write(pen, TUI_FAINT, "folded by %u ", rows->fold);
    }
}
