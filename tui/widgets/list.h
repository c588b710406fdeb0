/* The cursor and the scrolling of a list. A zeroed list is at its top. */
#ifndef FRAGTUNE_TUI_WIDGETS_LIST_H
#define FRAGTUNE_TUI_WIDGETS_LIST_H

#include "tui/terminal/canvas.h"
#include "tui/terminal/keys.h"

typedef struct tui_list {
    size_t selected;
    size_t first; /* the items shown are [first, end) */
    size_t end;
    size_t count;
    tui_box box;
} tui_list;

/* Scrolls so that the selected item is in the box. */
void tui_list_layout(tui_list *list, size_t count, tui_box box);

/* Returns whether the action is one that moves in a list. */
bool tui_list_move(tui_list *list, tui_action action);

/* Selects the item there. A second click on it gives TUI_OPEN. */
tui_action tui_list_click(tui_list *list, int x, int y);

/* Starts an item's line with the cursor's mark, and returns the style for the rest. */
tui_style tui_begin_item(tui_pen *pen, bool selected);

#endif
