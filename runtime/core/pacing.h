/* When a driver looks for messages. MPI cannot wake a sleeping thread, so the real driver polls,
 * and a simulated one uses the same numbers to know how late a message is seen. */
#ifndef FT_RUNTIME_CORE_PACING_H
#define FT_RUNTIME_CORE_PACING_H

#include <stdint.h>

#include "common/array.h"

enum {
    /* Between fragments, a worker looks for messages at most this often. */
    FT_POLL_INTERVAL_NS = 20000,
    /* An idle worker polls without a pause for this long, and then naps. */
    FT_SPIN_NS = 500000,
    /* The same, on a host with more workers than processors, where spinning holds others up. */
    FT_CROWDED_SPIN_NS = 5000,
    /* After a message, as the next one often follows at once. */
    FT_REPLY_SPIN_NS = 20000,
    FT_SHORTEST_NAP_NS = 50000,
    FT_LONGEST_NAP_NS = 2000000,
    /* While a transfer is under way, as each step of it needs a poll. */
    FT_TRANSFER_NAP_NS = 200000,
    /* A nap lasts this fraction of the silence before it, which bounds the delay that it adds. */
    FT_NAP_DIVISOR = 8,
};

/* Each time that the helper wakes,
 * it takes some 20 us from the worker whose processor it shares. */
enum {
    /* With fragments shorter than this, the workers look often enough by themselves. */
    FT_LONG_FRAGMENT_NS = 3000000,
    FT_HELPER_SHORTEST_NAP_NS = 400000,
    FT_HELPER_LONGEST_NAP_NS = 2500000,
    /* The longer that no fragment has been long, the longer it rests, up to this. */
    FT_HELPER_LONGEST_REST_NS = 40000000,
};

/* How long an idle worker sleeps after `silence_ns` without a message. */
static inline int64_t ft_nap_ns(int64_t silence_ns)
{
    return FT_MIN(FT_MAX(silence_ns / FT_NAP_DIVISOR, FT_SHORTEST_NAP_NS), FT_LONGEST_NAP_NS);
}

/* The same for the helper, during a long fragment. */
static inline int64_t ft_helper_nap_ns(int64_t silence_ns)
{
    return FT_MIN(FT_MAX(silence_ns / 2, FT_HELPER_SHORTEST_NAP_NS), FT_HELPER_LONGEST_NAP_NS);
}

/* How long the helper sleeps when the last long fragment was `calm_ns` ago. */
static inline int64_t ft_helper_rest_ns(int64_t calm_ns)
{
    return FT_MIN(FT_MAX(calm_ns / 4, FT_HELPER_LONGEST_NAP_NS), FT_HELPER_LONGEST_REST_NS);
}

#endif
