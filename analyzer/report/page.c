#include "analyzer/report/page.h"

#include "common/array.h"
#include "common/text_table.h"
#include "common/units.h"
#include "common/utf8.h"

#include <stdarg.h>
#include <string.h>

enum {
    PAGE_WIDTH = 80,
    MOST_ROWS = 8,
    MOST_TEXT_BYTES = 8192
};

void ft_line_add(ft_line *line, const char *format, ...)
{
    if (line->count == FT_LINE_COLUMNS) {
        return;
    }
    char *cell = line->cells[line->count++];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cell, FT_LINE_CELL_BYTES, format, arguments);
    va_end(arguments);
}

void ft_line_time(ft_line *line, double time_s)
{
    ft_line_add(line, "%s", time_s == 0 ? "-" : ft_format_duration(time_s).text);
}

void ft_line_count(ft_line *line, uint64_t count)
{
    ft_line_add(line, "%s", ft_format_count(count).text);
}

void ft_line_percent(ft_line *line, double fraction)
{
    ft_line_add(line, "%s", ft_format_percent(fraction).text);
}

/* The rows that are shown, in order. */
typedef struct {
    size_t count;
    size_t rows[MOST_ROWS]; /* unless all are */
    bool is_all;
} selection;

static selection select_rows(const ft_page *page, const ft_page_table *table)
{
    if (page->all_rows || table->rows <= MOST_ROWS) {
        return (selection){.count = table->rows, .is_all = true};
    }
    selection chosen = {.count = MOST_ROWS};
    for (size_t row = 0; row < MOST_ROWS; row++) {
        chosen.rows[row] = row;
    }
    for (size_t row = MOST_ROWS; table->score && row < table->rows; row++) {
        size_t least = 0;
        for (size_t place = 1; place < MOST_ROWS; place++) {
            least = table->score(page, chosen.rows[place]) <= table->score(page, chosen.rows[least])
                        ? place
                        : least;
        }
        if (table->score(page, row) > table->score(page, chosen.rows[least])) {
            memmove(&chosen.rows[least], &chosen.rows[least + 1],
                    (MOST_ROWS - 1 - least) * sizeof(size_t));
            chosen.rows[MOST_ROWS - 1] = row;
        }
    }
    return chosen;
}

static bool add_line(ft_text_table *table, const ft_line *line)
{
    for (size_t column = 0; column < line->count; column++) {
        ft_text_table_cell(table, "%s", line->cells[column]);
    }
    if (line->count > 0) {
        ft_text_table_row(table, NULL);
    }
    return line->count > 0;
}

void ft_page_draw(const ft_page *page, ft_page_table table)
{
    selection chosen = select_rows(page, &table);
    ft_text_table text = ft_text_table_start(table.headings);
    ft_line line = {0};
    if (table.fill_total && table.rows > 1) {
        table.fill_total(page, &line);
        add_line(&text, &line);
    }
    bool has_rows = false;
    for (size_t place = 0; place < chosen.count; place++) {
        line.count = 0;
        table.fill(page, chosen.is_all ? place : chosen.rows[place], &line);
        has_rows |= add_line(&text, &line);
    }
    if (!has_rows) {
        ft_array_free(&text.text);
        return;
    }
    fprintf(page->stream, "\n%s", table.title);
    if (!chosen.is_all) {
        fprintf(page->stream, " (%zu of %s; --all lists all)", chosen.count,
                ft_format_count(table.rows).text);
    }
    fputc('\n', page->stream);
    ft_text_table_print(&text, page->stream);
}

void ft_page_text(const ft_page *page, const char *text)
{
    char safe[MOST_TEXT_BYTES];
    fputs(ft_text_sanitize(safe, sizeof safe, text), page->stream);
}

void ft_page_paragraph(const ft_page *page, const char *lead, const char *text)
{
    char safe[MOST_TEXT_BYTES];
    ft_text_sanitize(safe, sizeof safe, text);
    int indent = ft_text_width(lead);
    int column = indent;
    fputs(lead, page->stream);
    char *rest = NULL;
    for (char *word = strtok_r(safe, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (column > indent && column + 1 + ft_text_width(word) > PAGE_WIDTH) {
            fprintf(page->stream, "\n%*s", indent, "");
            column = indent;
        }
        fprintf(page->stream, "%s%s", column > indent ? " " : "", word);
        column += (column > indent) + ft_text_width(word);
    }
    fputc('\n', page->stream);
}
