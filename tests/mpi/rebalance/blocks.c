/*
 * In each of two phases, one rank visits eight blocks twice, and does more work that cannot move.
 * With an argument it is a plain program, which only meets the others.
 */
#include <fragtune/annotate.h>
#include <mpi.h>

#include "common/clock.h"

static void work(const char *name, long item, int64_t duration_ms)
{
    fragtune_region_begin(name, item);
    ft_sleep_until_ns(ft_clock_ns() + duration_ms * 1000000);
    fragtune_region_end();
}

int main(int argc, char **argv)
{
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int phase = 0; phase < 2; phase++) {
        if (argc == 1 && rank == phase) {
            fragtune_region_begin("step", -1);
            for (long visit = 0; visit < 16; visit++) {
                work("advance", 100 + visit % 8, 10);
            }
            work("output", -1, 20);
            ft_sleep_until_ns(ft_clock_ns() + 10000000);
            fragtune_region_end();
            ft_sleep_until_ns(ft_clock_ns() + 10000000);
        }
        MPI_Barrier(MPI_COMM_WORLD);
        if (argc == 1) {
            fragtune_phase_end();
        }
    }
    MPI_Finalize();
    return 0;
}
