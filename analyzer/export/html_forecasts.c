/* The page's plots of what the tuner predicts: scaling, and the landscape of the two parameters. */
#include <math.h>

#include "analyzer/export/html.h"

enum {
    LEFT = 76,
    TOP = 12,
    PLOT_WIDTH = 640,
    PLOT_HEIGHT = 280,
    WIDTH = 960,
    FOOT = 44
};

/* Both axes are logarithmic, in doublings. */
typedef struct plot_scale {
    double most_ranks;
    double least_speedup;
    double most_speedup;
} plot_scale;

static plot_scale fit_scale(const ft_page_scaling *scaling)
{
    plot_scale scale = {.most_ranks = 1, .most_speedup = 1};
    for (size_t i = 0; i < scaling->points.count; i++) {
        const ft_page_scaling_point *point = &scaling->points.items[i];
        scale.most_ranks = fmax(scale.most_ranks, log2(point->ranks));
        for (size_t curve = 0; curve < FT_PAGE_CURVES; curve++) {
            if (isnormal(point->speedup[curve])) {
                double doublings = log2(point->speedup[curve]);
                scale.least_speedup = fmin(scale.least_speedup, floor(doublings + 0.05));
                scale.most_speedup = fmax(scale.most_speedup, ceil(doublings - 0.05));
            }
        }
    }
    return scale;
}

static double x_of(const plot_scale *scale, int ranks)
{
    return LEFT + PLOT_WIDTH * log2(ranks) / scale->most_ranks;
}

static double y_of(const plot_scale *scale, double speedup)
{
    return TOP + PLOT_HEIGHT * (scale->most_speedup - log2(speedup)) /
                     (scale->most_speedup - scale->least_speedup);
}

static void write_axes(FILE *stream, const ft_page_scaling *scaling, const plot_scale *scale)
{
    for (int doublings = (int)scale->least_speedup; doublings <= scale->most_speedup; doublings++) {
        double speedup = exp2(doublings);
        double y = y_of(scale, speedup);
        fprintf(stream,
                "<path class=rule d='M%d %.1fh%d'/><text class=end x=%d y=%.1f>%g&times;</text>\n",
                LEFT, y, PLOT_WIDTH, LEFT - 8, y + 4, speedup);
    }
    for (size_t i = 0; i < scaling->points.count; i++) {
        int ranks = scaling->points.items[i].ranks;
        fprintf(stream, "<text class=middle x=%.1f y=%d>%d</text>", x_of(scale, ranks),
                TOP + PLOT_HEIGHT + 22, ranks);
    }
    fprintf(stream, "<text class=middle x=%d y=%d>ranks</text>\n", LEFT + PLOT_WIDTH / 2,
            TOP + PLOT_HEIGHT + 40);
}

static void write_curve(FILE *stream, const ft_page_scaling *scaling, const plot_scale *scale,
                        size_t curve)
{
    enum {
        KEY_LEFT = LEFT + PLOT_WIDTH + 30,
        KEY_WIDTH = 36,
        KEY_STEP = 22
    };
    size_t key_y = TOP + 8 + KEY_STEP * curve;
    fprintf(stream, "<text x=%d y=%zu>", KEY_LEFT + KEY_WIDTH + 8, key_y + 4);
    ft_html_text(stream, scaling->curve_names[curve]);
    fprintf(stream, "</text><path class='curve c%zu' d='M%d %zuh%d", curve, KEY_LEFT, key_y,
            KEY_WIDTH);
    char pen = 'M';
    for (size_t i = 0; i < scaling->points.count; i++) {
        const ft_page_scaling_point *point = &scaling->points.items[i];
        if (isnormal(point->speedup[curve])) {
            fprintf(stream, "%c%.1f %.1f", pen, x_of(scale, point->ranks),
                    y_of(scale, point->speedup[curve]));
            pen = 'L';
        }
    }
    fputs("'/>\n", stream);
}

static void write_scaling_table(FILE *stream, const ft_page_scaling *scaling)
{
    fputs("<details><summary>Predicted times</summary><table><tr><th>Ranks</th>", stream);
    for (size_t curve = 0; curve < FT_PAGE_CURVES; curve++) {
        ft_html_element(stream, "th", scaling->curve_names[curve]);
    }
    for (size_t i = 0; i < scaling->points.count; i++) {
        fprintf(stream, "</tr>\n<tr><td>%d</td>", scaling->points.items[i].ranks);
        for (size_t curve = 0; curve < FT_PAGE_CURVES; curve++) {
            ft_html_figure_cell(stream,
                                ft_format_duration(scaling->points.items[i].elapsed_s[curve]));
        }
    }
    fputs("</tr></table></details>\n", stream);
}

void ft_html_scaling(FILE *stream, const ft_page_scaling *scaling)
{
    plot_scale scale = fit_scale(scaling);
    ft_html_element(stream, "p", scaling->caption);
    fprintf(stream, "<svg viewBox='0 0 %d %d' role=img aria-label='predicted speedup'>\n", WIDTH,
            TOP + PLOT_HEIGHT + FOOT);
    write_axes(stream, scaling, &scale);
    for (size_t curve = FT_PAGE_CURVES; curve > 0; curve--) {
        write_curve(stream, scaling, &scale, curve - 1);
    }
    fputs("</svg>\n", stream);
    write_scaling_table(stream, scaling);
}

static bool is_cell(ft_page_cell cell, size_t threshold, size_t ratio)
{
    return cell.threshold == threshold && cell.ratio == ratio;
}

void ft_html_landscape(FILE *stream, const ft_page_landscape *landscape)
{
    double least_s = INFINITY;
    double most_s = 0;
    for (size_t threshold = 0; threshold < landscape->threshold_count; threshold++) {
        for (size_t ratio = 0; ratio < landscape->ratio_count; ratio++) {
            least_s = fmin(least_s, landscape->elapsed_s[threshold][ratio]);
            most_s = fmax(most_s, landscape->elapsed_s[threshold][ratio]);
        }
    }
    /* Differences of a few percent must not look like cliffs, nor a cliff hide all others. */
    double range_s = fmin(fmax(most_s - least_s, least_s / 4), least_s);
    ft_html_element(stream, "p", landscape->caption);
    fputs("<div class=scroll><table class=grid><tr><th>threshold \\ ratio</th>", stream);
    for (size_t ratio = 0; ratio < landscape->ratio_count; ratio++) {
        fprintf(stream, "<th>%.3g</th>", landscape->ratios[ratio]);
    }
    for (size_t threshold = 0; threshold < landscape->threshold_count; threshold++) {
        fprintf(stream, "</tr>\n<tr><th>%s</th>",
                ft_format_duration(landscape->thresholds_s[threshold]).text);
        for (size_t ratio = 0; ratio < landscape->ratio_count; ratio++) {
            double elapsed_s = landscape->elapsed_s[threshold][ratio];
            fprintf(stream, "<td class='heat slow' style='--heat:%.2f'>%s%s%s</td>",
                    range_s > 0 ? fmin((elapsed_s - least_s) / range_s, 1) : 0,
                    ft_format_duration(elapsed_s).text,
                    is_cell(landscape->best, threshold, ratio) ? "<b>best</b>" : "",
                    is_cell(landscape->recorded, threshold, ratio) ? "<b>current</b>" : "");
        }
    }
    fputs("</tr></table></div>\n<p class=aside>Predicted time by JOBS_LEFT_THRESHOLD and "
          "JOBS_DIFFERENCE_RATIO; the marks are at the nearest cells. <code>fragtune tune</code> "
          "saves the best settings.</p>\n",
          stream);
}
