/* Items of one type, found by a 64-bit key and kept in the order of their first use. A zeroed table
 * is empty. Adding an item moves the others. */
#ifndef FRAGTUNE_COMMON_KEYED_H
#define FRAGTUNE_COMMON_KEYED_H

#include "common/array.h"
#include "common/id_map.h"

#define FT_KEYED(type)    \
    struct {              \
        type *items;      \
        size_t count;     \
        size_t capacity;  \
        ft_id_map by_key; \
    }

/* Yields the key's item, which starts as the last argument, or NULL when out of memory. It
 * evaluates `table` and `key` more than once. */
#define ft_keyed_at(table, key, ...)                                                          \
    (ft_array_reserve(table, (table)->count + 1) != 0                                         \
         ? NULL                                                                               \
         : ((table)->items[(table)->count] = (__VA_ARGS__),                                   \
            (__typeof__((table)->items))ft_keyed_claim(&(table)->by_key, key, (table)->items, \
                                                       &(table)->count,                       \
                                                       FT_ARRAY_ITEM_SIZE(table))))

#define ft_keyed_free(table) (ft_array_free(table), ft_id_map_free(&(table)->by_key))

/* Finds the key's item, or takes the spare one past the end for it. */
static inline void *ft_keyed_claim(ft_id_map *by_key, uint64_t key, void *items, size_t *count,
                                   size_t item_size)
{
    const uint64_t *found = ft_id_map_find(by_key, key);
    if (!found && ft_id_map_put(by_key, key, *count) != 0) {
        return NULL;
    }
    return (char *)items + (found ? *found : (*count)++) * item_size;
}

static inline uint64_t ft_pair_key(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

#endif
