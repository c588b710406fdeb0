/*
 * What a wrapper does around the real call. Nothing here depends on an MPI's types.
 *
 * Every argument of an MPI call, in C or Fortran, is an integer or a pointer and fills one word. So
 * wrappers take words and pass them on untouched, which is safe even when the program turns out to
 * use the other family's MPI; and one piece of code reads them for all bindings, by their roles.
 */
#ifndef FRAGTUNE_COLLECTOR_INTERCEPT_H
#define FRAGTUNE_COLLECTOR_INTERCEPT_H

#include <stdatomic.h>

#include "collector/symbols.h"
#include "trace/records.h"

_Static_assert(sizeof(void *) == sizeof(int64_t), "an MPI_Offset must fit a word");

typedef enum ft_binding {
    FT_BINDING_C,
    FT_BINDING_FORTRAN,            /* mpif.h and `use mpi` */
    FT_BINDING_FORTRAN_2008,       /* `use mpi_f08` */
    FT_BINDING_FORTRAN_DESCRIPTORS /* `use mpi_f08`, where buffers come as array descriptors */
} ft_binding;

/* One call under way, on its wrapper's stack. The wrapper sets the first four fields. */
typedef struct ft_interception {
    ft_call call;
    ft_binding binding;
    bool large_counts;        /* it is one of MPI 4's calls that end in _c */
    void **words_end;         /* just past the arguments */
    struct ft_thread *thread; /* NULL if the call is not recorded */
    bool prepared;            /* memory sufficed for what the describer needs */
    bool locked;
    bool is_timed;
    bool has_failed;        /* and yet it took messages, which were too long */
    uint64_t newest_serial; /* of the requests that there were before the call */
    struct ft_communicator *released;
} ft_interception;

/* Where a wrapper keeps the function that it stands for. */
typedef _Atomic(ft_function *) ft_real_function;

/* Never NULL: where the program has no MPI after all, a function that fails. */
ft_function *ft_resolve_real(ft_real_function *real, const char *symbol, ft_binding binding);

static inline ft_function *ft_get_real(ft_real_function *real, const char *symbol,
                                       ft_binding binding)
{
    ft_function *known = atomic_load_explicit(real, memory_order_acquire);
    return known != NULL ? known : ft_resolve_real(real, symbol, binding);
}

/* May replace words, so as to get the statuses that the program ignores. */
void ft_intercept_enter(ft_interception *call, const void *caller);

/* The real call has returned. Gives whether its describer is to run now. */
bool ft_intercept_return(ft_interception *call, int result);

/* Records the call. */
void ft_intercept_leave(ft_interception *call);

#endif
