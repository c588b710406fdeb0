/* Passes 800 bytes round the ranks five times, each time in a region per argument. */
#include <fragtune/annotate.h>
#include <mpi.h>

int main(int argc, char **argv)
{
    enum {
        STEPS = 5,
        VALUES = 100
    };
    int rank = 0;
    int ranks = 0;
    double sent[VALUES] = {0};
    double received[VALUES];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int step = 0; step < STEPS; step++) {
        for (int i = 1; i < argc; i++) {
            fragtune_region_begin(argv[i], rank);
        }
        MPI_Sendrecv(sent, VALUES, MPI_DOUBLE, (rank + 1) % ranks, 0, received, VALUES, MPI_DOUBLE,
                     (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 1; i < argc; i++) {
            fragtune_region_end();
        }
    }
    return MPI_Finalize();
}
