/* All blocks as the ranks report them for a review, and the planner's graph of them. */
#ifndef FRAGTUNE_RUNTIME_BLOCKS_SURVEY_H
#define FRAGTUNE_RUNTIME_BLOCKS_SURVEY_H

#include "common/array.h"
#include "runtime/blocks/forecast.h"
#include "runtime/blocks/problem.h"

typedef struct {
    int64_t id;
    float weight_s; /* on its rank */
    float bytes;
    int32_t rank;
    uint32_t link_count;
    ft_block_surprise surprise;
    uint32_t unused;
} ft_block_report;

typedef struct {
    int64_t to;   /* need not exist */
    double bytes; /* in each step */
} ft_link_report;

/* Start from {0}. */
typedef struct {
    FT_ARRAY(ft_block_report) reports; /* in any order, with distinct ids */
    FT_ARRAY(ft_link_report) links;    /* those of each report in turn */

    /* Set by ft_block_survey_link, by rising id. A block's work is still its weight. */
    int64_t *ids;
    ft_problem_block *blocks;
    size_t *first_edge;
    ft_problem_edge *edges;
} ft_block_survey;

/* Returns -1 when out of memory. */
int ft_block_survey_link(ft_block_survey *survey);

void ft_block_survey_free(ft_block_survey *survey);

#endif
