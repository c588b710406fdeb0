/* The functions as a table, above the selected one's ranks, callers and lines. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "analyzer/browse/callers.h"
#include "common/units.h"
#include "tui/screens/screens.h"
#include "tui/screens/trial.h"
#include "tui/widgets/bars.h"
#include "tui/widgets/list.h"
#include "tui/widgets/rank_axis.h"

enum {
    OWN,
    WITH_CALLS,
    MOST,
    CRITICAL,
    WAITED,
    COLUMNS,
    COLUMN_WIDTH = 10,
    LEAST_NAME_WIDTH = 28,
    PANEL_GAP = 3
};

static const char *const TITLES[COLUMNS] = {"Own", "Total", "Most", "Critical", "Waited"};

typedef struct entry {
    const ft_summary_function *function;
    double times_s[COLUMNS];
    double key;
} entry;

typedef struct functions {
    tui_list list;
    FT_ARRAY(entry) entries; /* those that match, in order */
    bool ordered;
    int sorted;
    char search[TUI_ANSWER_CAPACITY];
    const ft_summary_function *placed; /* whose callers and lines these are */
    ft_function_places places;
    tui_trial trial;
} functions;

static int compare_entries(const void *left_item, const void *right_item)
{
    const entry *left = left_item;
    const entry *right = right_item;
    return left->key != right->key ? FT_COMPARE(right->key, left->key)
                                   : FT_COMPARE(left->function, right->function);
}

static double most_on_ranks(const ft_summary_function *function, uint32_t first, uint32_t count,
                            bool with_calls)
{
    double most_s = 0;
    for (const ft_function_share *share = function->shares;
         share < function->shares + function->share_count; share++) {
        if (share->rank - first < count) {
            most_s = fmax(most_s, with_calls ? share->total_s : share->self_s);
        }
    }
    return most_s;
}

static int put_in_order(functions *self, const ft_summary *summary, ft_error *error)
{
    const double ranks = (double)summary->rank_count;
    self->entries.count = 0;
    for (size_t index = 0; index < summary->function_count; index++) {
        const ft_summary_function *function = &summary->functions[index];
        entry row = {function,
                     {function->self_s / ranks, function->total_s / ranks,
                      most_on_ranks(function, 0, FT_NONE, false), function->critical_s,
                      function->caused_wait_s},
                     0};
        row.key = fmax(row.times_s[self->sorted], 0);
        const bool is_shown =
            *self->search
                ? strcasestr(function->name, self->search) ||
                      strcasestr(function->location, self->search)
                : function->self_s > 0 || !summary->stacks.functions[function->id].is_system;
        if (is_shown && ft_array_push(&self->entries, row) != 0) {
            return ft_fail_memory(error);
        }
    }
    ft_sort(self->entries.items, self->entries.count, sizeof(entry), compare_entries);
    self->ordered = true;
    self->list.selected = 0;
    return 0;
}

static const ft_summary_function *selected(const functions *self)
{
    return self->entries.count > 0 ? self->entries.items[self->list.selected].function : NULL;
}

static void draw_table(functions *self, tui_box box)
{
    const int shown = FT_MAX(FT_MIN((box.width - LEAST_NAME_WIDTH) / COLUMN_WIDTH, COLUMNS), 1);
    const int first = FT_MAX(self->sorted + 1 - shown, 0);
    const int name_width = box.width - shown * COLUMN_WIDTH;
    tui_pen pen = tui_take_line(&box);
    tui_field(&pen, TUI_BOLD, -name_width, " Function");
    for (int column = first; column < first + shown; column++) {
        const bool is_sorted = column == self->sorted;
        tui_field(&pen, is_sorted ? TUI_ACCENT | TUI_BOLD : TUI_BOLD, COLUMN_WIDTH, "%s%s",
                  is_sorted ? "▼" : "", TITLES[column]);
    }
    tui_list_layout(&self->list, self->entries.count, box);
    for (size_t place = self->list.first; place < self->list.end; place++) {
        const entry *row = &self->entries.items[place];
        pen = tui_take_line(&box);
        const tui_style style = tui_begin_item(&pen, place == self->list.selected);
        tui_name_field(&pen, style, name_width - 1, row->function->name);
        for (int column = first; column < first + shown; column++) {
            tui_field(&pen, style, COLUMN_WIDTH, "%s",
                      ft_format_duration(row->times_s[column]).text);
        }
    }
}

static void draw_ranks(const ft_summary *summary, const ft_summary_function *function, tui_box box)
{
    const ft_rank_rows rows =
        ft_rank_rows_fit((uint32_t)summary->rank_count, (uint32_t)FT_MAX(box.height - 1, 1));
    const double most_s = most_on_ranks(function, 0, FT_NONE, true);
    tui_take_heading(&box, rows.fold > 1 ? "Total on each row's heaviest" : "Total by rank");
    for (uint32_t row = 0; most_s > 0 && row < rows.count; row++) {
        const double time_s = most_on_ranks(function, ft_row_first_rank(&rows, row),
                                            ft_row_rank_count(&rows, row), true);
        tui_pen pen = tui_take_line(&box);
        tui_field(&pen, TUI_PLAIN, tui_rank_label_width(&rows) + 1, "%s ",
                  tui_rank_label(&rows, row).text);
        tui_bar(&pen, TUI_USEFUL, tui_room(&pen) - COLUMN_WIDTH, time_s / most_s, " ");
        tui_field(&pen, time_s == most_s ? TUI_BOLD : TUI_PLAIN, COLUMN_WIDTH, "%s",
                  ft_format_duration(time_s).text);
    }
}

static void draw_places(const char *title, const ft_place_times *places, double all_s, tui_box box)
{
    tui_take_heading(&box, title);
    for (size_t index = 0; index < places->count && box.height > 0; index++) {
        const ft_place_time *place = &places->items[index];
        tui_pen pen = tui_take_line(&box);
        tui_write(&pen, TUI_PLAIN, "%3.0f%% %s%s", 100 * place->time_s / all_s, place->function,
                  *place->function ? " " : "");
        tui_write(&pen, *place->function ? TUI_FAINT : TUI_PLAIN, "%s", basename(place->location));
    }
}

static bool draw_fixes(functions *self, const ft_summary *summary, tui_pen pen)
{
    if (!tui_trial_is_empty(&self->trial)) {
        return tui_trial_draw(&self->trial, summary->elapsed_s, pen);
    }
    const ft_summary_fix *best = ft_best_fix(summary);
    if (best) {
        char fix[TUI_ANSWER_CAPACITY];
        tui_write(&pen, TUI_PLAIN, "Best fix, winning %s: %s",
                  ft_format_duration(best->gain_s).text,
                  ft_describe_fix(best->kind, best->function, fix, sizeof fix));
    }
    return false;
}

static tui_pace draw(void *state, tui_session *session, tui_box box)
{
    functions *self = state;
    const ft_summary *summary = tui_summary(session);
    if (!self->ordered && !tui_check(session, put_in_order(self, summary, &session->error))) {
        return TUI_STILL;
    }
    tui_pen heading = tui_take_heading(&box, "Functions");
    if (*self->search) {
        tui_write(&heading, TUI_FAIR, "%zu match '%s' ", self->entries.count, self->search);
    }
    const bool is_replaying =
        draw_fixes(self, summary, tui_pen_at(tui_take_bottom(&box, summary->has_calls), 0));
    draw_table(
        self, tui_take_top(&box, (int)FT_MIN(summary->function_count + 1, (size_t)box.height / 2)));
    const ft_summary_function *function = selected(self);
    if (!function) {
        tui_paragraph(box, 0, TUI_PLAIN,
                      "No function's name or location holds that text. Esc clears it.");
    } else if (function == self->placed ||
               tui_check(session, ft_function_places_find(&self->places, summary, function->id,
                                                          &session->error))) {
        self->placed = function;
        draw_ranks(summary, function, tui_take_left(&box, (box.width - PANEL_GAP) * 2 / 5));
        tui_take_left(&box, PANEL_GAP);
        draw_places("Called from", &self->places.callers, function->total_s,
                    tui_take_top(
                        &box, (int)FT_MIN(self->places.callers.count + 1, (size_t)box.height / 2)));
        draw_places("Lines", &self->places.lines, function->total_s, box);
    }
    return is_replaying ? TUI_TICKING : TUI_STILL;
}

static void add_places(tui_sheet *sheet, const char *title, const ft_place_times *places)
{
    tui_sheet_heading(sheet, title);
    for (size_t index = 0; index < places->count; index++) {
        const ft_place_time *place = &places->items[index];
        tui_sheet_add(sheet, ft_format_duration(place->time_s).text, "%s%s%s", place->function,
                      *place->function ? ", " : "", place->location);
    }
}

static void show_details(const functions *self, tui_sheet *sheet)
{
    tui_sheet_open(sheet, "Function");
    tui_sheet_add(sheet, "Name", "%s", self->placed->name);
    tui_sheet_add(sheet, "Location", "%s", self->placed->location);
    add_places(sheet, "Called from, over all ranks", &self->places.callers);
    add_places(sheet, "Lines, with what they call", &self->places.lines);
}

static void try_change(functions *self, tui_session *session, bool balances, double speedup)
{
    if (!tui_trial_change(&self->trial, session->source.path,
                          (ft_work_change){selected(self)->name, balances, speedup})) {
        tui_complain(session, "At most %d fixes can be tried together; Esc clears them.",
                     FT_MOST_CHANGES);
    }
}

static void answer(void *state, tui_session *session, const char *text)
{
    functions *self = state;
    double speedup = 0;
    if (session->prompt.action == TUI_SEARCH) {
        snprintf(self->search, sizeof self->search, "%s", text);
        self->ordered = false;
    } else if (ft_parse_number(text, &speedup, NULL) != 0 || speedup < FT_LEAST_SPEEDUP) {
        tui_complain(session, "'%s' is no factor; 2 makes the function twice as fast.", text);
    } else if (selected(self)) {
        try_change(self, session, false, speedup);
    }
}

static void try_fix(functions *self, tui_session *session, tui_action action)
{
    if (!tui_summary(session)->has_calls || session->source.run->is_snapshot) {
        tui_complain(
            session,
            "Fixes can be tried on the finished run of a program without fragtune's runtime.");
    } else if (action == TUI_TRY_NETWORK) {
        tui_trial_toggle_network(&self->trial, session->source.path);
    } else if (action == TUI_TRY_SPEEDUP) {
        tui_prompt_open(&session->prompt, TUI_ASK_LINE, action, "How many times faster", "");
    } else if (selected(self)) {
        try_change(self, session, true, 1);
    }
}

static void act(void *state, tui_session *session, tui_action action)
{
    functions *self = state;
    if (action == TUI_LEFT || action == TUI_RIGHT) {
        self->sorted = (self->sorted + (action == TUI_RIGHT ? 1 : COLUMNS - 1)) % COLUMNS;
        self->ordered = false;
    } else if (action == TUI_SEARCH) {
        tui_prompt_open(&session->prompt, TUI_ASK_AS_TYPED, action, "Search", self->search);
    } else if (action == TUI_BACK && *self->search) {
        self->search[0] = '\0';
        self->ordered = false;
    } else if (action == TUI_BACK) {
        tui_trial_end(&self->trial);
    } else if (action == TUI_OPEN && selected(self)) {
        show_details(self, &session->sheet);
    } else if (action >= TUI_TRY_BALANCE && action <= TUI_TRY_NETWORK) {
        try_fix(self, session, action);
    } else {
        tui_list_move(&self->list, action);
    }
}

static tui_action click(void *state, tui_session *session, int x, int y)
{
    (void)session;
    return tui_list_click(&((functions *)state)->list, x, y);
}

static const char *obstacle(const tui_source *source)
{
    return source->run->summary.function_count > 0 ? NULL
                                                   : "This run holds no samples of call stacks.";
}

static void release(void *state)
{
    functions *self = state;
    tui_trial_end(&self->trial);
    ft_function_places_free(&self->places);
    ft_array_free(&self->entries);
}

const tui_screen tui_functions_screen = {
    .title = "Functions",
    .guide = "Own is a function's time outside MPI on the mean rank, Total includes all that it "
             "calls, and Most is its own time on its heaviest rank. Critical is its time on the "
             "critical path, and Waited the waiting of other ranks that it caused. Fixes add up, "
             "and the last line tells how long the run would take with them; Esc clears them.",
    .state_size = sizeof(functions),
    .obstacle = obstacle,
    .draw = draw,
    .act = act,
    .click = click,
    .answer = answer,
    .release = release,
};
