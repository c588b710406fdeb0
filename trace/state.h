/*
 * The layout of rank-N.state: the memory of a rank's collector that must outlive a kill. The rank
 * maps the file and changes it in place, so it is up to date at every instant, at no cost in system
 * calls. It is deleted once the trace file holds everything.
 */
#ifndef FRAGTUNE_TRACE_STATE_H
#define FRAGTUNE_TRACE_STATE_H

#include <stdatomic.h>

#include "trace/wire.h"

#define FT_STATE_MAGIC "FTSTATE\n"

enum {
    FT_STATE_THREADS = 256,
    FT_STATE_WINDOWS = 512,
    FT_STATE_CALLS = 256, /* the table of calls can grow without moving what follows */
    FT_STATE_GROUPS = 2048
};

typedef struct ft_state_head {
    char magic[8];
    int64_t start_ns; /* the trace header's, which ties the two files together */
    /* The index of the block being filled, times 2^32, plus its bytes that are whole. */
    _Atomic uint64_t staged;
    _Atomic int64_t alive_ns;
    int64_t alive_realtime_ns;
    int64_t detail_end_ns; /* when the current gap began; 0 in a stretch of detail */
    int64_t finished_ns;   /* 0 until MPI_Finalize is over */
    uint32_t detail_end;   /* ft_detail_end */
    uint32_t thread_count; /* of the slots that have ever been used */
} ft_state_head;

/* A thread's latest call, or run of polls. Each has its cache lines to itself. */
typedef struct ft_state_thread {
    uint32_t used;
    uint32_t thread;
    uint32_t in_call;
    uint32_t call;
    uint32_t site;
    int32_t peer;
    int32_t tag;
    uint32_t polling; /* the run of polls in `polls` is not yet in the trace */
    int64_t begin_ns;
    int64_t end_ns; /* of the last call that is over */
    uint64_t polls[FT_POLL_CALL_COUNT];
    uint64_t reserved[2];
} ft_state_thread;

typedef struct ft_state_call {
    uint64_t count;
    int64_t time_ns;
    uint64_t sent_bytes;
    uint64_t received_bytes;
} ft_state_call;

typedef struct ft_state_peer {
    uint64_t sent_count;
    uint64_t sent_bytes;
    uint64_t fetched_count;
    uint64_t fetched_bytes;
} ft_state_peer;

typedef struct ft_state_group_key {
    uint32_t kind; /* ft_total_kind */
    uint32_t name;
    uint32_t from_site;
    uint32_t to_site;
    uint32_t from_call;
    uint32_t to_call;
} ft_state_group_key;

typedef struct ft_state_group {
    ft_state_group_key key;
    uint64_t count;
    int64_t time_ns;
    ft_durations durations;
    int64_t counted_ns;
    uint64_t counters[FT_TRACE_MAX_COUNTERS];
} ft_state_group;

/* All zeros, and untouched, until the first gap. The windows are those of the current one. */
typedef struct ft_state_sums {
    int64_t window_ns; /* window i starts i times this after detail_end_ns */
    int64_t window_useful_ns[FT_STATE_WINDOWS];
    uint64_t migrated_count;
    ft_state_call calls[FT_STATE_CALLS];
    ft_state_group groups[FT_STATE_GROUPS]; /* a hash table */
} ft_state_sums;

typedef struct ft_trace_state {
    ft_state_head head;
    ft_state_thread threads[FT_STATE_THREADS];
    ft_trace_block block;
    ft_state_sums sums;
    ft_state_peer peers[]; /* one a rank */
} ft_trace_state;

_Static_assert(sizeof(ft_state_head) == 64 && sizeof(ft_state_thread) == 128, "a stored layout");
_Static_assert(sizeof(ft_trace_state) == 405592 && (int)FT_CALL_COUNT <= FT_STATE_CALLS,
               "a stored layout");

/* Since version 2, this many are followed by a checksum, which is 0 until the rank has finished. */
static inline size_t ft_trace_state_bytes(uint32_t rank_count)
{
    return sizeof(ft_trace_state) + rank_count * sizeof(ft_state_peer);
}

/* Other threads may still touch their slots, which mean nothing in a finished state. */
static inline uint64_t ft_state_checksum(const ft_trace_state *state, uint32_t rank_count)
{
    return ft_checksum(ft_checksum(1, &state->head, sizeof state->head), &state->block,
                       ft_trace_state_bytes(rank_count) - offsetof(ft_trace_state, block));
}

#endif
