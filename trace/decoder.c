#include "trace/decoder.h"

#include <stdlib.h>
#include <string.h>

#include "common/bounds.h"

static uint64_t get_long_number(ft_cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return value;
        }
    }
    cursor->overrun = true;
    return 0;
}

static inline uint64_t get_number(ft_cursor *cursor)
{
    if (cursor->at < cursor->end && *cursor->at < 0x80) {
        return *cursor->at++;
    }
    return get_long_number(cursor);
}

static inline uint64_t get_change(ft_cursor *cursor, uint64_t from)
{
    uint64_t zigzag = get_number(cursor);
    return from + (zigzag >> 1 ^ (0 - (zigzag & 1)));
}

static const char *get_text(ft_cursor *cursor)
{
    const char *text = (const char *)cursor->at;
    const uint8_t *end = memchr(cursor->at, 0, (size_t)(cursor->end - cursor->at));
    if (end == NULL || end - cursor->at > FT_TRACE_MAX_TEXT) {
        cursor->overrun = true;
        return "";
    }
    cursor->at = end + 1;
    return text;
}

static void get_fields(ft_cursor *cursor, void *owner, const ft_field *fields, uint32_t version)
{
    for (; fields->type != FT_FIELD_END && fields->since <= version; fields++) {
        void *field = (char *)owner + fields->offset;
        if (fields->type == FT_FIELD_TEXT) {
            *(const char **)field = get_text(cursor);
        } else if (fields->type == FT_FIELD_32) {
            *(uint32_t *)field = (uint32_t)get_number(cursor);
        } else {
            *(uint64_t *)field = get_number(cursor);
        }
    }
}

bool ft_trace_decode_header(ft_cursor *cursor, ft_trace_header *header)
{
    header->sampling_problem = "";
    get_fields(cursor, header, ft_header_fields, header->version);
    if (header->counter_count > FT_TRACE_MAX_COUNTERS) {
        return false;
    }
    for (uint32_t i = 0; i < header->counter_count; i++) {
        get_fields(cursor, &header->counters[i], ft_counter_fields, header->version);
    }
    return !cursor->overrun && header->rank < header->rank_count &&
           header->rank_count <= FT_MAX_RANKS && ft_trace_time_is_valid(header->start_ns) &&
           ft_trace_time_is_valid(header->start_realtime_ns) &&
           ft_trace_time_is_valid(header->poll_gap_ns) &&
           ft_trace_time_is_valid(header->sample_period_ns);
}

static bool get_operation(ft_trace_decoder *decoder, ft_cursor *cursor,
                          ft_trace_operation *operation)
{
    uint64_t kind = get_number(cursor);
    uint64_t fields = get_number(cursor);
    if (kind >= FT_OPERATION_KIND_COUNT) {
        return false;
    }
    ft_trace_history *history = &decoder->history;
    uint64_t request = fields & FT_HAS_REQUEST ? get_change(cursor, history->request) : 0;
    *operation = *ft_history_expect(history, (ft_operation_kind)kind, request);
    operation->kind = (ft_operation_kind)kind;
    operation->request = request;
    if (fields & FT_HAS_COMMUNICATOR) {
        operation->communicator = (uint32_t)get_change(cursor, operation->communicator);
    }
    if (fields & FT_HAS_PEER) {
        operation->peer = (int32_t)get_change(cursor, (uint64_t)operation->peer);
    }
    if (fields & FT_HAS_TAG) {
        operation->tag = (int32_t)get_change(cursor, (uint64_t)operation->tag);
    }
    if (fields & FT_HAS_BYTES) {
        operation->bytes = get_change(cursor, operation->bytes);
    }
    if (!ft_completes_request(operation->kind, request)) {
        operation->started_ns = decoder->record.begin_ns;
    } else if (fields & FT_HAS_STARTED) {
        operation->started_ns = (int64_t)get_change(cursor, (uint64_t)operation->started_ns);
    }
    ft_history_remember(history, operation, decoder->record.begin_ns);
    return !cursor->overrun && operation->communicator <= decoder->communicator_count &&
           ft_trace_peer_is_valid(decoder->header, operation->peer) &&
           ft_trace_time_is_valid(operation->started_ns);
}

/* The array grows as operations come, so a false count cannot claim memory. */
static ft_decoded decode_operations(ft_trace_decoder *decoder, ft_cursor *cursor)
{
    ft_trace_call *call = &decoder->record.call;
    while (decoder->missing_operations > 0) {
        if (cursor->at == cursor->end) {
            return FT_DECODED_PART;
        }
        if (call->operation_count == decoder->operation_capacity) {
            size_t capacity = 2 * decoder->operation_capacity + 8;
            ft_trace_operation *grown = reallocarray(decoder->operations, capacity, sizeof *grown);
            if (grown == NULL) {
                return FT_DECODED_NO_MEMORY;
            }
            decoder->operations = grown;
            decoder->operation_capacity = capacity;
        }
        if (!get_operation(decoder, cursor, &decoder->operations[call->operation_count++])) {
            return FT_DECODED_DAMAGE;
        }
        decoder->missing_operations--;
    }
    call->operations = decoder->operations;
    return FT_DECODED_RECORD;
}

static void start_record(ft_trace_decoder *decoder, ft_record_kind kind)
{
    ft_trace_record *record = &decoder->record;
    record->kind = kind;
    record->thread = decoder->history.thread;
    record->begin_ns = record->end_ns = decoder->history.time_ns;
    record->counters = decoder->has_counters ? decoder->counters : NULL;
    record->counted_ns = decoder->has_counters ? decoder->counted_ns : 0;
    decoder->has_counters = false;
}

static ft_decoded decode_call(ft_trace_decoder *decoder, ft_cursor *cursor, ft_call id)
{
    ft_trace_record *record = &decoder->record;
    start_record(decoder, FT_RECORD_CALL);
    uint64_t flags = get_number(cursor);
    uint64_t site = get_number(cursor);
    record->begin_ns = (int64_t)get_change(cursor, (uint64_t)decoder->history.time_ns);
    record->end_ns = (int64_t)((uint64_t)record->begin_ns + get_number(cursor));
    decoder->history.time_ns = record->end_ns;
    record->call = (ft_trace_call){
        .id = id, .site = (uint32_t)site, .unfinished = (flags & FT_CALL_UNFINISHED) != 0};
    if (flags & FT_CALL_HAS_POLLS) {
        for (size_t i = 0; i < FT_POLL_CALL_COUNT; i++) {
            decoder->polls[i] = get_number(cursor);
        }
        record->call.earlier_polls = decoder->polls;
    }
    if (cursor->overrun || site > decoder->site_count || record->end_ns < record->begin_ns ||
        !ft_trace_time_is_valid(record->begin_ns) || !ft_trace_time_is_valid(record->end_ns)) {
        return FT_DECODED_DAMAGE;
    }
    decoder->missing_operations = flags >> FT_CALL_FLAG_BITS;
    return decode_operations(decoder, cursor);
}

static void get_event(ft_trace_decoder *decoder, ft_cursor *cursor)
{
    ft_event *event = &decoder->event;
    memset(event, 0, sizeof *event);
    event->kind = (uint32_t)get_number(cursor);
    event->phase = (uint32_t)get_number(cursor);
    event->time_ns = decoder->record.begin_ns;
    uint64_t word_count = get_number(cursor);
    size_t offset = offsetof(ft_event, start);
    for (uint64_t i = 0; i < word_count && !cursor->overrun; i++, offset += sizeof(uint32_t)) {
        uint32_t word = (uint32_t)get_number(cursor);
        if (offset < sizeof *event) {
            memcpy((char *)event + offset, &word, sizeof word);
        }
    }
    if (event->kind == FT_EVENT_GROUP_NAME || event->kind == FT_EVENT_DATA_NAME) {
        event->name.text[sizeof event->name.text - 1] = 0;
        event->name.length = (uint32_t)strlen(event->name.text);
    }
    decoder->record.event = event;
}

/* Checks what a record refers to, and counts what it defines. */
static bool accept(ft_trace_decoder *decoder, const ft_trace_record *record)
{
    const ft_trace_communicator *communicator = &record->communicator;
    const ft_trace_frame *frame = &record->frame;
    const ft_trace_gap *gap = &record->gap;
    switch (record->kind) {
    case FT_RECORD_REGION_BEGIN:
    case FT_RECORD_REGION_RESUME:
    case FT_RECORD_REGION_END:
    case FT_RECORD_PHASE_END:
        return record->mark.site <= decoder->site_count && record->mark.name <= decoder->name_count;
    case FT_RECORD_SITE:
        return record->site.module <= decoder->name_count &&
               record->site.caller <= decoder->frame_count &&
               record->site.build_id <= decoder->name_count &&
               record->site.id == decoder->site_count + 1 && ++decoder->site_count;
    case FT_RECORD_NAME:
        return record->name.id == decoder->name_count + 1 && ++decoder->name_count;
    case FT_RECORD_COMMUNICATOR:
        return communicator->rank < communicator->size && communicator->size <= FT_MAX_RANKS &&
               communicator->remote_size <= FT_MAX_RANKS && communicator->side <= 1 &&
               communicator->id == decoder->communicator_count + 1 && ++decoder->communicator_count;
    case FT_RECORD_FRAME:
        return frame->caller <= decoder->frame_count && frame->module <= decoder->name_count &&
               frame->build_id <= decoder->name_count && frame->function <= decoder->name_count &&
               frame->id == decoder->frame_count + 1 && ++decoder->frame_count;
    case FT_RECORD_SAMPLE:
        return record->sample.frame <= decoder->frame_count &&
               record->sample.weight_us < UINT64_C(1) << 40;
    case FT_RECORD_USAGE:
        return ft_trace_time_is_valid(record->usage.blocked_ns) &&
               ft_trace_time_is_valid(record->usage.descheduled_ns) &&
               record->usage.helpers < FT_TRACE_MAX_THREADS;
    case FT_RECORD_GAP:
        return ft_trace_time_is_valid(gap->length_ns) && ft_trace_time_is_valid(gap->useful_ns) &&
               ft_trace_time_is_valid(record->begin_ns + gap->length_ns) &&
               gap->site <= decoder->site_count && gap->call <= FT_CALL_COUNT &&
               gap->worker < FT_MAX_WORKERS;
    case FT_RECORD_STRETCH:
        return ft_trace_time_is_valid(record->stretch.gap_ns);
    case FT_RECORD_SKIPPED:
        return record->skipped.kind < FT_SKIPPED_KINDS &&
               record->skipped.communicator <= decoder->communicator_count &&
               ft_trace_peer_is_valid(decoder->header, record->skipped.peer);
    case FT_RECORD_CLOCK:
        return ft_trace_time_is_valid(record->realtime_ns);
    default:
        return true;
    }
}

static ft_decoded decode_record(ft_trace_decoder *decoder, ft_cursor *cursor, ft_record_kind kind)
{
    const ft_record_layout *layout = &ft_record_layouts[kind];
    ft_trace_record *record = &decoder->record;
    memset(record, 0, sizeof *record);
    start_record(decoder, kind);
    if (layout->timed) {
        int64_t *clock_ns = ft_history_clock(&decoder->history, kind);
        *clock_ns = (int64_t)get_change(cursor, (uint64_t)*clock_ns);
        record->begin_ns = record->end_ns = *clock_ns;
    }
    get_fields(cursor, record, layout->fields, decoder->header->version);
    if (kind == FT_RECORD_RUNTIME) {
        get_event(decoder, cursor);
    }
    bool sound = layout->stored && !cursor->overrun && ft_trace_time_is_valid(record->begin_ns);
    return sound && accept(decoder, record) ? FT_DECODED_RECORD : FT_DECODED_DAMAGE;
}

static bool decode_prefix(ft_trace_decoder *decoder, ft_cursor *cursor, uint64_t head)
{
    uint64_t value = get_number(cursor);
    if (head == FT_ITEM_THREAD) {
        decoder->history.thread = (uint32_t)(value % FT_TRACE_MAX_THREADS);
        return !cursor->overrun && value < FT_TRACE_MAX_THREADS;
    }
    decoder->has_counters = true;
    decoder->counted_ns = (int64_t)value;
    for (uint32_t i = 0; i < decoder->header->counter_count; i++) {
        decoder->counters[i] = get_number(cursor);
    }
    return !cursor->overrun && head == FT_ITEM_COUNTERS &&
           ft_trace_time_is_valid(decoder->counted_ns);
}

ft_decoded ft_trace_decode(ft_trace_decoder *decoder, ft_cursor *cursor)
{
    if (decoder->missing_operations > 0) {
        return decode_operations(decoder, cursor);
    }
    while (cursor->at < cursor->end) {
        uint64_t head = get_number(cursor);
        if (head >= FT_ITEM_FIRST_CALL && head < FT_ITEM_FIRST_CALL + FT_CALL_COUNT) {
            return decode_call(decoder, cursor, (ft_call)(head - FT_ITEM_FIRST_CALL));
        }
        if (head <= FT_ITEM_FURTHER_KIND) {
            uint64_t kind = head == FT_ITEM_FURTHER_KIND ? get_number(cursor) : head;
            return kind < FT_RECORD_KINDS ? decode_record(decoder, cursor, (ft_record_kind)kind)
                                          : FT_DECODED_DAMAGE;
        }
        if (!decode_prefix(decoder, cursor, head)) {
            return FT_DECODED_DAMAGE;
        }
    }
    return FT_DECODED_PART;
}

void ft_trace_decoder_free(ft_trace_decoder *decoder)
{
    free(decoder->operations);
}
