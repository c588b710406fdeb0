/* Gives every rank the tally of all ranks' votes, by recursive doubling. It does not block, and
 * takes a fraction of the time of MPI_Iallreduce with an operation of its own. */
#ifndef FRAGTUNE_RUNTIME_MPI_BLOCKS_TALLY_H
#define FRAGTUNE_RUNTIME_MPI_BLOCKS_TALLY_H

#include "runtime/mpi/collective.h"

enum {
    FT_VOTE_VALUES = 6,
    FT_TAG_VOTE = 2 /* parcels have 0 and 1 */
};

/* The tally has the union of the flags, the largest of each value, and the sum. That is an integer
 * so that it is the same on all ranks, in whatever order MPI adds. */
typedef struct {
    uint32_t flags;
    uint32_t calls;   /* set by the round: a bit for each ft_block_call */
    int64_t failures; /* likewise: the rank count less the first rank that has failed, or 0 */
    double values[FT_VOTE_VALUES];
    int64_t sum;
} ft_vote;

/* Start from {ranks, vote}. */
typedef struct {
    const ft_ranks *ranks;
    ft_vote sum;
    ft_vote incoming;
    int stage; /* how many have been started */
    int source;
    MPI_Request requests[2];
} ft_ballot;

/* Goes as far as it can, and returns MPI's code. Once `*done`, the sum is that of all ranks. */
int ft_ballot_poll(ft_ballot *tally, int *done);

#endif
