/* One-sided and file access on 2 ranks, through a communicator in which they are swapped. */
#include "tests/mpi/collector/program.h"

static int out[8] = {5, 5, 5, 5};
static int in[8];

static void one_sided(MPI_Comm comm)
{
    int other = 1 - rank_in(comm);
    int *memory = NULL;
    MPI_Win window;
    MPI_Win_allocate(sizeof out, sizeof *out, MPI_INFO_NULL, comm, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 4, MPI_INT, other, 0, 4, MPI_INT, window);
    MPI_Put(out, 4, MPI_INT, MPI_PROC_NULL, 0, 4, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    EXPECT(memory[3] == 5);
    MPI_Win_lock(MPI_LOCK_SHARED, other, 0, window);
    MPI_Get(in, 1, MPI_INT, other, 3, 1, MPI_INT, window);
    MPI_Accumulate(out, 2, MPI_INT, other, 0, 2, MPI_INT, MPI_SUM, window);
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, &in[1], 3, MPI_INT, other, 0, 3, MPI_INT,
                       MPI_NO_OP, window);
    MPI_Fetch_and_op(out, &in[4], MPI_INT, other, 0, MPI_SUM, window);
    MPI_Win_unlock(other, window);
    EXPECT(in[0] == 5 && in[1] == 10);
    MPI_Win_free(&window);
}

static void files(MPI_Comm comm)
{
    MPI_File file;
    MPI_Request request;
    MPI_Offset rank = rank_in(comm);
    EXPECT(MPI_File_open(comm, "numbers", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file) ==
           MPI_SUCCESS);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, 2 * rank, out, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, 4 + rank, out, 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(comm);
    MPI_File_read_at(file, 0, in, 8, MPI_INT, MPI_STATUS_IGNORE); /* only 6 are there */
    EXPECT(in[5] == 5);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm swapped;
    MPI_Comm_split(WORLD, 0, -rank_in(WORLD), &swapped);
    one_sided(swapped);
    files(swapped);
    MPI_Finalize();
    return 0;
}
