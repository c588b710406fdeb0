/* The inside of a fragtune_runtime, shared by the files of this folder.
 *
 * One lock guards all of it that can change, the core and every MPI call included, and is never
 * held while a kernel runs. Functions named ft_* expect it to be held unless they say otherwise. */
#ifndef FT_RUNTIME_MPI_STATE_H
#define FT_RUNTIME_MPI_STATE_H

#include <fragtune/map.h>
#include <pthread.h>
#include <stdatomic.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/id_map.h"
#include "runtime/mpi/buffer.h"
#include "runtime/mpi/collective.h"
#include "runtime/mpi/survey.h"
#include "runtime/mpi/transport.h"
#include "trace/hooks.h"

typedef struct {
    fragtune_kernel function;
    void *context;
    char name[FT_NAME_CAPACITY];
} ft_kernel;

/* The map that is under way. */
typedef struct {
    uint32_t group; /* 0 outside a map */
    fragtune_loop loop;
    fragtune_object_type type;
    void *callback_context;

    ft_failure_kind
        failure; /* of `pack` or `unpack`, with its message in the runtime's map_error */
    bool has_raised_failure;
    uint64_t returned_items; /* whose results came from other ranks */
    uint64_t returned_bytes;

    bool has_reported; /* its progress to rank 0 */
    uint64_t unreported_items;
    int64_t report_due_ns;
} ft_map;

/* One that is open in this phase. */
typedef struct {
    char name[FT_NAME_CAPACITY];
    fragtune_operation operation;
    size_t count;
    ft_buffer *partial; /* of this rank's contributions */
    void *result;
} ft_reduction;

/* One rank's report on a map, or the sum of all. */
typedef struct {
    uint64_t phase;
    uint64_t ranks; /* whose items are in `total_items` */
    uint64_t total_items;
    uint64_t done_items;
} ft_progress;

typedef struct {
    fragtune_runtime *runtime;
    int index;
    pthread_t thread; /* but for worker 0, which is the program's thread that waits */
} ft_worker_thread;

/* The workers, and what they share during a wait. */
typedef struct {
    ft_worker_thread *workers;
    int thread_count;    /* that have been started */
    pthread_cond_t wake; /* idle workers sleep on it */
    bool waiting;        /* the program is inside a wait or a map */
    bool running;        /* and its phase has not ended */
    bool stopping;
    int64_t started_ns;       /* when the latest fragment began */
    int64_t last_duration_ns; /* of the latest to end: the guess for the next */
    int busy_count;
    int sleeper_count;
    bool has_poller;     /* an idle worker looks for messages, so the others need not */
    int64_t polled_ns;   /* the last look for messages */
    int64_t received_ns; /* the last one that found a message */
    int64_t deadline_ns; /* by when the core wants its next poll */
    bool has_sent;       /* since the last look at the clock */
    ft_outcome outcome;
} ft_thread_pool;

typedef struct {
    pthread_t thread;
    pthread_cond_t wake;
    bool started;
    bool stopping;
    int64_t due_ns;    /* when it wakes next by itself */
    int64_t needed_ns; /* when a fragment was last long */
} ft_helper;

/* How long workers had nothing to do. */
typedef struct {
    double total_s;
    double idle_s;
    double held_back_s; /* of that, while the load was under the threshold */
    double most_load_s; /* in that time */
} ft_idleness;

/* What a runtime's sets of blocks add to its statistics. A set may outlive its runtime. */
typedef struct {
    atomic_uint references;
    uint32_t set_count;
    uint64_t steps;
    uint64_t fragments;
    uint64_t migrations;
    uint64_t sent_bytes;
    int64_t kernel_ns;
    ft_idleness idleness; /* of the mean rank, while the busiest runs its kernels */
} ft_block_totals;

static inline void ft_block_totals_release(ft_block_totals *totals)
{
    if (totals && --totals->references == 0) {
        free(totals);
    }
}

struct fragtune_runtime {
    pthread_mutex_t lock;
    ft_ranks ranks;
    ft_settings settings;
    ft_link_speed link;
    bool has_helper;
    bool may_use_threads;
    int wanted_workers;
    bool is_attached;                    /* its communicator owns it */
    const ft_collector_hooks *collector; /* NULL when nothing records */

    ft_core *core;
    ft_transport *transport;
    ft_thread_pool pool;
    ft_helper helper;
    int64_t now_ns; /* the latest time given to the core */

    FT_ARRAY(ft_kernel) kernels;
    ft_id_map kernel_of_group;
    ft_map map;
    FT_ARRAY(ft_reduction) reductions;
    ft_error map_error;
    ft_id_map result_size_of_map;   /* mean bytes, by group, where the program gives no estimate */
    ft_progress progress[2];        /* on rank 0, of an even and an odd phase */
    fragtune_bytes failure_details; /* of the last phase; this rank's own while it runs */
    FT_ARRAY(ft_key) inputs;        /* scratch space for a spawn */
    FT_ARRAY(ft_output) outputs;

    bool has_unfinished_work; /* the program has spawned since the last wait */
    uint64_t phase_count;
    uint64_t left_data_names; /* by the last phase */
    int64_t kernel_ns;
    int64_t waited_ns;
    ft_block_totals *block_totals;
};

struct fragtune_call {
    fragtune_runtime *runtime;
    ft_execution job;
    ft_result result;
    const ft_kernel *kernel; /* NULL for a batch of a map */
};

static inline int64_t ft_read_clock(fragtune_runtime *runtime)
{
    runtime->now_ns = ft_clock_ns();
    return runtime->now_ns;
}

#endif
