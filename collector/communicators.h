/*
 * The communicators, windows and files that the program has. Call everything under the lock.
 *
 * Members agree on a communicator's key without a message: they all derive it from its parent's
 * key, from how many children that parent has had, and from the new one's first member.
 */
#ifndef FRAGTUNE_COLLECTOR_COMMUNICATORS_H
#define FRAGTUNE_COLLECTOR_COMMUNICATORS_H

#include "collector/library.h"
#include "common/array.h"
#include "trace/records.h"

typedef struct ft_neighbors {
    int source_count;
    int target_count;
    int ranks[]; /* the sources, then the targets, in the order of a neighbourhood call's blocks */
} ft_neighbors;

typedef FT_ARRAY(int32_t) ft_world_ranks;

typedef struct ft_communicator {
    ft_trace_communicator definition;
    size_t reference_count;
    int peer_count; /* of the group that ranks in calls refer to */
    MPI_Group peers;
    int *world_ranks; /* plus 2, and filled in as needed; NULL for MPI_COMM_WORLD */
    uint32_t collective_count;
    uint64_t child_count;
    ft_neighbors *neighbors;
    ft_world_ranks origins; /* of a window: those of its last MPI_Win_post */
    ft_world_ranks targets; /* and of its last MPI_Win_start */
} ft_communicator;

extern ft_communicator *ft_world;

/* Takes the lock, and the group of all ranks. False if memory is short. */
bool ft_communicators_start(MPI_Group world);

/* NULL for a handle that is not known. */
ft_communicator *ft_communicator_find(ft_handle handle);

/* Defines a communicator that has no parent shared by its members, or whose making was not seen.
 * Its key comes from its members, `tag`, and how many such were adopted before. NULL if memory is
 * short. */
ft_communicator *ft_communicator_adopt(ft_handle comm, int tag);

/* For the valid handle of a communicator proper. NULL if memory is short. */
static inline ft_communicator *ft_communicator_get(ft_handle comm)
{
    ft_communicator *known = comm == ft_mpi.world ? ft_world : ft_communicator_find(comm);
    return known != NULL ? known : ft_communicator_adopt(comm, 0);
}

/* Counts a child of the parent, and defines it unless `handle` is MPI_COMM_NULL. Its members are
 * those of the communicator `model`. */
void ft_communicator_derive(ft_communicator *parent, ft_handle handle, ft_handle model);

/* Forgets the handle, and hands its reference to the caller. NULL if it is not known. */
ft_communicator *ft_communicator_take(ft_handle handle);

/* Requests hold references, as they may outlive the handle. */
void ft_communicator_release(ft_communicator *communicator);

int32_t ft_communicator_translate(ft_communicator *communicator, int rank);

/* FT_TRACE_NO_PEER for a wildcard, and for any other value that is no rank. */
static inline int32_t ft_world_rank(ft_communicator *communicator, int rank)
{
    if (rank < 0 || rank >= communicator->peer_count) {
        return FT_TRACE_NO_PEER;
    }
    return communicator == ft_world ? rank : ft_communicator_translate(communicator, rank);
}

/* Replaces the list by the group's members; by none if memory is short. */
void ft_list_members(ft_handle group, ft_world_ranks *members);

/* NULL if it has no topology, or memory is short. */
const ft_neighbors *ft_communicator_neighbors(ft_communicator *communicator, ft_handle comm);

#endif
