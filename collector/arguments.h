/* Reads an intercepted call's arguments by their roles in the table of calls, in any binding. */
#ifndef FRAGTUNE_COLLECTOR_ARGUMENTS_H
#define FRAGTUNE_COLLECTOR_ARGUMENTS_H

#include <string.h>

#include "collector/intercept.h"
#include "collector/library.h"

/* In lower case, as the table spells them. */
typedef enum ft_argument_role {
    /* Not read. */
    FT_ROLE_none,
    FT_ROLE_pointer,
    FT_ROLE_number,
    FT_ROLE_offset,
    FT_ROLE_handle,
    FT_ROLE_text,
    /* What is sent. `buffer` may be MPI_IN_PLACE; `counts` and `types` have an entry a peer. */
    FT_ROLE_buffer,
    FT_ROLE_count,
    FT_ROLE_counts,
    FT_ROLE_type,
    FT_ROLE_types,
    FT_ROLE_target,
    FT_ROLE_tag,
    FT_ROLE_reduction,
    /* What is received. */
    FT_ROLE_receive_count,
    FT_ROLE_receive_counts,
    FT_ROLE_receive_type,
    FT_ROLE_receive_types,
    FT_ROLE_source,
    FT_ROLE_receive_tag,
    /* Where. */
    FT_ROLE_root,
    FT_ROLE_comm,
    FT_ROLE_window,
    FT_ROLE_file,
    FT_ROLE_group,
    /* Handles that the call may overwrite. Without `request_count` there is one request. */
    FT_ROLE_request_count,
    FT_ROLE_requests,
    FT_ROLE_message,
    FT_ROLE_old_comm,
    FT_ROLE_old_window,
    FT_ROLE_old_file,
    /* Results. `index` is an array where there is a `done_count`. */
    FT_ROLE_flag,
    FT_ROLE_index,
    FT_ROLE_done_count,
    FT_ROLE_status,
    FT_ROLE_statuses,
    FT_ROLE_new_request,
    FT_ROLE_new_message,
    FT_ROLE_new_comm,
    FT_ROLE_new_window,
    FT_ROLE_new_file,
    FT_ROLE_LIMIT
} ft_argument_role;

/* For each role, its place counted from the last parameter, which is 1;
 * or 0 if the call lacks it. */
typedef struct ft_signature {
    uint8_t places[FT_ROLE_LIMIT];
} ft_signature;

/* Indexed by ft_call. */
extern const ft_signature ft_signatures[FT_CALL_COUNT];

static inline bool ft_has(const ft_interception *call, ft_argument_role role)
{
    return ft_signatures[call->call].places[role] != 0;
}

static inline void **ft_word(const ft_interception *call, ft_argument_role role)
{
    return call->words_end - ft_signatures[call->call].places[role];
}

/* An integer that C passes by value. */
static inline int ft_integer(const ft_interception *call, ft_argument_role role)
{
    const void *word = *ft_word(call, role);
    return call->binding == FT_BINDING_C ? (int)(intptr_t)word : *(const int *)word;
}

/* An element of an array of integers, or with index 0 a result. */
static inline int ft_integer_at(const ft_interception *call, ft_argument_role role, size_t index)
{
    return ((const int *)*ft_word(call, role))[index];
}

/* A `count` or `receive_count`. */
static inline int64_t ft_count(const ft_interception *call, ft_argument_role role)
{
    return call->large_counts ? (intptr_t)*ft_word(call, role) : ft_integer(call, role);
}

/* An element of `counts` or `receive_counts`. */
static inline int64_t ft_count_at(const ft_interception *call, ft_argument_role role, size_t index)
{
    return call->large_counts ? ((const MPI_Count *)*ft_word(call, role))[index]
                              : ft_integer_at(call, role, index);
}

/* An element of an array of handles, or with index 0 a handle that C passes by reference. */
static inline ft_handle ft_handle_at(const ft_interception *call, ft_argument_role role,
                                     ft_handle_kind kind, size_t index)
{
    if (call->binding != FT_BINDING_C) {
        return ft_mpi_from_fortran(kind, ft_integer_at(call, role, index));
    }
    ft_handle handle = 0;
    size_t size = ft_mpi_handle_size(kind);
    memcpy(&handle, (const char *)*ft_word(call, role) + index * size, size);
    return handle;
}

/* A handle that C passes by value. */
static inline ft_handle ft_handle_of(const ft_interception *call, ft_argument_role role,
                                     ft_handle_kind kind)
{
    if (call->binding != FT_BINDING_C) {
        return ft_handle_at(call, role, kind, 0);
    }
    ft_handle handle = 0;
    memcpy(&handle, ft_word(call, role), ft_mpi_handle_size(kind));
    return handle;
}

/* Both families give Fortran's statuses the layout of C's, though not its alignment. */
static inline MPI_Status ft_status_at(const ft_interception *call, size_t index)
{
    ft_argument_role role = ft_has(call, FT_ROLE_status) ? FT_ROLE_status : FT_ROLE_statuses;
    MPI_Status status;
    memcpy(&status, (const char *)*ft_word(call, role) + index * sizeof status, sizeof status);
    return status;
}

/* The size of a `count` of `type`, or of a `receive_count` of `receive_type`. */
static inline uint64_t ft_bytes(const ft_interception *call, ft_argument_role count,
                                ft_argument_role type)
{
    return ft_mpi_bytes(ft_count(call, count), ft_handle_of(call, type, FT_HANDLE_TYPE));
}

static inline bool ft_is_in_place(const ft_interception *call)
{
    const void *buffer = *ft_word(call, FT_ROLE_buffer);
    if (call->binding == FT_BINDING_C) {
        return buffer == MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr): MPI's constant */
    }
    /* A descriptor starts with the address. */
    return ft_mpi_fortran_is_in_place(
        call->binding == FT_BINDING_FORTRAN_DESCRIPTORS ? *(const void *const *)buffer : buffer);
}

#endif
