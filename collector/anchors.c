#include "collector/anchors.h"

#include "common/array.h"
#include "common/hash.h"

enum {
    LOWEST_LEVEL = 14,  /* 16 microseconds */
    HIGHEST_LEVEL = 50, /* 13 days */
    FRACTION_BITS = 8
};

static uint64_t chosen_half(unsigned level, uint64_t cell)
{
    return 2 * cell + (ft_hash_combine(cell, level) & 1);
}

static ft_anchor anchor_of(unsigned level, uint64_t cell)
{
    uint64_t lowest_cell = cell;
    for (unsigned below = level; below > LOWEST_LEVEL; below--) {
        lowest_cell = chosen_half(below, lowest_cell);
    }
    while (level < HIGHEST_LEVEL && chosen_half(level + 1, cell / 2) == cell) {
        level++;
        cell /= 2;
    }
    uint32_t fraction = (uint32_t)(ft_hash_mix(lowest_cell) >> (64 - FRACTION_BITS));
    return (ft_anchor){(int64_t)(lowest_cell << LOWEST_LEVEL), level << FRACTION_BITS | fraction};
}

ft_anchor ft_anchor_after(int64_t realtime_ns, uint32_t least_priority)
{
    least_priority = FT_MIN(least_priority, (uint32_t)HIGHEST_LEVEL << FRACTION_BITS);
    unsigned level = FT_MAX(least_priority >> FRACTION_BITS, (unsigned)LOWEST_LEVEL);
    for (uint64_t cell = (uint64_t)realtime_ns >> level;; cell++) {
        ft_anchor anchor = anchor_of(level, cell);
        if (anchor.realtime_ns > realtime_ns && anchor.priority >= least_priority) {
            return anchor;
        }
    }
}

uint32_t ft_anchor_priority_for(int64_t spacing_ns)
{
    return spacing_ns < 2 ? 0
                          : (uint32_t)(63 - __builtin_clzll((uint64_t)spacing_ns)) << FRACTION_BITS;
}
