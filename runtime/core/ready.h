/* A rank's ready fragments, held in two ways at once: in the order in which they run, and in bins
 * of like fragments, from which the balancer reads the load and picks what to move. */
#ifndef FRAGTUNE_RUNTIME_CORE_READY_H
#define FRAGTUNE_RUNTIME_CORE_READY_H

#include "runtime/core/pending.h"

typedef enum {
    FT_MOBILITY_FIXED, /* pinned, or moved as often as it may */
    FT_MOBILITY_MOVED, /* may move on only while the rank's moved fragments are released */
    FT_MOBILITY_FREE,
} ft_mobility;

/* Fragments of one group that one estimator weighs, within a factor of 1.5 of each other. Weights
 * change with every fragment that ends, so a bin sums the units that they are computed from. */
typedef struct ft_bin {
    struct ft_bin *next_of_group;
    struct ft_bin *next_filled;
    struct ft_bin *previous_filled;
    ft_kernel_group *group;
    ft_pending *first; /* roughly in the order in which they would run */
    ft_pending *last;
    uint64_t count;
    double units;
    double items;   /* of a map's batches */
    uint64_t tried; /* the latest choice that looked at it */
    uint32_t size_class;
    ft_estimator estimator;
    ft_mobility mobility;
    bool movable; /* at present */
} ft_bin;

typedef struct {
    struct {
        ft_pending *first;
        ft_pending *last;
    } lanes[FT_LANE_COUNT];
    FT_ARRAY(ft_pending *) heap;
    int64_t arrivals;
    uint64_t choices; /* counts the searches for a fragment to give away */
    ft_bin *filled_bins;
    size_t count;
    size_t movable_count;
    size_t moved_count; /* of FT_MOBILITY_MOVED */
    bool is_released;
    double
        arrived_s; /* the donors' weights of the fragments that have come; its reader clears it */
} ft_ready;

typedef struct {
    double all_s;
    double movable_s;
    double moved_s; /* of FT_MOBILITY_MOVED */
} ft_ready_load;

/* False when out of memory. */
bool ft_ready_add(ft_ready *ready, ft_pending *fragment, bool is_fresh);

/* The fragment to run next, or NULL. It stays ready until it is removed. */
ft_pending *ft_ready_next(const ft_ready *ready);
void ft_ready_remove(ft_ready *ready, ft_pending *fragment);

/* Lets the fragments that have moved here move on, or holds them again. */
void ft_ready_release(ft_ready *ready, bool is_released);

/* Of a fragment that is or has been ready. */
double ft_pending_weight_s(const ft_pending *fragment);
/* The mean weight of a filled bin's fragments. */
double ft_bin_weight_s(const ft_bin *bin);
ft_ready_load ft_ready_weigh(const ft_ready *ready);

/* Whether its weight rests on no fragment that has ended. */
bool ft_weight_is_guess(const ft_pending *fragment);

/* Whether most of its weight is that of the heavy batches just before it, which may be the last. */
bool ft_weight_is_surge(const ft_pending *fragment);

/* By how many seconds per item a map's batch that takes this long exceeds its usual weight; 0 if
 * by little, and for any other fragment. */
double ft_surge_item_s(const ft_pending *fragment, double duration_s);

/* Frees the bins and forgets the fragments, which the caller has freed. */
void ft_ready_clear(ft_ready *ready, const ft_kernel_groups *groups);

#endif
