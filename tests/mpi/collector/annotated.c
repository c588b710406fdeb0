/* Nested regions, misuse included. It is both C and C++. */
#include <fragtune/annotate.h>
#include <mpi.h>

int main(int argc, char **argv)
{
    fragtune_region_begin("before MPI", 0);
    MPI_Init(&argc, &argv);
    fragtune_region_end();
    char name[] = "outer";
    fragtune_region_begin(name, -5);
    name[0] = 'O';
    fragtune_region_begin(name, 1L << 40);
    MPI_Barrier(MPI_COMM_WORLD);
    fragtune_region_end();
    fragtune_region_end();
    fragtune_phase_end();
    MPI_Finalize();
    fragtune_phase_end();
    return 0;
}
