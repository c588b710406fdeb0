#include "tui/widgets/list.h"

#include "common/array.h"

void tui_list_layout(tui_list *list, size_t count, tui_box box)
{
    size_t height = (size_t)FT_MAX(box.height, 1);
    list->count = count;
    list->box = box;
    list->selected = count > 0 ? FT_MIN(list->selected, count - 1) : 0;
    list->first = FT_MIN(list->first, list->selected);
    list->first = FT_MIN(list->first, count > height ? count - height : 0);
    if (list->selected >= list->first + height) {
        list->first = list->selected + 1 - height;
    }
    list->end = FT_MIN(list->first + height, count);
}

bool tui_list_move(tui_list *list, tui_action action)
{
    size_t last = list->count > 0 ? list->count - 1 : 0;
    size_t page = (size_t)FT_MAX(list->box.height, 1);
    switch (action) {
    case TUI_UP:
    case TUI_PAGE_UP:
        list->selected -= FT_MIN(action == TUI_UP ? 1 : page, list->selected);
        return true;
    case TUI_DOWN:
    case TUI_PAGE_DOWN:
        list->selected = FT_MIN(list->selected + (action == TUI_DOWN ? 1 : page), last);
        return true;
    case TUI_FIRST:
    case TUI_LAST:
        list->selected = action == TUI_FIRST ? 0 : last;
        return true;
    default:
        return false;
    }
}

tui_action tui_list_click(tui_list *list, int x, int y)
{
    if (!tui_box_holds(list->box, x, y)) {
        return TUI_NOTHING;
    }
    size_t item = list->first + (size_t)(y - list->box.y);
    bool again = item == list->selected;
    list->selected = item < list->end ? item : list->selected;
    return again ? TUI_OPEN : TUI_NOTHING;
}

tui_style tui_begin_item(tui_pen *pen, bool selected)
{
    tui_style style = selected ? TUI_SELECTED : TUI_PLAIN;
    tui_repeat(pen, style, selected ? "▶" : " ", 1);
    return style;
}
