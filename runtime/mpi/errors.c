#include "runtime/mpi/errors.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/utf8.h"

static _Thread_local ft_error last_error;
_Thread_local const fragtune_call *ft_running_call;

ft_error *ft_last_error(void)
{
    return &last_error;
}

const char *fragtune_last_error(void)
{
    return last_error.message;
}

static _Thread_local struct {
    bool is_set;
    ft_error error;
    fragtune_bytes details;
} kernel_failure;

int fragtune_fail_with_details(const char *message, const void *details, size_t size)
{
    ft_forget_kernel_failure();
    kernel_failure.is_set = true;
    ft_error_set(&kernel_failure.error, "%s", message ? message : "");
    char *text = kernel_failure.error.message;
    ft_text_sanitize(text, sizeof kernel_failure.error.message, text);
    /* Without the details, the message alone has to do. */
    void *copy = details && size > 0 && size <= INT_MAX ? malloc(size) : NULL;
    if (copy) {
        kernel_failure.details = (fragtune_bytes){memcpy(copy, details, size), size};
    }
    return -1;
}

int fragtune_fail(const char *message)
{
    return fragtune_fail_with_details(message, NULL, 0);
}

const char *ft_kernel_failure(void)
{
    return kernel_failure.is_set ? kernel_failure.error.message : NULL;
}

void ft_forget_kernel_failure(void)
{
    if (kernel_failure.is_set) {
        ft_drop_bytes(&kernel_failure.details);
        kernel_failure.is_set = false;
    }
}

void ft_keep_failure_details(fragtune_bytes *details)
{
    if (!details->data) {
        *details = kernel_failure.details;
        kernel_failure.details = (fragtune_bytes){0};
    }
    ft_forget_kernel_failure();
}

const void *fragtune_failure_details(const fragtune_runtime *runtime, size_t *size)
{
    if (size) {
        *size = runtime ? runtime->failure_details.size : 0;
    }
    return runtime ? runtime->failure_details.data : NULL;
}

int ft_status_of(ft_failure_kind failure)
{
    static const fragtune_status statuses[] = {
        [FT_FAILURE_NONE] = FRAGTUNE_OK,
        [FT_FAILURE_MEMORY] = FRAGTUNE_ERROR_MEMORY,
        [FT_FAILURE_KERNEL] = FRAGTUNE_ERROR_KERNEL,
        [FT_FAILURE_MISSING_INPUT] = FRAGTUNE_ERROR_MISSING_INPUT,
        [FT_FAILURE_CYCLE] = FRAGTUNE_ERROR_CYCLE,
        [FT_FAILURE_SECOND_WRITE] = FRAGTUNE_ERROR_SECOND_WRITE,
        [FT_FAILURE_EXCESS_READ] = FRAGTUNE_ERROR_EXTRA_READ,
        [FT_FAILURE_MISMATCH] = FRAGTUNE_ERROR_MISMATCH,
        [FT_FAILURE_USAGE] = FRAGTUNE_ERROR_USAGE,
    };
    return (int)statuses[failure];
}

int ft_abort_with_last_error(fragtune_runtime *runtime, ft_failure_kind failure)
{
    ft_core_fail(runtime->core, failure, last_error.message);
    return ft_status_of(failure);
}

int ft_abort_for_memory(fragtune_runtime *runtime, const char *function)
{
    return ft_abort_phase(runtime, FT_FAILURE_MEMORY, "%s ran out of memory", function);
}

void ft_print_line(const char *format, ...)
{
    ft_error line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.message, sizeof line.message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "fragtune: %s\n",
            ft_text_sanitize(line.message, sizeof line.message, line.message));
}

void ft_print_failure(const ft_ranks *ranks, int status)
{
    if (ranks->rank == 0 || status == FRAGTUNE_ERROR_MPI) {
        ft_print_line("%s", last_error.message);
    }
}

uint64_t ft_running_fragment(const fragtune_runtime *runtime)
{
    const fragtune_call *call = ft_running_call;
    return call && call->runtime == runtime ? call->job.id : 0;
}

void ft_call_fail(fragtune_call *call, ft_failure_kind failure)
{
    call->result.status = -1;
    pthread_mutex_lock(&call->runtime->lock);
    ft_keep_failure_details(&call->runtime->failure_details);
    ft_leave(call->runtime, ft_abort_with_last_error(call->runtime, failure));
}

int ft_lock(fragtune_runtime *runtime, const char *function)
{
    return pthread_mutex_lock(&runtime->lock) == 0
               ? FRAGTUNE_OK
               : ft_report(FRAGTUNE_ERROR_USAGE,
                           "%s may not be called by a map's progress, size, pack or unpack; call "
                           "it after the map",
                           function);
}

int ft_enter(fragtune_runtime *runtime, const char *function, ft_callers callers)
{
    if (!runtime) {
        return ft_report(FRAGTUNE_ERROR_USAGE, "%s: the runtime is NULL; call fragtune_init first",
                         function);
    }
    if (ft_lock(runtime, function) != FRAGTUNE_OK) {
        return FRAGTUNE_ERROR_USAGE;
    }
    if (!runtime->pool.waiting) {
        return FRAGTUNE_OK;
    }
    bool in_kernel = ft_running_fragment(runtime) != 0;
    if (in_kernel && callers == FT_KERNELS_TOO) {
        return FRAGTUNE_OK;
    }
    return ft_leave(runtime,
                    ft_abort_phase(runtime, FT_FAILURE_USAGE, "%s may not be called %s", function,
                                   in_kernel ? "by a kernel" : "while another thread waits"));
}

int ft_leave(fragtune_runtime *runtime, int status)
{
    pthread_mutex_unlock(&runtime->lock);
    return status;
}

int ft_check_name(fragtune_runtime *runtime, const char *function, const char *what,
                  const char *name)
{
    if (!name || !*name) {
        return ft_abort_phase(runtime, FT_FAILURE_USAGE, "%s: the %s has no name", function, what);
    }
    if (strnlen(name, FT_NAME_CAPACITY) == FT_NAME_CAPACITY) {
        return ft_abort_phase(runtime, FT_FAILURE_USAGE,
                              "%s: the name %.40s... is over %d bytes long", function, name,
                              FT_NAME_CAPACITY - 1);
    }
    return FRAGTUNE_OK;
}

bool ft_is_zeroed(const uint64_t *words, size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        bits |= words[i];
    }
    return bits == 0;
}
