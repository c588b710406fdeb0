/* The tables of the text report that come from samples. */
#include "analyzer/report/page.h"

#include <math.h>

#include "common/array.h"

static void fill_culprit(const ft_page *page, size_t row, ft_line *line)
{
    const ft_summary *summary = page->summary;
    const ft_summary_culprit *culprit = &summary->culprits[row];
    uint32_t path[FT_MOST_STACK_DEPTH];
    const size_t depth = ft_stack_path(&summary->stacks, culprit->frame, path);
    if (page->all_rows || culprit->wait_s >= 0.01 * summary->culprits[0].wait_s) {
        ft_line_time(line, culprit->wait_s);
        ft_line_add(line, "%u", culprit->rank);
        ft_line_add(line, "%s%s%s", summary->stacks.functions[culprit->function].name,
                    depth > 1 ? ", from " : "",
                    depth > 1 ? summary->stacks.functions[path[depth - 2]].name : "");
    }
}

static void fill_function(const ft_page *page, size_t row, ft_line *line)
{
    const ft_summary_function *function = &page->summary->functions[row];
    const ft_function_share *most = function->shares;
    for (const ft_function_share *share = most; share < function->shares + function->share_count;
         share++) {
        most = share->self_s > most->self_s ? share : most;
    }
    const double ranks = (double)page->summary->rank_count;
    if (function->self_s > 0 ||
        (page->all_rows && !page->summary->stacks.functions[function->id].is_system)) {
        ft_line_time(line, function->self_s / ranks);
        ft_line_time(line, function->total_s / ranks);
        ft_line_time(line, most->self_s);
        ft_line_add(line, "%u", most->rank);
        ft_line_time(line, function->critical_s);
        ft_line_add(line, "%s  [%s]", function->name, function->location);
    }
}

static void fill_usage(const ft_page *page, size_t row, ft_line *line)
{
    const ft_summary_rank *rank = &page->summary->ranks[row];
    if (page->all_rows ? !isnan(rank->cpu_s) : rank->cpu_s < 0.95 * rank->useful_s) {
        ft_line_add(line, "%zu", row);
        ft_line_time(line, rank->cpu_s);
        ft_line_time(line, rank->blocked_s);
        ft_line_time(line, rank->descheduled_s);
    }
}

static double score_usage(const ft_page *page, size_t row)
{
    return page->summary->ranks[row].useful_s - page->summary->ranks[row].cpu_s;
}

void ft_page_function_tables(const ft_page *page)
{
    const ft_summary *summary = page->summary;
    const ft_page_table tables[] = {
        {"Functions that cause waiting", "others waited|rank|<function", summary->culprit_count,
         .fill = fill_culprit},
        {"Functions, per rank", "own|with calls|most|on rank|critical|<function",
         summary->function_count, .fill = fill_function},
        {"Useful time without a CPU", "rank|computing|blocked|descheduled", summary->rank_count,
         .fill = fill_usage, .score = score_usage}};
    for (size_t index = 0; index < FT_COUNT_OF(tables); index++) {
        ft_page_draw(page, tables[index]);
    }
}
