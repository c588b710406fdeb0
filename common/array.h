/*
 * Growable arrays of any type. A zeroed array is empty and ready for use.
 *
 *     FT_ARRAY(double) times = {0};
 *     if (ft_array_push(&times, 1.5) != 0) { ...out of memory, the array is unchanged... }
 *     ft_array_free(&times);
 *
 * The macros evaluate their array argument more than once. Growth moves the items.
 */
#ifndef FRAGTUNE_COMMON_ARRAY_H
#define FRAGTUNE_COMMON_ARRAY_H

#include <stddef.h>
#include <stdlib.h>

#define FT_COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

#define FT_ARRAY(type)   \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Returns storage for at least `wanted` items; on failure, `items`, with `*capacity` unchanged. */
void *ft_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

#define FT_ARRAY_ITEM_SIZE(array) sizeof(__typeof__(*(array)->items))

/* Makes room for `wanted` items in all. Yields 0, or -1 when out of memory. */
#define ft_array_reserve(array, wanted)                                                          \
    ((size_t)(wanted) <= (array)->capacity                                                       \
         ? 0                                                                                     \
         : ((array)->items = ft_array_grow((void *)(array)->items, &(array)->capacity, (wanted), \
                                           FT_ARRAY_ITEM_SIZE(array)),                           \
            (array)->items && (size_t)(wanted) <= (array)->capacity ? 0 : -1))

/* Appends one item, which may be a compound literal. Yields 0, or -1 when out of memory. */
#define ft_array_push(array, ...)                     \
    (ft_array_reserve(array, (array)->count + 1) != 0 \
         ? -1                                         \
         : ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, 0))

#define ft_array_free(array) \
    (free((void *)(array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* qsort that accepts an empty array whose storage is NULL. */
void ft_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *, const void *));

/* -1, 0 or 1, for comparison functions. */
#define FT_COMPARE(left, right) (((left) > (right)) - ((left) < (right)))
#define FT_MIN(left, right) ((left) < (right) ? (left) : (right))
#define FT_MAX(left, right) ((left) > (right) ? (left) : (right))

#endif
