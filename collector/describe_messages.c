/* Point-to-point calls, and the completion of all requests. */
#include "collector/describe.h"
#include "collector/operations.h"
#include "collector/requests.h"

static uint64_t started_count;

void ft_describe_nothing(ft_interception *call)
{
    (void)call;
}

static ft_handle new_request(const ft_interception *call)
{
    return ft_handle_at(call, FT_ROLE_new_request, FT_HANDLE_REQUEST, 0);
}

static void add_numbered(const ft_interception *call, ft_trace_operation *operation)
{
    operation->request = ++started_count;
    operation->started_ns = call->thread->slot->begin_ns;
    ft_add_operation(call, operation);
}

void ft_start_operation(const ft_interception *call, ft_trace_operation *operation,
                        ft_communicator *communicator)
{
    if (ft_has(call, FT_ROLE_new_request)) {
        add_numbered(call, operation);
        ft_request_add(new_request(call), operation, communicator, false);
    } else {
        ft_add_operation(call, operation);
    }
}

/* These two give NULL if there is no message. */
static inline ft_communicator *read_send(const ft_interception *call, ft_trace_operation *operation)
{
    int target = ft_integer(call, FT_ROLE_target);
    ft_communicator *communicator = target != MPI_PROC_NULL ? ft_call_communicator(call) : NULL;
    if (communicator != NULL) {
        *operation = (ft_trace_operation){.kind = FT_OPERATION_SEND,
                                          .communicator = communicator->definition.id,
                                          .peer = ft_world_rank(communicator, target),
                                          .tag = ft_integer(call, FT_ROLE_tag),
                                          .bytes = ft_bytes(call, FT_ROLE_count, FT_ROLE_type)};
    }
    return communicator;
}

static ft_communicator *read_posting(const ft_interception *call, ft_trace_operation *operation)
{
    int source = ft_integer(call, FT_ROLE_source);
    int tag = ft_integer(call, FT_ROLE_receive_tag);
    ft_communicator *communicator = source != MPI_PROC_NULL ? ft_call_communicator(call) : NULL;
    if (communicator != NULL) {
        *operation = (ft_trace_operation){.kind = FT_OPERATION_RECEIVE_POSTED,
                                          .communicator = communicator->definition.id,
                                          .peer = ft_world_rank(communicator, source),
                                          .tag = tag == MPI_ANY_TAG ? FT_TRACE_ANY_TAG : tag};
    }
    return communicator;
}

static inline void read_status(const MPI_Status *status, ft_communicator *communicator,
                               ft_trace_operation *operation)
{
    operation->communicator = communicator->definition.id;
    operation->peer = ft_world_rank(communicator, status->MPI_SOURCE);
    operation->tag = status->MPI_TAG;
    operation->bytes = ft_mpi_status_bytes(status);
}

/* Adds the message that the call's status tells of. Gives NULL if there is none. */
static inline ft_communicator *add_arrival(const ft_interception *call,
                                           ft_trace_operation *operation)
{
    bool is_real = ft_integer(call, FT_ROLE_source) != MPI_PROC_NULL;
    ft_communicator *communicator = is_real ? ft_call_communicator(call) : NULL;
    if (communicator != NULL) {
        MPI_Status status = ft_status_at(call, 0);
        read_status(&status, communicator, operation);
        ft_add_operation(call, operation);
    }
    return communicator;
}

void ft_describe_send(ft_interception *call)
{
    ft_trace_operation send;
    ft_communicator *communicator = read_send(call, &send);
    if (communicator != NULL) {
        ft_start_operation(call, &send, communicator);
    }
}

void ft_describe_receive(ft_interception *call)
{
    ft_trace_operation receive = {.kind = FT_OPERATION_RECEIVE};
    if (!ft_has(call, FT_ROLE_new_request)) {
        add_arrival(call, &receive);
        return;
    }
    ft_communicator *communicator = read_posting(call, &receive);
    if (communicator != NULL) {
        ft_start_operation(call, &receive, communicator);
    }
}

void ft_describe_exchange(ft_interception *call)
{
    ft_describe_send(call);
    ft_describe_receive(call);
    if (ft_has(call, FT_ROLE_new_request) && call->thread->operations.count == 2) {
        ft_request *receive = ft_request_find(new_request(call), UINT64_MAX);
        if (receive != NULL) {
            receive->has_send = true;
        }
    }
}

void ft_describe_probe(ft_interception *call)
{
    add_arrival(call, &(ft_trace_operation){.kind = FT_OPERATION_PROBE});
}

/* The probe takes the message out of matching, so it is what posts the receive. */
void ft_describe_matching_probe(ft_interception *call)
{
    ft_trace_operation operation = {.kind = FT_OPERATION_PROBE};
    ft_communicator *communicator = add_arrival(call, &operation);
    if (communicator != NULL) {
        operation.kind = FT_OPERATION_RECEIVE_POSTED;
        operation.bytes = 0;
        add_numbered(call, &operation);
        ft_request_add(ft_handle_at(call, FT_ROLE_new_message, FT_HANDLE_MESSAGE, 0), &operation,
                       communicator, false);
    }
}

void ft_describe_matched_receive(ft_interception *call)
{
    if (!ft_has(call, FT_ROLE_new_request)) {
        ft_describe_completed_one(call);
        return;
    }
    ft_handle message = call->thread->requests.items[0];
    const ft_request *matched = ft_request_find(message, call->newest_serial);
    if (matched != NULL) {
        ft_trace_operation start = matched->start;
        ft_request_add(new_request(call), &start, matched->communicator, false);
        ft_request_remove(message, ft_request_find(message, call->newest_serial));
    }
}

void ft_describe_persistent_send(ft_interception *call)
{
    ft_trace_operation send;
    ft_communicator *communicator = read_send(call, &send);
    if (communicator != NULL) {
        ft_request_add(new_request(call), &send, communicator, true);
    }
}

void ft_describe_persistent_receive(ft_interception *call)
{
    ft_trace_operation receive;
    ft_communicator *communicator = read_posting(call, &receive);
    if (communicator != NULL) {
        ft_request_add(new_request(call), &receive, communicator, true);
    }
}

void ft_describe_started(ft_interception *call)
{
    for (size_t i = 0; i < call->thread->requests.count; i++) {
        ft_handle before = call->thread->requests.items[i];
        ft_request *request = ft_request_find(before, call->newest_serial);
        if (request == NULL || !request->persistent) {
            continue;
        }
        add_numbered(call, &request->start);
        /* Open MPI hands out another request if the last buffered send is still leaving. */
        ft_handle after = ft_handle_at(call, FT_ROLE_requests, FT_HANDLE_REQUEST, i);
        if (after != before) {
            ft_trace_operation start = request->start;
            ft_request_add(after, &start, request->communicator, true);
            ft_request_remove(before, ft_request_find(before, call->newest_serial));
        }
    }
}

void ft_describe_cancelled_request(ft_interception *call)
{
    ft_request *request = ft_request_find(call->thread->requests.items[0], call->newest_serial);
    if (request != NULL) {
        request->is_cancelled = true;
    }
}

void ft_describe_freed_request(ft_interception *call)
{
    ft_handle handle = call->thread->requests.items[0];
    ft_request *request = ft_request_find(handle, call->newest_serial);
    if (request == NULL) {
        return;
    }
    if (request->start.kind == FT_OPERATION_RECEIVE_POSTED && request->start.request != 0) {
        ft_trace_operation done = request->start;
        done.kind = request->is_cancelled ? FT_OPERATION_CANCELLED : FT_OPERATION_RECEIVE_FREED;
        ft_add_operation(call, &done);
    }
    const bool has_send = request->has_send;
    ft_request_remove(handle, request);
    if (has_send) {
        ft_describe_freed_request(call);
    }
}

static void complete(const ft_interception *call, size_t request_index, size_t status_index)
{
    if (request_index >= call->thread->requests.count) {
        return;
    }
    ft_handle handle = call->thread->requests.items[request_index];
    ft_request *request = ft_request_find(handle, call->newest_serial);
    if (request == NULL || request->start.request == 0) {
        return;
    }
    MPI_Status status = ft_status_at(call, status_index);
    if (call->has_failed && ft_has(call, FT_ROLE_statuses) && status.MPI_ERROR == MPI_ERR_PENDING) {
        return;
    }
    const bool has_send = request->has_send;
    ft_trace_operation done = request->start;
    if (done.kind == FT_OPERATION_COLLECTIVE) {
        done.kind = FT_OPERATION_COLLECTIVE_DONE;
    } else if (ft_mpi_status_cancelled(&status)) {
        done.kind = FT_OPERATION_CANCELLED;
    } else if (done.kind == FT_OPERATION_SEND) {
        done.kind = FT_OPERATION_SEND_DONE;
    } else {
        done.kind = FT_OPERATION_RECEIVE;
        /* MPICH leaves the status of an MPI_Isendrecv empty. */
        if (!has_send || done.peer == FT_TRACE_NO_PEER || done.tag == FT_TRACE_ANY_TAG ||
            ft_mpi_status_bytes(&status) > 0) {
            read_status(&status, request->communicator, &done);
        }
    }
    ft_add_operation(call, &done);
    request->start.request = 0;
    request->is_cancelled = false;
    if (!request->persistent) {
        ft_request_remove(handle, request);
    }
    if (has_send) {
        complete(call, request_index, status_index);
    }
}

/* Fortran counts from 1. MPI_UNDEFINED gives an index past any array. */
static size_t read_index(const ft_interception *call, size_t position)
{
    int first = call->binding == FT_BINDING_FORTRAN_2008
                    ? ft_mpi_fortran_2008_first_index(ft_has(call, FT_ROLE_done_count))
                    : call->binding != FT_BINDING_C;
    return (size_t)(ft_integer_at(call, FT_ROLE_index, position) - first);
}

void ft_describe_completed_one(ft_interception *call)
{
    complete(call, 0, 0);
}

void ft_describe_completed_any(ft_interception *call)
{
    complete(call, read_index(call, 0), 0);
}

void ft_describe_completed_all(ft_interception *call)
{
    for (size_t i = 0; i < call->thread->requests.count; i++) {
        complete(call, i, i);
    }
}

void ft_describe_completed_some(ft_interception *call)
{
    int done_count = ft_integer_at(call, FT_ROLE_done_count, 0);
    for (int i = 0; i < done_count; i++) {
        complete(call, read_index(call, (size_t)i), (size_t)i);
    }
}
