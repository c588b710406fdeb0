/* A priority queue that yields the least key first. A zeroed heap is empty and ready for use. */
#ifndef FRAGTUNE_COMMON_HEAP_H
#define FRAGTUNE_COMMON_HEAP_H

#include <stdbool.h>
#include <stdint.h>

#include "common/array.h"

/* Equal keys come out by rising value, so the order never depends on the order of insertion. */
typedef struct ft_heap_entry {
    double key;
    uint64_t value;
} ft_heap_entry;

/* items[0] is the least entry. */
typedef FT_ARRAY(ft_heap_entry) ft_heap;

/* Returns -1, with the heap unchanged, when out of memory. */
int ft_heap_push(ft_heap *heap, double key, uint64_t value);

/* Removes the least entry. Returns false when there is none. */
bool ft_heap_pop(ft_heap *heap, ft_heap_entry *least);

void ft_heap_free(ft_heap *heap);

#endif
