/* Paints a heat map: each cell as a bar of useful time, with the names of the fragments that are
 * wide enough, and the marks. */
#ifndef FRAGTUNE_TUI_SCREENS_LANES_H
#define FRAGTUNE_TUI_SCREENS_LANES_H

#include "analyzer/browse/heat_map.h"
#include "tui/terminal/canvas.h"

/* `marks` are the FT_MARK values to show. */
void tui_draw_lane(const ft_heat_map *map, uint32_t lane, unsigned marks, tui_box box);

void tui_draw_lane_cursor(const ft_heat_map *map, uint32_t lane, unsigned marks, tui_box box,
                          int column);

/* Leaves out of `marks` the migrations if they are so many that they would hide the map. */
unsigned tui_legible_marks(const ft_heat_map *map, unsigned marks, int lane_height);

/* One line that shows in which columns any lane had a migration. */
void tui_draw_migration_strip(const ft_heat_map *map, tui_pen pen);

#endif
