/* Reads the totals of a trace's gaps, and the useful time in each window of one that lasts to the
 * end. */
#include "analyzer/merge/trace_input.h"

#include "common/bounds.h"
#include "common/clock.h"
#include "trace/state.h"

#include <string.h>

/* Whether a further thread was still at work when the detail ended. */
static bool is_active(const ft_rank_input *input, const ft_id_entry *lane)
{
    if (ft_id_map_find(&input->runtime.worker_of_lane, lane->key)) {
        return false; /* its worker stands for it */
    }
    return lane->key < FT_MAX_WORKERS ||
           (int64_t)lane->value > input->recording->ranks[input->rank].summed_from_ns - FT_NS_PER_S;
}

/* A window with more work than its threads have time shows that others have started since. */
static uint32_t start_lane(ft_rank_input *input, int64_t time_ns)
{
    uint32_t key = ft_thread_lane(FT_TRACE_MAX_THREADS + (uint32_t)input->lane_ends.count);
    ft_input_entry(input, key, time_ns, time_ns,
                   ft_recording_shape(input->recording, FT_ROLE_SUMMARY, FT_NONE, FT_NONE));
    return key;
}

/* The time is summed over the threads, so each gets an equal part. */
static void read_window(ft_rank_input *input, const ft_trace_record *record)
{
    ft_recording *recording = input->recording;
    FT_ARRAY(uint32_t) keys = {0};
    ft_recording_push(recording, &keys, 0);
    ft_id_entry lane;
    for (size_t cursor = 0; ft_id_map_next(&input->lane_ends, &cursor, &lane);) {
        if (is_active(input, &lane)) {
            ft_recording_push(recording, &keys, (uint32_t)lane.key);
        }
    }
    int64_t begin_ns = ft_input_time(input, record->begin_ns);
    int64_t end_ns = ft_input_time(input, record->end_ns);
    /* The first window also holds the start of computations that were under way. */
    bool is_first = begin_ns == recording->ranks[input->rank].summed_from_ns;
    while (!is_first && !recording->failed && keys.count < FT_STATE_THREADS &&
           record->total.time_ns / (int64_t)keys.count > end_ns - begin_ns) {
        uint32_t key = start_lane(input, begin_ns);
        ft_recording_push(recording, &keys, key);
    }
    uint32_t shape = ft_recording_shape(recording, FT_ROLE_SUMMARY, FT_NONE, FT_NONE);
    for (size_t index = 0; index < keys.count; index++) {
        uint32_t key = keys.items[index];
        if (is_first && (key < FT_MAX_WORKERS) && (key > 0 || input->runtime.is_waiting)) {
            /* It has been idle since its last fragment. */
            ft_input_entry(input, key, begin_ns, begin_ns,
                           ft_recording_shape(recording, FT_ROLE_MARK, FT_NONE, FT_NONE));
        }
        int64_t useful_ns = FT_MIN(record->total.time_ns / (int64_t)keys.count, end_ns - begin_ns);
        ft_input_entry(input, key, begin_ns + useful_ns, end_ns, shape);
    }
    ft_spill_free(&keys);
}

uint32_t ft_input_edge_site(ft_rank_input *input, ft_call call, uint32_t site)
{
    return call < FT_CALL_COUNT ? ft_input_call_site(input, call, site)
                                : ft_input_mark_site(input, "(mark)", site);
}

static uint32_t group_of(ft_rank_input *input, const ft_trace_total *total)
{
    ft_recording *recording = input->recording;
    if (total->kind == FT_TOTAL_FRAGMENT) {
        uint32_t from = ft_input_edge_site(input, total->from_call, total->from_site);
        return ft_recording_group_between(recording, from,
                                          ft_input_edge_site(input, total->call, total->to_site));
    }
    if (total->kind == FT_TOTAL_REGION && recording->kind == FT_PROGRAM_PLAIN) {
        recording->kind = FT_PROGRAM_ANNOTATED;
    } else if (total->kind == FT_TOTAL_KERNEL) {
        recording->kind = FT_PROGRAM_RUNTIME;
    }
    ft_group_kind kind = total->kind == FT_TOTAL_REGION ? FT_GROUP_REGION : FT_GROUP_KERNEL;
    /* A name is missing if the disk filled up before it was written. */
    const char *name = ft_input_name(input, total->name);
    return ft_recording_named_group(recording, kind, name[0] ? name : "(unnamed)");
}

void ft_input_total(ft_rank_input *input, const ft_trace_record *record)
{
    ft_recording *recording = input->recording;
    const ft_trace_total *total = &record->total;
    ft_late_total late = {total->kind,    input->rank,       (uint32_t)total->peer, total->count,
                          total->time_ns, total->sent_bytes, total->durations};
    switch (total->kind) {
    case FT_TOTAL_WINDOW:
        read_window(input, record);
        return;
    case FT_TOTAL_CALL:
        late.subject = ft_input_edge_site(input, total->call, 0);
        if (total->call == FT_MPI_Finalize) {
            recording->ranks[input->rank].last_site = late.subject;
            input->summed_finalize_ns = total->time_ns;
            late.time_ns = 0;
        }
        break;
    case FT_TOTAL_TRAFFIC:
    case FT_TOTAL_MIGRATED:
        break;
    case FT_TOTAL_FETCHED:
        late.bytes = total->received_bytes;
        break;
    default:
        late.subject = group_of(input, total);
        if (record->counters && input->counter_count == recording->counter_count) {
            ft_add_counts(recording, late.subject, input->rank, record->counted_ns,
                          record->counters);
        }
        break;
    }
    if (late.subject != FT_NONE) {
        ft_recording_push(recording, &recording->late_totals, late);
    }
}
