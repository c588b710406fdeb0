#include "tuner/batch/schedule/backfill.h"

#include "common/id_map.h"

typedef struct ft_width_range {
    uint32_t *jobs;
    size_t count;
    ft_waiting limits; /* a job that has started stays until a search meets it */
} width_range;

static size_t lowest_bit(size_t rank)
{
    return rank & -rank;
}

/* The number of widths up to this one. */
static size_t rank_of(const ft_backfill *self, int procs)
{
    size_t low = 0;
    for (size_t high = self->widths.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (self->widths.items[middle] <= procs) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static int by_width(const void *left, const void *right)
{
    return FT_COMPARE(*(const int *)left, *(const int *)right);
}

static int list_widths(ft_backfill *self, const ft_slot *slots, size_t count)
{
    ft_id_map seen = {0};
    bool failed = false;
    for (size_t job = 0; !failed && job < count; job++) {
        int procs = slots[job].shape.procs;
        failed = !ft_id_map_find(&seen, (uint64_t)procs) &&
                 (ft_id_map_put(&seen, (uint64_t)procs, 0) != 0 ||
                  ft_array_push(&self->widths, procs) != 0);
    }
    ft_id_map_free(&seen);
    ft_sort(self->widths.items, self->widths.count, sizeof(int), by_width);
    return failed ? -1 : 0;
}

int ft_backfill_create(ft_backfill *backfill, const ft_slot *slots, size_t count)
{
    *backfill = (ft_backfill){0};
    if (list_widths(backfill, slots, count) != 0 ||
        !(backfill->ranges = calloc(backfill->widths.count + 1, sizeof(width_range)))) {
        return -1;
    }
    for (size_t job = 0; job < count; job++) {
        backfill->ranges[rank_of(backfill, slots[job].shape.procs)].count++;
    }
    for (size_t rank = 1; rank <= backfill->widths.count; rank++) {
        width_range *range = &backfill->ranges[rank];
        if (rank + lowest_bit(rank) <= backfill->widths.count) {
            range[lowest_bit(rank)].count += range->count;
        }
        range->jobs = calloc(range->count + 1, sizeof *range->jobs);
        if (!range->jobs || ft_waiting_create(&range->limits, range->count) != 0) {
            return -1;
        }
        range->count = 0;
    }
    return 0;
}

void ft_backfill_free(ft_backfill *backfill)
{
    for (size_t rank = 1; backfill->ranges && rank <= backfill->widths.count; rank++) {
        free(backfill->ranges[rank].jobs);
        ft_waiting_free(&backfill->ranges[rank].limits);
    }
    free(backfill->ranges);
    ft_array_free(&backfill->widths);
}

void ft_backfill_add(ft_backfill *backfill, size_t job, int procs, int64_t limit_us)
{
    for (size_t rank = rank_of(backfill, procs); rank <= backfill->widths.count;
         rank += lowest_bit(rank)) {
        width_range *range = &backfill->ranges[rank];
        range->jobs[range->count] = (uint32_t)job;
        ft_waiting_add(&range->limits, range->count++, limit_us);
    }
}

size_t ft_backfill_first(ft_backfill *backfill, const ft_waiting *waiting, int procs,
                         int64_t limit_us)
{
    size_t first = FT_NOBODY_WAITS;
    for (size_t rank = rank_of(backfill, procs); rank > 0; rank -= lowest_bit(rank)) {
        width_range *range = &backfill->ranges[rank];
        size_t place = 0;
        while ((place = ft_waiting_first(&range->limits, limit_us)) != FT_NOBODY_WAITS &&
               range->jobs[place] < first) {
            if (ft_waiting_has(waiting, range->jobs[place])) {
                first = range->jobs[place];
                break;
            }
            ft_waiting_remove(&range->limits, place);
        }
    }
    return first;
}
