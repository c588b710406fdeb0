/* The cases of runtime-bench. Each prints one line of `key=value` words on rank 0. */
#ifndef FRAGTUNE_TESTS_BENCH_RUNTIME_BENCH_H
#define FRAGTUNE_TESTS_BENCH_RUNTIME_BENCH_H

#include <fragtune/runtime.h>
#include <stdio.h>

#include "common/clock.h"

typedef struct {
    fragtune_runtime *runtime;
    int rank;
    int ranks;
    size_t count;   /* of fragments, hops or phases */
    double total_s; /* of all timed fragments together */
    size_t bytes;   /* of each one's input */
} bench;

void bench_timed_graph(bench *self);
void bench_uneven_graph(bench *self);
void bench_timed_map(bench *self);
void bench_idle(bench *self);

void bench_independent(bench *self);
void bench_chained(bench *self);
void bench_hop(bench *self);
void bench_balanced(bench *self);
void bench_short_maps(bench *self);
void bench_range(bench *self);
void bench_varying(bench *self);

void bench_drift(bench *self);
void bench_even_blocks(bench *self);
void bench_planning(bench *self);

void bench_pending(bench *self);
void bench_phases(bench *self);

/* Aborts the job unless a call of the runtime returned 0. */
void bench_require(int status);
/* Memory whose pages exist already; aborts the job if there is none. */
void *bench_allocate(size_t size);

/* Brings the ranks together by an empty phase, which unlike MPI_Barrier does not spin. */
int64_t bench_start_clock(bench *self);
double bench_seconds_since(int64_t start_ns);

/* A kernel that writes 8 bytes to each output and does nothing else. */
int bench_empty_kernel(fragtune_call *call, void *context);

/* Spawns `count` empty fragments of the kernel "empty", each reading the one before. With
 * `alternate`, they are pinned to the ranks in turn, and each rank spawns its own. */
void bench_spawn_chain(bench *self, size_t count, bool alternate);

#endif
