/* fragtune_map_range. A batch travels as its slices of the arrays, one after the other: those that
 * are read on the way out, and those that are written on the way back. */
#include <string.h>

#include "common/hash.h"
#include "runtime/mpi/batch.h"
#include "runtime/mpi/map.h"

typedef struct {
    fragtune_range_kernel kernel;
    void *context;
    const fragtune_array *arrays;
    size_t array_count;
} range_map;

/* The room that an array's slice takes among those that travel for `access`. */
static size_t slice_bytes(const fragtune_array *array, fragtune_access access, size_t count)
{
    return array->access & access ? ft_align_up(count * array->element_size, FT_BUFFER_ALIGNMENT)
                                  : 0;
}

/* Makes the batch's output. Padding is zeroed, as it is sent too. */
static unsigned char *make_output(fragtune_batch *batch, const range_map *map,
                                  fragtune_access access, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < map->array_count; i++) {
        size += slice_bytes(&map->arrays[i], access, count);
    }
    unsigned char *output = fragtune_batch_output(batch, size);
    return output ? memset(output, 0, size) : NULL;
}

static int run(fragtune_batch *batch, size_t first, size_t count, void *context)
{
    const range_map *map = context;
    fragtune_range range = {.first = first, .count = count, .rank = fragtune_batch_rank(batch)};
    for (size_t i = 0; i < map->array_count; i++) {
        range.arrays[i] = ft_element(map->arrays[i].data, first, map->arrays[i].element_size);
    }
    return map->kernel(&range, map->context);
}

static int pack(fragtune_batch *batch, size_t first, size_t count, void *context)
{
    const range_map *map = context;
    unsigned char *output = make_output(batch, map, FRAGTUNE_IN, count);
    if (!output) {
        return -1;
    }
    for (size_t i = 0; i < map->array_count; i++) {
        const fragtune_array *array = &map->arrays[i];
        if (array->access & FRAGTUNE_IN) {
            memcpy(output, ft_element(array->data, first, array->element_size),
                   count * array->element_size);
        }
        output += slice_bytes(array, FRAGTUNE_IN, count);
    }
    return 0;
}

static int run_packed(fragtune_batch *batch, size_t first, size_t count, void *context)
{
    const range_map *map = context;
    const unsigned char *input = fragtune_batch_input(batch, NULL);
    unsigned char *output = make_output(batch, map, FRAGTUNE_OUT, count);
    if (!output) {
        return -1;
    }
    fragtune_range range = {.first = first, .count = count, .rank = fragtune_batch_rank(batch)};
    for (size_t i = 0; i < map->array_count; i++) {
        const fragtune_array *array = &map->arrays[i];
        range.arrays[i] = array->access == FRAGTUNE_IN ? (void *)input : output;
        if (array->access == FRAGTUNE_INOUT) {
            memcpy(output, input, count * array->element_size);
        }
        input += slice_bytes(array, FRAGTUNE_IN, count);
        output += slice_bytes(array, FRAGTUNE_OUT, count);
    }
    return map->kernel(&range, map->context);
}

static int unpack(fragtune_batch *batch, size_t first, size_t count, void *context)
{
    const range_map *map = context;
    const unsigned char *input = fragtune_batch_input(batch, NULL);
    for (size_t i = 0; i < map->array_count; i++) {
        const fragtune_array *array = &map->arrays[i];
        if (array->access & FRAGTUNE_OUT) {
            memcpy(ft_element(array->data, first, array->element_size), input,
                   count * array->element_size);
        }
        input += slice_bytes(array, FRAGTUNE_OUT, count);
    }
    return 0;
}

static const char *find_array_misuse(const fragtune_loop *loop, const fragtune_array *arrays,
                                     size_t index)
{
    const fragtune_array *array = &arrays[index];
    if (array->access < FRAGTUNE_IN || array->access > FRAGTUNE_INOUT) {
        return "each array's access must be FRAGTUNE_IN, FRAGTUNE_OUT or FRAGTUNE_INOUT";
    }
    if (array->element_size == 0) {
        return "an array's elements have no bytes";
    }
    const char *misuse = ft_find_array_misuse(loop, array->data, array->element_size);
    for (const fragtune_array *other = arrays; !misuse && other < array; other++) {
        /* On another rank they would be two copies, so the result would depend on the balancer. */
        if ((array->access | other->access) & FRAGTUNE_OUT &&
            ft_overlap(array->data, loop->count * array->element_size, other->data,
                       loop->count * other->element_size)) {
            misuse = "an array that is written overlaps another; pass it once, as FRAGTUNE_INOUT";
        }
    }
    return misuse;
}

static const char *find_misuse(const fragtune_loop *loop, const range_map *map)
{
    if (!map->kernel) {
        return "the kernel is NULL";
    }
    if (map->array_count > FRAGTUNE_MAX_ARRAYS) {
        return "it may have at most 32 arrays";
    }
    const char *misuse = map->arrays || map->array_count == 0 ? NULL : "the arrays are NULL";
    for (size_t i = 0; loop && !misuse && i < map->array_count; i++) {
        misuse = find_array_misuse(loop, map->arrays, i);
    }
    return misuse;
}

int fragtune_map_range(fragtune_runtime *runtime, const fragtune_loop *loop,
                       fragtune_range_kernel kernel, const fragtune_array *arrays,
                       size_t array_count)
{
    range_map map = {kernel, loop ? loop->context : NULL, arrays, array_count};
    ft_map_request request = {
        .function = __func__,
        .loop = loop,
        .type = {.run = run, .run_packed = run_packed, .format = ft_name_id(__func__)},
        .context = &map,
        .misuse = find_misuse(loop, &map)};
    fragtune_object_type *type = &request.type;
    for (size_t i = 0; loop && !request.misuse && i < array_count; i++) {
        type->item_size += arrays[i].access & FRAGTUNE_IN ? arrays[i].element_size : 0;
        type->result_size += arrays[i].access & FRAGTUNE_OUT ? arrays[i].element_size : 0;
        type->format = ft_hash_combine(type->format, 4 * arrays[i].element_size + arrays[i].access);
    }
    type->pack = type->item_size > 0 ? pack : NULL;
    type->unpack = type->result_size > 0 ? unpack : NULL;
    return ft_map_run(runtime, &request);
}
