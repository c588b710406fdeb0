/* What a block will weigh in the coming steps, from its recent ones. It holds no pointer, and
 * travels with the block. Start from {0}. The unit is the caller's. */
#ifndef FRAGTUNE_RUNTIME_BLOCKS_FORECAST_H
#define FRAGTUNE_RUNTIME_BLOCKS_FORECAST_H

#include <stdbool.h>
#include <stdint.h>

enum {
    FT_BLOCK_HISTORY = 9
};

/* How a steady block's time differed from what was expected of it on a new rank. */
typedef struct {
    float expected; /* 0: there is nothing to tell */
    float seen;     /* 0: not yet */
    int32_t from;
} ft_block_surprise;

typedef struct {
    float history[FT_BLOCK_HISTORY]; /* the latest first */
    uint32_t steps;
    float level; /* in the latest step */
    float trend; /* per step */
    /* Work that comes only every few steps, such as building neighbour lists. */
    float spike;
    float spike_per_step;
    uint32_t spike_step;
    uint32_t spike_gap;
    uint32_t arrival_step;
    ft_block_surprise surprise;
} ft_block_forecast;

/* Adds a step. A measured weight may hold a lost time slice; one that `is_exact` is believed. */
void ft_block_observe(ft_block_forecast *forecast, double weight, bool is_exact);

double ft_block_expect(const ft_block_forecast *forecast, double steps_ahead);

/* The start for a block that replaces another, and would have had that weight in its last step. */
ft_block_forecast ft_block_inherit(const ft_block_forecast *replaced, double weight);

/* The block has moved to a rank on which it should take `slowdown` times as long. */
void ft_block_arrive(ft_block_forecast *forecast, int32_t from, double slowdown);

/* Gives a surprise once, when it is complete. */
ft_block_surprise ft_block_take_surprise(ft_block_forecast *forecast);

#endif
