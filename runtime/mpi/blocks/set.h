/* The inside of a fragtune_blocks, shared by the files of this folder. A set has its own
 * communicator and copies of what it needs of the runtime, so it takes no lock. Rank 0 coordinates.
 */
#ifndef FT_RUNTIME_MPI_BLOCKS_SET_H
#define FT_RUNTIME_MPI_BLOCKS_SET_H

#include <fragtune/blocks.h>
#include <inttypes.h>

#include "runtime/blocks/post.h"
#include "runtime/blocks/review.h"
#include "runtime/blocks/table.h"
#include "runtime/mpi/errors.h"

/* A message in a parcel; its bytes follow. */
typedef struct {
    int64_t to;
    int64_t from;
    uint64_t order; /* of sending, even if the sender moves in between; 0 once it is forwarded */
    uint64_t size_bytes;
} ft_block_message;

/* The message at `*cursor`, which then passes its bytes too. */
static inline ft_block_message *ft_message_read(const ft_post_parcel *parcel, size_t *cursor)
{
    ft_block_message *message = ft_post_read(parcel, cursor, sizeof *message);
    ft_post_read(parcel, cursor, message->size_bytes);
    return message;
}

/* Messages between the same two blocks that were sent in a row, and lie in a row. */
typedef struct {
    int64_t to;
    int64_t from;
    const ft_block_message *first;
    size_t count;
} ft_block_delivery;

/* Where blocks are. GONE is the rank of one that does not exist. */
enum {
    FT_BLOCK_GONE = -1
};

typedef struct {
    int64_t id;
    int64_t rank;
} ft_block_owner;

typedef struct {
    ft_id_map known;  /* this rank's knowledge, which every change keeps right */
    bool knows_all;   /* what is not in it does not exist */
    bool has_changes; /* blocks were added or removed here since the last publishing */
    bool has_questions;
    ft_id_map removed; /* the value tells whether the others knew of it */
    uint64_t epoch;
    /* On the coordinator. */
    ft_id_map all;
    FT_ARRAY(ft_block_owner) news;
} ft_block_directory;

typedef enum {
    FT_IN_PROGRAM,
    FT_IN_KERNEL, /* or receiver */
    FT_IN_TYPE_CALLBACK
} ft_block_caller;

/* This rank's current step. */
typedef struct {
    int64_t start_ns;
    int64_t kernel_ns;
    int64_t exchange_ns; /* without the receivers */
    uint32_t number;
    uint32_t exchanges;
    int64_t unclaimed_ns;     /* in blocks that were removed, and left no heirs */
    uint64_t last_old_serial; /* later blocks are new in this step */
    /* Only for a recording; ft_event_block_step explains them. */
    int64_t load_ns;
    uint64_t sent_bytes;
    uint64_t moved_bytes;
    uint32_t block_count;
    uint32_t moved_count;
} ft_block_step;

struct fragtune_blocks {
    char name[FT_NAME_CAPACITY];
    uint32_t number; /* among the runtime's sets */
    fragtune_block_type type;
    ft_settings settings;
    ft_block_totals *totals;
    const ft_collector_hooks *collector; /* NULL when nothing records */

    ft_ranks ranks;

    MPI_Datatype unit_type;
    FT_ARRAY(MPI_Request) requests;
    uint64_t rounds;
    ft_block_call call; /* the collective call that is under way */
    const void *call_site;
    int64_t call_start_ns;

    int failure; /* the first status since the last collective call, with its message */
    ft_error failure_message;
    fragtune_bytes failure_details; /* of that failure */
    fragtune_bytes shared_details;  /* of the last collective call that failed */

    ft_block_table table;
    ft_block_directory directory;
    ft_block_caller caller;
    int64_t running_id;
    void *running_data;     /* of the block whose kernel runs */
    ft_block running_block; /* as it was when it removed itself */
    uint64_t serial_before_kernel;
    FT_ARRAY(int64_t) visits;

    ft_post outbox;
    ft_post inbox;
    FT_ARRAY(ft_block_delivery) deliveries;
    uint64_t exchange_round;
    uint64_t message_count; /* since the last exchange */

    ft_block_step step;
    size_t memory_limit_bytes;
    double seconds_per_weight; /* of the program's own weights, on this rank */
    double common_seconds_per_weight;
    ft_block_forecast price_factor; /* of this rank's measured price over the common one */
    ft_trigger trigger;
    ft_reason recorded_refusal;
    ft_reviewer reviewer; /* on the coordinator */

    bool is_broken; /* MPI has failed */
    bool has_removed_itself;
    bool has_strays; /* some messages may be in the wrong parcel */
    bool has_run_kernels;
};

/* Sets the thread's message, fails the next collective call with it, and yields `status`. */
#define ft_set_fail(set, status, ...)                                                    \
    (ft_error_set(ft_last_error(), __VA_ARGS__),                                         \
     ft_error_prefix(ft_last_error(), "%s, on rank %d", (set)->name, (set)->ranks.rank), \
     ft_set_keep_failure(set, status))

static inline int ft_set_keep_failure(fragtune_blocks *set, int status)
{
    if (set->failure == FRAGTUNE_OK) {
        set->failure = status;
        set->failure_message = *ft_last_error();
    }
    return status;
}

static inline int ft_set_fail_memory(fragtune_blocks *set, const char *what)
{
    return ft_set_fail(set, FRAGTUNE_ERROR_MEMORY, "out of memory for %s", what);
}

/* After a callback: fails the set if it has called fragtune_fail. Returns a status. */
static inline int ft_set_check_callback(fragtune_blocks *set, const char *name, int64_t id)
{
    const char *cause = ft_kernel_failure();
    if (!cause) {
        return FRAGTUNE_OK;
    }
    ft_set_fail(set, FRAGTUNE_ERROR_KERNEL, "%s failed for block %" PRId64 ": %s", name, id, cause);
    ft_keep_failure_details(&set->failure_details);
    return FRAGTUNE_ERROR_KERNEL;
}

/* The start of a public function: 0, or why it may not go on. `deepest` may still call it. */
static inline int ft_set_check(fragtune_blocks *set, const char *function, ft_block_caller deepest)
{
    if (!set) {
        return ft_report(FRAGTUNE_ERROR_USAGE,
                         "%s: the set is NULL; call fragtune_blocks_create first", function);
    }
    if (set->caller > deepest) {
        return ft_set_fail(set, FRAGTUNE_ERROR_USAGE, "%s may not be called by %s", function,
                           set->caller == FT_IN_KERNEL ? "a kernel or a receiver"
                                                       : "size, pack, unpack or destroy");
    }
    return FRAGTUNE_OK;
}

static inline void ft_set_destroy_data(fragtune_blocks *set, void *data)
{
    ft_block_caller caller = set->caller;
    set->caller = FT_IN_TYPE_CALLBACK;
    if (set->type.destroy) {
        set->type.destroy(data, set->type.context);
    }
    set->caller = caller;
}

static inline size_t ft_set_measure(fragtune_blocks *set, const ft_block *block)
{
    set->caller = FT_IN_TYPE_CALLBACK;
    size_t size_bytes = set->type.size(block->data, set->type.context);
    set->caller = FT_IN_PROGRAM;
    return ft_set_check_callback(set, "size", block->state.id) == FRAGTUNE_OK ? size_bytes : 0;
}

/* The block's expected time, so many steps from now. */
static inline double ft_set_expect_s(const fragtune_blocks *set, const ft_block *block,
                                     double steps)
{
    return ft_block_expect(&block->state.forecast, steps) *
           (block->state.weight < 0 ? 1 : set->seconds_per_weight);
}

#endif
