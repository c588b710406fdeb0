/* What Fortran and Python need beside the public API. They cannot bind directly to a C
 * communicator, which both pass as Fortran's integer, or to the annotations, which exist only in
 * their header. */
#include <fragtune/annotate.h>
#include <fragtune/runtime.h>

#include "runtime/mpi/collective.h"
#include "runtime/mpi/errors.h"
#include "runtime/mpi/family.h"

int fragtune_fortran_init(int comm, const char *settings, fragtune_runtime **runtime);
int fragtune_fortran_runtime_of(int comm, fragtune_runtime **runtime);
void fragtune_fortran_region_begin(const char *name, long item);
void fragtune_fortran_region_end(void);
void fragtune_fortran_phase_end(void);
int fragtune_python_share_failure(fragtune_runtime *runtime, bool has_failed);

static MPI_Comm convert(int comm)
{
    return ft_mpi_is_running() ? PMPI_Comm_f2c(comm) : MPI_COMM_NULL;
}

int fragtune_fortran_init(int comm, const char *settings, fragtune_runtime **runtime)
{
    *runtime = NULL;
    int status = ft_check_family();
    return status
               ? status
               : fragtune_init(convert(comm), &(fragtune_options){.settings = settings}, runtime);
}

int fragtune_fortran_runtime_of(int comm, fragtune_runtime **runtime)
{
    int status = ft_check_family();
    return status ? status : fragtune_runtime_of(convert(comm), runtime);
}

void fragtune_fortran_region_begin(const char *name, long item)
{
    fragtune_region_begin(name, item);
}

void fragtune_fortran_region_end(void)
{
    fragtune_region_end();
}

void fragtune_fortran_phase_end(void)
{
    fragtune_phase_end();
}

/* Collective after a map that has succeeded, as a rank can meet an exception after its last batch.
 * A rank that `has_failed` has just called fragtune_fail_with_details. Fails on all if any has. */
int fragtune_python_share_failure(fragtune_runtime *runtime, bool has_failed)
{
    int status = ft_enter(runtime, __func__, FT_PROGRAM_ONLY);
    if (status != FRAGTUNE_OK) {
        return status;
    }
    if (has_failed) {
        status = ft_report(FRAGTUNE_ERROR_KERNEL, "rank %d failed at the end of a map: %s",
                           runtime->ranks.rank, ft_kernel_failure() ? ft_kernel_failure() : "");
        ft_keep_failure_details(&runtime->failure_details);
    }
    status = ft_ranks_agree(&runtime->ranks, status, ft_last_error());
    if (status == FRAGTUNE_ERROR_KERNEL &&
        ft_ranks_share_first(&runtime->ranks, &runtime->failure_details, ft_last_error()) != 0) {
        status = FRAGTUNE_ERROR_MPI;
    }
    return ft_leave(runtime, status);
}
