/* The efficiencies, per step and in all, and the pattern of the imbalance. */
#include "analyzer/metrics/parts.h"

#include "common/clock.h"
#include "common/names.h"

#include <math.h>
#include <string.h>

static const double BALANCED_FROM = 0.95;
/* The imbalance is steady if whole-run totals show this much of it. */
static const double STEADY_SHARE = 0.6;
/* It follows a host if hosts explain this much of the variance between ranks. */
static const double HOST_SHARE = 0.8;

/* Ranks can overlap neighbouring steps, so the largest loads can add up to more than the time that
 * passed. That much of the imbalance cost nothing. */
static ft_efficiency efficiency_of(double mean_s, double max_s, double elapsed_s)
{
    if (!(elapsed_s > 0)) {
        return (ft_efficiency){NAN, NAN, NAN};
    }
    max_s = fmin(fmax(max_s, mean_s), elapsed_s);
    double load_balance = max_s > 0 ? fmin(mean_s / max_s, 1) : 1;
    return (ft_efficiency){load_balance * max_s / elapsed_s, load_balance, max_s / elapsed_s};
}

static ft_summary_span *list_spans(const ft_series *series)
{
    ft_summary_span *spans = calloc(series->loads.count + 1, sizeof *spans);
    double previous_end_s = 0;
    for (size_t index = 0; spans && index < series->loads.count; index++) {
        const ft_load *load = &series->loads.items[index];
        ft_summary_span *span = &spans[index];
        *span = (ft_summary_span){.id = load->first,
                                  .count = load->count,
                                  .start_s = ft_seconds(load->start_ns),
                                  .end_s = ft_seconds(load->end_ns),
                                  .work_s = ft_total_seconds(load->work_ns),
                                  .mean_s = load->mean_ns / 1e9,
                                  .max_s = load->max_ns / 1e9,
                                  .heaviest_rank = load->heaviest_rank};
        span->imbalance = span->mean_s > 0 ? fmax(span->max_s / span->mean_s - 1, 0) : 0;
        double length_s = span->end_s - fmax(span->start_s, previous_end_s);
        span->efficiency = efficiency_of(span->mean_s, span->max_s, fmax(length_s, span->max_s));
        previous_end_s = span->end_s;
    }
    return spans;
}

static int label_phases(const ft_summary_job *job)
{
    ft_query query = ft_query_begin(job->profile, "SELECT label FROM phases WHERE id = ?1");
    for (size_t index = 0; index < job->summary->phase_count; index++) {
        ft_summary_span *phase = &job->summary->phases[index];
        ft_query_bind(&query, 1, phase->id);
        if (ft_query_next(&query)) {
            phase->id = (int64_t)ft_query_bits(&query, 0);
        }
    }
    return ft_query_end(&query, job->error);
}

static int list_hosts(ft_summary *summary, uint32_t *host_of)
{
    ft_names names = {0};
    summary->hosts = calloc(summary->rank_count, sizeof *summary->hosts);
    int result = summary->hosts ? 0 : -1;
    for (size_t index = 0; index < summary->rank_count && result == 0; index++) {
        const ft_summary_rank *rank = &summary->ranks[index];
        if (rank->threads > 0 &&
            (result = ft_names_intern(&names, rank->host, &host_of[index])) == 0) {
            ft_summary_host *host = &summary->hosts[host_of[index]];
            host->name = rank->host;
            host->ranks++;
            host->mean_useful_s += (rank->useful_s - host->mean_useful_s) / host->ranks;
        }
    }
    summary->host_count = names.texts.count;
    ft_names_free(&names);
    return result;
}

/* A host with one rank cannot be told from that rank. */
static void find_slow_host(ft_summary *summary, const uint32_t *host_of, double mean_s)
{
    double between_s2 = 0;
    double all_s2 = 0;
    for (size_t index = 0; index < summary->rank_count; index++) {
        if (summary->ranks[index].threads > 0) {
            between_s2 += pow(summary->hosts[host_of[index]].mean_useful_s - mean_s, 2);
            all_s2 += pow(summary->ranks[index].useful_s - mean_s, 2);
        }
    }
    const ft_summary_host *slowest = &summary->hosts[host_of[summary->heaviest_rank]];
    if (summary->pattern == FT_PATTERN_STEADY && slowest->ranks > 1 &&
        between_s2 > HOST_SHARE * all_s2) {
        summary->slow_host = slowest->name;
    }
}

static double detailed_load_balance(const ft_summary *summary)
{
    double mean_s = 0;
    double max_s = 0;
    for (size_t step = 0;
         step < summary->step_count && summary->steps[step].end_s <= summary->summarized_from_s;
         step++) {
        mean_s += summary->steps[step].mean_s;
        max_s += summary->steps[step].max_s;
    }
    return max_s > 0
               ? efficiency_of(mean_s, max_s, summary->summarized_from_s - summary->window.from_s)
                     .load_balance
               : NAN;
}

/* Different ranks can each be always late in their own part of the code. */
static double steady_in_groups_s(const ft_summary *summary)
{
    double steady_s = 0;
    for (const ft_summary_cause *cause = summary->causes;
         cause < summary->causes + summary->cause_count; cause++) {
        const ft_summary_group *group = cause->group;
        for (size_t index = 0; group && group->share_count > 1 && index < group->share_count;
             index++) {
            const double excess_s =
                group->shares[index].self_s - group->self_s / (double)group->share_count;
            const double lead_s = excess_s / summary->ranks[cause->rank].width;
            const double lost_s = cause->wait_s / (double)summary->rank_count;
            /* A lead that far exceeds its cost is made up elsewhere: the ranks cut their work
             * otherwise. */
            if (group->shares[index].rank == cause->rank && lead_s > 0 && lead_s < 1.5 * lost_s) {
                steady_s += fmin(lead_s, lost_s);
            }
        }
    }
    return steady_s;
}

/* Gives the ranks' mean useful time. */
static double judge_balance(ft_summary *summary, uint32_t traced_ranks)
{
    double mean_s = 0;
    for (uint32_t rank = 0; rank < summary->rank_count; rank++) {
        mean_s += summary->ranks[rank].useful_s / FT_MAX(traced_ranks, 1);
        if (summary->ranks[rank].useful_s > summary->ranks[summary->heaviest_rank].useful_s) {
            summary->heaviest_rank = rank;
        }
    }
    double max_s = 0;
    for (size_t step = 0; step < summary->step_count; step++) {
        max_s += summary->steps[step].max_s;
        summary->total_steps += summary->steps[step].count;
    }
    summary->efficiency = efficiency_of(mean_s, max_s, summary->elapsed_s);
    summary->detailed_load_balance = detailed_load_balance(summary);
    summary->recoverable_s = fmax(fmin(max_s, summary->elapsed_s) - mean_s, 0);
    if (summary->efficiency.load_balance < BALANCED_FROM) {
        double steady_s = fmax(summary->ranks[summary->heaviest_rank].useful_s - mean_s,
                               summary->kind == FT_PROGRAM_PLAIN ? steady_in_groups_s(summary) : 0);
        summary->pattern = steady_s >= STEADY_SHARE * summary->recoverable_s ? FT_PATTERN_STEADY
                                                                             : FT_PATTERN_MOVING;
    }
    return mean_s;
}

/* A phase's load holds the regions of threads that only annotate, so it can exceed the phase's
 * length. */
static void fit_phases(ft_summary *summary)
{
    for (ft_summary_span *phase = summary->phases; phase < summary->phases + summary->phase_count;
         phase++) {
        double length_s = phase->end_s - phase->start_s;
        if (phase->max_s > length_s && length_s > 0) {
            phase->mean_s *= length_s / phase->max_s;
            phase->max_s = length_s;
        }
    }
}

int ft_summarize_balance(const ft_summary_job *job)
{
    ft_summary *summary = job->summary;
    summary->has_phases = job->run->phases > 0;
    const ft_series *phases = summary->has_phases ? &job->tally->phases : &job->tally->steps;
    summary->steps = list_spans(&job->tally->steps);
    summary->phases = list_spans(phases);
    uint32_t *host_of = calloc(summary->rank_count, sizeof *host_of);
    if (!summary->steps || !summary->phases || !host_of || list_hosts(summary, host_of) != 0) {
        free(host_of);
        return ft_fail_memory(job->error);
    }
    summary->step_count = job->tally->steps.loads.count;
    summary->phase_count = phases->loads.count;
    find_slow_host(summary, host_of, judge_balance(summary, job->tally->traced_ranks));
    free(host_of);
    for (size_t index = 0; index < job->tally->gap_steps.count; index++) {
        const ft_gap_step *gap = &job->tally->gap_steps.items[index];
        summary->recoverable_error_s += gap->error_ns / 1e9 * ft_share_in_window(job->tally, gap);
    }
    if (summary->coverage < 1 && job->tally->gap_steps.count == 0) {
        summary->recoverable_error_s = (1 - summary->efficiency.communication) * summary->elapsed_s;
    }
    if (summary->missing_ranks > 0) { /* any of them may be the heaviest */
        summary->efficiency.load_balance = summary->efficiency.communication =
            summary->recoverable_s = NAN;
    }
    if (!summary->has_phases) {
        return 0;
    }
    fit_phases(summary);
    return label_phases(job);
}
