#include "tui/view.h"

#include <string.h>

#include "common/clock.h"
#include "tui/frame.h"
#include "tui/screens/screens.h"
#include "tui/terminal/terminal.h"

enum {
    LEAST_WIDTH = 40,
    LEAST_HEIGHT = 12,
    TICK_MS = 150,
    /* A resize that comes just before a read is noticed only after it. */
    IDLE_MS = 500
};

typedef struct view {
    tui_session session;
    tui_frame frame;
    void *states[TUI_SCREENS];
    bool usable; /* the screen was drawn, and takes keys */
    bool quit;
} view;

static void reset_screen(view *self, tui_scope screen)
{
    if (tui_screens[screen]->release) {
        tui_screens[screen]->release(self->states[screen]);
    }
    memset(self->states[screen], 0, tui_screens[screen]->state_size);
}

static void go_to_screen(view *self, tui_scope screen)
{
    tui_session *session = &self->session;
    if (!tui_has_screen(&session->source, screen)) {
        tui_complain(session,
                     "To follow a running job, open its trace folder: fragtune view run.db.traces");
        return;
    }
    session->screen = session->came_from = screen;
    tui_sheet_close(&session->sheet);
    if (screen != TUI_LIVE && !session->source.run) {
        tui_source_snapshot(&session->source);
    }
}

static void take_next_run(view *self)
{
    tui_session *session = &self->session;
    for (tui_scope screen = 0; screen < TUI_SCREENS; screen++) {
        if (screen != TUI_LIVE) {
            reset_screen(self, screen);
        }
    }
    tui_source_advance(&session->source);
    if (session->screen != TUI_LIVE) {
        tui_sheet_close(&session->sheet);
        session->prompt.open = false;
    }
    if (session->source.run->is_snapshot) {
        session->rank = FT_MIN(session->rank, tui_browser(session)->run->ranks - 1);
        return;
    }
    session->rank = tui_summary(session)->heaviest_rank;
    if (session->source.live.seen_running && !tui_summary(session)->complete) {
        tui_complain(session,
                     "The job has ended unfinished; the other screens show how far it came.");
    } else if (session->source.live.seen_running) {
        tui_say(session, "The job has ended, and the other screens now show all of it.");
    } else {
        go_to_screen(self, TUI_OVERVIEW);
    }
}

static void work(view *self)
{
    tui_session *session = &self->session;
    tui_source *source = &session->source;
    tui_check(session, tui_source_work(source, ft_clock_ns() + TUI_SLICE_NS, &session->error));
    if (tui_source_has_next(source)) {
        take_next_run(self);
    } else if (source->problem && !source->live.seen_running) {
        tui_check(session, ft_fail(&session->error, "%s", source->problem));
    }
}

/* A screen may open a sheet as it draws, which changes the key bar, so the frame comes last. */
static tui_pace draw(view *self)
{
    tui_session *session = &self->session;
    tui_box whole = tui_canvas_begin();
    const tui_screen *screen = tui_screens[session->screen];
    const char *obstacle = tui_screen_obstacle(&session->source, session->screen);
    tui_pace pace = TUI_STILL;
    self->usable = !obstacle && whole.width >= LEAST_WIDTH && whole.height >= LEAST_HEIGHT;
    tui_box body = tui_frame_body(whole);
    if (self->usable) {
        pace = screen->draw(self->states[session->screen], session, body);
    } else if (obstacle) {
        tui_notice(body, screen->title, obstacle);
    } else {
        tui_paragraph(body, 0, TUI_PLAIN, "The window is too small; 80×24 is enough.");
    }
    if (session->sheet.open) {
        tui_sheet_draw(&session->sheet, body);
    }
    tui_frame_draw(&self->frame, session, whole, self->usable);
    tui_canvas_show();
    return pace;
}

static void take_snapshot(tui_session *session)
{
    if (session->source.live.state != FT_JOB_RUNNING) {
        tui_complain(session, "Snapshots are for a job that is still running.");
    } else {
        tui_source_snapshot(&session->source);
    }
}

static bool act_everywhere(view *self, tui_action action)
{
    tui_session *session = &self->session;

    if (action >= TUI_GO_TO_SCREEN) {
        go_to_screen(self, (tui_scope)(action - TUI_GO_TO_SCREEN));
    } else if (action == TUI_NEXT_SCREEN || action == TUI_PREVIOUS_SCREEN) {
        tui_scope screen = session->screen;
        do {
            screen = (screen + (action == TUI_NEXT_SCREEN ? 1 : TUI_SCREENS - 1)) % TUI_SCREENS;
        } while (!tui_has_screen(&session->source, screen));
        go_to_screen(self, screen);
    } else if (action == TUI_HELP) {
        tui_show_help(session);
    } else if (action == TUI_SNAPSHOT) {
        take_snapshot(session);
    } else if (action == TUI_REDRAW) {
        tui_canvas_invalidate();
    } else if (action == TUI_QUIT) {
        self->quit = true;
    } else {
        return false;
    }
    return true;
}

static void act_on_sheet(tui_session *session, tui_action action)
{
    if (action == TUI_OPEN && session->sheet.link) {
        tui_jump(session, session->link);
    } else if (action == TUI_OPEN || action == TUI_BACK) {
        tui_sheet_close(&session->sheet);
    } else {
        tui_sheet_scroll(&session->sheet, action);
    }
}

static void act(view *self, tui_action action)
{
    tui_session *session = &self->session;
    if (action == TUI_NOTHING || act_everywhere(self, action)) {
        return;
    }
    if (session->sheet.open) {
        act_on_sheet(session, action);
    } else if (action == TUI_BACK && session->came_from != session->screen) {
        go_to_screen(self, session->came_from);
    } else if (self->usable) {
        tui_screens[session->screen]->act(self->states[session->screen], session, action);
    }
}

static void press(view *self, uint32_t key)
{
    tui_session *session = &self->session;
    if (!session->prompt.open) {
        act(self, tui_action_of(session->sheet.open ? TUI_SHEET : session->screen, key));
    } else if (tui_prompt_press(&session->prompt, key) && self->usable) {
        /* The screen may ask again, in the same prompt. */
        tui_prompt asked = session->prompt;
        tui_screens[session->screen]->answer(self->states[session->screen], session, asked.answer);
    }
}

static void click(view *self, int x, int y)
{
    tui_session *session = &self->session;
    const tui_screen *screen = tui_screens[session->screen];
    tui_action action = tui_frame_click(&self->frame, x, y);
    session->prompt.open = false;
    if (action != TUI_NOTHING) {
        act(self, action);
    } else if (session->sheet.open) {
        act(self, tui_box_holds(session->sheet.box, x, y) ? TUI_NOTHING : TUI_BACK);
    } else if (self->usable) {
        act(self, screen->click(self->states[session->screen], session, x, y));
    }
}

static int patience_ms(const tui_source *source, tui_pace pace)
{
    if (pace == TUI_BUSY || tui_source_is_busy(source)) {
        return 0;
    }
    bool following =
        source->is_folder && (source->live.state != FT_JOB_ENDED || source->merging.running);
    return pace == TUI_TICKING || following ? TICK_MS : IDLE_MS;
}

static void run(view *self)
{
    tui_session *session = &self->session;
    tui_pace pace = TUI_STILL;
    bool changed = true;
    int64_t worked_ns = ft_clock_ns();
    while (!self->quit && !session->failed) {
        if (changed) {
            pace = draw(self);
        }
        tui_input input =
            tui_terminal_read(session->failed ? 0 : patience_ms(&session->source, pace));
        if (input.kind == TUI_INPUT_KEY || input.kind == TUI_INPUT_CLICK) {
            session->message.message[0] = '\0';
        }
        if (input.kind == TUI_INPUT_KEY) {
            press(self, input.key);
        } else if (input.kind == TUI_INPUT_CLICK) {
            click(self, input.x, input.y);
        } else if (input.kind == TUI_INPUT_HANG_UP) {
            self->quit = true;
        }
        changed = input.kind != TUI_INPUT_NONE || pace != TUI_STILL || session->source.is_folder ||
                  tui_source_is_busy(&session->source);
        /* The answer to a key comes first, unless keys come so fast that nothing else would. */
        if (input.kind == TUI_INPUT_NONE ||
            ft_clock_ns() - worked_ns > TICK_MS * (FT_NS_PER_S / 1000)) {
            work(self);
            worked_ns = ft_clock_ns();
        }
    }
}

static void destroy(view *self)
{
    for (tui_scope screen = 0; screen < TUI_SCREENS; screen++) {
        if (self->states[screen]) {
            reset_screen(self, screen);
            free(self->states[screen]);
        }
    }
    tui_sheet_close(&self->session.sheet);
    tui_source_close(&self->session.source);
    free(self);
}

static view *create(const char *path, ft_error *error)
{
    view *self = calloc(1, sizeof *self);
    if (!self) {
        ft_fail_memory(error);
        return NULL;
    }
    tui_session *session = &self->session;
    if (tui_source_open(&session->source, path, error) != 0) {
        free(self);
        return NULL;
    }
    for (tui_scope screen = 0; screen < TUI_SCREENS; screen++) {
        self->states[screen] = calloc(1, tui_screens[screen]->state_size);
        if (!self->states[screen]) {
            ft_fail_memory(error);
            destroy(self);
            return NULL;
        }
    }
    if (session->source.run) {
        session->rank = tui_summary(session)->heaviest_rank;
    } else if (session->source.live.state != FT_JOB_ENDED) {
        go_to_screen(self, TUI_LIVE);
    }
    return self;
}

tui_outcome tui_view(const char *path, ft_error *error)
{
    if (tui_terminal_check(error) != 0) {
        return TUI_NO_SCREEN;
    }
    view *self = create(path, error);
    if (!self) {
        return TUI_FAILED;
    }
    tui_session *session = &self->session;
    if (tui_check(session, tui_terminal_open(&session->error))) {
        run(self);
        tui_terminal_close();
    }
    if (!session->failed && session->source.merging.running) {
        return TUI_LEFT_MERGING;
    }
    tui_outcome outcome = session->failed ? TUI_FAILED : TUI_VIEWED;
    *error = session->error;
    destroy(self);
    return outcome;
}
