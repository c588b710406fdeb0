/* Gathers the cells that libcsv finds into rows, one line of text at a time. */
#ifndef FRAGTUNE_TUNER_BATCH_JOBS_CSV_ROWS_H
#define FRAGTUNE_TUNER_BATCH_JOBS_CSV_ROWS_H

#include <csv.h>
#include <stdbool.h>

#include "common/array.h"
#include "common/error.h"

enum {
    FT_CSV_MOST_COLUMNS = 1024
};

typedef struct ft_csv_rows {
    struct csv_parser parser;
    FT_ARRAY(char *) cells; /* owned and trimmed; good until the next line is fed */
    bool complete;          /* false while a quoted cell runs on into the next line */
    bool out_of_room;
} ft_csv_rows;

void ft_csv_rows_open(ft_csv_rows *rows, char separator);
int ft_csv_rows_feed(ft_csv_rows *rows, const char *line, ft_error *error);
void ft_csv_rows_close(ft_csv_rows *rows);

#endif
