/* The calls that build a phase's graph:
 * they check the program's structs and pass them to the core. */
#ifndef FT_RUNTIME_MPI_GRAPH_H
#define FT_RUNTIME_MPI_GRAPH_H

#include "runtime/mpi/state.h"

/* Fills in the key of `data`, or fails the phase on behalf of `function`. Returns a status. */
int ft_key_of(fragtune_runtime *runtime, const char *function, const fragtune_data *data,
              ft_key *key);

/* fragtune_register and fragtune_spawn, for a caller that holds the lock. */
int ft_add_kernel(fragtune_runtime *runtime, const char *name, fragtune_kernel function,
                  void *context);
int ft_spawn_fragment(fragtune_runtime *runtime, const fragtune_fragment *fragment);

#endif
