/* What each pause of a recording was spent on, and whose code was behind the waiting. */
#ifndef FRAGTUNE_ANALYZER_MERGE_WAITS_H
#define FRAGTUNE_ANALYZER_MERGE_WAITS_H

#include "analyzer/merge/recording.h"
#include "analyzer/profile/tally.h"

/* An entry's cause is the entry on another thread whose start it needed last, with the kind of
 * wait in the bits above; or FT_NONE; or this, if all of it was waiting for nobody known. */
#define FT_CAUSE_UNKNOWN (FT_NONE - 1)

/* An entry's blame is the entry that ends the computation charged with its wait; or FT_HIGH_BIT
 * and any entry of a rank that was itself inside MPI; or FT_NONE. */

static inline bool ft_has_cause(const ft_recording *recording, size_t entry)
{
    return recording->causes[entry] < FT_CAUSE_UNKNOWN;
}

static inline uint32_t ft_cause_of(const ft_recording *recording, size_t entry)
{
    return recording->causes[entry] & ((UINT32_C(1) << FT_ENTRY_BITS) - 1);
}

static inline void ft_set_cause(ft_recording *recording, size_t entry, uint32_t cause,
                                ft_wait_kind kind)
{
    recording->causes[entry] = (uint32_t)kind << FT_ENTRY_BITS | cause;
}

static inline ft_wait_kind ft_wait_kind_of(const ft_recording *recording, size_t entry)
{
    return ft_has_cause(recording, entry) ? recording->causes[entry] >> FT_ENTRY_BITS
                                          : FT_WAIT_OTHER;
}

/* How much of the entry's pause passed before its cause began. */
static inline int64_t ft_wait_of(const ft_recording *recording, size_t entry)
{
    if (recording->causes[entry] == FT_NONE) {
        return 0;
    }
    int64_t until_ns = ft_end_of(recording, entry);
    if (ft_has_cause(recording, entry)) {
        until_ns = FT_MIN(until_ns, ft_begin_of(recording, ft_cause_of(recording, entry)));
    }
    return FT_MAX(until_ns - ft_begin_of(recording, entry), 0);
}

/* Sets the causes of the MPI calls. */
void ft_find_waits(ft_recording *recording);

/* How much more time late ranks spent in each path of functions than those that waited for them. */
typedef struct {
    uint32_t rank;
    uint32_t path; /* a frame */
    double extra_ns;
} ft_path_excess;

typedef FT_KEYED(ft_path_excess) ft_path_excesses;

/* Sets their blames. A row can name only one group, so it adds to the tally's causes what the rows
 * will miss of each group's share; those sums may wrap around until the rows are in. */
void ft_blame_waits(ft_recording *recording, ft_tally *tally, ft_path_excesses *excesses);

/* Writes the waiting that each rank's functions caused, once the tally has all rows. */
void ft_store_culprits(ft_recording *recording, const ft_tally *tally, ft_path_excesses *excesses,
                       ft_table *table);

/* Adds the sample's weight, so many times, to a rank's excess in its path. */
void ft_add_excess(ft_recording *recording, ft_path_excesses *excesses, uint32_t rank,
                   const ft_sample *sample, double times);

/* Sets both for the idle time of the runtime's workers. */
void ft_blame_idleness(ft_recording *recording);

/* Whether the entry's pause is such idle time. */
static inline bool ft_is_idle(const ft_shape *shape)
{
    return shape->role == FT_ROLE_WAIT_BEGIN || shape->role == FT_ROLE_KERNEL_END;
}

#endif
