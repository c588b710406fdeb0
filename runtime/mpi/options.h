/* Settles the settings that all ranks of a runtime use. */
#ifndef FT_RUNTIME_MPI_OPTIONS_H
#define FT_RUNTIME_MPI_OPTIONS_H

#include <fragtune/runtime.h>

#include "common/settings.h"
#include "runtime/mpi/collective.h"

/* Collective. Rank 0 applies its options, the settings file and its environment to the defaults,
 * and all ranks get the result, or the same status and message. */
int ft_share_settings(const ft_ranks *ranks, const fragtune_options *options, ft_settings *settings,
                      ft_error *error);

#endif
