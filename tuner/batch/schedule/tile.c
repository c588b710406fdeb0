/*
 * Five stages, each skipped once a plan meets the lower bound: queue runs in several orders, which
 * suit any size; a search for a plan with no gap; simulated annealing of the order under two of the
 * packings; and, for a few jobs, a proof.
 */
#include "tuner/batch/schedule/tile.h"

#include <math.h>
#include <string.h>

#include "common/random.h"
#include "tuner/batch/schedule/queue.h"
#include "tuner/batch/schedule/tile_blocks.h"
#include "tuner/batch/schedule/tile_pack.h"
#include "tuner/batch/schedule/tile_proof.h"

enum {
    /* With more jobs, the steps of a search would pay for only a handful of packings. */
    MOST_SEARCHED_JOBS = 4000,
    /* With fewer, packing both ways leads most trials back to the plan that they left. */
    LEAST_JOBS_BOTH_WAYS = 30,
    /* Few jobs have few orders. */
    MOST_TRIALS_PER_JOB_CUBED = 200,
};

/* All steps at effort 1. Where they apply, the proof takes its share first, and the snug packing
 * its share of the rest. A list that could leave no gap gets as many again, to join its jobs. */
static const double SEARCH_WORK = 6e7;
static const double SNUG_SHARE = 0.6;
static const double PROOF_SHARE = 0.45;

typedef enum priority {
    LONGEST_FIRST,
    WIDEST_FIRST,
    LARGEST_FIRST,
    EARLIEST_FIRST
} priority;

/* Temperatures are shares of the mean job's area. */
typedef struct stage {
    ft_pack *pack;
    double first_temperature;
    double last_temperature;
    double lateness_weight; /* against the overflow; low where a stage bets on meeting the bound */
} stage;

static const stage SNUG_STAGE = {ft_pack_snugly, 0.02, 0.02, 0.3};
static const stage BOTH_WAYS_STAGE = {ft_pack_both_ways, 0.02, 0.002, 1};
static const stage ORDERED_STAGE = {ft_pack_in_order, 0.1, 0.002, 1};

typedef struct search {
    ft_tiling tiling;
    ft_random random;
    ft_packer packer;
    ft_tile_item *items;
    ft_tile_item *accepted; /* the items before the current trial */
    ft_slot *slots;
    size_t *order;
} search;

static bool is_solved(const search *self)
{
    return self->tiling.best_end_us <= self->tiling.bound_us;
}

static double priority_of(const ft_slot *slot, priority by)
{
    double time_us = (double)slot->shape.time_us;
    const double values[] = {time_us, slot->shape.procs, time_us * slot->shape.procs,
                             -(double)slot->start_us};
    return values[by];
}

static int by_priority(const void *left_item, const void *right_item, void *context)
{
    const ft_tile_item *left = left_item;
    const ft_tile_item *right = right_item;
    const priority keys[] = {*(const priority *)context, LARGEST_FIRST};
    for (size_t i = 0; i < FT_COUNT_OF(keys); i++) {
        double ahead = priority_of(&left->slot, keys[i]) - priority_of(&right->slot, keys[i]);
        if (ahead != 0) {
            return ahead > 0 ? -1 : 1;
        }
    }
    return FT_COMPARE(left->job, right->job);
}

static void sort_items(search *self, const ft_slot *slots, priority by)
{
    size_t count = self->tiling.request->count;
    for (size_t i = 0; i < count; i++) {
        self->items[i] = (ft_tile_item){i, slots[i]};
    }
    qsort_r(self->items, count, sizeof *self->items, by_priority, &by);
}

static int try_queue(search *self, ft_queue_policy policy, const size_t *order)
{
    size_t count = self->tiling.request->count;
    if (ft_queue_run(self->tiling.request, policy, order, self->slots) != 0) {
        return -1;
    }
    int64_t end_us = 0;
    for (size_t i = 0; i < count; i++) {
        end_us = FT_MAX(end_us, ft_slot_end_us(&self->slots[i]));
    }
    if (end_us < self->tiling.best_end_us) {
        self->tiling.best_end_us = end_us;
        memcpy(self->tiling.best, self->slots, count * sizeof *self->slots);
    }
    return 0;
}

static int try_priorities(search *self)
{
    for (priority by = 0; by < EARLIEST_FIRST && !is_solved(self); by++) {
        sort_items(self, self->slots, by);
        for (size_t i = 0; i < self->tiling.request->count; i++) {
            self->order[i] = self->items[i].job;
        }
        if (try_queue(self, FT_POLICY_FIRST_FIT, self->order) != 0) {
            return -1;
        }
    }
    return 0;
}

/* The other policies come first, the fairest ahead: tile is then never worse,
 * nor unfair in vain. */
static int try_queues(search *self)
{
    static const ft_queue_policy POLICIES[] = {FT_POLICY_EASY, FT_POLICY_FIRST_FIT, FT_POLICY_FIFO};
    static const double DEADLINES[] = {1, 0.5, 1.25};
    const ft_tiling *tiling = &self->tiling;
    for (size_t i = 0; i < FT_COUNT_OF(POLICIES) && !is_solved(self); i++) {
        if (try_queue(self, POLICIES[i], NULL) != 0) {
            return -1;
        }
    }
    for (size_t i = 0; i < (tiling->has_choices ? FT_COUNT_OF(DEADLINES) : 1); i++) {
        double span_us = (double)(tiling->bound_us - tiling->origin_us) * DEADLINES[i];
        for (size_t job = 0; job < tiling->request->count; job++) {
            self->slots[job].shape = ft_tile_shape_for(&tiling->request->jobs[job],
                                                       tiling->origin_us + (int64_t)span_us);
        }
        if (try_priorities(self) != 0) {
            return -1;
        }
    }
    return 0;
}

/* Packs the items, keeps the plan if it is the best, and returns its cost, which is an area. */
static double evaluate(search *self, const stage *how, double most_cost)
{
    ft_tiling *tiling = &self->tiling;
    double overflow = how->pack(&self->packer, self->items, most_cost);
    if (overflow > most_cost) {
        return overflow;
    }
    int64_t end_us = 0;
    for (size_t i = 0; i < tiling->request->count; i++) {
        end_us = FT_MAX(end_us, ft_slot_end_us(&self->items[i].slot));
    }
    for (size_t i = 0; end_us < tiling->best_end_us && i < tiling->request->count; i++) {
        tiling->best[self->items[i].job] = self->items[i].slot;
    }
    tiling->best_end_us = FT_MIN(tiling->best_end_us, end_us);
    double lateness = (double)(end_us - tiling->bound_us) * tiling->request->procs;
    return overflow + how->lateness_weight * lateness;
}

/* Swaps two jobs, or gives them other shapes, or both. */
static void mutate(search *self, ft_tile_item *first, ft_tile_item *second)
{
    uint64_t kind = self->tiling.has_choices ? ft_random_below(&self->random, 4) : 0;
    ft_tile_item *reshaped[] = {kind >= 1 ? first : NULL, kind == 3 ? second : NULL};
    for (size_t i = 0; i < FT_COUNT_OF(reshaped) && reshaped[i]; i++) {
        size_t count = 0;
        const ft_job_shape *shapes =
            ft_tile_shapes(&self->tiling.request->jobs[reshaped[i]->job], &count);
        reshaped[i]->slot.shape = shapes[ft_random_below(&self->random, count)];
    }
    if (kind <= 1) {
        ft_tile_item held = *first;
        *first = *second;
        *second = held;
    }
}

static void anneal(search *self, const stage *how, double work)
{
    const ft_tiling *tiling = &self->tiling;
    size_t count = tiling->request->count;
    double mean_area =
        (double)(tiling->bound_us - tiling->origin_us) * tiling->request->procs / (double)count;
    double most_trials =
        MOST_TRIALS_PER_JOB_CUBED * pow((double)count, 3) * tiling->request->effort;
    self->packer.work = 0;
    double cost = evaluate(self, how, INFINITY);
    for (uint64_t trial = 0; !is_solved(self); trial++) {
        double progress = fmax((double)self->packer.work / work, (double)trial / most_trials);
        if (progress >= 1) {
            return;
        }
        double temperature = mean_area * how->first_temperature *
                             pow(how->last_temperature / how->first_temperature, progress);
        double most_cost = cost - temperature * log(1 - ft_random_unit(&self->random));
        ft_tile_item *first = &self->items[ft_random_below(&self->random, count)];
        ft_tile_item *second = &self->items[ft_random_below(&self->random, count)];
        memcpy(self->accepted, self->items, count * sizeof *self->items);
        mutate(self, first, second);
        double new_cost = evaluate(self, how, most_cost);
        if (new_cost <= most_cost) {
            cost = new_cost;
        } else {
            memcpy(self->items, self->accepted, count * sizeof *self->items);
        }
    }
}

static int improve(search *self)
{
    const ft_schedule_request *request = self->tiling.request;
    double work = SEARCH_WORK * request->effort;
    if (is_solved(self) || work <= 0 || request->count > MOST_SEARCHED_JOBS) {
        return 0;
    }
    if (ft_tile_join_blocks(&self->tiling, work) != 0 ||
        ft_packer_create(&self->packer, &self->tiling) != 0) {
        return -1;
    }
    if (is_solved(self)) {
        return 0;
    }
    double proof_work = request->count <= FT_MOST_PROVED_JOBS ? work * PROOF_SHARE : 0;
    work -= proof_work;
    bool at_once = request->jobs[request->count - 1].submit_us == self->tiling.origin_us;
    if (at_once) {
        /* This search succeeds soon or not at all, so fresh starts beat one long run. */
        for (priority by = 0; by < EARLIEST_FIRST && !is_solved(self); by++) {
            sort_items(self, self->tiling.best, by);
            anneal(self, &SNUG_STAGE, work * SNUG_SHARE / EARLIEST_FIRST);
        }
        work *= 1 - SNUG_SHARE;
    }
    sort_items(self, self->tiling.best, EARLIEST_FIRST);
    anneal(self,
           at_once && request->count >= LEAST_JOBS_BOTH_WAYS ? &BOTH_WAYS_STAGE : &ORDERED_STAGE,
           work);
    return proof_work > 0 ? ft_tile_prove(&self->tiling, proof_work) : 0;
}

int ft_tile(const ft_schedule_request *request, ft_slot *slots, double *lower_bound_s)
{
    search self = {ft_tiling_of(request, slots), .random = {request->seed}};
    self.items = calloc(request->count, sizeof *self.items);
    self.accepted = calloc(request->count, sizeof *self.accepted);
    self.slots = calloc(request->count, sizeof *self.slots);
    self.order = calloc(request->count, sizeof *self.order);
    int status = -1;
    if (self.items && self.accepted && self.slots && self.order) {
        memcpy(self.slots, slots, request->count * sizeof *slots);
        status = try_queues(&self) == 0 ? improve(&self) : -1;
    }
    *lower_bound_s = ft_job_seconds(self.tiling.bound_us - self.tiling.origin_us);
    free(self.items);
    free(self.accepted);
    free(self.slots);
    free(self.order);
    ft_packer_free(&self.packer);
    return status;
}
