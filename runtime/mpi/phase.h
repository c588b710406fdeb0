/* The collective end of a phase. */
#ifndef FT_RUNTIME_MPI_PHASE_H
#define FT_RUNTIME_MPI_PHASE_H

#include "runtime/mpi/state.h"

/* Runs the phase to its end, and returns a status.
 * `map_group` and `digest` are for ft_core_wait. */
int ft_phase_wait(fragtune_runtime *runtime, uint32_t map_group, uint64_t digest);

/* For fragtune_finalize: returns a status once all ranks have called it. A rank that waits or maps
 * meanwhile gets an error, where it would otherwise hang. */
int ft_phase_finalize(fragtune_runtime *runtime);

#endif
