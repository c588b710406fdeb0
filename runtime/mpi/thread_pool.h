/* The workers. Each runs fragments and drives the core and MPI between them. Of the idle ones, one
 * polls for messages, first spinning and then with short sleeps, and the others sleep. */
#ifndef FT_RUNTIME_MPI_THREAD_POOL_H
#define FT_RUNTIME_MPI_THREAD_POOL_H

#include "runtime/mpi/state.h"

/* Starts a thread for each worker but the first. The lock must not be held for these two. */
int ft_thread_pool_start(fragtune_runtime *runtime, ft_error *error);
void ft_thread_pool_stop(fragtune_runtime *runtime);

/* Works as worker 0 until the phase has ended, with pool.outcome, or the transport has broken down.
 * No kernel is running when it returns. */
void ft_thread_pool_run_phase(fragtune_runtime *runtime);

/* Wakes a sleeping worker if a fragment is ready. */
void ft_thread_pool_offer_work(fragtune_runtime *runtime);

#endif
