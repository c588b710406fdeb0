#include "tui/screens/owners.h"

#include <inttypes.h>

enum {
    LABEL_WIDTH = 9,
    RULER_HEIGHT = 2
};

static const char MARKS[] = "0123456789abcdefghijklmnopqrstuvwxyz";

/* Draws the block whose stays begin at `stay`. */
static void draw_block(const ft_block_stay *stay, const ft_block_stay *end,
                       const ft_time_columns *columns, tui_pen pen)
{
    static const tui_style INKS[] = {TUI_ACCENT, TUI_FAIR, TUI_GOOD, TUI_BAD, TUI_TRANSFER};
    const uint32_t row = stay->row;
    for (int64_t time_ns = columns->from_ns + columns->width_ns / 2; tui_room(&pen) > 0;
         time_ns += columns->width_ns) {
        while (stay + 1 < end && stay[1].row == row && stay[1].from_ns <= time_ns) {
            stay++;
        }
        bool exists = stay->from_ns <= time_ns &&
                      (time_ns <= stay->to_ns || (stay + 1 < end && stay[1].row == row));
        tui_write(&pen, INKS[stay->rank % FT_COUNT_OF(INKS)], "%c",
                  exists ? MARKS[stay->rank % (sizeof MARKS - 1)] : ' ');
    }
}

tui_box tui_draw_owners(const ft_browser *browser, tui_time_axis *time, tui_box *box)
{
    const ft_block_stay *stay = browser->block_stays.items;
    const ft_block_stay *end = stay + browser->block_stays.count;
    uint32_t blocks = end[-1].row + 1;
    uint32_t room = (uint32_t)FT_MAX(2 * (box->height - 4) / 3, 1);
    uint32_t stride = (blocks + room - 1) / room;
    tui_pen heading = tui_take_heading(box, "Owners");
    tui_write(&heading, TUI_FAINT, "the rank of each block%s ",
              browser->run->ranks >= sizeof MARKS ? ", modulo 36" : "");
    if (stride > 1) {
        tui_write(&heading, TUI_FAINT, "(one in %u of %u) ", stride, blocks);
    }
    tui_box area = tui_take_top(box, (int)((blocks + stride - 1) / stride) + RULER_HEIGHT);
    tui_box labels = tui_take_left(&area, LABEL_WIDTH);
    const tui_box chart = area;
    tui_time_axis_layout(time, browser->run->elapsed_ns, area.width);
    for (uint32_t row = 0; stay < end; stay++) {
        if (stay->row == row) {
            tui_pen label = tui_take_line(&labels);
            tui_write_right(&label, TUI_PLAIN, "%" PRId64 " ", stay->id);
            draw_block(stay, end, &time->columns, tui_take_line(&area));
            row += stride;
        }
    }
    tui_time_axis_draw(time, area, true);
    return chart;
}
