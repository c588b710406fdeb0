/* What the describers share: the way to a call's communicator, and to its list of operations. */
#ifndef FRAGTUNE_COLLECTOR_OPERATIONS_H
#define FRAGTUNE_COLLECTOR_OPERATIONS_H

#include "collector/arguments.h"
#include "collector/communicators.h"
#include "collector/thread.h"

/* The call's communicator, window or file; NULL if it is not known and cannot be. Were it not
 * inlined, the compiler would forget all it knows of `call`. */
__attribute__((always_inline)) static inline ft_communicator *
ft_call_communicator(const ft_interception *call)
{
    if (ft_has(call, FT_ROLE_comm)) {
        return ft_communicator_get(ft_handle_of(call, FT_ROLE_comm, FT_HANDLE_COMM));
    }
    return ft_communicator_find(ft_has(call, FT_ROLE_window)
                                    ? ft_handle_of(call, FT_ROLE_window, FT_HANDLE_WINDOW)
                                    : ft_handle_of(call, FT_ROLE_file, FT_HANDLE_FILE));
}

/* If memory is short, the call is recorded without it. */
static inline void ft_add_operation(const ft_interception *call,
                                    const ft_trace_operation *operation)
{
    (void)ft_array_push(&call->thread->operations, *operation);
}

/* Adds an operation that the call starts, and tracks the call's new request if it has one. */
void ft_start_operation(const ft_interception *call, ft_trace_operation *operation,
                        ft_communicator *communicator);

#endif
