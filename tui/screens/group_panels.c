#include "tui/screens/group_panels.h"

#include "analyzer/browse/folds.h"
#include "analyzer/browse/histogram.h"
#include "tui/widgets/bars.h"
#include "tui/widgets/rank_axis.h"

enum {
    TIME_WIDTH = 9
};

void tui_draw_histogram(tui_session *session, const ft_summary_group *group, tui_box box)
{
    tui_pen heading = tui_take_heading(&box, "Fragments by duration");
    ft_histogram histogram;
    if (!tui_check(session, ft_histogram_read(tui_browser(session), group, (size_t)box.height,
                                              &histogram, &session->error))) {
        return;
    }
    if (histogram.count == 0) {
        tui_paragraph(box, 0, TUI_FAINT, "Only this group's totals were recorded.");
    } else if (histogram.fragments < group->count) {
        tui_write(&heading, TUI_FAIR, "%s of them ", ft_format_count(histogram.fragments).text);
    }
    int count_width = tui_text_width(ft_format_count(histogram.tallest).text) + 1;
    for (size_t i = 0; i < histogram.count; i++) {
        const ft_histogram_bar *bar = &histogram.bars[i];
        tui_pen pen = tui_take_line(&box);
        tui_write(&pen, TUI_FAINT, "to");
        tui_field(&pen, TUI_PLAIN, TIME_WIDTH, "%s ", ft_format_duration(bar->to_s).text);
        tui_bar(&pen, TUI_ACCENT, tui_room(&pen) - count_width,
                (double)bar->fragments / (double)histogram.tallest, " ");
        tui_field(&pen, bar->fragments > 0 ? TUI_PLAIN : TUI_FAINT, count_width, "%s",
                  ft_format_count(bar->fragments).text);
    }
}

void tui_draw_rank_split(const ft_summary *summary, const ft_summary_group *group, tui_box box)
{
    uint32_t ranks = (uint32_t)summary->rank_count;
    ft_rank_rows all = ft_rank_rows_fit(ranks, 1);
    ft_rank_rows rows = ft_rank_rows_fit(ranks, (uint32_t)FT_MAX(box.height - 1, 1));
    const ft_summary_share *heaviest = ft_fold_group_bar(group, &all, 0).heaviest;
    tui_take_heading(&box, rows.fold > 1 ? "Time on each row's heaviest rank" : "Time by rank");
    for (uint32_t row = 0; heaviest && row < rows.count; row++) {
        const ft_summary_share *share = ft_fold_group_bar(group, &rows, row).heaviest;
        double time_s = share ? share->total_s : 0;
        tui_pen pen = tui_take_line(&box);
        tui_field(&pen, TUI_PLAIN, tui_rank_label_width(&rows) + 1, "%s ",
                  tui_rank_label(&rows, row).text);
        tui_bar(&pen, TUI_USEFUL, tui_room(&pen) - TIME_WIDTH, time_s / heaviest->total_s, " ");
        tui_field(&pen, share == heaviest ? TUI_BOLD : TUI_PLAIN, TIME_WIDTH, "%s",
                  share ? ft_format_duration(time_s).text : "none");
    }
}
