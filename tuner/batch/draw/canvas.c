#include "tuner/batch/draw/canvas.h"

enum {
    MARGIN = 8
};

void ft_canvas_print(FILE *stream, const ft_canvas *canvas, const char *most_y, const char *most_x)
{
    for (int row = canvas->rows - 1; row >= 0; row--) {
        const char *cells = canvas->cells[row];
        int used = FT_CANVAS_COLUMNS;
        while (canvas->background == ' ' && used > 0 && !cells[used - 1]) {
            used--;
        }
        fprintf(stream, "%*s |", MARGIN, row == canvas->rows - 1 ? most_y : "");
        for (int column = 0; column < used; column++) {
            fputc(cells[column] ? cells[column] : canvas->background, stream);
        }
        fputc('\n', stream);
    }
    fprintf(stream, "%*s +", MARGIN, "");
    for (int column = 0; column < FT_CANVAS_COLUMNS; column++) {
        fputc('-', stream);
    }
    fprintf(stream, "\n%*s 0%*s\n", MARGIN, "", FT_CANVAS_COLUMNS, most_x);
}
