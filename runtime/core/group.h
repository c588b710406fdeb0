/* What one rank has learned of each group of fragments. Ranks do not pool this: each weighs its
 * fragments by its own speed, and starts from the donor's figure for a group that is new to it. */
#ifndef FRAGTUNE_RUNTIME_CORE_GROUP_H
#define FRAGTUNE_RUNTIME_CORE_GROUP_H

#include "common/array.h"
#include "common/id_map.h"
#include "runtime/balance/weights.h"
#include "runtime/core/context.h"

/* The seconds per item by which a map's batches have just been outrunning their weights: those
 * that have ended in this phase, and those that are running. */
typedef struct {
    double ended_item_s;
    double running_item_s;
} ft_surge;

typedef struct ft_kernel_group {
    uint32_t id;
    bool registered;
    bool spawns;     /* one of its fragments has */
    bool ran;        /* in this phase */
    bool ran_lately; /* since the groups were last tidied */
    ft_weights weights;
    const ft_rate *overall; /* of all groups, for a first guess */
    /* Until an estimator has learned: the seconds per unit that a running fragment has shown. */
    double least_rate[FT_ESTIMATOR_LIMIT];
    double output_bytes; /* a recent mean; negative until one has run */
    double put_bytes;    /* the same for what its kernel puts, from 0 */
    /* Nanoseconds by recurrence: of the last phase in which the group ran, and of this one. */
    ft_id_map previous_times;
    ft_id_map times;
    uint64_t batch_items;
    /* A map's seconds per item: in its latest batch, and the peak in this phase and the one before.
     * A peak must last for two batches in a row, since a single one may have been interrupted. */
    double latest_item_s;
    double peak_item_s;
    double previous_peak_item_s;
    ft_surge surges[2]; /* of its own batches, and of those that have moved here */

    struct ft_bin *bins; /* owned by ready.c */
    struct ft_kernel_group *next_ran;
} ft_kernel_group;

typedef struct {
    ft_context *context;
    FT_ARRAY(ft_kernel_group *) all;
    ft_id_map index_of;
    ft_kernel_group *last_used;
    ft_kernel_group *ran;
    uint32_t untidied_phases;
    ft_rate overall; /* over all groups' fragments */
} ft_kernel_groups;

/* Finds or adds the group. NULL, and the phase has failed, when out of memory. */
ft_kernel_group *ft_group_get(ft_kernel_groups *groups, uint32_t id);

/* What an estimator's rate is multiplied by: items, the hint, or the previous time. */
static inline double ft_traits_units(const ft_traits *traits, ft_estimator estimator)
{
    if (estimator == FT_ESTIMATOR_MEAN) {
        return traits->item_count > 0 ? traits->item_count : 1;
    }
    return estimator == FT_ESTIMATOR_HINT ? traits->cost_hint : traits->previous_s;
}

/* Whether the estimator has more than a guess to offer. */
static inline bool ft_group_knows(const ft_kernel_group *group, ft_estimator estimator)
{
    const ft_weights *weights = &group->weights;
    return estimator == FT_ESTIMATOR_PREVIOUS ||
           (estimator == FT_ESTIMATOR_HINT ? weights->per_hint : weights->per_item).units > 0;
}

/* The weight of `count` fragments that have `units` between them. Never 0 for one or more. */
double ft_group_weigh(const ft_kernel_group *group, ft_estimator estimator, double units,
                      double count);

/* Takes in a time measured on this rank. */
void ft_group_learn(ft_kernel_groups *groups, ft_kernel_group *group, const ft_traits *traits,
                    double duration_s);

/* Takes in a time measured on another rank, if the group has none of its own to go by. */
void ft_group_borrow(ft_kernel_group *group, const ft_traits *traits, double duration_s);

/* A recurring fragment's time: for the next phase, and from the previous one (0 if unknown). */
void ft_group_remember(ft_kernel_groups *groups, ft_kernel_group *group, uint64_t recurrence,
                       const ft_traits *traits, double duration_s);
double ft_group_recall(const ft_kernel_group *group, uint64_t recurrence);

/* As ft_core_batch_items. */
uint64_t ft_group_batch_items(ft_kernel_group *group, uint64_t item_count);

void ft_groups_end_phase(ft_kernel_groups *groups);
void ft_groups_free(ft_kernel_groups *groups);

#endif
