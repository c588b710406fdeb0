/* What a phase's fragments compute together: reductions, and the bound. Contributions are combined
 * on each rank as they come, and between the ranks when the phase has ended. */
#ifndef FRAGTUNE_RUNTIME_MPI_REDUCE_H
#define FRAGTUNE_RUNTIME_MPI_REDUCE_H

#include "runtime/mpi/state.h"

/* Of all that the ranks must agree on; 0 if none is open. */
uint64_t ft_reductions_digest(const fragtune_runtime *runtime);

/* Closes them. If the phase's `status` is 0, it is collective and fills the results. Returns the
 * status of both. */
int ft_reductions_close(fragtune_runtime *runtime, int status);

#endif
