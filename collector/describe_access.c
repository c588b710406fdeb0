/* One-sided access to other ranks' windows, and access to files. */
#include "collector/describe.h"
#include "collector/operations.h"

static void add_remote_access(const ft_interception *call, ft_operation_kind kind, uint64_t bytes)
{
    int target = ft_integer(call, FT_ROLE_target);
    ft_communicator *window = ft_call_communicator(call);
    if (window != NULL && target != MPI_PROC_NULL) {
        ft_add_operation(call, &(ft_trace_operation){.kind = kind,
                                                     .communicator = window->definition.id,
                                                     .peer = ft_world_rank(window, target),
                                                     .bytes = bytes});
    }
}

/* With MPI_NO_OP nothing is sent, and the origin's arguments mean nothing. */
static bool only_reads(const ft_interception *call)
{
    return ft_has(call, FT_ROLE_reduction) &&
           ft_handle_of(call, FT_ROLE_reduction, FT_HANDLE_OP) == ft_mpi.no_op;
}

void ft_describe_put(ft_interception *call)
{
    add_remote_access(call, FT_OPERATION_PUT, ft_bytes(call, FT_ROLE_count, FT_ROLE_type));
}

void ft_describe_get(ft_interception *call)
{
    add_remote_access(call, FT_OPERATION_GET,
                      ft_bytes(call, FT_ROLE_receive_count, FT_ROLE_receive_type));
}

void ft_describe_fetch(ft_interception *call)
{
    if (!only_reads(call)) {
        ft_describe_put(call);
    }
    ft_describe_get(call);
}

void ft_describe_fetch_one(ft_interception *call)
{
    uint64_t bytes = ft_mpi_bytes(1, ft_handle_of(call, FT_ROLE_type, FT_HANDLE_TYPE));
    if (!only_reads(call)) {
        add_remote_access(call, FT_OPERATION_PUT, bytes);
    }
    add_remote_access(call, FT_OPERATION_GET, bytes);
}

enum {
    POSTED_TAG,
    COMPLETED_TAG
};

static void add_signals(const ft_interception *call, const ft_communicator *window,
                        const ft_world_ranks *peers, ft_operation_kind kind, int32_t tag)
{
    for (size_t i = 0; i < peers->count; i++) {
        ft_add_operation(call, &(ft_trace_operation){.kind = kind,
                                                     .communicator = window->definition.id,
                                                     .peer = peers->items[i],
                                                     .tag = tag});
    }
}

void ft_describe_exposure_opened(ft_interception *call)
{
    ft_communicator *window = ft_call_communicator(call);
    if (window != NULL) {
        ft_list_members(ft_handle_of(call, FT_ROLE_group, FT_HANDLE_GROUP), &window->origins);
        add_signals(call, window, &window->origins, FT_OPERATION_SIGNAL, POSTED_TAG);
    }
}

void ft_describe_exposure_closed(ft_interception *call)
{
    const ft_communicator *window = ft_call_communicator(call);
    if (window != NULL) {
        add_signals(call, window, &window->origins, FT_OPERATION_SIGNALLED, COMPLETED_TAG);
    }
}

/* MPI_Win_start may return before the targets have posted; MPI_Win_complete does not. */
void ft_describe_access_opened(ft_interception *call)
{
    ft_communicator *window = ft_call_communicator(call);
    if (window != NULL) {
        ft_list_members(ft_handle_of(call, FT_ROLE_group, FT_HANDLE_GROUP), &window->targets);
    }
}

void ft_describe_access_closed(ft_interception *call)
{
    const ft_communicator *window = ft_call_communicator(call);
    if (window != NULL) {
        add_signals(call, window, &window->targets, FT_OPERATION_SIGNALLED, POSTED_TAG);
        add_signals(call, window, &window->targets, FT_OPERATION_SIGNAL, COMPLETED_TAG);
    }
}

static void add_file_access(ft_interception *call, ft_operation_kind kind)
{
    const ft_communicator *file = ft_call_communicator(call);
    ft_trace_operation access = {.kind = kind,
                                 .communicator = file != NULL ? file->definition.id : 0,
                                 .peer = FT_TRACE_NO_PEER,
                                 .bytes = ft_bytes(call, FT_ROLE_count, FT_ROLE_type)};
    /* A read may meet the end of the file. */
    if (ft_has(call, FT_ROLE_status)) {
        MPI_Status status = ft_status_at(call, 0);
        access.bytes = FT_MIN(access.bytes, ft_mpi_status_bytes(&status));
    }
    if (ft_calls[call->call].kind == FT_KIND_FILE_COLLECTIVE) {
        ft_describe_collective(call);
    }
    ft_add_operation(call, &access);
}

void ft_describe_read(ft_interception *call)
{
    add_file_access(call, FT_OPERATION_FILE_READ);
}

void ft_describe_write(ft_interception *call)
{
    add_file_access(call, FT_OPERATION_FILE_WRITE);
}
