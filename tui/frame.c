#include "tui/frame.h"

#include <string.h>

#include "common/units.h"
#include "tui/screens/screens.h"

static void add_button(tui_frame *frame, int from_x, const tui_pen *pen, tui_action action)
{
    if (frame->button_count < TUI_MOST_BUTTONS) {
        frame->buttons[frame->button_count].box = (tui_box){from_x, pen->y, pen->x - from_x, 1};
        frame->buttons[frame->button_count++].action = action;
    }
}

/* Which screens get their titles beside their digits. The current one always does. */
typedef enum {
    ALL_TITLES,
    USABLE_TITLES,
    NO_TITLES
} tab_titles;

static const char *tab_title(const tui_session *session, tui_scope screen, tab_titles titles)
{
    const bool is_shown =
        screen == session->screen || titles == ALL_TITLES ||
        (titles == USABLE_TITLES && !tui_screen_obstacle(&session->source, screen));
    return is_shown ? tui_screens[screen]->title : "";
}

static int tabs_width(const tui_session *session, tab_titles titles)
{
    int width = 1;
    for (tui_scope screen = 0; screen < TUI_SCREENS; screen++) {
        width += tui_has_screen(&session->source, screen)
                     ? 3 + tui_text_width(tab_title(session, screen, titles))
                     : 0;
    }
    return width;
}

static void draw_tabs(tui_frame *frame, const tui_session *session, tui_pen pen)
{
    tab_titles titles = ALL_TITLES;
    while (titles < NO_TITLES && tabs_width(session, titles) > tui_room(&pen)) {
        titles++;
    }
    for (tui_scope screen = 0; screen < TUI_SCREENS; screen++) {
        int from_x = pen.x;
        if (!tui_has_screen(&session->source, screen)) {
            continue;
        }
        if (screen == session->screen) {
            tui_write(&pen, TUI_SELECTED | TUI_BOLD, "[%d %s]", screen + 1,
                      tui_screens[screen]->title);
        } else {
            tui_write(&pen, TUI_ACCENT | TUI_BOLD, " %d ", screen + 1);
            tui_write(&pen, tui_screen_obstacle(&session->source, screen) ? TUI_FAINT : TUI_PLAIN,
                      "%s", tab_title(session, screen, titles));
        }
        add_button(frame, from_x, &pen, (tui_action)(TUI_GO_TO_SCREEN + screen));
    }
    if (tui_room(&pen) > tui_text_width("fragtune") + 1) {
        tui_write_right(&pen, TUI_FAINT, "fragtune ");
    }
}

static void draw_run_line(const tui_session *session, tui_pen pen)
{
    const tui_source *source = &session->source;
    if (source->merging.running) {
        tui_write_right(&pen, TUI_FAIR, " merging… ");
    } else if (source->run && !source->run->browser.loaded) {
        tui_write_right(&pen, TUI_FAIR, " loading… ");
    }
    tui_write(&pen, TUI_PLAIN, " ");
    tui_name_field(&pen, TUI_BOLD, FT_MIN(tui_text_width(source->path), tui_room(&pen) / 3),
                   source->path);
    if (session->screen == TUI_LIVE || !source->run) {
        tui_write(&pen, TUI_FAINT, "  %s", source->live.command ? source->live.command : "");
        return;
    }
    const ft_summary *summary = &source->run->summary;
    tui_write(&pen, TUI_PLAIN, "  %s rank%s, %s", ft_format_count(summary->rank_count).text,
              summary->rank_count == 1 ? "" : "s", ft_format_duration(summary->elapsed_s).text);
    if (source->run->is_snapshot) {
        tui_write(&pen, TUI_FAIR | TUI_BOLD, "  snapshot (R renews it)");
    } else if (!summary->complete) {
        tui_write(&pen, TUI_BAD | TUI_BOLD, "  incomplete");
    }
    if (summary->coverage < 1) {
        tui_write(&pen, TUI_FAIR, "  %s in detail", ft_format_percent(summary->coverage).text);
    }
    tui_write(&pen, TUI_FAINT, "  %s", summary->source);
}

static void draw_key(tui_frame *frame, tui_pen *pen, const tui_binding *binding)
{
    int from_x = pen->x;
    tui_write(pen, TUI_SELECTED, "%.*s", (int)strcspn(binding->label, " "), binding->label);
    tui_write(pen, TUI_PLAIN, " %s  ", binding->bar);
    add_button(frame, from_x, pen, binding->strokes[0].action);
}

static int key_width(const tui_binding *binding)
{
    int width = tui_text_width(binding->label) + tui_text_width(binding->bar) + 3;
    const char *rest = strchr(binding->label, ' ');
    return rest ? width - tui_text_width(rest) : width;
}

/* The bar has room for a few keys only, so it leaves out those that would do nothing here. */
static bool is_in_bar(const tui_session *session, const tui_binding *binding, tui_scope scope)
{
    if (binding->scope != scope || !binding->bar) {
        return false;
    }
    switch (binding->strokes[0].action) {
    case TUI_NEXT_CRITICAL:
    case TUI_TOGGLE_MARKS:
        return tui_browser(session)->run->has_graph;
    case TUI_TOGGLE_THREADS:
        return tui_browser(session)->most_threads > 1;
    case TUI_TRY_BALANCE:
    case TUI_TRY_SPEEDUP:
    case TUI_TRY_NETWORK:
        return tui_browser(session)->run->has_calls;
    case TUI_WORST_STEP:
        return tui_browser(session)->run->ranks > 1;
    case TUI_BACK:
        return scope == TUI_SHEET || session->came_from != session->screen;
    default:
        return true;
    }
}

static int bar_width(const tui_session *session, tui_scope scope)
{
    int width = 0;
    for (size_t i = 0; i < tui_binding_count; i++) {
        if (is_in_bar(session, &tui_bindings[i], scope)) {
            width += key_width(&tui_bindings[i]);
        }
    }
    return width;
}

static void draw_keys(tui_frame *frame, const tui_session *session, tui_pen pen, tui_scope scope)
{
    for (size_t i = 0; i < tui_binding_count; i++) {
        const tui_binding *binding = &tui_bindings[i];
        if (is_in_bar(session, binding, scope) && key_width(binding) <= tui_room(&pen)) {
            draw_key(frame, &pen, binding);
        }
    }
}

static void draw_foot(tui_frame *frame, const tui_session *session, tui_box *box, bool usable)
{
    const char *message = session->message.message;
    if (session->prompt.open) {
        tui_prompt_draw(&session->prompt, tui_pen_at(tui_take_bottom(box, 1), 0));
        return;
    }
    if (*message) {
        tui_style ink = session->message_is_complaint ? TUI_BAD : TUI_GOOD;
        tui_box lines = tui_take_bottom(box, tui_paragraph_height(box->width, message));
        tui_clear(lines);
        tui_paragraph(lines, 0, ink | TUI_BOLD, message);
        return;
    }
    tui_box bar = tui_take_bottom(box, 1);
    if (session->sheet.open) {
        draw_keys(frame, session, tui_pen_at(bar, 0), TUI_SHEET);
        return;
    }
    draw_keys(frame, session,
              tui_pen_at(tui_take_right(&bar, bar_width(session, TUI_EVERYWHERE)), 0),
              TUI_EVERYWHERE);
    if (usable) {
        draw_keys(frame, session, tui_pen_at(bar, 0), session->screen);
    }
}

tui_box tui_frame_body(tui_box whole)
{
    tui_take_top(&whole, 2);
    tui_take_bottom(&whole, 1);
    return whole;
}

void tui_frame_draw(tui_frame *frame, const tui_session *session, tui_box box, bool usable)
{
    frame->button_count = 0;
    draw_tabs(frame, session, tui_take_line(&box));
    draw_run_line(session, tui_take_line(&box));
    draw_foot(frame, session, &box, usable);
}

tui_action tui_frame_click(const tui_frame *frame, int x, int y)
{
    for (size_t i = 0; i < frame->button_count; i++) {
        if (tui_box_holds(frame->buttons[i].box, x, y)) {
            return frame->buttons[i].action;
        }
    }
    return TUI_NOTHING;
}

static void add_keys(tui_sheet *sheet, const char *title, tui_scope scope)
{
    tui_sheet_heading(sheet, title);
    for (size_t i = 0; i < tui_binding_count; i++) {
        if (tui_bindings[i].scope == scope) {
            tui_sheet_add(sheet, tui_bindings[i].label, "%s", tui_bindings[i].help);
        }
    }
}

void tui_show_help(tui_session *session)
{
    const tui_screen *screen = tui_screens[session->screen];
    tui_sheet_open(&session->sheet, "Help: %s", screen->title);
    tui_sheet_add(&session->sheet, "", "%s", screen->guide);
    add_keys(&session->sheet, "Keys on this screen", session->screen);
    add_keys(&session->sheet, "Keys on every screen", TUI_EVERYWHERE);
}
