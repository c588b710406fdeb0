/* causes_cases CASE: two ranks, with a known cause of their waiting. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "fragtune/annotate.h"
#include "tests/support/spin.h"

enum {
    STEPS = 40
};

static int rank;

OUT_OF_LINE void heavy_forces(void)
{
    SPIN(rank == 0 ? 12e-3 : 3e-3);
}

OUT_OF_LINE void neighbours(void)
{
    SPIN(rank == 0 ? 4e-3 : 1e-3);
}

OUT_OF_LINE void even_part(void)
{
    SPIN(4e-3);
}

OUT_OF_LINE void chemistry(void)
{
    SPIN(rank == 1 ? 8e-3 : 1e-3);
}

OUT_OF_LINE void sum_wrapper(void)
{
    int value = 1;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void two_functions(void)
{
    heavy_forces();
    even_part();
    neighbours();
    sum_wrapper();
}

static void through_wrapper(void)
{
    heavy_forces();
    sum_wrapper();
    chemistry();
    sum_wrapper();
}

static void balanced(void)
{
    even_part();
    sum_wrapper();
}

static void regions(void)
{
    static const char *const NAMES[] = {"first", "second", "third"};
    for (int region = 0; region < 3; region++) {
        fragtune_region_begin(NAMES[region], -1);
        SPIN(rank == 0 ? (region == 0 ? 4e-3 : 3e-3) : 0);
        fragtune_region_end();
    }
    sum_wrapper();
}

static void work_between_polls(void)
{
    int value = 0;
    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
    for (int piece = 0, is_done = 0; piece < 1000; piece++) {
        SPIN(5e-6);
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void sleep_between_polls(void)
{
    SPIN(rank == 0 ? 10e-3 : 1e-3);
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), !is_done;) {
        sleep_s(200e-6);
    }
}

static void checkpoint(void)
{
    static char bytes[1 << 16];
    const int file = rank == 0 ? open("checkpoint", O_WRONLY | O_CREAT | O_SYNC, 0600) : -1;
    const double end_s = spin_clock_s() + 10e-3;
    while (file >= 0 && spin_clock_s() < end_s && pwrite(file, bytes, sizeof bytes, 0) > 0) {
    }
    close(file);
    balanced();
}

/* The first message is lost to the receiver, by truncation or with its freed request. */
static void lose_first_message(int is_freed)
{
    static int values[2];
    static int is_first = 1;
    if (rank == 0) {
        SPIN(is_first ? 0 : 5e-3);
        MPI_Send(values, 2, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else if (is_first && is_freed) {
        MPI_Request request;
        MPI_Irecv(values, 2, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
        MPI_Request_free(&request);
    } else {
        MPI_Recv(values, is_first ? 1 : 2, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    is_first = 0;
}

static void truncated(void)
{
    lose_first_message(0);
}
static void freed(void)
{
    lose_first_message(1);
}

static void roles(void)
{
    if (rank == 0) {
        heavy_forces();
        MPI_Barrier(MPI_COMM_WORLD);
    } else {
        even_part();
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*step)(void);
    } CASES[] = {{"functions", two_functions},
                 {"wrapper", through_wrapper},
                 {"balanced", balanced},
                 {"regions", regions},
                 {"busy-polls", work_between_polls},
                 {"sleepy-polls", sleep_between_polls},
                 {"checkpoint", checkpoint},
                 {"truncated", truncated},
                 {"freed", freed},
                 {"roles", roles}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (size_t index = 0; argc == 2 && index < sizeof CASES / sizeof *CASES; index++) {
        for (int step = 0; step < STEPS && strcmp(argv[1], CASES[index].name) == 0; step++) {
            CASES[index].step();
        }
    }
    return MPI_Finalize();
}
