#include "collector/signal_stack.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collector/kernel.h"
#include "common/array.h"

enum {
    /* Those of the program's handlers that ask for an alternate stack run here too. */
    STACK_BYTES = 256 * 1024,
    FIRST_THREADS_BYTES = 8 * 1024 * 1024, /* as its usual stack; it takes most of their signals */
    GUARD_BYTES = 64 * 1024,               /* whole pages on every processor */
    HANDLER_BYTES = 12 * 1024,
    USUAL_KERNEL_FRAME_BYTES = 4096
};

static _Thread_local struct {
    void *ours; /* NULL on a thread that is not sampled */
    size_t size;
    bool is_ours_set;
    stack_t programs;
} stacks __attribute__((tls_model("initial-exec")));

/* Sanitizers call sigaltstack before the C library's can be looked up. */
static int set_stack(const stack_t *stack, stack_t *previous)
{
    return (int)syscall(SYS_sigaltstack, stack, previous);
}

static bool is_large_enough(const stack_t *stack)
{
    const size_t frame_bytes = getauxval(AT_MINSIGSTKSZ);
    return !(stack->ss_flags & SS_DISABLE) &&
           stack->ss_size >= FT_MAX(frame_bytes, (size_t)USUAL_KERNEL_FRAME_BYTES) + HANDLER_BYTES;
}

/* Takes the stack that is now set for the program's. */
static bool choose_stack(void)
{
    stacks.is_ours_set = false;
    if (set_stack(NULL, &stacks.programs) != 0) {
        return false;
    }
    if (is_large_enough(&stacks.programs)) {
        return true;
    }
    stacks.is_ours_set =
        set_stack(&(stack_t){.ss_sp = stacks.ours, .ss_size = stacks.size}, NULL) == 0;
    return stacks.is_ours_set;
}

static void *map_stack(size_t size)
{
    char *memory = mmap(NULL, GUARD_BYTES + size, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        return NULL;
    }
    if (mprotect(memory + GUARD_BYTES, size, PROT_READ | PROT_WRITE) != 0) {
        munmap(memory, GUARD_BYTES + size);
        return NULL;
    }
    /* A huge page would make 2 MB of it resident. */
    madvise(memory + GUARD_BYTES, size, MADV_NOHUGEPAGE);
    return memory + GUARD_BYTES;
}

bool ft_signal_stack_enter(void **memory)
{
    static void *first_threads;
    const bool is_first = syscall(SYS_gettid) == getpid();
    void **place = is_first ? &first_threads : memory;
    stacks.size = is_first ? FIRST_THREADS_BYTES : STACK_BYTES;
    *place = *place != NULL ? *place : map_stack(stacks.size);
    stacks.ours = *place;
    if (stacks.ours != NULL && !choose_stack()) {
        stacks.ours = NULL;
    }
    return stacks.ours != NULL;
}

void ft_signal_stack_leave(void)
{
    if (stacks.is_ours_set) {
        set_stack(&stacks.programs, NULL);
    }
    stacks.ours = NULL;
    stacks.is_ours_set = false;
}

int ft_signal_stack_exchange(const stack_t *stack, stack_t *previous)
{
    if (stacks.ours == NULL) {
        return set_stack(stack, previous);
    }
    /* No sample may come while a small stack is set. */
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    ft_mask_signals(SIG_SETMASK, &all, &mask);
    const int result = set_stack(stack, previous);
    if (result == 0 && previous != NULL && stacks.is_ours_set) {
        const int is_in_use = previous->ss_flags & SS_ONSTACK;
        *previous = stacks.programs;
        previous->ss_flags |= previous->ss_flags & SS_DISABLE ? 0 : is_in_use;
    }
    if (result == 0 && stack != NULL) {
        choose_stack();
    }
    ft_mask_signals(SIG_SETMASK, &mask, NULL);
    return result;
}
