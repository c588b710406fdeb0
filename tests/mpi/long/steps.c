/* long_steps steady|moving|slow|late|periodic allreduce|messages STEPS MICROSECONDS: in each step,
 * some ranks work three times as long as the others. Steps of a millisecond or more sleep. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/spin.h"

static int rank;
static int ranks;

OUT_OF_LINE void work(double duration_s)
{
    if (duration_s >= 1e-3) {
        sleep_s(duration_s);
    } else {
        SPIN(duration_s);
    }
}

static int is_heavy(const char *pattern, long step, long steps)
{
    if (strcmp(pattern, "moving") == 0) {
        return rank == (step % 3 == 0 ? 0 : ranks - 1);
    }
    if (strcmp(pattern, "slow") == 0) {
        return rank == step / 1000 % ranks;
    }
    const int is_on = strcmp(pattern, "late") == 0
                          ? 2 * step >= steps
                          : strcmp(pattern, "periodic") != 0 || step % 64 < 16;
    return is_on && rank == ranks - 1;
}

/* News reaches every rank within the step. */
static void exchange_messages(void)
{
    int received = 0;
    for (int distance = 1; distance < ranks; distance *= 2) {
        MPI_Sendrecv(&rank, 1, MPI_INT, (rank + distance) % ranks, 0, &received, 1, MPI_INT,
                     (rank + ranks - distance) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const long steps = argc == 5 ? strtol(argv[3], NULL, 10) : 0;
    for (long step = 0; step < steps; step++) {
        int sum = 1;
        work(strtod(argv[4], NULL) * (is_heavy(argv[1], step, steps) ? 3e-6 : 1e-6));
        if (strcmp(argv[2], "messages") == 0) {
            exchange_messages();
        } else {
            MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        }
    }
    return MPI_Finalize();
}
