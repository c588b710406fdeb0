#include "tui/screens/lanes.h"

#include "tui/widgets/bars.h"
#include "tui/widgets/group_name.h"

enum {
    LEAST_SHORTENED_NAME = 9,
    MIGRATION_MARKS = FT_MARK_DEPARTURE | FT_MARK_ARRIVAL,
    /* Migrations may take one cell in this many. */
    CELLS_PER_MARK = 8
};

static bool is_all_useful(const ft_heat_cell *cell)
{
    return cell->shares[FT_ACTIVITY_USEFUL] > 0.97F;
}

/* In a cell of many fragments, the critical one may be a sliver: its mark alone tells of it. */
static tui_style ink_of(const ft_heat_cell *cell, unsigned marks)
{
    bool single = cell->group != FT_NONE && cell->starts <= 1;
    return single && cell->marks & marks & FT_MARK_CRITICAL ? TUI_CRITICAL : TUI_USEFUL;
}

/* The end of the cells from `first` on that one fragment fills. */
static int end_of_fragment(const ft_heat_cell *cells, int first, int count)
{
    int end = first + 1;
    while (end < count && cells[end].starts == 0 && is_all_useful(&cells[end])) {
        end++;
    }
    return end;
}

static void draw_fragment(const ft_summary_group *group, tui_style ink, bool begins, tui_box box)
{
    tui_style label = ink | TUI_INVERSE;
    for (int line = 0; line < box.height; line++) {
        tui_pen pen = tui_pen_at(box, line);
        tui_repeat(&pen, label, "▏", begins);
        if (line == box.height / 2 &&
            tui_room(&pen) >= FT_MIN(tui_text_width(group->name), LEAST_SHORTENED_NAME)) {
            tui_write_group(&pen, label, tui_room(&pen), group);
        }
        tui_repeat(&pen, ink | TUI_ON(ink), "█", tui_room(&pen));
    }
}

static void draw_fragments(const ft_heat_map *map, uint32_t lane, unsigned marks, tui_box box)
{
    const ft_heat_cell *cells = ft_heat_map_lane(map, lane);
    bool other = lane % 2 != 0;
    for (int first = 0; first < box.width;) {
        const ft_heat_cell *cell = &cells[first];
        const ft_summary_group *group = ft_browser_group(map->browser, cell->group);
        if (!group || !is_all_useful(cell)) {
            first++;
            continue;
        }
        int end = end_of_fragment(cells, first, box.width);
        if (end - first > 1) {
            tui_style ink = ink_of(&cells[first + 1], marks);
            draw_fragment(group, ink == TUI_USEFUL && other ? TUI_USEFUL_OTHER : ink,
                          cell->starts > 0,
                          (tui_box){box.x + first, box.y, end - first, box.height});
            other = !other;
        }
        first = end;
    }
}

static void draw_mark(const ft_heat_cell *cell, unsigned marks, const char *symbol, tui_box box,
                      int column, int line)
{
    tui_pen pen = tui_pen_at(box, line);
    pen.x += column;
    tui_style paper = tui_activity_paper(cell->shares, ink_of(cell, marks), line, box.height);
    tui_repeat(&pen, TUI_WHITE | TUI_BOLD | paper, symbol, 1);
}

/* In a low lane, a fragment's name stays legible: only its ends are marked as critical. */
static bool shows_critical(const ft_heat_cell *cells, int column, tui_box box)
{
    const ft_heat_cell *cell = &cells[column];
    return box.height > 2 || column == 0 || column + 1 == box.width || cell->starts > 0 ||
           cell->group == FT_NONE || !is_all_useful(cell);
}

static void draw_marks(const ft_heat_cell *cells, unsigned marks, tui_box box)
{
    for (int column = 0; column < box.width; column++) {
        const ft_heat_cell *cell = &cells[column];
        unsigned shown = cell->marks & marks;
        if (shown & FT_MARK_CRITICAL && shows_critical(cells, column, box)) {
            draw_mark(cell, marks, "◆", box, column, box.height - 1);
        }
        if (shown & MIGRATION_MARKS) {
            draw_mark(cell, marks, shown & FT_MARK_ARRIVAL ? "↓" : "↑", box, column, 0);
        }
    }
}

void tui_draw_lane(const ft_heat_map *map, uint32_t lane, unsigned marks, tui_box box)
{
    const ft_heat_cell *cells = ft_heat_map_lane(map, lane);
    for (int line = 0; line < box.height; line++) {
        tui_pen pen = tui_pen_at(box, line);
        for (int column = 0; column < box.width; column++) {
            tui_activity_cell(&pen, cells[column].shares, ink_of(&cells[column], marks), line,
                              box.height);
        }
    }
    draw_fragments(map, lane, marks, box);
    draw_marks(cells, marks, box);
}

void tui_draw_lane_cursor(const ft_heat_map *map, uint32_t lane, unsigned marks, tui_box box,
                          int column)
{
    for (int line = 0; line < box.height; line++) {
        draw_mark(&ft_heat_map_lane(map, lane)[column], marks, "┃", box, column, line);
    }
}

unsigned tui_legible_marks(const ft_heat_map *map, unsigned marks, int lane_height)
{
    size_t count = (size_t)map->rows.count * map->lanes_per_row * map->columns.count;
    const ft_heat_cell *cells = ft_heat_map_lane(map, 0);
    size_t marked = 0;
    for (size_t i = 0; i < count; i++) {
        marked += (cells[i].marks & MIGRATION_MARKS) != 0;
    }
    return marked * CELLS_PER_MARK > count * (size_t)lane_height
               ? marks & ~(unsigned)MIGRATION_MARKS
               : marks;
}

void tui_draw_migration_strip(const ft_heat_map *map, tui_pen pen)
{
    for (uint32_t column = 0; column < map->columns.count; column++) {
        unsigned marks = 0;
        for (uint32_t lane = 0; lane < map->rows.count * map->lanes_per_row; lane++) {
            marks |= ft_heat_map_lane(map, lane)[column].marks;
        }
        tui_repeat(&pen, TUI_ACCENT, marks & MIGRATION_MARKS ? "↓" : " ", 1);
    }
}
