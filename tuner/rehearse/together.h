/* Collectives on MPI_COMM_WORLD that sleep while they wait. MPI's own spin, and with more ranks
 * than cores that holds up the ranks which are still being timed. MPI's errors end the job. */
#ifndef FRAGTUNE_TUNER_REHEARSE_TOGETHER_H
#define FRAGTUNE_TUNER_REHEARSE_TOGETHER_H

#include <mpi.h>
#include <stdbool.h>

/* Replaces each value by its reduction over the ranks. */
void ft_combine(double *values, int count, MPI_Op operation);

bool ft_any_rank(bool condition);

#endif
