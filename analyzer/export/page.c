/* The page's frame, verdict and tables. */
#include <string.h>

#include "analyzer/export/html.h"

enum {
    MOST_GROUPS = 15,
    MOST_CAUSES = 10
};

/* The colours are Okabe and Ito's, which stay apart under colour blindness. */
static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
    "<meta http-equiv=Content-Security-Policy "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name=viewport content='width=device-width, initial-scale=1'>\n<style>\n"
    ":root{color-scheme:light dark;--ink:#1b2430;--dim:#5d6877;--line:#dde2e8;--card:#f3f5f8}\n"
    "@media(prefers-color-scheme:dark){"
    ":root{--ink:#e4e8ee;--dim:#9aa5b4;--line:#39414d;--card:#20262f}}\n"
    "body{font:15px/1.5 system-ui,sans-serif;color:var(--ink);max-width:960px;margin:28px auto;"
    "padding:0 16px;overflow-wrap:anywhere}\n"
    "h1{font-size:23px;line-height:1.3;margin:6px 0 12px}\n"
    "h2{font-size:17px;margin:34px 0 8px;padding-bottom:4px;border-bottom:1px solid var(--line)}\n"
    "code{font:13px ui-monospace,monospace;background:var(--card);padding:2px 5px}\n"
    ".aside,small,th,dt,summary{color:var(--dim);font-size:13px}small,td b{display:block}\n"
    "dl{display:flex;flex-wrap:wrap;gap:8px}dd{margin:0;font-size:21px}\n"
    "dl div{flex:1;background:var(--card);padding:8px 12px;white-space:nowrap}\n"
    ".scroll{overflow-x:auto}table{border-collapse:collapse;width:100%;font-size:14px}\n"
    "td,th{padding:4px 8px;text-align:right;white-space:nowrap;"
    "border-bottom:1px solid var(--line)}\n"
    ".text{text-align:left;white-space:normal}.grid{width:auto}\n"
    ".grid td,.grid th{text-align:center;border:1px solid var(--line);min-width:64px}\n"
    ".dense td,.dense th{padding:0 2px;min-width:18px;font-size:11px}td b{font-size:11px}\n"
    ".heat{background:rgba(0,114,178,calc(var(--heat)*.65))}\n"
    ".slow{background:rgba(213,94,0,calc(var(--heat)*.65))}\n"
    ".legend span{margin-right:18px;font-size:13px}\n"
    ".legend i{display:inline-block;width:11px;height:11px;margin-right:5px}\n"
    ".a0{fill:#0072b2;background:#0072b2}.a1{fill:#e69f00;background:#e69f00}\n"
    ".a2{fill:#009e73;background:#009e73}.a3{fill:#cc79a7;background:#cc79a7}\n"
    "svg text{font-size:12px;fill:var(--dim)}.end{text-anchor:end}.middle{text-anchor:middle}\n"
    ".axis{stroke:var(--dim)}.rule{stroke:var(--line)}.critical{stroke:var(--ink);stroke-width:3}\n"
    ".curve{fill:none;stroke-width:2.5}.c0{stroke:#0072b2}\n"
    ".c1{stroke:#009e73;stroke-dasharray:9 4}.c2{stroke:#d55e00;stroke-dasharray:3 3}\n"
    ".c3{stroke:var(--dim);stroke-width:1}\n"
    ".flames{position:relative}.flames div{position:absolute;height:19px;box-sizing:border-box;"
    "font-size:12px;line-height:19px;text-indent:3px;white-space:nowrap;overflow:hidden;"
    "color:#000;border-right:1px solid var(--card)}\n"
    ".f0{background:#f0cd82}.f1{background:#e69f00}.f2{background:#c3c9d2}\n"
    "</style>\n";

static void write_figure(FILE *stream, const char *name, ft_formatted figure)
{
    fprintf(stream, "<div><dt>%s</dt><dd>%s</dd></div>\n", name, figure.text);
}

static void write_list(FILE *stream, char *const *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ft_html_element(stream, "li", items[i]);
    }
}

static void write_verdict(FILE *stream, const ft_summary *summary)
{
    const ft_verdict *verdict = &summary->verdict;
    fputs("<title>fragtune: ", stream);
    ft_html_text(stream, basename(summary->path));
    fprintf(stream, "</title></head><body>\n<p class=aside>fragtune &middot; %zu rank%s &middot; ",
            summary->rank_count, summary->rank_count == 1 ? "" : "s");
    ft_html_text(stream, summary->source);
    fputs(summary->windowed ? " &middot; a part of the run</p>\n" : "</p>\n", stream);
    ft_html_element(stream, "h1", verdict->headline);
    fputs("<ul>", stream);
    write_list(stream, verdict->findings, verdict->finding_count);
    write_list(stream, summary->notes, summary->note_count);
    fputs("</ul>\n<p>Next: ", stream);
    ft_html_element(stream, "code", verdict->next_command);
    ft_html_element(stream, "small", verdict->next_reason);
    fputs("</p>\n<dl>", stream);
    write_figure(stream, "Elapsed", ft_format_duration(summary->elapsed_s));
    write_figure(stream, "Parallel efficiency", ft_format_percent(summary->efficiency.parallel));
    write_figure(stream, "Load balance", ft_format_percent(summary->efficiency.load_balance));
    write_figure(stream, "Communication", ft_format_percent(summary->efficiency.communication));
    write_figure(stream, "Recoverable", ft_format_duration(summary->recoverable_s));
    if (summary->coverage < 1) {
        write_figure(stream, "Held in detail", ft_format_percent(summary->coverage));
    }
    if (summary->has_graph) {
        write_figure(stream, "Critical path", ft_format_duration(summary->critical_path_s));
        write_figure(stream, "Migrations", ft_format_count(summary->migrations));
    }
    fputs("</dl>\n", stream);
}

static void write_causes(FILE *stream, const ft_summary *summary)
{
    size_t shown = FT_MIN(summary->cause_count, MOST_CAUSES);
    while (shown > 1 && summary->causes[shown - 1].wait_s < summary->causes[0].wait_s / 1000) {
        shown--;
    }
    if (shown == 0) {
        return;
    }
    fputs("<h2>Who made others wait</h2>\n", stream);
    ft_html_table_begin(stream, "Rank|<Running|Others waited");
    for (size_t i = 0; i < shown; i++) {
        const ft_summary_cause *cause = &summary->causes[i];
        fprintf(stream, "<tr><td>%u</td>", cause->rank);
        ft_html_name_cell(stream, cause->group_name, cause->group ? cause->group->location : "");
        ft_html_figure_cell(stream, ft_format_duration(cause->wait_s));
        fputs("</tr>\n", stream);
    }
    ft_html_table_end(stream, shown, summary->cause_count, "causes");
}

static void write_groups(FILE *stream, const ft_summary *summary)
{
    size_t shown = FT_MIN(summary->group_count, MOST_GROUPS);
    fputs("<h2>Groups</h2>\n", stream);
    ft_html_table_begin(stream, "<Group|Count|Total|Weight|Spread|Imbalance|Share of waiting");
    for (size_t i = 0; i < shown; i++) {
        const ft_summary_group *group = &summary->groups[i];
        fputs("<tr>", stream);
        ft_html_name_cell(stream, group->name, group->location);
        ft_html_figure_cell(stream, ft_format_count(group->count));
        ft_html_figure_cell(stream, ft_format_duration(group->total_s));
        ft_html_figure_cell(stream, ft_format_duration(group->mean_s));
        ft_html_figure_cell(stream, ft_format_duration(group->deviation_s));
        ft_html_figure_cell(stream, ft_format_percent(group->imbalance));
        ft_html_figure_cell(stream, ft_format_percent(group->imbalance_share));
        fputs("</tr>\n", stream);
    }
    ft_html_table_end(stream, shown, summary->group_count, "groups");
}

int ft_export_html(FILE *stream, const ft_selection *selection, const ft_page_forecasts *forecasts,
                   ft_error *error)
{
    const ft_summary *summary = &selection->summary;
    fputs(HEAD, stream);
    write_verdict(stream, summary);
    fputs("<h2>Ranks</h2>\n", stream);
    ft_html_rank_bars(stream, summary);
    fputs("<h2>Timeline</h2>\n", stream);
    if (ft_html_timeline(stream, selection, error) != 0) {
        return -1;
    }
    if (ft_html_functions(stream, summary, error) != 0) {
        return -1;
    }
    write_causes(stream, summary);
    write_groups(stream, summary);
    fputs("<h2>Transfers</h2>\n", stream);
    if (ft_html_matrix(stream, summary, error) != 0) {
        return -1;
    }
    if (forecasts) {
        fputs("<h2>Scaling</h2>\n", stream);
        ft_html_scaling(stream, &forecasts->scaling);
        fputs("<h2>Tuning</h2>\n", stream);
        ft_html_landscape(stream, &forecasts->landscape);
    }
    fputs("</body></html>\n", stream);
    return 0;
}
