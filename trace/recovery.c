#include "trace/recovery.h"

#include <string.h>

/* A thread that polled this shortly before the last sign of life counts as still polling. */
static const int64_t still_polling_ns = 50000000;

bool ft_state_head_is_valid(const ft_state_head *head, const ft_trace_header *header)
{
    return memcmp(head->magic, FT_STATE_MAGIC, sizeof head->magic) == 0 &&
           head->start_ns == header->start_ns && head->thread_count <= FT_STATE_THREADS &&
           head->detail_end <= FT_DETAIL_WRITE_FAILED && ft_trace_time_is_valid(head->alive_ns) &&
           ft_trace_time_is_valid(head->alive_realtime_ns) &&
           ft_trace_time_is_valid(head->detail_end_ns) && ft_trace_time_is_valid(head->finished_ns);
}

static bool thread_is_valid(const ft_state_thread *thread)
{
    return thread->used && thread->thread < FT_TRACE_MAX_THREADS && thread->begin_ns > 0 &&
           thread->call < (thread->polling ? FT_POLL_CALL_COUNT : FT_CALL_COUNT) &&
           ft_trace_time_is_valid(thread->begin_ns) && ft_trace_time_is_valid(thread->end_ns);
}

static bool is_in_call(const ft_trace_state *state, const ft_state_thread *thread)
{
    return thread->in_call ||
           (thread->polling && state->head.alive_ns - thread->end_ns < still_polling_ns);
}

static int64_t later(int64_t a_ns, int64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

static int64_t last_alive_ns(const ft_trace_state *state, const ft_trace_decoder *decoder)
{
    int64_t alive_ns = later(state->head.alive_ns, state->head.finished_ns);
    if (ft_trace_time_is_valid(decoder->history.time_ns)) {
        alive_ns = later(alive_ns, decoder->history.time_ns);
    }
    for (uint32_t i = 0; i < state->head.thread_count; i++) {
        const ft_state_thread *thread = &state->threads[i];
        if (thread_is_valid(thread)) {
            alive_ns = later(alive_ns, later(thread->begin_ns, thread->end_ns));
        }
    }
    return alive_ns;
}

/* A definition is missing if the disk filled up before it was written. */
static uint32_t known(uint32_t id, uint32_t defined_count)
{
    return id <= defined_count ? id : 0;
}

static ft_call known_call(uint32_t call)
{
    return call < FT_CALL_COUNT ? (ft_call)call : FT_CALL_COUNT;
}

/* Each of these fills in the record for one index of its section, or says that there is none. */
typedef bool section_reader(const ft_trace_state *state, size_t index, ft_trace_decoder *decoder);

static bool read_detail_end(const ft_trace_state *state, size_t index, ft_trace_decoder *decoder)
{
    (void)index;
    decoder->record.kind = FT_RECORD_DETAIL_END;
    decoder->record.detail_end = (ft_detail_end)state->head.detail_end;
    return true;
}

static bool read_thread(const ft_trace_state *state, size_t index, ft_trace_decoder *decoder)
{
    const ft_state_thread *thread = &state->threads[index];
    if (!thread_is_valid(thread) || !(thread->in_call || thread->polling)) {
        return false;
    }
    ft_trace_record *record = &decoder->record;
    record->kind = FT_RECORD_CALL;
    record->thread = thread->thread;
    record->begin_ns = thread->begin_ns;
    record->end_ns =
        thread->in_call ? last_alive_ns(state, decoder) : later(thread->begin_ns, thread->end_ns);
    record->call = (ft_trace_call){.id = (ft_call)thread->call,
                                   .site = known(thread->site, decoder->site_count),
                                   .unfinished = is_in_call(state, thread)};
    if (thread->polling) {
        memcpy(decoder->polls, thread->polls, sizeof decoder->polls);
        if (!thread->in_call && decoder->polls[thread->call] > 0) {
            decoder->polls[thread->call]--;
        }
        record->call.earlier_polls = decoder->polls;
    }
    return true;
}

static bool read_call(const ft_trace_state *state, size_t index, ft_trace_decoder *decoder)
{
    const ft_state_call *sum = &state->sums.calls[index];
    decoder->record.total = (ft_trace_total){.kind = FT_TOTAL_CALL,
                                             .call = (ft_call)index,
                                             .count = sum->count,
                                             .time_ns = sum->time_ns,
                                             .sent_bytes = sum->sent_bytes,
                                             .received_bytes = sum->received_bytes};
    return sum->count > 0 && ft_trace_time_is_valid(sum->time_ns);
}

static bool read_traffic(const ft_trace_state *state, size_t index, ft_trace_decoder *decoder)
{
    const ft_state_peer *sum = &state->peers[index];
    decoder->record.total = (ft_trace_total){.kind = FT_TOTAL_TRAFFIC,
                                             .peer = (int32_t)index,
                                             .count = sum->sent_count,
                                             .sent_bytes = sum->sent_bytes};
    return sum->sent_count > 0;
}

static bool read_fetched(const ft_trace_state *state, size_t index, ft_trace_decoder *decoder)
{
    const ft_state_peer *sum = &state->peers[index];
    decoder->record.total = (ft_trace_total){.kind = FT_TOTAL_FETCHED,
                                             .peer = (int32_t)index,
                                             .count = sum->fetched_count,
                                             .received_bytes = sum->fetched_bytes};
    return sum->fetched_count > 0;
}

static bool durations_are_valid(const ft_durations *durations)
{
    return ft_trace_time_is_valid(durations->sum_ns) && durations->shortest_ns >= 0 &&
           durations->shortest_ns <= durations->longest_ns &&
           durations->longest_ns < INT64_C(1) << 60 && durations->squares_s2 >= 0 &&
           durations->squares_s2 < 1e30;
}

static bool read_group(const ft_trace_state *state, size_t index, ft_trace_decoder *decoder)
{
    const ft_state_group *sum = &state->sums.groups[index];
    if (sum->key.kind < FT_TOTAL_FRAGMENT || sum->key.kind > FT_TOTAL_KERNEL ||
        !ft_trace_time_is_valid(sum->time_ns) || !ft_trace_time_is_valid(sum->counted_ns) ||
        !durations_are_valid(&sum->durations)) {
        return false;
    }
    decoder->record.counters = sum->counted_ns > 0 ? sum->counters : NULL;
    decoder->record.counted_ns = sum->counted_ns;
    decoder->record.total =
        (ft_trace_total){.kind = (ft_total_kind)sum->key.kind,
                         .call = known_call(sum->key.to_call),
                         .from_call = known_call(sum->key.from_call),
                         .from_site = known(sum->key.from_site, decoder->site_count),
                         .to_site = known(sum->key.to_site, decoder->site_count),
                         .name = known(sum->key.name, decoder->name_count),
                         .count = sum->count,
                         .time_ns = sum->time_ns,
                         .durations = sum->durations};
    return true;
}

static bool read_migrated(const ft_trace_state *state, size_t index, ft_trace_decoder *decoder)
{
    (void)index;
    decoder->record.total =
        (ft_trace_total){.kind = FT_TOTAL_MIGRATED, .count = state->sums.migrated_count};
    return state->sums.migrated_count > 0;
}

static bool read_window(const ft_trace_state *state, size_t index, ft_trace_decoder *decoder)
{
    int64_t width_ns = state->sums.window_ns;
    int64_t useful_ns = state->sums.window_useful_ns[index];
    if (width_ns <= 0 || width_ns > INT64_MAX / 2 / FT_STATE_WINDOWS ||
        !ft_trace_time_is_valid(useful_ns)) {
        return false;
    }
    ft_trace_record *record = &decoder->record;
    int64_t alive_ns = last_alive_ns(state, decoder);
    record->begin_ns = state->head.detail_end_ns + (int64_t)index * width_ns;
    record->end_ns =
        alive_ns - record->begin_ns < width_ns ? alive_ns : record->begin_ns + width_ns;
    record->total = (ft_trace_total){.kind = FT_TOTAL_WINDOW, .time_ns = useful_ns};
    return record->begin_ns < record->end_ns;
}

static bool read_end(const ft_trace_state *state, size_t index, ft_trace_decoder *decoder)
{
    (void)index;
    decoder->record.kind = FT_RECORD_END;
    decoder->record.begin_ns = decoder->record.end_ns = state->head.finished_ns;
    return true;
}

bool ft_trace_recovery_next(ft_trace_recovery *recovery, ft_trace_decoder *decoder)
{
    const ft_state_head *head = &recovery->state->head;
    const size_t ends_in_gap = head->detail_end_ns != 0;
    const size_t finished = head->finished_ns != 0;
    const struct {
        section_reader *read;
        size_t count;
    } sections[] = {
        {read_detail_end, ends_in_gap},
        {read_thread, finished ? 0 : head->thread_count},
        {read_call, FT_CALL_COUNT},
        {read_traffic, decoder->header->rank_count},
        {read_fetched, decoder->header->rank_count},
        {read_group, FT_STATE_GROUPS},
        {read_migrated, 1},
        {read_window, ends_in_gap * FT_STATE_WINDOWS},
        {read_end, finished},
    };
    for (; recovery->section < sizeof sections / sizeof *sections; recovery->section++) {
        while (recovery->index < sections[recovery->section].count) {
            decoder->record = (ft_trace_record){.kind = FT_RECORD_TOTAL,
                                                .begin_ns = head->detail_end_ns,
                                                .end_ns = head->detail_end_ns};
            if (sections[recovery->section].read(recovery->state, recovery->index++, decoder)) {
                return true;
            }
        }
        recovery->index = 0;
    }
    return false;
}

static bool tells_more(const ft_trace_state *state, const ft_state_thread *thread,
                       const ft_state_thread *than)
{
    if (is_in_call(state, thread) != is_in_call(state, than)) {
        return is_in_call(state, thread);
    }
    return is_in_call(state, thread) ? thread->begin_ns < than->begin_ns
                                     : thread->begin_ns > than->begin_ns;
}

void ft_state_get_status(const ft_trace_state *state, const ft_trace_decoder *decoder,
                         ft_trace_status *status)
{
    *status = (ft_trace_status){.finished = state->head.finished_ns != 0};
    if (status->finished) {
        return;
    }
    status->alive_ns = last_alive_ns(state, decoder);
    status->alive_realtime_ns = state->head.alive_realtime_ns;
    status->call = FT_MPI_Init;
    status->peer = FT_TRACE_NO_PEER;
    status->tag = FT_TRACE_ANY_TAG;
    const ft_state_thread *chosen = NULL;
    for (uint32_t i = 0; i < state->head.thread_count; i++) {
        const ft_state_thread *thread = &state->threads[i];
        if (thread_is_valid(thread) && (chosen == NULL || tells_more(state, thread, chosen))) {
            chosen = thread;
        }
    }
    if (chosen != NULL) {
        status->in_call = is_in_call(state, chosen);
        status->thread = chosen->thread;
        status->call = (ft_call)chosen->call;
        status->site = known(chosen->site, decoder->site_count);
        status->begin_ns = chosen->begin_ns;
        status->tag = chosen->tag;
        if (ft_trace_peer_is_valid(decoder->header, chosen->peer)) {
            status->peer = chosen->peer;
        }
    }
}
