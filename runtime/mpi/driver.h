/* Joins a runtime's core to its transport, its buffers and the collector. */
#ifndef FT_RUNTIME_MPI_DRIVER_H
#define FT_RUNTIME_MPI_DRIVER_H

#include "runtime/mpi/state.h"

/* Creates runtime->transport and runtime->core. Returns 0, or -1 when out of memory. */
int ft_driver_connect(fragtune_runtime *runtime);

/* Hands the core the messages that have arrived. Returns whether any transfer advanced. */
bool ft_driver_poll(fragtune_runtime *runtime);

#endif
