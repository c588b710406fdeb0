/* The collective end of a phase. */
#ifndef FT_RUNTIME_MPI_PHASE_H
#define FT_RUNTIME_MPI_PHASE_H

#include "runtime/mpi/state.h"

/* Runs the phase to its end, and returns a status. `map_group` and `digest` are for ft_core_wait.
 */
int ft_phase_wait(fragtune_runtime *runtime, uint32_t map_group, uint64_t digest);

/* Returns a status once all ranks have called it. A rank that waits instead gets an error from each
 * of its waits, where it would otherwise hang. */
int ft_phase_wait_for_last(fragtune_runtime *runtime);

#endif
