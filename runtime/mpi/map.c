/* fragtune_map: cuts a loop's items into batches, and runs them as a phase. */
#include <string.h>

#include "common/hash.h"
#include "runtime/mpi/batch.h"
#include "runtime/mpi/errors.h"
#include "runtime/mpi/phase.h"

static bool overlaps(const ft_map *map)
{
    uintptr_t items = (uintptr_t)map->items;
    uintptr_t results = (uintptr_t)map->results;
    return FT_MAX(items, results) <
           FT_MIN(items + map->count * map->item_size, results + map->count * map->result_size);
}

static const char *find_misuse(const ft_map *map)
{
    if (!map->kernel) {
        return "the kernel is NULL";
    }
    if (map->count == 0) {
        return NULL;
    }
    if (FT_MAX(map->item_size, map->result_size) > PTRDIFF_MAX / map->count ||
        map->count > PTRDIFF_MAX) {
        return "the count is larger than any array; is it negative?";
    }
    if ((!map->items && map->item_size > 0) || (!map->results && map->result_size > 0)) {
        return "the items or the results are NULL";
    }
    return NULL;
}

static void spawn_batches(fragtune_runtime *runtime, const ft_map *map)
{
    uint64_t batch_items = ft_core_batch_items(runtime->core, map->group, map->count);
    ft_spawn spawn = {.group = map->group};
    for (size_t first = 0; first < map->count; first += batch_items) {
        uint64_t count = FT_MIN(batch_items, map->count - first);
        ft_buffer *items = ft_buffer_borrow(ft_element(map->items, first, map->item_size));
        if (!items) {
            ft_abort_for_memory(runtime, "fragtune_map");
            return;
        }
        spawn.recurrence = ft_hash_combine(first, count) | 1U;
        spawn.batch = (ft_batch){.first_item = first,
                                 .item_count = count,
                                 .items = {items, count * map->item_size},
                                 .result_bytes = count * map->result_size};
        if (ft_core_spawn(runtime->core, runtime->now_ns, &spawn) == 0) {
            return;
        }
    }
}

/* A rank that cannot begin the map has failed the phase, and still has to wait for the others. */
static void begin_map(fragtune_runtime *runtime, ft_map *map)
{
    if (ft_check_name(runtime, "fragtune_map", "map", map->name) != FRAGTUNE_OK) {
        return;
    }
    map->group = ft_core_map_group(runtime->core, ft_read_clock(runtime), map->name);
    const char *misuse = find_misuse(map);
    if (misuse) {
        ft_abort_phase(runtime, FT_FAILURE_USAGE, "fragtune_map of %s: %s", map->name, misuse);
        return;
    }
    if (overlaps(map)) {
        /* A kernel must see the same item whether or not its result is written over it. */
        map->snapshot = ft_buffer_create(map->count * map->item_size);
        if (!map->snapshot) {
            ft_abort_for_memory(runtime, "fragtune_map");
            return;
        }
        map->items = memcpy(map->snapshot->bytes, map->items, map->count * map->item_size);
    }
    runtime->map = *map;
    spawn_batches(runtime, map);
}

int fragtune_map(fragtune_runtime *runtime, const char *name, fragtune_map_kernel kernel,
                 void *context, size_t count, const void *items, size_t item_size, void *results,
                 size_t result_size)
{
    int status = ft_enter(runtime, __func__, FT_PROGRAM_ONLY);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    ft_map map = {0, name, kernel, context, count, items, item_size, results, result_size, NULL};
    begin_map(runtime, &map);
    status = ft_phase_wait(runtime, map.group, ft_hash_combine(item_size, result_size));
    runtime->map = (ft_map){0};
    ft_buffer_release(map.snapshot);
    return ft_leave(runtime, status);
}
