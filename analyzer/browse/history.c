#include "analyzer/browse/history.h"

#include <math.h>

#include "common/array.h"

static int64_t oldest_slot(int64_t newest_slot)
{
    return FT_MAX(newest_slot - FT_HISTORY_SLOTS + 1, 0);
}

static void advance(ft_history *history, int64_t newest_slot)
{
    for (int64_t slot = FT_MAX(history->newest_slot + 1, oldest_slot(newest_slot));
         slot <= newest_slot; slot++) {
        history->slots[slot % FT_HISTORY_SLOTS] = (ft_time_use){0};
    }
    history->newest_slot = FT_MAX(history->newest_slot, newest_slot);
}

static void add_use(ft_time_use *use, int64_t length_ns, double useful, double seen)
{
    use->useful_ns += (double)length_ns * useful;
    use->seen_ns += (double)length_ns * seen;
}

void ft_history_add(ft_history *history, int64_t from_ns, int64_t to_ns, double useful, double seen)
{
    if (to_ns <= from_ns) {
        return;
    }
    add_use(&history->total, to_ns - from_ns, useful, seen);
    int64_t last_slot = (to_ns - 1) / FT_HISTORY_SLOT_NS;
    advance(history, last_slot);
    for (int64_t slot = FT_MAX(from_ns / FT_HISTORY_SLOT_NS, oldest_slot(history->newest_slot));
         slot <= last_slot; slot++) {
        int64_t start_ns = slot * FT_HISTORY_SLOT_NS;
        add_use(&history->slots[slot % FT_HISTORY_SLOTS],
                FT_MIN(to_ns, start_ns + FT_HISTORY_SLOT_NS) - FT_MAX(from_ns, start_ns), useful,
                seen);
    }
}

ft_time_use ft_history_slot(const ft_history *history, int64_t slot)
{
    if (slot < oldest_slot(history->newest_slot) || slot > history->newest_slot) {
        return (ft_time_use){0};
    }
    return history->slots[slot % FT_HISTORY_SLOTS];
}

double ft_useful_share(ft_time_use use)
{
    return use.seen_ns > 0 ? FT_MIN(use.useful_ns / use.seen_ns, 1) : NAN;
}
