/*
 * The bytes of a trace file: what the encoder and the decoder must agree on, and nothing that
 * anyone else needs. docs/trace-format.md tells the same in words.
 */
#ifndef FRAGTUNE_TRACE_WIRE_H
#define FRAGTUNE_TRACE_WIRE_H

#include "trace/records.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "traces are little-endian");

/* Marks a slow path. The wrappers of frequent calls inline every other function that they use. */
#define FT_RARE __attribute__((noinline))

#define FT_TRACE_MAGIC "FTTRACE\n"

enum {
    FT_BLOCK_CAPACITY = 64 * 1024,
    FT_VARINT_MAX_BYTES = 10,
    FT_REMEMBERED_REQUESTS = 256,
    /* An item starts with its ft_record_kind, one of these, or FT_ITEM_FIRST_CALL + its ft_call. */
    FT_ITEM_FURTHER_KIND = 13, /* a kind from this on follows it */
    FT_ITEM_THREAD = 14,
    FT_ITEM_COUNTERS = 15,
    FT_ITEM_FIRST_CALL = 16
};

/* A call's second number is its operation count, shifted past these flags. */
enum {
    FT_CALL_UNFINISHED = 1,
    FT_CALL_HAS_POLLS = 2,
    FT_CALL_FLAG_BITS = 2
};

/* Which fields of an operation follow; the others are as expected. */
enum {
    FT_HAS_REQUEST = 1,
    FT_HAS_COMMUNICATOR = 2,
    FT_HAS_PEER = 4,
    FT_HAS_TAG = 8,
    FT_HAS_BYTES = 16,
    FT_HAS_STARTED = 32
};

typedef struct ft_trace_preamble {
    char magic[8];
    uint64_t version;
} ft_trace_preamble;

/* Whole items, checked as one. The file holds only the `size` bytes of items that are in use. */
typedef struct ft_trace_block {
    uint32_t size;
    uint32_t checksum;
    uint8_t items[FT_BLOCK_CAPACITY];
} ft_trace_block;

enum {
    FT_BLOCK_HEADER_BYTES = offsetof(ft_trace_block, items)
};

/* What both sides remember of earlier items, so that only changes are written. Starts as zeros. */
typedef struct ft_trace_history {
    int64_t time_ns;   /* the end of the last record that had a time */
    int64_t sample_ns; /* samples count from each other */
    uint32_t thread;
    uint64_t request; /* the last one mentioned */
    ft_trace_operation last[FT_OPERATION_KIND_COUNT];
    ft_trace_operation started[FT_REMEMBERED_REQUESTS];
} ft_trace_history;

static inline int64_t *ft_history_clock(ft_trace_history *history, ft_record_kind kind)
{
    return kind == FT_RECORD_SAMPLE ? &history->sample_ns : &history->time_ns;
}

static inline bool ft_completes_request(ft_operation_kind kind, uint64_t request)
{
    return request != 0 && (kind == FT_OPERATION_SEND_DONE || kind == FT_OPERATION_RECEIVE ||
                            kind == FT_OPERATION_CANCELLED || kind == FT_OPERATION_RECEIVE_FREED ||
                            kind == FT_OPERATION_COLLECTIVE_DONE);
}

/* A completion is expected to repeat its start, and any other operation the last of its kind. */
static inline const ft_trace_operation *ft_history_expect(const ft_trace_history *history,
                                                          ft_operation_kind kind, uint64_t request)
{
    return ft_completes_request(kind, request) ? &history->started[request % FT_REMEMBERED_REQUESTS]
                                               : &history->last[kind];
}

static inline void ft_history_remember(ft_trace_history *history,
                                       const ft_trace_operation *operation, int64_t call_begin_ns)
{
    if (operation->request != 0) {
        history->request = operation->request;
    }
    if (ft_completes_request(operation->kind, operation->request)) {
        return;
    }
    history->last[operation->kind] = *operation;
    if (operation->request != 0) {
        ft_trace_operation *start = &history->started[operation->request % FT_REMEMBERED_REQUESTS];
        *start = *operation;
        start->started_ns = call_begin_ns;
    }
}

/* The header and the rarer records are written field by field, as these tables list them. */
typedef enum ft_field_type {
    FT_FIELD_END,
    FT_FIELD_32,
    FT_FIELD_64,
    FT_FIELD_TEXT
} ft_field_type;

typedef struct ft_field {
    ft_field_type type;
    uint32_t since; /* the first version that has it */
    size_t offset;
} ft_field;

typedef struct ft_record_layout {
    bool stored; /* false for what only the state file holds, and for calls */
    bool timed;
    ft_field fields[9];
} ft_record_layout;

extern const ft_field ft_header_fields[];
extern const ft_field ft_counter_fields[];
extern const ft_record_layout ft_record_layouts[FT_RECORD_KINDS];

/* Goes on from `sum`. */
uint64_t ft_checksum(uint64_t sum, const void *bytes, size_t size);
uint32_t ft_block_checksum(const ft_trace_block *block, uint32_t index);

#endif
