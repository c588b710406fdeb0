#include "tuner/batch/schedule/queue.h"

#include <string.h>

#include "common/heap.h"
#include "tuner/batch/schedule/waiting.h"

/* The processors that running jobs will have given back at one time, judging by their limits. */
typedef struct promise {
    int64_t time_us;
    int procs;
} promise;

typedef struct machine {
    const ft_schedule_request *request;
    ft_queue_policy policy;
    const size_t *order;
    size_t *places; /* the inverse of `order` */
    ft_slot *slots;
    int64_t now_us;
    int free_procs;
    ft_waiting waiting;
    ft_heap running;            /* jobs by their real ends */
    FT_ARRAY(promise) promises; /* for easy, the latest first */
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
    if (ft_array_reserve(&self->promises, self->promises.count + 1) != 0) {
        return -1;
    }
    int64_t time_us = self->slots[job].start_us + limit_of(self, job);
    promise *at = self->promises.items;
    promise *end = at + self->promises.count;
    for (promise *high = end; at < high;) {
        promise *middle = at + (high - at) / 2;
        if (middle->time_us > time_us) {
            at = middle + 1;
        } else {
            high = middle;
        }
    }
    int procs = sign * self->slots[job].shape.procs;
    if (at == end || at->time_us != time_us) {
        memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
        *at = (promise){time_us, procs};
        self->promises.count++;
    } else if ((at->procs += procs) == 0) {
        memmove(at, at + 1, (size_t)(end - at - 1) * sizeof *at);
        self->promises.count--;
    }
    return 0;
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

static size_t first_within(const machine *self, size_t from, int procs)
{
    return ft_waiting_first(&self->waiting, from, (ft_hole){.lasting_procs = procs});
}

/* What later jobs may take without delaying the moment at which the head's processors are due. */
static ft_hole hole_before(const machine *self, int head_procs)
{
    ft_hole hole = {.procs = self->free_procs, .lasting_procs = self->free_procs - head_procs};
    for (size_t i = self->promises.count; i > 0 && hole.lasting_procs < 0; i--) {
        hole.lasting_procs += self->promises.items[i - 1].procs;
        hole.limit_us = self->promises.items[i - 1].time_us - self->now_us;
    }
    return hole;
}

/* Starts the jobs behind a blocked head that the policy lets pass it. */
static int backfill(machine *self, size_t head)
{
    size_t place = first_within(self, head + 1, self->free_procs);
    if (place == FT_NOBODY_WAITS) {
        return 0;
    }
    ft_hole hole = {.lasting_procs = self->free_procs};
    if (self->policy == FT_POLICY_EASY) {
        hole = hole_before(self, self->slots[job_at(self, head)].shape.procs);
    }
    while (true) {
        hole.procs = self->free_procs;
        hole.lasting_procs = FT_MIN(hole.lasting_procs, self->free_procs);
        place = ft_waiting_first(&self->waiting, place, hole);
        if (place == FT_NOBODY_WAITS) {
            return 0;
        }
        size_t job = job_at(self, place);
        if (limit_of(self, job) > hole.limit_us) {
            hole.lasting_procs -= self->slots[job].shape.procs;
        }
        if (start(self, place) != 0) {
            return -1;
        }
    }
}

static int scheduling_pass(machine *self)
{
    size_t head = 0;
    while ((head = first_within(self, head, self->request->procs)) != FT_NOBODY_WAITS) {
        if (self->slots[job_at(self, head)].shape.procs > self->free_procs) {
            return self->policy == FT_POLICY_FIFO ? 0 : backfill(self, head);
        }
        if (start(self, head) != 0) {
            return -1;
        }
    }
    return 0;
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
            ft_waiting_add(&self->waiting, self->places[next],
                           (ft_job_demand){self->slots[next].shape.procs, limit_of(self, next)});
        }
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
    if (self.places && ft_waiting_create(&self.waiting, request->count) == 0) {
        for (size_t place = 0; place < request->count; place++) {
            self.places[job_at(&self, place)] = place;
        }
        status = simulate(&self);
    }
    free(self.places);
    ft_waiting_free(&self.waiting);
    ft_heap_free(&self.running);
    ft_array_free(&self.promises);
    return status;
}
