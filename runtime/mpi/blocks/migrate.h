/* Moves blocks, all or none. A rank keeps a block until every rank has unpacked all that it got. */
#ifndef FT_RUNTIME_MPI_BLOCKS_MIGRATE_H
#define FT_RUNTIME_MPI_BLOCKS_MIGRATE_H

#include "runtime/mpi/blocks/set.h"

/* Collective. `orders` holds this rank's ft_block_order items; all ranks' number `move_count`. Sets
 * `*elapsed_s` to the longest time that any rank has spent since `start_ns`. */
int ft_migrate(fragtune_blocks *set, const ft_post *orders, size_t move_count, int64_t start_ns,
               double *elapsed_s);

#endif
