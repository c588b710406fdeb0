/* Each rank's time and calls, and the traffic between ranks. */
#include "analyzer/metrics/parts.h"

#include <math.h>
#include <string.h>

static void set_times(ft_summary_rank *rank, const ft_rank_total *total)
{
    rank->threads = total->threads;
    rank->timed_threads = total->timed_threads;
    rank->width = total->width;
    rank->useful_s = ft_total_seconds(total->useful_ns) / total->width;
    rank->transfer_s = ft_total_seconds(total->transfer_ns) / total->width;
    rank->overhead_s = ft_total_seconds(total->overhead_ns) / total->width;
    for (int kind = 0; kind < FT_WAIT_KINDS; kind++) {
        rank->waiting_by_kind_s[kind] = ft_total_seconds(total->wait_ns[kind]) / total->width;
        rank->waiting_s += rank->waiting_by_kind_s[kind];
    }
}

static int compare_call_totals(const void *left_item, const void *right_item, void *context)
{
    const ft_summary *summary = context;
    const ft_call_total *left = left_item;
    const ft_call_total *right = right_item;
    return left->rank != right->rank
               ? FT_COMPARE(left->rank, right->rank)
               : strcmp(summary->sites[left->site].call, summary->sites[right->site].call);
}

static int compare_calls(const void *left_item, const void *right_item)
{
    const ft_summary_call *left = left_item;
    const ft_summary_call *right = right_item;
    return left->time_s != right->time_s ? FT_COMPARE(right->time_s, left->time_s)
                                         : strcmp(left->name, right->name);
}

/* `totals` are one rank's, by site; sites of one call are next to each other. */
static int list_calls(const ft_summary *summary, const ft_call_total *totals, size_t count)
{
    ft_summary_rank *rank = &summary->ranks[totals->rank];
    rank->calls = calloc(count, sizeof *rank->calls);
    if (!rank->calls) {
        return -1;
    }
    ft_summary_call *call = NULL;
    for (const ft_call_total *total = totals; total < totals + count; total++) {
        const char *name = summary->sites[total->site].call;
        if (!call || strcmp(call->name, name) != 0) {
            call = &rank->calls[rank->call_count++];
            call->name = name;
        }
        call->count += total->calls;
        call->sent_bytes += total->sent_bytes;
        call->time_s += ft_total_seconds(total->time_ns);
        rank->mpi_file_s += strncmp(name, "MPI_File_", strlen("MPI_File_")) == 0
                                ? ft_total_seconds(total->time_ns) / rank->width
                                : 0;
    }
    /* The rest was waiting for the other members of a collective call. */
    rank->mpi_file_s = fmin(rank->mpi_file_s, rank->transfer_s + rank->overhead_s);
    ft_sort(rank->calls, rank->call_count, sizeof *rank->calls, compare_calls);
    return 0;
}

static int compare_traffic(const void *left_item, const void *right_item)
{
    const ft_summary_traffic *left = left_item;
    const ft_summary_traffic *right = right_item;
    return FT_COMPARE(ft_pair_key(left->from, left->to), ft_pair_key(right->from, right->to));
}

static int list_traffic(ft_summary *summary, const ft_tally *tally)
{
    summary->traffic = calloc(tally->traffic.count + 1, sizeof *summary->traffic);
    if (!summary->traffic) {
        return -1;
    }
    for (size_t index = 0; index < tally->traffic.count; index++) {
        const ft_traffic_total *total = &tally->traffic.items[index];
        summary->traffic[summary->traffic_count++] =
            (ft_summary_traffic){total->from, total->to, total->messages, total->bytes};
    }
    ft_sort(summary->traffic, summary->traffic_count, sizeof *summary->traffic, compare_traffic);
    return 0;
}

int ft_summarize_ranks(const ft_summary_job *job)
{
    ft_summary *summary = job->summary;
    for (size_t rank = 0; rank < summary->rank_count; rank++) {
        set_times(&summary->ranks[rank], &job->tally->ranks[rank]);
        summary->migrations += job->tally->ranks[rank].migrations;
    }
    ft_call_total *totals = job->tally->calls.items;
    size_t count = job->tally->calls.count;
    if (count > 0) {
        qsort_r(totals, count, sizeof *totals, compare_call_totals, summary);
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && totals[end].rank == totals[first].rank) {
            end++;
        }
        if (list_calls(summary, &totals[first], end - first) != 0) {
            return ft_fail_memory(job->error);
        }
    }
    return list_traffic(summary, job->tally) == 0 ? 0 : ft_fail_memory(job->error);
}
