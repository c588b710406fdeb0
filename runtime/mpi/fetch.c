#include "runtime/mpi/fetch.h"

#include <string.h>

#include "runtime/mpi/errors.h"
#include "runtime/mpi/graph.h"

static const char KERNEL[] = "fragtune_fetch";

typedef struct {
    void *buffer;
    size_t capacity;
    size_t *size;
    void **allocated;                 /* in place of the buffer */
    char label[FT_KEY_TEXT_CAPACITY]; /* such as "C[3][7]"; the arguments end with its NUL */
} destination;

static int copy_to_new(fragtune_call *call, const destination *to, const void *bytes, size_t size)
{
    *to->allocated = malloc(FT_MAX(size, 1));
    if (!*to->allocated) {
        ft_error_set(ft_last_error(), "out of memory for the %zu bytes of %s", size, to->label);
        ft_call_fail(call, FT_FAILURE_MEMORY);
        return -1;
    }
    memcpy(*to->allocated, bytes, size);
    *to->size = size;
    return 0;
}

static int copy_out(fragtune_call *call, void *context)
{
    (void)context;
    const destination *to = fragtune_arguments(call, NULL);
    size_t size = 0;
    const void *bytes = fragtune_input(call, 0, &size);
    if (to->allocated) {
        return copy_to_new(call, to, bytes, size);
    }
    if (size > to->capacity || (!to->size && size != to->capacity)) {
        ft_error_set(ft_last_error(), "%s is fetched into %zu bytes, but it has %zu", to->label,
                     to->capacity, size);
        ft_call_fail(call, FT_FAILURE_USAGE);
        return -1;
    }
    if (size > 0) {
        memcpy(to->buffer, bytes, size);
    }
    if (to->size) {
        *to->size = size;
    }
    return 0;
}

int ft_fetch_register(fragtune_runtime *runtime)
{
    return ft_add_kernel(runtime, KERNEL, copy_out, NULL);
}

static int spawn_fetch(fragtune_runtime *runtime, const fragtune_data *data, destination *to)
{
    ft_key key;
    int status = ft_key_of(runtime, KERNEL, data, &key);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    ft_key_format(&key, data->name, to->label, sizeof to->label);
    if (!to->buffer && to->capacity > 0) {
        return ft_abort_phase(runtime, FT_FAILURE_USAGE, "%s of %s: the buffer is NULL", KERNEL,
                              to->label);
    }
    fragtune_fragment fetch = {.kernel = KERNEL,
                               .arguments = to,
                               .argument_size =
                                   offsetof(destination, label) + strlen(to->label) + 1,
                               .inputs = data,
                               .input_count = 1,
                               .pinned = true};
    return ft_spawn_fragment(runtime, &fetch);
}

int fragtune_fetch(fragtune_runtime *runtime, const fragtune_data *data, void *buffer,
                   size_t capacity, size_t *size)
{
    int status = ft_enter(runtime, __func__, FT_PROGRAM_ONLY);
    destination to = {.buffer = buffer, .capacity = capacity, .size = size};
    return status ? status : ft_leave(runtime, spawn_fetch(runtime, data, &to));
}

int fragtune_fetch_new(fragtune_runtime *runtime, const fragtune_data *data, void **bytes,
                       size_t *size)
{
    int status = ft_enter(runtime, __func__, FT_PROGRAM_ONLY);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    if (!bytes || !size) {
        return ft_leave(runtime, ft_abort_phase(runtime, FT_FAILURE_USAGE,
                                                "%s: the place for the bytes or their size is NULL",
                                                __func__));
    }
    *bytes = NULL;
    *size = 0;
    return ft_leave(runtime,
                    spawn_fetch(runtime, data, &(destination){.size = size, .allocated = bytes}));
}
