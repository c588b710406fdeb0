#include "tuner/batch/jobs/sacct_layout.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "common/text.h"

static const char FREE_TEXT_TITLES[] = "JobName SubmitLine Comment AdminComment SystemComment "
                                       "Constraints Extra WorkDir StdIn StdOut StdErr Container";
static const char COMMA_LIST_TITLES[] = "AllocTRES ReqTRES NodeList Partition Flags Licenses";

static const char *next_row(ft_text_file *file)
{
    static const ft_sacct_table UNKNOWN;
    const char *line = ft_text_file_next_line(file);
    while (line && ft_sacct_is_aside(&UNKNOWN, line)) {
        line = ft_text_file_next_line(file);
    }
    return line;
}

static size_t measure_columns(ft_sacct_table *table, const char *dashes)
{
    size_t count = 0;
    for (size_t i = 0; dashes[i]; i++) {
        if (dashes[i] == '-' && dashes[i + 1] != '-' && count++ < FT_SACCT_MOST_COLUMNS) {
            table->ends[count - 1] = i + 1;
        }
    }
    return count;
}

static void classify_columns(ft_sacct_table *table)
{
    for (size_t column = table->column_count; column-- > 0;) {
        const char *title = table->titles[column];
        table->id_column = ft_text_is_one_of(title, "JobID JobIDRaw") ? column : table->id_column;
        /* A state may be "CANCELLED by 1000". */
        table->free_text[column] =
            ft_text_is_one_of(title, FREE_TEXT_TITLES) ||
            (strcmp(table->separator, ",") == 0 && ft_text_is_one_of(title, COMMA_LIST_TITLES)) ||
            (strcmp(table->separator, " ") == 0 && ft_text_is_one_of(title, "State NodeList"));
    }
}

static int refuse_width(ft_error *error)
{
    return ft_fail(error, "there are more columns than the limit of %d", FT_SACCT_MOST_COLUMNS);
}

int ft_sacct_layout_from_header(ft_sacct_table *table, char *header, ft_text_file *file,
                                ft_error *error)
{
    *table = (ft_sacct_table){0};
    ft_sacct_find_separator(header, table->separator);
    ft_text_file ahead = *file;
    const char *dashes = *table->separator ? NULL : next_row(&ahead);
    if (dashes && !dashes[strspn(dashes, "- ")]) {
        *file = ahead;
        table->column_count = measure_columns(table, dashes);
    } else if (!*table->separator && strstr(header, "  ")) {
        return ft_fail(error, "a dashed line should follow sacct's header");
    } else {
        table->separator[0] = *table->separator ? table->separator[0] : (char)' ';
        table->column_count = ft_sacct_count_cells(header, table->separator);
    }
    if (table->column_count > FT_SACCT_MOST_COLUMNS) {
        return refuse_width(error);
    }
    if (ft_sacct_table_split(table, header, table->column_count, error) != 0) {
        return -1;
    }
    for (size_t column = 0; column < table->column_count; column++) {
        const char *title = table->cells[column];
        size_t start = column > 0 ? table->ends[column - 1] + 1 : 0;
        bool may_be_cut = !*table->separator && start + strlen(title) == table->ends[column];
        table->titles[column] = may_be_cut ? ft_sacct_complete_title(title) : title;
    }
    classify_columns(table);
    return 0;
}

/* Whether no text crosses the ends that the columns have, or lies past the last. */
static bool keeps_to_ends(const ft_sacct_table *table, const char *dashes)
{
    size_t end = 0;
    for (size_t column = 0; column < table->column_count; column++) {
        end = table->ends[column];
        if (end >= FT_SACCT_LONGEST_HEADER || dashes[end] != ' ') {
            return false;
        }
    }
    return !strchr(dashes + end, '-');
}

/* Draws the dashed line that --noheader left out: under every place where some row has text. That
 * misses a column that is always empty, so sacct's own widths go first if the rows keep to them. */
static int measure_rows(ft_sacct_table *table, ft_text_file rows, ft_error *error)
{
    char dashes[FT_SACCT_LONGEST_HEADER] = "";
    memset(dashes, ' ', sizeof dashes - 1);
    size_t longest = 0;
    for (const char *row = NULL; (row = next_row(&rows));) {
        longest = FT_MAX(longest, strlen(row));
        for (size_t i = 0; row[i] && dashes[i]; i++) {
            dashes[i] = row[i] == ' ' ? dashes[i] : (char)'-';
        }
    }
    bool is_whole = longest >= table->ends[table->column_count - 1];
    if (!(is_whole && keeps_to_ends(table, dashes)) &&
        measure_columns(table, dashes) != table->column_count) {
        return ft_fail(error,
                       "the rows do not fall into the %zu columns that were named: a name is "
                       "missing or spare, a column is always empty, or the delimiter also stands "
                       "within cells; save the output of sacct -P",
                       table->column_count);
    }
    return 0;
}

/* Takes NAME or NAME%WIDTH. A name that is not known may be a rare or new column's. */
static int add_column(ft_sacct_table *table, char *text, const ft_warnings *warnings,
                      ft_error *error)
{
    const char *name = ft_text_trim(strsep(&text, "%"));
    bool is_slip = false;
    ft_error finding;
    const ft_sacct_column *known = ft_sacct_find_column(name, &is_slip, &finding);
    if (!known && is_slip) {
        return ft_fail(error, "%s", finding.message);
    }
    if (!known) {
        ft_warn(warnings, "%s, and is left out", finding.message);
    }
    size_t width = text ? strtoul(text + (*text == '-'), NULL, 10) : known ? known->width : 0;
    size_t column = table->column_count++;
    table->titles[column] = known ? known->title : name;
    table->ends[column] =
        (column > 0 ? table->ends[column - 1] + 1 : 0) + FT_MIN(width, FT_SACCT_LONGEST_HEADER);
    return 0;
}

/* The marks in a row's lists and commands can give the right number of cells too, but no id. */
static bool sets_id_apart(const ft_sacct_table *table, const char *row, const char *separator)
{
    for (size_t column = 0; column < table->id_column; column++) {
        const char *end = strstr(row, separator);
        if (table->free_text[column] || !end) {
            return true;
        }
        row = end + strlen(separator);
    }
    const char *cell = row + strspn(row, " \"");
    const char *end = strstr(cell, separator);
    const char *rest = cell + strcspn(cell, " \t|;\"");
    return !end || rest + strspn(rest, " \"") >= end;
}

/* A single mark may stand in a job's name too, so it may part the row into more cells. */
static bool try_separator(ft_sacct_table *table, const char *row, const char *marks, size_t length)
{
    char separator[FT_SACCT_SEPARATOR_SIZE];
    snprintf(separator, sizeof separator, "%.*s", (int)length, marks);
    size_t count = ft_sacct_count_cells(row, separator);
    /* sacct -p ends each row with one. */
    bool is_closed =
        count > table->column_count && strcmp(row + strlen(row) - length, separator) == 0;
    if (count < table->column_count || (length > 1 && count - is_closed != table->column_count) ||
        !sets_id_apart(table, row, separator)) {
        return false;
    }
    memcpy(table->separator, separator, sizeof separator);
    if (is_closed) {
        table->titles[table->column_count++] = "";
    }
    return true;
}

static bool find_separator(ft_sacct_table *table, const char *row)
{
    static const char MARKS[] = "|;\t,@^~!#";
    static const char PARTS[] = "|;\t,@^~!#:<>=*&%$/+-_";
    const char *at = row;
    for (size_t tries = 0; tries < FT_SACCT_MOST_COLUMNS && (at = strpbrk(at, PARTS)); tries++) {
        size_t run = strspn(at, PARTS);
        for (size_t length = FT_MIN(run, FT_SACCT_SEPARATOR_SIZE - 1); length > 1; length--) {
            if (try_separator(table, row, at, length)) {
                return true;
            }
        }
        at += run;
    }
    for (const char *mark = MARKS; *mark; mark++) {
        if (try_separator(table, row, mark, 1)) {
            return true;
        }
    }
    return false;
}

int ft_sacct_layout_from_rows(ft_sacct_table *table, char *columns, ft_text_file rows,
                              const ft_warnings *warnings, ft_error *error)
{
    *table = (ft_sacct_table){0};
    for (char *text = NULL; (text = strsep(&columns, ","));) {
        if (table->column_count + 1 == FT_SACCT_MOST_COLUMNS) {
            return refuse_width(error);
        }
        if (add_column(table, text, warnings, error) != 0) {
            return -1;
        }
    }
    const char *row = next_row(&(ft_text_file){rows.text, rows.size, rows.cursor, 0});
    classify_columns(table);
    bool is_separated = row && find_separator(table, row);
    classify_columns(table); /* as some are free text only under some separators */
    return is_separated ? 0 : measure_rows(table, rows, error);
}
