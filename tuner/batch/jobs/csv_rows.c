#include "tuner/batch/jobs/csv_rows.h"

#include <string.h>

#include "common/text.h"

void ft_csv_rows_open(ft_csv_rows *rows, char separator)
{
    *rows = (ft_csv_rows){.separator = separator, .complete = true};
}

/* Copies up to the closing quote, and returns what follows it; NULL if the line ends first. */
static const char *copy_quoted(ft_csv_rows *rows, const char *line)
{
    for (; *line; line++) {
        if (*line == '"' && *++line != '"') {
            return line + strspn(line, " ");
        }
        rows->text.items[rows->text.count++] = *line;
    }
    rows->text.items[rows->text.count++] = '\n';
    return NULL;
}

/* The same for any cell from its start. */
static const char *copy_cell(ft_csv_rows *rows, const char *line)
{
    line += strspn(line, " ");
    if (*line == '"') {
        return copy_quoted(rows, line + 1);
    }
    while (*line && *line != rows->separator) {
        rows->text.items[rows->text.count++] = *line++;
    }
    return line;
}

static int list_cells(ft_csv_rows *rows, ft_error *error)
{
    for (size_t start = 0; start < rows->text.count;) {
        char *cell = rows->text.items + start;
        start += strlen(cell) + 1;
        if (rows->cells.count == FT_CSV_MOST_COLUMNS) {
            return ft_fail(error, "there are more columns than the limit of %d",
                           FT_CSV_MOST_COLUMNS);
        }
        if (ft_array_push(&rows->cells, ft_text_trim(cell)) != 0) {
            return ft_fail_memory(error);
        }
    }
    return 0;
}

int ft_csv_rows_feed(ft_csv_rows *rows, const char *line, ft_error *error)
{
    rows->cells.count = 0;
    rows->text.count = rows->complete ? 0 : rows->text.count;
    if (ft_array_reserve(&rows->text, rows->text.count + strlen(line) + 1) != 0) {
        return ft_fail_memory(error);
    }
    line = rows->complete ? copy_cell(rows, line) : copy_quoted(rows, line);
    while (line && *line == rows->separator) {
        rows->text.items[rows->text.count++] = '\0';
        line = copy_cell(rows, line + 1);
    }
    rows->complete = line != NULL;
    if (!line) {
        return 0;
    }
    if (*line) {
        return ft_fail(error, "a cell goes on after its closing quote; use single quotes "
                              "inside a cell, or double each \" in a quoted one");
    }
    rows->text.items[rows->text.count++] = '\0';
    return list_cells(rows, error);
}

void ft_csv_rows_close(ft_csv_rows *rows)
{
    ft_array_free(&rows->cells);
    ft_array_free(&rows->text);
}
