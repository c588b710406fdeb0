/* A computation fragment from its arrival on a rank to its end: waiting, ready or running. */
#ifndef FRAGTUNE_RUNTIME_CORE_PENDING_H
#define FRAGTUNE_RUNTIME_CORE_PENDING_H

#include "runtime/core/group.h"
#include "runtime/core/records.h"
#include "runtime/core/store.h"

/* Ready fragments of the default priority run lane by lane. */
typedef enum {
    FT_LANE_MOVED,  /* cannot move again, so they go before those that still can */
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
    float cost_hint;
    float previous_s;
    float donor_weight_s; /* 0 unless it has moved with a weight that was more than a guess */
    int32_t donor;        /* FT_NO_RANK unless it has moved */
    int32_t priority;
    uint32_t input_count;
    uint32_t output_count;
    uint32_t argument_bytes;
    uint32_t inputs_found; /* the inputs before this one are present */
    uint8_t lane;
    bool pinned;
    bool is_batch;
    bool visited; /* by a diagnosis */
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

static inline int ft_spawning_rank(uint64_t fragment_id)
{
    return (int)(fragment_id % FT_CORE_MAX_RANKS);
}

/* Fails the phase if not. */
bool ft_key_is_valid(ft_core *core, const ft_key *key);

/* The datum has become present: its waiters go on to their next missing input, or are ready. */
void ft_pending_wake(ft_core *core, ft_datum *datum);

/* Sends a fragment that is no longer among the ready ones to `rank`, with the inputs that it lacks
 * there, and frees it here. */
void ft_pending_migrate(ft_core *core, ft_pending *fragment, int rank, double weight_s);

void ft_pending_receive(ft_core *core, const ft_record *record);

void ft_pending_free(ft_core *core, ft_pending *fragment);

/* Visits the waiting fragments, or all. The visitor may free the one that it is given. */
typedef void (*ft_pending_visitor)(ft_core *core, ft_pending *fragment, void *context);
void ft_pending_visit_waiting(ft_core *core, ft_pending_visitor visit, void *context);
void ft_pending_visit_all(ft_core *core, ft_pending_visitor visit, void *context);

/* For wording a failure: the group of a fragment here that reads, or writes, the datum; or 0. */
uint32_t ft_pending_group_using(ft_core *core, const ft_datum *datum, bool writes);

#endif
