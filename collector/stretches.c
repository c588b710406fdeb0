#include "collector/stretches.h"

#include "collector/output.h"
#include "collector/skipped.h"
#include "collector/sums.h"
#include "collector/thinning.h"

static ft_thinning thinning;
static ft_thread_walk visit_threads;
static uint64_t aside_bytes;
static int64_t gap_begin_ns;
static uint64_t whole_until_bytes; /* below this, a call needs no further thought */

static uint64_t own_bytes(void)
{
    return ft_output_bytes() - aside_bytes;
}

void ft_stretches_start(const ft_trace_header *header, ft_thread_walk visit_all)
{
    visit_threads = visit_all;
    ft_thinning_start(&thinning, header, ft_output_bytes());
    whole_until_bytes = thinning.soft_end_bytes;
}

static void pause_detail(const ft_thread *thread, const ft_trace_record *record)
{
    const bool has_edge = thread->edge.time_ns != 0 && !thread->in_runtime;
    int64_t now_ns = 0;
    int64_t realtime_ns = 0;
    ft_timer_read_both(&now_ns, &realtime_ns);
    whole_until_bytes = 0;
    ft_thinning_pause(&thinning, own_bytes(), record->end_ns, realtime_ns - now_ns);
    gap_begin_ns = has_edge ? thread->edge.time_ns : record->begin_ns;
    ft_sums_begin_gap(gap_begin_ns);
    ft_state->head.detail_end =
        ft_output_has_failed() ? FT_DETAIL_WRITE_FAILED : FT_DETAIL_SIZE_LIMIT;
}

void ft_stretches_leave(ft_thread *thread)
{
    const ft_thread_gap *gap = &thread->gap;
    if (gap->begin_ns == 0 || own_bytes() >= thinning.limit_bytes + thinning.usual_bytes) {
        return;
    }
    ft_trace_record record = {.kind = FT_RECORD_GAP,
                              .thread = thread->slot->thread,
                              .begin_ns = gap->begin_ns,
                              .gap = {FT_MAX(gap->end_ns - gap->begin_ns, 0), gap->useful_ns,
                                      thread->edge.site, thread->edge.call, gap->worker,
                                      ft_thread_is_timed(thread)}};
    ft_output_write(&record);
    record.kind = FT_RECORD_REGION_RESUME;
    record.begin_ns += record.gap.length_ns;
    for (size_t depth = 0; depth < FT_MIN(thread->region_depth, (size_t)FT_MAX_NESTING); depth++) {
        record.mark.name = thread->region_names[depth];
        thread->region_summed_ns[depth] = 0;
        ft_output_write(&record);
    }
    thread->gap = (ft_thread_gap){0};
}

static void resume_detail(const ft_thread *thread, const ft_trace_record *first)
{
    ft_trace_record record = {.kind = FT_RECORD_STRETCH,
                              .thread = thread->slot->thread,
                              .begin_ns =
                                  thread->gap.begin_ns != 0 ? thread->gap.end_ns : first->begin_ns,
                              .stretch = ft_thinning_resume(&thinning, own_bytes())};
    record.stretch.gap_ns = FT_MAX(record.begin_ns - gap_begin_ns, 0);
    record.stretch.lacks_counts = ft_skipped_lacks_counts();
    visit_threads(ft_stretches_leave);
    ft_output_write(&record);
    ft_state->head.detail_end_ns = 0;
}

static bool is_name(const ft_trace_record *record)
{
    return record->kind == FT_RECORD_RUNTIME && (record->event->kind == FT_EVENT_GROUP_NAME ||
                                                 record->event->kind == FT_EVENT_DATA_NAME);
}

FT_RARE static void write_or_sum(ft_thread *thread, const ft_trace_record *record)
{
    if (!thinning.is_in_gap && ft_thinning_is_to_pause(&thinning, own_bytes())) {
        pause_detail(thread, record);
    }
    if (thinning.is_in_gap && ft_thinning_is_to_resume(&thinning, record, own_bytes()) &&
        !ft_output_has_failed()) {
        resume_detail(thread, record);
    }
    if (!thinning.is_in_gap) {
        ft_skipped_write(record);
        if (!ft_output_write(record)) {
            pause_detail(thread, record);
        }
    } else if (is_name(record) && !ft_stretches_are_over()) {
        ft_output_write(record);
    }
    if (thinning.is_in_gap) {
        ft_sums_add(thread, record);
        ft_skipped_count(record);
    }
    ft_thinning_count(&thinning, record);
}

void ft_stretches_record(ft_thread *thread, const ft_trace_record *record)
{
    if (record->kind != FT_RECORD_CALL || own_bytes() >= whole_until_bytes ||
        !ft_output_write(record)) {
        write_or_sum(thread, record);
    }
}

void ft_stretches_write_aside(const ft_trace_record *record)
{
    const uint64_t before = ft_output_bytes();
    ft_output_write(record);
    aside_bytes += ft_output_bytes() - before;
}

bool ft_stretches_is_resumed(void)
{
    return thinning.has_thinned && !thinning.is_in_gap;
}

bool ft_stretches_are_over(void)
{
    return thinning.is_in_gap && own_bytes() >= thinning.limit_bytes;
}

bool ft_stretches_have_sums(void)
{
    return thinning.has_thinned;
}
