/* Which rank has which block. The coordinator knows all, and broadcasts each change. The others
 * keep all of a small set, and of a large one only what they have asked for. */
#ifndef FT_RUNTIME_MPI_BLOCKS_DIRECTORY_H
#define FT_RUNTIME_MPI_BLOCKS_DIRECTORY_H

#include "runtime/mpi/blocks/round.h"

enum {
    FT_BLOCK_UNKNOWN = -2
};

/* A rank, FT_BLOCK_GONE or FT_BLOCK_UNKNOWN. */
int ft_directory_owner(const fragtune_blocks *set, int64_t id);

/* This rank's flags for the first vote of a call. */
uint32_t ft_directory_needs(const fragtune_blocks *set);

/* Collective. Does what that vote's `flags` ask for. Afterwards the rank knows the owners of its
 * blocks' neighbours and of the addressees in its inbox. */
int ft_directory_update(fragtune_blocks *set, uint32_t flags);

/* Collective. Does the same after the moves in the coordinator's `news`, of which there are
 * `news_count`. */
int ft_directory_announce(fragtune_blocks *set, size_t news_count);

void ft_directory_free(ft_block_directory *directory);

#endif
