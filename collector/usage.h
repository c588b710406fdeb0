/* Parts a thread's computing time into running, blocked and descheduled.
 *
 * Its CPU clock is too dear for every call, so it is read only where a call or a computation ends
 * well after the last reading. Time without a CPU comes in long pieces, and so belongs to whichever
 * of the two has just ended. */
#ifndef FT_COLLECTOR_USAGE_H
#define FT_COLLECTOR_USAGE_H

#include <stdatomic.h>

#include "trace/records.h"

enum {
    FT_USAGE_PERIOD_NS = 400000
};

/* One thread's last reading. It starts as zeros. */
typedef struct ft_core_usage {
    int64_t time_ns;
    int64_t cpu_ns;
    long sleeps;
    long preemptions;
    long file_blocks;
} ft_core_usage;

/* Time without a CPU. */
typedef struct ft_absence {
    int64_t blocked_ns;
    int64_t descheduled_ns;
    bool used_files;
} ft_absence;

static inline bool ft_usage_is_due(const ft_core_usage *usage, int64_t now_ns)
{
    return now_ns - usage->time_ns > FT_USAGE_PERIOD_NS;
}

/* Takes a reading, and gives the absence between the two times. */
ft_absence ft_usage_read(ft_core_usage *usage, int64_t since_ns, int64_t now_ns);

/* Counts an absence as part of the rank's computing. */
void ft_usage_charge(ft_absence absence);

ft_trace_usage ft_usage_total(void);

/* Set once the rank has asked for a message from any source. */
extern atomic_bool ft_takes_any_sender;

#endif
