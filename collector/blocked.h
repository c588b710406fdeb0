/* Asks the kernel about a thread of this process, above all where it is blocked. The thread notices
 * nothing. */
#ifndef FRAGTUNE_COLLECTOR_BLOCKED_H
#define FRAGTUNE_COLLECTOR_BLOCKED_H

#include <sys/types.h>

#include "collector/unwind.h"

typedef struct ft_blocked_thread {
    uintptr_t stack_pointer;
    uintptr_t program_counter;
    bool waits_for_thread; /* at a lock or a barrier */
} ft_blocked_thread;

/* False if the thread runs or waits for a CPU, or if the kernel does not tell. */
bool ft_find_blocked(pid_t thread, ft_blocked_thread *blocked);

/* Walks the stack of a thread that was found blocked. The result holds only if the thread has not
 * run since. */
void ft_unwind_blocked(const ft_blocked_thread *blocked, ft_stack_bounds bounds,
                       ft_native_stack *stack);

/* How long the thread has been ready without a core, or 0 if the kernel does not tell. */
int64_t ft_queued_ns(pid_t thread);

bool ft_masks_signal(pid_t thread, int signal_number);

#endif
