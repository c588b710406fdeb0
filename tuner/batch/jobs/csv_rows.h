/*
 * Cuts CSV into rows of cells, one line of text at a time. A quote counts only at the start of a
 * cell, since commands hold quotes further in. libcsv would do, but conda-forge lacks it.
 */
#ifndef FRAGTUNE_TUNER_BATCH_JOBS_CSV_ROWS_H
#define FRAGTUNE_TUNER_BATCH_JOBS_CSV_ROWS_H

#include <stdbool.h>

#include "common/array.h"
#include "common/error.h"

enum {
    FT_CSV_MOST_COLUMNS = 1024
};

typedef struct ft_csv_rows {
    char separator;
    FT_ARRAY(char) text;    /* the row's cells, each with its NUL */
    FT_ARRAY(char *) cells; /* trimmed; none until the row is complete, and good until the next */
    bool complete;          /* false while a quoted cell runs on into the next line */
} ft_csv_rows;

void ft_csv_rows_open(ft_csv_rows *rows, char separator);
int ft_csv_rows_feed(ft_csv_rows *rows, const char *line, ft_error *error);
void ft_csv_rows_close(ft_csv_rows *rows);

#endif
