#include "tui/widgets/sheet.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_WIDTH = 104,
    MOST_LABEL_WIDTH = 28,
    FRAME_HEIGHT = 2,
    FRAME_WIDTH = 4
};

void tui_sheet_close(tui_sheet *sheet)
{
    for (size_t i = 0; i < sheet->rows.count; i++) {
        free(sheet->rows.items[i].label);
        free(sheet->rows.items[i].text);
    }
    ft_array_free(&sheet->rows);
    *sheet = (tui_sheet){0};
}

void tui_sheet_open(tui_sheet *sheet, const char *format, ...)
{
    tui_sheet_close(sheet);
    sheet->open = true;
    va_list values;
    va_start(values, format);
    vsnprintf(sheet->title, sizeof sheet->title, format, values);
    va_end(values);
}

static void add_row(tui_sheet *sheet, const char *label, char *text)
{
    tui_sheet_row row = {.label = strdup(label)};
    row.text = text;
    if (!row.label || ft_array_push(&sheet->rows, row) != 0) {
        free(row.label);
        free(row.text);
        sheet->lacks_rows = true;
    }
}

void tui_sheet_add(tui_sheet *sheet, const char *label, const char *format, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    if (length < 0) {
        sheet->lacks_rows = true;
    } else {
        add_row(sheet, label, text);
    }
}

void tui_sheet_heading(tui_sheet *sheet, const char *title)
{
    add_row(sheet, title, NULL);
}

/* The labels under one heading share a width. */
static int label_width_from(const tui_sheet *sheet, size_t first, int most)
{
    int width = 0;
    for (size_t i = first; i < sheet->rows.count && sheet->rows.items[i].text; i++) {
        width = FT_MAX(width, tui_text_width(sheet->rows.items[i].label));
    }
    return FT_MIN(width, most);
}

/* Draws the rows that fall in the box, and returns the height of all. */
static int draw_rows(const tui_sheet *sheet, tui_box box, int scroll)
{
    int most_label_width = FT_MIN(MOST_LABEL_WIDTH, box.width / 3);
    int label_width = label_width_from(sheet, 0, most_label_width);
    int line = -scroll;
    for (size_t i = 0; i < sheet->rows.count; i++) {
        const tui_sheet_row *row = &sheet->rows.items[i];
        if (!row->text) {
            line += i > 0;
            line += tui_paragraph(box, line, TUI_ACCENT | TUI_BOLD, row->label);
            label_width = label_width_from(sheet, i + 1, most_label_width);
            continue;
        }
        tui_box text = box;
        if (*row->label) {
            tui_pen pen = tui_pen_at(tui_take_left(&text, label_width + 2), line);
            tui_name_field(&pen, TUI_FAINT, label_width, row->label);
        }
        line += tui_paragraph(text, line, TUI_PLAIN, row->text);
    }
    return line + scroll;
}

static tui_pen draw_edge(tui_box box, int line, const char *left, const char *middle,
                         const char *right)
{
    tui_pen pen = tui_pen_at(box, line);
    tui_repeat(&pen, TUI_ACCENT, left, 1);
    tui_repeat(&pen, TUI_ACCENT, middle, box.width - 2);
    tui_repeat(&pen, TUI_ACCENT, right, 1);
    return (tui_pen){.x = box.x + 2, .y = pen.y, .end = box.x + box.width - 2};
}

static void draw_frame(const tui_sheet *sheet, bool more)
{
    tui_pen top = draw_edge(sheet->box, 0, "╭", "─", "╮");
    tui_write(&top, TUI_BOLD, " %s ", sheet->title);
    for (int line = 1; line < sheet->box.height - 1; line++) {
        draw_edge(sheet->box, line, "│", " ", "│");
    }
    tui_pen bottom = draw_edge(sheet->box, sheet->box.height - 1, "╰", "─", "╯");
    if (more) {
        tui_write_right(&bottom, TUI_BOLD, " ↓ more ");
    }
    if (sheet->lacks_rows) {
        tui_write(&bottom, TUI_BAD, " out of memory: lines are missing ");
    } else if (sheet->link) {
        tui_write(&bottom, TUI_BOLD, " Enter: %s ", sheet->link);
    }
}

void tui_sheet_draw(tui_sheet *sheet, tui_box area)
{
    tui_take_left(&area, (area.width - MOST_WIDTH) / 2);
    area = tui_take_left(&area, MOST_WIDTH);
    int height = draw_rows(sheet, (tui_box){.width = area.width - FRAME_WIDTH}, 0);
    tui_take_top(&area, (area.height - height - FRAME_HEIGHT) / 2);
    sheet->box = tui_take_top(&area, height + FRAME_HEIGHT);

    tui_box page = {.x = sheet->box.x + FRAME_WIDTH / 2,
                    .y = sheet->box.y + FRAME_HEIGHT / 2,
                    .width = sheet->box.width - FRAME_WIDTH,
                    .height = sheet->box.height - FRAME_HEIGHT};
    sheet->scroll = FT_MAX(0, FT_MIN(sheet->scroll, height - page.height));
    draw_frame(sheet, sheet->scroll + page.height < height);
    draw_rows(sheet, page, sheet->scroll);
}

void tui_sheet_scroll(tui_sheet *sheet, tui_action action)
{
    int page = sheet->box.height - FRAME_HEIGHT;
    if (action == TUI_UP || action == TUI_DOWN) {
        sheet->scroll += action == TUI_UP ? -1 : 1;
    } else if (action == TUI_PAGE_UP || action == TUI_PAGE_DOWN) {
        sheet->scroll += action == TUI_PAGE_UP ? -page : page;
    } else if (action == TUI_FIRST || action == TUI_LAST) {
        sheet->scroll = action == TUI_FIRST ? 0 : INT_MAX;
    }
}
