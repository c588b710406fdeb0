/*
 * MPI's functions under their own names, for C and for each Fortran binding, made from the table of
 * calls. Each calls the real function of its own binding, so MPI does all conversions itself. Where
 * that leads on to a C wrapper, as in MPICH, the thread is already busy and the call counts once.
 */
#include <string.h>

#include "collector/describe.h"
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

/* Declares `real`, of the wrapper's own type. */
#define FIND_REAL(symbol, binding) \
    static ft_real_function known; \
    __typeof__(symbol) *real = (__typeof__(symbol) *)ft_get_real(&known, #symbol, binding)

/* `invoke` calls the real function and yields its result, which is left in `outcome`. */
#define INTERCEPT(id, in_binding, large, end, caller, describe, invoke) \
    ft_interception call;                                               \
    call.call = id;                                                     \
    call.binding = in_binding;                                          \
    call.large_counts = large;                                          \
    call.words_end = end;                                               \
    ft_intercept_enter(&call, caller);                                  \
    int outcome = invoke;                                               \
    if (ft_intercept_return(&call, outcome)) {                          \
        describe(&call);                                                \
    }                                                                   \
    ft_intercept_leave(&call)

#define C_WRAPPER(symbol, large, id, describer, ...)                               \
    EXPORT(int, symbol, FT_EACH(PARAMETER, __VA_ARGS__))                           \
    {                                                                              \
        FIND_REAL(symbol, FT_BINDING_C);                                           \
        void *words[] = {FT_EACH(ARGUMENT, __VA_ARGS__)};                          \
        INTERCEPT(id, FT_BINDING_C, large, words + FT_COUNT_OF(words), CALLER,     \
                  ft_describe_##describer, real(FT_EACH(FORWARDED, __VA_ARGS__))); \
        return outcome;                                                            \
    }

/* A tool that stands before the collector goes on to these. All other callers pass through. */
#define PROFILING_WRAPPER(symbol, id, describer, ...)                              \
    EXPORT(int, symbol, FT_EACH(PARAMETER, __VA_ARGS__))                           \
    {                                                                              \
        FIND_REAL(symbol, FT_BINDING_C);                                           \
        if (!ft_is_other_tool(CALLER)) {                                           \
            return real(FT_EACH(ARGUMENT, __VA_ARGS__));                           \
        }                                                                          \
        void *words[] = {FT_EACH(ARGUMENT, __VA_ARGS__)};                          \
        INTERCEPT(id, FT_BINDING_C, false, words + FT_COUNT_OF(words), CALLER,     \
                  ft_describe_##describer, real(FT_EACH(FORWARDED, __VA_ARGS__))); \
        return outcome;                                                            \
    }

/* Only where MPI has these, since some programs look for them to learn whether it does. */
#ifdef FT_MPI_HAS_LARGE_COUNTS
#define LARGE_COUNT_WRAPPER(symbol, ...) C_WRAPPER(symbol, true, __VA_ARGS__)
#else
#define LARGE_COUNT_WRAPPER(...)
#endif

typedef struct fortran_wrapper {
    const char *name;
    ft_binding binding;
    ft_call id;
    ft_describer *describe;
    size_t argument_count;
    ft_real_function known;
} fortran_wrapper;

/* After a call's own arguments come its result, which is optional with mpi_f08, and the hidden
 * length of its text. Words that the real function does not take are passed in vain. */
enum {
    MOST_FORTRAN_WORDS = 15
};
typedef void fortran_function(void *, void *, void *, void *, void *, void *, void *, void *,
                              void *, void *, void *, void *, void *, void *, void *);

__attribute__((noinline)) static void intercept_fortran(fortran_wrapper *wrapper,
                                                        void *const *given, const void *caller)
{
    fortran_function *real =
        (fortran_function *)ft_get_real(&wrapper->known, wrapper->name, wrapper->binding);
    void *words[MOST_FORTRAN_WORDS] = {0};
    memcpy(words, given, (wrapper->argument_count + 2) * sizeof *words);
    void **result = &words[wrapper->argument_count];
    int own_result = 0;
    *result = *result != NULL ? *result : &own_result;
    INTERCEPT(wrapper->id, wrapper->binding, false, result, caller, wrapper->describe,
              (real(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7],
                    words[8], words[9], words[10], words[11], words[12], words[13], words[14]),
               *(int *)*result));
}

#define FORTRAN_WRAPPER(symbol, in_binding, call, describer, ...)                               \
    EXPORT(void, symbol, FT_EACH(PARAMETER, __VA_ARGS__), void *result, void *text_length)      \
    {                                                                                           \
        static fortran_wrapper wrapper = {.name = #symbol,                                      \
                                          .binding = in_binding,                                \
                                          .id = call,                                           \
                                          .describe = ft_describe_##describer,                  \
                                          .argument_count = FT_EACH_COUNT(__VA_ARGS__)};        \
        intercept_fortran(                                                                      \
            &wrapper, (void *[]){FT_EACH(ARGUMENT, __VA_ARGS__), result, text_length}, CALLER); \
    }

#define LIFECYCLE_CALL(...)
#define CALL(Name, name, KIND, ...)                                                         \
    C_WRAPPER(MPI_##Name, false, FT_MPI_##Name, __VA_ARGS__)                                \
    PROFILING_WRAPPER(PMPI_##Name, FT_MPI_##Name, __VA_ARGS__)                              \
    LARGE_COUNT_WRAPPER(MPI_##Name##_c, FT_MPI_##Name, __VA_ARGS__)                         \
    FORTRAN_WRAPPER(mpi_##name##_, FT_BINDING_FORTRAN, FT_MPI_##Name, __VA_ARGS__)          \
    FORTRAN_WRAPPER(mpi_##name##_f08_, FT_BINDING_FORTRAN_2008, FT_MPI_##Name, __VA_ARGS__) \
    FORTRAN_WRAPPER(mpi_##name##_f08ts_, FT_BINDING_FORTRAN_DESCRIPTORS, FT_MPI_##Name, __VA_ARGS__)
/* With all but the FT_RARE functions inlined, the questions about roles and bindings are settled
 * at compile time. The attribute falls to the row's first declaration, which is C's. */
#define FREQUENT_CALL(...) __attribute__((flatten)) CALL(__VA_ARGS__)
#include "collector/other_tools.h"
#include "trace/call_table.h"
#undef CALL

/* `use mpi` has other names for these two when they give a TYPE(C_PTR). */
FORTRAN_WRAPPER(mpi_win_allocate_cptr_, FT_BINDING_FORTRAN, FT_MPI_Win_allocate, created, offset,
                number, handle, comm, pointer, new_window)
FORTRAN_WRAPPER(mpi_win_allocate_shared_cptr_, FT_BINDING_FORTRAN, FT_MPI_Win_allocate_shared,
                created, offset, number, handle, comm, pointer, new_window)

/* The calls that start and end MPI have other parameters in Fortran than in C. */
#define STARTING(symbol, id, binding, invoke) \
    FIND_REAL(symbol, binding);               \
    int64_t begin_ns = ft_session_prepare();  \
    int outcome = invoke;                     \
    ft_session_start(id, begin_ns, outcome == 0, CALLER)

#define FINISHING(symbol, binding, invoke)                                                 \
    FIND_REAL(symbol, binding);                                                            \
    INTERCEPT(FT_MPI_Finalize, binding, false, NULL, CALLER, ft_describe_nothing, invoke); \
    if (call.thread != NULL) {                                                             \
        ft_session_finish();                                                               \
    }

#define C_LIFECYCLE(prefix)                                                                      \
    EXPORT(int, prefix##Init, int *count, char ***arguments)                                     \
    {                                                                                            \
        STARTING(prefix##Init, FT_MPI_Init, FT_BINDING_C, real(count, arguments));               \
        return outcome;                                                                          \
    }                                                                                            \
    EXPORT(int, prefix##Init_thread, int *count, char ***arguments, int required, int *provided) \
    {                                                                                            \
        STARTING(prefix##Init_thread, FT_MPI_Init_thread, FT_BINDING_C,                          \
                 real(count, arguments, required, provided));                                    \
        return outcome;                                                                          \
    }                                                                                            \
    EXPORT(int, prefix##Finalize, void)                                                          \
    {                                                                                            \
        FINISHING(prefix##Finalize, FT_BINDING_C, real())                                        \
        return outcome;                                                                          \
    }

C_LIFECYCLE(MPI_)
C_LIFECYCLE(PMPI_)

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
