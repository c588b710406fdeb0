/* Turns a thread's call stack into frames of the trace. Stacks with the same callers share them. */
#ifndef FRAGTUNE_COLLECTOR_STACKS_H
#define FRAGTUNE_COLLECTOR_STACKS_H

#include "collector/python.h"
#include "collector/unwind.h"

typedef struct ft_raw_stack {
    ft_native_stack native;
    ft_python_stack python;
} ft_raw_stack;

void ft_stacks_start(uint64_t room_bytes);

/* Under the lock, with the modules refreshed: the innermost frame's id, or 0. The first `skipped`
 * native frames are left out. Once the trace has no room for new frames, it gives a caller's. */
uint32_t ft_define_stack(const ft_raw_stack *stack, uint32_t skipped);

#endif
