/* The entries at which one rank's steps or phases end, in the order of time. A run can have as many
 * steps as calls, so a cut that lies shortly after the previous one takes one byte. A zeroed list
 * is empty. */
#ifndef FRAGTUNE_ANALYZER_MERGE_CUTS_H
#define FRAGTUNE_ANALYZER_MERGE_CUTS_H

#include "common/array.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    FT_ARRAY(uint8_t) bytes; /* each a distance, or UINT8_MAX and then the entry itself */
    uint32_t count;
    uint32_t last;
    bool is_borrowed; /* `bytes` lies in another's storage, until it outgrows that */
} ft_cuts;

/* A zeroed cursor is before the first cut. */
typedef struct {
    size_t position;
    uint32_t passed;
    uint32_t entry; /* of the last cut passed */
} ft_cut_cursor;

static inline void ft_cuts_free(ft_cuts *cuts)
{
    free(cuts->is_borrowed ? NULL : cuts->bytes.items);
    *cuts = (ft_cuts){0};
}

static inline int ft_cuts_reserve(ft_cuts *cuts, size_t size)
{
    if (cuts->is_borrowed && size > cuts->bytes.capacity) {
        uint8_t *own = malloc(cuts->bytes.capacity);
        if (!own) {
            return -1;
        }
        cuts->bytes.items = memcpy(own, cuts->bytes.items, cuts->bytes.count);
        cuts->is_borrowed = false;
    }
    return ft_array_reserve(&cuts->bytes, size);
}

/* Returns -1 when out of memory. */
static inline int ft_cuts_add(ft_cuts *cuts, uint32_t entry)
{
    if (ft_cuts_reserve(cuts, cuts->bytes.count + 1 + sizeof entry) != 0) {
        return -1;
    }
    uint32_t distance = entry - cuts->last;
    cuts->bytes.items[cuts->bytes.count++] = (uint8_t)FT_MIN(distance, UINT8_MAX);
    if (distance >= UINT8_MAX) {
        memcpy(&cuts->bytes.items[cuts->bytes.count], &entry, sizeof entry);
        cuts->bytes.count += sizeof entry;
    }
    cuts->count++;
    cuts->last = entry;
    return 0;
}

/* False if there is no further cut. */
static inline bool ft_cuts_next(const ft_cuts *cuts, ft_cut_cursor *cursor)
{
    if (cursor->position == cuts->bytes.count) {
        return false;
    }
    uint8_t distance = cuts->bytes.items[cursor->position++];
    cursor->entry += distance;
    if (distance == UINT8_MAX) {
        memcpy(&cursor->entry, &cuts->bytes.items[cursor->position], sizeof cursor->entry);
        cursor->position += sizeof cursor->entry;
    }
    cursor->passed++;
    return true;
}

#endif
