/* Bytes on their way to or from other ranks, in one parcel for each. Start from {0}. */
#ifndef FRAGTUNE_RUNTIME_BLOCKS_POST_H
#define FRAGTUNE_RUNTIME_BLOCKS_POST_H

#include "common/keyed.h"

/* Everything in a parcel starts on one of these. MPI counts them, so a parcel can hold 32 GiB. */
typedef struct {
    _Alignas(16) unsigned char bytes[16];
} ft_post_unit;

typedef struct {
    int rank;
    int idle_rounds;
    FT_ARRAY(ft_post_unit) units;
} ft_post_parcel;

typedef FT_KEYED(ft_post_parcel) ft_post;

static inline size_t ft_post_units(size_t size_bytes)
{
    return size_bytes / sizeof(ft_post_unit) + (size_bytes % sizeof(ft_post_unit) > 0);
}

/* Room at the end of the rank's parcel, good until the next is asked for. NULL when out of memory
 * or past 32 GiB. */
void *ft_post_add(ft_post *post, int rank, size_t size_bytes);

/* Appends a copy. Returns -1 where ft_post_add gives NULL. */
int ft_post_put(ft_post *post, int rank, const void *bytes, size_t size_bytes);

/* Hands the rank's parcel over from one post to another. Returns -1 when out of memory. */
int ft_post_pass(ft_post *from, ft_post *to, int rank);

/* Empties the parcels, and frees the room that has not been needed for a while. */
void ft_post_clear(ft_post *post);
void ft_post_free(ft_post *post);

/* Reads the next item at `*cursor`, in units. */
static inline void *ft_post_read(const ft_post_parcel *parcel, size_t *cursor, size_t size_bytes)
{
    void *item = parcel->units.items + *cursor;
    *cursor += ft_post_units(size_bytes);
    return item;
}

#endif
