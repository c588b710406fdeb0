#include "analyzer/whatif/stream.h"

#include <string.h>

/* 13 days. No computation or call is longer, so that sums of them stay in range. */
static const uint64_t MOST_NS = UINT64_C(1) << 50;

/* A post's small fields share one number. */
enum {
    ROUNDS_SHIFT = 2,
    ROUTE_SHIFT = 8,
    PEER_SHIFT = 11
};

static uint8_t *put(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) {
        *out++ = (uint8_t)(value | 0x80);
    }
    *out++ = (uint8_t)value;
    return out;
}

uint8_t *ft_put_call(uint8_t *out, ft_stream_history *history, const ft_streamed_call *call)
{
    const bool is_new = call->step != history->step;
    out = put(out, (uint64_t)call->link_count << FT_CALL_FLAG_COUNT | call->flags |
                       (is_new ? FT_CALL_NEW_STEP : 0U));
    out = is_new ? put(out, call->step - history->step) : out;
    history->step = call->step;
    out = put(out, call->group + 1);
    return put(put(put(out, (uint64_t)call->useful_ns), (uint64_t)call->cost_ns),
               (uint64_t)call->wait_ns);
}

uint8_t *ft_put_link(uint8_t *out, ft_stream_history *history, const ft_streamed_link *link)
{
    const uint64_t change = link->gate - history->gates[link->is_post];
    history->gates[link->is_post] = link->gate;
    out = put(out, (change << 1 ^ (0 - (change >> 63))) << 1 | link->is_post);
    if (!link->is_post) {
        return put(out, (uint64_t)link->early_ns);
    }
    out = put(put(out, link->posts), link->waits);
    out = put(out, (uint64_t)link->peer << PEER_SHIFT | (uint64_t)link->route << ROUTE_SHIFT |
                       (uint64_t)link->rounds << ROUNDS_SHIFT | (uint64_t)link->is_sender << 1 |
                       link->is_receiver);
    out = put(out, link->bytes);
    return link->route > FT_ROUTE_PAIR ? put(out, link->busiest_bytes) : out;
}

void ft_start_reading(ft_stream_reader *reader, ft_query *rows, int64_t first_row, int64_t end_row)
{
    reader->rows = rows;
    reader->next_row = first_row;
    reader->end_row = end_row;
    reader->history = (ft_stream_history){0};
    reader->at = reader->size = 0;
}

/* No item spans two rows. */
static bool has_item(ft_stream_reader *reader)
{
    while (reader->at >= reader->size && reader->next_row < reader->end_row) {
        ft_query_bind(reader->rows, 1, reader->next_row++);
        size_t size = 0;
        const uint8_t *bytes =
            ft_query_next(reader->rows) ? ft_query_blob(reader->rows, 0, &size) : NULL;
        if (!bytes || size > sizeof reader->bytes) {
            ft_query_reject(reader->rows, 0);
            reader->next_row = reader->end_row;
            return false;
        }
        memcpy(reader->bytes, bytes, size);
        reader->at = 0;
        reader->size = size;
    }
    return reader->at < reader->size;
}

static inline uint64_t get(ft_stream_reader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && reader->at < reader->size; shift += 7) {
        const uint8_t byte = reader->bytes[reader->at++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            break;
        }
    }
    return value;
}

static inline int64_t get_time(ft_stream_reader *reader)
{
    const uint64_t time_ns = get(reader);
    return (int64_t)FT_MIN(time_ns, MOST_NS);
}

bool ft_get_call(ft_stream_reader *reader, ft_streamed_call *call)
{
    if (!has_item(reader)) {
        return false;
    }
    const uint64_t head = get(reader);
    call->flags = (uint32_t)head & ((1U << FT_CALL_FLAG_COUNT) - 1);
    call->link_count = (uint32_t)(head >> FT_CALL_FLAG_COUNT);
    reader->history.step += head & FT_CALL_NEW_STEP ? (uint32_t)get(reader) : 0;
    call->step = reader->history.step;
    call->group = (uint32_t)get(reader) - 1;
    call->useful_ns = get_time(reader);
    call->cost_ns = get_time(reader);
    call->wait_ns = get_time(reader);
    return true;
}

bool ft_get_link(ft_stream_reader *reader, ft_streamed_link *link)
{
    if (!has_item(reader)) {
        return false;
    }
    const uint64_t head = get(reader);
    link->is_post = head & 1;
    link->gate = reader->history.gates[link->is_post] += head >> 2 ^ (0 - (head >> 1 & 1));
    if (link->is_post) {
        link->posts = (uint32_t)get(reader);
        link->waits = (uint32_t)get(reader);
        const uint64_t fields = get(reader);
        link->peer = (uint32_t)(fields >> PEER_SHIFT);
        link->route = (ft_route)FT_MIN(fields % (1 << PEER_SHIFT) >> ROUTE_SHIFT, FT_ROUTE_AMONG);
        link->rounds = (uint32_t)(fields % (1 << ROUTE_SHIFT) >> ROUNDS_SHIFT);
        link->is_sender = fields >> 1 & 1;
        link->is_receiver = fields & 1;
        link->bytes = get(reader);
        link->busiest_bytes = link->route > FT_ROUTE_PAIR ? get(reader)
                              : link->posts > 2           ? link->bytes / link->posts
                                                          : link->bytes;
    } else {
        link->early_ns = get_time(reader);
    }
    return true;
}
