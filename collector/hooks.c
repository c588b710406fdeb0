#include "trace/hooks.h"

#include "collector/other_tools.h"
#include "collector/output.h"
#include "collector/sums.h"
#include "collector/thread.h"

/* The counters predict a computation's length from its call site. Kernels have none, and use 0. */
static const uint32_t KERNEL_PLACE = 0;

static void write_event(ft_thread *thread, const ft_event *event)
{
    ft_trace_record record;
    record.kind = FT_RECORD_RUNTIME;
    record.begin_ns = record.end_ns = event->time_ns;
    record.event = event;
    ft_lock();
    if (event->kind == FT_EVENT_GROUP_NAME) {
        ft_sums_name_group(event->name.id, event->name.text);
    }
    ft_thread_record(thread, &record);
    ft_unlock();
}

static void record_event(const ft_event *event)
{
    ft_thread *thread = ft_thread_enter();
    if (thread == NULL) {
        return;
    }
    ft_thread_end_polls(thread);
    if (event->kind == FT_EVENT_WAIT_BEGIN && ft_counting) {
        ft_counters_stop(&thread->counters, ft_thread_now_ns(thread));
    }
    if (event->kind == FT_EVENT_WAIT_BEGIN || event->kind == FT_EVENT_WAIT_END) {
        ft_thread_note_usage(thread, ft_thread_computing_since_ns(thread), event->time_ns);
    }
    write_event(thread, event);
    if (event->kind == FT_EVENT_WAIT_END && ft_counting) {
        ft_counters_start(&thread->counters, KERNEL_PLACE + 1, ft_thread_now_ns(thread));
    }
    ft_thread_leave(thread);
}

static void begin_kernel(void)
{
    ft_thread *thread = ft_thread_enter();
    if (thread != NULL) {
        thread->in_runtime = true; /* a worker thread sees no WAIT_BEGIN */
        thread->edge.time_ns = ft_thread_now_ns(thread);
        ft_thread_note_usage(thread, 0, thread->edge.time_ns);
        thread->in_kernel = true;
        if (ft_counting) {
            ft_counters_start(&thread->counters, KERNEL_PLACE, thread->edge.time_ns);
        }
        ft_thread_leave(thread);
    }
}

static void end_kernel(void)
{
    ft_thread *thread = ft_thread_enter();
    if (thread == NULL) {
        return;
    }
    ft_thread_end_polls(thread);
    const int64_t now_ns = ft_thread_now_ns(thread);
    ft_thread_note_usage(thread, ft_thread_computing_since_ns(thread), now_ns);
    thread->in_kernel = false;
    if (ft_counting) {
        ft_counters_stop(&thread->counters, now_ns);
    }
    ft_thread_leave(thread);
}

__attribute__((visibility("default"))) const ft_collector_hooks *fragtune_collector_hooks_1(void)
{
    static const ft_collector_hooks hooks = {record_event, begin_kernel, end_kernel};
    ft_find_runtime();
    return atomic_load(&ft_recording) ? &hooks : NULL;
}
