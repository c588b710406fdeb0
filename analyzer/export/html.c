#include "analyzer/export/html.h"

#include <string.h>

#include "common/utf8.h"

void ft_html_text(FILE *stream, const char *text)
{
    char safe[4096];
    for (const char *next = ft_text_sanitize(safe, sizeof safe, text); *next; next++) {
        if (strchr("<>&\"'", *next)) {
            fprintf(stream, "&#%d;", *next);
        } else {
            fputc(*next, stream);
        }
    }
}

void ft_html_element(FILE *stream, const char *tag, const char *text)
{
    fprintf(stream, "<%s>", tag);
    ft_html_text(stream, text);
    fprintf(stream, "</%.*s>", (int)strcspn(tag, " "), tag);
}

void ft_html_table_begin(FILE *stream, const char *titles)
{
    fputs("<div class=scroll><table><tr>", stream);
    while (*titles) {
        bool is_text = *titles == '<';
        titles += is_text;
        int length = (int)strcspn(titles, "|");
        fprintf(stream, "<th%s>%.*s</th>", is_text ? " class=text" : "", length, titles);
        titles += length + (titles[length] != '\0');
    }
    fputs("</tr>\n", stream);
}

void ft_html_figure_cell(FILE *stream, ft_formatted figure)
{
    ft_html_element(stream, "td", figure.text);
}

void ft_html_name_cell(FILE *stream, const char *name, const char *location)
{
    fputs("<td class=text>", stream);
    ft_html_text(stream, name);
    ft_html_element(stream, "small", location);
    fputs("</td>", stream);
}

void ft_html_table_end(FILE *stream, size_t shown, size_t total, const char *csv_table)
{
    fputs("</table></div>\n", stream);
    if (shown < total) {
        fprintf(stream,
                "<p class=aside>The first %zu of %s; <code>export --to csv --table %s</code> "
                "gives all.</p>\n",
                shown, ft_format_count(total).text, csv_table);
    }
}

ft_formatted ft_html_row_name(const ft_rank_rows *rows, uint32_t row)
{
    ft_formatted name;
    uint32_t first = ft_row_first_rank(rows, row);
    uint32_t count = ft_row_rank_count(rows, row);
    if (count == 1) {
        snprintf(name.text, sizeof name.text, "%u", first);
    } else {
        snprintf(name.text, sizeof name.text, "%u-%u", first, first + count - 1);
    }
    return name;
}

void ft_html_activity_legend(FILE *stream)
{
    fputs("<p class=legend>", stream);
    for (ft_activity activity = 0; activity < FT_ACTIVITIES; activity++) {
        fprintf(stream, "<span><i class=a%d></i>%s</span>", activity, ft_activity_names[activity]);
    }
    fputs("</p>\n", stream);
}
