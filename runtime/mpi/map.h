/* fragtune_map: a loop's items, cut into batches that run as fragments. A batch that stays reads
 * and writes the program's arrays in place. */
#ifndef FT_RUNTIME_MPI_MAP_H
#define FT_RUNTIME_MPI_MAP_H

#include "runtime/mpi/state.h"

/* The lock must not be held. */
void ft_map_run_batch(fragtune_call *call);

/* For ft_driver.deliver: stores the results of a batch that ran elsewhere. */
void ft_map_deliver(void *context, uint64_t first_item, uint64_t item_count, ft_payload results);

#endif
