/*
 * A job of two ranks that stands still until its test lets it go on. After some barriers (as many
 * as the argument says), rank 1 is in MPI_Recv until the file "first" exists; then rank 0 is in
 * MPI_Barrier until "second" does. If "deadlock" exists by then, both wait for a message for ever.
 */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    TAG = 7
};

static void await(const char *path)
{
    while (access(path, F_OK) != 0) {
        usleep(5000);
    }
}

int main(int argc, char **argv)
{
    int rank = 0;
    int token = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
        MPI_Barrier(MPI_COMM_SELF);
    }
    if (rank == 0) {
        await("first");
        MPI_Send(&token, 1, MPI_INT, 1, TAG, MPI_COMM_WORLD);
    } else {
        MPI_Recv(&token, 1, MPI_INT, 0, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        await("second");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (access("deadlock", F_OK) == 0) {
        MPI_Recv(&token, 1, MPI_INT, 1 - rank, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
    return 0;
}
