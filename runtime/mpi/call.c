#include "runtime/mpi/call.h"

#include "common/units.h"
#include "runtime/mpi/batch.h"
#include "runtime/mpi/errors.h"
#include <string.h>

/* Moves an output that has lost most of its bytes to a buffer of its size, if there is memory. */
static void trim(fragtune_runtime *runtime, ft_payload *output)
{
    enum {
        LEAST_SAVED_BYTES = 4 * FT_BUFFER_ALIGNMENT
    };
    ft_buffer *large = output->handle;
    bool is_wasteful = ft_buffer_capacity(large) > 2 * output->size_bytes + LEAST_SAVED_BYTES;
    ft_buffer *small = is_wasteful ? ft_buffer_create(output->size_bytes) : NULL;
    if (small) {
        memcpy(small->bytes, large->bytes, output->size_bytes);
        output->handle = small;
        pthread_mutex_lock(&runtime->lock);
        ft_buffer_release(large);
        pthread_mutex_unlock(&runtime->lock);
    }
}

static void run_kernel(fragtune_call *call)
{
    /* The table does not change during a wait. The core starts only groups registered here, but
     * this rank may know the name only as a map's. */
    const fragtune_runtime *runtime = call->runtime;
    const uint64_t *index = ft_id_map_find(&runtime->kernel_of_group, call->job.group);
    if (!index) {
        ft_error_set(ft_last_error(),
                     "it lacks a kernel of rank %d; register the same on all ranks",
                     call->job.spawning_rank);
        ft_call_fail(call, FT_FAILURE_MISMATCH);
        return;
    }
    call->kernel = &runtime->kernels.items[*index];
    ft_forget_kernel_failure();
    int status = call->kernel->function(call, call->kernel->context);
    if (ft_kernel_failure()) {
        ft_error_set(ft_last_error(), "%s failed: %s", call->kernel->name, ft_kernel_failure());
        ft_call_fail(call, FT_FAILURE_KERNEL);
    }
    if (status != 0) {
        call->result.status = status;
    }
    for (size_t i = 0; i < call->job.output_count && call->result.status == 0; i++) {
        if (!call->job.outputs[i].handle) {
            call->result.status = -1;
            call->result.text = "it left an output unwritten; call fragtune_output for each";
        } else {
            trim(call->runtime, &call->job.outputs[i]);
        }
    }
}

void ft_call_run(fragtune_call *call)
{
    const ft_collector_hooks *collector = call->runtime->collector;
    /* A kernel may use a runtime of its own. */
    const fragtune_call *outer_call = ft_running_call;
    ft_running_call = call;
    if (collector) {
        collector->kernel_begin();
    }
    if (call->job.batch.item_count > 0) {
        ft_batch_run(call);
    } else if (!call->job.is_cancelled) {
        run_kernel(call);
    }
    if (collector) {
        collector->kernel_end();
    }
    ft_running_call = outer_call;
}

fragtune_runtime *fragtune_call_runtime(const fragtune_call *call)
{
    return call->runtime;
}

const void *fragtune_arguments(const fragtune_call *call, size_t *size)
{
    if (size) {
        *size = call->job.argument_bytes;
    }
    return call->job.arguments;
}

size_t fragtune_input_count(const fragtune_call *call)
{
    return call->job.input_count;
}

size_t fragtune_output_count(const fragtune_call *call)
{
    return call->job.output_count;
}

static bool is_in_range(fragtune_call *call, const char *what, size_t index, size_t count)
{
    if (index >= count) {
        ft_error_set(ft_last_error(), "%s asks for %s %zu, but has only %zu, counted from 0",
                     call->kernel->name, what, index, count);
        ft_call_fail(call, FT_FAILURE_USAGE);
    }
    return index < count;
}

const void *fragtune_input(fragtune_call *call, size_t index, size_t *size)
{
    bool exists = is_in_range(call, "input", index, call->job.input_count);
    if (size) {
        *size = exists ? call->job.inputs[index].size_bytes : 0;
    }
    return exists ? ft_payload_bytes(call->job.inputs[index]) : NULL;
}

void *fragtune_output(fragtune_call *call, size_t index, size_t size)
{
    if (!is_in_range(call, "output", index, call->job.output_count)) {
        return NULL;
    }
    if (call->job.outputs[index].handle) {
        ft_error_set(ft_last_error(), "%s calls fragtune_output twice for output %zu",
                     call->kernel->name, index);
        ft_call_fail(call, FT_FAILURE_USAGE);
        return NULL;
    }
    ft_buffer *buffer = ft_buffer_create(size);
    if (!buffer) {
        ft_error_set(ft_last_error(), "out of memory for the %s of output %zu of %s",
                     ft_format_bytes((double)size).text, index, call->kernel->name);
        ft_call_fail(call, FT_FAILURE_MEMORY);
        return NULL;
    }
    call->job.outputs[index] = (ft_payload){buffer, size};
    return buffer->bytes;
}

int fragtune_shrink(fragtune_call *call, size_t index, size_t size)
{
    if (!is_in_range(call, "output", index, call->job.output_count)) {
        return FRAGTUNE_ERROR_USAGE;
    }
    ft_payload *output = &call->job.outputs[index];
    if (!output->handle || size > output->size_bytes) {
        ft_error_set(ft_last_error(), "%s shrinks output %zu to %zu bytes, but has made only %zu",
                     call->kernel->name, index, size, (size_t)output->size_bytes);
        ft_call_fail(call, FT_FAILURE_USAGE);
        return FRAGTUNE_ERROR_USAGE;
    }
    output->size_bytes = size;
    return FRAGTUNE_OK;
}

/* A second reference means that the bytes are still being sent, or are another output already. */
static bool take_over(fragtune_call *call, size_t input, size_t output, size_t size)
{
    ft_buffer *buffer = call->job.inputs[input].handle;
    pthread_mutex_lock(&call->runtime->lock);
    bool is_free =
        buffer->references == 1 && ft_core_is_last_read(call->runtime->core, call->job.id, input);
    if (is_free) {
        buffer->references++;
        call->job.outputs[output] = (ft_payload){buffer, size};
    }
    pthread_mutex_unlock(&call->runtime->lock);
    return is_free;
}

void *fragtune_update(fragtune_call *call, size_t input, size_t output, size_t size)
{
    size_t input_size = 0;
    const void *before = fragtune_input(call, input, &input_size);
    if (!before || !is_in_range(call, "output", output, call->job.output_count)) {
        return NULL;
    }
    if (size <= input_size && !call->job.outputs[output].handle &&
        take_over(call, input, output, size)) {
        return ft_payload_bytes(call->job.outputs[output]);
    }
    void *bytes = fragtune_output(call, output, size);
    return bytes ? memcpy(bytes, before, FT_MIN(size, input_size)) : NULL;
}
