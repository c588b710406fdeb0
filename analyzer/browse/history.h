/* A running rank's last two minutes: how much of each quarter of a second was useful. */
#ifndef FRAGTUNE_ANALYZER_BROWSE_HISTORY_H
#define FRAGTUNE_ANALYZER_BROWSE_HISTORY_H

#include <stdint.h>

#define FT_HISTORY_SLOT_NS INT64_C(250000000)

enum {
    FT_HISTORY_SLOTS = 480
};

typedef struct ft_time_use {
    double useful_ns;
    double seen_ns; /* the time that the trace accounts for */
} ft_time_use;

/* A zeroed history is empty. Times are not negative. */
typedef struct ft_history {
    ft_time_use slots[FT_HISTORY_SLOTS]; /* a ring */
    int64_t newest_slot;
    ft_time_use total; /* since the start */
} ft_history;

/* Adds an interval in which `useful` workers did useful work, and `seen` were watched. */
void ft_history_add(ft_history *history, int64_t from_ns, int64_t to_ns, double useful,
                    double seen);

/* Zeros for a slot that is yet to come or has been forgotten. */
ft_time_use ft_history_slot(const ft_history *history, int64_t slot);

/* NAN if nothing was seen. */
double ft_useful_share(ft_time_use use);

#endif
