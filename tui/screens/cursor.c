#include "tui/screens/cursor.h"

#include <inttypes.h>

#include "analyzer/browse/steps.h"
#include "common/clock.h"
#include "tui/screens/details.h"
#include "tui/widgets/group_name.h"
#include "tui/widgets/rank_axis.h"
#include "tui/widgets/time_axis.h"

static void describe_cell(const tui_cursor *cursor, tui_pen *pen)
{
    const ft_heat_map *map = cursor->map;
    const ft_heat_cell *cell =
        &ft_heat_map_lane(map, cursor->lane)[ft_column_of_time(&map->columns, cursor->time_ns)];
    uint32_t row = cursor->lane / map->lanes_per_row;
    tui_write(pen, TUI_BOLD, "%s %s at %s",
              ft_row_rank_count(&map->rows, row) > 1 ? "Ranks" : "Rank",
              tui_rank_label(&map->rows, row).text,
              tui_format_time(cursor->time_ns, map->columns.width_ns).text);
    for (ft_activity activity = 0; activity < FT_ACTIVITIES; activity++) {
        if (cell->shares[activity] >= 0.005F) {
            tui_write(pen, TUI_PLAIN, "  %.0f%% %s", 100.0 * cell->shares[activity],
                      ft_activity_names[activity]);
        }
    }
}

static void explain_marks(const ft_summary *summary, tui_pen pen)
{
    const char *legend =
        summary->migrations > 0 ? "  ◆ critical path  ↑ leaves  ↓ arrives" : "  ◆ critical path";
    if (tui_text_width(legend) <= tui_room(&pen)) {
        tui_write_right(&pen, TUI_FAINT, "%s", legend);
    }
}

static void describe_stretch(const ft_stretch *stretch, int64_t time_ns, tui_pen pen)
{
    int64_t useful_ns = stretch->time_ns[FT_ACTIVITY_USEFUL];
    int64_t waiting_ns = stretch->time_ns[FT_ACTIVITY_WAITING];
    if (ft_stretch_computes_at(stretch, time_ns)) {
        tui_write(&pen, TUI_USEFUL | TUI_BOLD,
                  "Computes %s: ", ft_format_duration(ft_seconds(useful_ns)).text);
        tui_write_group(&pen, TUI_PLAIN, tui_room(&pen), stretch->group);
    } else if (waiting_ns > 0) {
        tui_write(&pen, TUI_WAITING | TUI_BOLD, "Waits %s ",
                  ft_format_duration(ft_seconds(waiting_ns)).text);
        if (*stretch->call) {
            tui_write(&pen, TUI_PLAIN, "in %s ", stretch->call);
        }
        tui_write(&pen, TUI_PLAIN, "%s", tui_wait_phrase(stretch->wait_kind));
        if (stretch->cause_rank != FT_NONE) {
            tui_write(&pen, TUI_PLAIN, ", because of rank %u", stretch->cause_rank);
        }
    } else if (stretch->found) {
        tui_write(
            &pen, TUI_TRANSFER | TUI_BOLD, "%s in ",
            ft_format_duration(ft_seconds(stretch->end_ns - stretch->start_ns - useful_ns)).text);
        tui_write(&pen, TUI_PLAIN, "%s", *stretch->call ? stretch->call : "the runtime");
    } else {
        tui_write(&pen, TUI_FAINT, "Nothing was recorded here: it had not begun, or had ended.");
    }
}

static void describe_step(const ft_summary_span *step, tui_pen pen)
{
    if (step->count > 1) {
        tui_write(&pen, TUI_PLAIN, "Steps %" PRId64 "–%" PRIu64, step->id,
                  (uint64_t)step->id + step->count - 1);
    } else {
        tui_write(&pen, TUI_PLAIN, "Step %" PRId64, step->id);
    }
    tui_write(&pen, TUI_FAINT, " took %s and lost %s to imbalance; rank %u was heaviest",
              ft_format_duration(step->end_s - step->start_s).text,
              ft_format_duration(ft_step_loss_s(step)).text, step->heaviest_rank);
}

void tui_describe_cursor(const tui_cursor *cursor, bool marked, tui_box box)
{
    const ft_browser *browser = cursor->map->browser;
    tui_pen pen = tui_take_line(&box);
    describe_cell(cursor, &pen);
    if (marked) {
        explain_marks(browser->summary, pen);
    }
    pen = tui_take_line(&box);
    if (cursor->map->rows.fold > 1) {
        tui_write(&pen, TUI_FAINT, "The mean of these ranks; Enter unfolds them.");
    } else if (ft_browser_has_only_sums(browser, cursor->time_ns)) {
        tui_write(&pen, TUI_FAIR,
                  "Only a summary: the trace was thinned here to fit its size limit.");
    } else {
        describe_stretch(&cursor->stretch, cursor->time_ns, pen);
    }
    const ft_summary_span *step = ft_step_at(browser->summary, cursor->time_ns);
    if (step && browser->run->ranks > 1) {
        describe_step(step, tui_take_line(&box));
    }
}
