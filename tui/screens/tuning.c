/* The predicted time over thresholds and ratios, to move over and to save from. */
#include <math.h>
#include <unistd.h>

#include "common/bounds.h"
#include "tui/screens/screens.h"
#include "tui/screens/tuning_job.h"
#include "tui/widgets/bars.h"

enum {
    MARGIN = 10,
    MOST_CELL_WIDTH = 16,
    MOST_CELL_HEIGHT = 3,
    TEXT_HEIGHT = 10,
    PROGRESS_WIDTH = 20
};

/* How much slower than the fastest cell a cell may be, for each level of heat but the last. */
static const double HEAT_LIMITS[TUI_HEAT_LEVELS - 1] = {1.02, 1.1, 1.25, 1.5};

typedef struct tuning {
    tui_tuning_job *job;
    tui_tuning_progress progress;
    ft_landscape_index place;
    bool placed_by_user;
    ft_settings to_save; /* as they were when the user asked */
    tui_box grid;
    int cell_width;
    int cell_height;
} tuning;

static bool same_place(ft_landscape_index place, ft_landscape_index other)
{
    return place.plan == other.plan && place.threshold == other.threshold &&
           place.ratio == other.ratio;
}

static bool is_done(const tuning *self)
{
    return self->progress.stage == TUI_TUNING_DONE;
}

static ft_landscape_index place_of(const tuning *self, const ft_settings *settings)
{
    return ft_landscape_nearest(&self->progress.tuning.landscape, settings);
}

static bool is_best(const tuning *self, ft_landscape_index place)
{
    return is_done(self) && same_place(place, place_of(self, &self->progress.tuning.best.settings));
}

/* The best settings lie between the cells, and stand for the one nearest to them. */
static ft_candidate candidate_at(const tuning *self, ft_landscape_index place)
{
    const ft_tuning *result = &self->progress.tuning;
    if (is_best(self, place)) {
        return result->best;
    }
    const ft_landscape_cell *cell = ft_landscape_at(&result->landscape, place);
    return (ft_candidate){.settings = ft_landscape_settings(&result->landscape, place),
                          .elapsed_s = cell->done ? cell->elapsed_s : NAN,
                          .migrations = cell->done ? cell->migrations : NAN};
}

static double fastest_s(const ft_landscape *landscape)
{
    double least_s = INFINITY;
    for (size_t i = 0; i < FT_LANDSCAPE_CELLS; i++) {
        const ft_landscape_cell *cell = ft_landscape_at(landscape, ft_landscape_place(i));
        least_s = cell->done ? fmin(least_s, cell->elapsed_s) : least_s;
    }
    return least_s;
}

static tui_style heat_of(const ft_landscape_cell *cell, double least_s)
{
    unsigned level = 0;
    while (level < FT_COUNT_OF(HEAT_LIMITS) && cell->elapsed_s > least_s * HEAT_LIMITS[level]) {
        level++;
    }
    return cell->done ? (TUI_HEAT + level) | TUI_INVERSE : TUI_FAINT;
}

static void draw_cell(const tuning *self, ft_landscape_index place, double least_s, tui_box box)
{
    const ft_landscape_cell *cell = ft_landscape_at(&self->progress.tuning.landscape, place);
    bool selected = same_place(place, self->place);
    bool current = same_place(place, place_of(self, &self->progress.current));
    tui_style style = selected ? TUI_BOLD : heat_of(cell, least_s);
    char text[sizeof(ft_formatted) + 16];
    snprintf(text, sizeof text, "%s%s%s", is_best(self, place) ? "★" : "", current ? "●" : "",
             cell->done ? ft_format_duration(candidate_at(self, place).elapsed_s).text : "…");
    for (int line = 0; line < box.height; line++) {
        tui_pen pen = tui_pen_at(box, line);
        const char *shown = line == (box.height - 1) / 2 ? text : "";
        int padding = box.width - tui_text_width(shown);
        tui_repeat(&pen, style, selected ? "[" : " ", padding > 0);
        tui_write_right(&pen, style, padding < 2 ? "" : selected ? "]" : " ");
        tui_repeat(&pen, style, " ", (padding - 1) / 2);
        tui_field(&pen, style, -tui_room(&pen), "%s", shown);
    }
}

static void draw_landscape(tuning *self, tui_box *box)
{
    const ft_landscape *landscape = &self->progress.tuning.landscape;
    self->cell_width = FT_MIN((box->width - MARGIN) / FT_LANDSCAPE_RATIOS, MOST_CELL_WIDTH);
    self->cell_height =
        FT_MAX(FT_MIN((box->height - TEXT_HEIGHT) / FT_LANDSCAPE_THRESHOLDS, MOST_CELL_HEIGHT), 1);
    tui_pen pen = tui_take_line(box);
    tui_field(&pen, TUI_FAINT, MARGIN, "ratio → ");
    for (size_t ratio = 0; ratio < FT_LANDSCAPE_RATIOS; ratio++) {
        tui_field(&pen, ratio == self->place.ratio ? TUI_ACCENT | TUI_BOLD : TUI_PLAIN,
                  self->cell_width, "%.2f%*s", landscape->ratios[ratio], (self->cell_width - 4) / 2,
                  "");
    }
    tui_box rest = tui_take_top(box, self->cell_height * FT_LANDSCAPE_THRESHOLDS);
    tui_box labels = tui_take_left(&rest, MARGIN);
    self->grid = rest = tui_take_left(&rest, self->cell_width * FT_LANDSCAPE_RATIOS);
    double least_s = fastest_s(landscape);
    ft_landscape_index place = self->place;
    for (place.threshold = 0; place.threshold < FT_LANDSCAPE_THRESHOLDS; place.threshold++) {
        tui_box cells = tui_take_top(&rest, self->cell_height);
        pen = tui_pen_at(tui_take_top(&labels, self->cell_height), (self->cell_height - 1) / 2);
        tui_write_right(
            &pen, place.threshold == self->place.threshold ? TUI_ACCENT | TUI_BOLD : TUI_PLAIN,
            "%s ", ft_format_duration(landscape->thresholds_s[place.threshold]).text);
        for (place.ratio = 0; place.ratio < FT_LANDSCAPE_RATIOS; place.ratio++) {
            draw_cell(self, place, least_s, tui_take_left(&cells, self->cell_width));
        }
    }
}

/* Returns the rest of its line. */
static tui_pen describe(tui_box *box, const char *label, const ft_settings *settings,
                        double elapsed_s)
{
    tui_pen pen = tui_take_line(box);
    tui_field(&pen, TUI_BOLD, -12, "%s", label);
    tui_field(&pen, TUI_BOLD, -10, "%s",
              isnan(elapsed_s) ? "" : ft_format_duration(elapsed_s).text);
    tui_write(&pen, TUI_PLAIN, "%s", ft_describe_settings(settings).text);
    return pen;
}

static void draw_findings(const tuning *self, const ft_summary *summary, tui_box box)
{
    const ft_tuning *result = &self->progress.tuning;
    ft_candidate candidate = candidate_at(self, self->place);
    bool measured =
        summary->kind == FT_PROGRAM_RUNTIME && (size_t)result->ranks == summary->rank_count;
    tui_take_top(&box, 1);
    describe(&box, "[ ] Chosen", &candidate.settings, candidate.elapsed_s);
    tui_pen rest =
        describe(&box, " ●  Current", &self->progress.current, measured ? summary->elapsed_s : NAN);
    tui_write(&rest, TUI_FAINT, "%s", measured ? " (measured)" : "");
    if (!is_done(self)) {
        tui_pen pen = tui_take_line(&box);
        tui_field(&pen, TUI_FAIR, -12, "Replaying");
        tui_bar(&pen, TUI_FAIR, PROGRESS_WIDTH, self->progress.share_done, "·");
        tui_write(&pen, TUI_PLAIN, " %.0f%%", 100 * self->progress.share_done);
        return;
    }
    describe(&box, " ★  Best", &result->best.settings, result->best.elapsed_s);
    describe(&box, "    Auto", &result->baseline.settings, result->baseline.elapsed_s);
    describe(&box, "    None", &result->unbalanced.settings, result->unbalanced.elapsed_s);
    char verdict[FT_TUNE_TEXT_CAPACITY];
    ft_tuning_describe(result, verdict);
    tui_take_top(&box, box.height > tui_paragraph_height(box.width, verdict));
    tui_paragraph(box, 0, TUI_PLAIN, verdict);
}

static void start(tuning *self, tui_session *session, int ranks)
{
    if (!self->job) {
        self->job = tui_tuning_job_create(tui_source_current_path(&session->source));
    }
    if (tui_check(session, self->job ? 0 : ft_fail_memory(&session->error))) {
        self->placed_by_user = false;
        tui_tuning_job_start(self->job, ranks);
    }
}

static tui_pace draw(void *state, tui_session *session, tui_box box)
{
    tuning *self = state;
    const tui_tuning_progress *progress = &self->progress;
    if (!self->job) {
        start(self, session, 0);
    }
    if (!self->job) {
        return TUI_STILL;
    }
    tui_tuning_job_poll(self->job, &self->progress);
    if (progress->stage == TUI_TUNING_FAILED) {
        tui_notice(box, "This run cannot be tuned", progress->error.message);
        return TUI_STILL;
    }
    if (progress->stage == TUI_TUNING_LOADS) {
        tui_notice(box, "Tuning", "Starting the replays… The other screens work meanwhile.");
        return TUI_TICKING;
    }
    if (!self->placed_by_user) {
        self->place =
            place_of(self, is_done(self) ? &progress->tuning.best.settings : &progress->current);
    }
    tui_pen heading = tui_take_heading(&box, "Predicted time by threshold ↓ and ratio →");
    tui_write(&heading, TUI_PLAIN, "on %d ranks, %s plan ", progress->tuning.ranks,
              ft_plan_name((ft_plan_kind)self->place.plan));
    draw_landscape(self, &box);
    draw_findings(self, tui_summary(session), box);
    return is_done(self) ? TUI_STILL : TUI_TICKING;
}

static void show_chosen(const tuning *self, tui_sheet *sheet)
{
    static const ft_setting_id SHOWN[] = {FT_SETTING_THRESHOLD, FT_SETTING_RATIO,
                                          FT_SETTING_BALANCER, FT_SETTING_PLAN};
    ft_candidate candidate = candidate_at(self, self->place);
    tui_sheet_open(sheet, is_best(self, self->place) ? "The best settings" : "The chosen settings");
    for (size_t i = 0; i < FT_COUNT_OF(SHOWN); i++) {
        tui_sheet_add(sheet, ft_setting_table[SHOWN[i]].key, "%s",
                      ft_settings_text(&candidate.settings, SHOWN[i]).text);
    }
    if (!isnan(candidate.elapsed_s)) {
        tui_sheet_heading(sheet, "Predicted");
        tui_sheet_add(sheet, "Time", "%s", ft_format_duration(candidate.elapsed_s).text);
        tui_sheet_add(sheet, "Migrations", "%.0f", candidate.migrations);
    }
    if (is_done(self)) {
        tui_sheet_add(sheet, "Bound", "no settings can beat %s",
                      ft_format_duration(self->progress.tuning.bound_s).text);
    }
}

static bool move(tuning *self, tui_action action)
{
    ft_landscape_index *place = &self->place;
    if (action == TUI_UP || action == TUI_DOWN) {
        place->threshold -= action == TUI_UP && place->threshold > 0;
        place->threshold += action == TUI_DOWN && place->threshold + 1 < FT_LANDSCAPE_THRESHOLDS;
    } else if (action == TUI_LEFT || action == TUI_RIGHT) {
        place->ratio -= action == TUI_LEFT && place->ratio > 0;
        place->ratio += action == TUI_RIGHT && place->ratio + 1 < FT_LANDSCAPE_RATIOS;
    } else if (action == TUI_CYCLE) {
        place->plan = (place->plan + 1) % FT_LANDSCAPE_PLANS;
    } else if (action == TUI_GO_TO_CURRENT) {
        *place = place_of(self, &self->progress.current);
    } else {
        return false;
    }
    return true;
}

static bool has_landscape(const tuning *self)
{
    return self->progress.stage == TUI_TUNING_SEARCHES || is_done(self);
}

static void act(void *state, tui_session *session, tui_action action)
{
    tuning *self = state;
    if (action == TUI_SET_RANKS && self->progress.stage != TUI_TUNING_LOADS) {
        tui_prompt_open(&session->prompt, TUI_ASK_LINE, action, "Number of ranks", "");
    } else if (!has_landscape(self)) {
        return;
    } else if (move(self, action)) {
        self->placed_by_user = true;
    } else if (action == TUI_GO_TO_BEST) {
        self->placed_by_user = false;
    } else if (action == TUI_OPEN) {
        show_chosen(self, &session->sheet);
    } else if (action == TUI_SAVE && !is_done(self) && !self->placed_by_user) {
        tui_complain(session,
                     "The best settings are not known yet. Wait, or choose a cell yourself.");
    } else if (action == TUI_SAVE) {
        self->to_save = candidate_at(self, self->place).settings;
        tui_prompt_open(&session->prompt, TUI_ASK_LINE, action, "Save as", "tuned.conf");
    }
}

static tui_action click(void *state, tui_session *session, int x, int y)
{
    (void)session;
    tuning *self = state;
    if (!has_landscape(self) || !tui_box_holds(self->grid, x, y)) {
        return TUI_NOTHING;
    }
    ft_landscape_index before = self->place;
    self->place.threshold = (size_t)((y - self->grid.y) / self->cell_height);
    self->place.ratio = (size_t)((x - self->grid.x) / self->cell_width);
    self->placed_by_user = true;
    return same_place(before, self->place) ? TUI_OPEN : TUI_NOTHING;
}

static void save(const tuning *self, tui_session *session, const char *path)
{
    char comment[64];
    snprintf(comment, sizeof comment, "Chosen in fragtune view, for %d ranks.",
             self->progress.tuning.ranks);
    ft_error error;
    if (ft_tune_save(&self->progress.tuning, &self->to_save, comment, path, &error) == 0) {
        tui_say(session, "Saved. Apply it with: fragtune run --config %s -- mpirun …", path);
    } else {
        tui_complain(session, "%s", error.message);
    }
}

static void answer(void *state, tui_session *session, const char *text)
{
    tuning *self = state;
    tui_action action = session->prompt.action;
    ft_error error;
    int64_t ranks = 0;
    if (action == TUI_SAVE && access(text, F_OK) == 0) {
        tui_prompt_open(&session->prompt, TUI_ASK_YES, TUI_OVERWRITE, "exists. Replace it?", text);
    } else if (action != TUI_SET_RANKS) {
        save(self, session, text);
    } else if (ft_parse_integer(text, 1, FT_MAX_RANKS, &ranks, &error) == 0) {
        start(self, session, (int)ranks);
    } else {
        tui_complain(session, "%s", error.message);
    }
}

static const char *obstacle(const tui_source *source)
{
    const ft_summary *summary = &source->run->summary;
    if (summary->has_graph || summary->has_blocks) {
        return source->run->is_snapshot
                   ? "Tuning replays the whole run, so it waits for the job to end."
                   : NULL;
    }
    if (summary->kind == FT_PROGRAM_RUNTIME) {
        return "This recording lacks the whole graph of fragments that a replay needs; 'v' on the "
               "Overview shows its notes.";
    }
    if (summary->kind == FT_PROGRAM_ANNOTATED) {
        return "Tuning replays a graph of fragments, and regions make none. 'fragtune rebalance' "
               "shows what moving this program's regions would win.";
    }
    return "Tuning replays a graph of fragments, which only a program on fragtune's runtime or an "
           "imported profile has. 'fragtune search' tunes any program by real runs.";
}

static void release(void *state)
{
    tuning *self = state;
    tui_tuning_job_destroy(self->job);
}

const tui_screen tui_tuning_screen = {
    .title = "Tuning",
    .guide = "Each cell is the time that a replay predicts for one JOBS_LEFT_THRESHOLD and one "
             "JOBS_DIFFERENCE_RATIO. The current and the best settings may lie between the cells, "
             "and mark the nearest. Saving on the best cell saves the best settings themselves. "
             "The current time is the one that was measured.",
    .state_size = sizeof(tuning),
    .obstacle = obstacle,
    .draw = draw,
    .act = act,
    .click = click,
    .answer = answer,
    .release = release,
};
