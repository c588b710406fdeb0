#include "tuner/rehearse/together.h"

#include "common/clock.h"
#include "runtime/core/pacing.h"

void ft_combine(double *values, int count, MPI_Op operation)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, operation, MPI_COMM_WORLD, &request);
    int done = 0;
    /* The profiling interface keeps these polls out of a recording. */
    while (PMPI_Request_get_status(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done) {
        ft_sleep_until_ns(ft_clock_ns() + FT_SHORTEST_NAP_NS);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

bool ft_any_rank(bool condition)
{
    double holds = condition;
    ft_combine(&holds, 1, MPI_MAX);
    return holds > 0;
}
