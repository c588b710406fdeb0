/* Ranks x time, from the whole run down to single fragments. */
#include <inttypes.h>
#include <string.h>

#include "analyzer/browse/steps.h"
#include "common/clock.h"
#include "tui/screens/cursor.h"
#include "tui/screens/fragment.h"
#include "tui/screens/lanes.h"
#include "tui/screens/screens.h"
#include "tui/widgets/bars.h"
#include "tui/widgets/rank_axis.h"
#include "tui/widgets/time_axis.h"

enum {
    MOST_LANE_PITCH = 7,
    THREAD_LABEL_WIDTH = 4,
    RULER_HEIGHT = 2
};

typedef struct timeline {
    tui_rank_axis ranks;
    tui_time_axis time;
    ft_heat_map map;
    bool map_is_of_loaded;
    tui_box lanes;
    int pitch; /* lines from one lane to the next */
    uint32_t thread;
    bool threads_toggled;
    bool marks_hidden;
    const ft_summary_span *worst; /* the last one visited */
    /* What the last jump led to. An instant alone does not tell it from the fragments on the rank's
     * other threads, or from its neighbours if it took no time. */
    ft_stretch target;
    int64_t target_ns;
} timeline;

static uint32_t selected_lane(const timeline *self)
{
    return self->ranks.selected_row * self->map.lanes_per_row + self->thread;
}

static ft_stretch find_stretch(const timeline *self, tui_session *session, int64_t time_ns,
                               ft_seek seek)
{
    ft_stretch stretch;
    uint32_t thread = self->map.lanes_per_row > 1 ? self->thread : FT_NONE;
    if (seek == FT_SEEK_AT && self->target.found && time_ns == self->target_ns &&
        self->target.rank == session->rank &&
        (thread == FT_NONE || thread == self->target.thread)) {
        return self->target;
    }
    tui_check(session, ft_stretch_find(tui_browser(session), session->rank, thread, time_ns, seek,
                                       &stretch, &session->error));
    return stretch;
}

static void show_details(const timeline *self, tui_session *session)
{
    ft_stretch stretch = find_stretch(self, session, self->time.cursor_ns, FT_SEEK_AT);
    if (!stretch.group && !*stretch.call &&
        ft_browser_has_only_sums(tui_browser(session), self->time.cursor_ns)) {
        tui_complain(session, "There are no details in a gap that the trace's size limit forced; "
                              "to raise it, record with FRAGTUNE_TRACE_LIMIT.");
    } else if (stretch.found) {
        tui_show_fragment(session, &stretch, self->time.cursor_ns);
    } else {
        tui_complain(session, "Rank %u has no record of this instant; n and N find its fragments.",
                     session->rank);
    }
}

static void find_target(timeline *self, tui_session *session, const tui_spot *spot)
{
    const ft_browser *browser = tui_browser(session);
    self->target.found = false;
    self->target_ns = FT_MIN(spot->cursor_ns, browser->run->elapsed_ns - 1);
    if (spot->has_fragment) {
        tui_check(session,
                  ft_stretch_of_fragment(browser, spot->rank, spot->thread, spot->cursor_ns,
                                         spot->fragment, &self->target, &session->error));
    }
    if (!self->target.found) {
        tui_check(session, ft_stretch_find(browser, spot->rank, spot->thread, spot->cursor_ns,
                                           FT_SEEK_AT, &self->target, &session->error));
    }
}

static void take_spot(timeline *self, tui_session *session)
{
    const tui_spot *spot = &session->spot;
    session->rank = spot->rank;
    self->thread = spot->thread;
    self->time.cursor_ns = spot->cursor_ns;
    find_target(self, session, spot);
    if (spot->to_ns > spot->from_ns) {
        tui_time_axis_show(&self->time, spot->from_ns, spot->to_ns);
    }
    tui_rank_axis_unfold_fully(&self->ranks);
}

/* So that zooming in leads somewhere, and not to the start-up. */
static void start_in_worst_step(timeline *self, tui_session *session)
{
    const ft_summary_span *step = ft_step_next_worst(tui_summary(session), session->rank, NULL);
    tui_spot spot = {.rank = session->rank, .cursor_ns = tui_browser(session)->run->elapsed_ns / 2};
    spot = step ? tui_spot_in_step(session, step, session->rank) : spot;
    self->thread = spot.thread;
    self->time.cursor_ns = spot.cursor_ns;
    find_target(self, session, &spot);
}

/* Threads have lanes of their own if all fit; `t` asks for the opposite. */
static uint32_t lanes_per_row(timeline *self, const ft_browser *browser, int height)
{
    uint32_t threads = FT_MIN(browser->most_threads, (uint32_t)height);
    bool all_fit = (uint64_t)threads * browser->run->ranks <= (uint64_t)height;
    if (threads <= 1 || all_fit == self->threads_toggled) {
        return 1;
    }
    tui_rank_axis_unfold_fully(&self->ranks);
    return threads;
}

static bool map_is_current(const timeline *self, const ft_browser *browser, uint32_t lanes)
{
    const ft_heat_map *map = &self->map;
    return self->map_is_of_loaded == browser->loaded && map->lanes_per_row == lanes &&
           ft_rank_rows_equal(&map->rows, &self->ranks.rows) &&
           ft_columns_equal(&map->columns, &self->time.columns);
}

/* Lays out both axes in the box, which loses the labels' margin, and brings the map up to date. */
static bool update_map(timeline *self, tui_session *session, tui_box *box)
{
    const ft_browser *browser = tui_browser(session);
    int height = FT_MAX(box->height, 1);
    uint32_t lanes = lanes_per_row(self, browser, height);
    self->thread = FT_MIN(self->thread, lanes - 1);
    tui_rank_axis_layout(&self->ranks, browser->run->ranks, height / (int)lanes, session->rank);
    tui_take_left(box, tui_rank_label_width(&self->ranks.rows) + 2 +
                           (lanes > 1 ? THREAD_LABEL_WIDTH : 0));
    tui_time_axis_layout(&self->time, browser->run->elapsed_ns, box->width);
    if (!map_is_current(self, browser, lanes)) {
        ft_heat_map_free(&self->map);
        self->map_is_of_loaded = browser->loaded;
        if (!tui_check(session, ft_heat_map_begin(&self->map, browser, self->ranks.rows,
                                                  self->time.columns, lanes, &session->error))) {
            return false;
        }
    }
    return tui_check(session,
                     ft_heat_map_refine(&self->map, ft_clock_ns() + TUI_SLICE_NS, &session->error));
}

static void draw_lane_label(const timeline *self, uint32_t lane, tui_pen pen)
{
    uint32_t lanes = self->map.lanes_per_row;
    if (lane % lanes == 0) {
        tui_rank_axis_label(&self->ranks, &pen, lane / lanes);
    }
    if (lanes > 1) {
        tui_write_right(&pen, TUI_PLAIN, " ");
        tui_write_right(&pen, lane == selected_lane(self) ? TUI_SELECTED : TUI_FAINT, "t%u",
                        lane % lanes);
    }
}

static void draw_lanes(const timeline *self, int margin_x, unsigned marks)
{
    tui_box rest = self->lanes;
    /* Tall lanes can spare a line to set them apart. */
    int height = self->pitch > 2 ? self->pitch - 1 : self->pitch;
    marks = tui_legible_marks(&self->map, marks, height);
    for (uint32_t lane = 0; lane < self->map.rows.count * self->map.lanes_per_row; lane++) {
        tui_box slot = tui_take_top(&rest, self->pitch);
        tui_box box = tui_take_bottom(&slot, height);
        draw_lane_label(self, lane, (tui_pen){margin_x, box.y + (height - 1) / 2, box.x});
        tui_draw_lane(&self->map, lane, marks, box);
        if (lane == selected_lane(self)) {
            tui_draw_lane_cursor(&self->map, lane, marks, box, tui_time_axis_cursor(&self->time));
        }
    }
}

static void draw_heading(const timeline *self, tui_box box)
{
    tui_pen pen = tui_take_heading(&box, "Timeline");
    tui_activity_legend(&pen);
    tui_rank_axis_note(&self->ranks, &pen);
    if (!self->map.refined) {
        tui_write(&pen, TUI_FAIR, "refining %.0f%% ", 100 * ft_heat_map_progress(&self->map));
    }
}

static tui_pace draw(void *state, tui_session *session, tui_box box)
{
    timeline *self = state;
    const ft_browser *browser = tui_browser(session);
    if (session->spot.set) {
        take_spot(self, session);
    } else if (self->pitch == 0) {
        start_in_worst_step(self, session);
    }
    bool marked = !self->marks_hidden && browser->run->has_graph;
    bool migrated = marked && browser->summary->migrations > 0;
    tui_box heading = tui_take_top(&box, 1);
    tui_box below = tui_take_bottom(&box, migrated + RULER_HEIGHT + TUI_CURSOR_LINES);
    if (!update_map(self, session, &box)) {
        return TUI_STILL;
    }
    int lane_count = (int)(self->map.rows.count * self->map.lanes_per_row);
    self->pitch = FT_MAX(FT_MIN(box.height / lane_count, MOST_LANE_PITCH), 1);
    self->lanes = tui_take_top(&box, self->pitch * lane_count);
    below.y = box.y;

    draw_heading(self, heading);
    draw_lanes(self, heading.x, marked ? ~0U : 0);
    if (migrated) {
        tui_pen pen = tui_take_line(&below);
        tui_field(&pen, TUI_FAINT, box.x - below.x, "moves ");
        tui_draw_migration_strip(&self->map, pen);
    }
    tui_time_axis_draw(
        &self->time,
        (tui_box){box.x, tui_take_top(&below, RULER_HEIGHT).y, box.width, RULER_HEIGHT}, true);
    const tui_cursor cursor = {.map = &self->map,
                               .lane = selected_lane(self),
                               .time_ns = self->time.cursor_ns,
                               .stretch =
                                   find_stretch(self, session, self->time.cursor_ns, FT_SEEK_AT)};
    tui_describe_cursor(&cursor, marked, below);
    if (session->spot.set && session->spot.with_details) {
        show_details(self, session);
    }
    session->spot.set = false;
    return self->map.refined ? TUI_STILL : TUI_BUSY;
}

/* Keeps the zoom, unless the interval would be too small to see or too large for the window. */
static void go_to(timeline *self, tui_session *session, tui_spot spot)
{
    enum {
        LEAST_COLUMNS = 2,
        NEIGHBOURS = 4
    };
    int64_t length_ns = FT_MIN(spot.to_ns - spot.from_ns, self->time.run_ns / NEIGHBOURS);
    int64_t columns = (spot.to_ns - spot.from_ns) / self->time.columns.width_ns;
    if (columns < LEAST_COLUMNS) {
        spot.from_ns -= NEIGHBOURS * length_ns;
        spot.to_ns += NEIGHBOURS * length_ns;
    } else if (columns < self->time.columns.count) {
        spot.to_ns = spot.from_ns;
    }
    tui_jump(session, spot);
}

static void go_to_neighbour(timeline *self, tui_session *session, bool forwards)
{
    int64_t time_ns = self->time.cursor_ns;
    ft_stretch current = find_stretch(self, session, time_ns, FT_SEEK_AT);
    if (current.found && time_ns < current.start_ns + current.time_ns[FT_ACTIVITY_USEFUL]) {
        time_ns = current.start_ns;
    }
    ft_stretch stretch =
        find_stretch(self, session, time_ns, forwards ? FT_SEEK_NEXT : FT_SEEK_PREVIOUS);
    if (stretch.found) {
        go_to(self, session, tui_spot_of_stretch(&stretch));
    } else {
        tui_complain(session, "Rank %u has no %s fragment.", session->rank,
                     forwards ? "later" : "earlier");
    }
}

static void go_along_path(timeline *self, tui_session *session, bool forwards)
{
    const ft_browser *browser = tui_browser(session);
    const ft_path_link *link = ft_path_neighbour(browser, self->time.cursor_ns, forwards);
    if (link) {
        go_to(self, session,
              (tui_spot){.rank = link->rank,
                         .thread = link->thread,
                         .cursor_ns = ft_path_link_middle_ns(link),
                         .from_ns = link->start_ns,
                         .to_ns = link->end_ns,
                         .has_fragment = true,
                         .fragment = link->fragment});
    } else if (browser->critical_path.count > 0) {
        tui_complain(session, "The critical path %s here.", forwards ? "ends" : "begins");
    } else {
        tui_complain(session, "There is no critical path: this profile has no graph of fragments.");
    }
}

static void go_to_worst_step(timeline *self, tui_session *session)
{
    const ft_summary *summary = tui_summary(session);
    const ft_summary_span *next = ft_step_next_worst(summary, FT_NONE, self->worst);
    self->worst = next ? next : ft_step_next_worst(summary, FT_NONE, NULL);
    if (self->worst) {
        tui_jump(session, tui_spot_in_step(session, self->worst, self->worst->heaviest_rank));
    } else {
        tui_say(session, "No step lost time to imbalance.");
    }
}

static bool move_among_threads(timeline *self, tui_session *session, tui_action action)
{
    uint32_t last = self->map.lanes_per_row - 1;
    if (action == TUI_DOWN && self->thread < last) {
        self->thread++;
    } else if (action == TUI_UP && self->thread > 0) {
        self->thread--;
    } else {
        uint32_t rank = session->rank;
        if (!tui_rank_axis_act(&self->ranks, action, &session->rank)) {
            return false;
        }
        self->thread = session->rank == rank ? self->thread : action == TUI_UP ? last : 0;
    }
    return true;
}

static void act(void *state, tui_session *session, tui_action action)
{
    timeline *self = state;
    if (tui_time_axis_act(&self->time, action) || move_among_threads(self, session, action)) {
        return;
    }
    if (action == TUI_OPEN) {
        show_details(self, session);
    } else if (action == TUI_BACK) {
        tui_time_axis_act(&self->time, TUI_ZOOM_ALL);
    } else if (action == TUI_NEXT_FRAGMENT || action == TUI_PREVIOUS_FRAGMENT) {
        go_to_neighbour(self, session, action == TUI_NEXT_FRAGMENT);
    } else if (action == TUI_NEXT_CRITICAL || action == TUI_PREVIOUS_CRITICAL) {
        go_along_path(self, session, action == TUI_NEXT_CRITICAL);
    } else if (action == TUI_WORST_STEP) {
        go_to_worst_step(self, session);
    } else if (action == TUI_TOGGLE_MARKS) {
        self->marks_hidden = !self->marks_hidden;
    } else if (action == TUI_TOGGLE_THREADS && tui_browser(session)->most_threads == 1) {
        tui_complain(session, "Every rank of this run has one thread.");
    } else if (action == TUI_TOGGLE_THREADS) {
        self->threads_toggled = !self->threads_toggled;
    } else if (action == TUI_SEARCH) {
        tui_prompt_open(&session->prompt, TUI_ASK_LINE, action,
                        "Rank, host, time (1.5s), step 40 or phase 3", "");
    }
}

static tui_action click(void *state, tui_session *session, int x, int y)
{
    timeline *self = state;
    if (!tui_box_holds(self->lanes, FT_MAX(x, self->lanes.x), y)) {
        return TUI_NOTHING;
    }
    uint32_t lane = (uint32_t)((y - self->lanes.y) / self->pitch);
    int column = x < self->lanes.x ? tui_time_axis_cursor(&self->time) : x - self->lanes.x;
    if (lane == selected_lane(self) && column == tui_time_axis_cursor(&self->time)) {
        return TUI_OPEN;
    }
    tui_rank_axis_click(&self->ranks, (int)(lane / self->map.lanes_per_row), &session->rank);
    self->thread = lane % self->map.lanes_per_row;
    tui_time_axis_point(&self->time, column);
    return TUI_NOTHING;
}

/* Returns whether the text is the word and a number, as in "step 40". */
static bool go_to_span(tui_session *session, const char *text, const char *word,
                       const ft_summary_span *spans, size_t count)
{
    int64_t number = 0;
    if (strncasecmp(text, word, strlen(word)) != 0 ||
        ft_parse_integer(text + strlen(word), 0, INT64_MAX, &number, NULL) != 0) {
        return false;
    }
    const ft_summary_span *span = ft_span_numbered(spans, count, number);
    if (span) {
        tui_jump(session, tui_spot_in_step(session, span, span->heaviest_rank));
    } else {
        tui_complain(session, "There is no %s %" PRId64 ".", word, number);
    }
    return true;
}

static void answer(void *state, tui_session *session, const char *text)
{
    timeline *self = state;
    const ft_summary *summary = tui_summary(session);
    if (go_to_span(session, text, "step", summary->steps, summary->step_count) ||
        go_to_span(session, text, "phase", summary->phases, summary->phase_count)) {
        return;
    }
    int64_t number = 0;
    double time_s = 0;
    if (ft_parse_integer(text, INT64_MIN, INT64_MAX, &number, NULL) != 0 &&
        ft_parse_duration(text, &time_s, NULL) == 0) {
        double elapsed_s = summary->elapsed_s;
        self->time.cursor_ns = (int64_t)(FT_MIN(time_s, elapsed_s) * FT_NS_PER_S);
        if (time_s > elapsed_s) {
            tui_complain(session, "The run ends at %s.", ft_format_duration(elapsed_s).text);
        }
    } else if (tui_find_rank(session, text)) {
        tui_rank_axis_unfold_fully(&self->ranks);
    }
}

static void release(void *state)
{
    timeline *self = state;
    ft_heat_map_free(&self->map);
}

const tui_screen tui_timeline_screen = {
    .title = "Timeline",
    .guide = "Each cell is a small bar: the higher its solid part, the more of that time was "
             "useful. A rank that stays solid while the others wait is holding them up. Zoom in, "
             "and single fragments appear with their names. ◆ marks the critical path, and ↑ "
             "and ↓ a migration that leaves or arrives.",
    .state_size = sizeof(timeline),
    .draw = draw,
    .act = act,
    .click = click,
    .answer = answer,
    .release = release,
};
