/*
 * Tables of text, with each column as wide as its widest cell. Any text is safe in a cell.
 *
 *     ft_text_table table = ft_text_table_start("Time|<Name");
 *     FT_TEXT_ROW(&table, ft_format_duration(time_s).text, name);
 *     ft_text_table_print(&table, stdout);
 */
#ifndef FRAGTUNE_COMMON_TEXT_TABLE_H
#define FRAGTUNE_COMMON_TEXT_TABLE_H

#include <stdbool.h>
#include <stdio.h>

#include "common/array.h"
#include "common/error.h"

enum {
    FT_TEXT_TABLE_COLUMNS = 16
};

typedef struct ft_text_table {
    FT_ARRAY(char) text; /* a tab after each cell, and a line end after each row */
    int widths[FT_TEXT_TABLE_COLUMNS];
    bool is_text[FT_TEXT_TABLE_COLUMNS];
    size_t column;
    bool ran_out_of_memory;
} ft_text_table;

/* '|' separates the headings. One that starts with '<' is that of a column aligned to the left. */
ft_text_table ft_text_table_start(const char *headings);

void ft_text_table_cell(ft_text_table *table, const char *format, ...) FT_PRINTF(2, 3);

/* Adds the cells, which end with NULL, and ends the row. `cells` may be NULL. */
void ft_text_table_row(ft_text_table *table, const char *const *cells);
#define FT_TEXT_ROW(table, ...) ft_text_table_row(table, (const char *const[]){__VA_ARGS__, NULL})

/* Also frees the table. */
void ft_text_table_print(ft_text_table *table, FILE *stream);

#endif
