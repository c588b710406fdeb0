#include "runtime/mpi/map.h"

#include "common/hash.h"
#include "runtime/mpi/errors.h"
#include "runtime/mpi/phase.h"
#include "runtime/mpi/progress.h"

static const double greatest_cost = 1e18;

const char *ft_find_array_misuse(const fragtune_loop *loop, const void *array, size_t element_size)
{
    if (!loop || loop->count == 0) {
        return NULL;
    }
    if (FT_MAX(element_size, 1) > PTRDIFF_MAX / loop->count) {
        return "the count is larger than any array; is it negative?";
    }
    return array || element_size == 0 ? NULL : "the items or the results are NULL";
}

static const char *find_loop_misuse(const fragtune_loop *loop)
{
    if (!ft_is_zeroed(loop->reserved, FT_COUNT_OF(loop->reserved))) {
        return FT_RESERVED_ADVICE;
    }
    const char *misuse = ft_find_array_misuse(loop, loop->costs, loop->costs ? sizeof(double) : 0);
    for (size_t i = 0; !misuse && loop->costs && i < loop->count; i++) {
        if (!(loop->costs[i] >= 0 && loop->costs[i] <= greatest_cost)) {
            misuse = "each cost must lie between 0 and 1e18";
        }
    }
    return misuse;
}

/* ---- Cutting ---- */

typedef struct {
    size_t most_items;
    double most_cost; /* twice the mean batch's, so that costly items can move one by one */
} batch_limits;

static batch_limits choose_limits(fragtune_runtime *runtime, const ft_map *map)
{
    const fragtune_loop *loop = &map->loop;
    batch_limits limits = {ft_core_batch_items(runtime->core, map->group, loop->count), 0};
    for (size_t i = 0; loop->costs && i < loop->count; i++) {
        limits.most_cost += loop->costs[i];
    }
    limits.most_cost *= 2 * (double)limits.most_items / (double)FT_MAX(loop->count, 1);
    return limits;
}

/* Fills in the count and the cost of the batch that starts at spawn->batch.first_item. */
static void cut_batch(const fragtune_loop *loop, batch_limits limits, ft_spawn *spawn)
{
    size_t first = spawn->batch.first_item;
    size_t count = FT_MIN(limits.most_items, loop->count - first);
    if (loop->costs) {
        double cost = loop->costs[first];
        size_t taken = 1;
        while (taken < count && cost + loop->costs[first + taken] <= limits.most_cost) {
            cost += loop->costs[first + taken++];
        }
        count = taken;
        /* A hint of 0 would mean "unknown" to the core, and not "free". */
        spawn->cost_hint = FT_MAX(cost, 1e-6 * limits.most_cost);
    }
    spawn->batch.item_count = count;
    spawn->recurrence = ft_hash_combine(first, count) | 1U;
    if (loop->costs) {
        /* The batch's previous time says little once the program says that its cost has changed. */
        spawn->recurrence ^= ft_hash_bytes(&spawn->cost_hint, sizeof spawn->cost_hint) << 1;
    }
}

static void spawn_batches(fragtune_runtime *runtime, const ft_map *map)
{
    const fragtune_object_type *type = &map->type;
    const uint64_t *learned_size = ft_id_map_find(&runtime->result_size_of_map, map->group);
    size_t result_size = type->result_size == 0 && learned_size ? *learned_size : type->result_size;
    batch_limits limits = choose_limits(runtime, map);
    ft_spawn spawn = {
        .group = map->group, .arguments = &type->format, .argument_bytes = sizeof type->format};
    ft_batch *batch = &spawn.batch;
    for (; batch->first_item < map->loop.count; batch->first_item += batch->item_count) {
        cut_batch(&map->loop, limits, &spawn);
        batch->items.size_bytes =
            type->size ? type->size(batch->first_item, batch->item_count, map->callback_context)
                       : batch->item_count * type->item_size;
        batch->result_bytes = batch->item_count * result_size;
        if (ft_core_spawn(runtime->core, runtime->now_ns, &spawn) == 0) {
            return;
        }
    }
}

/* Results that were too large to move may shrink, so the figure fades while none comes back. */
static void learn_result_size(fragtune_runtime *runtime, const ft_map *map)
{
    uint64_t *known = ft_id_map_find(&runtime->result_size_of_map, map->group);
    if (map->returned_items > 0 && map->type.result_size == 0) {
        /* Without memory for it, the next map only goes without an estimate. */
        (void)ft_id_map_put(&runtime->result_size_of_map, map->group,
                            map->returned_bytes / map->returned_items);
    } else if (known) {
        *known -= *known / 8;
    }
}

/* ---- The phase ---- */

/* Returns the map's group. A rank that cannot begin has failed the phase, and must still wait. */
static uint32_t begin_map(fragtune_runtime *runtime, const ft_map_request *request)
{
    const fragtune_loop *loop = request->loop;
    if (ft_check_name(runtime, request->function, "map", loop ? loop->name : NULL) != 0 || !loop) {
        return 0;
    }
    uint32_t group = ft_core_map_group(runtime->core, ft_read_clock(runtime), loop->name);
    const char *misuse = request->misuse ? request->misuse : find_loop_misuse(loop);
    if (misuse) {
        ft_abort_phase(runtime, FT_FAILURE_USAGE, "%s of %s: %s", request->function, loop->name,
                       misuse);
    } else if (request->lacks_memory) {
        ft_abort_for_memory(runtime, request->function);
    } else {
        runtime->map = (ft_map){.group = group,
                                .loop = *loop,
                                .type = request->type,
                                .callback_context = request->context};
        ft_progress_begin(runtime);
        spawn_batches(runtime, &runtime->map);
    }
    return group;
}

int ft_map_run(fragtune_runtime *runtime, const ft_map_request *request)
{
    int status = ft_enter(runtime, request->function, FT_PROGRAM_ONLY);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    uint32_t group = begin_map(runtime, request);
    status = ft_phase_wait(runtime, group, request->type.format);
    if (status == FRAGTUNE_OK) {
        learn_result_size(runtime, &runtime->map);
        ft_progress_end(runtime);
    }
    runtime->map = (ft_map){0};
    return ft_leave(runtime, status);
}

int fragtune_map_objects(fragtune_runtime *runtime, const fragtune_loop *loop,
                         const fragtune_object_type *type)
{
    ft_map_request request = {
        .function = __func__, .loop = loop, .context = loop ? loop->context : NULL};
    if (!type || !type->run || !type->run_packed) {
        request.misuse = "its type needs `run` and `run_packed`";
    } else if (!ft_is_zeroed(type->reserved, FT_COUNT_OF(type->reserved))) {
        request.misuse = FT_RESERVED_ADVICE;
    } else {
        request.type = *type;
        request.type.format = ft_hash_combine(type->format, 2U * !type->pack + !type->unpack);
    }
    return ft_map_run(runtime, &request);
}
