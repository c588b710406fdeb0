/* Keeps a fault in the mapped state file from killing the job. Such a SIGBUS comes when the file is
 * truncated, or when copy-on-write storage has no room to rewrite a page. The mapping then becomes
 * private memory, and the faulting instruction runs again. Any other SIGBUS goes to the program. */
#ifndef FT_COLLECTOR_GUARD_H
#define FT_COLLECTOR_GUARD_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef enum ft_mapping_state {
    FT_MAPPING_SHARED,
    FT_MAPPING_PRIVATE, /* with all of its content */
    FT_MAPPING_LOST     /* private, and zeros in part */
} ft_mapping_state;

extern _Atomic ft_mapping_state ft_guarded_mapping;

/* The C library's own, past the wrapper that watches the program's. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *previous);

/* `*failure` is set to EIO if content is lost. */
void ft_guard_start(void *mapping, size_t size, int file, int *failure);

/* Gives SIGBUS back to the program. */
void ft_guard_stop(void);

/* For a thread that is to touch the mapping: a fault kills the process if its signal is blocked. */
void ft_guard_thread(void);

/* Stands in for the program's sigaction on SIGBUS. False if the guard is not on. */
bool ft_guard_exchange(const struct sigaction *action, struct sigaction *previous);

#endif
