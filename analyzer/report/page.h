/* The layout of the text report: wrapped paragraphs and aligned tables, in which any text from a
 * profile is safe to show. Private to report/. */
#ifndef FRAGTUNE_ANALYZER_REPORT_PAGE_H
#define FRAGTUNE_ANALYZER_REPORT_PAGE_H

#include "analyzer/metrics/summary.h"

#include <stdio.h>

typedef struct {
    FILE *stream;
    const ft_summary *summary;
    bool all_rows;
} ft_page;

enum {
    FT_LINE_COLUMNS = 12,
    FT_LINE_CELL_BYTES = 640
};

typedef struct {
    size_t count;
    char cells[FT_LINE_COLUMNS][FT_LINE_CELL_BYTES];
} ft_line;

/* Appends a cell. */
void ft_line_add(ft_line *line, const char *format, ...) FT_PRINTF(2, 3);
void ft_line_time(ft_line *line, double time_s);
void ft_line_count(ft_line *line, uint64_t count);
void ft_line_percent(ft_line *line, double fraction);

typedef struct {
    const char *title;
    /* Separated by '|'. A heading that starts with '<' is that of a column of text. */
    const char *headings;
    size_t rows;
    /* Fills the line, or leaves it empty for a row that is not worth showing. */
    void (*fill)(const ft_page *page, size_t row, ft_line *line);
    /* If set, the rows with the highest scores are shown where not all are,
     * still in their order. */
    double (*score)(const ft_page *page, size_t row);
    /* If set, fills a line for all rows together, which comes before them. */
    void (*fill_total)(const ft_page *page, ft_line *line);
} ft_page_table;

/* Nothing for a table without rows. */
void ft_page_draw(const ft_page *page, ft_page_table table);

/* Wraps the text. `lead` starts its first line, and the others are indented as far. */
void ft_page_paragraph(const ft_page *page, const char *lead, const char *text);

/* On one line, whatever its length. */
void ft_page_text(const ft_page *page, const char *text);

void ft_page_tables(const ft_page *page);
void ft_page_function_tables(const ft_page *page);

#endif
