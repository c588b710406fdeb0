/* The helper thread: serves messages while every worker is inside a long fragment. It never spins,
 * since it shares a processor with them, and it calls MPI only while the program waits. */
#ifndef FT_RUNTIME_MPI_HELPER_H
#define FT_RUNTIME_MPI_HELPER_H

#include "runtime/mpi/state.h"

/* The lock must not be held for these two. */
int ft_helper_start(fragtune_runtime *runtime, ft_error *error);
void ft_helper_stop(fragtune_runtime *runtime);

/* Call when a wait begins. */
void ft_helper_rouse(fragtune_runtime *runtime);

#endif
