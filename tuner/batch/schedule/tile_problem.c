#include "tuner/batch/schedule/tile_problem.h"

#include <math.h>

enum {
    MOST_SIDE_BY_SIDE = 8,
    MOST_THRESHOLDS = 64
};

/*
 * A way to weigh jobs such that those which run together never weigh more than the machine (a dual
 * feasible function). The weighted times, summed, then bound the makespan from below.
 */
typedef struct scale {
    int procs;
    int side_by_side; /* if set: at most this many jobs wider than 1/(this + 1) of it run at once */
    int threshold;    /* otherwise: a job that leaves less than this fills it, a narrower is free */
} scale;

const ft_job_shape *ft_tile_shapes(const ft_job *job, size_t *count)
{
    bool listed = job->details && job->details->shapes.count > 0;
    *count = listed ? job->details->shapes.count : 1;
    return listed ? job->details->shapes.items : &job->shape;
}

static double area(ft_job_shape shape)
{
    return (double)shape.time_us * shape.procs;
}

ft_job_shape ft_tile_shape_for(const ft_job *job, int64_t deadline_us)
{
    size_t count = 0;
    const ft_job_shape *shapes = ft_tile_shapes(job, &count);
    int64_t room_us = deadline_us - job->submit_us;
    ft_job_shape best = shapes[0];
    for (size_t i = 1; i < count; i++) {
        if (best.time_us > room_us ? shapes[i].time_us < best.time_us
                                   : shapes[i].time_us <= room_us && area(shapes[i]) < area(best)) {
            best = shapes[i];
        }
    }
    return best;
}

/* The share of the machine that a job of this width counts for. */
static double weigh(scale by, int procs)
{
    if (by.side_by_side > 0) {
        int64_t places = (int64_t)procs * (by.side_by_side + 1) / (by.procs + 1);
        return (double)places / by.side_by_side;
    }
    if (procs > by.procs - by.threshold) {
        return 1;
    }
    return procs < by.threshold ? 0 : (double)procs / by.procs;
}

/* Rounds up to a tick, with a margin for the rounding errors of a long sum. */
static int64_t whole_ticks_us(const ft_tiling *tiling, double time_us)
{
    return (int64_t)ceil(time_us / (double)tiling->tick_us * (1 - 1e-9)) * tiling->tick_us;
}

/* The jobs submitted from any moment on must fit between that moment and the end. */
static int64_t bound_by(const ft_tiling *tiling, scale by)
{
    int64_t bound_us = 0;
    double weight_us = 0;
    for (size_t i = tiling->request->count; i-- > 0;) {
        const ft_job *job = &tiling->request->jobs[i];
        size_t count = 0;
        const ft_job_shape *shapes = ft_tile_shapes(job, &count);
        double least_us = INFINITY;
        for (size_t k = 0; k < count; k++) {
            least_us = FT_MIN(least_us, weigh(by, shapes[k].procs) * (double)shapes[k].time_us);
        }
        weight_us += least_us;
        if ((double)(bound_us - job->submit_us) < weight_us) {
            bound_us = FT_MAX(bound_us, job->submit_us + whole_ticks_us(tiling, weight_us));
        }
    }
    return bound_us;
}

static bool area_fits_before(const ft_tiling *tiling, int64_t deadline_us)
{
    double total = 0;
    for (size_t i = 0; i < tiling->request->count; i++) {
        total += area(ft_tile_shape_for(&tiling->request->jobs[i], deadline_us));
    }
    return tiling->origin_us + whole_ticks_us(tiling, total / tiling->request->procs) <=
           deadline_us;
}

/* An early end forces wide shapes, which waste area. Finds the first end at which that fits. */
static int64_t bound_with_choices(const ft_tiling *tiling, int64_t least_us)
{
    int64_t step_us = tiling->tick_us;
    while (!area_fits_before(tiling, least_us + step_us - tiling->tick_us)) {
        step_us *= 2;
    }
    for (step_us /= 2; step_us >= tiling->tick_us; step_us /= 2) {
        least_us += area_fits_before(tiling, least_us + step_us - tiling->tick_us) ? 0 : step_us;
    }
    return least_us;
}

static int64_t lower_bound_us(const ft_tiling *tiling)
{
    int procs = tiling->request->procs;
    int64_t bound_us = 0;
    for (size_t i = 0; i < tiling->request->count; i++) {
        const ft_job *job = &tiling->request->jobs[i];
        bound_us = FT_MAX(bound_us, job->submit_us + ft_tile_shape_for(job, 0).time_us);
    }
    for (int count = 1; count <= MOST_SIDE_BY_SIDE; count++) {
        int64_t found_us = bound_by(tiling, (scale){procs, .side_by_side = count});
        bound_us = FT_MAX(bound_us, found_us);
    }
    /* A threshold of 1 weighs plain area. */
    int half = (procs + 1) / 2;
    for (int threshold = 1; threshold <= half; threshold += 1 + (half - 1) / MOST_THRESHOLDS) {
        int64_t found_us = bound_by(tiling, (scale){procs, .threshold = threshold});
        bound_us = FT_MAX(bound_us, found_us);
    }
    return tiling->has_choices ? bound_with_choices(tiling, bound_us) : bound_us;
}

static int64_t common_divisor(int64_t left, int64_t right)
{
    return right == 0 ? left : common_divisor(right, left % right);
}

ft_tiling ft_tiling_of(const ft_schedule_request *request, ft_slot *best)
{
    ft_tiling tiling = {request, request->jobs[0].submit_us, .best = best,
                        .best_end_us = INT64_MAX};
    for (size_t i = 0; i < request->count; i++) {
        size_t count = 0;
        const ft_job_shape *shapes = ft_tile_shapes(&request->jobs[i], &count);
        tiling.has_choices |= count > 1;
        for (size_t k = 0; k < count; k++) {
            tiling.tick_us = common_divisor(shapes[k].time_us, tiling.tick_us);
        }
        tiling.tick_us =
            common_divisor(request->jobs[i].submit_us - tiling.origin_us, tiling.tick_us);
    }
    tiling.bound_us = lower_bound_us(&tiling);
    return tiling;
}
