/* Schedules a prepared job list on a machine of equal processors, and measures the result. */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_SCHEDULE_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_SCHEDULE_H

#include "tuner/batch/jobs/job_list.h"

typedef enum ft_queue_policy {
    FT_POLICY_FIFO,      /* strictly in order: the head of the queue blocks the rest */
    FT_POLICY_FIRST_FIT, /* any waiting job that fits, the earliest first */
    FT_POLICY_EASY,      /* the same, unless by the limits it would delay the head */
    FT_POLICY_TILE,      /* all jobs known beforehand, packed for the least makespan */
    FT_POLICY_COUNT,
} ft_queue_policy;

extern const char *const ft_policy_names[FT_POLICY_COUNT];

typedef struct ft_schedule_request {
    const ft_job *jobs; /* at least one, in order of submit time, and none too large */
    size_t count;
    int procs;
    uint64_t seed; /* of tile's search */
    double effort; /* scales the length of tile's search; 1 takes under a second */
} ft_schedule_request;

/* When and in what shape one job runs. */
typedef struct ft_slot {
    int64_t start_us;
    ft_job_shape shape;
} ft_slot;

typedef struct ft_schedule_metrics {
    double mean_wait_s;
    double worst_wait_s;
    double mean_bounded_slowdown;
    double utilization;
    double makespan_s; /* from the first submit to the last end */
} ft_schedule_metrics;

typedef struct ft_schedule {
    ft_schedule_request request; /* its jobs stay the caller's */
    ft_queue_policy policy;
    ft_slot *slots; /* owned; one a job */
    ft_schedule_metrics metrics;
    double lower_bound_s; /* no makespan is less; NAN unless the policy is tile */
} ft_schedule;

static inline int64_t ft_slot_end_us(const ft_slot *slot)
{
    return slot->start_us + slot->shape.time_us;
}

/* On failure there is nothing to free. */
int ft_schedule_create(ft_schedule *schedule, const ft_schedule_request *request,
                       ft_queue_policy policy, ft_error *error);
void ft_schedule_free(ft_schedule *schedule);

/*
 * When one more job would start. It joins the queue behind those submitted up to its own time;
 * under tile it takes the first gap that the finished plan leaves.
 */
int ft_schedule_start_of(const ft_schedule *schedule, ft_job_shape shape, int64_t submit_us,
                         int64_t *start_us, ft_error *error);

#endif
