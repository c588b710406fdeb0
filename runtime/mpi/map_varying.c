/* fragtune_map_varying. Items and results travel alike: a table of their sizes,
 * then their bytes. */
#include <string.h>

#include "runtime/mpi/batch.h"
#include "runtime/mpi/map.h"

typedef struct {
    fragtune_varying_kernel kernel;
    void *context;
    const fragtune_bytes *items;
    fragtune_bytes *results;
} varying_map;

static size_t padded(size_t size)
{
    return ft_align_up(size, 16);
}

static size_t packed_size(const fragtune_bytes *pieces, size_t count)
{
    size_t size = padded(count * sizeof(size_t));
    for (size_t i = 0; i < count; i++) {
        size += padded(pieces[i].size);
    }
    return size;
}

/* Returns where the next piece goes. */
static unsigned char *write_piece(unsigned char *cursor, const void *bytes, size_t size)
{
    if (size > 0) {
        memcpy(cursor, bytes, size);
    }
    memset(cursor + size, 0, padded(size) - size);
    return cursor + padded(size);
}

static int write_pieces(fragtune_batch *batch, const fragtune_bytes *pieces, size_t count)
{
    size_t *sizes = fragtune_batch_output(batch, packed_size(pieces, count));
    if (!sizes) {
        return -1;
    }
    size_t table_bytes = padded(count * sizeof *sizes);
    unsigned char *cursor = (unsigned char *)memset(sizes, 0, table_bytes) + table_bytes;
    for (size_t i = 0; i < count; i++) {
        sizes[i] = pieces[i].size;
        cursor = write_piece(cursor, pieces[i].data, pieces[i].size);
    }
    return 0;
}

/* Points the pieces into the batch's input. */
static void read_pieces(const fragtune_batch *batch, fragtune_bytes *pieces, size_t count)
{
    const size_t *sizes = fragtune_batch_input(batch, NULL);
    unsigned char *cursor = (unsigned char *)sizes + padded(count * sizeof *sizes);
    for (size_t i = 0; i < count; i++) {
        pieces[i] = (fragtune_bytes){cursor, sizes[i]};
        cursor += padded(sizes[i]);
    }
}

static void free_pieces(fragtune_bytes *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(pieces[i].data);
        pieces[i] = (fragtune_bytes){0};
    }
}

/* The arrays of `map` start at the batch. */
static int run_items(fragtune_batch *batch, size_t first, size_t count, varying_map map)
{
    for (size_t i = 0; i < count; i++) {
        int status = map.kernel(map.items[i].data, map.items[i].size, &map.results[i], map.context);
        if (status == 0 && !map.results[i].data && map.results[i].size > 0) {
            status = fragtune_fail("its result has a size, but its data is NULL");
        }
        if (status != 0) {
            fragtune_batch_blame(batch, first + i);
            return status;
        }
    }
    return 0;
}

static int run(fragtune_batch *batch, size_t first, size_t count, void *context)
{
    varying_map map = *(const varying_map *)context;
    map.items += first;
    map.results += first;
    return run_items(batch, first, count, map);
}

static size_t measure(size_t first, size_t count, void *context)
{
    return packed_size(((const varying_map *)context)->items + first, count);
}

static int pack(fragtune_batch *batch, size_t first, size_t count, void *context)
{
    return write_pieces(batch, ((const varying_map *)context)->items + first, count);
}

static int run_packed(fragtune_batch *batch, size_t first, size_t count, void *context)
{
    fragtune_bytes *pieces = calloc(2 * count, sizeof *pieces);
    if (!pieces) {
        return ft_batch_fail_memory(batch);
    }
    read_pieces(batch, pieces, count);
    varying_map map = *(const varying_map *)context;
    map.items = pieces;
    map.results = pieces + count;
    int status = run_items(batch, first, count, map);
    if (status == 0) {
        status = write_pieces(batch, map.results, count);
    }
    free_pieces(map.results, count);
    free(pieces);
    return status;
}

static int unpack(fragtune_batch *batch, size_t first, size_t count, void *context)
{
    fragtune_bytes *results = ((const varying_map *)context)->results + first;
    read_pieces(batch, results, count);
    int status = 0;
    for (size_t i = 0; i < count; i++) {
        size_t size = results[i].size;
        void *copy = size > 0 ? malloc(size) : NULL;
        results[i].data = copy ? memcpy(copy, results[i].data, size) : NULL;
        if (size > 0 && !copy) {
            status = ft_batch_fail_memory(batch);
        }
    }
    return status;
}

/* What is wrong with the two arrays themselves. Unless nothing is,
 * the results may not be touched. */
static const char *find_array_misuse(const fragtune_loop *loop, const varying_map *map)
{
    const char *misuse = ft_find_array_misuse(loop, map->items, sizeof *map->items);
    if (misuse || !loop) {
        return misuse;
    }
    size_t array_bytes = loop->count * sizeof *map->items;
    return ft_overlap(map->items, array_bytes, map->results, array_bytes)
               ? "the items and the results must be two arrays"
               : ft_find_array_misuse(loop, map->results, sizeof *map->results);
}

int fragtune_map_varying(fragtune_runtime *runtime, const fragtune_loop *loop,
                         fragtune_varying_kernel kernel, const fragtune_bytes *items,
                         fragtune_bytes *results)
{
    varying_map map = {kernel, loop ? loop->context : NULL, items, results};
    ft_map_request request = {.function = __func__,
                              .loop = loop,
                              .type = {.run = run,
                                       .pack = pack,
                                       .run_packed = run_packed,
                                       .unpack = unpack,
                                       .size = measure,
                                       .format = ft_name_id(__func__)},
                              .context = &map,
                              .misuse = find_array_misuse(loop, &map)};
    size_t count = loop && !request.misuse ? loop->count : 0;
    for (size_t i = 0; i < count; i++) {
        results[i] = (fragtune_bytes){0};
        if (items[i].size > PTRDIFF_MAX / count || (!items[i].data && items[i].size > 0)) {
            request.misuse = "an item's data is NULL, or its size is negative";
        }
    }
    if (!kernel) {
        request.misuse = "the kernel is NULL";
    }
    int status = ft_map_run(runtime, &request);
    if (status != FRAGTUNE_OK) {
        free_pieces(results, count);
    }
    return status;
}
