/* The lines under the timeline that say what is at its cursor: the cell, the fragment or the wait,
 * and the step. */
#ifndef FRAGTUNE_TUI_SCREENS_CURSOR_H
#define FRAGTUNE_TUI_SCREENS_CURSOR_H

#include "analyzer/browse/heat_map.h"
#include "analyzer/browse/stretch.h"
#include "tui/terminal/canvas.h"

enum {
    TUI_CURSOR_LINES = 3
};

typedef struct tui_cursor {
    const ft_heat_map *map;
    uint32_t lane;
    int64_t time_ns; /* within the map */
    ft_stretch stretch;
} tui_cursor;

/* With `marked`, it also explains the map's marks where there is room. */
void tui_describe_cursor(const tui_cursor *cursor, bool marked, tui_box box);

#endif
