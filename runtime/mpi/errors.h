/* How the public functions check their calls and report their failures. */
#ifndef FT_RUNTIME_MPI_ERRORS_H
#define FT_RUNTIME_MPI_ERRORS_H

#include "runtime/mpi/state.h"

/* The calling thread's message, which fragtune_last_error returns. Needs no lock. */
ft_error *ft_last_error(void);

/* Sets that message and yields `status`. Needs no lock. */
#define ft_report(status, ...) (ft_error_set(ft_last_error(), __VA_ARGS__), (status))

/* Sets that message, fails the phase with it, and yields the failure's status. */
#define ft_abort_phase(runtime, failure, ...) \
    (ft_error_set(ft_last_error(), __VA_ARGS__), ft_abort_with_last_error(runtime, failure))

int ft_abort_with_last_error(fragtune_runtime *runtime, ft_failure_kind failure);
int ft_abort_for_memory(fragtune_runtime *runtime, const char *function);

/* Fails the phase with the calling thread's last error. The lock must not be held. */
void ft_call_fail(fragtune_call *call, ft_failure_kind failure);

/* The innermost kernel call of this thread, or NULL. */
extern _Thread_local const fragtune_call *ft_running_call;
/* The id of the fragment that the calling thread runs for this runtime, or 0. */
uint64_t ft_running_fragment(const fragtune_runtime *runtime);

/* What the calling thread has given fragtune_fail since it last forgot, or NULL. No lock needed. */
const char *ft_kernel_failure(void);
void ft_forget_kernel_failure(void);
/* Forgets that failure, and moves its details to `*details` unless there are some already. */
void ft_keep_failure_details(fragtune_bytes *details);

int ft_status_of(ft_failure_kind failure);

/* These write a line to stderr, and need no lock. */
void ft_print_line(const char *format, ...) FT_PRINTF(1, 2);
/* Prints the last error on rank 0, or on every rank if MPI itself has failed. */
void ft_print_failure(const ft_ranks *ranks, int status);

typedef enum {
    FT_PROGRAM_ONLY,
    FT_KERNELS_TOO,
} ft_callers;

/* The start of a public function: takes the lock and returns 0, or returns why it may not go on. */
int ft_enter(fragtune_runtime *runtime, const char *function, ft_callers callers);

/* Releases the lock and returns `status`. */
int ft_leave(fragtune_runtime *runtime, int status);

/* Checks the name of a kernel, a map or data. */
int ft_check_name(fragtune_runtime *runtime, const char *function, const char *what,
                  const char *name);

/* Checks that a struct's reserved words are zero. */
bool ft_is_zeroed(const uint64_t *words, size_t count);

#define FT_RESERVED_ADVICE \
    "zero the struct first, or use the newer libfragtune that it was made for"

/* Takes the lock and returns 0, unless this thread holds it, as it does in some callbacks. */
int ft_lock(fragtune_runtime *runtime, const char *function);

#endif
