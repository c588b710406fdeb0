#include "tuner/batch/schedule/tile_pack.h"

#include <limits.h>
#include <math.h>
#include <string.h>

enum {
    TALLY_SIZE = 1 << 15,
    /* What starting one job costs, against looking at one; likewise sorting it into place. */
    WORK_TO_START = 12,
    WORK_TO_SORT = 16,
};

/* What makes a job suit a hole. The weights come from trials on published and generated lists. */
enum {
    FILLS_THE_WIDTH = 2,
    LEAVES_ANOTHER_JOBS_WIDTH = 1,
    LEAVES_A_USELESS_WIDTH = -4,
    ENDS_WITH_A_RUNNING_JOB = 1,
    CANNOT_WAIT = 3,
    ENDS_AT_THE_BOUND = 4,
    LEAVES_ANOTHER_JOBS_LENGTH = 1,
    LEAVES_A_USELESS_LENGTH = -4,
};

/* How many jobs have each value. Values that share a place at worst mislead a score. */
typedef struct ft_snug_tallies {
    uint16_t waiting_widths[TALLY_SIZE];
    uint16_t waiting_lengths[TALLY_SIZE];
    uint16_t running_ends[TALLY_SIZE];
} tallies;

static size_t place_of(int64_t value)
{
    return (size_t)value % TALLY_SIZE;
}

/* Times here are ticks from the origin. */
typedef struct ft_snug_job {
    int64_t ticks; /* the length of a waiting job, the end of a running one */
    int procs;
    uint32_t item;
} snug_job;

typedef struct snug_state {
    ft_packer *packer;
    tallies *counts;
    snug_job *waiting; /* in the items' order */
    size_t waiting_count;
    size_t running_count; /* the packer's `running` has the earliest end last */
    int64_t now;
    int64_t bound;
    int free_procs;
    int narrowest; /* of the waiting jobs */
    int64_t shortest;
} snug_state;

static double overflow_of(const ft_tiling *tiling, const ft_slot *slot)
{
    int64_t late_us = ft_slot_end_us(slot) - FT_MAX(slot->start_us, tiling->bound_us);
    return late_us > 0 ? (double)late_us * slot->shape.procs : 0;
}

double ft_pack_in_order(ft_packer *packer, ft_tile_item *items, double most_overflow)
{
    const ft_schedule_request *request = packer->tiling->request;
    double overflow = 0;
    ft_capacity_clear(&packer->capacity);
    for (size_t i = 0; i < request->count && overflow <= most_overflow; i++) {
        ft_slot *slot = &items[i].slot;
        slot->start_us = ft_capacity_earliest(&packer->capacity,
                                              request->jobs[items[i].job].submit_us, slot->shape);
        ft_capacity_reserve(&packer->capacity, slot);
        overflow += overflow_of(packer->tiling, slot);
        packer->work += WORK_TO_START;
    }
    packer->work += packer->capacity.steps_visited / 2;
    packer->capacity.steps_visited = 0;
    return overflow;
}

static int by_latest_end(const void *left_item, const void *right_item)
{
    const ft_tile_item *left = left_item;
    const ft_tile_item *right = right_item;
    int order = FT_COMPARE(ft_slot_end_us(&right->slot), ft_slot_end_us(&left->slot));
    return order != 0 ? order : FT_COMPARE(left->job, right->job);
}

double ft_pack_both_ways(ft_packer *packer, ft_tile_item *items, double most_overflow)
{
    size_t count = packer->tiling->request->count;
    ft_pack_in_order(packer, items, INFINITY);
    ft_sort(items, count, sizeof *items, by_latest_end);
    double overflow = ft_pack_in_order(packer, items, most_overflow);
    packer->work += WORK_TO_SORT * count;
    if (overflow <= most_overflow) {
        ft_sort(items, count, sizeof *items, by_latest_end);
        packer->work += WORK_TO_SORT * count;
    }
    return overflow;
}

static void tally_waiting(tallies *counts, snug_job job, int change)
{
    counts->waiting_widths[place_of(job.procs)] += (uint16_t)change;
    counts->waiting_lengths[place_of(job.ticks)] += (uint16_t)change;
}

static void find_smallest(snug_state *state)
{
    int narrowest = INT_MAX;
    int64_t shortest = INT64_MAX;
    for (size_t i = 0; i < state->waiting_count; i++) {
        narrowest = FT_MIN(narrowest, state->waiting[i].procs);
        shortest = FT_MIN(shortest, state->waiting[i].ticks);
    }
    state->narrowest = narrowest;
    state->shortest = shortest;
    state->packer->work += state->waiting_count / 4;
}

static int width_score(const snug_state *state, snug_job job)
{
    int left = state->free_procs - job.procs;
    if (left < state->narrowest) {
        return left == 0 ? FILLS_THE_WIDTH : LEAVES_A_USELESS_WIDTH;
    }
    bool matched = state->counts->waiting_widths[place_of(left)] > (left == job.procs);
    return matched ? LEAVES_ANOTHER_JOBS_WIDTH : 0;
}

static int length_score(const snug_state *state, snug_job job, int64_t next_hole)
{
    int64_t end = state->now + job.ticks;
    int64_t left = state->bound - end;
    int score = (state->counts->running_ends[place_of(end)] > 0 ? ENDS_WITH_A_RUNNING_JOB : 0) +
                (next_hole + job.ticks > state->bound ? CANNOT_WAIT : 0);
    if (left < state->shortest) {
        return score + (left == 0 ? ENDS_AT_THE_BOUND : left > 0 ? LEAVES_A_USELESS_LENGTH : 0);
    }
    bool matched = state->counts->waiting_lengths[place_of(left)] > (left == job.ticks);
    return score + (matched ? LEAVES_ANOTHER_JOBS_LENGTH : 0);
}

/* Some waiting job must fit. */
static snug_job take_most_suitable(snug_state *state)
{
    size_t best = 0;
    int best_score = INT_MIN;
    int64_t next_hole = state->running_count > 0
                            ? state->packer->running[state->running_count - 1].ticks
                            : state->now;
    for (size_t i = 0; i < state->waiting_count; i++) {
        if (state->waiting[i].procs <= state->free_procs) {
            int score = width_score(state, state->waiting[i]) +
                        length_score(state, state->waiting[i], next_hole);
            best = score > best_score ? i : best;
            best_score = FT_MAX(score, best_score);
        }
    }
    state->packer->work += state->waiting_count + WORK_TO_START;
    snug_job job = state->waiting[best];
    memmove(state->waiting + 1, state->waiting, best * sizeof job);
    state->waiting++;
    state->waiting_count--;
    tally_waiting(state->counts, job, -1);
    if (job.procs == state->narrowest || job.ticks == state->shortest) {
        find_smallest(state);
    }
    return job;
}

static void run(snug_state *state, snug_job job)
{
    snug_job *running = state->packer->running;
    size_t place = state->running_count++;
    job.ticks += state->now;
    state->counts->running_ends[place_of(job.ticks)]++;
    for (; place > 0 && running[place - 1].ticks < job.ticks; place--) {
        running[place] = running[place - 1];
    }
    running[place] = job;
    state->free_procs -= job.procs;
    state->packer->work += (state->running_count - place) / 2;
}

static void wait_for_room(snug_state *state)
{
    const snug_job *running = state->packer->running;
    while (state->running_count > 0 && (state->free_procs < state->narrowest ||
                                        running[state->running_count - 1].ticks == state->now)) {
        state->running_count--;
        state->now = running[state->running_count].ticks;
        state->counts->running_ends[place_of(state->now)]--;
        state->free_procs += running[state->running_count].procs;
    }
}

double ft_pack_snugly(ft_packer *packer, ft_tile_item *items, double most_overflow)
{
    const ft_tiling *tiling = packer->tiling;
    snug_state state = {packer,
                        packer->tallies,
                        packer->waiting,
                        tiling->request->count,
                        .bound = (tiling->bound_us - tiling->origin_us) / tiling->tick_us,
                        .free_procs = tiling->request->procs};
    for (uint32_t i = 0; i < state.waiting_count; i++) {
        ft_job_shape shape = items[i].slot.shape;
        state.waiting[i] = (snug_job){shape.time_us / tiling->tick_us, shape.procs, i};
        tally_waiting(state.counts, state.waiting[i], 1);
    }
    find_smallest(&state);
    double overflow = 0;
    while (state.waiting_count > 0 && overflow <= most_overflow) {
        wait_for_room(&state);
        snug_job job = take_most_suitable(&state);
        ft_slot *slot = &items[job.item].slot;
        slot->start_us = tiling->origin_us + state.now * tiling->tick_us;
        overflow += overflow_of(tiling, slot);
        run(&state, job);
    }
    for (size_t i = 0; i < state.waiting_count; i++) {
        tally_waiting(state.counts, state.waiting[i], -1);
    }
    for (size_t i = 0; i < state.running_count; i++) {
        state.counts->running_ends[place_of(packer->running[i].ticks)]--;
    }
    return overflow;
}

int ft_packer_create(ft_packer *packer, const ft_tiling *tiling)
{
    size_t count = tiling->request->count;
    *packer = (ft_packer){.tiling = tiling};
    packer->waiting = calloc(count, sizeof(snug_job));
    packer->running = calloc(count, sizeof(snug_job));
    packer->tallies = calloc(1, sizeof(tallies));
    if (!packer->waiting || !packer->running || !packer->tallies) {
        return -1;
    }
    return ft_capacity_create(&packer->capacity, tiling->request->procs, count);
}

void ft_packer_free(ft_packer *packer)
{
    free(packer->waiting);
    free(packer->running);
    free(packer->tallies);
    ft_capacity_free(&packer->capacity);
}
