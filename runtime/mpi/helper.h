/* The helper thread: serves messages while every worker is inside a long fragment. It never spins,
 * since it shares a processor with them, and it calls MPI only while the program waits. */
#ifndef FT_RUNTIME_MPI_HELPER_H
#define FT_RUNTIME_MPI_HELPER_H

#include "runtime/mpi/state.h"

/* The lock must not be held for these two. */
int ft_helper_start(fragtune_runtime *runtime, ft_error *error);
void ft_helper_stop(fragtune_runtime *runtime);

/* Call when a fragment starts. Wakes the helper if it would sleep through `duration_ns`.  */
void ft_helper_expect(fragtune_runtime *runtime, int64_t duration_ns);

#endif
