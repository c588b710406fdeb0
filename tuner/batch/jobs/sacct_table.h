/* Cuts the output of `sacct` into rows and cells: of fixed widths, or with a separator. */
#ifndef FRAGTUNE_TUNER_BATCH_JOBS_SACCT_TABLE_H
#define FRAGTUNE_TUNER_BATCH_JOBS_SACCT_TABLE_H

#include <stdbool.h>
#include <stddef.h>

#include "common/error.h"
#include "common/text_file.h"
#include "tuner/batch/jobs/sacct_header.h"

enum {
    FT_SACCT_MOST_COLUMNS = 256
};

/* Its texts point into the file. sacct_layout.h fills in all but the cells. */
typedef struct ft_sacct_table {
    char separator[FT_SACCT_SEPARATOR_SIZE]; /* empty for fixed widths */
    size_t column_count;
    size_t id_column;
    size_t ends[FT_SACCT_MOST_COLUMNS];    /* of each fixed-width column */
    bool free_text[FT_SACCT_MOST_COLUMNS]; /* the column may hold separators and line breaks */
    const char *titles[FT_SACCT_MOST_COLUMNS];
    char *cells[FT_SACCT_MOST_COLUMNS]; /* of the row last split, trimmed */
} ft_sacct_table;

/* Whether the line is blank, a comment, sacct's command line or one of its messages. A row may look
 * like one if it starts with a job's name; a table that has its columns tells them apart. */
bool ft_sacct_is_aside(const ft_sacct_table *table, const char *line);

size_t ft_sacct_count_cells(const char *line, const char *separator);

/* Makes a whole row of the line that the file gave last, by joining the lines that continue it. */
void ft_sacct_table_gather(const ft_sacct_table *table, char *line, ft_text_file *file);

/*
 * sacct quotes nothing, so a row has too many separators where a job's name or another free text
 * holds some. Returns the first column from `from` on that may hold this row's, or `column_count`.
 */
size_t ft_sacct_table_next_suspect(const ft_sacct_table *table, const char *row, size_t from);

/* Fills `cells`, cutting the row in place. Any extra separators stay in the column `suspect`. */
int ft_sacct_table_split(ft_sacct_table *table, char *row, size_t suspect, ft_error *error);

#endif
