/*
 * Maps for the loops that fragtune_map() does not fit. Link with -lfragtune.
 *
 *     fragtune_map_items()     fragtune_map() with known costs or a progress report
 *     fragtune_map_range()     a kernel over a range of several arrays
 *     fragtune_map_varying()   items and results that differ in size
 *     fragtune_map_objects()   items that hold pointers, and are packed only if they move
 *
 * The rules of fragtune_map() hold for all of them. Each is collective, and is a phase. All ranks
 * pass the same name and the same shape of data, and each its own count. Kernels return zero, or
 * anything else to fail the map on every rank.
 */
#ifndef FRAGTUNE_MAP_H
#define FRAGTUNE_MAP_H

#include <fragtune/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct fragtune_loop {
    const char *name;
    size_t count;  /* of this rank's items */
    void *context; /* passed to every callback that runs on this rank */
    /* NULL, or what each item is expected to cost, in any unit that all ranks share. Costly items
     * then start first and move first, also in the first map. */
    const double *costs;
    /* NULL, or called on rank 0 with the item counts of all ranks: a few times a second, and when
     * the map has succeeded. Any thread of the runtime may call it, and calls on the runtime from
     * it give FRAGTUNE_ERROR_USAGE. Unless all ranks set it, a map shorter than a quarter of a
     * second reports nothing. */
    void (*progress)(uint64_t done, uint64_t total, void *context);
    uint64_t reserved[7];
} fragtune_loop;

int fragtune_map_items(fragtune_runtime *runtime, const fragtune_loop *loop,
                       fragtune_map_kernel kernel, const void *items, size_t item_size,
                       void *results, size_t result_size);

/* ---- A range of several arrays -------------------------------------------------------------- */

#define FRAGTUNE_MAX_ARRAYS 32

typedef enum fragtune_access {
    FRAGTUNE_IN = 1,   /* only read: it does not travel back */
    FRAGTUNE_OUT = 2,  /* written in full and not read first: it does not travel out */
    FRAGTUNE_INOUT = 3 /* updated in place */
} fragtune_access;

/* One element for each item. An array that is written may not overlap another. */
typedef struct fragtune_array {
    const void *data;
    size_t element_size;
    fragtune_access access;
} fragtune_array;

typedef struct fragtune_range {
    size_t first; /* the index of the first item, among those of `rank` */
    size_t count;
    int rank; /* that passed these items to the map */
    /* In the order given, each pointing at the range's first element: index them from 0. */
    void *arrays[FRAGTUNE_MAX_ARRAYS];
} fragtune_range;

typedef int (*fragtune_range_kernel)(const fragtune_range *range, void *context);

/* Calls `kernel` for ranges that cover each item once. The loop over a range is your own, so the
 * compiler can inline and vectorize it. A range that stays is not copied. */
int fragtune_map_range(fragtune_runtime *runtime, const fragtune_loop *loop,
                       fragtune_range_kernel kernel, const fragtune_array *arrays,
                       size_t array_count);

/* ---- Items and results of varying size ------------------------------------------------------ */

typedef struct fragtune_bytes {
    void *data;
    size_t size;
} fragtune_bytes;

/* `result` starts out empty. Give it memory from malloc(), which the map takes over even if the
 * kernel fails. An item that has moved is aligned to 16 bytes. */
typedef int (*fragtune_varying_kernel)(const void *item, size_t size, fragtune_bytes *result,
                                       void *context);

/* `items` and `results` are two arrays of loop->count entries. free() the data of each result.
 * After a failure there is none to free. */
int fragtune_map_varying(fragtune_runtime *runtime, const fragtune_loop *loop,
                         fragtune_varying_kernel kernel, const fragtune_bytes *items,
                         fragtune_bytes *results);

/* ---- Items that are packed only if they move ------------------------------------------------ */

/* Consecutive items of one rank. It is valid until the callback returns. */
typedef struct fragtune_batch fragtune_batch;

/* Handles the `count` items from index `first`. Returns zero, or anything else to fail the map. */
typedef int (*fragtune_batch_callback)(fragtune_batch *batch, size_t first, size_t count,
                                       void *context);

/*
 * The items and results stay in your own structures. A batch that stays meets only `run`. One that
 * moves meets `pack`, then `run_packed` on the other rank, then `unpack`.
 *
 * `size`, `pack` and `unpack` are called one at a time, but from any thread of the runtime, and
 * perhaps while kernels work on other items. Of fragtune they may call only fragtune_batch_*() and
 * fragtune_fail().
 */
typedef struct fragtune_object_type {
    fragtune_batch_callback run;        /* computes the results of this rank's own items */
    fragtune_batch_callback pack;       /* items to output; NULL if items have no bytes */
    fragtune_batch_callback run_packed; /* items from input, results to output */
    fragtune_batch_callback unpack;     /* results from input; NULL if results have no bytes */

    /* Estimates of the packed bytes, for judging whether a move pays. */
    size_t item_size;
    size_t (*size)(size_t first, size_t count, void *context); /* if set, in place of item_size */
    size_t result_size; /* 0: as learned from earlier maps of this name */

    uint64_t format; /* the map fails unless all ranks give the same number */
    uint64_t reserved[8];
} fragtune_object_type;

int fragtune_map_objects(fragtune_runtime *runtime, const fragtune_loop *loop,
                         const fragtune_object_type *type);

/* The rank that passed the batch's items to the map. */
int fragtune_batch_rank(const fragtune_batch *batch);

/* The bytes that came from the other rank, aligned like fragtune_input(). `size` may be NULL. */
const void *fragtune_batch_input(const fragtune_batch *batch, size_t *size);

/* Makes room for the bytes to send, once, and returns it aligned likewise. `pack` must send at
 * least one byte. NULL means that the map has failed: return non-zero. */
void *fragtune_batch_output(fragtune_batch *batch, size_t size);

/* Names the item that failed, for the message, before the callback returns non-zero. */
void fragtune_batch_blame(fragtune_batch *batch, size_t item);

/* Makes the input writable, and valid until the handle is freed, so that objects can be built on it
 * with no copy. Any thread may free the handle, at any time. */
typedef struct fragtune_kept_input fragtune_kept_input;
fragtune_kept_input *fragtune_batch_keep_input(fragtune_batch *batch);
void fragtune_kept_input_free(fragtune_kept_input *input);

#ifdef __cplusplus
}
#endif

#endif
