#include "tuner/batch/schedule/processors.h"

#include <string.h>

typedef struct assigner {
    const ft_schedule *schedule;
    ft_processor_ranges *assignment;
    ft_processor_range *row; /* all processors in order, each run of them with its latest job */
    size_t row_count;
} assigner;

static bool is_free(const assigner *self, size_t index, size_t job)
{
    const ft_slot *slots = self->schedule->slots;
    size_t holder = self->row[index].job;
    return holder == FT_NO_JOB || ft_slot_end_us(&slots[holder]) <= slots[job].start_us;
}

/* Where the first stretch of free processors that holds the whole job begins; else 0. */
static size_t find_stretch(const assigner *self, size_t job)
{
    size_t first = 0;
    int procs = 0;
    for (size_t i = 0; i < self->row_count; i++) {
        procs = is_free(self, i, job) ? procs + self->row[i].procs : 0;
        first = procs == 0 ? i + 1 : first;
        if (procs >= self->schedule->slots[job].shape.procs) {
            return first;
        }
    }
    return 0;
}

static void join_neighbours(assigner *self)
{
    size_t last = 0;
    for (size_t i = 1; i < self->row_count; i++) {
        if (self->row[i].job == self->row[last].job) {
            self->row[last].procs += self->row[i].procs;
        } else {
            self->row[++last] = self->row[i];
        }
    }
    self->row_count = last + 1;
}

static int assign_job(assigner *self, size_t job)
{
    int wanted = self->schedule->slots[job].shape.procs;
    for (size_t i = find_stretch(self, job); i < self->row_count && wanted > 0; i++) {
        ft_processor_range *range = &self->row[i];
        if (!is_free(self, i, job)) {
            continue;
        }
        if (range->procs > wanted) {
            memmove(range + 1, range, (self->row_count++ - i) * sizeof *range);
            range[1].first_proc += wanted;
            range[1].procs -= wanted;
            range->procs = wanted;
        }
        range->previous_job = range->job;
        range->job = job;
        wanted -= range->procs;
        if (ft_array_push(self->assignment, *range) != 0) {
            return -1;
        }
    }
    join_neighbours(self);
    return 0;
}

/* Of jobs that start together, the longer sit lower, which leaves fewer scattered holes. */
static int by_start(const void *left_item, const void *right_item, void *context)
{
    size_t left_job = *(const size_t *)left_item;
    size_t right_job = *(const size_t *)right_item;
    const ft_slot *left = (const ft_slot *)context + left_job;
    const ft_slot *right = (const ft_slot *)context + right_job;
    if (left->start_us != right->start_us) {
        return FT_COMPARE(left->start_us, right->start_us);
    }
    if (left->shape.time_us != right->shape.time_us) {
        return FT_COMPARE(right->shape.time_us, left->shape.time_us);
    }
    return FT_COMPARE(left_job, right_job);
}

int ft_processor_ranges_create(ft_processor_ranges *assignment, const ft_schedule *schedule,
                               ft_error *error)
{
    size_t count = schedule->request.count;
    *assignment = (ft_processor_ranges){0};
    /* Each job splits at most one run. */
    assigner self = {schedule, assignment, calloc(count + 1, sizeof(ft_processor_range)), 1};
    size_t *order = calloc(count + 1, sizeof *order);
    int status = self.row && order ? 0 : -1;
    if (status == 0) {
        self.row[0] = (ft_processor_range){FT_NO_JOB, FT_NO_JOB, 0, schedule->request.procs};
        for (size_t i = 0; i < count; i++) {
            order[i] = i;
        }
        qsort_r(order, count, sizeof *order, by_start, schedule->slots);
    }
    for (size_t i = 0; status == 0 && i < count; i++) {
        status = assign_job(&self, order[i]);
    }
    free(self.row);
    free(order);
    return status == 0 ? 0 : ft_fail_memory(error);
}
