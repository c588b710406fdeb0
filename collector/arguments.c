#include "collector/arguments.h"

#include "collector/each.h"

_Static_assert(_Generic((MPI_Fint)0, int
                        : true, default
                        : false),
               "Fortran's integers are read as C's");

/* A row with the wrong number of parameters fails to compile against mpi.h. */
#define ANY_VALUE(role, following) 0
#define LIFECYCLE_CALL(...)
#ifndef FT_MPI_HAS_SESSIONS
#define MPI4_CALL(...)
#endif
#define CALL(Name, name, KIND, describer, ...) \
    _Static_assert(sizeof(MPI_##Name(FT_EACH(ANY_VALUE, __VA_ARGS__))) == sizeof(int), #Name);
#include "trace/call_table.h"
#undef CALL

/* The roles that are not read may come twice in a row. */
#pragma GCC diagnostic ignored "-Woverride-init"

const ft_signature ft_signatures[FT_CALL_COUNT] = {
#define PLACE(role, following) [FT_ROLE_##role] = following + 1
#define CALL(Name, name, KIND, describer, ...) {{FT_EACH(PLACE, __VA_ARGS__)}},
#include "trace/call_table.h"
#undef CALL
};
