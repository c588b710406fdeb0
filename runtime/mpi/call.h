/* Runs one fragment's kernel, and answers the kernel's questions about it. */
#ifndef FT_RUNTIME_MPI_CALL_H
#define FT_RUNTIME_MPI_CALL_H

#include "runtime/mpi/state.h"

struct fragtune_call {
    fragtune_runtime *runtime;
    ft_execution job;
    ft_result result;
    const ft_kernel *kernel; /* NULL for a batch of a map */
};

/* Runs call->job and fills in call->result. The lock must not be held. */
void ft_call_run(fragtune_call *call);

/* Fails the phase with the calling thread's last error. The lock must not be held. */
void ft_call_spoil(fragtune_call *call, ft_failure_kind failure);

/* The id of the fragment that the calling thread runs for this runtime, or 0. */
uint64_t ft_running_fragment(const fragtune_runtime *runtime);

#endif
