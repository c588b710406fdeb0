#include "collector/library.h"

#include <stdatomic.h>

#include "collector/symbols.h"
#include "common/array.h"
#include "trace/variables.h"

ft_mpi_library ft_mpi;

/* Variables that hold the addresses which Fortran passes for "no status". */
static const char *const IGNORE_NAMES[] = {"MPI_F_STATUS_IGNORE", "MPI_F_STATUSES_IGNORE",
                                           "MPI_F08_STATUS_IGNORE", "MPI_F08_STATUSES_IGNORE"};
static _Atomic(const void *) fortran_ignores[FT_COUNT_OF(IGNORE_NAMES)];
static _Atomic(const void *) fortran_in_place;
static _Atomic(const void *) fortran_2008_in_place;

static const void *address_in(const char *variable)
{
    const void *const *holder = ft_find_variable(variable);
    return holder != NULL ? *holder : NULL;
}

static bool has_open_mpi(void)
{
    return ft_find_variable("ompi_mpi_comm_world") != NULL;
}

static bool has_mpich(void)
{
    return !has_open_mpi() && ft_find_function("MPIR_Dup_fn") != NULL;
}

#ifdef OPEN_MPI

static const char FAMILY[] = "Open MPI";
static void *(*converters[FT_HANDLE_KIND_COUNT])(MPI_Fint handle);

static bool bind_family(void)
{
    static const char *const names[FT_HANDLE_KIND_COUNT] = {
        [FT_HANDLE_COMM] = "PMPI_Comm_f2c",       [FT_HANDLE_TYPE] = "PMPI_Type_f2c",
        [FT_HANDLE_REQUEST] = "PMPI_Request_f2c", [FT_HANDLE_MESSAGE] = "PMPI_Message_f2c",
        [FT_HANDLE_WINDOW] = "PMPI_Win_f2c",      [FT_HANDLE_FILE] = "PMPI_File_f2c",
        [FT_HANDLE_OP] = "PMPI_Op_f2c",           [FT_HANDLE_GROUP] = "PMPI_Group_f2c"};
    if (!has_open_mpi()) {
        return false;
    }
    for (size_t kind = 0; kind < FT_HANDLE_KIND_COUNT; kind++) {
        converters[kind] = (void *(*)(MPI_Fint))ft_find_function(names[kind]);
    }
    ft_mpi.world = (ft_handle)ft_find_variable("ompi_mpi_comm_world");
    ft_mpi.null_comm = (ft_handle)ft_find_variable("ompi_mpi_comm_null");
    ft_mpi.null_type = (ft_handle)ft_find_variable("ompi_mpi_datatype_null");
    ft_mpi.no_op = (ft_handle)ft_find_variable("ompi_mpi_op_no_op");
    return true;
}

static void bind_in_place(void)
{
    fortran_in_place = ft_find_variable("mpi_fortran_in_place_");
    fortran_2008_in_place = fortran_in_place;
}

int ft_mpi_fortran_2008_first_index(bool of_some)
{
    (void)of_some;
    return 1;
}

ft_handle ft_mpi_from_fortran(ft_handle_kind kind, MPI_Fint handle)
{
    return converters[kind] != NULL ? (ft_handle)converters[kind](handle) : 0;
}

#else

static const char FAMILY[] = "MPICH";
static __typeof__(PMPI_File_f2c) *convert_file;

static bool bind_family(void)
{
    convert_file = (__typeof__(convert_file))ft_find_function("PMPI_File_f2c");
    ft_mpi.world = (unsigned)MPI_COMM_WORLD;
    ft_mpi.null_comm = (unsigned)MPI_COMM_NULL;
    ft_mpi.null_type = (unsigned)MPI_DATATYPE_NULL;
    ft_mpi.no_op = (unsigned)MPI_NO_OP;
    return has_mpich();
}

static void bind_in_place(void)
{
    /* MPICH itself notes Fortran's addresses only inside the first Fortran call. */
    ft_function *note_addresses = ft_find_function("mpirinitf_");
    if (note_addresses != NULL) {
        note_addresses();
    }
    fortran_in_place = address_in("MPIR_F_MPI_IN_PLACE");
    fortran_2008_in_place = ft_find_variable("MPIR_F08_MPI_IN_PLACE");
}

/* Waits for a receive from nobody, which is over at once, and sees what index that gets. */
static int try_first_index(bool of_some)
{
    typedef void wait_any(const int *, MPI_Request *, int *, MPI_Status *, int *);
    typedef void wait_some(const int *, MPI_Request *, int *, int *, MPI_Status *, int *);
    __typeof__(PMPI_Irecv) *receive = (__typeof__(receive))ft_find_function("PMPI_Irecv");
    ft_function *wait = ft_find_function(of_some ? "mpi_waitsome_f08_" : "mpi_waitany_f08_");
    int count = 1;
    int index = 1;
    int result = 0;
    MPI_Request request;
    MPI_Status status;
    if (receive == NULL || wait == NULL ||
        receive(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF, &request) != MPI_SUCCESS) {
        return 1;
    }
    if (of_some) {
        ((wait_some *)wait)(&(int){1}, &request, &count, &index, &status, &result);
    } else {
        ((wait_any *)wait)(&count, &request, &index, &status, &result);
    }
    return index != 0;
}

int ft_mpi_fortran_2008_first_index(bool of_some)
{
    static int known[2] = {-1, -1};
    if (known[of_some] < 0) {
        known[of_some] = try_first_index(of_some);
    }
    return known[of_some];
}

ft_handle ft_mpi_from_fortran(ft_handle_kind kind, MPI_Fint handle)
{
    if (kind == FT_HANDLE_FILE) {
        return convert_file != NULL ? (ft_handle)convert_file(handle) : 0;
    }
    return (unsigned)handle;
}

#endif

static int fail_for_family(ft_error *error)
{
    if (!has_open_mpi() && !has_mpich()) {
        return ft_fail(error, "the program's MPI is like neither Open MPI nor MPICH");
    }
    if (has_mpich()) {
        return ft_fail(error,
                       "this collector is built for %s, but the program uses MPICH; preload %s, or "
                       "give record --mpi mpich",
                       FAMILY, FT_MPICH_COLLECTOR_FILE);
    }
    return ft_fail(error,
                   "this collector is built for %s, but the program uses Open MPI; preload a %s "
                   "that is built with Open MPI, or give record --mpi openmpi",
                   FAMILY, FT_COLLECTOR_FILE);
}

int ft_mpi_bind(ft_error *error)
{
    if (!bind_family()) {
        return fail_for_family(error);
    }
    const char *missing = NULL;
#define QUERY(Name)                                                         \
    ft_mpi.Name = (__typeof__(ft_mpi.Name))ft_find_function("PMPI_" #Name); \
    missing = ft_mpi.Name == NULL ? "PMPI_" #Name : missing;
    FT_MPI_QUERIES(QUERY)
#undef QUERY
    return missing == NULL ? 0 : ft_fail(error, "the program's MPI lacks %s, of MPI 3", missing);
}

bool ft_mpi_find_world(const void *session, MPI_Group *world)
{
    if (session == NULL) {
        return ft_mpi.Comm_group(ft_mpi_comm(ft_mpi.world), world) == MPI_SUCCESS;
    }
#ifdef FT_MPI_HAS_SESSIONS
    __typeof__(PMPI_Group_from_session_pset) *find =
        (__typeof__(find))ft_find_function("PMPI_Group_from_session_pset");
    return find != NULL && find(*(const MPI_Session *)session, "mpi://WORLD", world) == MPI_SUCCESS;
#else
    return false;
#endif
}

void ft_mpi_bind_fortran(void)
{
    if (fortran_in_place != NULL) {
        return;
    }
    bind_in_place();
    for (size_t i = 0; i < FT_COUNT_OF(IGNORE_NAMES); i++) {
        fortran_ignores[i] = address_in(IGNORE_NAMES[i]);
    }
}

bool ft_mpi_fortran_ignores_status(const void *status)
{
    for (size_t i = 0; i < FT_COUNT_OF(IGNORE_NAMES); i++) {
        if (status == fortran_ignores[i]) {
            return true;
        }
    }
    return false;
}

bool ft_mpi_fortran_is_in_place(const void *buffer)
{
    return buffer != NULL && (buffer == fortran_in_place || buffer == fortran_2008_in_place);
}
