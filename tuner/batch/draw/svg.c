#include "tuner/batch/draw/svg.h"

#include <math.h>

#include "common/utf8.h"

enum {
    LEFT = 76,
    RIGHT = 30,
    LEGEND_WIDTH = 150,
    ABOVE = 40,
    HEIGHT = 280,
    BELOW = 50,
    MOST_TICKS = 8,
    LONGEST_LABEL = 200,
};

void ft_svg_begin(FILE *stream, size_t charts, bool legend)
{
    int width = LEFT + FT_CHART_WIDTH + RIGHT + (legend ? LEGEND_WIDTH : 0);
    size_t height = charts * (ABOVE + HEIGHT + BELOW);
    fprintf(stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
            "viewBox=\"0 0 %d %zu\" font-family=\"sans-serif\" font-size=\"12\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            width, height, width, height);
}

void ft_svg_end(FILE *stream)
{
    fputs("</svg>\n", stream);
}

double ft_svg_x(const ft_chart *chart, double x)
{
    return LEFT + x / chart->most_x * FT_CHART_WIDTH;
}

double ft_svg_y(const ft_chart *chart, double y)
{
    return (double)chart->index * (ABOVE + HEIGHT + BELOW) + ABOVE +
           (1 - y / chart->most_y) * HEIGHT;
}

void ft_svg_escape(FILE *stream, const char *text)
{
    char safe[LONGEST_LABEL];
    for (const char *cursor = ft_text_sanitize(safe, sizeof safe, text); *cursor;) {
        uint32_t character = ft_text_next(&cursor);
        if (character < 0x80 && character != '<' && character != '>' && character != '&') {
            fputc((int)character, stream);
        } else {
            /* XML has no way to write the last two characters of the first plane. */
            fprintf(stream, "&#%u;", (character | 1) == 0xffff ? '?' : character);
        }
    }
}

void ft_svg_label(FILE *stream, double x, double y, const char *anchor, const char *text)
{
    fprintf(stream, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
    ft_svg_escape(stream, text);
    fputs("</text>\n", stream);
}

/* 1, 2 or 5 times a power of ten, and whole on an axis that reaches 2. */
static double tick_step(double most)
{
    double least = most / MOST_TICKS;
    double power = pow(10, floor(log10(least)));
    double step = power * (least <= power       ? 1
                           : least <= 2 * power ? 2
                           : least <= 5 * power ? 5
                                                : 10);
    return most >= 2 ? fmax(step, 1) : step;
}

static void draw_ticks(FILE *stream, const ft_chart *chart, bool along_x)
{
    double most = along_x ? chart->most_x : chart->most_y;
    double step = tick_step(most);
    for (int i = 0; i <= MOST_TICKS && i * step <= most * (1 + 1e-9); i++) {
        double x = ft_svg_x(chart, along_x ? i * step : 0);
        double y = ft_svg_y(chart, along_x ? 0 : i * step);
        fprintf(stream, "<path d=\"M%.1f %.1f%c%d\" stroke=\"%s\"/>\n", x, y, along_x ? 'v' : 'h',
                along_x ? -HEIGHT : FT_CHART_WIDTH, i == 0 ? "black" : "#ddd");
        char text[32];
        snprintf(text, sizeof text, "%.8g", i * step);
        ft_svg_label(stream, along_x ? x : x - 6, y + (along_x ? 16 : 4),
                     along_x ? "middle" : "end", text);
    }
}

void ft_svg_axes(FILE *stream, const ft_chart *chart)
{
    fputs("<g font-size=\"14\" font-weight=\"bold\">", stream);
    ft_svg_label(stream, LEFT, ft_svg_y(chart, chart->most_y) - 12, "start", chart->title);
    fprintf(stream, "</g><g transform=\"translate(18 %.1f) rotate(-90)\">",
            ft_svg_y(chart, chart->most_y / 2));
    ft_svg_label(stream, 0, 0, "middle", chart->y_label);
    fputs("</g>\n", stream);
    ft_svg_label(stream, ft_svg_x(chart, chart->most_x / 2), ft_svg_y(chart, 0) + 36, "middle",
                 chart->x_label);
    draw_ticks(stream, chart, true);
    draw_ticks(stream, chart, false);
}
