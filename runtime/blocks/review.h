/* The coordinator's part in balancing blocks: it plans on the ranks' reports and decides whether
 * the plan pays. From review to review it learns what moves cost and how fast each rank is. */
#ifndef FRAGTUNE_RUNTIME_BLOCKS_REVIEW_H
#define FRAGTUNE_RUNTIME_BLOCKS_REVIEW_H

#include "runtime/blocks/partition.h"
#include "runtime/blocks/survey.h"
#include "runtime/blocks/trigger.h"

enum {
    FT_MOST_SLOWNESS = 8
};

typedef struct {
    int64_t id;
    int32_t from;
    int32_t to;
    float slowdown; /* its time on `to` over that on `from` */
    float weight_s;
} ft_block_order;

typedef struct {
    ft_problem_rank *ranks; /* the caller sets their hosts and memory limits */
    int32_t rank_count;
    uint32_t host_count;
    double bandwidth_bytes_per_s;
    /* A move costs the first, plus the second for each byte that the busiest host sends or gets. */
    double move_s;
    double move_s_per_byte;

    /* Of the latest review. */
    FT_ARRAY(ft_block_order) orders;
    ft_partition_score before;
    double busiest_bytes;
} ft_reviewer;

/* All ranks start on one host. Returns -1 when out of memory; free it even then. */
int ft_reviewer_create(ft_reviewer *reviewer, int32_t rank_count, double latency_s,
                       double bandwidth_bytes_per_s);
void ft_reviewer_free(ft_reviewer *reviewer);

/* Links the survey, and sets the orders and the verdict. Returns -1 when out of memory. */
int ft_review(ft_reviewer *reviewer, ft_block_survey *survey, const ft_settings *settings,
              const ft_trigger *trigger, ft_review_verdict *verdict);

/* How long it took to carry out the latest orders. */
void ft_reviewer_learn_cost(ft_reviewer *reviewer, double elapsed_s);

#endif
