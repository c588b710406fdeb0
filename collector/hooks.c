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
    write_event(thread, event);
    if (event->kind == FT_EVENT_WAIT_BEGIN) {
        thread->in_runtime = true;
    } else if (event->kind == FT_EVENT_WAIT_END) {
        thread->in_runtime = false;
        thread->edge = (ft_edge){event->time_ns, 0, FT_CALL_COUNT};
        if (ft_counting) {
            ft_counters_start(&thread->counters, KERNEL_PLACE + 1, ft_thread_now_ns(thread));
        }
    }
    ft_thread_leave(thread);
}

static void begin_kernel(void)
{
    ft_thread *thread = ft_thread_enter();
    if (thread != NULL) {
        thread->in_runtime = true; /* a worker thread sees no WAIT_BEGIN */
        if (ft_counting) {
            ft_counters_start(&thread->counters, KERNEL_PLACE, ft_thread_now_ns(thread));
        }
        ft_thread_leave(thread);
    }
}

static void end_kernel(void)
{
    ft_thread *thread = ft_counting ? ft_thread_enter() : NULL;
    if (thread != NULL) {
        ft_thread_end_polls(thread);
        ft_counters_stop(&thread->counters, ft_thread_now_ns(thread));
        ft_thread_leave(thread);
    }
}

__attribute__((visibility("default"))) const ft_collector_hooks *fragtune_collector_hooks_1(void)
{
    static const ft_collector_hooks hooks = {record_event, begin_kernel, end_kernel};
    ft_find_runtime();
    return atomic_load(&ft_recording) ? &hooks : NULL;
}
