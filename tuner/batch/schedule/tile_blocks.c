/*
 * Simulated annealing of a forest of blocks. Two blocks join where a side is equal, and five where
 * four can lie around the fifth like a pinwheel. A trial makes one such join, breaking up what held
 * its parts, and then pairs what it can of the remains. Long sides are seldom equal by chance, so a
 * join gains the logarithm of each side that must match.
 */
#include "tuner/batch/schedule/tile_blocks.h"

#include <math.h>
#include <string.h>

#include "common/random.h"
#include "tuner/batch/schedule/tile_forest.h"

/* In the units of a logarithm, like the gains. */
static const double TEMPERATURE = 1.5;

enum {
    BUCKETS = 1 << 10,
    GAIN_UNITS = 100,
    WORK_TO_TRY = 30,
    WORK_TO_LOOK_UP = 3,
    /* Many equal sides could make one search for a pinwheel endless. */
    MOST_PINWHEEL_WORK_PER_BLOCK = 50,
};

typedef struct search {
    int32_t whole[FT_SIDES];
    ft_random random;
    uint64_t work;
    uint64_t offers; /* of joins for the next trial */
    ft_tile_join chosen;
    ft_forest accepted;
    ft_forest trial;
    /* The accepted blocks, in chains by the length of each side. */
    int16_t buckets[FT_SIDES][BUCKETS];
    int16_t next[FT_SIDES][FT_MOST_BLOCKS];
} search;

static int gain_of(int32_t side)
{
    return (int)(GAIN_UNITS * log(side));
}

static void accept(search *self)
{
    ft_forest_copy(&self->accepted, &self->trial);
    memset(self->buckets, FT_NO_BLOCK, sizeof self->buckets);
    for (int index = 0; index < 2 * self->accepted.job_count; index++) {
        const int32_t *sides = self->accepted.blocks[index].sides;
        for (int side = 0; side < FT_SIDES && sides[side] > 0; side++) {
            int16_t *bucket = &self->buckets[side][(uint32_t)sides[side] % BUCKETS];
            self->next[side][index] = *bucket;
            *bucket = (int16_t)index;
        }
    }
    self->work += 4 * (uint64_t)self->accepted.job_count;
}

/* The accepted block with a side of this length that follows `index`;
 * FT_NO_BLOCK gives the first. */
static int next_with(search *self, int side, int32_t length, int index)
{
    do {
        index = index == FT_NO_BLOCK ? self->buckets[side][(uint32_t)length % BUCKETS]
                                     : self->next[side][index];
        self->work += WORK_TO_LOOK_UP;
    } while (index != FT_NO_BLOCK && self->accepted.blocks[index].sides[side] != length);
    return index;
}

static bool can_pair(const search *self, const ft_tile_block *first, const ft_tile_block *second,
                     int side)
{
    return first->sides[side] == second->sides[side] && first != second &&
           first->sides[!side] + second->sides[!side] <= self->whole[!side];
}

static ft_tile_join pair_of(const ft_forest *forest, int first, int second, int side)
{
    const int32_t *sides = forest->blocks[first].sides;
    ft_tile_join join = {{sides[0], sides[1]}, gain_of(sides[side]), 2, {first, second}, {0}};
    join.sides[!side] += forest->blocks[second].sides[!side];
    join.starts[1] = side == FT_PROCS_SIDE ? sides[FT_TICKS_SIDE] : 0;
    return join;
}

/* Keeps each of the joins that it is offered with the same chance. */
static void offer(search *self, const ft_tile_join *join)
{
    self->work += WORK_TO_TRY;
    if (ft_forest_can_join(&self->accepted, join) &&
        ft_random_below(&self->random, ++self->offers) == 0) {
        self->chosen = *join;
    }
}

static void offer_pairs(search *self, int first)
{
    const ft_tile_block *blocks = self->accepted.blocks;
    for (int side = 0; side < FT_SIDES; side++) {
        int second = FT_NO_BLOCK;
        while ((second = next_with(self, side, blocks[first].sides[side], second)) != FT_NO_BLOCK) {
            bool are_joined = blocks[first].parent != FT_NO_BLOCK &&
                              blocks[first].parent == blocks[second].parent;
            if (!are_joined && can_pair(self, &blocks[first], &blocks[second], side)) {
                ft_tile_join join = pair_of(&self->accepted, first, second, side);
                offer(self, &join);
            }
        }
    }
}

/*
 * Time goes up.   D C C     Each arm is longer than the one before it by a side of the hub:
 *                 D h B     B in time, C in processors, D in time, and A in processors again.
 *                 A A B
 */
enum {
    ARM_A,
    ARM_B,
    ARM_C,
    ARM_D,
    HUB
};

static void offer_pinwheel(search *self, ft_tile_join *join)
{
    const int32_t *a = self->accepted.blocks[join->parts[ARM_A]].sides;
    const int32_t *b = self->accepted.blocks[join->parts[ARM_B]].sides;
    const int32_t *c = self->accepted.blocks[join->parts[ARM_C]].sides;
    const int32_t *d = self->accepted.blocks[join->parts[ARM_D]].sides;
    join->sides[FT_PROCS_SIDE] = a[FT_PROCS_SIDE] + b[FT_PROCS_SIDE];
    join->sides[FT_TICKS_SIDE] = a[FT_TICKS_SIDE] + d[FT_TICKS_SIDE];
    if (join->sides[0] > self->whole[0] || join->sides[1] > self->whole[1]) {
        return;
    }
    join->starts[ARM_D] = join->starts[HUB] = a[FT_TICKS_SIDE];
    join->starts[ARM_C] = b[FT_TICKS_SIDE];
    join->gain = gain_of(a[FT_PROCS_SIDE]) + gain_of(b[FT_TICKS_SIDE]) + gain_of(c[FT_PROCS_SIDE]) +
                 gain_of(d[FT_TICKS_SIDE]);
    offer(self, join);
}

/* Tries each block that suits as this arm, and goes on to the next. */
static void add_arm(search *self, ft_tile_join *join, int arm, uint64_t most_work)
{
    const ft_tile_block *blocks = self->accepted.blocks;
    int side = arm == ARM_B || arm == ARM_D ? FT_TICKS_SIDE : FT_PROCS_SIDE;
    int32_t length =
        blocks[join->parts[arm - 1]].sides[side] + blocks[join->parts[HUB]].sides[side];
    if (arm > ARM_D) {
        if (length == blocks[join->parts[ARM_A]].sides[side]) {
            offer_pinwheel(self, join);
        }
        return;
    }
    int index = FT_NO_BLOCK;
    while (self->work < most_work &&
           (index = next_with(self, side, length, index)) != FT_NO_BLOCK) {
        join->parts[arm] = index;
        add_arm(self, join, arm + 1, most_work);
    }
}

static void offer_pinwheels(search *self, int hub)
{
    const ft_tile_block *blocks = self->accepted.blocks;
    int count = 2 * self->accepted.job_count;
    uint64_t most_work = self->work + MOST_PINWHEEL_WORK_PER_BLOCK * (uint64_t)count;
    ft_tile_join join = {.count = FT_MOST_PARTS, .parts[HUB] = hub};
    int index = (int)ft_random_below(&self->random, (uint64_t)count);
    for (int i = 0; i < count && self->work++ < most_work; i++) {
        join.parts[ARM_A] = index = index + 1 < count ? index + 1 : 0;
        if (blocks[index].sides[FT_PROCS_SIDE] > blocks[hub].sides[FT_PROCS_SIDE]) {
            add_arm(self, &join, ARM_B, most_work);
        }
    }
}

/* Gives each new root of the trial a partner among the roots, by a long side more likely. */
static void pair_remains(search *self)
{
    ft_forest *forest = &self->trial;
    for (int first = 0; (first = ft_forest_next_fresh(forest)) != FT_NO_BLOCK;) {
        const ft_tile_block *block = &forest->blocks[first];
        ft_tile_join join = {0};
        double best_claim = -1;
        for (int i = 0; i < forest->root_count; i++) {
            for (int side = 0; side < FT_SIDES; side++) {
                if (!can_pair(self, block, &forest->blocks[forest->roots[i]], side)) {
                    continue;
                }
                double claim = block->sides[side] * ft_random_unit(&self->random);
                join = claim > best_claim ? pair_of(forest, first, forest->roots[i], side) : join;
                best_claim = fmax(best_claim, claim);
            }
        }
        self->work += (uint64_t)forest->root_count + WORK_TO_TRY;
        if (join.count > 0) {
            ft_forest_join(forest, &join);
        }
    }
}

static void try_a_join(search *self)
{
    int index = (int)ft_random_below(&self->random, 2 * (uint64_t)self->accepted.job_count);
    self->work += WORK_TO_TRY;
    self->offers = 0;
    if (self->accepted.blocks[index].sides[0] > 0) {
        (ft_random_below(&self->random, 2) ? offer_pinwheels : offer_pairs)(self, index);
    }
    if (self->offers == 0) {
        return;
    }
    ft_forest_join(&self->trial, &self->chosen);
    pair_remains(self);
    double allowance = -TEMPERATURE * GAIN_UNITS * log(1 - ft_random_unit(&self->random));
    if (self->trial.root_count == 1 || self->trial.gain + allowance >= self->accepted.gain) {
        accept(self);
    } else {
        ft_forest_copy(&self->trial, &self->accepted);
    }
    self->work += (uint64_t)self->accepted.job_count;
}

static bool could_be_gapless(const ft_tiling *tiling, int64_t ticks)
{
    const ft_schedule_request *request = tiling->request;
    if (tiling->has_choices || request->count > FT_MOST_JOINED_JOBS || ticks > INT32_MAX / 2 ||
        request->jobs[request->count - 1].submit_us != tiling->origin_us) {
        return false;
    }
    int64_t area = ticks * request->procs;
    for (size_t i = 0; i < request->count; i++) {
        area -= request->jobs[i].shape.time_us / tiling->tick_us * request->jobs[i].shape.procs;
    }
    return area == 0;
}

int ft_tile_join_blocks(ft_tiling *tiling, double work)
{
    const ft_schedule_request *request = tiling->request;
    int64_t ticks = (tiling->bound_us - tiling->origin_us) / tiling->tick_us;
    if (!could_be_gapless(tiling, ticks)) {
        return 0;
    }
    search *self = calloc(1, sizeof *self);
    if (!self) {
        return -1;
    }
    self->whole[FT_PROCS_SIDE] = request->procs;
    self->whole[FT_TICKS_SIDE] = (int32_t)ticks;
    self->random.state = request->seed;
    self->trial.job_count = (int)request->count;
    for (size_t i = 0; i < request->count; i++) {
        ft_job_shape shape = request->jobs[i].shape;
        ft_forest_plant(&self->trial, shape.procs, (int32_t)(shape.time_us / tiling->tick_us));
    }
    pair_remains(self);
    accept(self);
    while (self->accepted.root_count > 1 && (double)self->work < work) {
        try_a_join(self);
    }
    for (int job = 0; self->accepted.root_count == 1 && job < self->accepted.job_count; job++) {
        int64_t start_us = ft_forest_start_of(&self->accepted, job) * tiling->tick_us;
        tiling->best[job] = (ft_slot){tiling->origin_us + start_us, request->jobs[job].shape};
        tiling->best_end_us = tiling->bound_us;
    }
    free(self);
    return 0;
}
