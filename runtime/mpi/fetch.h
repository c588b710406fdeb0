/* fragtune_fetch. A fetch is a pinned fragment that copies its input to the program's buffer, so it
 * is served, recorded and diagnosed like any other reader. */
#ifndef FT_RUNTIME_MPI_FETCH_H
#define FT_RUNTIME_MPI_FETCH_H

#include "runtime/mpi/state.h"

/* Registers that fragment's kernel, and returns a status. */
int ft_fetch_register(fragtune_runtime *runtime);

#endif
