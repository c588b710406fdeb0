#include "runtime/blocks/bisect.h"

#include <math.h>

#include "runtime/blocks/border.h"

enum {
    /* Past this size, a border gets one short pass, and none if both sides are light enough. */
    MOST_BLOCKS_FOR_CARE = 16384,
    CAREFUL_PASSES = 4,
    CAREFUL_PATIENCE = 40,
    HASTY_PATIENCE = 6,
    /* In fewer blocks than this, most touch any border. */
    FEWEST_SCATTERED_BLOCKS = 1024
};

typedef struct {
    ft_border border;
    double target_s;
    bool is_careful;
    int32_t *ranks; /* by place */
    /* Sums over the places below each one. */
    double *speeds;
    double *fixed_work_s;
    int32_t *homes;
    uint32_t *order;      /* the blocks, with those of each border together */
    uint32_t *spare;      /* for sorting them */
    int32_t *best_places; /* of a border's members, while other borders are tried */
} bisection;

static uint32_t host_at(const bisection *self, int32_t place)
{
    return self->border.problem->ranks[self->ranks[place]].host;
}

/* The first place of a host that is nearest to the middle, or else the middle. */
static int32_t find_middle(const bisection *self, int32_t low, int32_t high)
{
    int32_t middle = low + (high - low) / 2;
    for (int32_t offset = 0; host_at(self, low) != host_at(self, high - 1); offset++) {
        if (middle - offset > low &&
            host_at(self, middle - offset) != host_at(self, middle - offset - 1)) {
            return middle - offset;
        }
        if (middle + offset < high &&
            host_at(self, middle + offset) != host_at(self, middle + offset - 1)) {
            return middle + offset;
        }
    }
    return middle;
}

static void weigh_sides(bisection *self)
{
    ft_border *border = &self->border;
    const int32_t bounds[] = {border->low, border->middle, border->high};
    double work_s[2];
    for (int side = 0; side < 2; side++) {
        border->speed[side] = self->speeds[bounds[side + 1]] - self->speeds[bounds[side]];
        work_s[side] = self->fixed_work_s[bounds[side + 1]] - self->fixed_work_s[bounds[side]];
    }
    for (uint32_t i = 0; i < border->member_count; i++) {
        uint32_t block = border->members[i];
        work_s[ft_border_side(border, block)] += border->problem->blocks[block].work_s;
    }
    border->work_s[0] = work_s[0];
    border->work_s[1] = work_s[1];
    border->has_front = false;
}

static void settle(bisection *self)
{
    ft_border_shift(&self->border);
    int passes = self->is_careful ? CAREFUL_PASSES : 1;
    while (passes-- > 0 &&
           ft_border_refine(&self->border, self->is_careful ? CAREFUL_PATIENCE : HASTY_PATIENCE)) {
    }
}

/* Ids mostly follow space, so one side takes the low ones. */
static void split_by_id(ft_border *border, int first_side)
{
    double share_s = (border->work_s[0] + border->work_s[1]) * border->speed[first_side] /
                     (border->speed[0] + border->speed[1]);
    for (uint32_t i = 0; i < border->member_count; i++) {
        uint32_t block = border->members[i];
        double work_s = border->problem->blocks[block].work_s;
        if (ft_border_side(border, block) != (share_s > work_s / 2 ? first_side : !first_side)) {
            ft_border_cross(border, block);
        }
        share_s -= work_s;
    }
}

/* The other side then grows from one block. */
static void gather_on(ft_border *border, int side)
{
    for (uint32_t i = 0; i < border->member_count; i++) {
        if (ft_border_side(border, border->members[i]) != side) {
            ft_border_cross(border, border->members[i]);
        }
    }
}

/* Shifting keeps a bad border bad, so new ones are tried too. They pay for all that they move. */
static void try_new_borders(bisection *self)
{
    static void (*const starts[])(ft_border *, int) = {split_by_id, gather_on};
    ft_border *border = &self->border;
    double best_s = INFINITY;
    for (size_t tried = 0;; tried++) {
        double cost_s = ft_border_cost_s(border);
        for (uint32_t i = 0; (tried == 0 || cost_s < best_s) && i < border->member_count; i++) {
            self->best_places[i] = border->places[border->members[i]];
        }
        best_s = fmin(best_s, cost_s);
        if (tried == 2 * FT_COUNT_OF(starts)) {
            break;
        }
        starts[tried / 2](border, (int)(tried % 2));
        settle(self);
    }
    for (uint32_t i = 0; i < border->member_count; i++) {
        border->places[border->members[i]] = self->best_places[i];
    }
}

static void place_border(bisection *self)
{
    ft_border *border = &self->border;
    const ft_problem *problem = border->problem;
    weigh_sides(self);
    /* The borders that are still to come share the room under the target with this one. */
    double mean_s = (border->work_s[0] + border->work_s[1]) / (border->speed[0] + border->speed[1]);
    border->limit_s = mean_s + fmax(self->target_s - mean_s, 0) / log2(border->high - border->low);
    border->traffic_s_per_byte =
        problem->traffic_s_per_byte *
        ft_problem_distance(problem, self->ranks[border->low], self->ranks[border->high - 1]);
    bool is_scattered =
        border->member_count >= FEWEST_SCATTERED_BLOCKS && ft_border_roughness(border) > 0.5;
    if (is_scattered && !self->is_careful) {
        split_by_id(border, 0);
    }
    if (self->is_careful || ft_border_excess_s(border) > 0) {
        settle(self);
    }
    if (self->is_careful) {
        try_new_borders(self);
    }
}

static void divide(bisection *self, int32_t low, int32_t high, uint32_t *members, uint32_t count)
{
    if (high - low < 2 || count == 0 || self->border.out_of_memory) {
        return;
    }
    ft_border *border = &self->border;
    int32_t middle = find_middle(self, low, high);
    border->low = low;
    border->middle = middle;
    border->high = high;
    border->members = members;
    border->member_count = count;
    place_border(self);
    uint32_t lower = 0;
    uint32_t upper = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (ft_border_side(border, members[i])) {
            self->spare[upper++] = members[i];
        } else {
            members[lower++] = members[i];
        }
    }
    for (uint32_t i = 0; i < upper; i++) {
        members[lower + i] = self->spare[i];
    }
    divide(self, low, middle, members, lower);
    divide(self, middle, high, members + lower, upper);
}

static int order_ranks(bisection *self)
{
    const ft_problem *problem = self->border.problem;
    int32_t *next_place = calloc((size_t)problem->host_count + 1, sizeof *next_place);
    int32_t *place_of = calloc((size_t)problem->rank_count, sizeof *place_of);
    int status = next_place && place_of ? 0 : -1;
    for (int32_t rank = 0; status == 0 && rank < problem->rank_count; rank++) {
        next_place[problem->ranks[rank].host + 1]++;
    }
    for (uint32_t host = 1; status == 0 && host < problem->host_count; host++) {
        next_place[host] += next_place[host - 1];
    }
    for (int32_t rank = 0; status == 0 && rank < problem->rank_count; rank++) {
        place_of[rank] = next_place[problem->ranks[rank].host]++;
        self->ranks[place_of[rank]] = rank;
    }
    for (int32_t place = 0; status == 0 && place < problem->rank_count; place++) {
        const ft_problem_rank *rank = &problem->ranks[self->ranks[place]];
        self->speeds[place + 1] = self->speeds[place] + 1 / rank->slowness;
        self->fixed_work_s[place + 1] = self->fixed_work_s[place] + rank->fixed_s / rank->slowness;
    }
    for (uint32_t block = 0; status == 0 && block < problem->block_count; block++) {
        self->border.places[block] = self->homes[block] = place_of[problem->blocks[block].rank];
        self->order[block] = block;
    }
    free(next_place);
    free(place_of);
    return status;
}

int ft_bisect(const ft_problem *problem, double target_s, int32_t *owners)
{
    size_t blocks = problem->block_count;
    size_t ranks = (size_t)problem->rank_count;
    bisection self = {
        .border = {.problem = problem,
                   .places = owners,
                   .marks = calloc(blocks, sizeof(uint32_t)),
                   .gains_s = calloc(blocks, sizeof(double))},
        .target_s = target_s,
        .is_careful = blocks <= MOST_BLOCKS_FOR_CARE,
        .ranks = calloc(ranks, sizeof(int32_t)),
        .speeds = calloc(ranks + 1, sizeof(double)),
        .fixed_work_s = calloc(ranks + 1, sizeof(double)),
        .homes = calloc(blocks, sizeof(int32_t)),
        .order = calloc(blocks, sizeof(uint32_t)),
        .spare = calloc(blocks, sizeof(uint32_t)),
        .best_places = calloc(blocks, sizeof(int32_t)),
    };
    self.border.homes = self.homes;
    bool is_ready = self.border.marks && self.border.gains_s && self.ranks && self.speeds &&
                    self.fixed_work_s && self.homes && self.order && self.spare &&
                    self.best_places && order_ranks(&self) == 0;
    if (is_ready) {
        divide(&self, 0, problem->rank_count, self.order, problem->block_count);
        for (size_t block = 0; block < blocks; block++) {
            owners[block] = self.ranks[owners[block]];
        }
    }
    ft_border_free(&self.border);
    free(self.ranks);
    free(self.speeds);
    free(self.fixed_work_s);
    free(self.homes);
    free(self.order);
    free(self.spare);
    free(self.best_places);
    return is_ready && !self.border.out_of_memory ? 0 : -1;
}
