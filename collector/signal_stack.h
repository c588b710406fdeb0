/* A stack for the sampler's handler, since the program's may be too small for it: a coroutine's, or
 * one that it has given to sigaltstack. A thread has only one alternate stack. It is the program's
 * if that is large enough, and ours otherwise; the program is always told of its own. */
#ifndef FRAGTUNE_COLLECTOR_SIGNAL_STACK_H
#define FRAGTUNE_COLLECTOR_SIGNAL_STACK_H

#include <signal.h>
#include <stdbool.h>

/* Makes the calling thread safe for the handler, or gives false. `*memory` is NULL at first, and
 * may serve another thread after ft_signal_stack_leave. */
bool ft_signal_stack_enter(void **memory);
void ft_signal_stack_leave(void);

/* Stands for the program's sigaltstack. */
int ft_signal_stack_exchange(const stack_t *stack, stack_t *previous);

#endif
