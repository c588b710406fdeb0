#include "analyzer/metrics/parts.h"

#include "common/clock.h"
#include "common/units.h"

#include <math.h>
#include <string.h>

const char *const ft_pattern_names[] = {"balanced", "steady", "moving"};

static int set_window(const ft_profile *profile, const ft_window *window, ft_summary *summary,
                      ft_error *error)
{
    double end_s = ft_seconds(ft_profile_describe(profile)->elapsed_ns);
    summary->window = (ft_window){0, end_s};
    if (window) {
        if (!(window->from_s >= 0 && window->from_s < window->to_s)) {
            return ft_fail(error, "the start of the window must lie before its end");
        }
        if (window->from_s > 0 && window->from_s >= end_s) {
            return ft_fail(error, "%s: the run ends at %s, so nothing lies after %s",
                           ft_profile_path(profile), ft_format_duration(end_s).text,
                           ft_format_duration(window->from_s).text);
        }
        summary->window = (ft_window){window->from_s, FT_MIN(window->to_s, end_s)};
    }
    summary->windowed = summary->window.from_s > 0 || summary->window.to_s < end_s;
    summary->elapsed_s = summary->window.to_s - summary->window.from_s;
    return 0;
}

static int describe_run(const ft_profile *profile, ft_summary *summary, ft_error *error)
{
    const ft_profile_run *run = ft_profile_describe(profile);
    summary->path = strdup(ft_profile_path(profile));
    summary->source = strdup(run->source);
    summary->kind = run->kind;
    summary->complete = run->complete;
    summary->has_graph = run->has_graph;
    summary->has_blocks = run->has_blocks;
    summary->has_calls = run->has_calls;
    summary->summarized_from_s =
        run->summarized_from_ns < 0 ? NAN : ft_seconds(run->summarized_from_ns);
    /* Past the size limit the graph is missing, and with it a part of the path. */
    summary->critical_path_s =
        run->has_graph && run->summarized_from_ns < 0 ? ft_seconds(run->critical_path_ns) : NAN;
    return summary->path && summary->source ? 0 : ft_fail_memory(error);
}

static int list_stretches(const ft_tally *tally, ft_summary *summary, ft_error *error)
{
    summary->stretches = calloc(tally->stretches.count + 1, sizeof *summary->stretches);
    if (!summary->stretches) {
        return ft_fail_memory(error);
    }
    for (; summary->stretch_count < tally->stretches.count; summary->stretch_count++) {
        const ft_detailed_span *stretch = &tally->stretches.items[summary->stretch_count];
        summary->stretches[summary->stretch_count] =
            (ft_window){ft_seconds(stretch->start_ns), ft_seconds(stretch->end_ns)};
    }
    summary->has_stretches = summary->stretch_count > 1;
    return 0;
}

static int compare_time_to_stretch(const void *time, const void *item)
{
    const ft_window *stretch = item;
    return *(const double *)time < stretch->from_s ? -1 : *(const double *)time >= stretch->to_s;
}

bool ft_summary_has_detail(const ft_summary *summary, double from_s, double to_s)
{
    if (!(to_s > summary->summarized_from_s)) {
        return true;
    }
    const ft_window *stretch = bsearch(&from_s, summary->stretches, summary->stretch_count,
                                       sizeof *stretch, compare_time_to_stretch);
    return stretch && to_s <= stretch->to_s;
}

int ft_summary_compute(const ft_profile *profile, const ft_window *window, ft_summary *summary,
                       ft_error *error)
{
    static int (*const parts[])(const ft_summary_job *) = {
        ft_summarize_facts, ft_summarize_groups,  ft_summarize_ranks, ft_summarize_functions,
        ft_summarize_roles, ft_summarize_balance, ft_summarize_usage, ft_summarize_verdict};
    *summary = (ft_summary){.slow_host = ""};
    if (set_window(profile, window, summary, error) != 0) {
        return -1;
    }
    ft_tally tally;
    ft_summary_job job = {profile, ft_profile_describe(profile), &tally, summary, error};
    int64_t to_ns = summary->windowed ? llround(summary->window.to_s * 1e9) : INT64_MAX;
    int result =
        ft_tally_read(profile, llround(summary->window.from_s * 1e9), to_ns, &tally, error);
    result = result == 0 ? describe_run(profile, summary, error) : result;
    if (result == 0) {
        summary->coverage = ft_tally_coverage(&tally, job.run->elapsed_ns);
        result = list_stretches(&tally, summary, error);
    }
    for (size_t part = 0; part < FT_COUNT_OF(parts) && result == 0; part++) {
        result = parts[part](&job);
    }
    ft_tally_free(&tally);
    if (result != 0) {
        ft_summary_free(summary);
    }
    return result;
}

static void free_groups(ft_summary *summary)
{
    for (size_t index = 0; index < summary->group_count; index++) {
        ft_summary_group *group = &summary->groups[index];
        for (size_t share = 0; share < group->share_count; share++) {
            free(group->shares[share].counters);
        }
        free(group->name);
        free(group->location);
        free(group->counters);
        free(group->shares);
    }
    free(summary->groups);
}

static void free_facts(ft_summary *summary)
{
    for (size_t index = 0; index < summary->site_count; index++) {
        free(summary->sites[index].call);
        free(summary->sites[index].function);
        free(summary->sites[index].location);
    }
    for (size_t index = 0; index < summary->counter_count; index++) {
        free(summary->counters[index].name);
        free(summary->counters[index].unavailable);
    }
    for (size_t index = 0; index < summary->decision_count; index++) {
        free(summary->decisions[index].reason);
    }
    for (size_t index = 0; index < summary->setting_count; index++) {
        free(summary->settings[index].key);
        free(summary->settings[index].value);
    }
    for (size_t index = 0; index < summary->note_count; index++) {
        free(summary->notes[index]);
    }
    free(summary->sites);
    free(summary->counters);
    free(summary->decisions);
    free(summary->settings);
    free(summary->notes);
}

static void free_functions(ft_summary *summary)
{
    for (size_t index = 0; index < summary->function_count; index++) {
        free(summary->functions[index].shares);
    }
    for (size_t index = 0; index < summary->fix_count; index++) {
        free(summary->fixes[index].function);
    }
    ft_stacks_free(&summary->stacks);
    free(summary->frame_times_s);
    free(summary->frame_waits_s);
    free(summary->functions);
    free(summary->culprits);
}

void ft_summary_free(ft_summary *summary)
{
    for (size_t index = 0; index < summary->rank_count; index++) {
        free(summary->ranks[index].host);
        free(summary->ranks[index].binding);
        free(summary->ranks[index].calls);
    }
    for (size_t index = 0; index < summary->verdict.finding_count; index++) {
        free(summary->verdict.findings[index]);
    }
    free_groups(summary);
    free_facts(summary);
    free_functions(summary);
    free(summary->verdict.headline);
    free(summary->verdict.next_command);
    free(summary->verdict.next_reason);
    free(summary->path);
    free(summary->source);
    free(summary->ranks);
    free(summary->stretches);
    free(summary->hosts);
    free(summary->causes);
    free(summary->traffic);
    free(summary->steps);
    free(summary->phases);
    *summary = (ft_summary){0};
}
