#include "collector/blocked.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "collector/process.h"

static void read_about(pid_t thread, const char *file, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", (int)thread, file);
    ft_read_small_file(path, text, size);
}

int64_t ft_queued_ns(pid_t thread)
{
    char line[128];
    read_about(thread, "schedstat", line, sizeof line);
    return strtoll(line + strcspn(line, " "), NULL, 10);
}

bool ft_masks_signal(pid_t thread, int signal_number)
{
    static const char LABEL[] = "SigBlk:";
    char text[4096];
    read_about(thread, "status", text, sizeof text);
    const char *mask = strstr(text, LABEL);
    return mask != NULL && strtoull(mask + strlen(LABEL), NULL, 16) >> (signal_number - 1) % 64 & 1;
}

/* The file says "running", or gives the call's number, any arguments, and the two registers. */
bool ft_find_blocked(pid_t thread, ft_blocked_thread *blocked)
{
    char line[256];
    read_about(thread, "syscall", line, sizeof line);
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
