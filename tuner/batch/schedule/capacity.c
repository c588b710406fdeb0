#include "tuner/batch/schedule/capacity.h"

#include <string.h>

int ft_capacity_create(ft_capacity *capacity, int procs, size_t most_reservations)
{
    *capacity = (ft_capacity){.count = 1};
    capacity->steps = calloc(2 * most_reservations + 1, sizeof *capacity->steps);
    if (!capacity->steps) {
        return -1;
    }
    capacity->steps[0].free_procs = procs;
    return 0;
}

static int by_time(const void *left, const void *right)
{
    return FT_COMPARE(((const ft_capacity_step *)left)->from_us,
                      ((const ft_capacity_step *)right)->from_us);
}

int ft_capacity_left_by(ft_capacity *capacity, const ft_schedule *schedule)
{
    size_t jobs = schedule->request.count;
    if (ft_capacity_create(capacity, schedule->request.procs, jobs) != 0) {
        return -1;
    }
    /* The steps first hold the changes, which are then summed in place. */
    ft_capacity_step *changes = capacity->steps + 1;
    for (size_t i = 0; i < jobs; i++) {
        const ft_slot *slot = &schedule->slots[i];
        changes[2 * i] = (ft_capacity_step){slot->start_us, -slot->shape.procs};
        changes[2 * i + 1] = (ft_capacity_step){ft_slot_end_us(slot), slot->shape.procs};
    }
    ft_sort(changes, 2 * jobs, sizeof *changes, by_time);
    ft_capacity_step *last = capacity->steps;
    for (size_t i = 0; i < 2 * jobs; i++) {
        ft_capacity_step step = {changes[i].from_us, last->free_procs + changes[i].free_procs};
        last += step.from_us > last->from_us;
        *last = step;
    }
    capacity->count = (size_t)(last - capacity->steps) + 1;
    return 0;
}

void ft_capacity_clear(ft_capacity *capacity)
{
    capacity->steps[0].free_procs = capacity->steps[capacity->count - 1].free_procs;
    capacity->count = 1;
}

void ft_capacity_copy(ft_capacity *copy, const ft_capacity *capacity)
{
    memcpy(copy->steps, capacity->steps, capacity->count * sizeof *capacity->steps);
    copy->count = capacity->count;
}

static size_t step_at(const ft_capacity *capacity, int64_t time_us)
{
    size_t low = 0;
    for (size_t span = capacity->count; span > 1; span -= span / 2) {
        low += capacity->steps[low + span / 2].from_us <= time_us ? span / 2 : 0;
    }
    return low;
}

int64_t ft_capacity_earliest(ft_capacity *capacity, int64_t ready_us, ft_job_shape shape)
{
    const ft_capacity_step *steps = capacity->steps;
    int64_t start_us = ready_us;
    size_t first = step_at(capacity, ready_us);
    size_t i = first;
    for (; i + 1 < capacity->count && steps[i].from_us < start_us + shape.time_us; i++) {
        if (steps[i].free_procs < shape.procs) {
            start_us = steps[i + 1].from_us;
        }
    }
    capacity->steps_visited += i - first;
    return start_us;
}

/* Makes a step begin at the time, and returns it. */
static size_t split_at(ft_capacity *capacity, int64_t time_us)
{
    size_t index = step_at(capacity, time_us);
    ft_capacity_step *step = &capacity->steps[index];
    if (step->from_us == time_us) {
        return index;
    }
    memmove(step + 1, step, (capacity->count++ - index) * sizeof *step);
    step[1].from_us = time_us;
    return index + 1;
}

void ft_capacity_reserve(ft_capacity *capacity, const ft_slot *slot)
{
    size_t first = split_at(capacity, slot->start_us);
    size_t end = split_at(capacity, ft_slot_end_us(slot));
    for (size_t i = first; i < end; i++) {
        capacity->steps[i].free_procs -= slot->shape.procs;
    }
    capacity->steps_visited += end - first;
}

void ft_capacity_free(ft_capacity *capacity)
{
    free(capacity->steps);
    *capacity = (ft_capacity){0};
}
