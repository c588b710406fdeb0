/* What the collector keeps for each thread, and how a thread's records reach the trace. */
#ifndef FRAGTUNE_COLLECTOR_THREAD_H
#define FRAGTUNE_COLLECTOR_THREAD_H

#include "collector/counters.h"
#include "collector/definitions.h"
#include "collector/timer.h"
#include "common/array.h"
#include "common/bounds.h"
#include "trace/state.h"

enum {
    FT_CACHED_SITES = 256
};

/* Where a thread's computation began: the end of its last call or mark. */
typedef struct ft_edge {
    int64_t time_ns; /* 0 if there has been none, or if the runtime has the thread */
    uint32_t site;
    ft_call call; /* FT_CALL_COUNT for a mark */
} ft_edge;

typedef struct ft_thread {
    ft_state_thread *slot; /* in the state file, while that has room */
    /* It is inside the collector or a recorded call. What MPI calls then is not the program's. */
    bool busy;
    bool in_runtime;
    ft_edge edge;
    size_t region_depth;
    FT_ARRAY(ft_trace_operation) operations; /* of the call under way */
    FT_ARRAY(uintptr_t) requests;            /* its request handles, as they were before it */
    FT_ARRAY(char) statuses;                 /* in place of those that the program ignores */
    struct {
        const void *address;
        uint32_t id;
    } sites[FT_CACHED_SITES];
    uint32_t region_names[FT_MAX_NESTING];
    int64_t region_summed_ns[FT_MAX_NESTING]; /* each open one's time since the detail ended */
    ft_counters counters;
    ft_state_thread spare_slot;
} ft_thread;

/* True between MPI_Init and MPI_Finalize, if the trace could be created. */
extern atomic_bool ft_recording;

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

/* Not under the lock. */
static inline uint32_t ft_thread_site(ft_thread *thread, const void *return_address)
{
    size_t index = ((uintptr_t)return_address >> 2) % FT_CACHED_SITES;
    if (thread->sites[index].address != return_address) {
        thread->sites[index].address = return_address;
        thread->sites[index].id = ft_define_site(return_address);
    }
    return thread->sites[index].id;
}

/* Not under the lock: records the run of polls that the thread has going, if any. */
void ft_thread_end_polls(ft_thread *thread);

/* Under the lock: writes or sums a call, mark or event, with the thread's number and counts. */
void ft_thread_record(ft_thread *thread, ft_trace_record *record);

/* Under the lock: records the call in the thread's slot, with the thread's operations. */
void ft_thread_record_call(ft_thread *thread);

/* Under the lock: records every thread's run of polls. */
void ft_threads_end_polls(void);

#endif
