/* The number of free processors as a step function of time. */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_CAPACITY_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_CAPACITY_H

#include "tuner/batch/schedule/schedule.h"

typedef struct ft_capacity_step {
    int64_t from_us;
    int free_procs;
} ft_capacity_step;

/* The first step starts at 0. The last one has all processors free, and never ends. */
typedef struct ft_capacity {
    ft_capacity_step *steps;
    size_t count;
    uint64_t steps_visited; /* a measure of the work done on it */
} ft_capacity;

/* These two return -1 when out of memory, with nothing to free. */
int ft_capacity_create(ft_capacity *capacity, int procs, size_t most_reservations);
int ft_capacity_left_by(ft_capacity *capacity, const ft_schedule *schedule);

/* Drops all reservations. */
void ft_capacity_clear(ft_capacity *capacity);

/* `copy` must have room for as many reservations. */
void ft_capacity_copy(ft_capacity *copy, const ft_capacity *capacity);

/* The first time from `ready_us` on at which the shape fits. It must fit the empty machine. */
int64_t ft_capacity_earliest(ft_capacity *capacity, int64_t ready_us, ft_job_shape shape);

void ft_capacity_reserve(ft_capacity *capacity, const ft_slot *slot);
void ft_capacity_free(ft_capacity *capacity);

#endif
