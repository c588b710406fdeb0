#include "runtime/mpi/batch.h"

#include <stdio.h>
#include <string.h>

#include "runtime/mpi/errors.h"

struct fragtune_batch {
    int rank;
    size_t first; /* with `count`, narrowed to one item by fragtune_batch_blame */
    size_t count;
    ft_payload input;
    ft_payload output;
    int status; /* the callback's */
    /* What the runtime itself found wrong. */
    ft_failure_kind failure;
    const char *cause;
};

static int fail(fragtune_batch *batch, ft_failure_kind failure, const char *cause)
{
    batch->failure = failure;
    batch->cause = cause;
    return -1;
}

int ft_batch_fail_memory(fragtune_batch *batch)
{
    return fail(batch, FT_FAILURE_MEMORY, "out of memory");
}

/* ---- Inside a callback ---- */

int fragtune_batch_rank(const fragtune_batch *batch)
{
    return batch->rank;
}

const void *fragtune_batch_input(const fragtune_batch *batch, size_t *size)
{
    if (size) {
        *size = batch->input.size_bytes;
    }
    return batch->input.handle ? ft_payload_bytes(batch->input) : NULL;
}

static int set_output(fragtune_batch *batch, ft_buffer *buffer, size_t size_bytes)
{
    batch->output = (ft_payload){buffer, size_bytes};
    return buffer ? 0 : ft_batch_fail_memory(batch);
}

void *fragtune_batch_output(fragtune_batch *batch, size_t size)
{
    int status = batch->output.handle
                     ? fail(batch, FT_FAILURE_USAGE, "it calls fragtune_batch_output twice")
                     : set_output(batch, ft_buffer_create(size), size);
    return status == 0 ? ft_payload_bytes(batch->output) : NULL;
}

int ft_batch_lend(fragtune_batch *batch, const void *bytes, size_t size_bytes)
{
    return set_output(batch, ft_buffer_borrow(bytes), size_bytes);
}

void fragtune_batch_blame(fragtune_batch *batch, size_t item)
{
    batch->first = item;
    batch->count = 1;
}

fragtune_kept_input *fragtune_batch_keep_input(fragtune_batch *batch)
{
    if (batch->input.handle) {
        ft_buffer_share(batch->input.handle);
    }
    return batch->input.handle;
}

void fragtune_kept_input_free(fragtune_kept_input *input)
{
    if (input) {
        ft_buffer_unshare((ft_buffer *)input);
    }
}

/* ---- Calling a callback ---- */

static bool succeeds(const ft_map *map, fragtune_batch_callback callback, fragtune_batch *batch)
{
    ft_forget_kernel_failure();
    batch->status = callback(batch, batch->first, batch->count, map->callback_context);
    return batch->status == 0 && batch->failure == FT_FAILURE_NONE && !ft_kernel_failure();
}

/* Writes why the callback failed while `doing` something, and drops its output. */
static ft_failure_kind explain(const ft_map *map, fragtune_batch *batch, const char *doing,
                               ft_error *error)
{
    char items[96];
    if (batch->count == 1) {
        snprintf(items, sizeof items, "item %zu of rank %d", batch->first, batch->rank);
    } else {
        snprintf(items, sizeof items, "items %zu to %zu of rank %d", batch->first,
                 batch->first + batch->count - 1, batch->rank);
    }
    const char *cause = batch->cause ? batch->cause : ft_kernel_failure();
    if (cause) {
        ft_error_set(error, "%s failed %s %s: %s", map->loop.name, doing, items, cause);
    } else {
        ft_error_set(error, "%s returned %d for %s", map->loop.name, batch->status, items);
    }
    ft_buffer_release(batch->output.handle);
    batch->output = (ft_payload){0};
    return batch->failure != FT_FAILURE_NONE ? batch->failure : FT_FAILURE_KERNEL;
}

/* A batch can arrive before the ranks have found that they disagree. */
static bool belongs_to(const ft_map *map, const ft_execution *job)
{
    return job->group == map->group && *(const uint64_t *)job->arguments == map->type.format;
}

void ft_batch_run(fragtune_call *call)
{
    const ft_map *map = &call->runtime->map;
    const ft_execution *job = &call->job;
    if (!belongs_to(map, job)) {
        ft_error_set(ft_last_error(),
                     "its fragtune_map differs from that of rank %d in name or sizes",
                     job->spawning_rank);
        ft_call_fail(call, FT_FAILURE_MISMATCH);
        return;
    }
    bool is_own = job->spawning_rank == call->runtime->ranks.rank;
    if (!is_own && map->type.pack && job->batch.items.size_bytes == 0) {
        return; /* Its rank could not pack it, and fails the phase. */
    }
    fragtune_batch batch = {.rank = job->spawning_rank,
                            .first = job->batch.first_item,
                            .count = job->batch.item_count,
                            .input = is_own ? (ft_payload){0} : job->batch.items};
    if (succeeds(map, is_own ? map->type.run : map->type.run_packed, &batch)) {
        call->result.results = batch.output;
        return;
    }
    ft_call_fail(call, explain(map, &batch, "on", ft_last_error()));
    call->result.status = batch.status != 0 ? batch.status : -1;
}

static void defer_failure(fragtune_runtime *runtime, fragtune_batch *batch, const char *doing)
{
    runtime->map.failure = explain(&runtime->map, batch, doing, &runtime->map_error);
    ft_keep_failure_details(&runtime->failure_details);
}

ft_payload ft_batch_pack(void *context, uint64_t first_item, uint64_t item_count)
{
    fragtune_runtime *runtime = context;
    ft_map *map = &runtime->map;
    fragtune_batch batch = {.rank = runtime->ranks.rank, .first = first_item, .count = item_count};
    if (!map->type.pack || map->failure != FT_FAILURE_NONE) {
        return batch.output;
    }
    bool packed = succeeds(map, map->type.pack, &batch);
    if (packed && batch.output.size_bytes == 0) {
        fail(&batch, FT_FAILURE_USAGE, "`pack` wrote no bytes");
        packed = false;
    }
    if (!packed) {
        defer_failure(runtime, &batch, "to pack");
    }
    return batch.output;
}

void ft_batch_deliver(void *context, uint64_t first_item, uint64_t item_count, ft_payload results)
{
    fragtune_runtime *runtime = context;
    ft_map *map = &runtime->map;
    if (!map->type.unpack || map->failure != FT_FAILURE_NONE) {
        return;
    }
    map->returned_items += item_count;
    map->returned_bytes += results.size_bytes;
    fragtune_batch batch = {
        .rank = runtime->ranks.rank, .first = first_item, .count = item_count, .input = results};
    if (succeeds(map, map->type.unpack, &batch)) {
        ft_buffer_release(batch.output.handle);
    } else {
        defer_failure(runtime, &batch, "to unpack the results of");
    }
}

void ft_batch_raise_failure(fragtune_runtime *runtime)
{
    if (runtime->map.failure != FT_FAILURE_NONE && !runtime->map.has_raised_failure) {
        runtime->map.has_raised_failure = true;
        ft_core_fail(runtime->core, runtime->map.failure, runtime->map_error.message);
    }
}
