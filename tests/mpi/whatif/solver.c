/*
 * whatif_solver fixes STEPS FORCES_0 FORCES_1 OUTPUT_1 KILOBYTES: two ranks compute for so many
 * milliseconds a step, and exchange so much.
 * whatif_solver parts|lumped STEPS VOLUME SURFACE SERIAL TREE [weak]: any number sleep, for so many
 * milliseconds on one rank; with MPI calls between the parts, or without. In the mode `master`,
 * they report to rank 0.
 * whatif_solver growing STEPS VOLUME 0 SERIAL POWER: rank 0's part grows with p^POWER.
 * whatif_solver blocks STEPS EACH COUNT 0 0: the ranks divide so many equal blocks.
 * whatif_solver front STEPS EVEN FRONT 0 0: all compute the first, and one in turn the second too.
 * whatif_solver saves STEPS FORCES SAVE 0 0: rank 0 saves in every 2,000th step.
 */
#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/spin.h"

static int rank;
static int ranks;

OUT_OF_LINE void forces(double duration_s)
{
    SPIN(duration_s);
}

OUT_OF_LINE
void output(double duration_s)
{
    SPIN(duration_s * (1 + 1e-9));
}

static void step_of_fixes(const double *figures)
{
    static char bytes[2][1 << 22];
    const int size = (int)fmin(figures[3] * 1e6, sizeof bytes[0]);
    forces(figures[rank % 2]);
    output(rank == 1 ? figures[2] : 0);
    MPI_Sendrecv(bytes[0], size, MPI_CHAR, 1 - rank, 0, bytes[1], size, MPI_CHAR, 1 - rank, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

OUT_OF_LINE void step_of_front(const double *figures, long step)
{
    forces(figures[0]);
    output(step % ranks == rank ? figures[1] : 0);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void step_of_saves(const double *figures, long step)
{
    forces(figures[0]);
    if (rank == 0 && step % 2000 == 500) {
        output(figures[1]);
    }
    for (int call = 0; call < 4; call++) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

#define PART(name)                                         \
    OUT_OF_LINE void name(double duration_s, int is_apart) \
    {                                                      \
        sleep_s(duration_s);                               \
        if (is_apart) {                                    \
            MPI_Barrier(MPI_COMM_WORLD);                   \
        }                                                  \
    }
PART(volume)
PART(surface)
PART(serial)
PART(tree)

static void step_of_parts(const double *figures, int is_apart, int is_weak)
{
    const double sharers = is_weak ? 1 : ranks;
    volume(figures[0] / sharers, is_apart);
    surface(figures[1] * pow(sharers, -2.0 / 3), is_apart);
    serial(rank == 0 ? figures[2] : 0, is_apart);
    tree(figures[3] * log2(ranks), 1);
}

static void step_of_master(double duration_s)
{
    for (int worker = 1; rank == 0 && worker < ranks; worker++) {
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (rank > 0) {
        sleep_s(duration_s);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double figures[4] = {0};
    for (int index = 0; argc >= 7 && index < 4; index++) {
        figures[index] = strtod(argv[3 + index], NULL) / 1000;
    }
    for (long step = argc >= 7 ? strtol(argv[2], NULL, 10) : 0; step > 0; step--) {
        if (strcmp(argv[1], "fixes") == 0) {
            step_of_fixes(figures);
        } else if (strcmp(argv[1], "front") == 0) {
            step_of_front(figures, step);
        } else if (strcmp(argv[1], "saves") == 0) {
            step_of_saves(figures, step);
        } else if (strcmp(argv[1], "master") == 0) {
            step_of_master(figures[0]);
        } else if (strcmp(argv[1], "blocks") == 0) {
            volume(figures[0] * ceil((round(1000 * figures[1]) - rank) / ranks), 1);
        } else if (strcmp(argv[1], "growing") == 0) {
            volume(figures[0] / ranks, 0);
            serial(rank == 0 ? figures[2] * pow(ranks, 1000 * figures[3]) : 0, 1);
        } else {
            step_of_parts(figures, strcmp(argv[1], "parts") == 0, argc > 7);
        }
    }
    return MPI_Finalize();
}
