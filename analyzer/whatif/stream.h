/* A thread's calls as the table `call_streams` holds them: stream.c has the coding.
 *
 * Calls are linked by gates. A gate opens some time after its last post, and a call cannot end
 * before the gates that it waits for have opened. A small message is a gate that its send posts; a
 * large one is posted by both sides; a collective is posted by its members. What the call took
 * beyond that is its cost, so a replay that changes nothing gives the recorded times. */
#ifndef FT_ANALYZER_WHATIF_STREAM_H
#define FT_ANALYZER_WHATIF_STREAM_H

#include "analyzer/profile/profile.h"
#include "common/array.h"

enum {
    FT_STREAM_ROW_BYTES = 4000,
    FT_MOST_ITEM_BYTES = 64
};

enum {
    FT_CALL_NEW_STEP = 1,   /* followed by the number of steps since the last call */
    FT_CALL_MOVES_DATA = 2, /* an ideal network takes its cost away */
    FT_CALL_IN_BULK = 4,    /* its cost is mostly that of a large transfer */
    FT_CALL_IS_GAP = 8,
    FT_CALL_FLAG_COUNT = 4
};

/* A computation, and the call that ends it. Its links follow it, the posts first. */
typedef struct {
    int64_t useful_ns;
    int64_t cost_ns;
    int64_t wait_ns; /* the rest of its recorded length */
    uint32_t group;  /* or FT_NONE */
    uint32_t step;
    uint32_t flags;
    uint32_t link_count;
} ft_streamed_call;

/* Whose links a gate's bytes cross, if each rank has its own. */
typedef enum {
    FT_ROUTE_UNKNOWN,
    FT_ROUTE_PAIR,      /* the sender's and the receiver's; `peer` is the other one */
    FT_ROUTE_FROM_ROOT, /* for these two, `peer` is the root */
    FT_ROUTE_TO_ROOT,
    FT_ROUTE_AMONG /* all members', side by side */
} ft_route;

typedef struct {
    uint64_t gate;
    bool is_post;
    /* For a post: */
    bool is_sender; /* these two are the ends of a message that waited for its receive */
    bool is_receiver;
    uint32_t posts;
    uint32_t waits;
    uint32_t rounds; /* of latency */
    uint64_t bytes;
    ft_route route;
    uint32_t peer;
    uint64_t busiest_bytes; /* on any one rank's link */
    /* For a wait: how long before the gate opened, by the recorded network, the call had ended. */
    int64_t early_ns;
} ft_streamed_link;

/* Items count from those before them. It starts as zeros. */
typedef struct {
    uint32_t step;
    uint64_t gates[2];
} ft_stream_history;

/* Each writes at most FT_MOST_ITEM_BYTES, and gives the end. */
uint8_t *ft_put_call(uint8_t *out, ft_stream_history *history, const ft_streamed_call *call);
uint8_t *ft_put_link(uint8_t *out, ft_stream_history *history, const ft_streamed_link *link);

/* Reads one thread's rows, of which it holds one at a time. */
typedef struct {
    ft_query *rows; /* FT_STREAM_ROW_SQL, which many readers share */
    int64_t next_row;
    int64_t end_row;
    ft_stream_history history;
    size_t at;
    size_t size;
    uint8_t bytes[FT_STREAM_ROW_BYTES + FT_MOST_ITEM_BYTES];
} ft_stream_reader;

#define FT_STREAM_ROW_SQL "SELECT bytes FROM call_streams WHERE id = ?1"

void ft_start_reading(ft_stream_reader *reader, ft_query *rows, int64_t first_row, int64_t end_row);

/* False at the end. Whatever the bytes, times are in range and the call ends. */
bool ft_get_call(ft_stream_reader *reader, ft_streamed_call *call);
bool ft_get_link(ft_stream_reader *reader, ft_streamed_link *link);

/* No time of a replay is later, whatever the profile holds. */
#define FT_HORIZON_NS (INT64_C(1) << 60)

/* When the call ended in the recording, if its computation began at `start_ns`. */
static inline int64_t ft_time_after(int64_t start_ns, const ft_streamed_call *call)
{
    return FT_MIN(start_ns + call->useful_ns + call->wait_ns + call->cost_ns, FT_HORIZON_NS);
}

/* How long a gate takes to open on a network. */
static inline int64_t ft_transfer_ns(double latency_s, double bytes_per_s, uint32_t rounds,
                                     uint64_t bytes)
{
    return (int64_t)FT_MIN(1e9 * (rounds * latency_s + (double)bytes / bytes_per_s), 1e15);
}

#endif
