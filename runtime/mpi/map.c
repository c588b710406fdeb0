#include "runtime/mpi/map.h"

#include <inttypes.h>
#include <string.h>

#include "common/hash.h"
#include "runtime/mpi/call.h"
#include "runtime/mpi/crew.h"
#include "runtime/mpi/errors.h"
#include "runtime/mpi/phase.h"

/* An array of elements without bytes may be NULL, which must not be added to. */
static unsigned char *element(const unsigned char *array, size_t index, size_t size)
{
    return (unsigned char *)(size > 0 ? array + index * size : array);
}

/* A batch can arrive before the ranks have found that they disagree. */
static bool belongs_to(const ft_map *map, const ft_execution *job)
{
    return job->group == map->group &&
           job->batch.items.size_bytes == job->batch.item_count * map->item_size &&
           job->batch.result_bytes == job->batch.item_count * map->result_size;
}

/* Finds where the batch's results go; false if it cannot run. */
static bool prepare_batch(fragtune_call *call, unsigned char **results)
{
    const fragtune_runtime *runtime = call->runtime;
    const ft_batch *batch = &call->job.batch;
    if (!belongs_to(&runtime->map, &call->job)) {
        ft_error_set(ft_last_error(),
                     "its fragtune_map differs from that of rank %d in name or sizes",
                     call->job.spawning_rank);
        ft_call_spoil(call, FT_FAILURE_MISMATCH);
        return false;
    }
    if (call->job.spawning_rank == runtime->ranks.rank) {
        *results = element(runtime->map.results, batch->first_item, runtime->map.result_size);
        return true;
    }
    ft_buffer *buffer = ft_buffer_create(batch->result_bytes);
    if (!buffer) {
        ft_error_set(ft_last_error(), "out of memory for the results of %s", runtime->map.name);
        ft_call_spoil(call, FT_FAILURE_MEMORY);
        return false;
    }
    call->result.results = (ft_payload){buffer, batch->result_bytes};
    *results = buffer->bytes;
    /* The spawning rank may be mapping in place, with a kernel that changes only some fields. */
    if (batch->result_bytes == batch->items.size_bytes) {
        memcpy(buffer->bytes, ft_payload_bytes(batch->items), batch->result_bytes);
    } else {
        memset(buffer->bytes, 0, batch->result_bytes);
    }
    return true;
}

void ft_map_run_batch(fragtune_call *call)
{
    unsigned char *results = NULL;
    if (!prepare_batch(call, &results)) {
        return;
    }
    /* Copies, which the compiler can keep in registers across the kernel's calls. */
    const ft_map map = call->runtime->map;
    const ft_batch batch = call->job.batch;
    const unsigned char *items = ft_payload_bytes(batch.items);
    for (size_t i = 0; i < batch.item_count; i++) {
        int status = map.kernel(element(items, i, map.item_size),
                                element(results, i, map.result_size), map.context);
        if (status != 0) {
            ft_error_set(ft_last_error(), "%s returned %d for item %" PRIu64 " of rank %d",
                         map.name, status, batch.first_item + i, call->job.spawning_rank);
            ft_call_spoil(call, FT_FAILURE_KERNEL);
            call->result.status = status;
            return;
        }
    }
}

void ft_map_deliver(void *context, uint64_t first_item, uint64_t item_count, ft_payload results)
{
    const ft_map *map = &((const fragtune_runtime *)context)->map;
    if (map->result_size > 0 && results.handle) {
        memcpy(element(map->results, first_item, map->result_size), ft_payload_bytes(results),
               item_count * map->result_size);
    }
}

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
        ft_buffer *items = ft_buffer_borrow(element(map->items, first, map->item_size));
        if (!items) {
            ft_spoil_for_memory(runtime, "fragtune_map");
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
        ft_spoil(runtime, FT_FAILURE_USAGE, "fragtune_map of %s: %s", map->name, misuse);
        return;
    }
    if (overlaps(map)) {
        /* A kernel must see the same item whether or not its result is written over it. */
        map->snapshot = ft_buffer_create(map->count * map->item_size);
        if (!map->snapshot) {
            ft_spoil_for_memory(runtime, "fragtune_map");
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
