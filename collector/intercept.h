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

#include "collector/format/records.h"
#include "collector/symbols.h"

_Static_assert(sizeof(void *) == sizeof(int64_t), "an MPI_Offset must fit a word");

typedef enum ft_binding {
    FT_BINDING_C,
    FT_BINDING_FORTRAN,            /* mpif.h and `use mpi` */
    FT_BINDING_FORTRAN_2008,       /* `use mpi_f08` */
    FT_BINDING_FORTRAN_DESCRIPTORS /* `use mpi_f08`, where buffers come as array descriptors */
} ft_binding;

/* One for each exported function. */
typedef struct ft_wrapper {
    const char *symbol;
    ft_call call;
    ft_binding binding;
    _Atomic(ft_function *) real;
} ft_wrapper;

/* One call under way. It lives on the wrapper's stack; the wrapper does not look inside. */
typedef struct ft_interception {
    struct ft_thread *thread; /* NULL if the call is not recorded */
    const struct ft_signature *signature;
    ft_call call;
    ft_binding binding;
    void **words;
    bool prepared;          /* memory sufficed for what the describer needs */
    uint64_t newest_serial; /* of the requests that there were before the call */
    struct ft_communicator *released;
} ft_interception;

/* Never NULL: where the program has no MPI after all, a function that fails. */
ft_function *ft_wrapper_resolve(ft_wrapper *wrapper);

static inline ft_function *ft_wrapper_real(ft_wrapper *wrapper)
{
    ft_function *real = atomic_load_explicit(&wrapper->real, memory_order_acquire);
    return real != NULL ? real : ft_wrapper_resolve(wrapper);
}

/* May replace words, so as to get the statuses that the program ignores. */
void ft_intercept_before(ft_interception *interception, const ft_wrapper *wrapper, void **words,
                         const void *caller);

void ft_intercept_after(ft_interception *interception, int result);

#endif
