#include "tui/screens/details.h"

#include <math.h>
#include <stdio.h>

#include "analyzer/browse/folds.h"

enum {
    MOST_LISTED_RANKS = 256
};

const char *tui_wait_phrase(ft_wait_kind kind)
{
    static const char *const PHRASES[FT_WAIT_KINDS] = {
        [FT_WAIT_LATE_SENDER] = "for a late sender",
        [FT_WAIT_LATE_RECEIVER] = "for a late receiver",
        [FT_WAIT_COLLECTIVE] = "at a collective",
        [FT_WAIT_IDLE] = "with no fragment to run",
        [FT_WAIT_OTHER] = "for no known partner",
    };
    return PHRASES[kind];
}

ft_formatted tui_format_counter(double value)
{
    static const char *const PREFIXES[] = {"", " k", " M", " G", " T", " P", " E"};
    ft_formatted text = {"n/a"};
    size_t prefix = 0;
    for (; value >= 999.5 && prefix + 1 < FT_COUNT_OF(PREFIXES); prefix++) {
        value /= 1000;
    }
    if (!isnan(value)) {
        snprintf(text.text, sizeof text.text, "%.3g%s", value, PREFIXES[prefix]);
    }
    return text;
}

static void add_time(tui_sheet *sheet, const char *label, double time_s)
{
    tui_sheet_add(sheet, label, "%s", ft_format_duration(time_s).text);
}

static void add_text(tui_sheet *sheet, const char *label, const char *text)
{
    if (*text) {
        tui_sheet_add(sheet, label, "%s", text);
    }
}

void tui_show_verdict(tui_session *session)
{
    const ft_summary *summary = tui_summary(session);
    const ft_verdict *verdict = &summary->verdict;
    tui_sheet *sheet = &session->sheet;
    tui_sheet_open(sheet, "Verdict");
    add_text(sheet, "", verdict->headline);
    for (size_t i = 0; i < verdict->finding_count; i++) {
        add_text(sheet, "·", verdict->findings[i]);
    }
    for (size_t i = 0; i < summary->note_count; i++) {
        add_text(sheet, "!", summary->notes[i]);
    }
    tui_sheet_heading(sheet, "Next");
    add_text(sheet, "", verdict->next_command);
    add_text(sheet, "", verdict->next_reason);

    tui_sheet_heading(sheet, "Run");
    add_text(sheet, "Source", summary->source);
    add_time(sheet, "Elapsed", summary->elapsed_s);
    tui_sheet_add(
        sheet, "Work", "%s in %s fragments and %s steps", ft_format_duration(summary->work_s).text,
        ft_format_count(summary->fragments).text, ft_format_count(summary->total_steps).text);
    add_time(sheet, "Recoverable", summary->recoverable_s);
    if (summary->has_graph) {
        add_time(sheet, "Critical path", summary->critical_path_s);
        add_text(sheet, "Migrations", ft_format_count(summary->migrations).text);
    }
    if (summary->setting_count > 0) {
        tui_sheet_heading(sheet, "Settings");
    }
    for (size_t i = 0; i < summary->setting_count; i++) {
        add_text(sheet, summary->settings[i].key, summary->settings[i].value);
    }
}

static void add_calls(tui_sheet *sheet, const ft_summary_rank *rank)
{
    if (rank->call_count > 0) {
        tui_sheet_heading(sheet, "MPI calls");
    }
    for (size_t i = 0; i < rank->call_count; i++) {
        const ft_summary_call *call = &rank->calls[i];
        tui_sheet_add(sheet, call->name, "%9s %12s × %9s sent",
                      ft_format_duration(call->time_s).text, ft_format_count(call->count).text,
                      ft_format_bytes((double)call->sent_bytes).text);
    }
}

void tui_show_rank(tui_session *session, uint32_t index)
{
    const ft_summary_rank *rank = &tui_summary(session)->ranks[index];
    tui_sheet *sheet = &session->sheet;
    tui_sheet_open(sheet, "Rank %u", index);
    add_text(sheet, "Host", rank->host);
    add_text(sheet, "CPUs", rank->binding);
    if (rank->width > 1) {
        tui_sheet_add(sheet, "Threads", "%u; its times are per thread", rank->width);
    }
    if (!rank->finished && *rank->last_call) {
        tui_sheet_add(sheet, "Last seen", "%s %s, called by %s at %s",
                      rank->in_call ? "in" : "after", rank->last_call, rank->last_function,
                      rank->last_location);
    }
    add_time(sheet, "Useful", rank->useful_s);
    add_time(sheet, "Waiting", rank->waiting_s);
    for (ft_wait_kind kind = 0; kind < FT_WAIT_KINDS; kind++) {
        if (rank->waiting_by_kind_s[kind] > 0) {
            tui_sheet_add(sheet, " ", "  %s %s",
                          ft_format_duration(rank->waiting_by_kind_s[kind]).text,
                          tui_wait_phrase(kind));
        }
    }
    add_time(sheet, "Transfer", rank->transfer_s);
    add_time(sheet, "Overhead", rank->overhead_s);
    add_time(sheet, "Made others wait", rank->caused_wait_s);
    add_calls(sheet, rank);
}

static void add_group_ranks(tui_sheet *sheet, const ft_summary *summary,
                            const ft_summary_group *group)
{
    tui_sheet_heading(sheet, "By rank");
    for (size_t i = 0; i < FT_MIN(group->share_count, MOST_LISTED_RANKS); i++) {
        const ft_summary_share *share = &group->shares[i];
        char label[16];
        snprintf(label, sizeof label, "%u", share->rank);
        tui_sheet_add(sheet, label, "%9s in %s fragments", ft_format_duration(share->total_s).text,
                      ft_format_count(share->count).text);
        for (size_t counter = 0; share->counters && counter < summary->counter_count; counter++) {
            tui_sheet_add(sheet, " ", "%9s %s", tui_format_counter(share->counters[counter]).text,
                          summary->counters[counter].name);
        }
        if (!isnan(share->ipc)) {
            tui_sheet_add(sheet, " ", "%9.2f instructions a cycle", share->ipc);
        }
    }
    if (group->share_count > MOST_LISTED_RANKS) {
        tui_sheet_add(sheet, "", "and %zu more ranks", group->share_count - MOST_LISTED_RANKS);
    }
}

static void link_to_heaviest(tui_session *session, const ft_summary_group *group)
{
    const ft_browser *browser = tui_browser(session);
    ft_rank_rows all = ft_rank_rows_fit(browser->run->ranks, 1);
    const ft_summary_share *heaviest = ft_fold_group_bar(group, &all, 0).heaviest;
    ft_stretch stretch;
    if (heaviest &&
        tui_check(session, ft_stretch_longest(browser, heaviest->rank, 0, INT64_MAX, group,
                                              &stretch, &session->error)) &&
        stretch.found) {
        tui_link(session, "see a long one on the timeline", tui_spot_of_stretch(&stretch));
    }
}

void tui_show_group(tui_session *session, const ft_summary_group *group)
{
    const ft_summary *summary = tui_summary(session);
    tui_sheet *sheet = &session->sheet;
    tui_sheet_open(sheet, "Group");
    add_text(sheet, "Name", group->name);
    add_text(sheet, "Code", group->location);
    add_text(sheet, "Fragments", ft_format_count(group->count).text);
    add_time(sheet, "Total", group->total_s);
    if (group->self_s < group->total_s) {
        add_time(sheet, "Without inner regions", group->self_s);
    }
    tui_sheet_add(sheet, "Weight", "%s ± %s, from %s to %s", ft_format_duration(group->mean_s).text,
                  ft_format_duration(group->deviation_s).text,
                  ft_format_duration(group->shortest_s).text,
                  ft_format_duration(group->longest_s).text);
    tui_sheet_add(sheet, "Uneven", "its heaviest rank is %s above the mean",
                  ft_format_percent(group->imbalance).text);
    tui_sheet_add(sheet, "Made others wait", "%s, which is %s of all waiting with a cause",
                  ft_format_duration(group->caused_wait_s).text,
                  ft_format_percent(group->imbalance_share).text);
    for (size_t i = 0; i < summary->counter_count; i++) {
        const ft_summary_counter *counter = &summary->counters[i];
        tui_sheet_add(sheet, counter->name, "%s%s%s",
                      tui_format_counter(group->counters ? group->counters[i] : NAN).text,
                      *counter->unavailable ? ": " : "", counter->unavailable);
    }
    add_group_ranks(sheet, summary, group);
    link_to_heaviest(session, group);
}
