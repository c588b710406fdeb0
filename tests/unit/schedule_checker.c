#include "tests/unit/schedule_checker.h"

#include <math.h>

typedef struct event {
    int64_t time_us;
    int procs; /* negative at an end */
} event;

static int by_time_with_ends_first(const void *left_item, const void *right_item)
{
    const event *left = left_item;
    const event *right = right_item;
    return left->time_us != right->time_us ? FT_COMPARE(left->time_us, right->time_us)
                                           : FT_COMPARE(left->procs, right->procs);
}

static bool is_allowed(const ft_job *job, ft_job_shape shape)
{
    bool allowed = shape.procs == job->shape.procs && shape.time_us == job->shape.time_us;
    for (size_t i = 0; job->details && i < job->details->shapes.count; i++) {
        ft_job_shape other = job->details->shapes.items[i];
        allowed |= shape.procs == other.procs && shape.time_us == other.time_us;
    }
    return allowed;
}

static const char *find_fault(const ft_schedule *schedule, event *events)
{
    const ft_schedule_request *request = &schedule->request;
    int64_t first_submit_us = INT64_MAX;
    for (size_t i = 0; i < request->count; i++) {
        ft_slot slot = schedule->slots[i];
        if (slot.start_us < request->jobs[i].submit_us) {
            return "a job starts before it is submitted";
        }
        if (!is_allowed(&request->jobs[i], slot.shape)) {
            return "a job runs in a shape that it does not have";
        }
        first_submit_us = FT_MIN(first_submit_us, request->jobs[i].submit_us);
        events[2 * i] = (event){slot.start_us, slot.shape.procs};
        events[2 * i + 1] = (event){slot.start_us + slot.shape.time_us, -slot.shape.procs};
    }
    qsort(events, 2 * request->count, sizeof *events, by_time_with_ends_first);
    int busy = 0;
    for (size_t i = 0; i < 2 * request->count; i++) {
        busy += events[i].procs;
        if (busy > request->procs) {
            return "more processors are busy than the machine has";
        }
    }
    double makespan_s = (double)(events[2 * request->count - 1].time_us - first_submit_us) / 1e6;
    if (fabs(makespan_s - schedule->metrics.makespan_s) > 1e-7) {
        return "the stated makespan is wrong";
    }
    return schedule->lower_bound_s > makespan_s ? "the lower bound is above the makespan" : "";
}

const char *schedule_fault(const ft_schedule *schedule)
{
    event *events = calloc(2 * schedule->request.count, sizeof *events);
    const char *fault = events ? find_fault(schedule, events) : "out of memory";
    free(events);
    return fault;
}
