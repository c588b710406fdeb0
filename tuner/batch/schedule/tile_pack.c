#include "tuner/batch/schedule/tile_pack.h"

#include <limits.h>
#include <string.h>

enum {
    /* With finer ticks than this, lengths hardly ever add up exactly, so they are not counted. */
    MOST_COUNTED_LENGTHS = 1 << 16,
    /* What starting one job costs, against looking at one. */
    WORK_TO_START = 12,
};

/* What makes a job suit a hole. The weights come from trials on published packing instances. */
enum {
    FILLS_THE_WIDTH = 2,
    LEAVES_A_USELESS_WIDTH = -4,
    ENDS_AT_THE_BOUND = 4,
    LEAVES_ANOTHER_JOBS_LENGTH = 1,
    LEAVES_A_USELESS_LENGTH = -4,
};

/* Times here are ticks from the origin. */
typedef struct ft_snug_job {
    int64_t ticks; /* the length of a waiting job, the end of a running one */
    int procs;
    uint32_t item;
} snug_job;

typedef struct snug_state {
    ft_packer *packer;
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

static void count_length(ft_packer *packer, int64_t length, uint32_t change)
{
    if (length < packer->counted_lengths) {
        packer->waiting_by_length[length] += change;
    }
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

static int suitability(const snug_state *state, snug_job job)
{
    const ft_packer *packer = state->packer;
    int width_left = state->free_procs - job.procs;
    int64_t length_left = state->bound - state->now - job.ticks;
    int score = width_left == 0                 ? FILLS_THE_WIDTH
                : width_left < state->narrowest ? LEAVES_A_USELESS_WIDTH
                                                : 0;
    if (length_left <= 0) {
        return score + (length_left == 0 ? ENDS_AT_THE_BOUND : 0);
    }
    if (length_left < state->shortest) {
        return score + LEAVES_A_USELESS_LENGTH;
    }
    bool matched = length_left < packer->counted_lengths &&
                   packer->waiting_by_length[length_left] > (length_left == job.ticks);
    return score + (matched ? LEAVES_ANOTHER_JOBS_LENGTH : 0);
}

/* Some waiting job must fit. */
static snug_job take_most_suitable(snug_state *state)
{
    size_t best = 0;
    int best_score = INT_MIN;
    for (size_t i = 0; i < state->waiting_count; i++) {
        if (state->waiting[i].procs <= state->free_procs) {
            int score = suitability(state, state->waiting[i]);
            best = score > best_score ? i : best;
            best_score = FT_MAX(score, best_score);
        }
    }
    state->packer->work += state->waiting_count + WORK_TO_START;
    snug_job job = state->waiting[best];
    memmove(state->waiting + 1, state->waiting, best * sizeof job);
    state->waiting++;
    state->waiting_count--;
    count_length(state->packer, job.ticks, UINT32_MAX);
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
        state->free_procs += running[state->running_count].procs;
    }
}

double ft_pack_snugly(ft_packer *packer, ft_tile_item *items, double most_overflow)
{
    const ft_tiling *tiling = packer->tiling;
    snug_state state = {packer, packer->waiting, tiling->request->count,
                        .bound = (tiling->bound_us - tiling->origin_us) / tiling->tick_us,
                        .free_procs = tiling->request->procs};
    for (uint32_t i = 0; i < state.waiting_count; i++) {
        ft_job_shape shape = items[i].slot.shape;
        state.waiting[i] = (snug_job){shape.time_us / tiling->tick_us, shape.procs, i};
        count_length(packer, state.waiting[i].ticks, 1);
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
        count_length(packer, state.waiting[i].ticks, UINT32_MAX);
    }
    return overflow;
}

int ft_packer_create(ft_packer *packer, const ft_tiling *tiling)
{
    size_t count = tiling->request->count;
    int64_t bound = (tiling->bound_us - tiling->origin_us) / tiling->tick_us;
    *packer = (ft_packer){tiling, .counted_lengths = bound < MOST_COUNTED_LENGTHS ? bound + 1 : 1};
    packer->waiting = calloc(count, sizeof(snug_job));
    packer->running = calloc(count, sizeof(snug_job));
    packer->waiting_by_length = calloc((size_t)packer->counted_lengths, sizeof(uint32_t));
    if (!packer->waiting || !packer->running || !packer->waiting_by_length) {
        return -1;
    }
    return ft_capacity_create(&packer->capacity, tiling->request->procs, count);
}

void ft_packer_free(ft_packer *packer)
{
    free(packer->waiting);
    free(packer->running);
    free(packer->waiting_by_length);
    ft_capacity_free(&packer->capacity);
}
