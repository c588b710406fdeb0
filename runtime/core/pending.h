/* A computation fragment from its arrival on a rank to its end: waiting, ready or running. */
#ifndef FRAGTUNE_RUNTIME_CORE_PENDING_H
#define FRAGTUNE_RUNTIME_CORE_PENDING_H

#include "runtime/core/group.h"

#include "runtime/core/store.h"

/* A fragment that has moved this often stays where it is, so none can bounce for ever. */
enum {
    FT_MOST_MOVES = 4
};

/* Ready fragments of the default priority run lane by lane. */
typedef enum {
    FT_LANE_MOVED,  /* their donors count on them being run next */
    FT_LANE_FRESH,  /* made ready by a fragment here; newest first, which keeps memory low */
    FT_LANE_PINNED, /* the rest of those that cannot move */
    FT_LANE_PLAIN,
    FT_LANE_COUNT,
    FT_LANE_HEAP = FT_LANE_COUNT, /* those with a priority, or a weight of their own */
} ft_ready_queue;

typedef struct {
    ft_datum *datum;
    uint32_t reads;
    bool keep;
} ft_pending_output;

/* One allocation: this, an ft_batch if it is one, the outputs, the inputs, the arguments. */
typedef struct ft_pending {
    union {
        struct ft_pending *next; /* in its lane, or among a datum's waiters */
        int64_t heap_order;
    };
    union {
        struct ft_pending *previous;
        size_t heap_index;
    };
    struct ft_pending *next_in_bin;
    struct ft_pending *previous_in_bin;
    struct ft_bin *bin;
    ft_kernel_group *group;
    uint64_t id;
    uint64_t recurrence;
    double bound; /* if it is cancellable */
    float cost_hint;
    float previous_s;
    float queued_bytes;   /* while it is ready: its share of counted inputs from other ranks */
    float donor_weight_s; /* 0 unless it has moved with a weight that was more than a guess */
    int32_t owner;        /* the rank where it would have run with no balancer */
    int32_t priority;
    uint32_t input_count;
    uint32_t output_count;
    uint32_t argument_bytes;
    uint32_t inputs_found; /* the inputs before this one are present */
    uint8_t lane;
    uint8_t moves;
    bool pinned;
    bool was_held : 1;
    bool cancellable : 1;
    bool is_batch : 1;
    bool visited : 1; /* by a diagnosis */
} ft_pending;

static inline ft_batch *ft_pending_batch(const ft_pending *fragment)
{
    return (ft_batch *)(fragment + 1);
}

static inline ft_pending_output *ft_pending_outputs(const ft_pending *fragment)
{
    return (ft_pending_output *)(ft_pending_batch(fragment) + fragment->is_batch);
}

static inline ft_datum **ft_pending_inputs(const ft_pending *fragment)
{
    return (ft_datum **)(ft_pending_outputs(fragment) + fragment->output_count);
}

static inline void *ft_pending_arguments(const ft_pending *fragment)
{
    return (void *)(ft_pending_inputs(fragment) + fragment->input_count);
}

static inline ft_traits ft_pending_traits(const ft_pending *fragment)
{
    return (ft_traits){fragment->is_batch ? (double)ft_pending_batch(fragment)->item_count : 0,
                       fragment->cost_hint, fragment->previous_s};
}

/* Batches from another rank say nothing of how heavy this rank's own have turned. */
static inline ft_surge *ft_pending_surge(const ft_pending *fragment)
{
    return &fragment->group->surges[fragment->moves > 0];
}

static inline int ft_spawning_rank(uint64_t fragment_id)
{
    return (int)(fragment_id % FT_CORE_MAX_RANKS);
}

static inline bool ft_pending_uses(const ft_pending *fragment, const ft_datum *datum, bool writes)
{
    for (size_t i = 0; i < (writes ? fragment->output_count : fragment->input_count); i++) {
        if (datum ==
            (writes ? ft_pending_outputs(fragment)[i].datum : ft_pending_inputs(fragment)[i])) {
            return true;
        }
    }
    return false;
}

#endif
