/* Calls a map's callbacks for one batch: to run it, to pack it when it leaves its rank, and to
 * unpack its results. */
#ifndef FT_RUNTIME_MPI_BATCH_H
#define FT_RUNTIME_MPI_BATCH_H

#include "runtime/mpi/state.h"

/* The lock must not be held. */
void ft_batch_run(fragtune_call *call);

/* For ft_driver.pack and ft_driver.deliver. The core may not be called from these, so they leave a
 * failure for ft_batch_raise_failure. */
ft_payload ft_batch_pack(void *context, uint64_t first_item, uint64_t item_count);
void ft_batch_deliver(void *context, uint64_t first_item, uint64_t item_count, ft_payload results);

/* Call after each message. That is soon enough: a phase cannot end before the rank that packed a
 * batch has received the answer to it. */
void ft_batch_raise_failure(fragtune_runtime *runtime);

/* fragtune_batch_output for bytes that stay unchanged until the map ends, and so need no copy.
 * Returns 0 or -1. */
int ft_batch_lend(fragtune_batch *batch, const void *bytes, size_t size_bytes);

/* Makes the batch's failure one for lack of memory. Returns -1. */
int ft_batch_fail_memory(fragtune_batch *batch);

#endif
