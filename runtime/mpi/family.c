#include "runtime/mpi/family.h"

#include <stdatomic.h>

#include "runtime/mpi/errors.h"

typedef struct {
    const char *name;
    const char *symbol;        /* that only its library defines */
    const char *size_variable; /* in which its launcher gives the number of ranks */
    const char *launcher;
    const char *library_advice;
} mpi_family;

static const mpi_family FAMILIES[] = {
    {"Open MPI", "ompi_mpi_comm_world", "OMPI_COMM_WORLD_SIZE", "Open MPI's mpirun",
     "a libfragtune built with Open MPI (pkg-config fragtune)"},
    {"MPICH", "MPIR_Dup_fn", "PMI_SIZE", "MPICH's mpiexec or another PMI launcher",
     "libfragtune-mpich (pkg-config fragtune-mpich)"},
};

#ifdef OPEN_MPI
static const mpi_family *const own = &FAMILIES[0];
static const mpi_family *const other = &FAMILIES[1];
#else
static const mpi_family *const own = &FAMILIES[1];
static const mpi_family *const other = &FAMILIES[0];
#endif

static int check(ft_error *error)
{
    if (dlsym(RTLD_DEFAULT, other->symbol)) {
        return ft_fail(error,
                       "this libfragtune is built for %s, but the program uses %s, and so may "
                       "crash in any call of MPI; use %s, or "
                       "build all of the program with %s",
                       own->name, other->name, other->library_advice, own->name);
    }
    const char *size = getenv(other->size_variable);
    long launched_ranks = size ? strtol(size, NULL, 10) : 0;
    int ranks = 0;
    if (launched_ranks > 1 && ft_mpi_is_running() &&
        PMPI_Comm_size(MPI_COMM_WORLD, &ranks) == MPI_SUCCESS && ranks == 1) {
        return ft_fail(error,
                       "the program uses %s, but %s started it, so its %ld ranks would be separate "
                       "jobs; start it with %s, or build it with %s and %s (if separate jobs are "
                       "meant, unset %s)",
                       own->name, other->launcher, launched_ranks, own->launcher, other->name,
                       other->library_advice, other->size_variable);
    }
    return 0;
}

int ft_check_family(void)
{
    /* Python asks before every map. */
    static atomic_bool has_passed;
    if (has_passed) {
        return FRAGTUNE_OK;
    }
    if (check(ft_last_error()) != 0) {
        ft_print_line("%s", ft_last_error()->message);
        return FRAGTUNE_ERROR_MPI;
    }
    has_passed = ft_mpi_is_running();
    return FRAGTUNE_OK;
}

/* With both families in one process, the program may crash in its own first call of MPI. */
__attribute__((constructor)) static void check_at_load(void)
{
    if (dlsym(RTLD_DEFAULT, other->symbol)) {
        ft_check_family();
    }
}
