/* Collectives and communicators on 3 ranks.
 * Arguments that mean nothing on a rank are null there. */
#include "tests/mpi/collector/program.h"

#define NO_TYPE MPI_DATATYPE_NULL

static int out[16] = {1, 1, 1, 1, 1, 1};
static int in[16];
static const int COUNTS[] = {1, 2, 3};
static const int PLACES[] = {0, 1, 3};

static void rooted(int rank)
{
    const int root = 1;
    MPI_Bcast(out, 5, MPI_INT, root, WORLD);
    if (rank == root) {
        MPI_Reduce(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, root, WORLD);
        EXPECT(in[0] == 2);
        MPI_Gather(MPI_IN_PLACE, 77, NO_TYPE, in, 3, MPI_INT, root, WORLD);
        MPI_Gatherv(MPI_IN_PLACE, 77, NO_TYPE, in, COUNTS, PLACES, MPI_INT, root, WORLD);
        MPI_Scatter(out, 2, MPI_INT, MPI_IN_PLACE, 77, NO_TYPE, root, WORLD);
        MPI_Scatterv(out, COUNTS, PLACES, MPI_INT, MPI_IN_PLACE, 77, NO_TYPE, root, WORLD);
    } else {
        MPI_Reduce(out, NULL, 2, MPI_INT, MPI_SUM, root, WORLD);
        MPI_Gather(out, 3, MPI_INT, NULL, 77, NO_TYPE, root, WORLD);
        MPI_Gatherv(out, COUNTS[rank], MPI_INT, NULL, NULL, NULL, NO_TYPE, root, WORLD);
        MPI_Scatter(NULL, 77, NO_TYPE, in, 2, MPI_INT, root, WORLD);
        MPI_Scatterv(NULL, NULL, NULL, NO_TYPE, in, COUNTS[rank], MPI_INT, root, WORLD);
    }
}

static void among_all(int rank)
{
    const int own_counts[] = {COUNTS[rank], COUNTS[rank], COUNTS[rank]};
    const int wide_places[] = {0, 16, 32};
    const int ones[] = {1, 1, 1};
    const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_DOUBLE};
    const MPI_Datatype own_types[] = {types[rank], types[rank], types[rank]};
    MPI_Barrier(WORLD);
    MPI_Allreduce(out, in, 3, MPI_INT, MPI_SUM, WORLD);
    EXPECT(in[0] == 3);
    MPI_Allgather(MPI_IN_PLACE, 77, NO_TYPE, in, 2, MPI_INT, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 77, NO_TYPE, in, COUNTS, PLACES, MPI_INT, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, 77, NO_TYPE, in, 2, MPI_INT, WORLD);
#if MPI_VERSION >= 4
    MPI_Alltoallv_c(out, (MPI_Count[]){1, 2, 3}, (MPI_Aint[]){0, 1, 3}, MPI_INT, in,
                    (MPI_Count[]){own_counts[0], own_counts[1], own_counts[2]},
                    (MPI_Aint[]){0, 4, 8}, MPI_INT, WORLD);
#else
    MPI_Alltoallv(out, COUNTS, PLACES, MPI_INT, in, own_counts, (int[]){0, 4, 8}, MPI_INT, WORLD);
#endif
    MPI_Alltoallw(out, ones, wide_places, types, in, ones, wide_places, own_types, WORLD);
    MPI_Reduce_scatter(out, in, COUNTS, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(out, in, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    EXPECT(in[0] == rank + 1);
    MPI_Exscan(out, in, 2, MPI_INT, MPI_SUM, WORLD);
}

static void without_blocking(void)
{
    MPI_Request requests[3];
    MPI_Ibarrier(WORLD, &requests[0]);
    MPI_Iallreduce(out, in, 4, MPI_INT, MPI_SUM, WORLD, &requests[1]);
    MPI_Ibcast(&in[8], 1, MPI_INT, 2, WORLD, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
}

static void among_neighbors(int rank)
{
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){0}, 0, &line);
    MPI_Neighbor_allgather(out, 2, MPI_INT, in, 2, MPI_INT, line);
    MPI_Comm_free(&line);

    MPI_Comm ring;
    MPI_Request request;
    MPI_Dist_graph_create_adjacent(WORLD, 1, (int[]){(rank + 2) % 3}, (int[]){1}, 1,
                                   (int[]){(rank + 1) % 3}, (int[]){1}, MPI_INFO_NULL, 0, &ring);
    MPI_Ineighbor_alltoallv(out, &COUNTS[rank], PLACES, MPI_INT, in, &COUNTS[(rank + 2) % 3],
                            PLACES, MPI_INT, ring, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&ring);
}

/* Ranks 0 and 2 face rank 1. */
static void across_groups(int rank)
{
    MPI_Comm half;
    MPI_Comm inter;
    MPI_Comm merged;
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 5, &inter);
    const int roots[] = {MPI_PROC_NULL, 1, MPI_ROOT};
    MPI_Request request;
    MPI_Ireduce(out, in, 7, MPI_INT, MPI_SUM, roots[rank], inter, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 1) {
        MPI_Send(out, 1, MPI_INT, 1, 4, inter);
    } else if (rank == 2) {
        MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 4, inter, MPI_STATUS_IGNORE);
    }
    MPI_Intercomm_merge(inter, rank % 2, &merged);
    MPI_Comm_free(&merged);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

/* Communicators with equal members, and ones that leave a rank out. */
static void groups_with_equal_members(int rank)
{
    MPI_Comm comm;
    MPI_Group all;
    MPI_Group pair;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 2, (int[]){2, 0}, &pair);
    for (int i = 0; i < 2; i++) {
        MPI_Comm_create(WORLD, pair, &comm);
        if (rank != 1) {
            MPI_Comm_free(&comm);
            MPI_Comm_create_group(WORLD, pair, 0, &comm);
            MPI_Comm_free(&comm);
        }
        MPI_Comm_dup(WORLD, &comm);
        MPI_Comm_free(&comm);
    }
    MPI_Request request;
    MPI_Comm_idup(WORLD, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    MPI_Barrier(MPI_COMM_SELF);
    MPI_Group_free(&pair);
    MPI_Group_free(&all);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank = rank_in(WORLD);
    rooted(rank);
    among_all(rank);
    without_blocking();
    among_neighbors(rank);
    across_groups(rank);
    groups_with_equal_members(rank);
    MPI_Finalize();
    return 0;
}
