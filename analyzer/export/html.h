/* The pieces of the HTML page, for the files of this folder. */
#ifndef FRAGTUNE_ANALYZER_EXPORT_HTML_H
#define FRAGTUNE_ANALYZER_EXPORT_HTML_H

#include "analyzer/browse/grid.h"
#include "analyzer/export/page.h"
#include "common/units.h"

/* Writes text from outside so that it stays text, in an element or in a quoted attribute. */
void ft_html_text(FILE *stream, const char *text);

/* The same inside an element, which may have attributes: ft_html_element(stream, "p", text). */
void ft_html_element(FILE *stream, const char *tag, const char *text);

/* Opens a table. '|' separates the titles, and one that starts with '<' is set flush left. */
void ft_html_table_begin(FILE *stream, const char *titles);
void ft_html_figure_cell(FILE *stream, ft_formatted figure);
void ft_html_name_cell(FILE *stream, const char *name, const char *location);

/* Closes it, and says how many of its rows were left out, and which CSV table has them. */
void ft_html_table_end(FILE *stream, size_t shown, size_t total, const char *csv_table);

/* "3" or "4-7": the ranks of a row. */
ft_formatted ft_html_row_name(const ft_rank_rows *rows, uint32_t row);

/* The four activities with their colours. */
void ft_html_activity_legend(FILE *stream);

void ft_html_rank_bars(FILE *stream, const ft_summary *summary);
int ft_html_timeline(FILE *stream, const ft_selection *selection, ft_error *error);
int ft_html_functions(FILE *stream, const ft_summary *summary, ft_error *error);
int ft_html_matrix(FILE *stream, const ft_summary *summary, ft_error *error);
void ft_html_scaling(FILE *stream, const ft_page_scaling *scaling);
void ft_html_landscape(FILE *stream, const ft_page_landscape *landscape);

#endif
