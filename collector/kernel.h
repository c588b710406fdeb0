/* System calls for the collector's own use. Their usual names lead to its wrappers, which are meant
 * for the program. */
#ifndef FRAGTUNE_COLLECTOR_KERNEL_H
#define FRAGTUNE_COLLECTOR_KERNEL_H

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* As pthread_sigmask, but gives 0 or -1. The kernel's set has just a bit for each signal. */
static inline int ft_mask_signals(int how, const sigset_t *set, sigset_t *previous)
{
    return (int)syscall(SYS_rt_sigprocmask, how, set, previous, (size_t)_NSIG / 8);
}

static inline int ft_yield(void)
{
    return (int)syscall(SYS_sched_yield);
}

#endif
