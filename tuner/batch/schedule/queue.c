#include "tuner/batch/schedule/queue.h"

#include "common/heap.h"
#include "tuner/batch/schedule/backfill.h"
#include "tuner/batch/schedule/promises.h"

typedef struct machine {
    const ft_schedule_request *request;
    ft_queue_policy policy;
    const size_t *order;
    size_t *places; /* the inverse of `order` */
    ft_slot *slots;
    int64_t now_us;
    int free_procs;
    size_t submitted;
    ft_waiting waiting; /* by processors */
    ft_heap running;    /* jobs by their real ends */
    /* For easy: */
    ft_promises promises;
    ft_backfill backfill;
    size_t filed; /* later jobs are not in `backfill` yet; many start before it is needed */
} machine;

static int64_t limit_of(const machine *self, size_t job)
{
    return FT_MAX(self->request->jobs[job].limit_us, self->slots[job].shape.time_us);
}

static size_t job_at(const machine *self, size_t place)
{
    return self->order ? self->order[place] : place;
}

/* Adds a starting job's promise (sign 1), or takes an ending job's away (-1). */
static int change_promise(machine *self, size_t job, int sign)
{
    if (self->policy != FT_POLICY_EASY) {
        return 0;
    }
    const ft_slot *slot = &self->slots[job];
    return ft_promises_change(&self->promises, slot->start_us + limit_of(self, job),
                              sign * slot->shape.procs);
}

static int start(machine *self, size_t place)
{
    size_t job = job_at(self, place);
    ft_slot *slot = &self->slots[job];
    slot->start_us = self->now_us;
    self->free_procs -= slot->shape.procs;
    ft_waiting_remove(&self->waiting, place);
    if (ft_heap_push(&self->running, (double)ft_slot_end_us(slot), job) != 0) {
        return -1;
    }
    return change_promise(self, job, 1);
}

/* Starts the jobs that cannot delay the moment at which the head's processors are due: those that
 * end by then, and those that take only what the head leaves spare. */
static int backfill(machine *self, int head_procs)
{
    if (ft_waiting_first(&self->waiting, self->free_procs) == FT_NOBODY_WAITS) {
        return 0;
    }
    for (size_t job = 0; (job = self->filed) < self->submitted; self->filed++) {
        if (ft_waiting_has(&self->waiting, job)) {
            ft_backfill_add(&self->backfill, job, self->slots[job].shape.procs,
                            limit_of(self, job));
        }
    }
    int spare_procs = 0;
    int64_t room_us =
        ft_promises_due_us(&self->promises, head_procs - self->free_procs, &spare_procs) -
        self->now_us;
    while (true) {
        size_t narrow = ft_waiting_first(&self->waiting, FT_MIN(spare_procs, self->free_procs));
        size_t brief =
            ft_backfill_first(&self->backfill, &self->waiting, self->free_procs, room_us);
        size_t job = FT_MIN(narrow, brief);
        if (job == FT_NOBODY_WAITS) {
            return 0;
        }
        spare_procs -= job == brief ? 0 : self->slots[job].shape.procs;
        if (start(self, job) != 0) {
            return -1;
        }
    }
}

static int scheduling_pass(machine *self)
{
    while (true) {
        bool any_that_fits = self->policy == FT_POLICY_FIRST_FIT;
        size_t place = ft_waiting_first(&self->waiting,
                                        any_that_fits ? self->free_procs : self->request->procs);
        if (place == FT_NOBODY_WAITS) {
            return 0;
        }
        int procs = self->slots[job_at(self, place)].shape.procs;
        if (procs > self->free_procs) {
            return self->policy == FT_POLICY_EASY ? backfill(self, procs) : 0;
        }
        if (start(self, place) != 0) {
            return -1;
        }
    }
}

static int64_t next_end_us(const machine *self)
{
    return self->running.count > 0 ? ft_slot_end_us(&self->slots[self->running.items[0].value])
                                   : INT64_MAX;
}

static int simulate(machine *self)
{
    const ft_job *jobs = self->request->jobs;
    size_t count = self->request->count;
    for (size_t next = 0; next < count || self->running.count > 0;) {
        self->now_us = FT_MIN(next < count ? jobs[next].submit_us : INT64_MAX, next_end_us(self));
        ft_heap_entry ended;
        while (next_end_us(self) <= self->now_us && ft_heap_pop(&self->running, &ended)) {
            self->free_procs += self->slots[ended.value].shape.procs;
            if (change_promise(self, ended.value, -1) != 0) {
                return -1;
            }
        }
        for (; next < count && jobs[next].submit_us <= self->now_us; next++) {
            ft_waiting_add(&self->waiting, self->places[next], self->slots[next].shape.procs);
        }
        self->submitted = next;
        if (scheduling_pass(self) != 0) {
            return -1;
        }
    }
    return 0;
}

int ft_queue_run(const ft_schedule_request *request, ft_queue_policy policy, const size_t *order,
                 ft_slot *slots)
{
    machine self = {request, policy, order, .slots = slots, .free_procs = request->procs};
    self.places = calloc(request->count, sizeof *self.places);
    int status = -1;
    if (self.places && ft_waiting_create(&self.waiting, request->count) == 0 &&
        (policy != FT_POLICY_EASY ||
         ft_backfill_create(&self.backfill, slots, request->count) == 0)) {
        for (size_t place = 0; place < request->count; place++) {
            self.places[job_at(&self, place)] = place;
        }
        status = simulate(&self);
    }
    free(self.places);
    ft_waiting_free(&self.waiting);
    ft_heap_free(&self.running);
    ft_promises_free(&self.promises);
    ft_backfill_free(&self.backfill);
    return status;
}
