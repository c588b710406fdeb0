/*
 * Walks a call stack, safely in a signal handler and with no need for frame pointers.
 *
 * The libraries for this do not serve inside someone else's job. libunwind, and libgcc before glibc
 * 2.35, take the loader's lock, and so deadlock when a signal interrupts dlopen or a throw. libgcc
 * also follows whatever wrong tables lead to, and crashes in hand-written BLAS kernels. This walker
 * takes no lock, and reads nothing but the thread's stack and the tables of loaded modules.
 */
#ifndef FRAGTUNE_COLLECTOR_UNWIND_H
#define FRAGTUNE_COLLECTOR_UNWIND_H

#include <stddef.h>
#include <ucontext.h>

#include "collector/cfi.h"

enum {
    FT_MOST_NATIVE_FRAMES = 96
};

typedef struct ft_registers {
    uintptr_t values[FT_REGISTER_COUNT];
    uint64_t known; /* a bit for each */
} ft_registers;

typedef struct ft_stack_bounds {
    uintptr_t low;
    uintptr_t high;
} ft_stack_bounds;

typedef struct ft_native_stack {
    uint32_t count;
    bool is_whole;             /* it reaches the start of the thread */
    uintptr_t innermost_start; /* of the innermost function, or 0 */
    /* Return addresses, the innermost first. That of an interrupted function is one past the start
     * of its instruction, so that each can be looked up one byte back. A function that calls itself
     * appears once. */
    uintptr_t addresses[FT_MOST_NATIVE_FRAMES];
} ft_native_stack;

/* The calling thread's, or an empty range. Not for a signal handler. */
ft_stack_bounds ft_own_stack_bounds(void);

/* On a processor whose frames cannot be walked, this gives only the program counter. */
void ft_registers_from_context(const ucontext_t *context, ft_registers *registers);

/* Uses up `registers`. `slots` is NULL, or gets the place on the stack of each return address (0 if
 * it has none). The caller keeps the list of modules from changing meanwhile. */
void ft_unwind(ft_registers *registers, ft_stack_bounds bounds, ft_native_stack *stack,
               uintptr_t *slots);

/* A word of a stack, whichever function it belongs to. */
__attribute__((no_sanitize("address", "thread"))) static inline uintptr_t
ft_stack_word(uintptr_t address)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): registers hold addresses as numbers */
    return *(const uintptr_t *)address;
}

#endif
