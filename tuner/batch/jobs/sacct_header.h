/* Knows a header of `sacct` when it sees one, and the titles of its columns. */
#ifndef FRAGTUNE_TUNER_BATCH_JOBS_SACCT_HEADER_H
#define FRAGTUNE_TUNER_BATCH_JOBS_SACCT_HEADER_H

#include <stdbool.h>
#include <stddef.h>

#include "common/error.h"

enum {
    FT_SACCT_LONGEST_HEADER = 16384,
    FT_SACCT_SEPARATOR_SIZE = 32
};

typedef struct ft_sacct_column {
    const char *title;
    size_t width; /* in a table, unless -o gives another */
} ft_sacct_column;

bool ft_sacct_is_header(const char *line);

/* Whether it is a command line of sacct, or the rest of one, as people paste above the output. */
bool ft_sacct_is_command(const char *line);

/* Empty if the header has fixed widths. */
void ft_sacct_find_separator(const char *header, char separator[FT_SACCT_SEPARATOR_SIZE]);

/* The column that a name after -o means: the first whose title starts so. If there is none, NULL,
 * and `error` says so. `is_slip` then tells whether a title is close. */
const ft_sacct_column *ft_sacct_find_column(const char *name, bool *is_slip, ft_error *error);

/* The whole of a title that a narrow column has cut short, or the same text if that is in doubt. */
const char *ft_sacct_complete_title(const char *title);

#endif
