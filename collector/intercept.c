#include "collector/intercept.h"

#include "collector/arguments.h"
#include "collector/output.h"
#include "collector/requests.h"
#include "collector/thread.h"

static int fail_without_mpi(void)
{
    return MPI_ERR_OTHER;
}

FT_RARE ft_function *ft_resolve_real(ft_real_function *real, const char *symbol, ft_binding binding)
{
    ft_function *found = ft_find_function(symbol);
    if (found == NULL) {
        return (ft_function *)fail_without_mpi;
    }
    if (binding != FT_BINDING_C) {
        ft_mpi_bind_fortran();
    }
    atomic_store_explicit(real, found, memory_order_release);
    return found;
}

static inline size_t count_requests(const ft_interception *call)
{
    int count = ft_has(call, FT_ROLE_request_count) ? ft_integer(call, FT_ROLE_request_count) : 1;
    return count > 0 ? (size_t)count : 0;
}

/* A call that completes a request overwrites its handle. A null pointer is for MPI to refuse. */
static inline bool save_handles(ft_interception *call, ft_argument_role role, ft_handle_kind kind)
{
    ft_thread *thread = call->thread;
    size_t count = count_requests(call);
    if ((count > 0 && *ft_word(call, role) == NULL) ||
        ft_array_reserve(&thread->requests, count) != 0) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        thread->requests.items[i] = ft_handle_at(call, role, kind, i);
    }
    thread->requests.count = count;
    call->newest_serial = atomic_load_explicit(&ft_request_serial, memory_order_relaxed);
    return true;
}

/* Only a status tells a message's real source and size. */
static inline bool provide_statuses(ft_interception *call, ft_argument_role role, size_t count)
{
    void **word = ft_word(call, role);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it equals MPI_STATUSES_IGNORE */
    bool ignored = call->binding == FT_BINDING_C ? *word == MPI_STATUS_IGNORE
                                                 : ft_mpi_fortran_ignores_status(*word);
    if (!ignored || count == 0) {
        return true;
    }
    if (ft_array_reserve(&call->thread->statuses, count * sizeof(MPI_Status)) != 0) {
        return false;
    }
    *word = call->thread->statuses.items;
    return true;
}

/* Before the call, since afterwards another thread may be given the same handle. */
static void release_communicator(ft_interception *call)
{
    ft_argument_role role = FT_ROLE_old_comm;
    ft_handle_kind kind = FT_HANDLE_COMM;
    if (!ft_has(call, role)) {
        role = ft_has(call, FT_ROLE_old_window) ? FT_ROLE_old_window : FT_ROLE_old_file;
        kind = ft_has(call, FT_ROLE_old_window) ? FT_HANDLE_WINDOW : FT_HANDLE_FILE;
    }
    if (*ft_word(call, role) != NULL) {
        ft_lock();
        call->released = ft_communicator_take(ft_handle_at(call, role, kind, 0));
        ft_unlock();
    }
}

static inline bool prepare(ft_interception *call)
{
    call->released = NULL;
    if (ft_has(call, FT_ROLE_old_comm) || ft_has(call, FT_ROLE_old_window) ||
        ft_has(call, FT_ROLE_old_file)) {
        release_communicator(call);
    }
    return (!ft_has(call, FT_ROLE_requests) ||
            save_handles(call, FT_ROLE_requests, FT_HANDLE_REQUEST)) &&
           (!ft_has(call, FT_ROLE_message) ||
            save_handles(call, FT_ROLE_message, FT_HANDLE_MESSAGE)) &&
           (!ft_has(call, FT_ROLE_status) || provide_statuses(call, FT_ROLE_status, 1)) &&
           (!ft_has(call, FT_ROLE_statuses) ||
            provide_statuses(call, FT_ROLE_statuses, count_requests(call)));
}

static int32_t find_world_rank(const ft_interception *call, int rank)
{
    ft_handle handle = ft_has(call, FT_ROLE_comm)
                           ? ft_handle_of(call, FT_ROLE_comm, FT_HANDLE_COMM)
                           : ft_handle_of(call, FT_ROLE_window, FT_HANDLE_WINDOW);
    if (handle == ft_mpi.world) {
        return ft_world_rank(ft_world, rank);
    }
    ft_lock();
    ft_communicator *communicator = ft_communicator_find(handle);
    int32_t peer = communicator != NULL ? ft_world_rank(communicator, rank) : FT_TRACE_NO_PEER;
    ft_unlock();
    return peer;
}

static void note_awaited_request(const ft_interception *call, ft_state_thread *slot)
{
    ft_lock();
    const ft_request *request =
        ft_request_find(call->thread->requests.items[0], call->newest_serial);
    if (request != NULL && request->start.kind != FT_OPERATION_COLLECTIVE) {
        slot->peer = request->start.peer;
        slot->tag = request->start.tag;
    }
    ft_unlock();
}

/* Whom the call waits for, to explain a deadlock. */
static inline void note_peer(const ft_interception *call, ft_state_thread *slot)
{
    slot->peer = FT_TRACE_NO_PEER;
    slot->tag = FT_TRACE_ANY_TAG;
    if (ft_has(call, FT_ROLE_source) && ft_integer(call, FT_ROLE_source) == MPI_ANY_SOURCE) {
        atomic_store_explicit(&ft_takes_any_sender, true, memory_order_relaxed);
    }
    if (ft_has(call, FT_ROLE_new_request)) {
        return;
    }
    if (ft_has(call, FT_ROLE_source)) {
        int tag = ft_integer(call, FT_ROLE_receive_tag);
        slot->peer = find_world_rank(call, ft_integer(call, FT_ROLE_source));
        slot->tag = tag >= 0 ? tag : FT_TRACE_ANY_TAG;
    } else if (ft_has(call, FT_ROLE_target)) {
        slot->peer = find_world_rank(call, ft_integer(call, FT_ROLE_target));
        slot->tag = ft_has(call, FT_ROLE_tag) ? ft_integer(call, FT_ROLE_tag) : FT_TRACE_ANY_TAG;
    } else if (ft_has(call, FT_ROLE_root)) {
        slot->peer = find_world_rank(call, ft_integer(call, FT_ROLE_root));
    } else if ((call->call == FT_MPI_Wait || call->call == FT_MPI_Test) && call->prepared) {
        note_awaited_request(call, slot);
    }
}

static inline bool is_poll(ft_call call)
{
    return (int)call < FT_POLL_CALL_COUNT;
}

/* A kernel's counts run on through its MPI calls. */
static inline bool counts(const ft_thread *thread)
{
    return ft_counting && !thread->in_runtime;
}

void ft_intercept_enter(ft_interception *call, const void *caller)
{
    ft_thread *thread = ft_thread_enter();
    call->thread = thread;
    if (thread == NULL) {
        return;
    }
    ft_state_thread *slot = thread->slot;
    call->is_timed =
        !is_poll(call->call) || thread->polls.untimed_left == 0 || caller != thread->polls.address;
    if (!call->is_timed) {
        thread->polls.untimed_left--;
        thread->polls.untimed++;
        call->prepared = prepare(call);
        return;
    }
    int64_t now_ns = ft_thread_now_ns(thread);
    call->prepared = prepare(call);
    if (slot->polling && is_poll(call->call) &&
        ft_polls_go_on(&thread->polls, slot, &thread->usage, caller, now_ns)) {
        if (counts(thread)) {
            ft_counters_skip(&thread->counters);
        }
    } else {
        if (slot->polling) {
            ft_thread_end_polls(thread);
        }
        if (counts(thread)) {
            ft_counters_stop(&thread->counters, now_ns);
        }
        if (ft_usage_is_due(&thread->usage, now_ns)) {
            ft_thread_note_usage(thread, ft_thread_computing_since_ns(thread), now_ns);
        }
        slot->begin_ns = now_ns;
        note_peer(call, slot);
        if (is_poll(call->call)) {
            thread->polls.first_address = caller;
        }
    }
    if (is_poll(call->call)) {
        thread->polls.address = caller;
        thread->polls.entered_ns = now_ns;
    }
    slot->site = ft_callers_site(&thread->callers, caller);
    slot->call = call->call;
    slot->in_call = true;
}

static inline bool found_something(const ft_interception *call)
{
    return ft_has(call, FT_ROLE_flag) ? ft_integer_at(call, FT_ROLE_flag, 0) != 0
                                      : ft_integer_at(call, FT_ROLE_done_count, 0) > 0;
}

/* A message that is too long for its receive is taken all the same. */
FT_RARE static bool took_messages(int result)
{
    int kind = MPI_SUCCESS;
    return ft_mpi.Error_class(result, &kind) == MPI_SUCCESS &&
           (kind == MPI_ERR_TRUNCATE || kind == MPI_ERR_IN_STATUS);
}

static inline void note_end(ft_interception *call, bool ends_polls)
{
    ft_thread *thread = call->thread;
    ft_state_thread *slot = thread->slot;
    const int64_t now_ns = ft_timer_ns();
    if (!call->is_timed) {
        ft_polls_settle(&thread->polls, slot, now_ns);
    } else if (is_poll(call->call) && !ends_polls) {
        const int64_t poll_ns = now_ns - thread->polls.entered_ns;
        thread->polls.poll_ns =
            FT_MIN(poll_ns, thread->polls.poll_ns + thread->polls.poll_ns / 8 + 1);
    }
    slot->end_ns = FT_MAX(now_ns, slot->begin_ns);
    slot->in_call = false;
    ft_thread_note_usage(thread, 0, now_ns);
}

bool ft_intercept_return(ft_interception *call, int result)
{
    if (call->thread == NULL) {
        return false;
    }
    call->has_failed = result != MPI_SUCCESS;
    bool describes = call->prepared && (!call->has_failed || took_messages(result));
    if (is_poll(call->call)) {
        call->thread->slot->polls[call->call]++;
        call->thread->slot->polling = true;
        describes = describes && found_something(call);
    }
    if (call->is_timed || describes) {
        note_end(call, describes);
    }
    call->locked = describes || !is_poll(call->call);
    if (call->locked) {
        ft_lock();
    }
    return describes;
}

void ft_intercept_leave(ft_interception *call)
{
    ft_thread *thread = call->thread;
    if (thread == NULL) {
        return;
    }
    if (call->locked) {
        if (call->released != NULL) {
            ft_communicator_release(call->released);
        }
        /* A test of a request that is already over succeeds, but the run goes on. */
        if (!is_poll(call->call) || thread->operations.count > 0) {
            ft_thread_record_call(thread);
            if (is_poll(call->call)) {
                thread->polls.series = thread->polls.untimed_left = 0;
            }
        }
        ft_unlock();
    }
    if (counts(thread) && call->is_timed) {
        ft_state_thread *slot = thread->slot;
        int64_t start_ns =
            ft_counters_start(&thread->counters, slot->site, ft_thread_now_ns(thread));
        slot->end_ns = slot->polling ? start_ns : slot->end_ns;
    }
    ft_thread_leave(thread);
}
