/* The data fragments that one rank knows of, in any role, by name. An entry outlives its payload,
 * so that a second write or a read too many can be told from a missing one. In a long phase, such
 * entries move to the archive. */
#ifndef FRAGTUNE_RUNTIME_CORE_STORE_H
#define FRAGTUNE_RUNTIME_CORE_STORE_H

#include "common/rank_set.h"
#include "runtime/core/archive.h"
#include "runtime/core/context.h"
#include "runtime/core/pool.h"

enum {
    FT_DATUM_KEPT = 1 << 0,
    FT_DATUM_COUNTED = 1 << 1,   /* its producer stated its reads */
    FT_DATUM_PRESENT = 1 << 2,   /* the payload is here */
    FT_DATUM_ORIGIN = 1 << 3,    /* it was written here */
    FT_DATUM_PUBLISHED = 1 << 4, /* on its home: it has been written */
    FT_DATUM_EXPECTED = 1 << 5,  /* a fragment on this rank is to write it */
    FT_DATUM_REQUESTED = 1 << 6, /* it will be sent here once it is written */
    FT_DATUM_SPENT = 1 << 7,     /* its last read is done */
    FT_DATUM_DROPPED = 1 << 8,
    FT_DATUM_CLAIMED = 1 << 9,          /* in a diagnosis, on its home: `origin` would write it */
    FT_DATUM_ALL_READS_KNOWN = 1 << 10, /* on its origin, when it was written */
    FT_DATUM_LISTED = 1 << 11,          /* for the sweep at the phase's end */
    FT_DATUM_READ_ONCE = 1 << 12,       /* so its reader frees it without being told */
    FT_DATUM_READ_TOLD = 1 << 13, /* if it is not counted: its origin has heard of a read here */
    FT_DATUM_UNREAD = 1 << 14,    /* a counted copy that no fragment here has read yet */
    FT_DATUM_FOLLOWED = 1 << 15,  /* fragments are parked here until its origin is known */
};

typedef struct ft_datum {
    struct ft_datum *next; /* in its bucket */
    struct ft_datum *next_listed;
    union {
        ft_payload payload;
        struct ft_pending *producer; /* in a diagnosis, while EXPECTED */
    };
    struct ft_pending *waiters; /* the fragments here whose first missing input it is */
    ft_rank_set holders;        /* the other ranks that this one knows to have a copy */
    ft_rank_set subscribers;    /* the ranks to send it to once it is written */
    int32_t origin;
    uint32_t reads_left; /* on its origin; until it is written, the reads that wait on a donor */
    uint32_t users;      /* places in the inputs of this rank's unfinished fragments */
    uint32_t hash;
    uint32_t flags;
    ft_key key; /* cut after its last index, so never copy it whole */
} ft_datum;

typedef struct {
    ft_context *context;
    ft_pool pool;
    ft_datum **buckets;
    size_t bucket_count; /* zero or a power of two */
    ft_datum *listed;    /* made in this phase, or kept and since spent or dropped */
    size_t listed_count;
    size_t unfinished_count; /* of those, how many the latest archiving left */
    ft_archive archive;
} ft_store;

/* Finds or adds the entry. NULL, and the phase has failed, when out of memory. */
ft_datum *ft_store_get(ft_store *store, const ft_key *key);

int ft_datum_home(const ft_context *context, const ft_datum *datum);

/* A whole key, with zeros past its indices. */
ft_key ft_key_copy(const ft_key *key);

/* Has the next sweep look at an entry, which may date from an earlier phase. */
void ft_store_list(ft_store *store, ft_datum *datum);

/* Archives the finished entries, once there are many. Only fragments may be pointing at entries. */
void ft_store_compact(ft_store *store);

/* At the end of a phase: frees all but the kept data. */
void ft_store_sweep(ft_store *store);

/* Frees everything. No fragment may be left. */
void ft_store_clear(ft_store *store);

#endif
