/* Cuts a loop's items into batches, and runs them as a phase. Every kind of map is a set of
 * callbacks, a fragtune_object_type, on top of this. */
#ifndef FT_RUNTIME_MPI_MAP_H
#define FT_RUNTIME_MPI_MAP_H

#include <fragtune/map.h>

typedef struct {
    const char *function; /* the public one, for messages */
    const fragtune_loop *loop;
    fragtune_object_type type;
    void *context; /* for the callbacks of `type` */
    /* Either fails the map. The rank still takes part, so that the others learn of it. */
    const char *misuse;
    bool lacks_memory;
} ft_map_request;

/* The whole of a public function. The lock must not be held. */
int ft_map_run(fragtune_runtime *runtime, const ft_map_request *request);

/* What is wrong with an array that should have an element for each of the loop's items, or NULL. */
const char *ft_find_array_misuse(const fragtune_loop *loop, const void *array, size_t element_size);

static inline bool ft_overlap(const void *left, size_t left_bytes, const void *right,
                              size_t right_bytes)
{
    uintptr_t a = (uintptr_t)left;
    uintptr_t b = (uintptr_t)right;
    return left_bytes > 0 && right_bytes > 0 && a < b + right_bytes && b < a + left_bytes;
}

/* An array of elements without bytes may be NULL, which must not be added to. */
static inline unsigned char *ft_element(const void *array, size_t index, size_t size)
{
    return size > 0 ? (unsigned char *)array + index * size : (unsigned char *)array;
}

/* `alignment` is a power of two. */
static inline size_t ft_align_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) & ~(alignment - 1);
}

#endif
