/* When a driver looks for messages. MPI cannot wake a sleeping thread, so the real driver polls,
 * and a simulated one uses the same numbers to know how late a message is seen. */
#ifndef FT_RUNTIME_CORE_PACING_H
#define FT_RUNTIME_CORE_PACING_H

#include <stdint.h>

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
    /* The helper's nap while the workers see to the messages themselves. */
    FT_HELPER_REST_NS = 4000000,
    /* A nap lasts this fraction of the silence before it, which bounds the delay that it adds. */
    FT_NAP_DIVISOR = 8,
};

/* How long an idle worker, or the helper during a long fragment, sleeps after `silence_ns` without
 * a message. */
static inline int64_t ft_nap_ns(int64_t silence_ns)
{
    int64_t nap_ns = silence_ns / FT_NAP_DIVISOR;
    if (nap_ns < FT_SHORTEST_NAP_NS) {
        return FT_SHORTEST_NAP_NS;
    }
    return nap_ns < FT_LONGEST_NAP_NS ? nap_ns : FT_LONGEST_NAP_NS;
}

#endif
