/*
 * Three ways to turn an order of jobs into a plan, for tile's search. Each sets the items' starts,
 * and returns the overflow: the area that lies past the lower bound. Unlike the makespan, that
 * changes with nearly every change of the order, which gives the search a slope to follow.
 */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_TILE_PACK_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_TILE_PACK_H

#include "tuner/batch/schedule/capacity.h"
#include "tuner/batch/schedule/tile_problem.h"

typedef struct ft_tile_item {
    size_t job;
    ft_slot slot;
} ft_tile_item;

/* Working memory for all three. */
typedef struct ft_packer {
    const ft_tiling *tiling;
    uint64_t work; /* steps taken so far, each of a few nanoseconds */
    ft_capacity capacity;
    struct ft_snug_job *waiting;
    struct ft_snug_job *running;
    struct ft_snug_tallies *tallies;
} ft_packer;

/* A packing gives up, leaving the starts undefined, once its overflow exceeds `most_overflow`. */
typedef double ft_pack(ft_packer *packer, ft_tile_item *items, double most_overflow);

/*
 * Goes forward in time and fills each hole with the job that fits it best; the order breaks ties.
 * It finds plans without waste where there are any. All jobs must be submitted at once.
 */
ft_pack ft_pack_snugly;

/* Gives each job in turn its earliest start. Some order always yields an optimal plan. */
ft_pack ft_pack_in_order;

/*
 * Packs in order, and then again from the last end back, which squeezes gaps out and cannot
 * lengthen the plan. It leaves the items so sorted for the next call. All jobs must be submitted at
 * once.
 */
ft_pack ft_pack_both_ways;

/* Returns -1 when out of memory. Free the packer even then. */
int ft_packer_create(ft_packer *packer, const ft_tiling *tiling);
void ft_packer_free(ft_packer *packer);

#endif
