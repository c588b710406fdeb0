#include "runtime/mpi/graph.h"

#include <math.h>
#include <string.h>

#include "common/suggestion.h"
#include "runtime/mpi/errors.h"
#include "runtime/mpi/thread_pool.h"

_Static_assert(FRAGTUNE_MAX_INDICES == FT_KEY_MAX_INDICES, "a name's indices must fit in a key");

static bool is_hint(fragtune_hint hint)
{
    return hint.mark == FRAGTUNE_HINT_MARK || (hint.mark == 0 && hint.place == 0);
}

static const char *find_data_misuse(const fragtune_data *data)
{
    if (data->index_count < 0 || data->index_count > FRAGTUNE_MAX_INDICES) {
        return "it may have at most 4 indices";
    }
    if (!is_hint(data->home)) {
        return "make its home with fragtune_on()";
    }
    return ft_is_zeroed(data->reserved, FT_COUNT_OF(data->reserved)) ? NULL : FT_RESERVED_ADVICE;
}

int ft_key_of(fragtune_runtime *runtime, const char *function, const fragtune_data *data,
              ft_key *key)
{
    if (!data || ft_check_name(runtime, function, "data", data->name) != FRAGTUNE_OK) {
        return data ? FRAGTUNE_ERROR_USAGE
                    : ft_abort_phase(runtime, FT_FAILURE_USAGE, "%s: the data is NULL", function);
    }
    const char *misuse = find_data_misuse(data);
    if (misuse) {
        return ft_abort_phase(runtime, FT_FAILURE_USAGE, "%s: data %s: %s", function, data->name,
                              misuse);
    }
    bool has_home = data->home.mark != 0;
    *key =
        (ft_key){.name = has_home ? ft_core_homed_name(runtime->core, runtime->now_ns, data->name)
                                  : ft_core_name(runtime->core, runtime->now_ns, data->name),
                 .index_count = (uint16_t)data->index_count,
                 .has_home = has_home,
                 .home = data->home.place};
    for (int i = 0; i < data->index_count; i++) {
        key->index[i] = data->index[i];
    }
    return FRAGTUNE_OK;
}

static int output_of(fragtune_runtime *runtime, const char *function, const fragtune_data *data,
                     ft_output *output)
{
    int status = ft_key_of(runtime, function, data, &output->key);
    if (status == FRAGTUNE_OK) {
        output->reads = data->reads;
        output->keep = data->keep;
        output->size_hint_bytes = data->size_hint;
    }
    return status;
}

/* Only a recording needs to know just when a fragment was spawned, and the clock is not free. */
static void note_time(fragtune_runtime *runtime)
{
    if (runtime->collector) {
        ft_read_clock(runtime);
    }
}

/* ---- Kernels ---- */

int ft_add_kernel(fragtune_runtime *runtime, const char *name, fragtune_kernel function,
                  void *context)
{
    if (ft_check_name(runtime, "fragtune_register", "kernel", name) != FRAGTUNE_OK) {
        return FRAGTUNE_ERROR_USAGE;
    }
    if (!function) {
        return ft_abort_phase(runtime, FT_FAILURE_USAGE, "fragtune_register: kernel %s is NULL",
                              name);
    }
    const uint64_t *taken = ft_id_map_find(&runtime->kernel_of_group, ft_name_id(name));
    if (taken) {
        return ft_abort_phase(
            runtime, FT_FAILURE_USAGE,
            "fragtune_register: %s clashes with the kernel %s; choose another name", name,
            runtime->kernels.items[*taken].name);
    }
    size_t index = runtime->kernels.count;
    if (ft_array_reserve(&runtime->kernels, index + 1) != 0 ||
        ft_id_map_put(&runtime->kernel_of_group, ft_name_id(name), index) != 0) {
        return ft_abort_for_memory(runtime, "fragtune_register");
    }
    ft_kernel *kernel = &runtime->kernels.items[runtime->kernels.count++];
    *kernel = (ft_kernel){.function = function, .context = context};
    memcpy(kernel->name, name, strlen(name) + 1);
    ft_core_group(runtime->core, ft_read_clock(runtime), name);
    return FRAGTUNE_OK;
}

int fragtune_register(fragtune_runtime *runtime, const char *name, fragtune_kernel kernel,
                      void *context)
{
    int status = ft_enter(runtime, __func__, FT_PROGRAM_ONLY);
    return status ? status : ft_leave(runtime, ft_add_kernel(runtime, name, kernel, context));
}

static int refuse_unknown_kernel(fragtune_runtime *runtime, const char *name)
{
    ft_suggestion suggestion = {.word = name};
    for (size_t i = 0; i < runtime->kernels.count; i++) {
        ft_suggestion_offer(&suggestion, runtime->kernels.items[i].name);
    }
    ft_error_set(ft_last_error(), "fragtune_spawn: no kernel %.100s is registered", name);
    ft_suggestion_append(&suggestion, ft_last_error());
    return ft_abort_with_last_error(runtime, FT_FAILURE_USAGE);
}

/* ---- Fragments ---- */

static const char *find_fragment_misuse(const fragtune_fragment *fragment)
{
    if ((!fragment->arguments && fragment->argument_size > 0) ||
        (!fragment->inputs && fragment->input_count > 0) ||
        (!fragment->outputs && fragment->output_count > 0)) {
        return "its arguments, inputs or outputs are counted, but NULL";
    }
    if (fragment->argument_size > INT32_MAX || fragment->input_count > INT32_MAX ||
        fragment->output_count > INT32_MAX) {
        return "its arguments, inputs or outputs are too many; is a count negative?";
    }
    if (!is_hint(fragment->hint)) {
        return "make its hint with fragtune_on()";
    }
    if (!isfinite(fragment->cost) || fragment->cost < 0) {
        return "its cost must be finite, and not negative";
    }
    return ft_is_zeroed(fragment->reserved, FT_COUNT_OF(fragment->reserved)) ? NULL
                                                                             : FT_RESERVED_ADVICE;
}

static int convert_data(fragtune_runtime *runtime, const fragtune_fragment *fragment)
{
    const char *function = "fragtune_spawn";
    if (ft_array_reserve(&runtime->inputs, fragment->input_count) != 0 ||
        ft_array_reserve(&runtime->outputs, fragment->output_count) != 0) {
        return ft_abort_for_memory(runtime, function);
    }
    int status = FRAGTUNE_OK;
    for (size_t i = 0; i < fragment->input_count && status == FRAGTUNE_OK; i++) {
        status = ft_key_of(runtime, function, &fragment->inputs[i], &runtime->inputs.items[i]);
    }
    for (size_t i = 0; i < fragment->output_count && status == FRAGTUNE_OK; i++) {
        status = output_of(runtime, function, &fragment->outputs[i], &runtime->outputs.items[i]);
    }
    return status;
}

int ft_spawn_fragment(fragtune_runtime *runtime, const fragtune_fragment *fragment)
{
    if (!fragment || !fragment->kernel) {
        return ft_abort_phase(runtime, FT_FAILURE_USAGE,
                              "fragtune_spawn: the fragment names no kernel");
    }
    uint32_t group = ft_name_id(fragment->kernel);
    if (!ft_id_map_find(&runtime->kernel_of_group, group)) {
        return refuse_unknown_kernel(runtime, fragment->kernel);
    }
    const char *misuse = find_fragment_misuse(fragment);
    if (misuse) {
        return ft_abort_phase(runtime, FT_FAILURE_USAGE, "fragtune_spawn of %s: %s",
                              fragment->kernel, misuse);
    }
    note_time(runtime);
    int status = convert_data(runtime, fragment);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    ft_spawn request = {.group = group,
                        .spawner = runtime->pool.waiting ? ft_running_fragment(runtime) : 0,
                        .arguments = fragment->arguments,
                        .argument_bytes = fragment->argument_size,
                        .inputs = runtime->inputs.items,
                        .input_count = fragment->input_count,
                        .outputs = runtime->outputs.items,
                        .output_count = fragment->output_count,
                        .has_hint = fragment->hint.mark != 0,
                        .hint = fragment->hint.place,
                        .pinned = fragment->pinned,
                        .priority = fragment->priority,
                        .cost_hint = fragment->cost,
                        .recurrence = fragment->key,
                        .follows = fragment->follows,
                        .cancellable = fragment->cancellable,
                        .bound = fragment->bound};
    runtime->has_unfinished_work = true;
    if (ft_core_spawn(runtime->core, runtime->now_ns, &request) == 0) {
        return ft_report(FRAGTUNE_ERROR_FAILED_PHASE,
                         "fragtune_spawn: the phase has failed; its wait will say why");
    }
    ft_thread_pool_offer_work(runtime);
    return FRAGTUNE_OK;
}

int fragtune_spawn(fragtune_runtime *runtime, const fragtune_fragment *fragment)
{
    int status = ft_enter(runtime, __func__, FT_KERNELS_TOO);
    return status ? status : ft_leave(runtime, ft_spawn_fragment(runtime, fragment));
}

/* ---- Data ---- */

/* Takes over `copy`, which is NULL if there was nothing to copy from or no memory. */
static int put(fragtune_runtime *runtime, const fragtune_data *data, bool has_bytes,
               ft_payload copy)
{
    ft_output output;
    note_time(runtime);
    int status = output_of(runtime, "fragtune_put", data, &output);
    if (status != FRAGTUNE_OK) {
        ft_buffer_release(copy.handle);
        return status;
    }
    if (!has_bytes) {
        return ft_abort_phase(runtime, FT_FAILURE_USAGE, "fragtune_put of %s: the bytes are NULL",
                              data->name);
    }
    if (!copy.handle) {
        return ft_abort_for_memory(runtime, "fragtune_put");
    }
    ft_core_put(runtime->core, runtime->now_ns, ft_running_fragment(runtime), &output, copy);
    ft_thread_pool_offer_work(runtime);
    return FRAGTUNE_OK;
}

int fragtune_put(fragtune_runtime *runtime, const fragtune_data *data, const void *bytes,
                 size_t size)
{
    /* A large copy under the lock would hold up the other workers. */
    bool has_bytes = bytes || size == 0;
    ft_buffer *copy = has_bytes ? ft_buffer_create(size) : NULL;
    if (copy && size > 0) {
        memcpy(copy->bytes, bytes, size);
    }
    int status = ft_enter(runtime, __func__, FT_KERNELS_TOO);
    if (status != FRAGTUNE_OK) {
        ft_buffer_release(copy);
        return status;
    }
    return ft_leave(runtime, put(runtime, data, has_bytes, (ft_payload){copy, size}));
}

int fragtune_release(fragtune_runtime *runtime, const fragtune_data *data)
{
    int status = ft_enter(runtime, __func__, FT_PROGRAM_ONLY);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    ft_key key;
    note_time(runtime);
    status = ft_key_of(runtime, __func__, data, &key);
    if (status == FRAGTUNE_OK) {
        ft_core_drop(runtime->core, runtime->now_ns, &key);
    }
    return ft_leave(runtime, status);
}
