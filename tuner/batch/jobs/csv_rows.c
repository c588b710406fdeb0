#include "tuner/batch/jobs/csv_rows.h"

#include <string.h>

#include "common/text.h"

static int is_space(unsigned char character)
{
    return character == ' ';
}

static void clear(ft_csv_rows *rows)
{
    while (rows->cells.count > 0) {
        free(rows->cells.items[--rows->cells.count]);
    }
}

static void end_cell(void *text, size_t length, void *context)
{
    ft_csv_rows *rows = context;
    char *cell = rows->cells.count < FT_CSV_MOST_COLUMNS ? strndup(text ? text : "", length) : NULL;
    if (!cell || ft_array_push(&rows->cells, cell) != 0) {
        free(cell);
        rows->out_of_room = true;
        return;
    }
    const char *trimmed = ft_text_trim(cell);
    memmove(cell, trimmed, strlen(trimmed) + 1);
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    ((ft_csv_rows *)context)->complete = true;
}

void ft_csv_rows_open(ft_csv_rows *rows, char separator)
{
    *rows = (ft_csv_rows){.complete = true};
    /* Not strict, since commands hold quotes in the middle of a cell. */
    csv_init(&rows->parser, CSV_REPALL_NL);
    csv_set_delim(&rows->parser, (unsigned char)separator);
    csv_set_space_func(&rows->parser, is_space);
    csv_set_blk_size(&rows->parser, 1 << 16);
}

/* Whether a quoted cell goes on after its closing quote, as in "./my app" "input". Of that, libcsv
 * would silently take off the first quote and the last. */
static bool has_text_after_quote(const char *cell, char separator)
{
    for (; cell; cell = *cell == separator ? cell + 1 : NULL) {
        cell += strspn(cell, " ");
        if (*cell != '"') {
            cell = strchrnul(cell, separator);
            continue;
        }
        do {
            cell = strchrnul(cell + 1, '"');
            cell += *cell == '"';
        } while (*cell == '"');
        cell += strspn(cell, " ");
        if (*cell && *cell != separator) {
            return true;
        }
    }
    return false;
}

int ft_csv_rows_feed(ft_csv_rows *rows, const char *line, ft_error *error)
{
    if (rows->complete) {
        if (has_text_after_quote(line, (char)csv_get_delim(&rows->parser))) {
            return ft_fail(error, "a cell goes on after its closing quote; use single quotes "
                                  "inside a cell, or double each \" in a quoted one");
        }
        clear(rows);
        rows->complete = false;
    }
    size_t length = strlen(line);
    if (csv_parse(&rows->parser, line, length, end_cell, end_row, rows) != length ||
        csv_parse(&rows->parser, "\n", 1, end_cell, end_row, rows) != 1 || rows->out_of_room) {
        return rows->cells.count < FT_CSV_MOST_COLUMNS
                   ? ft_fail_memory(error)
                   : ft_fail(error, "there are more columns than the limit of %d",
                             FT_CSV_MOST_COLUMNS);
    }
    return 0;
}

void ft_csv_rows_close(ft_csv_rows *rows)
{
    clear(rows);
    ft_array_free(&rows->cells);
    csv_free(&rows->parser);
}
