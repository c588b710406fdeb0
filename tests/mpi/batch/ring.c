/* A plain MPI program. Each rank sends the next a megabyte, and says what it was started with. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MESSAGE_BYTES = 1000000
};

int main(int argc, char **argv)
{
    static char sent[MESSAGE_BYTES];
    static char received[MESSAGE_BYTES];
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Sendrecv(sent, MESSAGE_BYTES, MPI_BYTE, (rank + 1) % ranks, 0, received, MESSAGE_BYTES,
                 MPI_BYTE, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    const char *ratio = getenv("JOBS_DIFFERENCE_RATIO");
    printf("rank %d of %d, ratio %s, argument <%s>\n", rank, ranks, ratio ? ratio : "unset",
           argc > 1 ? argv[1] : "");
    MPI_Finalize();
    return 0;
}
