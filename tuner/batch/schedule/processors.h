/*
 * Gives each job of a schedule its processors by number, which a schedule itself leaves open. That
 * is what a drawing shows, and it tells which jobs must end before another can start.
 */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_PROCESSORS_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_PROCESSORS_H

#include "tuner/batch/schedule/schedule.h"

/* Assigning them takes quadratic time.
 * This is also the number of jobs that Slurm holds by default. */
enum {
    FT_MOST_ASSIGNED_JOBS = 10000
};

#define FT_NO_JOB SIZE_MAX

/* Adjacent processors that pass from one job to another. */
typedef struct ft_processor_range {
    size_t job;
    size_t previous_job; /* or FT_NO_JOB */
    int first_proc;
    int procs;
} ft_processor_range;

/* Jobs come in order of start, each with its ranges together and by rising processor. */
typedef FT_ARRAY(ft_processor_range) ft_processor_ranges;

/* Keeps a job's processors adjacent where it can. Free the array even on failure. */
int ft_processor_ranges_create(ft_processor_ranges *assignment, const ft_schedule *schedule,
                               ft_error *error);

#endif
