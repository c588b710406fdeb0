#include "tuner/batch/jobs/sacct_table.h"

#include <string.h>

#include "common/array.h"
#include "common/text.h"

static const char FREE_TEXT_TITLES[] =
    "JobName SubmitLine Comment AdminComment SystemComment Constraints Extra WorkDir";
static const char COMMA_LIST_TITLES[] = "AllocTRES ReqTRES NodeList Partition Flags";

/* Trims the cell, and takes off the quotes that a spreadsheet may have put around it. */
static char *clean(char *cell)
{
    cell = ft_text_trim(cell);
    size_t length = strlen(cell);
    if (length >= 2 && cell[0] == '"' && cell[length - 1] == '"') {
        cell[length - 1] = '\0';
        return cell + 1;
    }
    return cell;
}

static size_t count_cells(const char *line, char separator)
{
    size_t count = 1;
    for (; *line; line++) {
        count += *line == separator;
    }
    return count;
}

size_t ft_sacct_table_next_suspect(const ft_sacct_table *table, const char *line, size_t from)
{
    if (!table->separator || count_cells(line, table->separator) <= table->column_count) {
        return table->column_count;
    }
    while (
        from < table->column_count && !ft_text_is_one_of(table->titles[from], FREE_TEXT_TITLES) &&
        !(table->separator == ',' && ft_text_is_one_of(table->titles[from], COMMA_LIST_TITLES))) {
        from++;
    }
    return from;
}

static int split_separated(ft_sacct_table *table, char *line, size_t suspect, ft_error *error)
{
    size_t count = count_cells(line, table->separator);
    if (count < table->column_count ||
        (count > table->column_count && suspect >= table->column_count)) {
        return ft_fail(error, "the line has %zu fields, but the header has %zu", count,
                       table->column_count);
    }
    for (size_t column = 0; column < table->column_count; column++) {
        char *end = strchrnul(line, table->separator);
        for (size_t i = table->column_count; column == suspect && i < count; i++) {
            end = strchrnul(end + 1, table->separator);
        }
        char *next = end + (*end != '\0');
        *end = '\0';
        table->cells[column] = clean(line);
        line = next;
    }
    return 0;
}

static int split_fixed(ft_sacct_table *table, char *line, ft_error *error)
{
    size_t length = strlen(line);
    size_t start = 0;
    for (size_t column = 0; column < table->column_count; column++) {
        size_t end = FT_MIN(table->ends[column], length);
        if (end < length && line[end] != ' ') {
            return ft_fail(error, "the line does not keep to the columns of the dashed line; save "
                                  "the output of sacct -P instead");
        }
        line[end] = '\0';
        table->cells[column] = clean(line + start);
        start = FT_MIN(end + 1, length);
    }
    return 0;
}

int ft_sacct_table_split(ft_sacct_table *table, char *line, size_t suspect, ft_error *error)
{
    return table->separator ? split_separated(table, line, suspect, error)
                            : split_fixed(table, line, error);
}

static int measure_columns(ft_sacct_table *table, ft_text_file *file, ft_error *error)
{
    const char *dashes = ft_text_file_next_line(file);
    while (dashes && !dashes[strspn(dashes, " ")]) {
        dashes = ft_text_file_next_line(file);
    }
    if (!dashes || dashes[strspn(dashes, "- ")]) {
        return ft_fail(error, "a dashed line should follow sacct's header");
    }
    for (size_t i = 0; dashes[i]; i++) {
        if (dashes[i] == '-' && dashes[i + 1] != '-' &&
            table->column_count++ < FT_SACCT_MOST_COLUMNS) {
            table->ends[table->column_count - 1] = i + 1;
        }
    }
    return 0;
}

int ft_sacct_table_open(ft_sacct_table *table, char *header, ft_text_file *file, ft_error *error)
{
    const char *separator = strpbrk(header, "|;,\t");
    *table = (ft_sacct_table){0};
    if (separator) {
        table->separator = *separator;
        table->column_count = count_cells(header, *separator);
    } else if (measure_columns(table, file, error) != 0) {
        return -1;
    }
    if (table->column_count > FT_SACCT_MOST_COLUMNS) {
        return ft_fail(error, "there are more columns than the limit of %d", FT_SACCT_MOST_COLUMNS);
    }
    if (ft_sacct_table_split(table, header, table->column_count, error) != 0) {
        return -1;
    }
    memcpy(table->titles, table->cells, sizeof table->titles);
    return 0;
}
