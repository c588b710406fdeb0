/*
 * Some optimal plan has no job that could end sooner with the others left in place. Each such plan
 * is built once: job after job in order of start, each as early as it fits.
 */
#include "tuner/batch/schedule/tile_proof.h"

#include <math.h>
#include <string.h>

#include "tuner/batch/schedule/capacity.h"

enum {
    WORK_TO_TRY_A_SHAPE = 10
};

typedef uint32_t job_set;

typedef struct proof {
    ft_tiling *tiling;
    double work_left;
    ft_slot slots[FT_MOST_PROVED_JOBS];
    job_set earlier_twins[FT_MOST_PROVED_JOBS];   /* equal jobs start in the order of the list */
    ft_capacity left_by[FT_MOST_PROVED_JOBS + 1]; /* by the number of jobs placed */
} proof;

typedef struct partial_plan {
    ft_capacity *capacity;
    job_set waiting;
    size_t last_job;
    int64_t now_us; /* its start, before which no waiting job may start */
    int64_t end_us;
} partial_plan;

static bool waits(const partial_plan *plan, size_t job)
{
    return plan->waiting >> job & 1;
}

static double free_area(const ft_capacity *capacity, int64_t from_us, int64_t to_us)
{
    double area = 0;
    for (size_t i = capacity->count; i-- > 0 && to_us > from_us;) {
        int64_t start_us = FT_MAX(capacity->steps[i].from_us, from_us);
        if (start_us < to_us) {
            area += (double)(to_us - start_us) * capacity->steps[i].free_procs;
            to_us = start_us;
        }
    }
    return area;
}

/* What the job takes if it is to end by the deadline. INFINITY where it cannot, and where it could
 * have run wholly before now, since a plan that leaves it waiting is then no better than others. */
static double least_area(proof *self, const partial_plan *plan, const ft_job *job,
                         int64_t deadline_us)
{
    size_t count = 0;
    const ft_job_shape *shapes = ft_tile_shapes(job, &count);
    double area = INFINITY;
    for (size_t i = 0; i < count; i++) {
        int64_t start_us = ft_capacity_earliest(plan->capacity, job->submit_us, shapes[i]);
        self->work_left -= WORK_TO_TRY_A_SHAPE;
        if (start_us + shapes[i].time_us <= plan->now_us) {
            return INFINITY;
        }
        if (FT_MAX(start_us, plan->now_us) + shapes[i].time_us <= deadline_us) {
            area = FT_MIN(area, (double)shapes[i].time_us * shapes[i].procs);
        }
    }
    return area;
}

static bool may_beat_best(proof *self, const partial_plan *plan)
{
    const ft_schedule_request *request = self->tiling->request;
    int64_t deadline_us = self->tiling->best_end_us - self->tiling->tick_us;
    /* The margin is for rounding errors. */
    double room = free_area(plan->capacity, plan->now_us, deadline_us) * (1 + 1e-12);
    for (size_t job = 0; job < request->count && room >= 0; job++) {
        room -= waits(plan, job) ? least_area(self, plan, &request->jobs[job], deadline_us) : 0;
    }
    return room >= 0;
}

static void complete(proof *self, const partial_plan *plan);

static void try_next(proof *self, const partial_plan *plan, size_t job, ft_job_shape shape)
{
    ft_slot *slot = &self->slots[job];
    int64_t submit_us = self->tiling->request->jobs[job].submit_us;
    *slot = (ft_slot){ft_capacity_earliest(plan->capacity, submit_us, shape), shape};
    self->work_left -= WORK_TO_TRY_A_SHAPE;
    const partial_plan longer = {plan->capacity + 1, plan->waiting & ~(1U << job), job,
                                 slot->start_us, FT_MAX(plan->end_us, ft_slot_end_us(slot))};
    bool in_order =
        slot->start_us > plan->now_us || (slot->start_us == plan->now_us && job >= plan->last_job);
    if (in_order && longer.end_us < self->tiling->best_end_us) {
        ft_capacity_copy(longer.capacity, plan->capacity);
        ft_capacity_reserve(longer.capacity, slot);
        complete(self, &longer);
    }
}

static void complete(proof *self, const partial_plan *plan)
{
    ft_tiling *tiling = self->tiling;
    if (plan->waiting == 0) {
        tiling->best_end_us = plan->end_us;
        memcpy(tiling->best, self->slots, tiling->request->count * sizeof *self->slots);
        return;
    }
    if (self->work_left <= 0 || tiling->best_end_us <= tiling->bound_us ||
        !may_beat_best(self, plan)) {
        return;
    }
    for (size_t job = 0; job < tiling->request->count; job++) {
        if (!waits(plan, job) || (plan->waiting & self->earlier_twins[job])) {
            continue;
        }
        size_t count = 0;
        const ft_job_shape *shapes = ft_tile_shapes(&tiling->request->jobs[job], &count);
        for (size_t i = 0; i < count; i++) {
            try_next(self, plan, job, shapes[i]);
        }
    }
}

static bool are_twins(const ft_job *left, const ft_job *right)
{
    size_t count = 0;
    size_t right_count = 0;
    const ft_job_shape *left_shapes = ft_tile_shapes(left, &count);
    const ft_job_shape *right_shapes = ft_tile_shapes(right, &right_count);
    bool same = left->submit_us == right->submit_us && count == right_count;
    for (size_t i = 0; same && i < count; i++) {
        same = left_shapes[i].procs == right_shapes[i].procs &&
               left_shapes[i].time_us == right_shapes[i].time_us;
    }
    return same;
}

int ft_tile_prove(ft_tiling *tiling, double work)
{
    const ft_schedule_request *request = tiling->request;
    proof self = {tiling, .work_left = work};
    for (size_t job = 0; job < request->count; job++) {
        for (size_t other = 0; other < job; other++) {
            self.earlier_twins[job] |=
                (job_set)are_twins(&request->jobs[job], &request->jobs[other]) << other;
        }
    }
    int status = 0;
    for (size_t placed = 0; status == 0 && placed <= request->count; placed++) {
        status = ft_capacity_create(&self.left_by[placed], request->procs, placed);
    }
    if (status == 0) {
        complete(&self, &(partial_plan){self.left_by, (1U << request->count) - 1,
                                        .now_us = tiling->origin_us});
        tiling->bound_us = self.work_left > 0 ? tiling->best_end_us : tiling->bound_us;
    }
    for (size_t placed = 0; placed <= request->count; placed++) {
        ft_capacity_free(&self.left_by[placed]);
    }
    return status;
}
