/* The launcher's side of the collector: which build of it a command needs, and how to load that. */
#ifndef FRAGTUNE_LAUNCH_PRELOAD_H
#define FRAGTUNE_LAUNCH_PRELOAD_H

#include "common/assignments.h"
#include "common/error.h"

typedef enum ft_mpi_family {
    FT_OPEN_MPI,
    FT_MPICH,
    FT_UNKNOWN_MPI
} ft_mpi_family;

/* Judges by the libraries of the command's programs and by its launcher, or else by the mpirun on
 * PATH. The command ends with NULL. */
ft_mpi_family ft_guess_mpi_family(char *const *command);

/* Adds the `list_entries` of a launch that load the family's collector from PREFIX/lib. It comes
 * before other preloaded tools, which may go straight to PMPI, and passes each call on to them. */
int ft_preload_collector(ft_assignments *entries, const char *prefix, ft_mpi_family family,
                         ft_error *error);

#endif
