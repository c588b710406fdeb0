/* Turns the items of blocks back into records, and checks each. The reader feeds it. */
#ifndef FRAGTUNE_TRACE_DECODER_H
#define FRAGTUNE_TRACE_DECODER_H

#include "trace/wire.h"

typedef struct ft_cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool overrun; /* an item ran past the end */
} ft_cursor;

/* Starts as zeros, with `header` set. */
typedef struct ft_trace_decoder {
    const ft_trace_header *header;
    uint32_t site_count;
    uint32_t frame_count;
    uint32_t name_count;
    uint32_t communicator_count;
    ft_trace_history history;
    ft_trace_record record;
    bool has_counters;           /* for the record to come */
    uint64_t missing_operations; /* of the call in `record` */
    ft_trace_operation *operations;
    size_t operation_capacity;
    int64_t counted_ns;
    uint64_t counters[FT_TRACE_MAX_COUNTERS];
    uint64_t polls[FT_POLL_CALL_COUNT];
    ft_event event;
} ft_trace_decoder;

typedef enum ft_decoded {
    FT_DECODED_RECORD, /* decoder->record is whole */
    FT_DECODED_PART,   /* more items are needed */
    FT_DECODED_DAMAGE,
    FT_DECODED_NO_MEMORY
} ft_decoded;

/* Needs the header's version. Its texts point into the cursor's bytes. False if it is damaged. */
bool ft_trace_decode_header(ft_cursor *cursor, ft_trace_header *header);

/* Decodes items until a record is whole or the cursor is at its end. */
ft_decoded ft_trace_decode(ft_trace_decoder *decoder, ft_cursor *cursor);

void ft_trace_decoder_free(ft_trace_decoder *decoder);

/* Sums and differences of two such times cannot overflow. */
static inline bool ft_trace_time_is_valid(int64_t time_ns)
{
    return time_ns >= 0 && time_ns < INT64_C(1) << 62;
}

static inline bool ft_trace_peer_is_valid(const ft_trace_header *header, int32_t peer)
{
    return peer == FT_TRACE_NO_PEER || (uint32_t)peer < header->rank_count;
}

#endif
