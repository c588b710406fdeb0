/* A scrolling page of labelled text above a screen: details, or the help.
 * A zeroed sheet is shut. */
#ifndef FRAGTUNE_TUI_WIDGETS_SHEET_H
#define FRAGTUNE_TUI_WIDGETS_SHEET_H

#include "common/array.h"
#include "tui/terminal/canvas.h"
#include "tui/terminal/keys.h"

typedef struct tui_sheet_row {
    char *label; /* "" for text across the page */
    char *text;  /* NULL for a heading */
} tui_sheet_row;

typedef struct tui_sheet {
    bool open;
    const char *link; /* what Enter does, or NULL; not owned */
    tui_box box;

    /* Private. */
    char title[200];
    FT_ARRAY(tui_sheet_row) rows;
    bool lacks_rows; /* memory ran out */
    int scroll;
} tui_sheet;

/* Opens it empty. */
void tui_sheet_open(tui_sheet *sheet, const char *format, ...) FT_PRINTF(2, 3);
void tui_sheet_add(tui_sheet *sheet, const char *label, const char *format, ...) FT_PRINTF(3, 4);
void tui_sheet_heading(tui_sheet *sheet, const char *title);
void tui_sheet_close(tui_sheet *sheet);

void tui_sheet_draw(tui_sheet *sheet, tui_box area);
void tui_sheet_scroll(tui_sheet *sheet, tui_action action);

#endif
