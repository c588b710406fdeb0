/* Fragments that are to start where their first input is written. One waits beside the input's
 * producer, or else on the input's home, until that rank is known. */
#ifndef FRAGTUNE_RUNTIME_CORE_FOLLOWERS_H
#define FRAGTUNE_RUNTIME_CORE_FOLLOWERS_H

#include "runtime/core/records.h"
#include "runtime/core/store.h"

/* The record's inputs, outputs and arguments follow it. */
typedef struct ft_follower {
    struct ft_follower *next;
    ft_fragment_record record;
} ft_follower;

typedef struct {
    ft_datum *datum;
    ft_follower *first;
    ft_follower *last;
} ft_following;

/* Start from {0}. */
typedef struct {
    FT_ARRAY(ft_following) lists;
    ft_id_map list_of; /* by the datum's address */
} ft_followers;

/* The rank that wrote the datum, or FT_NO_RANK if this one does not know it. */
int ft_known_origin(const ft_context *context, const ft_datum *datum);

/* False when out of memory. */
bool ft_followers_park(ft_followers *followers, ft_datum *datum, const ft_spawn *spawn,
                       uint64_t id);

/* Hands over the followers of a datum that is FT_DATUM_FOLLOWED, oldest first. Free each. */
ft_follower *ft_followers_take(ft_followers *followers, ft_datum *datum);

void ft_followers_clear(ft_followers *followers);

#endif
