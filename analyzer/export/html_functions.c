/* The page's flame graphs, and its table of functions. */
#include "analyzer/export/flames.h"
#include "analyzer/export/html.h"

enum {
    MOST_FUNCTIONS = 15,
    LEVEL_HEIGHT = 20
};

/* Narrower flames could not be seen or pointed at. */
static const double LEAST_SHARE = 0.002;

static void write_flame(FILE *stream, const ft_stacks *stacks, const ft_flame *flame, double all_s,
                        uint32_t levels)
{
    const ft_stack_function *function = &stacks->functions[flame->function];
    fprintf(stream, "<div class=f%d style='left:%.2f%%;width:%.2f%%;top:%upx' title='%s (%s): ",
            function->is_system ? 2 : flame->self_s > flame->total_s / 2,
            100 * flame->start_s / all_s, 100 * flame->total_s / all_s,
            (levels - 1 - flame->depth) * LEVEL_HEIGHT, ft_format_duration(flame->total_s).text,
            ft_format_percent(flame->total_s / all_s).text);
    ft_html_text(stream, function->name);
    fputs("'>", stream);
    ft_html_text(stream, function->name);
    fputs("</div>\n", stream);
}

static int write_flame_graph(FILE *stream, const ft_stacks *stacks, const double *weights_s,
                             const char *title, const char *meaning, ft_error *error)
{
    ft_flames flames;
    const int status = ft_flames_build(&flames, stacks, weights_s, error);
    double all_s = 0;
    for (size_t index = 0; status == 0 && index < flames.count; index++) {
        all_s += flames.items[index].self_s;
    }
    uint32_t levels = 0;
    for (size_t index = 0; all_s > 0 && index < flames.count; index++) {
        if (flames.items[index].total_s >= LEAST_SHARE * all_s) {
            levels = FT_MAX(levels, flames.items[index].depth + 1);
        }
    }
    if (levels > 0) {
        fprintf(stream,
                "<h2>%s</h2>\n<div class=flames role=img aria-label='flame graph' "
                "style='height:%upx'>\n",
                title, levels * LEVEL_HEIGHT);
        for (size_t index = 0; index < flames.count; index++) {
            if (flames.items[index].total_s >= LEAST_SHARE * all_s) {
                write_flame(stream, stacks, &flames.items[index], all_s, levels);
            }
        }
        fprintf(stream,
                "</div>\n<p class=aside>A flame graph: each function stands on its caller, and its "
                "width is %s, of %s over all ranks. Point at one for its figures.</p>\n",
                meaning, ft_format_duration(all_s).text);
    }
    ft_keyed_free(&flames);
    return status;
}

static void write_table(FILE *stream, const ft_summary *summary)
{
    size_t shown = 0;
    ft_html_table_begin(stream, "<Function|Own, per rank|With its calls|Critical|Others waited");
    for (; shown < FT_MIN(summary->function_count, MOST_FUNCTIONS) &&
           summary->functions[shown].self_s > 0;
         shown++) {
        const ft_summary_function *function = &summary->functions[shown];
        fputs("<tr>", stream);
        ft_html_name_cell(stream, function->name, function->location);
        ft_html_figure_cell(stream,
                            ft_format_duration(function->self_s / (double)summary->rank_count));
        ft_html_figure_cell(stream,
                            ft_format_duration(function->total_s / (double)summary->rank_count));
        ft_html_figure_cell(stream, ft_format_duration(function->critical_s));
        ft_html_figure_cell(stream, ft_format_duration(function->caused_wait_s));
        fputs("</tr>\n", stream);
    }
    ft_html_table_end(stream, shown, summary->function_count, "functions");
}

int ft_html_functions(FILE *stream, const ft_summary *summary, ft_error *error)
{
    if (summary->function_count == 0) {
        return 0;
    }
    if (write_flame_graph(stream, &summary->stacks, summary->frame_waits_s,
                          "What the others waited for", "the waiting that it caused", error) != 0 ||
        write_flame_graph(stream, &summary->stacks, summary->frame_times_s, "Functions",
                          "its time outside MPI", error) != 0) {
        return -1;
    }
    write_table(stream, summary);
    return 0;
}
