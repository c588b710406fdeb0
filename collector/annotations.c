/* The collector's side of <fragtune/annotate.h>. */
#include <errno.h>

#include "collector/output.h"
#include "collector/thread.h"
#include "fragtune/annotate.h"

static void track_regions(ft_thread *thread, const ft_trace_record *record)
{
    if (record->kind == FT_RECORD_REGION_END) {
        thread->region_depth--;
    } else if (record->kind == FT_RECORD_REGION_BEGIN) {
        if (thread->region_depth < FT_MAX_NESTING) {
            thread->region_names[thread->region_depth] = record->mark.name;
        }
        thread->region_depth++;
    }
}

static void record_mark(ft_thread *thread, ft_trace_record *record, const char *name,
                        const void *caller)
{
    record->begin_ns = record->end_ns = ft_thread_now_ns(thread);
    ft_thread_end_polls(thread);
    ft_thread_note_usage(thread, ft_thread_computing_since_ns(thread), record->begin_ns);
    bool counts = ft_counting && !thread->in_runtime;
    if (counts) {
        ft_counters_stop(&thread->counters, record->begin_ns);
    }
    record->mark.site = ft_callers_site(&thread->callers, caller);
    ft_lock();
    record->mark.name = name != NULL ? ft_define_name(name) : 0;
    ft_thread_record(thread, record);
    track_regions(thread, record);
    ft_unlock();
    thread->slot->end_ns = record->end_ns;
    if (counts) {
        ft_counters_start(&thread->counters, record->mark.site, ft_thread_now_ns(thread));
    }
}

static void mark(ft_record_kind kind, const char *name, long item, const void *caller)
{
    int programs_errno = errno;
    ft_thread *thread = ft_thread_enter();
    if (thread != NULL) {
        if (kind != FT_RECORD_REGION_END || thread->region_depth > 0) {
            record_mark(thread, &(ft_trace_record){.kind = kind, .mark.item = item}, name, caller);
        }
        ft_thread_leave(thread);
    }
    errno = programs_errno;
}

static void begin_region(const char *name, long item, const void *caller)
{
    mark(FT_RECORD_REGION_BEGIN, name != NULL && name[0] != 0 ? name : "(unnamed)", item, caller);
}

static void end_region(const void *caller)
{
    mark(FT_RECORD_REGION_END, NULL, 0, caller);
}

static void end_phase(const void *caller)
{
    mark(FT_RECORD_PHASE_END, NULL, 0, caller);
}

__attribute__((visibility("default")))
const struct fragtune_annotations_1 fragtune_collector_annotations_1 = {begin_region, end_region,
                                                                        end_phase};
