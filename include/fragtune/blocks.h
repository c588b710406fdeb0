/*
 * Blocks: pieces of a simulation's own state, which fragtune moves between ranks when that pays.
 * Link with -lfragtune.
 *
 * A block has an id, lives on one rank, is updated in place, and stays where it was last moved. The
 * program keeps its time loop and its own MPI calls:
 *
 *     for (int step = 0; step < steps; step++) {
 *         fragtune_blocks_each(blocks, "push", push, NULL);    // push calls fragtune_blocks_send
 *         fragtune_blocks_exchange(blocks, take_particles, NULL);
 *         fragtune_blocks_balance(blocks);
 *     }
 *
 * Errors. Zero is success; otherwise see fragtune_status and fragtune_last_error(). A failure of a
 * local call also fails the set's next collective call, which gives every rank the same status and
 * message. So checking the collective calls is enough. A failed collective call drops the messages
 * that were not delivered. It leaves every block where it was, and the set can be used again.
 *
 * Threads. A set belongs to one thread at a time, and all callbacks run on that thread. They may
 * call MPI, but must not throw or jump out. Kernels and receivers may make any local call but
 * `each`; the callbacks of a fragtune_block_type may only look blocks up.
 */
#ifndef FRAGTUNE_BLOCKS_H
#define FRAGTUNE_BLOCKS_H

#include <fragtune/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct fragtune_blocks fragtune_blocks;

/* How a block travels. `bytes` is aligned to 16 and valid only during the call. */
typedef struct fragtune_block_type {
    /* How many bytes `pack` would write now. */
    size_t (*size)(const void *block, void *context);
    /* Must leave the block usable: it is destroyed only once its copy exists on the other rank. */
    void (*pack)(const void *block, void *bytes, void *context);
    /* Returns a new block, or NULL to fail the balance. */
    void *(*unpack)(int64_t id, const void *bytes, size_t size, void *context);
    /* May be NULL if there is nothing to free. */
    void (*destroy)(void *block, void *context);
    void *context;
    uint64_t reserved[11];
} fragtune_block_type;

/* Each returns zero, or anything else to fail. A message's `bytes` are aligned to 16 and valid only
 * during the call. */
typedef int (*fragtune_block_kernel)(int64_t id, void *block, void *context);
typedef int (*fragtune_block_receiver)(int64_t id, void *block, int64_t from, const void *bytes,
                                       size_t size, void *context);

/* ---- Collective calls ----------------------------------------------------------------------- */

/* Makes an empty set on the runtime's ranks, with its settings. All ranks pass the same name. It
 * fails on every rank or on none, and then sets *blocks to NULL. */
int fragtune_blocks_create(fragtune_runtime *runtime, const char *name,
                           const fragtune_block_type *type, fragtune_blocks **blocks);

/*
 * Delivers all that was sent: to each block by rising sender id, and then in the order of sending.
 * So a result never depends on where the blocks are. What a receiver sends waits for the next
 * exchange. `receiver` may be NULL on a rank that gets no message.
 */
int fragtune_blocks_exchange(fragtune_blocks *blocks, fragtune_block_receiver receiver,
                             void *context);

/* Ends a step; call it in every step. It moves blocks if the gain over the coming steps exceeds the
 * cost of moving, so pointers to blocks do not outlive it. Messages that wait still arrive. */
int fragtune_blocks_balance(fragtune_blocks *blocks);

/* Tells the other ranks of added and removed blocks and finds the owners of new neighbours, as the
 * two calls above also do, and nothing else. */
int fragtune_blocks_publish(fragtune_blocks *blocks);

/* Destroys the set and its blocks, even if it returns an error. Call it before MPI_Finalize. NULL
 * is ignored. */
int fragtune_blocks_destroy(fragtune_blocks *blocks);

/* As fragtune_failure_details(), after a collective call has failed. Every callback but `destroy`
 * may fail through fragtune_fail(). */
const void *fragtune_blocks_failure_details(const fragtune_blocks *blocks, size_t *size);

/* ---- Local calls ---------------------------------------------------------------------------- */

/*
 * Gives the set a block, which may not be NULL; if this fails, the block is still the caller's. Ids
 * are any distinct integers. If two ranks hold the same id, collective calls fail until one of them
 * removes its block.
 */
int fragtune_blocks_add(fragtune_blocks *blocks, int64_t id, void *block);

/* Destroys a block of this rank; in a kernel or a receiver, once that has returned. */
int fragtune_blocks_remove(fragtune_blocks *blocks, int64_t id);

/*
 * Runs `kernel` once on every block of this rank, by rising id, and stops at the first failure.
 * Blocks that it adds are left for the next call. The times of a step's kernels and receivers are
 * the blocks' weights, and `name` is their group in profiles.
 */
int fragtune_blocks_each(fragtune_blocks *blocks, const char *name, fragtune_block_kernel kernel,
                         void *context);

/* Copies a message for the next exchange. `from` is a block of this rank, or one that it has
 * removed since the last collective call. `to` may be anywhere, and must exist by the exchange. */
int fragtune_blocks_send(fragtune_blocks *blocks, int64_t from, int64_t to, const void *bytes,
                         size_t size);

/* The block with this id if this rank has it, or else NULL. */
void *fragtune_blocks_find(fragtune_blocks *blocks, int64_t id);

/* This rank's blocks by rising id, for work that should not count as their weight. `at` gives NULL
 * past the end; `id` may be NULL. */
size_t fragtune_blocks_count(const fragtune_blocks *blocks);
void *fragtune_blocks_at(fragtune_blocks *blocks, size_t index, int64_t *id);

/*
 * Limits the sum of the sizes of this rank's blocks; 0, the default, is no limit. The balancer
 * sends the rank nothing that would exceed it, and takes blocks away if they outgrow it and another
 * rank has room. Blocks on their way also take room once more, in packed form, on both ranks.
 */
int fragtune_blocks_limit_memory(fragtune_blocks *blocks, size_t bytes);

/* ---- Local calls for a program with a halo exchange of its own ------------------------------ */

/*
 * The rank, in the runtime's communicator, that had the block at the last collective call. Every
 * rank knows the owners of its blocks' neighbours, and all owners in a set that has never had more
 * than FRAGTUNE_BLOCKS_ALL_KNOWN blocks. For any other id this gives FRAGTUNE_ERROR_NO_BLOCK and
 * rank -1, which fails no later call.
 */
int fragtune_blocks_owner(fragtune_blocks *blocks, int64_t id, int *rank);

#define FRAGTUNE_BLOCKS_ALL_KNOWN 32768

/*
 * Names `to` as a neighbour to which this rank's block `from` sends about `bytes` in each step. The
 * balancer keeps neighbours together. The link moves with the block, and holds until it is named
 * again or unlinked. Messages through fragtune_blocks_send() need no link.
 */
int fragtune_blocks_link(fragtune_blocks *blocks, int64_t from, int64_t to, size_t bytes);
int fragtune_blocks_unlink(fragtune_blocks *blocks, int64_t from, int64_t to);

/* Gives a block of this rank a weight in place of its measured time, in any unit that all blocks
 * share, such as particles. It holds until the next one; a negative weight goes back to times.
 * A rank whose kernels take longer for each unit counts as slow, and gets less. */
int fragtune_blocks_weigh(fragtune_blocks *blocks, int64_t id, double weight);

/* A number, the same on all ranks, that rises in each collective call in which a block came, went
 * or moved. Ask for the owners again when it has. */
uint64_t fragtune_blocks_epoch(const fragtune_blocks *blocks);

#ifdef __cplusplus
}
#endif

#endif
