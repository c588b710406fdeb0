/*
 * Every single cluster is tried. For co-allocation, a seeded local search finds good splits first;
 * branch and bound then proves or betters them, if it gets through before its steps run out.
 */
#include "tuner/batch/place/search.h"

#include <math.h>

#include "common/random.h"

enum {
    /* What an evaluation costs in steps, besides one for each cluster and each pair in use. */
    STEPS_TO_EVALUATE = 20,
    IDLE_MOVES_PER_CLUSTER = 40,
    MOST_RESTARTS_PER_CLUSTER = 16,
};

static const double WANDERING_STEPS = 6e7;
static const double PROVING_STEPS = 1.5e8;
static const double RUNNER_UP_STEPS = 2e7;

typedef struct search {
    const ft_place_request *request;
    size_t clusters;
    size_t size_count; /* of those for which there are enough nodes */
    int usable[FT_MAX_CLUSTERS];
    int64_t usable_from[FT_MAX_CLUSTERS + 1];     /* summed over this cluster and the later ones */
    double least_price_from[FT_MAX_CLUSTERS + 1]; /* among the same */
    int most_usable_from[FT_MAX_CLUSTERS + 1];
    double least_s_per_byte; /* over all links */
    double least_price_per_byte;
    ft_place_result *result;
    size_t proving; /* the rank that a branch must be able to beat */
    double steps_left;
    ft_random random;
} search;

static void evaluate(search *self, ft_placement *placement)
{
    ft_place_evaluate(self->request, placement);
    self->steps_left -=
        STEPS_TO_EVALUATE + (double)self->clusters + 2 * placement->clusters * placement->clusters;
}

static bool use_same_clusters(const search *self, const ft_placement *left,
                              const ft_placement *right)
{
    for (size_t i = 0; i < self->clusters; i++) {
        if ((left->split[i] > 0) != (right->split[i] > 0)) {
            return false;
        }
    }
    return true;
}

static void offer(search *self, const ft_placement *placement)
{
    ft_placement *ranked = self->result->ranked;
    size_t count = self->result->count;
    size_t place = 0;
    while (place < count && !use_same_clusters(self, &ranked[place], placement)) {
        place++;
    }
    place = FT_MIN(place, FT_PLACE_MOST_RANKED - 1);
    if (place < count && ft_place_compare(self->request, placement, &ranked[place]) >= 0) {
        return;
    }
    self->result->count = FT_MAX(count, place + 1);
    for (; place > 0 && ft_place_compare(self->request, placement, &ranked[place - 1]) < 0;
         place--) {
        ranked[place] = ranked[place - 1];
    }
    ranked[place] = *placement;
}

static void try_single_clusters(search *self)
{
    const ft_job_size *sizes = self->request->sizes;
    for (size_t cluster = 0; cluster < self->clusters; cluster++) {
        ft_placement placement = {0};
        for (size_t i = 0; i < self->size_count && sizes[i].nodes <= self->usable[cluster]; i++) {
            placement.size = sizes[i];
            placement.split[cluster] = sizes[i].nodes;
            evaluate(self, &placement);
            offer(self, &placement);
        }
    }
}

static size_t draw(search *self, size_t bound)
{
    return (size_t)ft_random_below(&self->random, bound);
}

/* From 1 to `most`; small amounts, large ones and the whole are all likely. */
static int draw_amount(search *self, int most)
{
    double amount = pow(most, 1.25 * ft_random_unit(&self->random));
    return (int)fmin(most, round(amount));
}

/* Adds or removes nodes, cluster after cluster from a random one, until the size is met. */
static void settle(search *self, ft_placement *placement, int surplus)
{
    size_t first = draw(self, self->clusters);
    /* The first round keeps to the clusters that are in use. */
    for (size_t i = 0; surplus != 0 && i < 2 * self->clusters; i++) {
        size_t cluster = (first + i) % self->clusters;
        int *nodes = &placement->split[cluster];
        if (*nodes > 0 || i >= self->clusters) {
            int change = FT_MAX(FT_MIN(surplus, *nodes), *nodes - self->usable[cluster]);
            *nodes -= change;
            surplus -= change;
        }
    }
}

static void resize(search *self, ft_placement *placement, size_t size)
{
    int surplus = placement->size.nodes - self->request->sizes[size].nodes;
    placement->size = self->request->sizes[size];
    settle(self, placement, surplus);
}

static size_t draw_cluster_in_use(search *self, const ft_placement *placement)
{
    size_t cluster = draw(self, self->clusters);
    while (placement->split[cluster] == 0) {
        cluster = draw(self, self->clusters);
    }
    return cluster;
}

/* Moves nodes between clusters once or twice, as a step across a ridge may take two. */
static void move_nodes(search *self, ft_placement *placement)
{
    for (size_t moves = 1 + draw(self, 2); moves > 0; moves--) {
        size_t from = draw_cluster_in_use(self, placement);
        size_t to =
            draw(self, 2) ? draw(self, self->clusters) : draw_cluster_in_use(self, placement);
        int most = FT_MIN(placement->split[from], self->usable[to] - placement->split[to]);
        int amount = most > 0 ? draw_amount(self, most) : 0;
        placement->split[from] -= amount;
        placement->split[to] += amount;
    }
}

/* By the rule, any single cluster beats any split, so a split must not be given up for one. */
static void descend(search *self, ft_placement current, size_t size)
{
    evaluate(self, &current);
    size_t patience = IDLE_MOVES_PER_CLUSTER * self->clusters;
    for (size_t idle = 0; idle < patience && self->steps_left > 0; idle++) {
        ft_placement next = current;
        size_t next_size = size;
        if (self->size_count > 1 && draw(self, 4) == 0) {
            size_t step = (size_t)draw_amount(self, (int)self->size_count);
            next_size = draw(self, 2) ? FT_MIN(size + step, self->size_count - 1)
                                      : size - FT_MIN(step, size);
            resize(self, &next, next_size);
        } else {
            move_nodes(self, &next);
        }
        evaluate(self, &next);
        int order = next.clusters > 1 ? ft_place_compare(self->request, &next, &current) : 1;
        if (order <= 0 || current.clusters == 1) {
            idle = order < 0 ? 0 : idle;
            current = next;
            size = next_size;
        }
    }
    offer(self, &current);
}

static void wander(search *self)
{
    size_t restarts = MOST_RESTARTS_PER_CLUSTER * self->clusters;
    for (size_t i = 0; i < restarts && (i == 0 || self->steps_left > 0); i++) {
        size_t size = i == 0 ? 0 : draw(self, self->size_count);
        ft_placement start = {.size = self->request->sizes[size]};
        int placed = 0;
        /* Some starts spread the job thinly, which suits a mesh; the others fill few clusters. */
        for (size_t cluster = 0; i % 4 == 3 && cluster < self->clusters; cluster++) {
            start.split[cluster] =
                (int)((int64_t)start.size.nodes * self->usable[cluster] / self->usable_from[0]);
            placed += start.split[cluster];
        }
        settle(self, &start, placed - start.size.nodes);
        descend(self, start, size);
    }
}

/*
 * The fewest ordered pairs of nodes in different clusters that the rest can add. Each of them pairs
 * with each node that is placed, and among themselves least if they fill the largest clusters.
 */
static double least_new_pairs(const search *self, int placed, size_t next, int rest)
{
    int largest = self->most_usable_from[next];
    int left_over = rest % largest;
    double together = (double)(rest - left_over) * largest + (double)left_over * left_over;
    return (2.0 * placed + rest) * rest - together;
}

/* On a mesh, a cluster's exchange with the rest at best fills all of its links to them evenly. */
static double least_mesh_exchange_s(search *self, const ft_placement *partial, size_t next,
                                    int rest)
{
    double exchange_s = partial->exchange_s;
    for (size_t from = 0; from < next; from++) {
        double bytes_per_s = 0;
        for (size_t to = next; partial->split[from] > 0 && to < self->clusters; to++) {
            const ft_link *link = &self->request->sites->links[from][to];
            bytes_per_s += link->line ? link->bandwidth_bytes_per_s : INFINITY;
            self->steps_left--;
        }
        double bytes = partial->size.pair_bytes * partial->split[from] * rest;
        exchange_s = bytes > 0 ? fmax(exchange_s, bytes / bytes_per_s) : exchange_s;
    }
    return exchange_s;
}

/* Whether some way to put the rest of the nodes on the clusters from `next` on might rank. */
static bool is_promising(search *self, ft_placement *partial, size_t next, int rest)
{
    if (self->result->count <= self->proving) {
        return true;
    }
    evaluate(self, partial);
    double bytes =
        partial->size.pair_bytes * least_new_pairs(self, partial->size.nodes - rest, next, rest);
    partial->time_s += self->request->sites->topology == FT_TOPOLOGY_SHARED
                           ? bytes * self->least_s_per_byte
                           : least_mesh_exchange_s(self, partial, next, rest) - partial->exchange_s;
    partial->cost += bytes * self->least_price_per_byte +
                     partial->size.run_s * rest * self->least_price_from[next];
    partial->mode = FT_PLACE_COALLOCATE;
    return ft_place_compare(self->request, partial, &self->result->ranked[self->proving]) < 0;
}

/* Shares `rest` nodes among the clusters from this one on. Returns false if steps ran out. */
static bool branch(search *self, ft_placement *placement, size_t cluster, int rest)
{
    if (rest == 0) {
        evaluate(self, placement);
        offer(self, placement);
        return true;
    }
    int least = (int)FT_MAX(rest - self->usable_from[cluster + 1], 0);
    int most = FT_MIN(FT_MIN(rest, self->usable[cluster]), placement->size.nodes - 1);
    bool finished = true;
    for (int nodes = most; nodes >= least && finished; nodes--) {
        placement->split[cluster] = nodes;
        finished = --self->steps_left > 0;
        if (finished &&
            (nodes == rest || is_promising(self, placement, cluster + 1, rest - nodes))) {
            finished = branch(self, placement, cluster + 1, rest - nodes);
        }
    }
    placement->split[cluster] = 0;
    return finished;
}

static bool prove(search *self, size_t rank, double steps)
{
    self->proving = rank;
    self->steps_left = steps;
    for (size_t i = 0; i < self->size_count; i++) {
        ft_placement placement = {.size = self->request->sizes[i]};
        if (is_promising(self, &placement, 0, placement.size.nodes) &&
            !branch(self, &placement, 0, placement.size.nodes)) {
            return false;
        }
    }
    return true;
}

static void survey(search *self)
{
    const ft_place_request *request = self->request;
    const ft_sites *sites = request->sites;
    self->least_price_from[self->clusters] = INFINITY;
    for (size_t i = self->clusters; i-- > 0;) {
        self->usable[i] = ft_place_usable_nodes(request, i);
        self->usable_from[i] = self->usable_from[i + 1] + self->usable[i];
        self->most_usable_from[i] = FT_MAX(self->most_usable_from[i + 1], self->usable[i]);
        self->least_price_from[i] = fmin(self->least_price_from[i + 1],
                                         self->usable[i] > 0 ? sites->clusters[i].price : INFINITY);
        for (size_t k = 0; k < self->clusters; k++) {
            const ft_link *link = &sites->links[i][k];
            double s_per_byte = link->line ? 1 / link->bandwidth_bytes_per_s : 0;
            if (k != i) {
                self->least_s_per_byte = fmin(self->least_s_per_byte, s_per_byte);
                self->least_price_per_byte =
                    fmin(self->least_price_per_byte, s_per_byte * link->price);
            }
        }
    }
    while (self->size_count < request->size_count &&
           request->sizes[self->size_count].nodes <= self->usable_from[0]) {
        self->size_count++;
    }
}

int ft_place_search(const ft_place_request *request, double effort, ft_place_result *result,
                    ft_error *error)
{
    *result = (ft_place_result){.exact = true, .least_cost = NAN};
    search self = {request, request->sites->count, .least_s_per_byte = INFINITY,
                   .least_price_per_byte = INFINITY, .result = result};
    survey(&self);
    try_single_clusters(&self);
    if (self.size_count > 0 && self.clusters > 1) {
        self.steps_left = WANDERING_STEPS * effort;
        wander(&self);
        result->exact = prove(&self, 0, PROVING_STEPS * effort);
        prove(&self, FT_PLACE_MOST_RANKED - 1, RUNNER_UP_STEPS * effort);
    }
    if (result->count > 0 && ft_place_check(request->sites, &result->ranked[0], error) != 0) {
        return -1;
    }
    while (result->count > 0) {
        const ft_placement *last = &result->ranked[result->count - 1];
        if (last->missing_links == 0 && ft_place_is_affordable(request, last)) {
            break;
        }
        result->least_cost = --result->count == 0 ? last->cost : NAN;
    }
    return 0;
}
