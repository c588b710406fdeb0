/* Limits on input, far above real use. Readers refuse what lies past them, and name the limit. */
#ifndef FRAGTUNE_COMMON_BOUNDS_H
#define FRAGTUNE_COMMON_BOUNDS_H

#include <stddef.h>

enum {
    FT_MAX_RANKS = 1 << 20,
    FT_MAX_WORKERS = 1024,
    FT_MAX_NESTING = 64,
};

/* Files that people write by hand: settings and sites. */
#define FT_MAX_SETTINGS_BYTES ((size_t)1 << 20)

/* Files that programs write (job logs, imported JSON), after decompression. */
#define FT_MAX_INPUT_BYTES ((size_t)1 << 30)

/* Rank counts of at least this efficiency are worth their core-hours. */
#define FT_GOOD_EFFICIENCY 0.7

#endif
