/*
 * Gives each job of a schedule its processors by number, which a schedule itself leaves open. That
 * is what a drawing shows, and it tells which jobs must end before another can start.
 */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_SEATING_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_SEATING_H

#include "tuner/batch/schedule/schedule.h"

/* Seating takes quadratic time. This is also the number of jobs that Slurm holds by default. */
enum {
    FT_MOST_SEATED_JOBS = 10000
};

#define FT_NO_JOB SIZE_MAX

/* Adjacent processors that pass from one job to another. */
typedef struct ft_seat {
    size_t job;
    size_t previous_job; /* or FT_NO_JOB */
    int first_proc;
    int procs;
} ft_seat;

/* Jobs come in order of start, each with its seats together and by rising processor. */
typedef FT_ARRAY(ft_seat) ft_seating;

/* Keeps a job's processors adjacent where it can. Free the array even on failure. */
int ft_seating_create(ft_seating *seating, const ft_schedule *schedule, ft_error *error);

#endif
