/*
 * The program's MPI library: the few local queries that the collector makes of it, and all that
 * differs between the two families of binary interfaces, Open MPI's and MPICH's.
 */
#ifndef FRAGTUNE_COLLECTOR_LIBRARY_H
#define FRAGTUNE_COLLECTOR_LIBRARY_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

#if !defined(OPEN_MPI) && !defined(MPICH)
#error "The collector needs Open MPI, or an MPI with MPICH's binary interface."
#endif

/* Any C handle, as a number. Live objects never share one. */
typedef uintptr_t ft_handle;

typedef enum ft_handle_kind {
    FT_HANDLE_COMM,
    FT_HANDLE_TYPE,
    FT_HANDLE_REQUEST,
    FT_HANDLE_MESSAGE,
    FT_HANDLE_WINDOW,
    FT_HANDLE_FILE,
    FT_HANDLE_OP,
    FT_HANDLE_GROUP,
    FT_HANDLE_KIND_COUNT
} ft_handle_kind;

/* clang-format off */
#define FT_MPI_QUERIES(QUERY) \
    QUERY(Get_library_version) QUERY(Type_size_x) QUERY(Error_class) QUERY(Group_rank) \
    QUERY(Comm_rank) QUERY(Comm_size) QUERY(Comm_test_inter) QUERY(Comm_group) \
    QUERY(Comm_remote_group) QUERY(Group_size) QUERY(Group_translate_ranks) QUERY(Group_free) \
    QUERY(Topo_test) QUERY(Cartdim_get) QUERY(Cart_shift) QUERY(Graph_neighbors_count) \
    QUERY(Graph_neighbors) QUERY(Dist_graph_neighbors_count) QUERY(Dist_graph_neighbors)
/* clang-format on */

typedef struct ft_mpi_library {
#define QUERY(Name) __typeof__(PMPI_##Name) *Name;
    FT_MPI_QUERIES(QUERY)
#undef QUERY
    ft_handle world;
    ft_handle null_comm;
    ft_handle null_type;
    ft_handle no_op;
} ft_mpi_library;

extern ft_mpi_library ft_mpi;

/* Fills in ft_mpi. Fails if the program's MPI is of another family than this build's. */
int ft_mpi_bind(ft_error *error);

/* The group of all ranks: MPI_COMM_WORLD's, or that of the session at this address. */
bool ft_mpi_find_world(const void *session, MPI_Group *world);

/* Finds Fortran's special addresses. Its library may be loaded after MPI has started. */
void ft_mpi_bind_fortran(void);

bool ft_mpi_fortran_ignores_status(const void *status);
bool ft_mpi_fortran_is_in_place(const void *buffer);

/* The index that mpi_f08 gives for the first request, in the "any" or the "some" calls. It should
 * be 1, but is 0 in some versions of MPICH. Call it under the lock, on a thread that is busy. */
int ft_mpi_fortran_2008_first_index(bool of_some);

ft_handle ft_mpi_from_fortran(ft_handle_kind kind, MPI_Fint handle);

static inline MPI_Comm ft_mpi_comm(ft_handle handle)
{
    return (MPI_Comm)handle; /* NOLINT(performance-no-int-to-ptr): it was a pointer */
}

static inline size_t ft_mpi_handle_size(ft_handle_kind kind)
{
    return kind == FT_HANDLE_FILE ? sizeof(MPI_File) : sizeof(MPI_Comm);
}

/* The size of `count` items. Call it only for arguments that were significant to a call. */
static inline uint64_t ft_mpi_bytes(int64_t count, ft_handle type)
{
    MPI_Count size = 0;
    if (count <= 0 || type == 0 || type == ft_mpi.null_type ||
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it was a pointer */
        ft_mpi.Type_size_x((MPI_Datatype)type, &size) != MPI_SUCCESS || size < 0) {
        return 0;
    }
    return (uint64_t)count * (uint64_t)size;
}

/* These read fields that the binary interface fixes; the calls for them cost 20 ns a message. */
#ifdef OPEN_MPI
static inline uint64_t ft_mpi_status_bytes(const MPI_Status *status)
{
    return status->_ucount;
}

static inline bool ft_mpi_status_cancelled(const MPI_Status *status)
{
    return status->_cancelled != 0;
}
#else
static inline uint64_t ft_mpi_status_bytes(const MPI_Status *status)
{
    return (uint64_t)((unsigned)status->count_hi_and_cancelled >> 1) << 32 |
           (unsigned)status->count_lo;
}

static inline bool ft_mpi_status_cancelled(const MPI_Status *status)
{
    return (status->count_hi_and_cancelled & 1) != 0;
}
#endif

#endif
