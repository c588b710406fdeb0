/* What the collector keeps for each thread, and how a thread's records reach the trace. */
#ifndef FRAGTUNE_COLLECTOR_THREAD_H
#define FRAGTUNE_COLLECTOR_THREAD_H

#include "collector/callers.h"
#include "collector/counters.h"
#include "collector/definitions.h"
#include "collector/polls.h"
#include "collector/timer.h"
#include "common/array.h"
#include "common/bounds.h"
#include "trace/state.h"

/* Where a thread's computation began: the end of its last call or mark. */
typedef struct ft_edge {
    int64_t time_ns; /* 0 if there has been none, or if the runtime has the thread */
    uint32_t site;
    ft_call call; /* FT_CALL_COUNT for a mark */
} ft_edge;

/* A thread's part of the current gap. */
typedef struct ft_thread_gap {
    int64_t begin_ns; /* 0 if it has none */
    int64_t end_ns;
    int64_t useful_ns;
    uint32_t worker;
} ft_thread_gap;

typedef struct ft_thread {
    ft_state_thread *slot; /* in the state file, while that has room */
    /* It is inside the collector or a recorded call. What MPI calls then is not the program's. */
    bool busy;
    bool in_runtime;
    bool in_kernel;
    ft_polls polls;
    ft_core_usage usage;
    ft_thread_gap gap;
    struct ft_sampled_thread *sampled; /* or NULL */
    ft_edge edge;
    size_t region_depth;
    FT_ARRAY(ft_trace_operation) operations; /* of the call under way */
    FT_ARRAY(uintptr_t) requests;            /* its request handles, as they were before it */
    FT_ARRAY(char) statuses;                 /* in place of those that the program ignores */
    ft_caller_cache callers;
    uint32_t region_names[FT_MAX_NESTING];
    int64_t region_summed_ns[FT_MAX_NESTING]; /* each open one's time in the current gap */
    ft_counters counters;
    ft_state_thread spare_slot;
} ft_thread;

/* True between MPI_Init and MPI_Finalize, if the trace could be created. */
extern atomic_bool ft_recording;

/* True in a forked child, where a lock may be held for good, unless it starts MPI itself. */
extern bool ft_is_forked;

extern _Thread_local ft_thread *ft_this_thread __attribute__((tls_model("initial-exec")));

/* NULL if memory is short. */
ft_thread *ft_thread_create(void);

/* The calling thread, now busy; or NULL if what it does is not to be recorded. */
static inline ft_thread *ft_thread_enter(void)
{
    if (!atomic_load_explicit(&ft_recording, memory_order_acquire)) {
        return NULL;
    }
    ft_thread *thread = ft_this_thread != NULL ? ft_this_thread : ft_thread_create();
    if (thread == NULL || thread->busy) {
        return NULL;
    }
    thread->busy = true;
    return thread;
}

static inline void ft_thread_leave(ft_thread *thread)
{
    thread->busy = false;
}

/* Never before the end of the thread's last call or mark, though the timer is adjusted. */
static inline int64_t ft_thread_now_ns(const ft_thread *thread)
{
    int64_t now_ns = ft_timer_ns();
    return FT_MAX(now_ns, thread->slot->end_ns);
}

/* A thread that only annotates is no part of its rank's time. */
static inline bool ft_thread_is_timed(const ft_thread *thread)
{
    return thread->slot->begin_ns != 0 || thread->in_runtime;
}

/* A computation that began at `since_ns` ends, or with 0 a wait does. */
static inline void ft_thread_note_usage(ft_thread *thread, int64_t since_ns, int64_t now_ns)
{
    if (ft_usage_is_due(&thread->usage, now_ns)) {
        ft_usage_charge(ft_usage_read(&thread->usage, since_ns != 0 ? since_ns : now_ns, now_ns));
    }
}

/* When the computation under way began, or 0 if the thread is not computing for its rank. */
static inline int64_t ft_thread_computing_since_ns(const ft_thread *thread)
{
    return thread->in_runtime && !thread->in_kernel ? 0
           : ft_thread_is_timed(thread)             ? thread->edge.time_ns
                                                    : 0;
}

/* Not under the lock: records the run of polls that the thread has going, if any. */
void ft_thread_end_polls(ft_thread *thread);

/* Under the lock: writes or sums a call, mark or event, with the thread's number and counts. */
void ft_thread_record(ft_thread *thread, ft_trace_record *record);

/* Under the lock: records the call in the thread's slot, with the thread's operations. */
void ft_thread_record_call(ft_thread *thread);

/* Under the lock: records every thread's run of polls. */
void ft_threads_end_polls(void);

/* Under the lock. */
void ft_threads_visit(void (*visit)(ft_thread *thread));

#endif
