#include "common/heap.h"

static bool precedes(ft_heap_entry left, ft_heap_entry right)
{
    return left.key < right.key || (left.key == right.key && left.value < right.value);
}

int ft_heap_push(ft_heap *heap, double key, uint64_t value)
{
    if (ft_array_reserve(heap, heap->count + 1) != 0) {
        return -1;
    }
    ft_heap_entry entry = {key, value};
    size_t hole = heap->count++;
    while (hole > 0 && precedes(entry, heap->items[(hole - 1) / 2])) {
        heap->items[hole] = heap->items[(hole - 1) / 2];
        hole = (hole - 1) / 2;
    }
    heap->items[hole] = entry;
    return 0;
}

bool ft_heap_pop(ft_heap *heap, ft_heap_entry *least)
{
    if (heap->count == 0) {
        return false;
    }
    *least = heap->items[0];
    ft_heap_entry last = heap->items[--heap->count];
    size_t hole = 0;
    for (size_t child = 1; child < heap->count; child = 2 * hole + 1) {
        if (child + 1 < heap->count && precedes(heap->items[child + 1], heap->items[child])) {
            child++;
        }
        if (!precedes(heap->items[child], last)) {
            break;
        }
        heap->items[hole] = heap->items[child];
        hole = child;
    }
    heap->items[hole] = last;
    return true;
}

void ft_heap_free(ft_heap *heap)
{
    ft_array_free(heap);
}
