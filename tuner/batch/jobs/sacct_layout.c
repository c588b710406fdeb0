#include "tuner/batch/jobs/sacct_layout.h"

#include <string.h>

#include "common/array.h"
#include "common/text.h"
#include "tuner/batch/jobs/formats.h"

static const char FREE_TEXT_TITLES[] = "JobName SubmitLine Comment AdminComment SystemComment "
                                       "Constraints Extra WorkDir StdIn StdOut StdErr Container";
static const char COMMA_LIST_TITLES[] = "AllocTRES ReqTRES NodeList Partition Flags Licenses";

static const char *next_row(ft_text_file *file)
{
    const char *line = ft_text_file_next_line(file);
    while (line && ft_sacct_is_aside(line)) {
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
    memcpy(table->titles, table->cells, sizeof table->titles);
    classify_columns(table);
    return 0;
}

/* Draws the dashed line that --noheader left out: under every place where some row has text. */
static int measure_rows(ft_sacct_table *table, ft_text_file rows, ft_error *error)
{
    char dashes[FT_SACCT_LONGEST_HEADER] = "";
    memset(dashes, ' ', sizeof dashes - 1);
    for (const char *row = NULL; (row = next_row(&rows));) {
        for (size_t i = 0; row[i] && dashes[i]; i++) {
            dashes[i] = row[i] == ' ' ? dashes[i] : (char)'-';
        }
    }
    if (measure_columns(table, dashes) != table->column_count) {
        return ft_fail(error,
                       "the rows do not fall into the %zu columns that were named; check the "
                       "names, or save the output of sacct -P",
                       table->column_count);
    }
    return 0;
}

int ft_sacct_layout_from_rows(ft_sacct_table *table, char *columns, ft_text_file rows,
                              ft_error *error)
{
    *table = (ft_sacct_table){0};
    for (char *title = NULL; (title = strsep(&columns, ","));) {
        if (table->column_count + 1 == FT_SACCT_MOST_COLUMNS) {
            return refuse_width(error);
        }
        table->titles[table->column_count++] = ft_text_trim(strsep(&title, "%"));
    }
    const char *row = next_row(&(ft_text_file){rows.text, rows.size, rows.cursor, 0});
    for (const char *mark = "|;\t,@^~!#"; row && *mark && !*table->separator; mark++) {
        size_t count = ft_sacct_count_cells(row, (char[]){*mark, '\0'});
        table->separator[0] = count >= table->column_count ? *mark : (char)'\0';
        if (count > table->column_count && row[strlen(row) - 1] == *mark) {
            table->titles[table->column_count++] = ""; /* sacct -p ends each row with one */
        }
    }
    classify_columns(table);
    return *table->separator ? 0 : measure_rows(table, rows, error);
}
