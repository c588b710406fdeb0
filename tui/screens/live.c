/* A running job: the MPI call that each rank is in, and how useful its last moments were. */
#include <math.h>
#include <stdio.h>

#include "common/clock.h"
#include "tui/screens/namer.h"
#include "tui/screens/screens.h"
#include "tui/widgets/bars.h"
#include "tui/widgets/rank_axis.h"

enum {
    HOST_WIDTH = 14,
    LEAST_WIDTH_WITH_HOSTS = 110,
    DOING_WIDTH = 29,
    SPELL_WIDTH = 7,
    SHARE_WIDTH = 10,
    MOST_LANE_HEIGHT = 4,
    MOST_ZOOM = 4,
    STATUS_HEIGHT = 2
};

/* With every rank in one call for this long, a user would want to be told. */
#define STALL_S 3.0

static const struct {
    const char *word;
    tui_style ink;
} STATES[FT_RANK_STATES] = {
    [FT_RANK_UNSEEN] = {"not started", TUI_FAINT},
    [FT_RANK_COMPUTING] = {"computing", TUI_USEFUL},
    [FT_RANK_IN_CALL] = {"in MPI", TUI_WAITING},
    [FT_RANK_IN_RUNTIME] = {"in the runtime", TUI_ACCENT},
    [FT_RANK_SILENT] = {"silent", TUI_BAD},
    /* Once `record` has deleted its files, a killed rank looks like a finished one. */
    [FT_RANK_FINISHED] = {"ended", TUI_FAINT},
};

typedef struct live_screen {
    tui_rank_axis axis;
    int zoom; /* a column holds 2^zoom slots */
    tui_box table;
    int lane_height;
    tui_namer namer;
} live_screen;

static bool has_status(const ft_live_rank *rank)
{
    return rank->state != FT_RANK_UNSEEN && rank->state != FT_RANK_FINISHED;
}

static const char *call_name(const ft_live_rank *rank)
{
    return rank->status.call < FT_CALL_COUNT ? ft_calls[rank->status.call].name : "no call";
}

static const char *peer_word(ft_call call)
{
    switch (call < FT_CALL_COUNT ? ft_calls[call].kind : FT_KIND_LOCAL) {
    case FT_KIND_SEND:
        return "to";
    case FT_KIND_RECEIVE:
    case FT_KIND_PROBE:
        return "from";
    case FT_KIND_ONE_TO_ALL:
    case FT_KIND_ALL_TO_ONE:
        return "root";
    default:
        return "with";
    }
}

typedef struct phrase {
    char text[sizeof(ft_place) + 2];
} phrase;

static phrase doing(const ft_live_rank *rank)
{
    const ft_trace_status *status = &rank->status;
    phrase result;
    if (rank->state == FT_RANK_IN_RUNTIME) {
        snprintf(result.text, sizeof result.text, "runtime, phase %u", rank->phase);
    } else if (has_status(rank) && status->in_call) {
        snprintf(result.text, sizeof result.text,
                 status->peer == FT_TRACE_NO_PEER ? "%s%s" : "%s%s %s %d",
                 rank->state == FT_RANK_SILENT ? "silent in " : "", call_name(rank),
                 peer_word(status->call), status->peer);
    } else {
        snprintf(result.text, sizeof result.text, "%s", STATES[rank->state].word);
    }
    return result;
}

/* It is known only as of the last heartbeat. */
static ft_formatted format_spell(const ft_live_rank *rank)
{
    if (!has_status(rank) || rank->state == FT_RANK_IN_RUNTIME) {
        return (ft_formatted){""};
    }
    double spell_s = ft_live_rank_spell_s(rank);
    return spell_s < 1 ? (ft_formatted){"< 1 s"} : ft_format_duration(spell_s);
}

static int history_width(const live_screen *self, int room)
{
    return FT_MIN(room, FT_HISTORY_SLOTS >> self->zoom);
}

static void draw_history(const live_screen *self, const ft_live *live, uint32_t row, tui_box box)
{
    int slots = 1 << self->zoom;
    for (int column = box.width - history_width(self, box.width); column < box.width; column++) {
        int64_t first_slot = (live->newest_slot / slots - (box.width - 1 - column)) * slots;
        float useful = (float)ft_live_recent_share(live, &self->axis.rows, row, first_slot, slots);
        const float shares[FT_ACTIVITIES] = {useful, 1 - useful};
        for (int line = 0; line < box.height && !isnan(useful); line++) {
            tui_pen pen = tui_pen_at(box, line);
            pen.x += column;
            tui_activity_cell(&pen, shares, TUI_USEFUL, line, box.height);
        }
    }
}

static void draw_row(const live_screen *self, const ft_live *live, uint32_t row, tui_box box)
{
    const ft_rank_rows *rows = &self->axis.rows;
    uint32_t index = ft_live_notable_rank(live, rows, row);
    const ft_live_rank *rank = &live->ranks[index];
    tui_take_top(&box, box.height > 2);
    tui_pen pen = tui_pen_at(box, (box.height - 1) / 2);
    tui_rank_axis_label(&self->axis, &pen, row);
    if (box.width >= LEAST_WIDTH_WITH_HOSTS) {
        tui_name_field(&pen, TUI_PLAIN, HOST_WIDTH - 1, rank->header ? rank->header->host : "");
        pen.x++;
    }
    if (rows->fold > 1) {
        tui_field(&pen, STATES[rank->state].ink, -DOING_WIDTH, "%u: %s", index, doing(rank).text);
    } else {
        tui_field(&pen, STATES[rank->state].ink, -DOING_WIDTH, "%s", doing(rank).text);
    }
    tui_field(&pen, TUI_PLAIN, SPELL_WIDTH, "%s", format_spell(rank).text);
    tui_field(&pen, TUI_PLAIN, SHARE_WIDTH, "%s  ",
              ft_format_percent(ft_live_total_share(live, rows, row)).text);
    tui_take_left(&box, pen.x - box.x);
    draw_history(self, live, row, box);
}

static void draw_titles(const live_screen *self, tui_pen pen)
{
    bool with_hosts = tui_room(&pen) >= LEAST_WIDTH_WITH_HOSTS;
    tui_field(&pen, TUI_BOLD, tui_rank_label_width(&self->axis.rows) + 2, "Rank ");
    tui_field(&pen, TUI_BOLD, with_hosts ? -HOST_WIDTH : 0, "Host");
    tui_field(&pen, TUI_BOLD, -DOING_WIDTH, "Now");
    tui_field(&pen, TUI_BOLD, SPELL_WIDTH, "For");
    tui_field(&pen, TUI_BOLD, SHARE_WIDTH, "Useful  ");
    tui_write(&pen, TUI_BOLD, "Last %.0f s",
              ft_seconds((FT_HISTORY_SLOT_NS << self->zoom) * history_width(self, tui_room(&pen))));
}

static void draw_census(const ft_live *live, tui_box *box)
{
    tui_pen pen = tui_take_line(box);
    tui_write(&pen, TUI_BOLD,
              "%s %s:", live->state == FT_JOB_RUNNING ? "Running for" : "Ended after",
              ft_format_duration(live->elapsed_s).text);
    for (ft_rank_state state = 0; state < FT_RANK_STATES; state++) {
        if (live->ranks_by_state[state] > 0) {
            tui_write(&pen, STATES[state].ink, "  %u %s", live->ranks_by_state[state],
                      STATES[state].word);
        }
    }
    pen = tui_take_line(box);
    if (live->all_in_calls_s >= STALL_S) {
        tui_write(&pen, TUI_BAD | TUI_BOLD,
                  "No running rank has left its MPI call for %.0f s: this may be a deadlock.",
                  live->all_in_calls_s);
    } else if (live->ranks_by_state[FT_RANK_SILENT] > 0) {
        tui_write(&pen, TUI_BAD, "A silent rank gives no sign of life: it was killed or stopped.");
    } else if (live->behind) {
        tui_write(&pen, TUI_FAIR, "Still reading the history; the calls are up to date.");
    }
}

static phrase place_of(live_screen *self, const ft_live_rank *rank)
{
    const ft_live_site *site = ft_live_rank_site(rank);
    const ft_place *place = site ? tui_namer_find(&self->namer, site) : NULL;
    phrase result = {"…"};
    if (place) {
        snprintf(result.text, sizeof result.text, "%s%s%s", place->function,
                 *place->function ? ", " : "", place->location);
    }
    return result;
}

static void draw_selected(live_screen *self, const ft_live *live, uint32_t index, tui_box box)
{
    const ft_live_rank *rank = &live->ranks[index];
    tui_pen pen = tui_take_line(&box);
    tui_write(&pen, TUI_BOLD, "Rank %u", index);
    if (!rank->header) {
        return;
    }
    tui_write(&pen, TUI_PLAIN, " on %s, process %u: %s MPI calls", rank->header->host,
              rank->header->process_id, ft_format_count(rank->calls).text);
    if (rank->fragments > 0) {
        tui_write(&pen, TUI_PLAIN, ", %s fragments", ft_format_count(rank->fragments).text);
    }
    pen = tui_take_line(&box);
    if (has_status(rank) && rank->state != FT_RANK_IN_RUNTIME) {
        tui_write(&pen, TUI_PLAIN, "%s %s, called by ", rank->status.in_call ? "In" : "After",
                  call_name(rank));
        tui_name_field(&pen, TUI_PLAIN, tui_room(&pen), place_of(self, rank).text);
    }
}

static tui_pace draw(void *state, tui_session *session, tui_box box)
{
    live_screen *self = state;
    const ft_live *live = &session->source.live;
    session->rank = FT_MIN(session->rank, live->rank_count - 1);
    draw_census(live, &box);
    tui_box status = tui_take_bottom(&box, STATUS_HEIGHT);
    tui_pen heading = tui_take_heading(&box, "Ranks");
    tui_pen titles = tui_take_line(&box);
    tui_rank_axis_layout(&self->axis, live->rank_count, box.height, session->rank);
    tui_rank_axis_note(&self->axis, &heading);
    tui_legend_entry(&heading, FT_ACTIVITY_WAITING, "in MPI or idle");
    tui_legend_entry(&heading, FT_ACTIVITY_USEFUL, "useful");
    draw_titles(self, titles);
    self->lane_height =
        FT_MAX(FT_MIN(box.height / (int)self->axis.rows.count, MOST_LANE_HEIGHT), 1);
    self->table = box;
    for (uint32_t row = 0; row < self->axis.rows.count; row++) {
        draw_row(self, live, row, tui_take_top(&box, self->lane_height));
    }
    draw_selected(self, live, session->rank, status);
    return TUI_STILL;
}

static void show_rank(live_screen *self, tui_sheet *sheet, const ft_live_rank *rank, uint32_t index)
{
    tui_sheet_open(sheet, "Rank %u", index);
    tui_sheet_add(sheet, "Now", "%s", doing(rank).text);
    if (has_status(rank)) {
        tui_sheet_add(sheet, rank->status.in_call ? "Call" : "Last call", "%s, on thread %u, by %s",
                      call_name(rank), rank->status.thread, place_of(self, rank).text);
        if (rank->status.in_call && rank->status.tag != FT_TRACE_ANY_TAG) {
            tui_sheet_add(sheet, "Tag", "%d", rank->status.tag);
        }
    }
    if (rank->header) {
        tui_sheet_add(sheet, "Host", "%s", rank->header->host);
        tui_sheet_add(sheet, "Process", "%u, on CPUs %s", rank->header->process_id,
                      rank->header->cpus);
        tui_sheet_add(sheet, "Command", "%s", rank->header->command);
        tui_sheet_add(sheet, "MPI", "%s", rank->header->library);
    }
    if (rank->summarized || rank->has_gaps) {
        tui_sheet_add(sheet, "Trace",
                      "thinned to fit its size limit: the counts leave out the gaps, and the "
                      "history shows each gap once it has ended");
    }
}

static void act(void *state, tui_session *session, tui_action action)
{
    live_screen *self = state;
    const ft_live *live = &session->source.live;
    if (action == TUI_OPEN) {
        session->rank = ft_live_notable_rank(live, &self->axis.rows, self->axis.selected_row);
    }
    if (tui_rank_axis_act(&self->axis, action, &session->rank)) {
        return;
    }
    if (action == TUI_OPEN) {
        show_rank(self, &session->sheet, &live->ranks[session->rank], session->rank);
    } else if (action == TUI_ZOOM_IN) {
        self->zoom = FT_MAX(self->zoom - 1, 0);
    } else if (action == TUI_ZOOM_OUT || action == TUI_ZOOM_ALL) {
        self->zoom = action == TUI_ZOOM_ALL ? MOST_ZOOM : FT_MIN(self->zoom + 1, MOST_ZOOM);
    } else if (action == TUI_SEARCH) {
        tui_ask_for_rank(session);
    }
}

static tui_action click(void *state, tui_session *session, int x, int y)
{
    const live_screen *self = state;
    return tui_box_holds(self->table, x, y)
               ? tui_rank_axis_click(&self->axis, (y - self->table.y) / self->lane_height,
                                     &session->rank)
               : TUI_NOTHING;
}

static void answer(void *state, tui_session *session, const char *text)
{
    live_screen *self = state;
    if (tui_find_rank(session, text)) {
        tui_rank_axis_unfold_fully(&self->axis);
    }
}

static const char *obstacle(const tui_source *source)
{
    if (source->live.state == FT_JOB_AWAITED) {
        return "Waiting for a job to write traces into this folder. 'fragtune record -o run.db' "
               "writes them into run.db.traces.";
    }
    return source->live.seen_running
               ? NULL
               : "This job is no longer running. The other screens show what it recorded.";
}

static void release(void *state)
{
    live_screen *self = state;
    tui_namer_free(&self->namer);
}

const tui_screen tui_live_screen = {
    .title = "Live",
    .guide = "What each rank is doing now, and for how long. Useful is its share of the run so far "
             "outside MPI, or in fragments. A folded row names its most notable rank: one that is "
             "silent, or computes while others wait. The other screens show a snapshot, which R "
             "renews.",
    .state_size = sizeof(live_screen),
    .obstacle = obstacle,
    .draw = draw,
    .act = act,
    .click = click,
    .answer = answer,
    .release = release,
};
