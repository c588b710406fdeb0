/*
 * The one way in which a set communicates. In a round, each rank sends parcels to the ranks that it
 * chooses and casts a vote, and all get the tally. It is the nonblocking consensus of Hoefler,
 * Siebert and Lumsdaine: a rank joins the reduction once its parcels are taken, so when that ends
 * nothing is left on the way.
 *
 * Every vote carries its rank's failure and the call that it is in. So these functions return the
 * same fragtune_status on all ranks, unless MPI itself fails.
 */
#ifndef FT_RUNTIME_MPI_BLOCKS_ROUND_H
#define FT_RUNTIME_MPI_BLOCKS_ROUND_H

#include "runtime/mpi/blocks/set.h"
#include "runtime/mpi/blocks/tally.h"

enum {
    FT_VOTE_CHANGES = 1,   /* of ft_block_directory */
    FT_VOTE_QUESTIONS = 2, /* likewise */
    FT_VOTE_STRAYS = 4,
    FT_VOTE_TRAFFIC = 8,
    FT_VOTE_OVERFULL = 16,
};

/* Sends and empties `out`, adds what arrives to `in`, and replaces the vote with the tally. Both
 * posts may be NULL. Parcels are recorded as transfers of that `kind`, unless it is 0. A rank that
 * has no memory for a parcel fails the next round. */
int ft_round(fragtune_blocks *set, ft_post *out, ft_post *in, uint32_t kind, ft_vote *vote);

/* A round that only carries failures. */
int ft_round_agree(fragtune_blocks *set);

int ft_round_broadcast(fragtune_blocks *set, void *bytes, size_t size_bytes);

/* Makes and frees the set's MPI type. The first returns 0 or -1. */
int ft_round_open(fragtune_blocks *set, ft_error *error);
void ft_round_close(fragtune_blocks *set);

/* These two enclose a collective call. The first returns why it may not go on, or 0. The second
 * passes `status` on, and after a failure drops the messages. */
int ft_call_begin(fragtune_blocks *set, ft_block_call call, const void *site);
int ft_call_end(fragtune_blocks *set, int status);

#endif
