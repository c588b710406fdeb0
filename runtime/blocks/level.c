#include "runtime/blocks/level.h"

#include "runtime/balance/plan.h"
#include "runtime/blocks/layout.h"

/* The least that a move costs, as a share of the target,
 * so that none is made for next to nothing. */
static const double LEAST_MOVE_SHARE = 1e-4;
/* What it counts to pass an excess on to a rank that is less far over,
 * which may be rid of it next. */
static const double PASSING_ON_WORTH = 0.1;

enum {
    MOST_PARTNERS = 64,
    SAMPLED_PARTNERS = 4,
    /* Swaps between two ranks are tried at once up to the first number of pairs of blocks, and up
     * to the second if nothing else helps. */
    FEW_PAIRS = 256,
    MANY_PAIRS = 16384,
    /* Past this many blocks, those without neighbours are first shed in bulk. */
    MOST_BLOCKS_ONE_BY_ONE = 2048,
    /* Of blocks with neighbours. */
    MOST_BLOCKS_FOR_SWAPS = 65536,
    /* How many changes a plan may look at. */
    BASE_EFFORT = 2000000,
    EFFORT_PER_BLOCK = 8,
    NO_BLOCK = -1
};

typedef struct {
    ft_layout layout;
    double target_s;
    ft_heap donors;
    int32_t partners[MOST_PARTNERS];
    int partner_count;
    int64_t effort_left;
} leveller;

/* `given` goes to the partner, and `taken`, unless it is NO_BLOCK, comes back. */
typedef struct {
    int32_t donor;
    int32_t partner;
    int64_t given;
    int64_t taken;
    double merit;
} change;

static int extra_moves(const ft_layout *layout, int64_t block, int32_t to)
{
    int32_t home = layout->problem->blocks[block].rank;
    return (to != home) - (layout->owners[block] != home);
}

/* A block that swaps with its neighbour `other` stays as far from it as before. */
static double cost_of_move_s(const leveller *self, int64_t block, int32_t to, int64_t other)
{
    const ft_problem *problem = self->layout.problem;
    const int32_t *owners = self->layout.owners;
    double bytes = 0;
    if (problem->first_edge) {
        for (size_t i = problem->first_edge[block]; i < problem->first_edge[block + 1]; i++) {
            const ft_problem_edge *edge = &problem->edges[i];
            if (edge->block != other) {
                bytes += edge->bytes *
                         (ft_problem_distance(problem, to, owners[edge->block]) -
                          ft_problem_distance(problem, owners[block], owners[edge->block]));
            }
        }
    }
    return bytes * problem->traffic_s_per_byte +
           extra_moves(&self->layout, block, to) *
               (problem->blocks[block].bytes * problem->move_s_per_byte +
                LEAST_MOVE_SHARE * self->target_s);
}

static double gain_of_s(const leveller *self, const change *trial)
{
    const ft_layout *layout = &self->layout;
    const ft_problem *problem = layout->problem;
    double work_s = problem->blocks[trial->given].work_s -
                    (trial->taken == NO_BLOCK ? 0 : problem->blocks[trial->taken].work_s);
    double donor_s = layout->ranks[trial->donor].load_s;
    double partner_s = layout->ranks[trial->partner].load_s;
    double donor_after_s = donor_s - work_s * problem->ranks[trial->donor].slowness;
    double partner_after_s = partner_s + work_s * problem->ranks[trial->partner].slowness;
    double lowered_s = donor_s - FT_MAX(FT_MAX(donor_after_s, partner_after_s), self->target_s);
    if (lowered_s <= self->target_s * 1e-9) {
        return 0;
    }
    double removed_s = donor_s - FT_MAX(donor_after_s, self->target_s) +
                       FT_MAX(partner_s, self->target_s) - FT_MAX(partner_after_s, self->target_s);
    return (1 - PASSING_ON_WORTH) * FT_MAX(removed_s, 0) + PASSING_ON_WORTH * lowered_s;
}

static void consider(const leveller *self, change trial, bool may_move_more, change *best)
{
    const ft_layout *layout = &self->layout;
    double gain_s = gain_of_s(self, &trial);
    if (gain_s <= 0 || !ft_layout_has_room(layout, (uint32_t)trial.given, trial.partner)) {
        return;
    }
    int moves = extra_moves(layout, trial.given, trial.partner);
    double cost_s = cost_of_move_s(self, trial.given, trial.partner, trial.taken);
    if (trial.taken != NO_BLOCK) {
        if (!ft_layout_has_room(layout, (uint32_t)trial.taken, trial.donor)) {
            return;
        }
        moves += extra_moves(layout, trial.taken, trial.donor);
        cost_s += cost_of_move_s(self, trial.taken, trial.donor, trial.given);
    }
    trial.merit = gain_s / (FT_MAX(cost_s, 0) + LEAST_MOVE_SHARE * self->target_s / 20);
    if (gain_s > cost_s && trial.merit > best->merit && (may_move_more || moves <= 0)) {
        *best = trial;
    }
}

static void add_partner(leveller *self, int32_t donor, int32_t rank)
{
    if (self->layout.ranks[rank].load_s >= self->layout.ranks[donor].load_s) {
        return;
    }
    for (int i = 0; i < self->partner_count; i++) {
        if (self->partners[i] == rank) {
            return;
        }
    }
    if (self->partner_count < MOST_PARTNERS) {
        self->partners[self->partner_count++] = rank;
    }
}

/* All of a few ranks. Of many: the least loaded, the neighbours, or else a sample. */
static void find_partners(leveller *self, int32_t donor, int32_t least)
{
    const ft_problem *problem = self->layout.problem;
    const ft_layout_rank *rank = &self->layout.ranks[donor];
    self->partner_count = 0;
    add_partner(self, donor, least);
    int32_t ranks = problem->rank_count;
    if (ranks <= MOST_PARTNERS || !problem->first_edge) {
        int32_t stride = ranks <= MOST_PARTNERS ? 1 : ranks / SAMPLED_PARTNERS - 1;
        for (int32_t offset = stride; offset < ranks; offset += stride) {
            add_partner(self, donor, (donor + offset) % ranks);
        }
        return;
    }
    for (size_t i = 0; i < rank->blocks.count; i++) {
        uint32_t block = rank->blocks.items[i];
        for (size_t j = problem->first_edge[block]; j < problem->first_edge[block + 1]; j++) {
            add_partner(self, donor, self->layout.owners[problem->edges[j].block]);
        }
    }
}

static void search(leveller *self, size_t most_pairs, bool may_move_more, change *best)
{
    const ft_layout_rank *donor = &self->layout.ranks[best->donor];
    for (int i = 0; i < self->partner_count; i++) {
        const ft_layout_rank *partner = &self->layout.ranks[self->partners[i]];
        size_t returns =
            donor->blocks.count * partner->blocks.count <= most_pairs ? partner->blocks.count : 0;
        self->effort_left -= (int64_t)(donor->blocks.count * (returns + 1));
        for (size_t given = 0; given < donor->blocks.count; given++) {
            change trial = {best->donor, self->partners[i], donor->blocks.items[given], NO_BLOCK,
                            0};
            consider(self, trial, may_move_more, best);
            for (size_t taken = 0; taken < returns; taken++) {
                trial.taken = partner->blocks.items[taken];
                consider(self, trial, may_move_more, best);
            }
        }
    }
}

/* In a large plan a block goes only to a neighbour's rank, unless none can take any. */
static void search_borders(leveller *self, bool may_move_more, change *best)
{
    const ft_layout *layout = &self->layout;
    const ft_problem *problem = layout->problem;
    const ft_layout_rank *donor = &layout->ranks[best->donor];
    self->effort_left -= (int64_t)donor->blocks.count;
    for (size_t i = 0; i < donor->blocks.count; i++) {
        uint32_t block = donor->blocks.items[i];
        for (size_t j = problem->first_edge[block]; j < problem->first_edge[block + 1]; j++) {
            int32_t partner = layout->owners[problem->edges[j].block];
            if (partner != best->donor) {
                consider(self, (change){best->donor, partner, block, NO_BLOCK, 0}, may_move_more,
                         best);
            }
        }
    }
}

static void queue_if_over(leveller *self, int32_t rank)
{
    double load_s = self->layout.ranks[rank].load_s;
    if (load_s > self->target_s) {
        self->layout.out_of_memory |= ft_heap_push(&self->donors, -load_s, (uint64_t)rank) != 0;
    }
}

static bool relieve(leveller *self, int32_t donor)
{
    ft_layout *layout = &self->layout;
    int32_t least = ft_layout_least_loaded(layout);
    bool may_move_more = ft_loads_differ(layout->ranks[donor].load_s, layout->ranks[least].load_s,
                                         layout->problem->ratio);
    change best = {.donor = donor};
    bool is_large =
        layout->problem->first_edge && layout->problem->block_count > MOST_BLOCKS_FOR_SWAPS;
    if (is_large) {
        search_borders(self, may_move_more, &best);
        self->partners[0] = least;
        self->partner_count = least != donor && best.merit == 0;
    } else {
        find_partners(self, donor, least);
    }
    search(self, is_large ? 0 : FEW_PAIRS, may_move_more, &best);
    /* Blocks with neighbours are seldom worth a swap, and their plan is made while a job waits. */
    if (best.merit == 0 && !layout->problem->first_edge) {
        search(self, MANY_PAIRS, may_move_more, &best);
    }
    if (best.merit == 0) {
        return false;
    }
    ft_layout_move(layout, (uint32_t)best.given, best.partner);
    if (best.taken != NO_BLOCK) {
        ft_layout_move(layout, (uint32_t)best.taken, donor);
    }
    queue_if_over(self, donor);
    queue_if_over(self, best.partner);
    return true;
}

static void queue_donors(leveller *self)
{
    for (int32_t rank = 0; rank < self->layout.problem->rank_count; rank++) {
        queue_if_over(self, rank);
    }
}

/* Returns whether it changed anything, after which a rank that found no way may find one. */
static bool sweep(leveller *self)
{
    bool has_changed = false;
    queue_donors(self);
    for (ft_heap_entry next; self->effort_left > 0 && !self->layout.out_of_memory &&
                             ft_heap_pop(&self->donors, &next);) {
        if (-next.key == self->layout.ranks[next.value].load_s) {
            has_changed |= relieve(self, (int32_t)next.value);
        }
    }
    return has_changed;
}

static double lightness_s(const ft_problem_block *block)
{
    return -block->work_s;
}

/* Sends the heaviest blocks that fit to the least loaded ranks, with no search. */
static void shed(leveller *self)
{
    ft_layout *layout = &self->layout;
    const ft_problem *problem = layout->problem;
    double even_s = self->target_s / (1 + problem->tolerance);
    ft_heap blocks = {0};
    queue_donors(self);
    for (ft_heap_entry donor; ft_heap_pop(&self->donors, &donor);) {
        int32_t from = (int32_t)donor.value;
        const double *from_s = &layout->ranks[from].load_s;
        ft_layout_queue(layout, from, lightness_s, &blocks);
        for (ft_heap_entry next; *from_s > self->target_s && ft_heap_pop(&blocks, &next);) {
            uint32_t block = (uint32_t)next.value;
            int32_t to = ft_layout_least_loaded(layout);
            double to_s = layout->ranks[to].load_s;
            double time_s = ft_layout_time_s(layout, block, from);
            if (*from_s - time_s >= even_s &&
                to_s + ft_layout_time_s(layout, block, to) <= self->target_s &&
                ft_loads_differ(*from_s, to_s, problem->ratio) &&
                time_s > problem->blocks[block].bytes * problem->move_s_per_byte &&
                ft_layout_has_room(layout, block, to)) {
                ft_layout_move(layout, block, to);
            }
        }
    }
    ft_heap_free(&blocks);
}

int ft_level(const ft_problem *problem, double target_s, int32_t *owners)
{
    leveller self = {.target_s = target_s,
                     .effort_left = BASE_EFFORT + EFFORT_PER_BLOCK * (int64_t)problem->block_count};
    int status = ft_layout_create(&self.layout, problem, owners);
    if (status == 0) {
        ft_layout_obey_limits(&self.layout);
        if (!problem->first_edge && problem->block_count > MOST_BLOCKS_ONE_BY_ONE) {
            shed(&self);
        }
        while (sweep(&self)) {
        }
    }
    ft_layout_free(&self.layout);
    ft_heap_free(&self.donors);
    return self.layout.out_of_memory ? -1 : status;
}
