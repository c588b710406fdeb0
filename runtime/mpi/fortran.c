/* What <fragtune/fragtune.f90> cannot bind to directly: a C communicator, and the annotations,
 * which exist only in their header. */
#include <fragtune/annotate.h>
#include <fragtune/runtime.h>

#include "runtime/mpi/collective.h"

int fragtune_fortran_init(int comm, const char *settings, fragtune_runtime **runtime);
void fragtune_fortran_region_begin(const char *name, long item);
void fragtune_fortran_region_end(void);
void fragtune_fortran_phase_end(void);

int fragtune_fortran_init(int comm, const char *settings, fragtune_runtime **runtime)
{
    MPI_Comm converted = ft_mpi_is_running() ? PMPI_Comm_f2c(comm) : MPI_COMM_NULL;
    return fragtune_init(converted, &(fragtune_options){.settings = settings}, runtime);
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
