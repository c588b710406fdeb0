#include "collector/timer.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "collector/process.h"

ft_timer_line ft_timer = {.version = 1};

/* A larger error means that the machine was suspended or migrated, so the line is fitted anew. */
static const int64_t LARGEST_ERROR_NS = 200000;

typedef struct sample {
    int64_t clock_ns;
    int64_t other;
} sample;

/* Reads another clock at a known instant of ours: the tightest of a few tries, as one may be
 * interrupted. */
static sample take_sample(int64_t (*read_other)(void))
{
    sample best = {0};
    int64_t best_spread = INT64_MAX;
    for (int attempt = 0; attempt < 5; attempt++) {
        int64_t before = read_other();
        int64_t clock_ns = ft_clock_ns();
        int64_t spread = read_other() - before;
        if (spread < best_spread) {
            best_spread = spread;
            best = (sample){clock_ns, before + spread / 2};
        }
    }
    return best;
}

static bool counter_is_trusted(void)
{
    char source[16];
    ft_read_small_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                       sizeof source);
    return ft_timer_ticks() != 0 && strcmp(source, "tsc\n") == 0;
}

static void draw_line(sample previous, sample now, int64_t next_ns)
{
    uint64_t version = atomic_load(&ft_timer.version);
    int64_t error_ns = version % 2 == 0 ? now.clock_ns - ft_timer_extrapolate(now.other) : 0;
    atomic_store(&ft_timer.version, version | 1);
    if (llabs(error_ns) > LARGEST_ERROR_NS || now.other <= previous.other) {
        return;
    }
    double ns_per_tick =
        (double)(now.clock_ns - previous.clock_ns) / (double)(now.other - previous.other);
    ns_per_tick *= 1 + (double)error_ns / (double)next_ns;
    atomic_store(&ft_timer.base_ticks, now.other);
    atomic_store(&ft_timer.base_ns, now.clock_ns - error_ns);
    atomic_store(&ft_timer.ns_per_tick,
                 (int64_t)(ns_per_tick * (double)(INT64_C(1) << FT_TIMER_FRACTION_BITS)));
    atomic_store(&ft_timer.version, (version | 1) + 1);
}

void ft_timer_adjust(int64_t next_ns)
{
    static sample previous;
    static bool trusted;
    sample now = take_sample(ft_timer_ticks);
    if (previous.clock_ns == 0) {
        trusted = counter_is_trusted();
    } else if (trusted) {
        draw_line(previous, now, next_ns);
    }
    previous = now;
}

static int64_t read_realtime_ns(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * FT_NS_PER_S + now.tv_nsec;
}

void ft_timer_read_both(int64_t *monotonic_ns, int64_t *realtime_ns)
{
    sample now = take_sample(read_realtime_ns);
    *monotonic_ns = now.clock_ns;
    *realtime_ns = now.other;
}
