/*
 * What a trace says, as plain structs: the encoder takes them and the reader gives them back.
 * docs/trace-format.md describes their bytes.
 *
 * Times are nanoseconds on the rank's own CLOCK_MONOTONIC. Ranks are those of MPI_COMM_WORLD.
 * Each thread's records come in time order; those of different threads interleave loosely.
 * Sites, frames, names and communicators are each numbered 1, 2, 3... per rank, in the order of
 * their definitions, which come before their first use. Id 0 means "none" or "unknown".
 *
 * Whatever a file holds, the reader guarantees these ids and all enums; that a peer is
 * FT_TRACE_NO_PEER or below the rank count; that a thread is below FT_TRACE_MAX_THREADS; and that
 * 0 <= begin_ns <= end_ns < 2^62. It does not check order, nesting, or the fields of runtime
 * events.
 */
#ifndef FRAGTUNE_TRACE_RECORDS_H
#define FRAGTUNE_TRACE_RECORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "trace/calls.h"
#include "trace/events.h"

enum {
    FT_TRACE_VERSION = 2,
    FT_TRACE_MAX_COUNTERS = 8,
    FT_TRACE_MAX_TEXT = 2047, /* longer texts are cut */
    FT_TRACE_MAX_THREADS = 65536,
    FT_TRACE_NO_PEER = -1, /* MPI_ANY_SOURCE, no root, or a process outside MPI_COMM_WORLD */
    FT_TRACE_ANY_TAG = -1
};

typedef struct ft_trace_counter {
    const char *name;
    const char *problem; /* why it does not count here (its values are then 0), or "" */
} ft_trace_counter;

/* The start of every trace. The reader gives no NULL text; the encoder takes NULL for "". */
typedef struct ft_trace_header {
    uint32_t version; /* set by the reader */
    uint32_t rank;
    uint32_t rank_count;
    uint32_t process_id;
    uint64_t clock_id; /* ranks with the same id read the same clock */
    int64_t start_ns;  /* one instant on both clocks; CLOCK records give more */
    int64_t start_realtime_ns;
    int64_t poll_gap_ns;
    uint64_t limit_bytes;         /* the size that the trace stays within */
    int64_t sample_period_ns;     /* 0 without samples */
    const char *sampling_problem; /* why they are missing or not whole, or "" */
    const char *host;
    const char *cpus;    /* the CPUs that the rank may run on, as "0-3,8" */
    const char *command; /* the program and its arguments */
    const char *library; /* as "Open MPI v4.1.4" */
    uint32_t counter_count;
    ft_trace_counter counters[FT_TRACE_MAX_COUNTERS];
} ft_trace_header;

/*
 * What a call did. Nothing is recorded for MPI_PROC_NULL, or for a call that took no message as it
 * failed.
 * An operation that completes a request repeats all that was known at its start, so a reader need
 * not keep requests. A send that the program frees has no completion.
 */
typedef enum ft_operation_kind {
    FT_OPERATION_SEND,           /* a message leaves; once per message, also for persistent ones */
    FT_OPERATION_SEND_DONE,      /* the request of an earlier SEND completed */
    FT_OPERATION_RECEIVE_POSTED, /* peer and tag as asked for; bytes 0 */
    FT_OPERATION_RECEIVE,        /* a message arrived, with its real peer, tag and bytes */
    FT_OPERATION_PROBE,          /* a message was seen, and is left for a later RECEIVE */
    FT_OPERATION_CANCELLED,      /* takes back the SEND or RECEIVE_POSTED with this request */
    /* peer is the root, if any; tag counts the communicator's collectives from 0 (modulo 2^31),
     * alike on all members; bytes are what this rank contributes for other ranks. */
    FT_OPERATION_COLLECTIVE,
    FT_OPERATION_COLLECTIVE_DONE,
    /* These follow the COLLECTIVE (of 0 bytes) of a neighbourhood call, one per neighbour. */
    FT_OPERATION_NEIGHBOR_SEND,
    FT_OPERATION_NEIGHBOR_RECEIVE, /* bytes 0 */
    FT_OPERATION_PUT,              /* one-sided: bytes go to peer */
    FT_OPERATION_GET,              /* one-sided: bytes come from peer */
    FT_OPERATION_FILE_READ,
    FT_OPERATION_FILE_WRITE,
    /* Synchronization between a window's target and origin, which carries no data. Tag 0 says that
     * the target has posted, and tag 1 that the origin has completed. */
    FT_OPERATION_SIGNAL,
    FT_OPERATION_SIGNALLED,
    FT_OPERATION_RECEIVE_FREED, /* it takes the message that it was posted for, nobody knows when */
    FT_OPERATION_KIND_COUNT
} ft_operation_kind;

typedef struct ft_trace_operation {
    ft_operation_kind kind;
    uint32_t communicator;
    int32_t peer;
    int32_t tag;
    uint64_t bytes;
    uint64_t request; /* 0 if blocking; else 1, 2, 3... in the rank's order of starting */
    /* When the call that started it began. Messages match receives in the order of (started_ns,
     * request). The encoder reads it only from a completion that has a request. */
    int64_t started_ns;
} ft_trace_operation;

/* The messages of a neighbourhood collective travel apart from the program's own. */
enum {
    FT_TRACE_NEIGHBOR_TAG = -2
};

/* Whether an operation's bytes count as sent by its call. */
static inline bool ft_operation_sends(ft_operation_kind kind)
{
    return kind == FT_OPERATION_SEND || kind == FT_OPERATION_COLLECTIVE ||
           kind == FT_OPERATION_NEIGHBOR_SEND || kind == FT_OPERATION_PUT ||
           kind == FT_OPERATION_FILE_WRITE;
}

/* Whether an operation's bytes count as received by its call. */
static inline bool ft_operation_receives(ft_operation_kind kind)
{
    return kind == FT_OPERATION_RECEIVE || kind == FT_OPERATION_GET ||
           kind == FT_OPERATION_FILE_READ;
}

/*
 * One MPI call, or one run of polls. A run lasts from its first poll to its last, which is the one
 * that `id`, `site` and `operations` tell of: a poll that succeeds ends its run.
 */
typedef struct ft_trace_call {
    ft_call id;
    uint32_t site;
    bool unfinished; /* the rank was still in it when last seen alive, at end_ns */
    /* NULL, or the run's earlier polls: FT_POLL_CALL_COUNT counts, indexed by ft_call. */
    const uint64_t *earlier_polls;
    size_t operation_count;
    const ft_trace_operation *operations;
} ft_trace_call;

/* A REGION_BEGIN, REGION_RESUME, REGION_END or PHASE_END. Regions nest per thread. */
typedef struct ft_trace_mark {
    uint32_t site;
    uint32_t name; /* REGION_BEGIN and REGION_RESUME only */
    int64_t item;  /* REGION_BEGIN only */
} ft_trace_mark;

typedef struct ft_trace_site {
    uint32_t id;
    uint32_t module; /* the NAME that holds the path of the executable or library */
    /* The return address less the module's load bias: an address as the ELF file gives them, PIE or
     * not. The call instruction holds offset - 1. */
    uint64_t offset;
    uint32_t build_id; /* the NAME that holds the module's GNU build id in hex, if it has one */
    uint32_t caller;   /* the frame that called the site's function */
} ft_trace_site;

/* The `offset` of a frame without a module. */
enum {
    FT_FRAME_UNKNOWN_CODE,
    FT_FRAME_UNKNOWN_CALLERS
};

/* A place in the code, as in a site, with the frame that led there. For Python, `module` is the
 * source file and `offset` the line. */
typedef struct ft_trace_frame {
    uint32_t id;
    uint32_t caller;
    uint32_t module;
    uint32_t build_id;
    uint32_t function; /* a NAME, for Python only */
    uint64_t offset;
} ft_trace_frame;

static inline bool ft_is_openmp_library(const char *path)
{
    return strstr(path, "/libgomp") || strstr(path, "/libomp.") || strstr(path, "/libomp-") ||
           strstr(path, "/libiomp");
}

enum {
    FT_SAMPLE_BLOCKED = 1,
    FT_SAMPLE_OF_HELPER = 2,     /* a thread that makes no calls of its own */
    FT_SAMPLE_OF_OWN_THREAD = 4, /* such a thread that the program started, and not OpenMP */
    FT_SAMPLE_AWAITS_THREADS = 8 /* once, with no frame: a caller was seen to wait for those */
};

/* Where a thread was outside MPI. Samples come somewhat later than other records of their time. */
typedef struct ft_trace_sample {
    uint32_t frame;
    uint32_t flags;
    uint64_t weight_us; /* the time that it stands for */
} ft_trace_sample;

/* The time that a rank's threads spent computing without a CPU, over the whole run. */
typedef struct ft_trace_usage {
    int64_t blocked_ns;
    int64_t descheduled_ns;
    uint32_t helpers;          /* the most threads of OpenMP's that were alive at once */
    uint32_t takes_any_sender; /* 1 if it has received from MPI_ANY_SOURCE */
} ft_trace_usage;

/*
 * A long run is written in stretches, and the records between them are only added to the sums. A
 * stretch begins with a GAP for each thread that was active since the last one, each followed by a
 * REGION_RESUME for the regions that it is in, and then a STRETCH.
 */
typedef struct ft_trace_gap {
    int64_t length_ns; /* from the record's time */
    int64_t useful_ns;
    uint32_t site;     /* these two are of the call or mark that it ends with */
    uint32_t call;     /* FT_CALL_COUNT for a mark */
    uint32_t worker;   /* of the runtime, or 0 */
    uint32_t is_timed; /* 0 for a thread that only annotates */
} ft_trace_gap;

/* Phases end with the runtime's waits, or with PHASE_END marks. */
typedef enum ft_phase_ending {
    FT_ENDED_BY_WAIT,
    FT_ENDED_BY_MARK,
    FT_PHASE_ENDINGS
} ft_phase_ending;

typedef struct ft_trace_stretch {
    int64_t gap_ns; /* the length of the gap before it */
    /* The phases from `first_lost` to below `first_whole` are not wholly in the trace. */
    struct {
        uint32_t first_lost;
        uint32_t ended; /* so far */
        uint32_t first_whole;
    } phases[FT_PHASE_ENDINGS];
    uint32_t
        lacks_counts; /* there were too many kinds of messages to count all that were skipped */
} ft_trace_stretch;

typedef enum ft_skipped_kind {
    FT_SKIPPED_SENDS,
    FT_SKIPPED_RECEIVES,
    FT_SKIPPED_BLOCK_CALLS,
    FT_SKIPPED_KINDS
} ft_skipped_kind;

/* How many messages of one kind the gaps held since it was last mentioned. It comes just before the
 * next mention. For calls on blocks, `tag` is the set. */
typedef struct ft_trace_skipped {
    uint32_t kind; /* ft_skipped_kind */
    uint32_t communicator;
    int32_t peer;
    int32_t tag;
    uint32_t count; /* modulo 2^32 */
} ft_trace_skipped;

typedef struct ft_trace_name {
    uint32_t id;
    const char *text;
} ft_trace_name;

/* Windows and files are communicators too. MPI_COMM_WORLD is id 1. */
typedef struct ft_trace_communicator {
    uint32_t id;
    uint64_t key;         /* the same on all members, and different for any other communicator */
    uint32_t rank;        /* this process's, in its own group */
    uint32_t size;        /* of its own group */
    uint32_t remote_size; /* of an intercommunicator's other group; else 0 */
    uint32_t side;        /* 0 or 1: tells an intercommunicator's groups apart */
} ft_trace_communicator;

/*
 * The sums hold all that the gaps leave out, so a run's totals are the detail plus the sums. They
 * come last but for END. If the trace ends in a gap, a DETAIL_END comes before them, with the calls
 * that a killed rank was in, and the WINDOW totals cover what follows it.
 */
typedef enum ft_total_kind {
    FT_TOTAL_CALL,     /* call: count, time_ns, sent_bytes, received_bytes */
    FT_TOTAL_TRAFFIC,  /* peer: count and sent_bytes of SEND, NEIGHBOR_SEND and PUT */
    FT_TOTAL_FETCHED,  /* peer: count and received_bytes of GET */
    FT_TOTAL_FRAGMENT, /* from_site, from_call, to_site, call: count, time_ns, counters */
    FT_TOTAL_REGION,   /* name: count, time_ns (its own, outside MPI and inner regions), counters */
    FT_TOTAL_KERNEL,   /* name: count, time_ns, counters of the runtime's fragments */
    FT_TOTAL_WINDOW,   /* time_ns of useful work between the record's begin_ns and end_ns */
    FT_TOTAL_MIGRATED, /* count of the runtime's fragments that came from another rank */
    FT_TOTAL_KIND_COUNT
} ft_total_kind;

/* Of the fragments, regions or kernels of one total. A region's include the regions inside it. */
typedef struct ft_durations {
    int64_t sum_ns;
    int64_t shortest_ns; /* these three are of those that have ended */
    int64_t longest_ns;
    double squares_s2;
} ft_durations;

typedef struct ft_trace_total {
    ft_total_kind kind;
    ft_call call; /* FT_CALL_COUNT where a fragment's edge is a mark, or is unknown */
    ft_call from_call;
    uint32_t from_site;
    uint32_t to_site;
    uint32_t name;
    int32_t peer;
    uint64_t count;
    int64_t time_ns;
    uint64_t sent_bytes;
    uint64_t received_bytes;
    ft_durations durations; /* FRAGMENT, REGION and KERNEL only */
} ft_trace_total;

typedef enum ft_detail_end {
    FT_DETAIL_SIZE_LIMIT,
    FT_DETAIL_WRITE_FAILED
} ft_detail_end;

typedef enum ft_record_kind {
    FT_RECORD_CALL,          /* call; MPI_Init and MPI_Finalize are among them */
    FT_RECORD_REGION_BEGIN,  /* mark */
    FT_RECORD_REGION_END,    /* mark */
    FT_RECORD_PHASE_END,     /* mark */
    FT_RECORD_RUNTIME,       /* event */
    FT_RECORD_SITE,          /* site; like the next two, it has no time */
    FT_RECORD_NAME,          /* name */
    FT_RECORD_COMMUNICATOR,  /* communicator */
    FT_RECORD_CLOCK,         /* realtime_ns: CLOCK_REALTIME at begin_ns */
    FT_RECORD_DETAIL_END,    /* detail_end */
    FT_RECORD_TOTAL,         /* total */
    FT_RECORD_END,           /* the rank came back from MPI_Finalize */
    FT_RECORD_SAMPLE,        /* sample */
    FT_RECORD_FRAME,         /* frame; it has no time */
    FT_RECORD_USAGE,         /* usage */
    FT_RECORD_GAP,           /* gap */
    FT_RECORD_REGION_RESUME, /* mark */
    FT_RECORD_STRETCH,       /* stretch */
    FT_RECORD_SKIPPED,       /* skipped; it has no time */
    FT_RECORD_KINDS
} ft_record_kind;

typedef struct ft_trace_record {
    ft_record_kind kind;
    uint32_t thread; /* 0 called MPI_Init; others are numbered as they appear */
    int64_t begin_ns;
    int64_t end_ns; /* equals begin_ns, unless this is a call or a window */
    /*
     * NULL, or what the header's counters counted in the computation that this record ends (since
     * the thread's previous call or mark; or in a runtime fragment's kernel). Long computations are
     * all measured and short ones sampled, so a group's count is the sum of its `counters`, times
     * its time, over the sum of its `counted_ns`.
     */
    const uint64_t *counters;
    int64_t counted_ns;
    union {
        ft_trace_call call;
        ft_trace_mark mark;
        const ft_event *event; /* as the runtime gave it; its time_ns is begin_ns */
        ft_trace_site site;
        ft_trace_name name;
        ft_trace_communicator communicator;
        int64_t realtime_ns;
        ft_detail_end detail_end;
        ft_trace_total total;
        ft_trace_sample sample;
        ft_trace_frame frame;
        ft_trace_usage usage;
        ft_trace_gap gap;
        ft_trace_stretch stretch;
        ft_trace_skipped skipped;
    };
} ft_trace_record;

#endif
