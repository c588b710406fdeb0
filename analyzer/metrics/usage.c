/* How the ranks used their cores and threads, and what the replay of their calls found. */
#include "analyzer/metrics/parts.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "common/clock.h"

static double optional_s(ft_query *row, int column)
{
    return ft_query_is_null(row, column) ? NAN : ft_seconds(ft_query_time(row, column));
}

static void read_usage(ft_query *row, void *context)
{
    ft_summary *summary = context;
    ft_summary_rank *rank = &summary->ranks[ft_query_index(row, 0, (uint32_t)summary->rank_count)];
    rank->blocked_s = fmin(optional_s(row, 1) / rank->width, rank->useful_s);
    rank->descheduled_s = fmin(optional_s(row, 2) / rank->width, rank->useful_s - rank->blocked_s);
    rank->cpu_s = rank->useful_s - rank->blocked_s - rank->descheduled_s;
    rank->team = (uint32_t)ft_query_integer(row, 3, 1, INT32_MAX);
    rank->file_s = optional_s(row, 4) / rank->width;
    rank->serial_s = optional_s(row, 5);
    rank->parallel_s = optional_s(row, 6);
}

static void read_fix(ft_query *row, void *context)
{
    ft_summary *summary = context;
    if (summary->fix_count < FT_MOST_SUMMARY_FIXES) {
        summary->fixes[summary->fix_count++] =
            (ft_summary_fix){ft_query_word(row, 0, ft_fix_kind_names, FT_FIX_KINDS),
                             ft_query_copy(row, 1), ft_seconds(ft_query_time(row, 2))};
    }
}

static double thread_efficiency(const ft_summary *summary)
{
    double work_s = 0;
    double paid_s = 0;
    for (const ft_summary_rank *rank = summary->ranks; rank < summary->ranks + summary->rank_count;
         rank++) {
        if (rank->team > 1 && rank->useful_s > 0) {
            work_s += rank->serial_s + rank->parallel_s;
            paid_s += rank->useful_s * rank->team;
        }
    }
    return paid_s > 0 && !isnan(work_s) ? fmin(work_s / paid_s, 1) : NAN;
}

static void part_communication(ft_summary *summary)
{
    summary->serialization_efficiency = summary->transfer_efficiency = NAN;
    for (const ft_summary_fix *fix = summary->fixes; fix < summary->fixes + summary->fix_count;
         fix++) {
        if (fix->kind == FT_FIX_NETWORK && summary->efficiency.communication > 0) {
            summary->transfer_efficiency =
                fmax(1 - fix->gain_s / summary->elapsed_s, summary->efficiency.communication);
            summary->serialization_efficiency =
                summary->efficiency.communication / summary->transfer_efficiency;
        }
    }
}

int ft_summarize_usage(const ft_summary_job *job)
{
    static const ft_query_table tables[] = {
        {"SELECT rank, blocked_ns, descheduled_ns, team, file_ns, serial_ns, parallel_ns FROM "
         "rank_usage",
         read_usage},
        {"SELECT kind, function, gain_ns FROM fixes ORDER BY gain_ns DESC", read_fix}};
    ft_summary *summary = job->summary;
    for (ft_summary_rank *rank = summary->ranks; rank < summary->ranks + summary->rank_count;
         rank++) {
        rank->cpu_s = rank->blocked_s = rank->descheduled_s = rank->file_s = NAN;
    }
    if (!summary->windowed &&
        ft_query_tables(job->profile, tables, FT_COUNT_OF(tables), summary, job->error) != 0) {
        return -1;
    }
    summary->thread_efficiency = thread_efficiency(summary);
    part_communication(summary);
    return 0;
}

const ft_summary_fix *ft_best_fix(const ft_summary *summary)
{
    const ft_summary_fix *best = NULL;
    for (const ft_summary_fix *fix = summary->fixes;
         fix < summary->fixes + summary->fix_count && fix->gain_s > 0.05 * summary->elapsed_s;
         fix++) {
        const bool is_easier = best && best->kind == FT_FIX_SPEEDUP &&
                               fix->kind == FT_FIX_BALANCE && 2 * fix->gain_s >= best->gain_s;
        const bool says_nothing =
            fix->kind == FT_FIX_NETWORK ||
            (fix->kind == FT_FIX_SPEEDUP && strcmp(fix->function, "main") == 0);
        best = (!best && !says_nothing) || is_easier ? fix : best;
    }
    return best;
}

const char *ft_describe_fix(ft_fix_kind kind, const char *function, char *text, size_t size)
{
    const char *work = function && function[0] ? function : "all of the work";
    if (kind == FT_FIX_NETWORK) {
        snprintf(text, size, "a network that takes no time");
    } else {
        snprintf(text, size, kind == FT_FIX_BALANCE ? "evening out %s" : "making %s twice as fast",
                 work);
    }
    return text;
}
