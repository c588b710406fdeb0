/* fragtune_map: one call of the kernel for each item, all of one size. */
#include <string.h>

#include "common/hash.h"
#include "runtime/mpi/batch.h"
#include "runtime/mpi/map.h"

typedef struct {
    fragtune_map_kernel kernel;
    void *context;
    const void *items;
    size_t item_size;
    void *results;
    size_t result_size;
} item_map;

/* `map` is a copy, which the compiler can keep in registers across the kernel's calls. Its arrays
 * start at the batch. */
static int run_items(fragtune_batch *batch, size_t first, size_t count, item_map map)
{
    for (size_t i = 0; i < count; i++) {
        int status = map.kernel(ft_element(map.items, i, map.item_size),
                                ft_element(map.results, i, map.result_size), map.context);
        if (status != 0) {
            fragtune_batch_blame(batch, first + i);
            return status;
        }
    }
    return 0;
}

static int run(fragtune_batch *batch, size_t first, size_t count, void *context)
{
    item_map map = *(const item_map *)context;
    map.items = ft_element(map.items, first, map.item_size);
    map.results = ft_element(map.results, first, map.result_size);
    return run_items(batch, first, count, map);
}

static int pack(fragtune_batch *batch, size_t first, size_t count, void *context)
{
    const item_map *map = context;
    return ft_batch_lend(batch, ft_element(map->items, first, map->item_size),
                         count * map->item_size);
}

static int run_packed(fragtune_batch *batch, size_t first, size_t count, void *context)
{
    item_map map = *(const item_map *)context;
    map.items = fragtune_batch_input(batch, NULL);
    map.results = fragtune_batch_output(batch, count * map.result_size);
    if (!map.results) {
        return -1;
    }
    /* The spawning rank may be mapping in place, with a kernel that changes only some fields. */
    if (map.result_size == map.item_size && map.item_size > 0) {
        memcpy(map.results, map.items, count * map.result_size);
    } else {
        memset(map.results, 0, count * map.result_size);
    }
    return run_items(batch, first, count, map);
}

static int unpack(fragtune_batch *batch, size_t first, size_t count, void *context)
{
    const item_map *map = context;
    memcpy(ft_element(map->results, first, map->result_size), fragtune_batch_input(batch, NULL),
           count * map->result_size);
    return 0;
}

static int map_items(fragtune_runtime *runtime, const char *function, const fragtune_loop *loop,
                     item_map map)
{
    ft_map_request request = {.function = function,
                              .loop = loop,
                              .type = {.run = run,
                                       .pack = map.item_size > 0 ? pack : NULL,
                                       .run_packed = run_packed,
                                       .unpack = map.result_size > 0 ? unpack : NULL,
                                       .item_size = map.item_size,
                                       .result_size = map.result_size,
                                       .format = ft_hash_combine(map.item_size, map.result_size)},
                              .context = &map};
    request.misuse =
        map.kernel ? ft_find_array_misuse(loop, map.items, map.item_size) : "the kernel is NULL";
    if (!request.misuse) {
        request.misuse = ft_find_array_misuse(loop, map.results, map.result_size);
    }
    size_t count = loop && !request.misuse ? loop->count : 0;
    ft_buffer *snapshot = NULL;
    if (ft_overlap(map.items, count * map.item_size, map.results, count * map.result_size)) {
        /* A kernel must see the same item whether or not its result is written over it. */
        snapshot = ft_buffer_create(count * map.item_size);
        request.lacks_memory = !snapshot;
        map.items = snapshot ? memcpy(snapshot->bytes, map.items, count * map.item_size) : NULL;
    }
    int status = ft_map_run(runtime, &request);
    ft_buffer_release(snapshot);
    return status;
}

int fragtune_map(fragtune_runtime *runtime, const char *name, fragtune_map_kernel kernel,
                 void *context, size_t count, const void *items, size_t item_size, void *results,
                 size_t result_size)
{
    return map_items(runtime, __func__, &(fragtune_loop){.name = name, .count = count},
                     (item_map){kernel, context, items, item_size, results, result_size});
}

int fragtune_map_items(fragtune_runtime *runtime, const fragtune_loop *loop,
                       fragtune_map_kernel kernel, const void *items, size_t item_size,
                       void *results, size_t result_size)
{
    void *context = loop ? loop->context : NULL;
    return map_items(runtime, __func__, loop,
                     (item_map){kernel, context, items, item_size, results, result_size});
}
