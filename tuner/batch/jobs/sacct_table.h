/* Cuts the lines of `sacct` into cells: fixed-width under a dashed line, or with a separator. */
#ifndef FRAGTUNE_TUNER_BATCH_JOBS_SACCT_TABLE_H
#define FRAGTUNE_TUNER_BATCH_JOBS_SACCT_TABLE_H

#include <stddef.h>

#include "common/error.h"
#include "common/text_file.h"

enum {
    FT_SACCT_MOST_COLUMNS = 256
};

/* Its texts point into the file. */
typedef struct ft_sacct_table {
    char separator; /* 0 for fixed widths */
    size_t column_count;
    size_t ends[FT_SACCT_MOST_COLUMNS]; /* of each fixed-width column */
    char *titles[FT_SACCT_MOST_COLUMNS];
    char *cells[FT_SACCT_MOST_COLUMNS]; /* of the line last split, trimmed */
} ft_sacct_table;

/* Takes the layout from the header, and from the file's next line if that is the dashed one. */
int ft_sacct_table_open(ft_sacct_table *table, char *header, ft_text_file *file, ft_error *error);

/*
 * sacct quotes nothing, so a line has too many separators where a job's name or another free text
 * holds some. Returns the first column from `from` on that may hold this line's, or `column_count`.
 */
size_t ft_sacct_table_next_suspect(const ft_sacct_table *table, const char *line, size_t from);

/* Fills `cells`, cutting the line in place. Any extra separators stay in the column `suspect`. */
int ft_sacct_table_split(ft_sacct_table *table, char *line, size_t suspect, ft_error *error);

#endif
