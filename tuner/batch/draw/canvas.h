/* A chart of ASCII characters that fits an 80-column terminal. Both axes start at 0. */
#ifndef FRAGTUNE_TUNER_BATCH_DRAW_CANVAS_H
#define FRAGTUNE_TUNER_BATCH_DRAW_CANVAS_H

#include <stdio.h>

enum {
    FT_CANVAS_COLUMNS = 68,
    FT_CANVAS_MOST_ROWS = 16
};

/* Row 0 is at the bottom. Cells that are left zero print as the background. */
typedef struct ft_canvas {
    int rows;
    char background;
    char cells[FT_CANVAS_MOST_ROWS][FT_CANVAS_COLUMNS];
} ft_canvas;

/* `most_y` goes beside the top row, and `most_x` under the last column. */
void ft_canvas_print(FILE *stream, const ft_canvas *canvas, const char *most_y, const char *most_x);

#endif
