/* Runs one fragment's kernel, and answers the kernel's questions about it. */
#ifndef FT_RUNTIME_MPI_CALL_H
#define FT_RUNTIME_MPI_CALL_H

#include "runtime/mpi/state.h"

/* Runs call->job and fills in call->result. The lock must not be held. */
void ft_call_run(fragtune_call *call);

#endif
