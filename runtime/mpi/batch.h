/* Runs one batch of a map. On its own rank it reads and writes the program's arrays in place. */
#ifndef FT_RUNTIME_MPI_BATCH_H
#define FT_RUNTIME_MPI_BATCH_H

#include "runtime/mpi/state.h"

/* An array of elements without bytes may be NULL, which must not be added to. */
static inline unsigned char *ft_element(const unsigned char *array, size_t index, size_t size)
{
    return (unsigned char *)(size > 0 ? array + index * size : array);
}

/* The lock must not be held. */
void ft_batch_run(fragtune_call *call);

/* For ft_driver.deliver: stores the results of a batch that ran elsewhere. */
void ft_batch_deliver(void *context, uint64_t first_item, uint64_t item_count, ft_payload results);

#endif
