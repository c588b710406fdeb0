/* What the runtime finds out about the machine when it starts. */
#ifndef FT_RUNTIME_MPI_SURVEY_H
#define FT_RUNTIME_MPI_SURVEY_H

#include "runtime/mpi/collective.h"

typedef struct {
    /* Between rank 0 and a rank on another host, if there is one. The same on all ranks. */
    double latency_s;
    double bandwidth_bytes_per_s;
} ft_link_speed;

/* Collective. Sets ranks->spin_ns by how crowded this rank's host is, and measures the link, which
 * takes about 40 ms at 1 Gbit/s. Returns a fragtune_status. */
int ft_survey(ft_ranks *ranks, int workers, ft_link_speed *link, ft_error *error);

/* How many processors the calling thread may run on. */
int ft_allowed_processors(void);

/* These two are local, and for a recording. */
int ft_world_rank_of_leader(const ft_ranks *ranks); /* -1 if it has none */
double ft_measure_copying(void);                    /* bytes a second into new memory, or 0 */

#endif
