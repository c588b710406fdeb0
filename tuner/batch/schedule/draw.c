#include "tuner/batch/schedule/draw.h"

#include <math.h>
#include <string.h>

#include "common/units.h"
#include "tuner/batch/draw/canvas.h"
#include "tuner/batch/draw/svg.h"
#include "tuner/batch/schedule/processors.h"

enum {
    MOST_JOBS_IN_SVG = 4000,
    LABEL_HEIGHT = 12,
    LETTER_WIDTH = 7,
    /* Degrees of hue between jobs; the golden angle keeps any few of them far apart. */
    HUE_STEP = 137,
};

static const struct {
    const char *label;
    double duration_s;
} TIME_AXES[] = {{"days", 86400}, {"hours", 3600}, {"minutes", 60}, {"seconds", 1}};

char ft_job_letter(size_t job)
{
    static const char LETTERS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    return LETTERS[job % (sizeof LETTERS - 1)];
}

double ft_longest_makespan_s(const ft_schedule *schedules, size_t count)
{
    double longest_s = 0;
    for (size_t i = 0; i < count; i++) {
        longest_s = fmax(longest_s, schedules[i].metrics.makespan_s);
    }
    return longest_s;
}

static double since_origin_s(const ft_schedule *schedule, int64_t time_us)
{
    return ft_job_seconds(time_us - schedule->request.jobs[0].submit_us);
}

/* Adds the mean number of busy processors in each of equal slices of the span to `busy`. */
static void measure_load(const ft_schedule *schedule, double span_s, double *busy, int slices)
{
    for (size_t i = 0; i < schedule->request.count; i++) {
        const ft_slot *slot = &schedule->slots[i];
        double from = since_origin_s(schedule, slot->start_us) / span_s * slices;
        double to = since_origin_s(schedule, ft_slot_end_us(slot)) / span_s * slices;
        for (int slice = (int)from; slice < slices && slice < to; slice++) {
            busy[slice] += (fmin(to, slice + 1) - fmax(from, slice)) * slot->shape.procs;
        }
    }
}

static void paint_load(ft_canvas *canvas, const ft_schedule *schedule, double span_s)
{
    double busy[FT_CANVAS_COLUMNS] = {0};
    measure_load(schedule, span_s, busy, FT_CANVAS_COLUMNS);
    for (int column = 0; column < FT_CANVAS_COLUMNS; column++) {
        double height = busy[column] / schedule->request.procs * canvas->rows;
        for (int row = 0; row < canvas->rows && row + 0.5 <= height; row++) {
            canvas->cells[row][column] = '#';
        }
    }
}

/* A cell shows the job that holds its centre. */
static void paint_range(ft_canvas *canvas, const ft_schedule *schedule,
                        const ft_processor_range *range, double span_s)
{
    const ft_slot *slot = &schedule->slots[range->job];
    double column_s = span_s / FT_CANVAS_COLUMNS;
    double row_procs = (double)schedule->request.procs / canvas->rows;
    long first_column = lround(since_origin_s(schedule, slot->start_us) / column_s);
    long end_column = lround(since_origin_s(schedule, ft_slot_end_us(slot)) / column_s);
    long end_row = lround((range->first_proc + range->procs) / row_procs);
    for (long row = lround(range->first_proc / row_procs); row < end_row; row++) {
        for (long column = first_column; column < FT_MIN(end_column, FT_CANVAS_COLUMNS); column++) {
            canvas->cells[row][column] = ft_job_letter(range->job);
        }
    }
}

int ft_schedule_draw_text(FILE *stream, const ft_schedule *schedule, double span_s, ft_error *error)
{
    int procs = schedule->request.procs;
    ft_canvas canvas = {.rows = FT_MIN(procs, FT_CANVAS_MOST_ROWS), .background = '.'};
    ft_processor_ranges assignment = {0};
    bool lettered = schedule->request.count <= FT_MOST_LETTERED_JOBS;
    int status = lettered ? ft_processor_ranges_create(&assignment, schedule, error) : 0;
    for (size_t i = 0; status == 0 && i < assignment.count; i++) {
        paint_range(&canvas, schedule, &assignment.items[i], span_s);
    }
    ft_array_free(&assignment);
    if (!lettered) {
        paint_load(&canvas, schedule, span_s);
    }
    if (status == 0) {
        fprintf(stream, "%s: %sprocessors x time\n", ft_policy_names[schedule->policy],
                lettered ? "" : "busy ");
        ft_canvas_print(stream, &canvas, ft_format_count((uint64_t)procs).text,
                        ft_format_duration(span_s).text);
    }
    return status;
}

static void draw_load(FILE *stream, const ft_chart *chart, const ft_schedule *schedule,
                      double span_s)
{
    double busy[FT_CHART_WIDTH] = {0};
    measure_load(schedule, span_s, busy, FT_CHART_WIDTH);
    fprintf(stream, "<path fill=\"#4e79a7\" d=\"M%.1f %.1f", ft_svg_x(chart, 0),
            ft_svg_y(chart, 0));
    for (int pixel = 0; pixel < FT_CHART_WIDTH; pixel++) {
        fprintf(stream, "V%.1fh1", ft_svg_y(chart, busy[pixel]));
    }
    fprintf(stream, "V%.1fz\"/>\n", ft_svg_y(chart, 0));
}

static void draw_range(FILE *stream, const ft_chart *chart, const ft_schedule *schedule,
                       const ft_processor_range *range, double unit_s)
{
    const ft_slot *slot = &schedule->slots[range->job];
    const char *id = schedule->request.jobs[range->job].id;
    double start_s = since_origin_s(schedule, slot->start_us);
    double left = ft_svg_x(chart, start_s / unit_s);
    double width = ft_svg_x(chart, since_origin_s(schedule, ft_slot_end_us(slot)) / unit_s) - left;
    double top = ft_svg_y(chart, range->first_proc + range->procs);
    double height = ft_svg_y(chart, range->first_proc) - top;
    fprintf(
        stream,
        "<rect x=\"%.2f\" y=\"%.2f\" width=\"%.2f\" height=\"%.2f\" fill=\"hsl(%zu,60%%,76%%)\" "
        "stroke=\"#333\" stroke-width=\"0.3\"><title>",
        left, top, width, height, range->job * HUE_STEP % 360);
    ft_svg_escape(stream, id);
    fprintf(stream, ": %d processors for %s, from %s</title></rect>\n", slot->shape.procs,
            ft_format_duration(ft_job_seconds(slot->shape.time_us)).text,
            ft_format_duration(start_s).text);
    if (height >= LABEL_HEIGHT && width >= (double)(LETTER_WIDTH * strlen(id) + 2)) {
        ft_svg_label(stream, left + width / 2, top + height / 2 + 4, "middle", id);
    }
}

static int draw_jobs(FILE *stream, const ft_chart *chart, const ft_schedule *schedule,
                     double unit_s, ft_error *error)
{
    ft_processor_ranges assignment;
    int status = ft_processor_ranges_create(&assignment, schedule, error);
    for (size_t i = 0; status == 0 && i < assignment.count;) {
        /* Adjacent ranges of one job differ only in who had them before. */
        ft_processor_range block = assignment.items[i++];
        for (; i < assignment.count && assignment.items[i].job == block.job &&
               assignment.items[i].first_proc == block.first_proc + block.procs;
             i++) {
            block.procs += assignment.items[i].procs;
        }
        draw_range(stream, chart, schedule, &block, unit_s);
    }
    ft_array_free(&assignment);
    return status;
}

int ft_schedule_draw_svg(FILE *stream, const ft_schedule *schedules, size_t count, ft_error *error)
{
    double span_s = ft_longest_makespan_s(schedules, count);
    size_t axis = 0;
    while (axis + 1 < FT_COUNT_OF(TIME_AXES) && span_s < 4 * TIME_AXES[axis].duration_s) {
        axis++;
    }
    double unit_s = TIME_AXES[axis].duration_s;
    ft_svg_begin(stream, count, false);
    for (size_t i = 0; i < count; i++) {
        const ft_schedule *schedule = &schedules[i];
        char title[200];
        snprintf(title, sizeof title, "%s: makespan %s, utilization %s",
                 ft_policy_names[schedule->policy],
                 ft_format_duration(schedule->metrics.makespan_s).text,
                 ft_format_percent(schedule->metrics.utilization).text);
        const ft_chart chart = {i,
                                title,
                                TIME_AXES[axis].label,
                                "processors",
                                span_s / unit_s,
                                schedule->request.procs};
        ft_svg_axes(stream, &chart);
        if (schedule->request.count > MOST_JOBS_IN_SVG) {
            draw_load(stream, &chart, schedule, span_s);
        } else if (draw_jobs(stream, &chart, schedule, unit_s, error) != 0) {
            return -1;
        }
    }
    ft_svg_end(stream);
    return 0;
}
