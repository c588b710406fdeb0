#include "trace/encoder.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    OPERATION_MAX_BYTES = 2 + 6 * FT_VARINT_MAX_BYTES,
    /* A thread item, a counters item, and a call with its polls. */
    CALL_MAX_BYTES = (9 + FT_TRACE_MAX_COUNTERS + FT_POLL_CALL_COUNT) * FT_VARINT_MAX_BYTES,
    RECORD_MAX_BYTES = CALL_MAX_BYTES + FT_TRACE_MAX_TEXT + 2 * sizeof(ft_event)
};

static inline uint8_t *put_number(uint8_t *out, uint64_t value)
{
    while (value >= 0x80) {
        *out++ = (uint8_t)(value | 0x80);
        value >>= 7;
    }
    *out++ = (uint8_t)value;
    return out;
}

/* Zigzag: small steps in either direction are short. Differences wrap around. */
static inline uint8_t *put_change(uint8_t *out, uint64_t from, uint64_t to)
{
    uint64_t change = to - from;
    return put_number(out, change << 1 ^ (0 - (change >> 63)));
}

static uint8_t *put_text(uint8_t *out, const char *text)
{
    size_t length = text == NULL ? 0 : strnlen(text, FT_TRACE_MAX_TEXT);
    if (length > 0) {
        memcpy(out, text, length);
    }
    out[length] = 0;
    return out + length + 1;
}

static uint8_t *put_fields(uint8_t *out, const void *owner, const ft_field *fields)
{
    for (; fields->type != FT_FIELD_END; fields++) {
        const void *field = (const char *)owner + fields->offset;
        if (fields->type == FT_FIELD_TEXT) {
            out = put_text(out, *(const char *const *)field);
        } else if (fields->type == FT_FIELD_32) {
            out = put_number(out, *(const uint32_t *)field);
        } else {
            out = put_number(out, *(const uint64_t *)field);
        }
    }
    return out;
}

static bool append(ft_trace_encoder *encoder, const void *bytes, size_t size)
{
    if (encoder->file_bytes + size > encoder->max_file_bytes) {
        encoder->failure = EFBIG;
    }
    for (size_t done = 0; done < size && encoder->failure == 0;) {
        ssize_t written = write(encoder->file, (const char *)bytes + done, size - done);
        if (written > 0) {
            done += (size_t)written;
            encoder->file_bytes += (size_t)written;
        } else if (written == 0 || errno != EINTR) {
            encoder->failure = written == 0 ? ENOSPC : errno;
        }
    }
    return encoder->failure == 0;
}

static inline void commit(ft_trace_encoder *encoder, const uint8_t *end)
{
    encoder->used = (uint32_t)(end - encoder->block->items);
    atomic_store_explicit(encoder->staged, (uint64_t)encoder->block_index << 32 | encoder->used,
                          memory_order_release);
}

FT_RARE bool ft_trace_encoder_flush(ft_trace_encoder *encoder)
{
    if (encoder->used == 0 || encoder->failure != 0) {
        return encoder->failure == 0;
    }
    ft_trace_block *block = encoder->block;
    block->size = encoder->used;
    block->checksum = ft_block_checksum(block, encoder->block_index);
    if (!append(encoder, block, FT_BLOCK_HEADER_BYTES + (size_t)block->size)) {
        return false;
    }
    encoder->block_index++;
    commit(encoder, block->items);
    /* A live reader must see the new index before any of the new block's bytes. */
    atomic_thread_fence(memory_order_release);
    return true;
}

/* Where the next item goes; NULL if there is no room for it. */
static inline uint8_t *reserve(ft_trace_encoder *encoder, size_t size)
{
    if (encoder->failure != 0 ||
        (encoder->used + size > FT_BLOCK_CAPACITY && !ft_trace_encoder_flush(encoder))) {
        return NULL;
    }
    return encoder->block->items + encoder->used;
}

bool ft_trace_encoder_start(ft_trace_encoder *encoder, int file, ft_trace_block *block,
                            _Atomic uint64_t *staged, const ft_trace_header *header)
{
    struct rlimit limit;
    memset(encoder, 0, sizeof *encoder);
    encoder->file = file;
    encoder->block = block;
    encoder->staged = staged;
    encoder->counter_count = header->counter_count;
    encoder->max_file_bytes = getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;

    uint8_t *out = put_fields(block->items, header, ft_header_fields);
    for (uint32_t i = 0; i < header->counter_count; i++) {
        out = put_fields(out, &header->counters[i], ft_counter_fields);
    }
    commit(encoder, out);
    ft_trace_preamble preamble = {.version = FT_TRACE_VERSION};
    memcpy(preamble.magic, FT_TRACE_MAGIC, sizeof preamble.magic);
    return append(encoder, &preamble, sizeof preamble) && ft_trace_encoder_flush(encoder);
}

static inline uint8_t *put_operation(uint8_t *out, ft_trace_history *history,
                                     const ft_trace_operation *operation, int64_t call_begin_ns)
{
    const ft_trace_operation *expected =
        ft_history_expect(history, operation->kind, operation->request);
    uint8_t *head = out;
    unsigned fields = 0;
    out += 2;
    if (operation->request != 0) {
        fields |= FT_HAS_REQUEST;
        out = put_change(out, history->request, operation->request);
    }
    if (operation->communicator != expected->communicator) {
        fields |= FT_HAS_COMMUNICATOR;
        out = put_change(out, expected->communicator, operation->communicator);
    }
    if (operation->peer != expected->peer) {
        fields |= FT_HAS_PEER;
        out = put_change(out, (uint64_t)expected->peer, (uint64_t)operation->peer);
    }
    if (operation->tag != expected->tag) {
        fields |= FT_HAS_TAG;
        out = put_change(out, (uint64_t)expected->tag, (uint64_t)operation->tag);
    }
    if (operation->bytes != expected->bytes) {
        fields |= FT_HAS_BYTES;
        out = put_change(out, expected->bytes, operation->bytes);
    }
    if (ft_completes_request(operation->kind, operation->request) &&
        operation->started_ns != expected->started_ns) {
        fields |= FT_HAS_STARTED;
        out = put_change(out, (uint64_t)expected->started_ns, (uint64_t)operation->started_ns);
    }
    head[0] = (uint8_t)operation->kind;
    head[1] = (uint8_t)fields;
    ft_history_remember(history, operation, call_begin_ns);
    return out;
}

/* The items that say whose the next record is, and what was counted before it. */
static inline uint8_t *put_prefixes(uint8_t *out, ft_trace_encoder *encoder,
                                    const ft_trace_record *record)
{
    if (record->thread != encoder->history.thread) {
        encoder->history.thread = record->thread;
        *out++ = FT_ITEM_THREAD;
        out = put_number(out, record->thread);
    }
    if (record->counters != NULL) {
        *out++ = FT_ITEM_COUNTERS;
        out = put_number(out, (uint64_t)record->counted_ns);
        for (uint32_t i = 0; i < encoder->counter_count; i++) {
            out = put_number(out, record->counters[i]);
        }
    }
    return out;
}

static bool encode_call(ft_trace_encoder *encoder, const ft_trace_record *record)
{
    const ft_trace_call *call = &record->call;
    uint8_t *out = reserve(encoder, CALL_MAX_BYTES + OPERATION_MAX_BYTES);
    if (out == NULL) {
        return false;
    }
    out = put_prefixes(out, encoder, record);
    out = put_number(out, FT_ITEM_FIRST_CALL + (uint64_t)call->id);
    out = put_number(out, call->operation_count << FT_CALL_FLAG_BITS |
                              (call->earlier_polls != NULL ? FT_CALL_HAS_POLLS : 0) |
                              (call->unfinished ? FT_CALL_UNFINISHED : 0));
    out = put_number(out, call->site);
    out = put_change(out, (uint64_t)encoder->history.time_ns, (uint64_t)record->begin_ns);
    out = put_number(out, (uint64_t)(record->end_ns - record->begin_ns));
    encoder->history.time_ns = record->end_ns;
    for (size_t i = 0; call->earlier_polls != NULL && i < FT_POLL_CALL_COUNT; i++) {
        out = put_number(out, call->earlier_polls[i]);
    }
    /* A wait for thousands of requests goes on in the next block. */
    for (size_t i = 0; i < call->operation_count; i++) {
        if (i > 0) {
            commit(encoder, out);
            out = reserve(encoder, OPERATION_MAX_BYTES);
            if (out == NULL) {
                return false;
            }
        }
        out = put_operation(out, &encoder->history, &call->operations[i], record->begin_ns);
    }
    commit(encoder, out);
    return true;
}

/* An event goes as its words, counted, so that later versions may add fields and kinds. */
static uint8_t *put_event(uint8_t *out, const ft_event *event)
{
    const size_t body = offsetof(ft_event, start);
    size_t size = ft_event_size(event->kind);
    size_t word_count = size > body ? (size - body) / sizeof(uint32_t) : 0;
    out = put_number(out, event->kind);
    out = put_number(out, event->phase);
    out = put_number(out, word_count);
    for (size_t i = 0; i < word_count; i++) {
        uint32_t word = 0;
        memcpy(&word, (const char *)event + body + i * sizeof word, sizeof word);
        out = put_number(out, word);
    }
    return out;
}

bool ft_trace_encode(ft_trace_encoder *encoder, const ft_trace_record *record)
{
    if (record->kind == FT_RECORD_CALL) {
        return encode_call(encoder, record);
    }
    const ft_record_layout *layout = &ft_record_layouts[record->kind];
    uint8_t *out = reserve(encoder, RECORD_MAX_BYTES);
    if (out == NULL) {
        return false;
    }
    if (layout->timed) {
        out = put_prefixes(out, encoder, record);
    }
    if (record->kind >= (int)FT_ITEM_FURTHER_KIND) {
        *out++ = FT_ITEM_FURTHER_KIND;
    }
    *out++ = (uint8_t)record->kind;
    if (layout->timed) {
        int64_t *clock_ns = ft_history_clock(&encoder->history, record->kind);
        out = put_change(out, (uint64_t)*clock_ns, (uint64_t)record->begin_ns);
        *clock_ns = record->begin_ns;
    }
    out = put_fields(out, record, layout->fields);
    if (record->kind == FT_RECORD_RUNTIME) {
        out = put_event(out, record->event);
    }
    commit(encoder, out);
    return true;
}
