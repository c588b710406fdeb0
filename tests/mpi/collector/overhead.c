/*
 * Measures what a preloaded tool adds to a call: overhead pingpong|test|exchange BATCHES
 *
 * Batches of MPI_* calls alternate with batches of PMPI_* calls, which no tool sees, so both meet
 * the same placement and the same noise. Rank 0 prints the mean nanoseconds of a bare call and of a
 * seen one, how many calls it made in sight, and its peak memory in kB.
 */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "common/array.h"
#include "common/clock.h"
#include "tests/mpi/collector/program.h"

enum {
    CALLS_PER_BATCH = 30000
};

static int rank;
static double message;

static void play_ping_pong(bool seen)
{
    __typeof__(MPI_Send) *send = seen ? MPI_Send : PMPI_Send;
    __typeof__(MPI_Recv) *receive = seen ? MPI_Recv : PMPI_Recv;
    for (int i = 0; i < CALLS_PER_BATCH; i++) {
        if (i % 2 == rank) {
            send(&message, 1, MPI_DOUBLE, 1 - rank, 0, WORLD);
        } else {
            receive(&message, 1, MPI_DOUBLE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
        }
    }
}

static void test_in_vain(bool seen)
{
    __typeof__(MPI_Test) *test = seen ? MPI_Test : PMPI_Test;
    MPI_Request request;
    PMPI_Irecv(&message, 1, MPI_DOUBLE, 1 - rank, 1, WORLD, &request);
    for (int i = 0, done = 0; i < CALLS_PER_BATCH; i++) {
        test(&request, &done, MPI_STATUS_IGNORE);
    }
    PMPI_Cancel(&request);
    PMPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void exchange(bool seen)
{
    __typeof__(MPI_Irecv) *receive = seen ? MPI_Irecv : PMPI_Irecv;
    __typeof__(MPI_Isend) *send = seen ? MPI_Isend : PMPI_Isend;
    __typeof__(MPI_Waitall) *wait = seen ? MPI_Waitall : PMPI_Waitall;
    double in = 0;
    MPI_Request requests[2];
    for (int i = 0; i < CALLS_PER_BATCH; i += 3) {
        receive(&in, 1, MPI_DOUBLE, 1 - rank, 0, WORLD, &requests[0]);
        send(&message, 1, MPI_DOUBLE, 1 - rank, 0, WORLD, &requests[1]);
        wait(2, requests, MPI_STATUSES_IGNORE);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (argc != 3) {
        return MPI_Abort(WORLD, 2);
    }
    rank = rank_in(WORLD);
    void (*run_batch)(bool) = strcmp(argv[1], "test") == 0 ? test_in_vain : exchange;
    run_batch = strcmp(argv[1], "pingpong") == 0 ? play_ping_pong : run_batch;
    long batch_count = strtol(argv[2], NULL, 10);
    int64_t total_ns[2] = {0};
    run_batch(false);
    for (long i = 0; i < 2 * batch_count; i++) {
        PMPI_Barrier(WORLD);
        int64_t begin_ns = ft_clock_ns();
        run_batch(i % 2 == 1);
        total_ns[i % 2] += ft_clock_ns() - begin_ns;
    }
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    long call_count = batch_count * CALLS_PER_BATCH;
    if (rank == 0) {
        printf("result %.2f %.2f %ld %ld\n", (double)total_ns[0] / (double)call_count,
               (double)total_ns[1] / (double)call_count, call_count, usage.ru_maxrss);
    }
    MPI_Finalize();
    return 0;
}
