#include "runtime/blocks/review.h"

#include <math.h>

static const double TOLERANCE = 0.01;
/* Weights are not known well enough to move for less than this share of a step. */
static const double LEAST_GAIN_SHARE = 0.02;
/* Until a move has been measured: packing and unpacking, into memory that is still to be mapped. */
static const double COPY_BYTES_PER_S = 2e9;

int ft_reviewer_create(ft_reviewer *reviewer, int32_t rank_count, double latency_s,
                       double bandwidth_bytes_per_s)
{
    const double collective_steps = 6;
    double bandwidth = bandwidth_bytes_per_s > 0 ? bandwidth_bytes_per_s : COPY_BYTES_PER_S;
    *reviewer = (ft_reviewer){.ranks = calloc((size_t)rank_count, sizeof(ft_problem_rank)),
                              .rank_count = rank_count,
                              .host_count = 1,
                              .bandwidth_bytes_per_s = bandwidth,
                              .move_s = collective_steps * (1 + log2(rank_count)) * latency_s,
                              .move_s_per_byte = 1 / bandwidth + 1 / COPY_BYTES_PER_S};
    for (int32_t rank = 0; reviewer->ranks && rank < rank_count; rank++) {
        reviewer->ranks[rank].slowness = 1;
    }
    return reviewer->ranks ? 0 : -1;
}

void ft_reviewer_free(ft_reviewer *reviewer)
{
    free(reviewer->ranks);
    ft_array_free(&reviewer->orders);
    reviewer->ranks = NULL;
}

typedef struct {
    double expected_s;
    double seen_s;
} evidence;

/* 1 unless enough blocks agree on a large enough difference. */
static double ratio_of(evidence sum, double mean_s)
{
    double ratio = sum.expected_s > 0.02 * mean_s ? sum.seen_s / sum.expected_s : 1;
    return ratio > 1.15 || ratio < 1 / 1.15 ? ratio : 1;
}

/* A block that takes longer after its move shows a slow receiver or a fast donor, half of each. */
static int learn_speeds(ft_reviewer *reviewer, const ft_block_survey *survey)
{
    evidence(*sums)[2] = calloc((size_t)reviewer->rank_count, sizeof *sums);
    if (!sums) {
        return -1;
    }
    double mean_s = 0;
    for (size_t i = 0; i < survey->reports.count; i++) {
        const ft_block_report *report = &survey->reports.items[i];
        const int32_t ends[] = {report->surprise.from, report->rank};
        mean_s += (double)report->weight_s / reviewer->rank_count;
        for (int end = 0; report->surprise.expected > 0 && end < 2; end++) {
            sums[ends[end]][end].expected_s += report->surprise.expected;
            sums[ends[end]][end].seen_s += report->surprise.seen;
        }
    }
    for (int32_t rank = 0; rank < reviewer->rank_count; rank++) {
        double *slowness = &reviewer->ranks[rank].slowness;
        *slowness *= sqrt(ratio_of(sums[rank][1], mean_s) / ratio_of(sums[rank][0], mean_s));
        *slowness = fmin(fmax(*slowness, 1.0 / FT_MOST_SLOWNESS), FT_MOST_SLOWNESS);
    }
    free(sums);
    return 0;
}

static int list_orders(ft_reviewer *reviewer, const ft_block_survey *survey, const int32_t *owners)
{
    const ft_problem_rank *ranks = reviewer->ranks;
    double(*host_bytes)[2] = calloc(reviewer->host_count, sizeof *host_bytes);
    int status = host_bytes ? 0 : -1;
    reviewer->busiest_bytes = 0;
    for (size_t i = 0; status == 0 && i < survey->reports.count; i++) {
        const ft_problem_block *block = &survey->blocks[i];
        if (owners[i] == block->rank) {
            continue;
        }
        const ft_problem_rank *from = &ranks[block->rank];
        const ft_problem_rank *to = &ranks[owners[i]];
        status = ft_array_push(&reviewer->orders,
                               (ft_block_order){survey->ids[i], block->rank, owners[i],
                                                (float)(to->slowness / from->slowness),
                                                (float)(block->work_s * from->slowness)});
        double sent_bytes = host_bytes[from->host][0] += block->bytes;
        double received_bytes = host_bytes[to->host][1] += block->bytes;
        reviewer->busiest_bytes = fmax(reviewer->busiest_bytes, fmax(sent_bytes, received_bytes));
    }
    free(host_bytes);
    return status;
}

static ft_review_verdict judge(const ft_reviewer *reviewer, const ft_problem *problem,
                               const ft_partition *plan, double horizon)
{
    const ft_partition_score *before = &plan->before;
    const ft_partition_score *after = &plan->after;
    double gain_s = before->longest_s - after->longest_s +
                    (before->cut_bytes - after->cut_bytes) * problem->traffic_s_per_byte;
    double cost_s = reviewer->move_s + reviewer->busiest_bytes * reviewer->move_s_per_byte;
    bool frees_memory = after->excess_bytes < before->excess_bytes;
    bool helps = frees_memory || gain_s > LEAST_GAIN_SHARE * before->longest_s;
    const ft_partition_score *best = helps ? after : before;
    ft_review_verdict verdict = {
        .reason = FT_REASON_NO_GAIN,
        .residue =
            best->total_s > 0 ? best->longest_s * problem->rank_count / best->total_s - 1 : 0,
        .move_s = helps ? cost_s : 0};
    if (frees_memory || (helps && gain_s * horizon > cost_s)) {
        verdict.reason = FT_REASON_MOVED;
        verdict.move_count = after->move_count;
    } else if (!helps) {
        verdict.reason = plan->stop;
    }
    return verdict;
}

int ft_review(ft_reviewer *reviewer, ft_block_survey *survey, const ft_settings *settings,
              const ft_trigger *trigger, ft_review_verdict *verdict)
{
    reviewer->orders.count = 0;
    if (learn_speeds(reviewer, survey) != 0 || ft_block_survey_link(survey) != 0) {
        return -1;
    }
    for (size_t i = 0; i < survey->reports.count; i++) {
        survey->blocks[i].work_s /= reviewer->ranks[survey->blocks[i].rank].slowness;
    }
    double horizon = ft_trigger_horizon(trigger);
    const ft_problem problem = {
        .blocks = survey->blocks,
        .block_count = (uint32_t)survey->reports.count,
        .first_edge = survey->first_edge,
        .edges = survey->edges,
        .ranks = reviewer->ranks,
        .rank_count = reviewer->rank_count,
        .host_count = reviewer->host_count,
        .ratio = ft_settings_in_force(settings).ratio,
        .tolerance = TOLERANCE,
        .traffic_s_per_byte = 1 / (reviewer->bandwidth_bytes_per_s * reviewer->host_count),
        .move_s_per_byte =
            reviewer->move_s_per_byte / reviewer->host_count / ft_trigger_plan_life(trigger),
    };
    ft_partition plan;
    int status =
        ft_partition_make(&problem, &plan) == 0 ? list_orders(reviewer, survey, plan.owners) : -1;
    if (status == 0) {
        reviewer->before = plan.before;
        *verdict = judge(reviewer, &problem, &plan, horizon);
    }
    reviewer->orders.count = status == 0 ? verdict->move_count : 0;
    ft_partition_free(&plan);
    return status;
}

void ft_reviewer_learn_cost(ft_reviewer *reviewer, double elapsed_s)
{
    /* The larger part of the estimate takes the blame. */
    double bytes_s = reviewer->busiest_bytes * reviewer->move_s_per_byte;
    if (bytes_s > reviewer->move_s && bytes_s > elapsed_s / 10) {
        double factor = fmax(elapsed_s - reviewer->move_s, elapsed_s / 2) / bytes_s;
        reviewer->move_s_per_byte *= (1 + fmin(factor, 5)) / 2;
    } else {
        reviewer->move_s = (reviewer->move_s + fmax(elapsed_s - bytes_s, elapsed_s / 2)) / 2;
    }
}
