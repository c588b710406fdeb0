/* A site's own PMPI tool. Like Darshan, it goes straight on to PMPI_*. */
#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Init_thread(int *count, char ***arguments, int required, int *provided)
{
    return PMPI_Init_thread(count, arguments, required, provided);
}

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int target, int tag, MPI_Comm comm)
{
    sends++;
    return PMPI_Send(buffer, count, type, target, tag, comm);
}

int MPI_Finalize(void)
{
    printf("the tool saw %d sends\n", sends);
    return PMPI_Finalize();
}
