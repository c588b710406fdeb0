#include "collector/thread.h"

#include <pthread.h>
#include <string.h>

#include "collector/guard.h"
#include "collector/output.h"
#include "collector/sampler.h"
#include "collector/stretches.h"

atomic_bool ft_recording;
bool ft_is_forked;
_Thread_local ft_thread *ft_this_thread;

static ft_thread *owners[FT_STATE_THREADS];
static uint32_t thread_count;
static pthread_key_t exit_key;
static bool has_exit_key;

static void destroy(void *value)
{
    ft_thread *thread = value;
    /* After a fork the lock may be held for good, and the slot is the parent's. */
    if (atomic_load(&ft_recording)) {
        thread->busy = true;
        ft_thread_end_polls(thread);
        ft_counters_close(&thread->counters);
        ft_lock();
        ft_sampler_remove_thread(thread->sampled);
        thread->region_depth = 0;
        ft_stretches_leave(thread);
        if (thread->slot != &thread->spare_slot) {
            owners[thread->slot - ft_state->threads] = NULL;
        }
        memset(thread->slot, 0, sizeof *thread->slot);
        ft_unlock();
        ft_this_thread = NULL;
        ft_array_free(&thread->operations);
        ft_array_free(&thread->requests);
        ft_array_free(&thread->statuses);
        ft_callers_clear(&thread->callers);
        free(thread);
    }
}

static ft_state_thread *take_slot(ft_thread *thread)
{
    for (uint32_t i = 0; i < FT_STATE_THREADS; i++) {
        if (owners[i] == NULL) {
            owners[i] = thread;
            ft_state->head.thread_count = FT_MAX(ft_state->head.thread_count, i + 1);
            return &ft_state->threads[i];
        }
    }
    return &thread->spare_slot;
}

FT_RARE ft_thread *ft_thread_create(void)
{
    ft_thread *thread = calloc(1, sizeof *thread);
    if (thread == NULL) {
        return NULL;
    }
    ft_guard_thread();
    ft_lock();
    thread->slot = take_slot(thread);
    /* Numbers wrap around after 65,535 threads. Only the first thread gets 0. */
    thread->slot->thread =
        thread_count == 0 ? 0 : (thread_count - 1) % (FT_TRACE_MAX_THREADS - 1) + 1;
    thread->slot->used = true;
    thread_count++;
    thread->edge.call = FT_CALL_COUNT;
    thread->sampled = ft_sampler_add_thread(FT_THREAD_CALLER, thread);
    has_exit_key = has_exit_key || pthread_key_create(&exit_key, destroy) == 0;
    if (has_exit_key) {
        pthread_setspecific(exit_key, thread);
    }
    ft_unlock();
    ft_this_thread = thread;
    return thread;
}

void ft_thread_record(ft_thread *thread, ft_trace_record *record)
{
    bool is_event = record->kind == FT_RECORD_RUNTIME;
    bool ends_computation = !is_event || record->event->kind == FT_EVENT_RUN ||
                            record->event->kind == FT_EVENT_WAIT_BEGIN;
    record->thread = thread->slot->thread;
    record->counters = NULL;
    if (thread->counters.counted_ns > 0 && ends_computation) {
        record->counters = thread->counters.counts;
        record->counted_ns = thread->counters.counted_ns;
        thread->counters.counted_ns = 0;
    }
    ft_stretches_record(thread, record);
    if (record->kind == FT_RECORD_CALL) {
        thread->edge = (ft_edge){record->end_ns, record->call.site, record->call.id};
    } else if (!is_event) {
        thread->edge = (ft_edge){record->end_ns, record->mark.site, FT_CALL_COUNT};
    } else if (record->event->kind == FT_EVENT_WAIT_END) {
        thread->edge = (ft_edge){record->end_ns, 0, FT_CALL_COUNT};
        thread->in_runtime = false;
    } else if (record->event->kind == FT_EVENT_WAIT_BEGIN) {
        thread->in_runtime = true;
    }
}

void ft_thread_record_call(ft_thread *thread)
{
    ft_state_thread *slot = thread->slot;
    /* Only the fields that a call uses are set:
     * to clear the rest would take as long as all else. */
    ft_trace_record record;
    record.kind = FT_RECORD_CALL;
    record.begin_ns = slot->begin_ns;
    record.end_ns = slot->end_ns;
    record.call = (ft_trace_call){.id = (ft_call)slot->call,
                                  .site = slot->site,
                                  .operation_count = thread->operations.count,
                                  .operations = thread->operations.items};
    bool is_run = slot->polling;
    slot->polling = false;
    if (is_run) {
        uint64_t earlier_count = 0;
        slot->polls[slot->call]--;
        for (size_t i = 0; i < FT_POLL_CALL_COUNT; i++) {
            earlier_count += slot->polls[i];
        }
        record.call.earlier_polls = earlier_count > 0 ? slot->polls : NULL;
    }
    ft_thread_record(thread, &record);
    thread->operations.count = 0;
    if (is_run) {
        memset(slot->polls, 0, sizeof slot->polls);
    }
}

FT_RARE void ft_thread_end_polls(ft_thread *thread)
{
    if (thread->slot->polling) {
        ft_polls_give_up(&thread->polls);
        ft_lock();
        ft_thread_record_call(thread);
        ft_unlock();
    }
}

void ft_threads_visit(void (*visit)(ft_thread *thread))
{
    for (size_t i = 0; i < FT_STATE_THREADS; i++) {
        if (owners[i] != NULL) {
            visit(owners[i]);
        }
    }
}

static void record_polls(ft_thread *thread)
{
    if (thread->slot->polling) {
        ft_thread_record_call(thread);
    }
}

void ft_threads_end_polls(void)
{
    ft_threads_visit(record_polls);
}
