#include "common/text_table.h"

#include <stdarg.h>
#include <string.h>

#include "common/utf8.h"

static void append(ft_text_table *table, const char *text, char end)
{
    size_t length = strlen(text);
    table->ran_out_of_memory |= ft_array_reserve(&table->text, table->text.count + length + 2) != 0;
    if (!table->ran_out_of_memory) {
        sprintf(table->text.items + table->text.count, "%s%c", text, end);
        table->text.count += length + 1;
    }
}

ft_text_table ft_text_table_start(const char *headings)
{
    ft_text_table table = {0};
    while (*headings && table.column < FT_TEXT_TABLE_COLUMNS) {
        table.is_text[table.column] = *headings == '<';
        headings += *headings == '<';
        size_t length = strcspn(headings, "|");
        ft_text_table_cell(&table, "%.*s", (int)length, headings);
        headings += length + (headings[length] == '|');
    }
    ft_text_table_row(&table, NULL);
    return table;
}

void ft_text_table_cell(ft_text_table *table, const char *format, ...)
{
    char cell[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cell, sizeof cell, format, arguments);
    va_end(arguments);
    if (table->column < FT_TEXT_TABLE_COLUMNS) {
        append(table, ft_text_sanitize(cell, sizeof cell, cell), '\t');
        table->widths[table->column] = FT_MAX(table->widths[table->column], ft_text_width(cell));
        table->column++;
    }
}

void ft_text_table_row(ft_text_table *table, const char *const *cells)
{
    for (; cells && *cells; cells++) {
        ft_text_table_cell(table, "%s", *cells);
    }
    append(table, "", '\n');
    table->column = 0;
}

static void print_row(const ft_text_table *table, char *row, FILE *stream)
{
    int owed = 0; /* spaces, which are never left at a line's end */
    for (size_t column = 0; row && *row; column++) {
        const char *cell = strsep(&row, "\t");
        int padding = table->widths[column] - ft_text_width(cell);
        owed += 2 + (table->is_text[column] ? 0 : padding);
        if (cell[0]) {
            fprintf(stream, "%*s%s", owed, "", cell);
            owed = 0;
        }
        owed += table->is_text[column] ? padding : 0;
    }
    fputc('\n', stream);
}

void ft_text_table_print(ft_text_table *table, FILE *stream)
{
    for (char *rest = table->text.items; rest && *rest;) {
        print_row(table, strsep(&rest, "\n"), stream);
    }
    if (table->ran_out_of_memory) {
        fputs("  (out of memory; the rest of the table is missing)\n", stream);
    }
    ft_array_free(&table->text);
}
