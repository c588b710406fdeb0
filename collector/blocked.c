#include "collector/blocked.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "collector/process.h"

/* The file says "running", or gives the call's number, any arguments, and the two registers. */
bool ft_find_blocked(pid_t thread, ft_blocked_thread *blocked)
{
    char path[64];
    char line[256];
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", (int)thread);
    ft_read_small_file(path, line, sizeof line);
    char *at = NULL;
    *blocked = (ft_blocked_thread){0};
    blocked->waits_for_thread = strtol(line, &at, 10) == SYS_futex;
    while (*at == ' ') {
        blocked->stack_pointer = blocked->program_counter;
        blocked->program_counter = strtoull(at + 1, &at, 16);
    }
    return blocked->stack_pointer != 0;
}

void ft_unwind_blocked(const ft_blocked_thread *blocked, ft_stack_bounds bounds,
                       ft_native_stack *stack)
{
    ft_registers registers = {.known = UINT64_C(1) << FT_STACK_POINTER | UINT64_C(1)
                                                                             << FT_PROGRAM_COUNTER};
    registers.values[FT_STACK_POINTER] = blocked->stack_pointer;
    registers.values[FT_PROGRAM_COUNTER] = blocked->program_counter;
    ft_unwind(&registers, bounds, stack, NULL);
}
