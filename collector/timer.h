/*
 * CLOCK_MONOTONIC at less than half its cost. Where the kernel itself trusts the CPU's time-stamp
 * counter, readings are extrapolated from that, along a line whose slope the heartbeat keeps
 * correcting. Elsewhere, and until the line is known, the real clock is read.
 */
#ifndef FRAGTUNE_COLLECTOR_TIMER_H
#define FRAGTUNE_COLLECTOR_TIMER_H

#include <stdatomic.h>

#include "common/clock.h"

enum {
    FT_TIMER_FRACTION_BITS = 32
};

/* A sequence lock: `version` is odd while the line changes, and before there is one. */
typedef struct ft_timer_line {
    _Atomic uint64_t version;
    _Atomic int64_t base_ticks;
    _Atomic int64_t base_ns;
    _Atomic int64_t ns_per_tick; /* with FT_TIMER_FRACTION_BITS */
} ft_timer_line;

extern ft_timer_line ft_timer;

static inline int64_t ft_timer_ticks(void)
{
#ifdef __x86_64__
    return (int64_t)__builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

static inline int64_t ft_timer_extrapolate(int64_t ticks)
{
    __extension__ __int128 elapsed =
        ticks - atomic_load_explicit(&ft_timer.base_ticks, memory_order_acquire);
    elapsed *= atomic_load_explicit(&ft_timer.ns_per_tick, memory_order_acquire);
    return atomic_load_explicit(&ft_timer.base_ns, memory_order_acquire) +
           (int64_t)(elapsed >> FT_TIMER_FRACTION_BITS);
}

static inline int64_t ft_timer_ns(void)
{
    uint64_t version = atomic_load_explicit(&ft_timer.version, memory_order_acquire);
    if (version % 2 == 0) {
        int64_t now_ns = ft_timer_extrapolate(ft_timer_ticks());
        if (version == atomic_load_explicit(&ft_timer.version, memory_order_relaxed)) {
            return now_ns;
        }
    }
    return ft_clock_ns();
}

/* Compares the counter with the clock, and aims to have made up the difference when called again,
 * after `next_ns`. Call it from one thread. */
void ft_timer_adjust(int64_t next_ns);

/* One instant on CLOCK_MONOTONIC and CLOCK_REALTIME. */
void ft_timer_read_both(int64_t *monotonic_ns, int64_t *realtime_ns);

#endif
