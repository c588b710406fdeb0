/* The tables of the text report. */
#include "analyzer/report/page.h"

#include "common/array.h"
#include "common/units.h"

#include <math.h>
#include <string.h>

static void add_group_name(ft_line *line, const ft_summary_group *group)
{
    ft_line_add(line, "%s%s%s%s", group->name, group->location[0] ? "  [" : "", group->location,
                group->location[0] ? "]" : "");
}

static void fill_cause(const ft_page *page, size_t row, ft_line *line)
{
    static const char *const kinds[FT_WAIT_KINDS] = {"late sender", "late receiver", "collective",
                                                     "idle", "other"};
    const ft_summary_cause *cause = &page->summary->causes[row];
    int main_kind = 0;
    for (int kind = 1; kind < FT_WAIT_KINDS; kind++) {
        main_kind =
            cause->wait_by_kind_s[kind] > cause->wait_by_kind_s[main_kind] ? kind : main_kind;
    }
    ft_line_time(line, cause->wait_s);
    ft_line_add(line, "%u", cause->rank);
    ft_line_add(line, "%s", kinds[main_kind]);
    if (cause->group) {
        add_group_name(line, cause->group);
    } else {
        ft_line_add(line, "%s", cause->group_name);
    }
}

static void fill_rank(const ft_page *page, size_t row, ft_line *line)
{
    enum {
        BAR_WIDTH = 10
    };
    const ft_summary_rank *rank = &page->summary->ranks[row];
    double share =
        page->summary->elapsed_s > 0 ? fmin(rank->useful_s / page->summary->elapsed_s, 1) : 0;
    double if_traced = rank->threads > 0 ? 0 : NAN;
    ft_line_add(line, "%zu", row);
    ft_line_time(line, rank->useful_s + if_traced);
    ft_line_add(line, "%.*s", BAR_WIDTH,
                &"##########.........."[BAR_WIDTH - lround(share * BAR_WIDTH)]);
    ft_line_time(line, rank->waiting_s + if_traced);
    ft_line_time(line, rank->transfer_s + if_traced);
    ft_line_time(line, rank->overhead_s + if_traced);
    ft_line_add(line, "%s", rank->host);
    ft_line_add(line, "%s", rank->binding);
}

/* The most and the least loaded ranks are the ones to see. */
static double score_rank(const ft_page *page, size_t row)
{
    const ft_summary *summary = page->summary;
    double mean_s = summary->efficiency.parallel * summary->elapsed_s;
    return row == summary->heaviest_rank ? INFINITY : fabs(summary->ranks[row].useful_s - mean_s);
}

static void fill_stop(const ft_page *page, size_t row, ft_line *line)
{
    const ft_summary_rank *rank = &page->summary->ranks[row];
    ft_line_add(line, "%zu", row);
    ft_line_add(line, "%s",
                rank->threads == 0 ? "no trace"
                : rank->finished   ? "finished"
                : rank->in_call    ? "inside"
                                   : "after");
    ft_line_add(line, "%s", rank->last_call);
    ft_line_time(line, rank->in_call_s);
    ft_line_add(line, rank->last_peer == FT_NONE ? "-" : "%u", rank->last_peer);
    ft_line_add(line, "%s%s%s", rank->last_function, rank->last_function[0] ? "  " : "",
                rank->last_location);
}

/* A rank that stopped elsewhere than the one before it is the likelier culprit. */
static double score_stop(const ft_page *page, size_t row)
{
    const ft_summary_rank *ranks = page->summary->ranks;
    return (row == 0 || ranks[row].last_call != ranks[row - 1].last_call) + !ranks[row].in_call;
}

static void fill_host(const ft_page *page, size_t row, ft_line *line)
{
    const ft_summary_host *host = &page->summary->hosts[row];
    ft_line_count(line, host->ranks);
    ft_line_time(line, host->mean_useful_s);
    ft_line_add(line, "%s", host->name);
}

static double score_host(const ft_page *page, size_t row)
{
    return page->summary->hosts[row].mean_useful_s;
}

static void fill_group(const ft_page *page, size_t row, ft_line *line)
{
    const ft_summary_group *group = &page->summary->groups[row];
    ft_line_time(line, group->total_s);
    ft_line_count(line, group->count);
    ft_line_time(line, group->mean_s);
    ft_line_time(line, group->deviation_s);
    ft_line_percent(line, group->imbalance);
    add_group_name(line, group);
}

static double score_group(const ft_page *page, size_t row)
{
    return page->summary->groups[row].total_s;
}

/* The groups whose weights were judged come first. */
static size_t judged_groups(const ft_summary *summary)
{
    size_t count = 0;
    while (summary->has_weight_errors && count < summary->group_count &&
           summary->groups[count].holds_fragments && summary->groups[count].total_s > 0) {
        count++;
    }
    return count;
}

static void add_weight_errors(ft_line *line, const ft_estimator_scores *scores, const char *name)
{
    for (int estimator = 0; estimator < FT_ESTIMATOR_LIMIT; estimator++) {
        ft_line_percent(line, scores->by_estimator[estimator].error);
    }
    ft_line_percent(line, scores->chosen.error);
    ft_line_percent(line, scores->hindsight.error);
    ft_line_add(line, "%s", name);
}

static void fill_weight_error(const ft_page *page, size_t row, ft_line *line)
{
    const ft_summary_group *group = &page->summary->groups[row];
    add_weight_errors(line, &group->weight_error, group->name);
}

static void fill_overall_weight_error(const ft_page *page, ft_line *line)
{
    add_weight_errors(line, &page->summary->weight_error, "(all)");
}

static void add_counts(const ft_summary *summary, const double *counters, double ipc, ft_line *line)
{
    for (size_t index = 0; index < FT_MIN(summary->counter_count, (size_t)FT_LINE_COLUMNS - 3);
         index++) {
        ft_line_add(line, "%s",
                    counters[index] < 9e18 ? ft_format_count((uint64_t)counters[index]).text
                                           : "n/a");
    }
    ft_line_add(line, isnan(ipc) ? "n/a" : "%.2f", ipc);
}

static void fill_group_counters(const ft_page *page, size_t row, ft_line *line)
{
    const ft_summary_group *group = &page->summary->groups[row];
    if (group->counters) {
        add_counts(page->summary, group->counters, group->ipc, line);
        ft_line_add(line, "%s", group->name);
    }
}

static void fill_rank_counters(const ft_page *page, size_t row, ft_line *line)
{
    const ft_summary_share *share = &page->summary->groups[0].shares[row];
    add_counts(page->summary, share->counters, share->ipc, line);
    ft_line_time(line, share->total_s);
    ft_line_add(line, "%u", share->rank);
}

static double score_share(const ft_page *page, size_t row)
{
    const ft_summary_group *group = &page->summary->groups[0];
    return fabs(group->shares[row].total_s - group->total_s / (double)group->share_count);
}

static void draw_counters(const ft_page *page)
{
    const ft_summary *summary = page->summary;
    if (summary->counter_count == 0 || summary->group_count == 0 || summary->windowed) {
        return;
    }
    char headings[1024];
    size_t length = 0;
    for (size_t index = 0; index < FT_MIN(summary->counter_count, (size_t)FT_LINE_COLUMNS - 3);
         index++) {
        length += (size_t)snprintf(headings + length, sizeof headings - length, "%.80s|",
                                   summary->counters[index].name);
    }
    snprintf(headings + length, sizeof headings - length, "IPC|<group");
    ft_page_draw(page, (ft_page_table){"Counters", headings, summary->group_count,
                                       .fill = fill_group_counters, .score = score_group});
    snprintf(headings + length, sizeof headings - length, "IPC|time|rank");
    ft_page_draw(page, (ft_page_table){"Counters of the first group, by rank", headings,
                                       summary->groups[0].share_count, .fill = fill_rank_counters,
                                       .score = score_share});
    for (size_t index = 0; index < summary->counter_count; index++) {
        const ft_summary_counter *counter = &summary->counters[index];
        char sentence[1024];
        snprintf(sentence, sizeof sentence, "%s is n/a: %s", counter->name, counter->unavailable);
        if (counter->unavailable[0]) {
            ft_page_paragraph(page, "  ", sentence);
        }
    }
}

static void fill_span(const ft_summary_span *span, ft_line *line)
{
    ft_line_add(line, span->count > 1 ? "%lld (+%llu)" : "%lld", (long long)span->id,
                (unsigned long long)span->count - 1);
    ft_line_add(line, "%s", ft_format_duration(span->start_s).text);
    ft_line_time(line, span->work_s);
    ft_line_percent(line, span->imbalance);
    ft_line_add(line, "%u", span->heaviest_rank);
    ft_line_time(line, fmax(span->max_s - span->mean_s, 0));
    ft_line_percent(line, span->efficiency.parallel);
}

static void fill_phase(const ft_page *page, size_t row, ft_line *line)
{
    fill_span(&page->summary->phases[row], line);
}

static double score_phase(const ft_page *page, size_t row)
{
    return page->summary->phases[row].max_s - page->summary->phases[row].mean_s;
}

/* The heaviest rank's calls stand for all: adding up the ranks would mostly show waiting. */
static void fill_call(const ft_page *page, size_t row, ft_line *line)
{
    const ft_summary_call *call = &page->summary->ranks[page->summary->heaviest_rank].calls[row];
    ft_line_add(line, "%s", call->name);
    ft_line_count(line, call->count);
    ft_line_time(line, call->time_s);
    ft_line_add(line, "%s",
                call->sent_bytes > 0 ? ft_format_bytes((double)call->sent_bytes).text : "-");
}

static void fill_traffic(const ft_page *page, size_t row, ft_line *line)
{
    const ft_summary_traffic *traffic = &page->summary->traffic[row];
    ft_line_add(line, "%u", traffic->from);
    ft_line_add(line, "%u", traffic->to);
    ft_line_count(line, traffic->messages);
    ft_line_add(line, "%s", ft_format_bytes((double)traffic->bytes).text);
}

static double score_traffic(const ft_page *page, size_t row)
{
    return (double)page->summary->traffic[row].bytes;
}

static void fill_decision(const ft_page *page, size_t row, ft_line *line)
{
    const ft_summary_decision *decision = &page->summary->decisions[row];
    ft_line_count(line, decision->count);
    ft_line_add(line, "%s", decision->moved ? "moved" : "refused");
    ft_line_add(line, "%s", decision->reason);
}

void ft_page_tables(const ft_page *page)
{
    const ft_summary *summary = page->summary;
    bool has_phases = summary->has_phases;
    const ft_page_table tables[] = {
        {"Where the ranks stopped", "rank|<state|<last call|for|peer|<called from",
         summary->complete ? 0 : summary->rank_count, .fill = fill_stop, .score = score_stop},
        {"Causes of waiting", "others waited|rank|<mostly as|<in", summary->cause_count,
         .fill = fill_cause},
        {"Ranks",
         summary->kind == FT_PROGRAM_IMPORTED
             ? "rank|useful|<|waiting|transfer|overhead"
             : "rank|useful|<|waiting|transfer|overhead|<host|<CPUs",
         summary->rank_count, .fill = fill_rank, .score = score_rank},
        {"Hosts", "ranks|mean useful|<host", summary->host_count > 1 ? summary->host_count : 0,
         .fill = fill_host, .score = score_host},
        {"Groups", "total|count|mean|spread|imbalance|<group", summary->group_count,
         .fill = fill_group, .score = score_group},
        {"Error of the weights, as a share of work",
         "mean|cost hint|previous phase|as chosen|mean in hindsight|<group", judged_groups(summary),
         .fill = fill_weight_error, .fill_total = fill_overall_weight_error},
        {has_phases ? "Phases" : "Steps",
         has_phases ? "phase|start|work|imbalance|heaviest|recoverable|efficiency"
                    : "step|start|work|imbalance|heaviest|recoverable|efficiency",
         summary->phase_count, .fill = fill_phase, .score = score_phase},
        {"The balancer's decisions", "count|<outcome|<reason", summary->decision_count,
         .fill = fill_decision},
        {"MPI calls of the heaviest rank", "<call|count|time|sent",
         summary->ranks[summary->heaviest_rank].call_count, .fill = fill_call},
        {"Traffic", "from|to|messages|bytes", summary->traffic_count, .fill = fill_traffic,
         .score = score_traffic},
    };
    for (size_t index = 0; index < FT_COUNT_OF(tables); index++) {
        ft_page_draw(page, tables[index]);
        if (index == 0) {
            ft_page_function_tables(page);
        }
    }
    draw_counters(page);
}
