/* Writes the traces of a made-up MPI run, whose every time is known. Each rank has a true time,
 * which work and calls move on; its host's clock shows that time with an offset and a drift.
 * Everything here exits the program on a failure. */
#ifndef FRAGTUNE_TESTS_UNIT_SYNTHETIC_RUN_H
#define FRAGTUNE_TESTS_UNIT_SYNTHETIC_RUN_H

#include "analyzer/metrics/summary.h"
#include "tests/unit/trace_writer.h"

#define US INT64_C(1000)
#define MS INT64_C(1000000)

enum {
    SYNTHETIC_WORLD = 1,
    SYNTHETIC_DUPLICATE,
    SYNTHETIC_PAIRS, /* ranks 0 and 1, 2 and 3, and so on */
    SYNTHETIC_SITES = 8,
    /* Names for regions. */
    SYNTHETIC_A = 1,
    SYNTHETIC_B,
    SYNTHETIC_C,
};

typedef struct {
    /* Set these before synthetic_begin. */
    uint32_t ranks;
    uint32_t ranks_per_host; /* 0: all on one */
    int64_t host_offset_ns;  /* each further host's clock is this much more ahead, and faster */
    double host_drift;
    int64_t init_skew_ns; /* likewise its ranks leave MPI_Init later */
    int64_t latency_ns;
    uint32_t counter_count;
    ft_trace_counter counters[FT_TRACE_MAX_COUNTERS];

    /* These apply to the records that follow. */
    uint32_t communicator;
    uint32_t site;
    uint32_t thread;
    const uint64_t *counts;
    int64_t counted_ns;

    int64_t *now_ns; /* per rank, from the end of rank 0's MPI_Init */
    ft_trace_writer **writers;
} synthetic_run;

/* Replaces the traces in the folder, and takes each rank through MPI_Init. */
void synthetic_begin(synthetic_run *run, const char *folder);
/* Takes each rank through MPI_Finalize, unless the run is to look killed. */
void synthetic_end(synthetic_run *run, bool finalizes);

void synthetic_work(synthetic_run *run, uint32_t rank, int64_t duration_ns);
/* The same, inside a region. */
void synthetic_region(synthetic_run *run, uint32_t rank, uint32_t name, int64_t item,
                      int64_t duration_ns);

/* Writes any record as lasting from now until `end_ns`, or as an instant if that has passed. */
void synthetic_record(synthetic_run *run, uint32_t rank, ft_trace_record record, int64_t end_ns);
void synthetic_call(synthetic_run *run, uint32_t rank, ft_call call, int64_t end_ns,
                    const ft_trace_operation *operations, size_t count);
/* On the current communicator, and blocking. */
ft_trace_operation synthetic_operation(const synthetic_run *run, ft_operation_kind kind,
                                       uint32_t peer, int32_t tag, uint64_t bytes);
int64_t synthetic_clock(const synthetic_run *run, uint32_t rank, int64_t true_ns);

/* A send returns at once, and gives its time for the receive. */
int64_t synthetic_send(synthetic_run *run, uint32_t from, uint32_t to, int32_t tag, uint64_t bytes);
void synthetic_receive(synthetic_run *run, uint32_t to, uint32_t from, int32_t tag,
                       int64_t sent_ns);
/* Each rank sends 8 bytes to the next and receives from the previous, with MPI_Sendrecv. */
void synthetic_shift(synthetic_run *run);
/* On a line, each rank sends 8 bytes to both neighbours and then receives from them. */
void synthetic_halo(synthetic_run *run);
/* On all ranks. Each one leaves as soon as the call's kind allows. */
void synthetic_collective(synthetic_run *run, ft_call call, uint32_t root);

/* Merges the folder into run.db, and summarizes the whole or a window of it. */
ft_summary synthetic_merge(const char *folder);
ft_summary synthetic_summarize(const ft_window *window);
/* The first value that the query gives on run.db, which it may also change. */
double synthetic_query(const char *sql);

#endif
