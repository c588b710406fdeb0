#include "common/array.h"

#include <stdint.h>

enum {
    FIRST_CAPACITY = 4
};

void *ft_array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t most = SIZE_MAX / 2 / item_size;
    if (wanted > most) {
        return items;
    }
    size_t doubled = FT_MIN(FT_MAX(*capacity * 2, FIRST_CAPACITY), most);
    size_t grown_capacity = FT_MAX(wanted, doubled);
    void *grown = realloc(items, grown_capacity * item_size);
    if (!grown) {
        return items;
    }
    *capacity = grown_capacity;
    return grown;
}

void ft_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *, const void *))
{
    if (count > 1) {
        qsort(items, count, item_size, compare);
    }
}
