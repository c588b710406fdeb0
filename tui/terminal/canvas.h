/*
 * Boxes and pens: everything is drawn through them, and nothing can leave its box. Text is UTF-8
 * and may come from anywhere. Its control codes are never sent to the terminal, and outside a UTF-8
 * locale each symbol is drawn as an ASCII one.
 */
#ifndef FRAGTUNE_TUI_TERMINAL_CANVAS_H
#define FRAGTUNE_TUI_TERMINAL_CANVAS_H

#include <stdbool.h>

#include "common/error.h"
#include "tui/terminal/style.h"

typedef struct tui_box {
    int x;
    int y;
    int width;
    int height;
} tui_box;

/* Writes along one line, from x to before `end`. */
typedef struct tui_pen {
    int x;
    int y;
    int end;
} tui_pen;

/* Starts a new picture, and returns the whole screen. */
tui_box tui_canvas_begin(void);
void tui_canvas_show(void);
/* Has the next picture drawn in full, over whatever else was written to the terminal. */
void tui_canvas_invalidate(void);

bool tui_canvas_is_unicode(void);

/* Each cuts a part, or as much as there is, off the box and returns it. */
tui_box tui_take_top(tui_box *box, int height);
tui_box tui_take_bottom(tui_box *box, int height);
tui_box tui_take_left(tui_box *box, int width);
tui_box tui_take_right(tui_box *box, int width);

bool tui_box_holds(tui_box box, int x, int y);

/* A pen for a line outside the box writes nothing. */
tui_pen tui_pen_at(tui_box box, int line);
tui_pen tui_take_line(tui_box *box);

static inline int tui_room(const tui_pen *pen)
{
    return pen->end - pen->x;
}

void tui_clear(tui_box box);

int tui_text_width(const char *text);

/* Text that does not fit ends in an ellipsis. */
void tui_write(tui_pen *pen, tui_style style, const char *format, ...) FT_PRINTF(3, 4);

/* Writes at the right end of the pen's room, which shrinks. */
void tui_write_right(tui_pen *pen, tui_style style, const char *format, ...) FT_PRINTF(3, 4);

/* Pads to `width` as printf does: on the left, or on the right if the width is negative. */
void tui_field(tui_pen *pen, tui_style style, int width, const char *format, ...) FT_PRINTF(4, 5);

/* A left-aligned field that loses its middle if too long, as names differ at both ends. */
void tui_name_field(tui_pen *pen, tui_style style, int width, const char *name);

void tui_repeat(tui_pen *pen, tui_style style, const char *symbol, int count);

/* Wraps text at spaces, from line `first_line` of the box, which may be above or below it. Returns
 * the number of lines. */
int tui_paragraph(tui_box box, int first_line, tui_style style, const char *text);
int tui_paragraph_height(int width, const char *text);

/* Wraps text at the top of the box, and cuts those lines off it. */
void tui_take_paragraph(tui_box *box, tui_style style, const char *text);

/* Cuts a line off the box for a title and a rule. The pen can write over the rule. */
tui_pen tui_take_heading(tui_box *box, const char *title);

/* Says in the middle of the box why there is nothing else in it. */
void tui_notice(tui_box box, const char *title, const char *text);

#endif
