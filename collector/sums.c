#include "collector/sums.h"

#include <string.h>

#include "collector/output.h"
#include "common/hash.h"
#include "common/id_map.h"

static const int64_t FIRST_WINDOW_NS = 1000000;

static ft_id_map name_by_group;
static size_t group_count;

/* The state's own copies turn into zeros at any instant if its file is cut. */
static int64_t gap_begin_ns;
static int64_t window_ns;

void ft_sums_begin_gap(int64_t time_ns)
{
    memset(ft_state->sums.window_useful_ns, 0, sizeof ft_state->sums.window_useful_ns);
    ft_state->sums.window_ns = window_ns = FIRST_WINDOW_NS;
    ft_state->head.detail_end_ns = gap_begin_ns = time_ns;
}

void ft_sums_name_group(uint32_t group, const char *text)
{
    /* Without memory for it, the group's sums go unnamed. */
    (void)ft_id_map_put(&name_by_group, group, ft_define_name(text));
}

/* When the table is nearly full, new groups share one entry of their kind,
 * with no sites or name. */
static ft_state_group *find_group(ft_state_group_key key)
{
    const ft_state_group_key rest = {key.kind, 0, 0, 0, FT_CALL_COUNT, FT_CALL_COUNT};
    uint64_t hash =
        ft_hash_mix((uint64_t)key.from_site << 40 ^ (uint64_t)key.to_site << 20 ^ key.name);
    for (;; hash++) {
        ft_state_group *group = &ft_state->sums.groups[hash % FT_STATE_GROUPS];
        if (memcmp(&group->key, &key, sizeof key) == 0) {
            return group;
        }
        if (group->key.kind != 0) {
            continue;
        }
        if (group_count >= FT_STATE_GROUPS * 7 / 8 && memcmp(&key, &rest, sizeof key) != 0) {
            return find_group(rest);
        }
        group_count++;
        group->key = key;
        return group;
    }
}

static ft_state_group *find_named_group(ft_total_kind kind, uint32_t name)
{
    return find_group((ft_state_group_key){kind, name, 0, 0, FT_CALL_COUNT, FT_CALL_COUNT});
}

static void widen_windows(ft_state_sums *sums)
{
    const size_t half = FT_STATE_WINDOWS / 2;
    for (size_t i = 0; i < half; i++) {
        sums->window_useful_ns[i] =
            sums->window_useful_ns[2 * i] + sums->window_useful_ns[2 * i + 1];
    }
    memset(sums->window_useful_ns + half, 0, half * sizeof *sums->window_useful_ns);
    sums->window_ns = window_ns *= 2;
}

static void add_to_windows(int64_t begin_ns, int64_t end_ns)
{
    ft_state_sums *sums = &ft_state->sums;
    begin_ns -= gap_begin_ns;
    end_ns -= gap_begin_ns;
    while (end_ns > window_ns * FT_STATE_WINDOWS) {
        widen_windows(sums);
    }
    /* Another thread's computation may have begun before the gap: window 0 takes that. */
    for (int64_t index = FT_MAX(begin_ns, 0) / window_ns; begin_ns < end_ns; index++) {
        int64_t part_end_ns = FT_MIN(end_ns, (index + 1) * window_ns);
        sums->window_useful_ns[index] += part_end_ns - begin_ns;
        begin_ns = part_end_ns;
    }
}

/* A kill may come between any two of these stores, so the longest goes first. */
static void note_duration(ft_durations *durations, int64_t duration_ns)
{
    bool is_first = durations->longest_ns == 0;
    durations->longest_ns = FT_MAX(durations->longest_ns, duration_ns);
    atomic_signal_fence(memory_order_release);
    durations->shortest_ns = is_first ? duration_ns : FT_MIN(durations->shortest_ns, duration_ns);
    durations->squares_s2 += ft_seconds(duration_ns) * ft_seconds(duration_ns);
}

/* Adds the time from begin_ns up to the record, and gives it. */
static int64_t add_work(ft_thread *thread, ft_state_group *group, int64_t begin_ns,
                        const ft_trace_record *record)
{
    if (begin_ns >= record->begin_ns) {
        return 0;
    }
    group->time_ns += record->begin_ns - begin_ns;
    if (ft_thread_is_timed(thread)) {
        add_to_windows(begin_ns, record->begin_ns);
        thread->gap.useful_ns += record->begin_ns - begin_ns;
    }
    if (record->counters != NULL) {
        group->counted_ns += record->counted_ns;
        for (size_t i = 0; i < FT_TRACE_MAX_COUNTERS; i++) {
            group->counters[i] += record->counters[i];
        }
    }
    return record->begin_ns - begin_ns;
}

static void add_fragment(ft_thread *thread, ft_state_group *group, int64_t begin_ns,
                         const ft_trace_record *record)
{
    int64_t duration_ns = add_work(thread, group, begin_ns, record);
    group->count++;
    group->durations.sum_ns += duration_ns;
    note_duration(&group->durations, duration_ns);
}

static ft_state_group *find_open_region(const ft_thread *thread, size_t depth)
{
    return find_named_group(FT_TOTAL_REGION, thread->region_names[depth]);
}

static void add_computation(ft_thread *thread, const ft_trace_record *record, uint32_t site,
                            ft_call call)
{
    const ft_edge *edge = &thread->edge;
    size_t depth = FT_MIN(thread->region_depth, (size_t)FT_MAX_NESTING);
    if (edge->time_ns == 0 || thread->in_runtime || (depth == 0 && !ft_thread_is_timed(thread))) {
        return;
    }
    if (depth == 0) {
        ft_state_group_key key = {FT_TOTAL_FRAGMENT, 0, edge->site, site, edge->call, call};
        add_fragment(thread, find_group(key), edge->time_ns, record);
        return;
    }
    int64_t work_ns = add_work(thread, find_open_region(thread, depth - 1), edge->time_ns, record);
    while (depth-- > 0) {
        find_open_region(thread, depth)->durations.sum_ns += work_ns;
        thread->region_summed_ns[depth] += work_ns;
    }
}

/* Regions inside the runtime's kernels are part of those. */
static void add_mark(ft_thread *thread, const ft_trace_record *record)
{
    add_computation(thread, record, record->mark.site, FT_CALL_COUNT);
    if (thread->in_runtime) {
        return;
    }
    if (record->kind == FT_RECORD_REGION_BEGIN) {
        find_named_group(FT_TOTAL_REGION, record->mark.name)->count++;
    } else if (record->kind == FT_RECORD_REGION_END && thread->region_depth <= FT_MAX_NESTING) {
        size_t depth = thread->region_depth - 1;
        note_duration(&find_open_region(thread, depth)->durations, thread->region_summed_ns[depth]);
        thread->region_summed_ns[depth] = 0;
    }
}

static void add_traffic(const ft_trace_operation *operation)
{
    if (operation->peer == FT_TRACE_NO_PEER) {
        return;
    }
    ft_state_peer *peer = &ft_state->peers[operation->peer];
    if (operation->kind == FT_OPERATION_GET) {
        peer->fetched_count++;
        peer->fetched_bytes += operation->bytes;
    } else if (ft_operation_sends(operation->kind) && operation->kind != FT_OPERATION_COLLECTIVE) {
        peer->sent_count++;
        peer->sent_bytes += operation->bytes;
    }
}

static void add_call(const ft_trace_record *record)
{
    const ft_trace_call *call = &record->call;
    ft_state_call *sum = &ft_state->sums.calls[call->id];
    sum->count++;
    sum->time_ns += record->end_ns - record->begin_ns;
    for (size_t i = 0; call->earlier_polls != NULL && i < FT_POLL_CALL_COUNT; i++) {
        ft_state->sums.calls[i].count += call->earlier_polls[i];
    }
    for (size_t i = 0; i < call->operation_count; i++) {
        const ft_trace_operation *operation = &call->operations[i];
        sum->sent_bytes += ft_operation_sends(operation->kind) ? operation->bytes : 0;
        sum->received_bytes += ft_operation_receives(operation->kind) ? operation->bytes : 0;
        add_traffic(operation);
    }
}

static void add_event(ft_thread *thread, const ft_trace_record *record)
{
    const ft_event *event = record->event;
    if (event->kind == FT_EVENT_WAIT_BEGIN) {
        add_computation(thread, record, 0, FT_CALL_COUNT);
    } else if (event->kind == FT_EVENT_RUN) {
        const uint64_t *name = ft_id_map_find(&name_by_group, event->run.group);
        ft_state_group *group =
            find_named_group(FT_TOTAL_KERNEL, name != NULL ? (uint32_t)*name : 0);
        add_fragment(thread, group, event->run.start_ns, record);
        ft_state->sums.migrated_count += event->run.migrated != 0;
    }
}

/* A thread's gap reaches from where its first summed computation began to its latest edge. */
static void extend_gap(ft_thread *thread, const ft_trace_record *record)
{
    ft_thread_gap *gap = &thread->gap;
    const uint32_t event = record->kind == FT_RECORD_RUNTIME ? record->event->kind : 0;
    const bool is_run = event == FT_EVENT_RUN;
    if (event != 0 && !is_run && event != FT_EVENT_WAIT_BEGIN && event != FT_EVENT_WAIT_END) {
        return;
    }
    if (gap->begin_ns == 0) {
        const bool has_edge = thread->edge.time_ns != 0 && !thread->in_runtime;
        gap->begin_ns = is_run     ? record->event->run.start_ns
                        : has_edge ? thread->edge.time_ns
                                   : record->begin_ns;
    }
    gap->end_ns = record->end_ns;
    gap->worker = is_run ? (uint32_t)record->event->run.worker : gap->worker;
}

FT_RARE void ft_sums_add(ft_thread *thread, const ft_trace_record *record)
{
    extend_gap(thread, record);
    if (record->kind == FT_RECORD_CALL) {
        add_computation(thread, record, record->call.site, record->call.id);
        add_call(record);
    } else if (record->kind == FT_RECORD_RUNTIME) {
        add_event(thread, record);
    } else {
        add_mark(thread, record);
    }
}
