/* The lines on stderr that say what would make a run faster. The setting `quiet` silences them. */
#ifndef FT_RUNTIME_MPI_ADVICE_H
#define FT_RUNTIME_MPI_ADVICE_H

#include "runtime/mpi/state.h"

/* `wanted_workers` is the setting before it was limited by MPI's thread level. */
void ft_advise_on_threads(const fragtune_runtime *runtime, bool may_use_threads,
                          int wanted_workers);

void ft_advise_on_threshold(const fragtune_runtime *runtime);

#endif
