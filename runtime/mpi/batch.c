#include "runtime/mpi/batch.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/mpi/errors.h"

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
        ft_call_fail(call, FT_FAILURE_MISMATCH);
        return false;
    }
    if (call->job.spawning_rank == runtime->ranks.rank) {
        *results = ft_element(runtime->map.results, batch->first_item, runtime->map.result_size);
        return true;
    }
    ft_buffer *buffer = ft_buffer_create(batch->result_bytes);
    if (!buffer) {
        ft_error_set(ft_last_error(), "out of memory for the results of %s", runtime->map.name);
        ft_call_fail(call, FT_FAILURE_MEMORY);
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

void ft_batch_run(fragtune_call *call)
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
        int status = map.kernel(ft_element(items, i, map.item_size),
                                ft_element(results, i, map.result_size), map.context);
        if (status != 0) {
            ft_error_set(ft_last_error(), "%s returned %d for item %" PRIu64 " of rank %d",
                         map.name, status, batch.first_item + i, call->job.spawning_rank);
            ft_call_fail(call, FT_FAILURE_KERNEL);
            call->result.status = status;
            return;
        }
    }
}

void ft_batch_deliver(void *context, uint64_t first_item, uint64_t item_count, ft_payload results)
{
    const ft_map *map = &((const fragtune_runtime *)context)->map;
    if (map->result_size > 0 && results.handle) {
        memcpy(ft_element(map->results, first_item, map->result_size), ft_payload_bytes(results),
               item_count * map->result_size);
    }
}
