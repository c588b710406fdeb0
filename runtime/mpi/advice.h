/* The lines on stderr that say what would make a run faster. The setting `quiet` silences them. */
#ifndef FT_RUNTIME_MPI_ADVICE_H
#define FT_RUNTIME_MPI_ADVICE_H

#include "runtime/mpi/state.h"

void ft_advise_on_threads(const fragtune_runtime *runtime);

void ft_advise_on_threshold(const fragtune_runtime *runtime);

#endif
