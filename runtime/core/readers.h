/* Predicts which ranks will read a datum, so that it can be sent before they ask.
 *
 * A series is the data whose names differ in one index only, such as a block's edge in each step.
 * A rank that reads on through a series earns a credit for each read, and each copy sent
 * ahead spends one. So wrong guesses never cost more copies than there were reads. */
#ifndef FRAGTUNE_RUNTIME_CORE_READERS_H
#define FRAGTUNE_RUNTIME_CORE_READERS_H

#include "common/id_map.h"
#include "trace/key.h"

enum {
    FT_SERIES_READERS = 8,
    FT_MOST_PREDICTED = FT_KEY_MAX_INDICES * FT_SERIES_READERS
};

/* Start from {0}. */
typedef struct {
    ft_id_map credits; /* by series and slot: a rank, its credit and its latest index */
    uint64_t names;    /* a bit for each name that may have a series */
} ft_readers;

/* False when out of memory. */
bool ft_readers_note(ft_readers *readers, const ft_key *key, int rank);

/* Lists at most FT_MOST_PREDICTED ranks, perhaps one twice, and returns how many. */
size_t ft_readers_predict(ft_readers *readers, const ft_key *key, int *ranks);

#endif
