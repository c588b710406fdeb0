/* Work for test programs that takes a known time, whatever the machine. */
#ifndef FT_TESTS_SUPPORT_SPIN_H
#define FT_TESTS_SUPPORT_SPIN_H

#include <time.h>

static inline double spin_clock_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* A macro, so that the time is its user's own. */
#define SPIN(duration_s)                                                        \
    do {                                                                        \
        const double spin_end_s = spin_clock_s() + (duration_s);                \
        struct timespec now;                                                    \
        do {                                                                    \
            clock_gettime(CLOCK_MONOTONIC, &now);                               \
        } while ((double)now.tv_sec + (double)now.tv_nsec * 1e-9 < spin_end_s); \
    } while (0)

static inline void sleep_s(double duration_s)
{
    const long long end_ns = (long long)((spin_clock_s() + duration_s) * 1e9);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                    &(struct timespec){end_ns / 1000000000, end_ns % 1000000000}, NULL);
}

#define OUT_OF_LINE __attribute__((noinline)) static

#endif
