#include <math.h>

#include "common/json/values.h"
#include "common/text_table.h"
#include "common/units.h"
#include "tuner/batch/draw/canvas.h"
#include "tuner/batch/draw/svg.h"
#include "tuner/batch/place/sweep.h"

static const char *const VOLUME_KEYS[FT_SWEEP_VOLUMES] = {"speedup", "speedup_volume_divided"};
static const char *const VOLUME_TITLES[FT_SWEEP_VOLUMES] = {
    "Speedup with the pair volume fixed", "Speedup with the pair volume divided by the nodes"};

static const char MARKS[FT_SWEEP_CURVES + 1] = "12345678*";
static const char *const COLOURS[FT_SWEEP_CURVES] = {"#4e79a7", "#f28e2b", "#e15759",
                                                     "#59a14f", "#b07aa1", "#e15759",
                                                     "#59a14f", "#b07aa1", "black"};

static size_t peak_of(const ft_sweep *sweep, const double *speedups)
{
    size_t peak = 0;
    for (size_t i = 1; i < sweep->point_count; i++) {
        peak = speedups[i] > speedups[peak] || isnan(speedups[peak]) ? i : peak;
    }
    return peak;
}

static double highest_speedup(const ft_sweep *sweep, size_t volume)
{
    double highest = 1e-9;
    for (size_t i = 0; i < FT_SWEEP_CURVES; i++) {
        const double *speedups = sweep->curves[i].speedups[volume];
        highest = fmax(highest, speedups[peak_of(sweep, speedups)]);
    }
    return highest;
}

static void plot(FILE *stream, const ft_sweep *sweep, size_t volume)
{
    ft_canvas canvas = {.rows = FT_CANVAS_MOST_ROWS, .background = ' '};
    double highest = highest_speedup(sweep, volume);
    int most_nodes = sweep->nodes[sweep->point_count - 1];
    for (size_t curve = 0; curve < FT_SWEEP_CURVES; curve++) {
        for (size_t i = 0; i < sweep->point_count; i++) {
            double height = sweep->curves[curve].speedups[volume][i] / highest;
            long column = lround((double)sweep->nodes[i] / most_nodes * (FT_CANVAS_COLUMNS - 1));
            if (height <= 1) {
                canvas.cells[lround(height * (canvas.rows - 1))][column] = MARKS[curve];
            }
        }
    }
    char top[32];
    char right[32];
    snprintf(top, sizeof top, "%.4g", highest);
    snprintf(right, sizeof right, "%d nodes", most_nodes);
    fprintf(stream, "\n%s\n", VOLUME_TITLES[volume]);
    ft_canvas_print(stream, &canvas, top, right);
}

static void add_curve(ft_text_table *table, const ft_sweep *sweep, size_t index)
{
    const ft_sweep_curve *curve = &sweep->curves[index];
    ft_text_table_cell(table, "%c %s", MARKS[index], curve->split);
    ft_text_table_cell(table, "%s", ft_topology_names[curve->topology]);
    ft_text_table_cell(table, isnan(curve->factor) ? "-" : "%.4f", curve->factor);
    for (size_t volume = 0; volume < FT_SWEEP_VOLUMES; volume++) {
        size_t peak = peak_of(sweep, curve->speedups[volume]);
        double speedup = curve->speedups[volume][peak];
        ft_text_table_cell(table, isnan(speedup) ? "never fits" : "%.4g on %d nodes", speedup,
                           sweep->nodes[peak]);
    }
    ft_text_table_row(table, NULL);
}

void ft_sweep_print(FILE *stream, const ft_sweep *sweep)
{
    fprintf(stream,
            "Curves 1 to 8 are for equal links of %s, without staging or waiting.\n"
            "Curve * is the choice on these sites, with both%s.\n\n",
            ft_format_bandwidth(sweep->bandwidth_bytes_per_s).text,
            sweep->exact ? "" : "; its searches were not all exact");
    ft_text_table table =
        ft_text_table_start("<  split|<network|factor|peak, volume fixed|peak, volume divided");
    for (size_t i = 0; i < FT_SWEEP_CURVES; i++) {
        add_curve(&table, sweep, i);
    }
    ft_text_table_print(&table, stream);
    for (size_t volume = 0; volume < FT_SWEEP_VOLUMES; volume++) {
        plot(stream, sweep, volume);
    }
}

static void draw_curve(FILE *stream, const ft_chart *chart, const ft_sweep *sweep, size_t index)
{
    const ft_sweep_curve *curve = &sweep->curves[index];
    const double *speedups = curve->speedups[chart->index];
    bool dashed = curve->topology == FT_TOPOLOGY_MESH && !isnan(curve->factor);
    double legend_x = ft_svg_x(chart, chart->most_x) + 14;
    double legend_y = ft_svg_y(chart, chart->most_y) + 10 + 20 * (double)index;
    fprintf(stream, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"2\"%s d=\"M%.1f %.1fh24",
            COLOURS[index], dashed ? " stroke-dasharray=\"6 3\"" : "", legend_x, legend_y);
    for (size_t i = 0; i < sweep->point_count; i++) {
        if (!isnan(speedups[i])) {
            fprintf(stream, "%c%.1f %.1f", i == 0 || isnan(speedups[i - 1]) ? 'M' : 'L',
                    ft_svg_x(chart, sweep->nodes[i]), ft_svg_y(chart, speedups[i]));
        }
    }
    fputs("\"/>\n", stream);
    char name[64];
    snprintf(name, sizeof name, "%s, %s", curve->split, ft_topology_names[curve->topology]);
    ft_svg_label(stream, legend_x + 30, legend_y + 4, "start", name);
}

void ft_sweep_draw_svg(FILE *stream, const ft_sweep *sweep)
{
    ft_svg_begin(stream, FT_SWEEP_VOLUMES, true);
    for (size_t volume = 0; volume < FT_SWEEP_VOLUMES; volume++) {
        const ft_chart chart = {volume,
                                VOLUME_TITLES[volume],
                                "nodes",
                                "speedup",
                                sweep->nodes[sweep->point_count - 1],
                                highest_speedup(sweep, volume)};
        ft_svg_axes(stream, &chart);
        for (size_t i = 0; i < FT_SWEEP_CURVES; i++) {
            draw_curve(stream, &chart, sweep, i);
        }
    }
    ft_svg_end(stream);
}

static json_object *curve_json(const ft_sweep *sweep, const ft_sweep_curve *curve)
{
    json_object *object =
        FT_JSON_OBJECT({"split", ft_json_text(curve->split)},
                       {"topology", ft_json_text(ft_topology_names[curve->topology])},
                       {"factor", ft_json_number(curve->factor)});
    for (size_t volume = 0; volume < FT_SWEEP_VOLUMES; volume++) {
        json_object *speedups = ft_json_array();
        for (size_t i = 0; i < sweep->point_count; i++) {
            ft_json_append(speedups, ft_json_number(curve->speedups[volume][i]));
        }
        ft_json_set(object, VOLUME_KEYS[volume], speedups);
    }
    return object;
}

json_object *ft_sweep_json(const ft_sweep *sweep)
{
    json_object *nodes = ft_json_array();
    json_object *curves = ft_json_array();
    for (size_t i = 0; i < sweep->point_count; i++) {
        ft_json_append(nodes, ft_json_integer(sweep->nodes[i]));
    }
    for (size_t i = 0; i < FT_SWEEP_CURVES; i++) {
        ft_json_append(curves, curve_json(sweep, &sweep->curves[i]));
    }
    return FT_JSON_OBJECT({"bandwidth_bytes_per_s", ft_json_number(sweep->bandwidth_bytes_per_s)},
                          {"exact", ft_json_bool(sweep->exact)}, {"nodes", nodes},
                          {"curves", curves});
}
