#include "runtime/blocks/partition.h"

#include <math.h>

#include "common/array.h"
#include "runtime/blocks/bisect.h"
#include "runtime/blocks/level.h"

/* Traffic also costs what no model sees: latency, packing and cache. So however fast the link, a
 * plan that doubles the traffic has to win this share of a step. */
static const double LEAST_TRAFFIC_SHARE = 0.15;

enum {
    /* Up to this size there is time to try levelling alone too, which may move much less. */
    MOST_BLOCKS_FOR_TWO_PLANS = 4096,
    MOST_DISCOUNTS = 2
};

static double sum_cut_bytes(const ft_problem *problem, const int32_t *owners)
{
    double bytes = 0;
    for (uint32_t block = 0; problem->first_edge && block < problem->block_count; block++) {
        for (size_t i = problem->first_edge[block]; i < problem->first_edge[block + 1]; i++) {
            const ft_problem_edge *edge = &problem->edges[i];
            if (owners[edge->block] != owners[block]) {
                bytes +=
                    edge->bytes * ft_problem_distance(problem, owners[block], owners[edge->block]);
            }
        }
    }
    return bytes / 2;
}

static int score_of(const ft_problem *problem, const int32_t *owners, ft_partition_score *score)
{
    struct {
        double work_s;
        double bytes;
    } *sums = calloc((size_t)problem->rank_count, sizeof *sums);
    if (!sums) {
        return -1;
    }
    *score =
        (ft_partition_score){.shortest_s = INFINITY, .cut_bytes = sum_cut_bytes(problem, owners)};
    for (uint32_t i = 0; i < problem->block_count; i++) {
        const ft_problem_block *block = &problem->blocks[i];
        sums[owners[i]].work_s += block->work_s;
        sums[owners[i]].bytes += block->bytes;
        score->move_count += owners[i] != block->rank;
        score->moved_bytes += owners[i] != block->rank ? block->bytes : 0;
    }
    for (int32_t i = 0; i < problem->rank_count; i++) {
        const ft_problem_rank *rank = &problem->ranks[i];
        double load_s = rank->fixed_s + sums[i].work_s * rank->slowness;
        score->total_s += load_s;
        score->longest_rank = load_s > score->longest_s ? i : score->longest_rank;
        score->shortest_rank = load_s < score->shortest_s ? i : score->shortest_rank;
        score->longest_s = fmax(score->longest_s, load_s);
        score->shortest_s = fmin(score->shortest_s, load_s);
        if (rank->memory_bytes > 0) {
            score->excess_bytes += fmax(sums[i].bytes - rank->memory_bytes, 0);
        }
    }
    free(sums);
    return 0;
}

/* The load to get under: a little over an even share, or what no plan can go below. */
static double find_target_s(const ft_problem *problem)
{
    double work_s = 0;
    double speed = 0;
    double least_slowness = INFINITY;
    double floor_s = 0;
    for (int32_t i = 0; i < problem->rank_count; i++) {
        const ft_problem_rank *rank = &problem->ranks[i];
        work_s += rank->fixed_s / rank->slowness;
        speed += 1 / rank->slowness;
        least_slowness = fmin(least_slowness, rank->slowness);
        floor_s = fmax(floor_s, rank->fixed_s);
    }
    for (uint32_t i = 0; i < problem->block_count; i++) {
        work_s += problem->blocks[i].work_s;
        floor_s = FT_MAX(floor_s, problem->blocks[i].work_s * least_slowness);
    }
    return fmax(work_s / speed * (1 + problem->tolerance), floor_s);
}

static double price_traffic(const ft_problem *problem, const int32_t *owners, double target_s)
{
    /* An even partition cuts where the work is, and edges there may be far heavier than those that
     * are cut now. It cuts at least as many as in a chain. */
    double weighted_bytes = 0;
    double weighted_edges = 0;
    double cut_edges = 0;
    for (uint32_t block = 0; block < problem->block_count; block++) {
        double bytes = 0;
        for (size_t i = problem->first_edge[block]; i < problem->first_edge[block + 1]; i++) {
            bytes += problem->edges[i].bytes;
            if (owners[block] != owners[problem->edges[i].block]) {
                cut_edges +=
                    ft_problem_distance(problem, owners[block], owners[problem->edges[i].block]) /
                    2;
            }
        }
        double work_s = problem->blocks[block].work_s;
        weighted_bytes += work_s * bytes;
        weighted_edges +=
            work_s * (double)(problem->first_edge[block + 1] - problem->first_edge[block]);
    }
    double edge_bytes = weighted_edges > 0 ? weighted_bytes / weighted_edges : 0;
    double usual_bytes = edge_bytes * fmax(cut_edges, (problem->rank_count - 1) / 4.0);
    return fmax(problem->traffic_s_per_byte, LEAST_TRAFFIC_SHARE * target_s / fmax(usual_bytes, 1));
}

static bool is_better(const ft_problem *problem, const ft_partition_score *left,
                      const ft_partition_score *right)
{
    if (left->excess_bytes != right->excess_bytes) {
        return left->excess_bytes < right->excess_bytes;
    }
    return left->longest_s - right->longest_s +
               (left->cut_bytes - right->cut_bytes) * problem->traffic_s_per_byte +
               (left->moved_bytes - right->moved_bytes) * problem->move_s_per_byte <
           0;
}

static int32_t *present_owners(const ft_problem *problem)
{
    int32_t *owners = calloc((size_t)problem->block_count + 1, sizeof *owners);
    for (uint32_t i = 0; owners && i < problem->block_count; i++) {
        owners[i] = problem->blocks[i].rank;
    }
    return owners;
}

static int try_levelling_alone(const ft_problem *problem, double target_s, ft_partition *partition)
{
    int32_t *owners = present_owners(problem);
    ft_partition_score score;
    int status =
        owners && ft_level(problem, target_s, owners) == 0 ? score_of(problem, owners, &score) : -1;
    if (status == 0 && is_better(problem, &score, &partition->after)) {
        free(partition->owners);
        partition->owners = owners;
        partition->after = score;
    } else {
        free(owners);
    }
    return status;
}

static ft_reason explain(const ft_problem *problem, const ft_partition *partition)
{
    const ft_partition_score *after = &partition->after;
    if (!ft_loads_differ(after->longest_s, after->shortest_s, problem->ratio) ||
        after->longest_s <= after->total_s / problem->rank_count * (1 + problem->tolerance)) {
        return FT_REASON_RATIO;
    }
    ft_reason reason = FT_REASON_NOTHING_MOVABLE;
    for (uint32_t i = 0; i < problem->block_count; i++) {
        const ft_problem_block *block = &problem->blocks[i];
        if (partition->owners[i] != after->longest_rank || block->work_s <= 0) {
            continue;
        }
        double there_s =
            after->shortest_s + block->work_s * problem->ranks[after->shortest_rank].slowness;
        if (there_s < after->longest_s && block->work_s < block->bytes * problem->move_s_per_byte) {
            return FT_REASON_NO_GAIN;
        }
        reason = FT_REASON_NOTHING_FITS;
    }
    return reason;
}

static int plan(const ft_problem *problem, double target_s, ft_partition *partition)
{
    if ((problem->first_edge && ft_bisect(problem, target_s, partition->owners) != 0) ||
        ft_level(problem, target_s, partition->owners) != 0 ||
        score_of(problem, partition->owners, &partition->after) != 0) {
        return -1;
    }
    return problem->first_edge && problem->block_count <= MOST_BLOCKS_FOR_TWO_PLANS
               ? try_levelling_alone(problem, target_s, partition)
               : 0;
}

/* The price of traffic is a guess, which must not stand in the way of a large gain. */
static int plan_with_cheaper_traffic(ft_problem *priced, double real_price, double target_s,
                                     ft_partition *partition)
{
    int status = 0;
    for (int tries = 0;
         status == 0 && tries < MOST_DISCOUNTS && priced->traffic_s_per_byte > real_price &&
         partition->after.longest_s > (1 + LEAST_TRAFFIC_SHARE) * target_s;
         tries++) {
        priced->traffic_s_per_byte = fmax(priced->traffic_s_per_byte / 16, real_price);
        ft_partition other = {.owners = present_owners(priced), .before = partition->before};
        status = other.owners ? plan(priced, target_s, &other) : -1;
        if (status == 0 && other.after.longest_s <
                               partition->after.longest_s - LEAST_TRAFFIC_SHARE * target_s / 2) {
            ft_partition_free(partition);
            *partition = other;
        } else {
            ft_partition_free(&other);
        }
    }
    return status;
}

int ft_partition_make(const ft_problem *problem, ft_partition *partition)
{
    *partition = (ft_partition){.owners = present_owners(problem)};
    if (!partition->owners || score_of(problem, partition->owners, &partition->before) != 0) {
        return -1;
    }
    ft_problem priced = *problem;
    double target_s = find_target_s(problem);
    if (problem->first_edge && problem->first_edge[problem->block_count] > 0) {
        priced.traffic_s_per_byte = price_traffic(problem, partition->owners, target_s);
    } else {
        priced.first_edge = NULL;
    }
    if (plan(&priced, target_s, partition) != 0 ||
        plan_with_cheaper_traffic(&priced, problem->traffic_s_per_byte, target_s, partition) != 0) {
        return -1;
    }
    partition->stop = explain(problem, partition);
    return 0;
}

void ft_partition_free(ft_partition *partition)
{
    free(partition->owners);
    partition->owners = NULL;
}
