/*
 * PAPI counters over a thread's computations. A reading costs over a microsecond, so long
 * computations are all measured and short ones only now and then. PAPI is loaded only when counters
 * are asked for.
 */
#ifndef FRAGTUNE_COLLECTOR_COUNTERS_H
#define FRAGTUNE_COLLECTOR_COUNTERS_H

#include "trace/records.h"

enum {
    FT_COUNTER_PLACES = 256
};

/* One thread's. Starts as zeros. */
typedef struct ft_counters {
    enum {
        FT_COUNTERS_UNOPENED,
        FT_COUNTERS_RUNNING,
        FT_COUNTERS_FAILED
    } state;
    int event_set;
    long long reading[FT_TRACE_MAX_COUNTERS];
    int64_t reading_ns;
    int64_t start_ns; /* of the computation under way, or 0 */
    bool read_at_start;
    uint32_t place;
    uint8_t readings_left[FT_COUNTER_PLACES]; /* by place: for how many more starts to read */
    int64_t counted_ns; /* of the last computation; 0 if it was not measured */
    uint64_t counts[FT_TRACE_MAX_COUNTERS];
} ft_counters;

/* Whether any counter counts. The other functions need to be called only then. */
extern bool ft_counting;

/* Tries each counter of a comma-separated list, and lists them in the header with any problem. */
void ft_counters_set_up(const char *list, ft_trace_header *header);

/* A computation starts, at a place (a site) by which its length is foreseen. Returns the time after
 * any reading. */
int64_t ft_counters_start(ft_counters *counters, uint32_t place, int64_t now_ns);

/* The computation ends; sets counted_ns and counts. */
void ft_counters_stop(ft_counters *counters, int64_t now_ns);

/* It turned out to be only the gap between two polls. */
void ft_counters_skip(ft_counters *counters);

/* Call it on the thread that ends. */
void ft_counters_close(ft_counters *counters);

#endif
