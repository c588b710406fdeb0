/* The head of the text report: the verdict, the next command and the main figures. */
#include "analyzer/report/report.h"

#include "analyzer/report/page.h"
#include "common/units.h"

#include <math.h>

static void draw_verdict(const ft_page *page)
{
    const ft_summary *summary = page->summary;
    ft_page_paragraph(page, "", summary->verdict.headline);
    for (size_t index = 0; index < summary->verdict.finding_count; index++) {
        ft_page_paragraph(page, "  - ", summary->verdict.findings[index]);
    }
    fputs("\nNext: ", page->stream);
    ft_page_text(page, summary->verdict.next_command);
    fprintf(page->stream, "\n      (%s)\n", summary->verdict.next_reason);
    fputs(summary->note_count > 0 ? "\n" : "", page->stream);
    for (size_t index = 0; index < summary->note_count; index++) {
        ft_page_paragraph(page, "Note: ", summary->notes[index]);
    }
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void draw_run(const ft_page *page)
{
    const ft_summary *summary = page->summary;
    FILE *stream = page->stream;
    fputs("\nRun         ", stream);
    ft_page_text(page, summary->source[0] ? summary->source : summary->path);
    fprintf(stream, "\n            %s rank%s", ft_format_count(summary->rank_count).text,
            plural(summary->rank_count));
    if (summary->kind != FT_PROGRAM_IMPORTED) {
        fprintf(stream, " on %zu host%s", summary->host_count, plural(summary->host_count));
    }
    fprintf(stream, ", %s, %s step%s", ft_format_duration(summary->elapsed_s).text,
            ft_format_count(summary->total_steps).text, plural(summary->total_steps));
    if (summary->windowed) {
        fprintf(stream, ", from %s to %s", ft_format_duration(summary->window.from_s).text,
                ft_format_duration(summary->window.to_s).text);
    }
    fprintf(stream, "\nWork        %s in %s fragment%s", ft_format_duration(summary->work_s).text,
            ft_format_count(summary->fragments).text, plural(summary->fragments));
    if (summary->has_graph || !isnan(summary->critical_path_s)) {
        fprintf(stream, ", critical path %s", ft_format_duration(summary->critical_path_s).text);
    }
    if (summary->kind == FT_PROGRAM_RUNTIME || summary->has_blocks) {
        fprintf(stream, ", %s migration%s", ft_format_count(summary->migrations).text,
                plural(summary->migrations));
    }
    fputc('\n', stream);
}

static void draw_efficiency(const ft_page *page)
{
    static const char *const kinds[FT_WAIT_KINDS] = {"late senders", "late receivers",
                                                     "collectives", "idle workers", "other"};
    const ft_summary *summary = page->summary;
    fprintf(page->stream, "Efficiency  %s parallel = %s load balance x %s communication\n",
            ft_format_percent(summary->efficiency.parallel).text,
            ft_format_percent(summary->efficiency.load_balance).text,
            ft_format_percent(summary->efficiency.communication).text);
    if (!isnan(summary->transfer_efficiency) && summary->rank_count > 1) {
        fprintf(page->stream, "            communication = %s serialization x %s transfer\n",
                ft_format_percent(summary->serialization_efficiency).text,
                ft_format_percent(summary->transfer_efficiency).text);
    }
    if (!isnan(summary->thread_efficiency)) {
        fprintf(page->stream, "            %s of OpenMP's threads\n",
                ft_format_percent(summary->thread_efficiency).text);
    }
    char waits[512] = "";
    size_t length = 0;
    for (int kind = 0; kind < FT_WAIT_KINDS; kind++) {
        double wait_s = 0;
        for (size_t rank = 0; rank < summary->rank_count; rank++) {
            wait_s += summary->ranks[rank].waiting_by_kind_s[kind] / (double)summary->rank_count;
        }
        if (wait_s > 0) {
            length += (size_t)snprintf(waits + length, sizeof waits - length, "%s%s %s",
                                       length > 0 ? ", " : "per rank: ", kinds[kind],
                                       ft_format_duration(wait_s).text);
        }
    }
    if (length > 0) {
        ft_page_paragraph(page, "Waiting     ", waits);
    }
}

static void draw_settings(const ft_page *page)
{
    const ft_summary *summary = page->summary;
    char settings[1024] = "";
    size_t length = 0;
    for (size_t index = 0; index < summary->setting_count && length < sizeof settings; index++) {
        length += (size_t)snprintf(settings + length, sizeof settings - length, "%s=%s ",
                                   summary->settings[index].key, summary->settings[index].value);
    }
    if (length > 0) {
        ft_page_paragraph(page, "Settings    ", settings);
    }
}

void ft_report_text(FILE *stream, const ft_summary *summary, bool all_rows)
{
    ft_page page = {stream, summary, all_rows};
    draw_verdict(&page);
    draw_run(&page);
    draw_efficiency(&page);
    draw_settings(&page);
    ft_page_tables(&page);
}
