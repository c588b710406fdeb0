/* The workers. Each runs fragments and drives the core and MPI between them. Of the idle ones, one
 * watches for messages, first spinning and then napping, and the others sleep. */
#ifndef FT_RUNTIME_MPI_CREW_H
#define FT_RUNTIME_MPI_CREW_H

#include "common/clock.h"
#include "runtime/mpi/state.h"

static inline int64_t ft_read_clock(fragtune_runtime *runtime)
{
    runtime->now_ns = ft_clock_ns();
    return runtime->now_ns;
}

/* Starts a thread for each worker but the first. The lock must not be held for these two. */
int ft_crew_start(fragtune_runtime *runtime, ft_error *error);
void ft_crew_stop(fragtune_runtime *runtime);

/* Works as worker 0 until the phase has ended, with crew.outcome, or the transport has broken down.
 * No kernel is running when it returns. */
void ft_crew_run_phase(fragtune_runtime *runtime);

/* Wakes a sleeping worker if a fragment is ready. */
void ft_crew_offer_work(fragtune_runtime *runtime);

/* Hands the core the messages that have arrived. Returns whether any transfer advanced. */
bool ft_crew_look_for_messages(fragtune_runtime *runtime);

#endif
