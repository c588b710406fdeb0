/* The ranks' loads over time, and each decision of the balancer with its reason. */
#include <stdio.h>
#include <string.h>

#include "analyzer/browse/balancing.h"
#include "common/clock.h"
#include "tui/screens/owners.h"
#include "tui/screens/screens.h"
#include "tui/widgets/bars.h"
#include "tui/widgets/rank_axis.h"
#include "tui/widgets/time_axis.h"

enum {
    MOST_LANE_HEIGHT = 5,
    RULER_HEIGHT = 2,
    AUTO_HEIGHT = 2,
    TIME_WIDTH = 12,
    OUTCOME_WIDTH = 23,
    LOADS_WIDTH = 18,
    LEAST_REASON_WIDTH = 56
};

typedef enum filter {
    ALL,
    MOVES,
    REFUSALS,
    FILTERS
} filter;

typedef struct balancer {
    tui_list list;
    tui_time_axis time;
    FT_ARRAY(size_t) shown; /* the decisions that pass the filter and the search */
    size_t sifted;          /* how many have been looked at */
    filter filter;
    char search[TUI_ANSWER_CAPACITY];
    bool cursor_is_free; /* it was moved through time, not to a decision */
    ft_load_chart chart; /* kept, as a long run has millions of loads */
    bool chart_is_of_loaded;
    tui_box chart_box;
} balancer;

static const ft_logged_decision *decision_at(const balancer *self, const ft_browser *browser,
                                             size_t place)
{
    return &browser->decisions.items[self->shown.items[place]];
}

static int sift(balancer *self, const ft_browser *browser, ft_error *error)
{
    for (; self->sifted < browser->decisions.count; self->sifted++) {
        const ft_logged_decision *decision = &browser->decisions.items[self->sifted];
        if (self->filter == (decision->moved ? REFUSALS : MOVES) ||
            (*self->search && !strcasestr(decision->reason, self->search))) {
            continue;
        }
        if (ft_array_push(&self->shown, self->sifted) != 0) {
            return ft_fail_memory(error);
        }
    }
    return 0;
}

static void sift_again(balancer *self)
{
    self->sifted = self->shown.count = self->list.selected = 0;
}

/* Selects the last decision that was made by the end of the cursor's column. */
static void follow_cursor(balancer *self, const ft_browser *browser)
{
    int64_t end_ns = self->time.cursor_ns + self->time.columns.width_ns / 2;
    size_t place = 0;
    for (size_t end = self->shown.count; end - place > 1;) {
        size_t middle = place + (end - place) / 2;
        *(decision_at(self, browser, middle)->time_ns <= end_ns ? &place : &end) = middle;
    }
    self->list.selected = place;
    self->cursor_is_free = true;
}

static void draw_lane(const ft_load_chart *chart, const float *loads_s, tui_style ink, tui_box box)
{
    for (int line = 0; line < box.height; line++) {
        tui_pen pen = tui_pen_at(box, line);
        for (int column = 0; column < box.width; column++) {
            const char *symbol =
                tui_column_symbol(loads_s[column] / chart->high_s, line, box.height);
            bool bottom = line + 1 == box.height;
            symbol = !symbol && bottom && loads_s[column] > 0 ? "▁" : symbol;
            tui_repeat(&pen, symbol ? ink : TUI_FAINT, symbol ? symbol : bottom ? "·" : " ", 1);
        }
    }
}

static void draw_decision_strip(const ft_load_chart *chart, tui_pen pen)
{
    for (const ft_decision_tally *tally = chart->decisions; tui_room(&pen) > 0; tally++) {
        if (tally->moved) {
            tui_repeat(&pen, TUI_GOOD | TUI_BOLD, "↓", 1);
        } else {
            tui_repeat(&pen, TUI_FAIR, tally->refused ? "×" : " ", 1);
        }
    }
}

/* The threshold over time, and under it the values at the cursor. */
static void draw_auto(const ft_browser *browser, const tui_time_axis *time, tui_box box)
{
    double highest_s = 0;
    for (size_t i = 0; i < browser->parameters.count; i++) {
        highest_s = FT_MAX(highest_s, browser->parameters.items[i].values.threshold_s);
    }
    tui_pen pen = tui_take_line(&box);
    for (int64_t end_ns = time->columns.from_ns; tui_room(&pen) > 0;) {
        end_ns += time->columns.width_ns;
        const ft_logged_parameters *set = ft_parameters_at(browser, end_ns);
        const char *symbol = set && set->values.threshold_s > 0
                                 ? tui_column_symbol(set->values.threshold_s / highest_s, 0, 1)
                                 : NULL;
        tui_repeat(&pen, symbol ? TUI_FAIR : TUI_FAINT, symbol ? symbol : set ? "_" : " ", 1);
    }
    const ft_logged_parameters *set = ft_parameters_at(browser, time->cursor_ns);
    set = set ? set : browser->parameters.items;
    pen = tui_take_line(&box);
    tui_write(&pen, TUI_PLAIN, "auto: threshold %s, ratio %.3g",
              ft_format_duration(set->values.threshold_s).text, set->values.ratio);
    if (set->cost_s > 0) {
        tui_write(&pen, TUI_FAINT, "; balancing costs %s a phase, and can win %s",
                  ft_format_duration(set->cost_s).text, ft_format_duration(set->win_s).text);
    }
}

static bool update_chart(balancer *self, tui_session *session, const ft_rank_rows *rows)
{
    const ft_browser *browser = tui_browser(session);
    ft_load_chart *chart = &self->chart;
    if (self->chart_is_of_loaded == browser->loaded && ft_rank_rows_equal(&chart->rows, rows) &&
        ft_columns_equal(&chart->columns, &self->time.columns)) {
        return true;
    }
    ft_load_chart_free(chart);
    self->chart_is_of_loaded = browser->loaded;
    return tui_check(
        session, ft_load_chart_compute(browser, rows, &self->time.columns, chart, &session->error));
}

static void draw_loads(balancer *self, tui_session *session, tui_box *box)
{
    const ft_browser *browser = tui_browser(session);
    int room = FT_MAX((box->height - 4) / 2, 1);
    ft_rank_rows rows = ft_rank_rows_fit(browser->run->ranks, (uint32_t)room);
    int height = FT_MIN(room / (int)rows.count, MOST_LANE_HEIGHT);
    tui_pen heading = tui_take_heading(box, "Loads");
    int auto_height = browser->parameters.count > 0 ? AUTO_HEIGHT : 0;
    tui_box area = tui_take_top(box, height * (int)rows.count + 1 + auto_height + RULER_HEIGHT);
    tui_box labels = tui_take_left(&area, tui_rank_label_width(&rows) + 2);
    self->chart_box = area;
    tui_time_axis_layout(&self->time, browser->run->elapsed_ns, area.width);
    if (!update_chart(self, session, &rows)) {
        return;
    }
    const ft_load_chart *chart = &self->chart;
    tui_write_right(&heading, TUI_FAINT, " ↓ moved  × refused");
    tui_write(&heading, TUI_FAINT, "%sa full lane is %s of work or more ",
              rows.fold > 1 ? "row maxima; " : "", ft_format_duration(chart->high_s).text);
    for (uint32_t row = 0; row < rows.count; row++) {
        tui_pen label = tui_pen_at(tui_take_top(&labels, height), height - 1);
        tui_write_right(&label, TUI_PLAIN, "%s ", tui_rank_label(&rows, row).text);
        draw_lane(chart, &chart->loads_s[(size_t)row * self->time.columns.count],
                  row % 2 == 0 ? TUI_ACCENT : TUI_TRANSFER, tui_take_top(&area, height));
    }
    draw_decision_strip(chart, tui_take_line(&area));
    if (auto_height > 0) {
        draw_auto(browser, &self->time, tui_take_top(&area, auto_height));
    }
    tui_time_axis_draw(&self->time, area, true);
}

static void draw_decision(const ft_logged_decision *decision, bool selected, bool with_loads,
                          tui_pen pen)
{
    tui_style style = tui_begin_item(&pen, selected);
    tui_style ink = selected ? style : decision->moved ? TUI_GOOD : TUI_FAIR;
    tui_field(&pen, style, TIME_WIDTH, "%.6f  ", ft_seconds(decision->time_ns));
    if (decision->moved) {
        tui_field(&pen, ink, -OUTCOME_WIDTH, "%d → %d: %s", (int)decision->from, (int)decision->to,
                  ft_format_duration(decision->amount_s).text);
    } else {
        tui_field(&pen, ink, -OUTCOME_WIDTH, decision->count > 1 ? "refused %s times" : "refused",
                  ft_format_count(decision->count).text);
    }
    if (with_loads) {
        tui_field(&pen, style, -LOADS_WIDTH / 2, "%s",
                  ft_format_duration(decision->highest_s).text);
        tui_field(&pen, style, -LOADS_WIDTH / 2, "%s", ft_format_duration(decision->lowest_s).text);
    }
    tui_field(&pen, style, -tui_room(&pen), "%s", decision->reason);
}

static void draw_decisions(balancer *self, const ft_browser *browser, tui_box box)
{
    static const char *const TITLES[FILTERS] = {"Decisions", "Moves", "Refusals"};
    tui_pen pen = tui_take_heading(&box, TITLES[self->filter]);
    tui_write(&pen, TUI_FAINT, "%zu of %zu ", FT_MIN(self->list.selected + 1, self->shown.count),
              self->shown.count);
    if (*self->search) {
        tui_write(&pen, TUI_FAIR, "that match '%s' ", self->search);
    }
    bool with_loads = box.width >= TIME_WIDTH + OUTCOME_WIDTH + LOADS_WIDTH + LEAST_REASON_WIDTH;
    pen = tui_take_line(&box);
    tui_write(&pen, TUI_BOLD, " %*s%-*s%sReason", TIME_WIDTH, "Time, s  ", OUTCOME_WIDTH, "Outcome",
              with_loads ? "Highest  Lowest   " : "");
    tui_list_layout(&self->list, self->shown.count, box);
    for (size_t place = self->list.first; place < self->list.end; place++) {
        draw_decision(decision_at(self, browser, place), place == self->list.selected, with_loads,
                      tui_take_line(&box));
    }
}

static tui_pace draw(void *state, tui_session *session, tui_box box)
{
    balancer *self = state;
    const ft_browser *browser = tui_browser(session);
    if (!tui_check(session, sift(self, browser, &session->error))) {
        return TUI_STILL;
    }
    if (!self->cursor_is_free && self->list.selected < self->shown.count) {
        self->time.cursor_ns = decision_at(self, browser, self->list.selected)->time_ns;
    }
    if (browser->block_stays.count > 0) {
        self->chart_box = tui_draw_owners(browser, &self->time, &box);
    } else {
        draw_loads(self, session, &box);
    }
    draw_decisions(self, browser, box);
    return TUI_STILL;
}

static void show_decision(tui_session *session, const ft_logged_decision *decision)
{
    const ft_summary *summary = tui_summary(session);
    tui_sheet *sheet = &session->sheet;
    tui_sheet_open(sheet, "Decision of rank %u at %.6f s", decision->rank,
                   ft_seconds(decision->time_ns));
    if (decision->moved) {
        tui_sheet_add(sheet, "Ordered", "%s of work to move",
                      ft_format_duration(decision->amount_s).text);
    } else {
        tui_sheet_add(sheet, "Refused", decision->count > 1 ? "%s times, until %.6f s" : "once",
                      ft_format_count(decision->count).text, ft_seconds(decision->last_ns));
    }
    tui_sheet_add(sheet, "Reason", "%s", decision->reason);
    tui_sheet_heading(sheet, "The loads that it saw");
    tui_sheet_add(sheet, "Higher", decision->from == FT_NONE ? "%s" : "%s on rank %u",
                  ft_format_duration(decision->highest_s).text, decision->from);
    tui_sheet_add(sheet, "Lower", decision->to == FT_NONE ? "%s" : "%s on rank %u",
                  ft_format_duration(decision->lowest_s).text, decision->to);
    if (decision->total_s > 0) {
        tui_sheet_add(sheet, "Total", "%s", ft_format_duration(decision->total_s).text);
    }
    tui_sheet_heading(sheet, "Settings");
    for (size_t i = 0; i < summary->setting_count; i++) {
        tui_sheet_add(sheet, summary->settings[i].key, "%s", summary->settings[i].value);
    }
    tui_link(session, "see this instant on the timeline",
             (tui_spot){.rank = decision->from == FT_NONE ? decision->rank : decision->from,
                        .cursor_ns = decision->time_ns});
}

static void answer(void *state, tui_session *session, const char *text)
{
    (void)session;
    balancer *self = state;
    snprintf(self->search, sizeof self->search, "%s", text);
    sift_again(self);
}

static void act(void *state, tui_session *session, tui_action action)
{
    balancer *self = state;
    const ft_browser *browser = tui_browser(session);
    if (tui_list_move(&self->list, action)) {
        self->cursor_is_free = false;
    } else if (tui_time_axis_act(&self->time, action)) {
        if (action == TUI_LEFT || action == TUI_RIGHT) {
            follow_cursor(self, browser);
        }
    } else if (action == TUI_CYCLE) {
        self->filter = (self->filter + 1) % FILTERS;
        sift_again(self);
    } else if (action == TUI_SEARCH) {
        tui_prompt_open(&session->prompt, TUI_ASK_AS_TYPED, action, "Search", self->search);
    } else if (action == TUI_BACK) {
        self->filter = ALL;
        answer(self, session, "");
    } else if (action == TUI_OPEN && self->shown.count > 0) {
        show_decision(session, decision_at(self, browser, self->list.selected));
    }
}

static tui_action click(void *state, tui_session *session, int x, int y)
{
    balancer *self = state;
    if (tui_box_holds(self->chart_box, x, y)) {
        tui_time_axis_point(&self->time, x - self->chart_box.x);
        follow_cursor(self, tui_browser(session));
        return TUI_NOTHING;
    }
    self->cursor_is_free = false;
    return tui_list_click(&self->list, x, y);
}

static const char *obstacle(const tui_source *source)
{
    const ft_browser *browser = &source->run->browser;
    if (browser->run->kind == FT_PROGRAM_IMPORTED) {
        return "This profile was imported, so fragtune's balancer never ran on it. The Tuning "
               "screen predicts what it would win, and recording fragtune-rehearse on the profile "
               "shows it at work.";
    }
    if (browser->run->has_blocks) {
        return NULL;
    }
    if (browser->run->kind != FT_PROGRAM_RUNTIME) {
        return "This program does not use fragtune's runtime, so no balancer ran. To balance one "
               "loop of it, call fragtune_map, from <fragtune/runtime.h>.";
    }
    if (browser->loaded && browser->loads.count + browser->decisions.count == 0) {
        return "No load was reported and nothing was decided: the run had one rank, or "
               "FRAGTUNE_BALANCER=none. The Tuning screen predicts what balancing would win.";
    }
    return NULL;
}

static void release(void *state)
{
    balancer *self = state;
    ft_array_free(&self->shown);
    ft_load_chart_free(&self->chart);
}

const tui_screen tui_balancer_screen = {
    .title = "Balancer",
    .guide =
        "A rank's load is the work that it had ready, as it last reported it. Under auto, a strip "
        "shows the threshold over time: it rises where balancing was found to lose. Below are the "
        "balancer's decisions: the work that it ordered from one rank to another, or why it "
        "moved nothing. Refusals in a row for one reason share a line.",
    .state_size = sizeof(balancer),
    .obstacle = obstacle,
    .draw = draw,
    .act = act,
    .click = click,
    .answer = answer,
    .release = release,
};
