/* The monotonic clock. */
#ifndef FRAGTUNE_COMMON_CLOCK_H
#define FRAGTUNE_COMMON_CLOCK_H

#include <errno.h>
#include <stdint.h>
#include <time.h>

#define FT_NS_PER_S INT64_C(1000000000)

static inline int64_t ft_clock_ns(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * FT_NS_PER_S + now.tv_nsec;
}

/* The time of day, which different hosts roughly share. */
static inline int64_t ft_realtime_ns(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * FT_NS_PER_S + now.tv_nsec;
}

static inline double ft_seconds(int64_t duration_ns)
{
    return (double)duration_ns / (double)FT_NS_PER_S;
}

/* Sleeps until ft_clock_ns() reaches the deadline, signals notwithstanding. */
static inline void ft_sleep_until_ns(int64_t deadline_ns)
{
    struct timespec deadline = {deadline_ns / FT_NS_PER_S, deadline_ns % FT_NS_PER_S};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == EINTR) {
    }
}

#endif
