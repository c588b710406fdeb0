/* The first screen: the verdict, the efficiencies, a bar for each rank,
 * and who made others wait. */
#include <string.h>

#include "analyzer/browse/folds.h"
#include "analyzer/browse/steps.h"
#include "tui/screens/details.h"
#include "tui/screens/screens.h"
#include "tui/widgets/bars.h"
#include "tui/widgets/group_name.h"
#include "tui/widgets/rank_axis.h"
#include "tui/widgets/time_axis.h"

enum {
    FEW_CAUSES = 2,
    MOST_LISTED = 8,
    MOST_CHART_HEIGHT = 6,
    MOST_CHART_WIDTH = 512,
    CHART_FRAME_HEIGHT = 3,
    CHART_MARGIN = 6,
    FIGURES_WIDTH = 19,
    FINDING_INDENT = 2
};

static const char VIEW_COMMAND[] = "fragtune view ";

typedef struct overview {
    tui_rank_axis axis;
    tui_box bars;
} overview;

/* Lines for the parts that can give way. */
typedef struct layout {
    size_t findings;
    int gap;
    int causes;
    int chart;
    int groups;
} layout;

static int finding_height(const ft_summary *summary, size_t finding, int width)
{
    return tui_paragraph_height(width - FINDING_INDENT, summary->verdict.findings[finding]);
}

static layout plan(overview *self, const tui_session *session, tui_box box)
{
    const ft_summary *summary = tui_summary(session);
    layout parts = {.causes = (int)FT_MIN(summary->cause_count, FEW_CAUSES)};
    /* The next command, two lines of efficiency, and the lines above and below the ranks. */
    int spare = box.height - tui_paragraph_height(box.width, summary->verdict.headline) - 5 -
                (parts.causes > 0 ? parts.causes + 1 : 0);
    int first_finding =
        summary->verdict.finding_count > 0 ? finding_height(summary, 0, box.width) : 0;
    tui_rank_axis_layout(&self->axis, (uint32_t)summary->rank_count,
                         FT_MAX(spare - first_finding, FT_MIN(spare, 8)), session->rank);
    spare -= (int)self->axis.rows.count;
    for (; parts.findings < summary->verdict.finding_count &&
           finding_height(summary, parts.findings, box.width) <= spare;
         parts.findings++) {
        spare -= finding_height(summary, parts.findings, box.width);
    }
    if (spare >= 4) {
        parts.gap = 1;
        spare -= 4;
    }
    if (summary->step_count > 1 && spare >= CHART_FRAME_HEIGHT + 3) {
        parts.chart = FT_MIN((spare - CHART_FRAME_HEIGHT) * 2 / 3, MOST_CHART_HEIGHT);
        spare -= parts.chart + CHART_FRAME_HEIGHT + parts.gap;
    }
    int more_causes =
        FT_MIN(FT_MAX(spare, 0), (int)FT_MIN(summary->cause_count, MOST_LISTED) - parts.causes);
    parts.causes += more_causes;
    spare -= more_causes + parts.gap + 1;
    parts.groups = FT_MIN(spare, (int)FT_MIN(summary->group_count, MOST_LISTED));
    return parts;
}

static void draw_verdict(const ft_summary *summary, tui_box *box, size_t findings)
{
    const ft_verdict *verdict = &summary->verdict;
    tui_take_paragraph(box, TUI_BOLD, verdict->headline);
    for (size_t i = 0; i < findings; i++) {
        tui_box lines = tui_take_top(box, finding_height(summary, i, box->width));
        tui_pen bullet = tui_pen_at(tui_take_left(&lines, FINDING_INDENT), 0);
        tui_write(&bullet, TUI_ACCENT, "·");
        tui_paragraph(lines, 0, TUI_PLAIN, verdict->findings[i]);
    }
    tui_pen pen = tui_take_line(box);
    size_t unseen = verdict->finding_count - findings + summary->note_count;
    if (unseen > 0) {
        tui_write_right(&pen, TUI_FAIR, " v: %zu more", unseen);
    }
    tui_write(&pen, TUI_FAINT, "Next: ");
    bool is_this_view = strncmp(verdict->next_command, VIEW_COMMAND, strlen(VIEW_COMMAND)) == 0;
    tui_write(&pen, TUI_ACCENT, "%s",
              is_this_view ? "press w for the selected rank's worst step" : verdict->next_command);
}

static void draw_efficiency(const ft_summary *summary, tui_box *box)
{
    const struct {
        const char *name;
        double value;
    } gauges[] = {{"Parallel", summary->efficiency.parallel},
                  {"= Load balance", summary->efficiency.load_balance},
                  {"× Communication", summary->efficiency.communication}};
    enum {
        TEXT_WIDTH = 64
    };
    tui_take_heading(box, "Efficiency");
    tui_pen pen = tui_take_line(box);
    int bar_width = (box->width - TEXT_WIDTH) / (int)FT_COUNT_OF(gauges);
    for (size_t i = 0; i < FT_COUNT_OF(gauges); i++) {
        tui_style ink = tui_efficiency_ink(gauges[i].value);
        tui_write(&pen, TUI_PLAIN, "%s ", gauges[i].name);
        tui_write(&pen, ink | TUI_BOLD, "%s ", ft_format_percent(gauges[i].value).text);
        if (bar_width > 2) {
            tui_bar(&pen, ink, bar_width, gauges[i].value, "·");
            tui_write(&pen, TUI_PLAIN, " ");
        }
    }
}

static void draw_bar(const overview *self, const ft_summary *summary, uint32_t row)
{
    const ft_rank_rows *rows = &self->axis.rows;
    ft_rank_bar bar = ft_fold_rank_bar(summary, rows, row);
    tui_pen pen = tui_pen_at(self->bars, (int)row);
    tui_rank_axis_label(&self->axis, &pen, row);
    tui_pen marker = pen;
    int width = tui_room(&pen) - FIGURES_WIDTH;
    tui_stacked_bar(&pen, width, bar.time_s, summary->elapsed_s);
    if ((bar.heaviest_s - bar.time_s[FT_ACTIVITY_USEFUL]) * width > summary->elapsed_s) {
        marker.x += (int)(FT_MIN(bar.heaviest_s / summary->elapsed_s, 1) * (width - 1));
        tui_repeat(&marker, TUI_USEFUL_OTHER | TUI_BOLD | TUI_ON(TUI_WAITING_PAPER), "┃", 1);
    }
    tui_field(&pen, TUI_PLAIN, 9, "%s", ft_format_duration(bar.heaviest_s).text);
    if (summary->rank_count > 1 && ft_rank_rows_hold(rows, summary->heaviest_rank) &&
        ft_row_of_rank(rows, summary->heaviest_rank) == row) {
        tui_write(&pen, TUI_FAIR | TUI_BOLD, " heaviest");
    } else if (rows->fold > 1) {
        tui_write(&pen, TUI_FAINT, " on %u", bar.heaviest_rank);
    }
}

static void draw_selected(const ft_summary *summary, uint32_t index, tui_pen pen)
{
    const ft_summary_rank *rank = &summary->ranks[index];
    tui_write(&pen, TUI_BOLD, " Rank %u", index);
    if (!rank->finished && *rank->last_call) {
        tui_write(&pen, TUI_BAD, " was last %s %s", rank->in_call ? "in" : "after",
                  rank->last_call);
        tui_write(&pen, TUI_PLAIN, " at %s (%s)", rank->last_location, rank->last_function);
        return;
    }
    tui_write(&pen, TUI_PLAIN, " worked %s, waited %s, made others wait %s",
              ft_format_duration(rank->useful_s).text, ft_format_duration(rank->waiting_s).text,
              ft_format_duration(rank->caused_wait_s).text);
    if (summary->host_count > 1) {
        tui_write(&pen, TUI_FAINT, "  on %s", rank->host);
    }
}

static void draw_ranks(overview *self, const tui_session *session, tui_box *box)
{
    tui_pen heading = tui_take_heading(box, "Ranks");
    tui_activity_legend(&heading);
    tui_rank_axis_note(&self->axis, &heading);
    self->bars = tui_take_top(box, (int)self->axis.rows.count);
    for (uint32_t row = 0; row < self->axis.rows.count; row++) {
        draw_bar(self, tui_summary(session), row);
    }
    draw_selected(tui_summary(session), session->rank, tui_take_line(box));
}

static void draw_causes(const ft_summary *summary, tui_box *box, int count)
{
    tui_take_heading(box, "Who made others wait");
    for (int i = 0; i < count; i++) {
        const ft_summary_cause *cause = &summary->causes[i];
        tui_pen pen = tui_take_line(box);
        tui_field(&pen, TUI_WAITING | TUI_BOLD, 9, "%s", ft_format_duration(cause->wait_s).text);
        tui_field(&pen, TUI_PLAIN, -12, "  rank %u", cause->rank);
        if (!cause->group) {
            tui_write(&pen, TUI_PLAIN, "%s", cause->group_name);
            continue;
        }
        /* The way to the code is worth more than the scopes in a name. */
        int location_width = tui_text_width(cause->group->location) + 2;
        int name_width = tui_room(&pen) - location_width;
        bool both_fit =
            tui_text_width(tui_shorten_group(cause->group, name_width).text) <= name_width;
        tui_write_group(&pen, TUI_PLAIN, both_fit ? name_width : tui_room(&pen), cause->group);
        if (both_fit) {
            tui_write(&pen, TUI_FAINT, "  %s", cause->group->location);
        }
    }
}

static void draw_groups(const ft_summary *summary, tui_box *box, int count)
{
    enum {
        BAR_WIDTH = 10
    };
    tui_take_heading(box, "Where the work is");
    for (int i = 0; i < count && summary->groups[i].holds_fragments; i++) {
        const ft_summary_group *group = &summary->groups[i];
        tui_pen pen = tui_take_line(box);
        tui_field(&pen, TUI_USEFUL | TUI_BOLD, 10, "%s ", ft_format_duration(group->total_s).text);
        tui_bar(&pen, TUI_USEFUL, BAR_WIDTH, group->total_s / summary->groups[0].total_s, " ");
        pen.x++;
        tui_write_group(&pen, TUI_PLAIN, tui_room(&pen), group);
    }
}

static void draw_losses(const ft_browser *browser, tui_box *box, int height)
{
    tui_take_heading(box, "Time lost to imbalance, through the run");
    tui_box chart = tui_take_top(box, height + CHART_FRAME_HEIGHT - 1);
    tui_pen scale = tui_pen_at(tui_take_left(&chart, CHART_MARGIN), 0);
    chart = tui_take_left(&chart, MOST_CHART_WIDTH);
    tui_time_axis axis = {0};
    tui_time_axis_layout(&axis, browser->run->elapsed_ns, chart.width);
    double shares[MOST_CHART_WIDTH];
    ft_steps_loss_shares(browser->summary, &axis.columns, shares);
    /* A scale in tenths keeps a run that loses next to nothing flat. */
    double top = 0.1;
    for (int column = 0; column < chart.width; column++) {
        while (shares[column] > top + 1e-9) {
            top += 0.1;
        }
    }
    tui_field(&scale, TUI_FAINT, CHART_MARGIN - 1, "%.0f%%", 100 * top);
    for (int line = 0; line < height; line++) {
        tui_pen pen = tui_take_line(&chart);
        for (int column = 0; column < chart.width; column++) {
            const char *symbol = tui_column_symbol(shares[column] / top, line, height);
            tui_repeat(&pen, TUI_WAITING, symbol ? symbol : " ", 1);
        }
    }
    tui_time_axis_draw(&axis, chart, false);
}

static tui_pace draw(void *state, tui_session *session, tui_box box)
{
    overview *self = state;
    const ft_summary *summary = tui_summary(session);
    layout parts = plan(self, session, box);
    tui_take_top(&box, parts.gap);
    draw_verdict(summary, &box, parts.findings);
    tui_take_top(&box, parts.gap);
    draw_efficiency(summary, &box);
    tui_take_top(&box, parts.gap);
    draw_ranks(self, session, &box);
    if (parts.causes > 0) {
        tui_take_top(&box, parts.gap);
        draw_causes(summary, &box, parts.causes);
    }
    if (parts.groups > 0) {
        tui_take_top(&box, parts.gap);
        draw_groups(summary, &box, parts.groups);
    }
    if (parts.chart > 0) {
        tui_take_top(&box, parts.gap);
        draw_losses(tui_browser(session), &box, parts.chart);
    }
    return TUI_STILL;
}

/* For a rank that is never the heaviest, it is the run's worst step: there it waits. */
static void open_worst_step(tui_session *session)
{
    const ft_summary *summary = tui_summary(session);
    const ft_summary_span *step = ft_step_next_worst(summary, session->rank, NULL);
    step = step ? step : ft_step_next_worst(summary, FT_NONE, NULL);
    tui_jump(session, step ? tui_spot_in_step(session, step, session->rank)
                           : (tui_spot){.rank = session->rank});
}

static void act(void *state, tui_session *session, tui_action action)
{
    overview *self = state;
    uint32_t rank = session->rank;
    if (tui_rank_axis_act(&self->axis, action, &session->rank)) {
        if (session->rank != rank) {
            /* In a folded row, the heaviest rank is the one to look at. */
            ft_rank_rows row = ft_rank_rows_from(session->rank, self->axis.rows.fold, 1,
                                                 tui_browser(session)->run->ranks);
            session->rank = ft_fold_rank_bar(tui_summary(session), &row, 0).heaviest_rank;
        }
    } else if (action == TUI_OPEN || action == TUI_WORST_STEP) {
        open_worst_step(session);
    } else if (action == TUI_SHOW_VERDICT) {
        tui_show_verdict(session);
    } else if (action == TUI_SHOW_RANK) {
        tui_show_rank(session, session->rank);
    } else if (action == TUI_SEARCH) {
        tui_ask_for_rank(session);
    }
}

static tui_action click(void *state, tui_session *session, int x, int y)
{
    const overview *self = state;
    return tui_box_holds(self->bars, x, y)
               ? tui_rank_axis_click(&self->axis, y - self->bars.y, &session->rank)
               : TUI_NOTHING;
}

static void answer(void *state, tui_session *session, const char *text)
{
    overview *self = state;
    if (tui_find_rank(session, text)) {
        tui_rank_axis_unfold_fully(&self->axis);
    }
}

const tui_screen tui_overview_screen = {
    .title = "Overview",
    .guide = "A bar splits a rank's time, and the figure beside it is its useful time. The rank "
             "that waits is not the cause: look for the longest useful time. A folded row shows "
             "the mean of its ranks, and a stroke at the useful time of its heaviest.",
    .state_size = sizeof(overview),
    .draw = draw,
    .act = act,
    .click = click,
    .answer = answer,
};
