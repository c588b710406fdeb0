#include "tuner/batch/schedule/schedule.h"

#include <math.h>
#include <string.h>

#include "tuner/batch/schedule/capacity.h"
#include "tuner/batch/schedule/queue.h"
#include "tuner/batch/schedule/tile.h"

/* Shorter jobs count as this long, so that they cannot dominate the mean slowdown. */
static const double SLOWDOWN_FLOOR_S = 10;

const char *const ft_policy_names[FT_POLICY_COUNT] = {"fifo", "first-fit", "easy", "tile"};

static ft_schedule_metrics measure(const ft_schedule_request *request, const ft_slot *slots)
{
    ft_schedule_metrics metrics = {0};
    double busy_s = 0;
    for (size_t i = 0; i < request->count; i++) {
        double wait_s = ft_job_seconds(slots[i].start_us - request->jobs[i].submit_us);
        double run_s = ft_job_seconds(slots[i].shape.time_us);
        double end_s = ft_job_seconds(ft_slot_end_us(&slots[i]) - request->jobs[0].submit_us);
        metrics.mean_wait_s += wait_s;
        metrics.worst_wait_s = fmax(metrics.worst_wait_s, wait_s);
        metrics.mean_bounded_slowdown += fmax(1, (wait_s + run_s) / fmax(run_s, SLOWDOWN_FLOOR_S));
        metrics.makespan_s = fmax(metrics.makespan_s, end_s);
        busy_s += run_s * slots[i].shape.procs;
    }
    metrics.mean_wait_s /= (double)request->count;
    metrics.mean_bounded_slowdown /= (double)request->count;
    metrics.utilization = fmin(1, busy_s / (metrics.makespan_s * request->procs));
    return metrics;
}

int ft_schedule_create(ft_schedule *schedule, const ft_schedule_request *request,
                       ft_queue_policy policy, ft_error *error)
{
    ft_slot *slots = calloc(request->count, sizeof *slots);
    *schedule = (ft_schedule){*request, policy, slots, .lower_bound_s = NAN};
    for (size_t i = 0; slots && i < request->count; i++) {
        slots[i].shape = request->jobs[i].shape;
    }
    if (!slots || (policy == FT_POLICY_TILE ? ft_tile(request, slots, &schedule->lower_bound_s)
                                            : ft_queue_run(request, policy, NULL, slots)) != 0) {
        ft_schedule_free(schedule);
        return ft_fail_memory(error);
    }
    schedule->metrics = measure(request, slots);
    return 0;
}

void ft_schedule_free(ft_schedule *schedule)
{
    free(schedule->slots);
    schedule->slots = NULL;
}

static int start_in_gap(const ft_schedule *schedule, const ft_job *job, int64_t *start_us,
                        ft_error *error)
{
    ft_capacity capacity;
    if (ft_capacity_left_by(&capacity, schedule) != 0) {
        return ft_fail_memory(error);
    }
    *start_us = ft_capacity_earliest(&capacity, job->submit_us, job->shape);
    ft_capacity_free(&capacity);
    return 0;
}

static int start_in_queue(const ft_schedule *schedule, const ft_job *job, int64_t *start_us,
                          ft_error *error)
{
    ft_schedule_request request = schedule->request;
    ft_job *jobs = calloc(request.count + 1, sizeof *jobs);
    if (!jobs) {
        return ft_fail_memory(error);
    }
    memcpy(jobs, request.jobs, request.count * sizeof *jobs);
    size_t place = request.count++;
    for (; place > 0 && jobs[place - 1].submit_us > job->submit_us; place--) {
        jobs[place] = jobs[place - 1];
    }
    jobs[place] = *job;
    request.jobs = jobs;
    ft_schedule longer;
    int status = ft_schedule_create(&longer, &request, schedule->policy, error);
    if (status == 0) {
        *start_us = longer.slots[place].start_us;
        ft_schedule_free(&longer);
    }
    free(jobs);
    return status;
}

int ft_schedule_start_of(const ft_schedule *schedule, ft_job_shape shape, int64_t submit_us,
                         int64_t *start_us, ft_error *error)
{
    if (shape.procs > schedule->request.procs) {
        return ft_fail(error, "the new job needs %d processors, but the machine has %d",
                       shape.procs, schedule->request.procs);
    }
    const ft_job job = {.submit_us = submit_us, .shape = shape};
    return schedule->policy == FT_POLICY_TILE ? start_in_gap(schedule, &job, start_us, error)
                                              : start_in_queue(schedule, &job, start_us, error);
}
