/* What each pause of a recording was spent on, and whose code was behind the waiting. */
#ifndef FRAGTUNE_ANALYZER_MERGE_WAITS_H
#define FRAGTUNE_ANALYZER_MERGE_WAITS_H

#include "analyzer/merge/recording.h"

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

/* Sets their blames. */
void ft_blame_waits(ft_recording *recording);

/* Sets both for the idle time of the runtime's workers. */
void ft_blame_idleness(ft_recording *recording);

/* Whether the entry's pause is such idle time. */
static inline bool ft_is_idle(const ft_shape *shape)
{
    return shape->role == FT_ROLE_WAIT_BEGIN || shape->role == FT_ROLE_KERNEL_END;
}

#endif
