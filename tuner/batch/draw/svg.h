/* The parts that the SVG drawings share: a page of charts one below another, with their axes. */
#ifndef FRAGTUNE_TUNER_BATCH_DRAW_SVG_H
#define FRAGTUNE_TUNER_BATCH_DRAW_SVG_H

#include <stdbool.h>
#include <stdio.h>

/* Both axes start at 0. */
typedef struct ft_chart {
    size_t index; /* its place on the page, from the top */
    const char *title;
    const char *x_label;
    const char *y_label;
    double most_x;
    double most_y;
} ft_chart;

enum {
    FT_CHART_WIDTH = 760
};

/* `legend` leaves room for one on the right. */
void ft_svg_begin(FILE *stream, size_t charts, bool legend);
void ft_svg_end(FILE *stream);

/* Draws the title, the axes and the grid. */
void ft_svg_axes(FILE *stream, const ft_chart *chart);

/* From a chart's values to the page's pixels. */
double ft_svg_x(const ft_chart *chart, double x);
double ft_svg_y(const ft_chart *chart, double y);

/* Writes any text so that it stays text. `anchor` is start, middle or end. */
void ft_svg_escape(FILE *stream, const char *text);
void ft_svg_label(FILE *stream, double x, double y, const char *anchor, const char *text);

#endif
