/* What the parts of tile share: the problem with its lower bound, and the best plan so far. */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_TILE_PROBLEM_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_TILE_PROBLEM_H

#include "tuner/batch/schedule/schedule.h"

typedef struct ft_tiling {
    const ft_schedule_request *request;
    int64_t origin_us; /* the first submit */
    int64_t tick_us;   /* every run time, and every submit time after the origin, is a multiple */
    int64_t bound_us;  /* no plan ends earlier */
    bool has_choices;  /* some job has several shapes */
    ft_slot *best;     /* one a job; the caller's */
    int64_t best_end_us;
} ft_tiling;

/* The shapes in which tile may run the job. */
const ft_job_shape *ft_tile_shapes(const ft_job *job, size_t *count);

/* The shape of least area that ends by the deadline if it starts at once; else the fastest. */
ft_job_shape ft_tile_shape_for(const ft_job *job, int64_t deadline_us);

/* Works out the tick and the bound. There is no best plan yet. */
ft_tiling ft_tiling_of(const ft_schedule_request *request, ft_slot *best);

#endif
