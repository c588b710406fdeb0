/*
 * MPI's functions under their own names, for C and for each Fortran binding, made from the table of
 * calls. Each calls the real function of its own binding, so MPI does all conversions itself. Where
 * that leads on to a C wrapper, as in MPICH, the thread is already busy and the call counts once.
 */
#include <stddef.h>

#include "collector/each.h"
#include "collector/intercept.h"
#include "collector/session.h"
#include "common/array.h"

#define EXPORT(type, symbol, ...)                                    \
    __attribute__((visibility("default"))) type symbol(__VA_ARGS__); \
    type symbol(__VA_ARGS__)

#define CALLER __builtin_return_address(0)
#define PARAMETER(role, following) void *word_##following
#define ARGUMENT(role, following) word_##following
#define FORWARDED(role, following) words[FT_COUNT_OF(words) - 1 - following]

#define C_WRAPPER(symbol, id, ...)                                                  \
    EXPORT(int, symbol, FT_EACH(PARAMETER, __VA_ARGS__))                            \
    {                                                                               \
        static ft_wrapper wrapper = {#symbol, id, FT_BINDING_C, NULL};              \
        __typeof__(symbol) *real = (__typeof__(symbol) *)ft_wrapper_real(&wrapper); \
        void *words[] = {FT_EACH(ARGUMENT, __VA_ARGS__)};                           \
        ft_interception call;                                                       \
        ft_intercept_before(&call, &wrapper, words, CALLER);                        \
        int result = real(FT_EACH(FORWARDED, __VA_ARGS__));                         \
        ft_intercept_after(&call, result);                                          \
        return result;                                                              \
    }

/* With mpi_f08 the result is optional. A call with a text gets its length as a hidden last
 * argument; for any other, that word is passed on but never used. */
#define FORTRAN_WRAPPER(symbol, binding, id, ...)                                          \
    EXPORT(void, symbol, FT_EACH(PARAMETER, __VA_ARGS__), int *result, size_t text_length) \
    {                                                                                      \
        static ft_wrapper wrapper = {#symbol, id, binding, NULL};                          \
        __typeof__(symbol) *real = (__typeof__(symbol) *)ft_wrapper_real(&wrapper);        \
        void *words[] = {FT_EACH(ARGUMENT, __VA_ARGS__)};                                  \
        int own_result = 0;                                                                \
        result = result != NULL ? result : &own_result;                                    \
        ft_interception call;                                                              \
        ft_intercept_before(&call, &wrapper, words, CALLER);                               \
        real(FT_EACH(FORWARDED, __VA_ARGS__), result, text_length);                        \
        ft_intercept_after(&call, *result);                                                \
    }

#define LIFECYCLE_CALL(...)
#define CALL(Name, name, KIND, describer, ...)                                              \
    C_WRAPPER(MPI_##Name, FT_MPI_##Name, __VA_ARGS__)                                       \
    FORTRAN_WRAPPER(mpi_##name##_, FT_BINDING_FORTRAN, FT_MPI_##Name, __VA_ARGS__)          \
    FORTRAN_WRAPPER(mpi_##name##_f08_, FT_BINDING_FORTRAN_2008, FT_MPI_##Name, __VA_ARGS__) \
    FORTRAN_WRAPPER(mpi_##name##_f08ts_, FT_BINDING_FORTRAN_DESCRIPTORS, FT_MPI_##Name, __VA_ARGS__)
#include "collector/format/call_table.h"
#undef CALL

/* `use mpi` has other names for these two when they give a TYPE(C_PTR). */
FORTRAN_WRAPPER(mpi_win_allocate_cptr_, FT_BINDING_FORTRAN, FT_MPI_Win_allocate, offset, number,
                handle, comm, pointer, new_window)
FORTRAN_WRAPPER(mpi_win_allocate_shared_cptr_, FT_BINDING_FORTRAN, FT_MPI_Win_allocate_shared,
                offset, number, handle, comm, pointer, new_window)

/* The calls that start and end MPI have other parameters in Fortran than in C. `invoke` calls the
 * real function and yields its result. */
#define STARTING(symbol, id, binding, invoke)                                   \
    static ft_wrapper wrapper = {#symbol, id, binding, NULL};                   \
    __typeof__(symbol) *real = (__typeof__(symbol) *)ft_wrapper_real(&wrapper); \
    int64_t begin_ns = ft_session_prepare();                                    \
    int outcome = invoke;                                                       \
    ft_session_start(id, begin_ns, outcome == 0, CALLER)

#define FINISHING(symbol, binding, invoke)                                      \
    static ft_wrapper wrapper = {#symbol, FT_MPI_Finalize, binding, NULL};      \
    __typeof__(symbol) *real = (__typeof__(symbol) *)ft_wrapper_real(&wrapper); \
    ft_interception call;                                                       \
    ft_intercept_before(&call, &wrapper, NULL, CALLER);                         \
    int outcome = invoke;                                                       \
    ft_intercept_after(&call, outcome);                                         \
    if (call.thread != NULL) {                                                  \
        ft_session_finish();                                                    \
    }

EXPORT(int, MPI_Init, int *count, char ***arguments)
{
    STARTING(MPI_Init, FT_MPI_Init, FT_BINDING_C, real(count, arguments));
    return outcome;
}

EXPORT(int, MPI_Init_thread, int *count, char ***arguments, int required, int *provided)
{
    STARTING(MPI_Init_thread, FT_MPI_Init_thread, FT_BINDING_C,
             real(count, arguments, required, provided));
    return outcome;
}

EXPORT(int, MPI_Finalize, void)
{
    FINISHING(MPI_Finalize, FT_BINDING_C, real())
    return outcome;
}

static int result_at(const int *result)
{
    return result != NULL ? *result : 0;
}

#define FORTRAN_LIFECYCLE(suffix, binding)                                                   \
    EXPORT(void, mpi_init##suffix, int *result)                                              \
    {                                                                                        \
        STARTING(mpi_init##suffix, FT_MPI_Init, binding, (real(result), result_at(result))); \
    }                                                                                        \
    EXPORT(void, mpi_init_thread##suffix, const int *required, int *provided, int *result)   \
    {                                                                                        \
        STARTING(mpi_init_thread##suffix, FT_MPI_Init_thread, binding,                       \
                 (real(required, provided, result), result_at(result)));                     \
    }                                                                                        \
    EXPORT(void, mpi_finalize##suffix, int *result)                                          \
    {                                                                                        \
        FINISHING(mpi_finalize##suffix, binding, (real(result), result_at(result)))          \
    }

FORTRAN_LIFECYCLE(_, FT_BINDING_FORTRAN)
FORTRAN_LIFECYCLE(_f08_, FT_BINDING_FORTRAN_2008)
