#include "tui/terminal/canvas.h"

#include <curses.h>
#include <langinfo.h>
#include <stdarg.h>
#include <string.h>
#include <wchar.h>

#include "common/array.h"
#include "common/utf8.h"

enum {
    TEXT_CAPACITY = 2048,
    NOTICE_WIDTH = 70
};

/* Every symbol that the screens use, above its stand-in. */
static const wchar_t SYMBOLS[] = L"█▇▆▅▄▃▂▁▉▊▋▌▍▎▏░▒▓▚·─━│┃┬╭╮╰╯↑↓←→▲▼▶◆●○★…×–µ±";
static const char STAND_INS[] = "##==--__####|||:~%o.-=|!+++++^v<>^v>*@o*~x-u~";
_Static_assert(FT_COUNT_OF(SYMBOLS) == FT_COUNT_OF(STAND_INS), "each symbol has a stand-in");

/* Text as the terminal will get it. */
typedef struct glyphs {
    wchar_t items[TEXT_CAPACITY];
    int count;
    int width;
} glyphs;

bool tui_canvas_is_unicode(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

tui_box tui_canvas_begin(void)
{
    tui_style_use(TUI_PLAIN);
    erase();
    return (tui_box){.width = COLS, .height = LINES};
}

void tui_canvas_show(void)
{
    refresh();
}

void tui_canvas_invalidate(void)
{
    clearok(curscr, TRUE);
}

static int within(int value, int most)
{
    return FT_MAX(0, FT_MIN(value, most));
}

tui_box tui_take_top(tui_box *box, int height)
{
    tui_box part = *box;
    part.height = within(height, box->height);
    box->y += part.height;
    box->height -= part.height;
    return part;
}

tui_box tui_take_bottom(tui_box *box, int height)
{
    tui_box part = *box;
    *box = tui_take_top(&part, part.height - within(height, part.height));
    return part;
}

tui_box tui_take_left(tui_box *box, int width)
{
    tui_box part = *box;
    part.width = within(width, box->width);
    box->x += part.width;
    box->width -= part.width;
    return part;
}

tui_box tui_take_right(tui_box *box, int width)
{
    tui_box part = *box;
    *box = tui_take_left(&part, part.width - within(width, part.width));
    return part;
}

bool tui_box_holds(tui_box box, int x, int y)
{
    return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
}

tui_pen tui_pen_at(tui_box box, int line)
{
    bool inside = line >= 0 && line < box.height;
    return (tui_pen){.x = box.x, .y = box.y + line, .end = inside ? box.x + box.width : box.x};
}

tui_pen tui_take_line(tui_box *box)
{
    return tui_pen_at(tui_take_top(box, 1), 0);
}

static wchar_t shown_as(wchar_t character)
{
    if (character < 0x80) {
        return character;
    }
    if (tui_canvas_is_unicode()) {
        return wcwidth(character) < 0 ? L'?' : character;
    }
    const wchar_t *symbol = wcschr(SYMBOLS, character);
    return symbol ? (wchar_t)STAND_INS[symbol - SYMBOLS] : L'?';
}

static void decode(glyphs *line, const char *text)
{
    char safe[TEXT_CAPACITY];
    line->count = 0;
    line->width = 0;
    for (const char *next = ft_text_sanitize(safe, sizeof safe, text); *next;) {
        wchar_t glyph = shown_as((wchar_t)ft_text_next(&next));
        if (wcwidth(glyph) > 0) {
            line->items[line->count++] = glyph;
            line->width += wcwidth(glyph);
        }
    }
}

static FT_PRINTF(2, 0) void decode_formatted(glyphs *line, const char *format, va_list values)
{
    char text[TEXT_CAPACITY];
    vsnprintf(text, sizeof text, format, values);
    decode(line, text);
}

/* Draws glyphs [first, end) for as long as they fit before `limit`. */
static void put(tui_pen *pen, const glyphs *line, int first, int end, int limit)
{
    for (int i = first; i < end && pen->x + wcwidth(line->items[i]) <= limit; i++) {
        mvaddnwstr(pen->y, pen->x, &line->items[i], 1);
        pen->x += wcwidth(line->items[i]);
    }
}

static void put_clipped(tui_pen *pen, tui_style style, const glyphs *line)
{
    bool cut = line->width > tui_room(pen);
    tui_style_use(style);
    put(pen, line, 0, line->count, cut ? pen->end - 1 : pen->end);
    if (cut) {
        tui_repeat(pen, style, "…", tui_room(pen));
    }
}

void tui_repeat(tui_pen *pen, tui_style style, const char *symbol, int count)
{
    wchar_t glyph = shown_as((wchar_t)ft_text_next(&symbol));
    tui_style_use(style);
    for (int i = 0; i < count && pen->x < pen->end; i++) {
        mvaddnwstr(pen->y, pen->x++, &glyph, 1);
    }
}

void tui_clear(tui_box box)
{
    while (box.height > 0) {
        tui_pen pen = tui_take_line(&box);
        tui_repeat(&pen, TUI_PLAIN, " ", box.width);
    }
}

int tui_text_width(const char *text)
{
    glyphs line;
    decode(&line, text);
    return line.width;
}

void tui_write(tui_pen *pen, tui_style style, const char *format, ...)
{
    glyphs line;
    va_list values;
    va_start(values, format);
    decode_formatted(&line, format, values);
    va_end(values);
    put_clipped(pen, style, &line);
}

void tui_write_right(tui_pen *pen, tui_style style, const char *format, ...)
{
    glyphs line;
    va_list values;
    va_start(values, format);
    decode_formatted(&line, format, values);
    va_end(values);
    tui_pen part = {.x = FT_MAX(pen->x, pen->end - line.width), .y = pen->y, .end = pen->end};
    pen->end = part.x;
    put_clipped(&part, style, &line);
}

static tui_pen take_field(tui_pen *pen, int width)
{
    tui_pen field = {.x = pen->x, .y = pen->y, .end = pen->x + within(width, tui_room(pen))};
    pen->x = field.end;
    return field;
}

void tui_field(tui_pen *pen, tui_style style, int width, const char *format, ...)
{
    glyphs line;
    va_list values;
    va_start(values, format);
    decode_formatted(&line, format, values);
    va_end(values);
    tui_pen field = take_field(pen, abs(width));
    tui_repeat(&field, style, " ", width - line.width);
    put_clipped(&field, style, &line);
    tui_repeat(&field, style, " ", tui_room(&field));
}

void tui_name_field(tui_pen *pen, tui_style style, int width, const char *name)
{
    glyphs line;
    decode(&line, name);
    tui_pen field = take_field(pen, width);
    int first = 0;
    tui_style_use(style);
    if (line.width > tui_room(&field)) {
        put(&field, &line, 0, line.count, field.x + tui_room(&field) / 2);
        tui_repeat(&field, style, "…", 1);
        for (int rest = line.width; first < line.count && rest > tui_room(&field); first++) {
            rest -= wcwidth(line.items[first]);
        }
    }
    put(&field, &line, first, line.count, field.end);
    tui_repeat(&field, style, " ", tui_room(&field));
}

static int end_of_line(const glyphs *text, int first, int width)
{
    int end = first;
    int last_space = first;
    for (int used = 0; end < text->count; end++) {
        last_space = text->items[end] == L' ' ? end : last_space;
        used += wcwidth(text->items[end]);
        if (used > width) {
            return last_space > first ? last_space : FT_MAX(end, first + 1);
        }
    }
    return end;
}

int tui_paragraph(tui_box box, int first_line, tui_style style, const char *text)
{
    glyphs all;
    decode(&all, text);
    int count = 0;
    for (int first = 0; first < all.count; count++) {
        int end = end_of_line(&all, first, box.width);
        tui_pen pen = tui_pen_at(box, first_line + count);
        tui_style_use(style);
        put(&pen, &all, first, end, pen.end);
        first = end < all.count && all.items[end] == L' ' ? end + 1 : end;
    }
    return FT_MAX(count, 1);
}

int tui_paragraph_height(int width, const char *text)
{
    return tui_paragraph((tui_box){.width = width}, 0, TUI_PLAIN, text);
}

void tui_take_paragraph(tui_box *box, tui_style style, const char *text)
{
    tui_take_top(box, tui_paragraph(*box, 0, style, text));
}

tui_pen tui_take_heading(tui_box *box, const char *title)
{
    tui_pen pen = tui_take_line(box);
    tui_write(&pen, TUI_ACCENT | TUI_BOLD, "%s ", title);
    tui_pen rule = pen;
    tui_repeat(&rule, TUI_FAINT, "─", tui_room(&rule));
    return pen;
}

void tui_notice(tui_box box, const char *title, const char *text)
{
    tui_take_left(&box, (box.width - NOTICE_WIDTH) / 2);
    box = tui_take_left(&box, NOTICE_WIDTH);
    tui_take_top(&box, (box.height - tui_paragraph_height(box.width, text) - 2) / 3);
    tui_take_paragraph(&box, TUI_BOLD, title);
    tui_take_top(&box, 1);
    tui_take_paragraph(&box, TUI_PLAIN, text);
}
