#include "tuner/batch/jobs/sacct_table.h"

#include <ctype.h>
#include <string.h>

#include "common/array.h"
#include "common/text.h"

static const char RESOURCES[] = "billing cpu energy mem node pages vmem bb fs gres ic license";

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

size_t ft_sacct_count_cells(const char *line, const char *separator)
{
    size_t count = 1;
    for (size_t length = strlen(separator); (line = strstr(line, separator)); line += length) {
        count++;
    }
    return count;
}

/* The length of "cpu=" or "gres/gpu=" at the start of the text, or 0. */
static size_t resource_key_length(const char *text)
{
    char kind[16];
    size_t length = strcspn(text, "=,");
    snprintf(kind, sizeof kind, "%.*s", (int)FT_MIN(strcspn(text, "/=,"), sizeof kind), text);
    return text[length] == '=' && ft_text_is_one_of(kind, RESOURCES) ? length + 1 : 0;
}

/*
 * Under --delimiter=, the lists in a row have commas too. Those in "n[1,3]" and "cpu=4,mem=8G"
 * become semicolons. A resource that comes again starts the next column's list.
 */
static void mask_commas_in_lists(char *row)
{
    enum {
        LONGEST_LIST = 1024
    };
    const char *cell = row;
    for (char *at = row; (at = strpbrk(at, ",["));) {
        if (*at++ == '[') {
            size_t span = strspn(at, "0123456789,-:%");
            for (bool closed = at[span] == ']'; closed && *at != ']'; at++) {
                *at = *at == ',' ? (char)';' : *at;
            }
            continue;
        }
        size_t key = resource_key_length(at);
        size_t length = (size_t)(at - cell);
        if (key > 0 && length < LONGEST_LIST && resource_key_length(cell + (*cell == '"')) > 0 &&
            !memmem(cell, length, at, key)) {
            at[-1] = ';';
        } else {
            cell = at;
        }
    }
}

static size_t count_cells(const ft_sacct_table *table, char *line)
{
    size_t count = ft_sacct_count_cells(line, table->separator);
    if (count > table->column_count && strcmp(table->separator, ",") == 0) {
        mask_commas_in_lists(line);
        count = ft_sacct_count_cells(line, table->separator);
    }
    return count;
}

/* Whether the line has a job's id in its place, or so many cells that it is a row anyway. */
static bool starts_row(const ft_sacct_table *table, const char *line, size_t cells)
{
    if (cells < 2 || cells <= table->id_column) {
        return false;
    }
    for (size_t column = 0; column < table->id_column; column++) {
        if (table->free_text[column] && cells >= table->column_count) {
            return true;
        }
        line = strstr(line, table->separator) + strlen(table->separator);
    }
    line += strspn(line, " \"");
    size_t digits = strspn(line, "0123456789");
    return digits > 0 && (strchr("_+.\" ", line[digits]) ||
                          strncmp(line + digits, table->separator, strlen(table->separator)) == 0);
}

static bool is_row_with_name_first(const ft_sacct_table *table, const char *line)
{
    if (!table->free_text[0] || table->id_column == 0) {
        return false;
    }
    if (*table->separator) {
        size_t cells = ft_sacct_count_cells(line, table->separator);
        return cells >= table->column_count && strpbrk(line, "0123456789") &&
               !ft_sacct_is_command(line);
    }
    size_t gap = table->ends[table->id_column - 1];
    return strlen(line) > gap && line[gap] == ' ' &&
           isdigit((unsigned char)line[gap + strspn(line + gap, " ")]);
}

bool ft_sacct_is_aside(const ft_sacct_table *table, const char *line)
{
    bool looks_so = *line == '#' || strncmp(line, "sacct: ", 7) == 0 || ft_sacct_is_command(line);
    return !line[strspn(line, " \t|;,")] || (looks_so && !is_row_with_name_first(table, line));
}

/* Whether `next` goes on with a row that has `cells` cells so far. */
static bool continues_separated(const ft_sacct_table *table, size_t cells, const char *next,
                                size_t next_cells)
{
    size_t count = table->column_count;
    if (cells < count) {
        return memchr(table->free_text, true, cells) &&
               (cells + next_cells - 1 == count || !starts_row(table, next, next_cells));
    }
    size_t last = count - 1 - (count > 1 && !*table->titles[count - 1]);
    return table->free_text[last] && !starts_row(table, next, next_cells);
}

/* A line break takes one place in its cell, so the pieces add up to the table's width. */
static bool continues_fixed(const ft_sacct_table *table, size_t length, size_t next_length)
{
    size_t column = 0;
    while (column < table->column_count && table->ends[column] <= length) {
        column++;
    }
    return column < table->column_count && table->free_text[column] &&
           length + next_length <= table->ends[table->column_count - 1];
}

void ft_sacct_table_gather(const ft_sacct_table *table, char *line, ft_text_file *file)
{
    bool separated = *table->separator;
    size_t cells = separated ? count_cells(table, line) : 0;
    ft_text_file ahead = *file;
    for (char *next = NULL; (next = ft_text_file_next_line(&ahead)); *file = ahead) {
        size_t next_cells = separated ? ft_sacct_count_cells(next, table->separator) : 0;
        bool continues = separated
                             ? continues_separated(table, cells, next, next_cells)
                             : continues_fixed(table, (size_t)(next - 1 - line), strlen(next));
        if (!continues || ft_sacct_is_header(next)) {
            return;
        }
        next[-1] = ' ';
        cells += next_cells - separated;
    }
}

size_t ft_sacct_table_next_suspect(const ft_sacct_table *table, const char *row, size_t from)
{
    if (!*table->separator || ft_sacct_count_cells(row, table->separator) <= table->column_count) {
        return table->column_count;
    }
    while (from < table->column_count && !table->free_text[from]) {
        from++;
    }
    return from;
}

static int split_separated(ft_sacct_table *table, char *line, size_t suspect, ft_error *error)
{
    size_t count = ft_sacct_count_cells(line, table->separator);
    if (count > table->column_count && ft_text_is_one_of(table->separator, ": -")) {
        return ft_fail(error,
                       "the delimiter '%s' also stands within times, so the columns cannot be told "
                       "apart; run sacct -P without --delimiter",
                       table->separator);
    }
    if (count < table->column_count ||
        (count > table->column_count && suspect >= table->column_count)) {
        return ft_fail(error, "the line has %zu fields, but the header has %zu", count,
                       table->column_count);
    }
    for (size_t column = 0; column < table->column_count; column++) {
        char *start = line;
        char *end = line;
        for (size_t pieces = column == suspect ? 1 + count - table->column_count : 1;
             end && pieces > 0; pieces--) {
            end = strstr(line, table->separator);
            line = end ? end + strlen(table->separator) : line;
        }
        if (end) {
            *end = '\0';
        }
        table->cells[column] = clean(start);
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

int ft_sacct_table_split(ft_sacct_table *table, char *row, size_t suspect, ft_error *error)
{
    return *table->separator ? split_separated(table, row, suspect, error)
                             : split_fixed(table, row, error);
}
