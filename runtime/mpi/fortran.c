/* What Fortran and Python cannot bind to directly: a C communicator, and the annotations, which
 * exist only in their header. Both pass communicators as Fortran's integers. */
#include <fragtune/annotate.h>
#include <fragtune/runtime.h>

#include "runtime/mpi/collective.h"
#include "runtime/mpi/family.h"

int fragtune_fortran_init(int comm, const char *settings, fragtune_runtime **runtime);
int fragtune_fortran_runtime_of(int comm, fragtune_runtime **runtime);
void fragtune_fortran_region_begin(const char *name, long item);
void fragtune_fortran_region_end(void);
void fragtune_fortran_phase_end(void);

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
