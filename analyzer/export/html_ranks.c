/* The page's pictures with a row per rank: the bars, the timeline and the traffic matrix. */
#include <math.h>

#include "analyzer/browse/folds.h"
#include "analyzer/browse/heat_map.h"
#include "analyzer/export/html.h"
#include "common/clock.h"

enum {
    MOST_ROWS = 64,
    MOST_MATRIX_ROWS = 32,
    MOST_LABELLED_ROWS = 8, /* up to here, a cell of the matrix has room for its figure */
    LEFT = 76,
    PLOT_WIDTH = 800,
    RIGHT = 92,
    AXIS_HEIGHT = 26,
    TIME_COLUMNS = 400,
    TEXT_HEIGHT = 13,
};

static uint32_t row_height(const ft_rank_rows *rows)
{
    return FT_MAX(TEXT_HEIGHT + 1, FT_MIN(36, 420 / FT_MAX(rows->count, 1)));
}

static void begin_picture(FILE *stream, const char *name, const ft_rank_rows *rows, uint32_t height,
                          uint32_t foot)
{
    fprintf(stream, "<svg viewBox='0 0 %d %u' role=img aria-label='%s'>\n",
            LEFT + PLOT_WIDTH + RIGHT, rows->count * height + foot, name);
    for (uint32_t row = 0; row < rows->count; row++) {
        fprintf(stream, "<text class=end x=%d y=%u>%s%s</text>", LEFT - 8,
                row * height + height / 2 + 3, rows->fold == 1 ? "rank " : "",
                ft_html_row_name(rows, row).text);
    }
}

static void write_rank_bar(FILE *stream, const ft_summary *summary, const ft_rank_rows *rows,
                           uint32_t row)
{
    ft_rank_bar bar = ft_fold_rank_bar(summary, rows, row);
    uint32_t height = row_height(rows);
    double x = LEFT;
    for (ft_activity activity = 0; activity < FT_ACTIVITIES; activity++) {
        double width = PLOT_WIDTH * bar.time_s[activity] / summary->elapsed_s;
        fprintf(stream,
                "<rect class=a%d x=%.1f y=%u width=%.1f height=%u><title>%s %s</title></rect>",
                activity, x, row * height, width, height - 2, ft_activity_names[activity],
                ft_format_duration(bar.time_s[activity]).text);
        x += width;
    }
    if (rows->fold > 1) {
        fprintf(stream, "<path class=critical d='M%.1f %uv%u'><title>rank %u: %s</title></path>",
                LEFT + PLOT_WIDTH * bar.heaviest_s / summary->elapsed_s, row * height, height - 2,
                bar.heaviest_rank, ft_format_duration(bar.heaviest_s).text);
    }
    fprintf(stream, "<text x=%d y=%u>%.0f%% useful</text>\n", LEFT + PLOT_WIDTH + 8,
            row * height + height / 2 + 3,
            100 * bar.time_s[FT_ACTIVITY_USEFUL] / summary->elapsed_s);
}

void ft_html_rank_bars(FILE *stream, const ft_summary *summary)
{
    ft_rank_rows rows = ft_rank_rows_fit((uint32_t)summary->rank_count, MOST_ROWS);
    ft_html_activity_legend(stream);
    begin_picture(stream, "time per rank", &rows, row_height(&rows), 0);
    for (uint32_t row = 0; row < rows.count && summary->elapsed_s > 0; row++) {
        write_rank_bar(stream, summary, &rows, row);
    }
    fputs("</svg>\n", stream);
    if (rows.fold > 1) {
        fputs("<p class=aside>A bar is the mean of its ranks, and the stroke marks the useful time "
              "of the heaviest.</p>\n",
              stream);
    }
}

/* The height that a cell's activities up to `last` fill. */
static int stacked_height(const ft_heat_cell *cell, ft_activity last, uint32_t height)
{
    double share = 0;
    for (ft_activity activity = 0; activity <= last; activity++) {
        share += cell->shares[activity];
    }
    return (int)lround(fmin(share, 1) * height);
}

/* Stacks the activities as stepped areas, the tallest behind, so that a lane is four paths. */
static void write_lane(FILE *stream, const ft_heat_map *map, uint32_t row, uint32_t height)
{
    const ft_heat_cell *cells = ft_heat_map_lane(map, row);
    uint32_t floor_y = (row + 1) * height - 2;
    for (int activity = FT_ACTIVITIES - 1; activity >= 0; activity--) {
        fprintf(stream, "<path class=a%d d='M%d %u", activity, LEFT, floor_y);
        int level = 0;
        for (uint32_t column = 0; column < map->columns.count; column++) {
            int next = stacked_height(&cells[column], (ft_activity)activity, height - 2);
            if (next != level) {
                fprintf(stream, "H%uv%d", LEFT + column * PLOT_WIDTH / map->columns.count,
                        level - next);
            }
            level = next;
        }
        fprintf(stream, "H%dV%uz'/>\n", LEFT + PLOT_WIDTH, floor_y);
    }
    fputs("<path class=critical d='", stream);
    for (uint32_t column = 0; column < map->columns.count; column++) {
        if (cells[column].marks & FT_MARK_CRITICAL) {
            fprintf(stream, "M%u %uh%u", LEFT + column * PLOT_WIDTH / map->columns.count,
                    floor_y - 1, PLOT_WIDTH / map->columns.count);
        }
    }
    fputs("'/>\n", stream);
}

/* Ticks at 1, 2 or 5 times a power of ten. */
static void write_time_axis(FILE *stream, const ft_time_columns *columns, uint32_t y)
{
    enum {
        MOST_TICKS = 10
    };
    int64_t span_ns = ft_columns_end_ns(columns) - columns->from_ns;
    int64_t tick_ns = 1;
    for (int i = 0; span_ns / tick_ns >= MOST_TICKS; i++) {
        tick_ns = i % 3 == 1 ? tick_ns / 2 * 5 : tick_ns * 2;
    }
    for (int64_t time_ns = (columns->from_ns + tick_ns - 1) / tick_ns * tick_ns;
         time_ns <= ft_columns_end_ns(columns); time_ns += tick_ns) {
        double x = LEFT + PLOT_WIDTH * (double)(time_ns - columns->from_ns) / (double)span_ns;
        fprintf(stream,
                "<path class=axis d='M%.1f %uv5'/><text class=middle x=%.1f y=%u>%s s</text>", x, y,
                x, y + 18, ft_format_number(ft_seconds(time_ns)).text);
    }
}

static void write_heat_map(FILE *stream, const ft_heat_map *map, bool has_graph)
{
    uint32_t height = row_height(&map->rows);
    ft_html_activity_legend(stream);
    begin_picture(stream, "ranks over time", &map->rows, height, AXIS_HEIGHT);
    for (uint32_t row = 0; row < map->rows.count; row++) {
        write_lane(stream, map, row, height);
    }
    write_time_axis(stream, &map->columns, map->rows.count * height);
    fprintf(stream,
            "</svg>\n<p class=aside>Each column stacks the activities of %s.%s "
            "<code>fragtune view</code> zooms in to single fragments.</p>\n",
            ft_format_duration(ft_seconds(map->columns.width_ns)).text,
            has_graph ? " A line under a rank marks the critical path." : "");
}

int ft_html_timeline(FILE *stream, const ft_selection *selection, ft_error *error)
{
    const ft_profile_run *run = selection->run;
    ft_browser browser = {0};
    ft_heat_map map = {0};
    ft_time_columns columns = ft_time_columns_fit(
        selection->from_ns, FT_MIN(selection->to_ns, run->elapsed_ns), TIME_COLUMNS);
    int status = -1;
    if (ft_browser_init(&browser, selection->profile, &selection->summary, error) == 0 &&
        ft_browser_load(&browser, FT_NO_DEADLINE, error) == 0 &&
        ft_heat_map_begin(&map, &browser, ft_rank_rows_fit(run->ranks, MOST_ROWS), columns, 1,
                          error) == 0 &&
        ft_heat_map_refine(&map, FT_NO_DEADLINE, error) == 0) {
        write_heat_map(stream, &map, run->has_graph);
        status = 0;
    }
    ft_heat_map_free(&map);
    ft_browser_free(&browser);
    return status;
}

static void write_matrix_row(FILE *stream, const ft_traffic_matrix *matrix, uint32_t sender)
{
    const ft_rank_rows *rows = &matrix->senders;
    double most_bytes = matrix->largest.amounts[FT_TRAFFIC_BYTES];
    fprintf(stream, "<tr><th>%s</th>", ft_html_row_name(rows, sender).text);
    for (uint32_t receiver = 0; receiver < rows->count; receiver++) {
        const double *amounts = ft_traffic_between(matrix, sender, receiver)->amounts;
        if (amounts[FT_TRAFFIC_MESSAGES] == 0) {
            fputs("<td></td>", stream);
            continue;
        }
        ft_formatted bytes = ft_format_bytes(amounts[FT_TRAFFIC_BYTES]);
        double share = most_bytes > 0 ? amounts[FT_TRAFFIC_BYTES] / most_bytes : 0;
        fprintf(stream,
                "<td class=heat style='--heat:%.2f' title='%s to %s: %s in %s messages'>%s</td>",
                0.12 + 0.88 * share, ft_html_row_name(rows, sender).text,
                ft_html_row_name(rows, receiver).text, bytes.text,
                ft_format_count((uint64_t)amounts[FT_TRAFFIC_MESSAGES]).text,
                rows->count <= MOST_LABELLED_ROWS ? bytes.text : "");
    }
    fputs("</tr>\n", stream);
}

int ft_html_matrix(FILE *stream, const ft_summary *summary, ft_error *error)
{
    if (summary->traffic_count == 0) {
        ft_html_element(stream, "p", ft_why_no_traffic(summary));
        return 0;
    }
    ft_rank_rows rows = ft_rank_rows_fit((uint32_t)summary->rank_count, MOST_MATRIX_ROWS);
    ft_traffic_matrix matrix;
    if (ft_fold_traffic(summary, rows, rows, &matrix, error) != 0) {
        return -1;
    }
    bool labelled = rows.count <= MOST_LABELLED_ROWS;
    fprintf(stream, "<div class=scroll><table class='grid%s'><tr><th></th>",
            labelled ? "" : " dense");
    for (uint32_t receiver = 0; receiver < rows.count; receiver++) {
        fprintf(stream, "<th>%u</th>", ft_row_first_rank(&rows, receiver));
    }
    fputs("</tr>\n", stream);
    for (uint32_t sender = 0; sender < rows.count; sender++) {
        write_matrix_row(stream, &matrix, sender);
    }
    fprintf(stream,
            "</table></div>\n<p class=aside>Rows send and columns receive: %s in %s messages. "
            "The strongest cell holds %s; point at any for its figures.</p>\n",
            ft_format_bytes(matrix.total.amounts[FT_TRAFFIC_BYTES]).text,
            ft_format_count((uint64_t)matrix.total.amounts[FT_TRAFFIC_MESSAGES]).text,
            ft_format_bytes(matrix.largest.amounts[FT_TRAFFIC_BYTES]).text);
    ft_traffic_matrix_free(&matrix);
    return 0;
}
