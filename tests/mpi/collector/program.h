/* What the collector's test programs share. They check their own results, so that a wrapper which
 * changed an argument would show. */
#ifndef FRAGTUNE_TESTS_MPI_COLLECTOR_PROGRAM_H
#define FRAGTUNE_TESTS_MPI_COLLECTOR_PROGRAM_H

#include <mpi.h>
#include <stdio.h>

/* MPICH's MPI_STATUSES_IGNORE is the address 1, which GCC takes for an array that is too short. */
#if defined(MPICH) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif

#define WORLD MPI_COMM_WORLD

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static inline void expect(int holds, const char *condition, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: not true: %s\n", line, condition);
        MPI_Abort(WORLD, 99);
    }
}

static inline int rank_in(MPI_Comm comm)
{
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

#endif
