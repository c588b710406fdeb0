#include "collector/guard.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collector/kernel.h"

_Atomic ft_mapping_state ft_guarded_mapping;

static struct {
    atomic_bool is_on;
    atomic_bool is_detaching;
    void *mapping;
    size_t size;
    int file;
    int *failure;
    struct sigaction programs;
} guard;

static void detach(void)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    void *copy = mmap(NULL, guard.size, PROT_READ | PROT_WRITE, flags, -1, 0);
    bool is_whole =
        copy != MAP_FAILED && pread(guard.file, copy, guard.size, 0) == (ssize_t)guard.size;
    if (!is_whole) {
        *guard.failure = EIO;
    }
    if (copy == MAP_FAILED || mremap(copy, guard.size, guard.size, MREMAP_MAYMOVE | MREMAP_FIXED,
                                     guard.mapping) == MAP_FAILED) {
        *guard.failure = EIO;
        is_whole = false;
        (void)mmap(guard.mapping, guard.size, PROT_READ | PROT_WRITE, flags | MAP_FIXED, -1, 0);
    }
    ft_guarded_mapping = is_whole ? FT_MAPPING_PRIVATE : FT_MAPPING_LOST;
}

static void pass_on(int number, siginfo_t *info, void *context)
{
    const struct sigaction action = guard.programs;
    if (action.sa_handler == SIG_DFL || (action.sa_handler == SIG_IGN && info->si_code > 0)) {
        __sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        (void)raise(number);
        return;
    }
    if (action.sa_handler == SIG_IGN) {
        return;
    }
    if ((unsigned)action.sa_flags & SA_RESETHAND) {
        guard.programs = (struct sigaction){.sa_handler = SIG_DFL};
    }
    if (action.sa_flags & SA_SIGINFO) {
        action.sa_sigaction(number, info, context);
    } else {
        action.sa_handler(number);
    }
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    if (info->si_code <= 0 || (uintptr_t)info->si_addr - (uintptr_t)guard.mapping >= guard.size) {
        pass_on(number, info, context);
    } else if (!atomic_exchange(&guard.is_detaching, true)) {
        const int programs_errno = errno;
        detach();
        errno = programs_errno;
    }
}

void ft_guard_start(void *mapping, size_t size, int file, int *failure)
{
    guard.mapping = mapping;
    guard.size = size;
    guard.file = file;
    guard.failure = failure;
    const struct sigaction action = {.sa_sigaction = on_fault,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    guard.is_on = __sigaction(SIGBUS, &action, &guard.programs) == 0;
    ft_guard_thread();
}

void ft_guard_stop(void)
{
    struct sigaction current;
    if (atomic_exchange(&guard.is_on, false) && __sigaction(SIGBUS, NULL, &current) == 0 &&
        current.sa_sigaction == on_fault) {
        __sigaction(SIGBUS, &guard.programs, NULL);
    }
}

void ft_guard_thread(void)
{
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGBUS);
    ft_mask_signals(SIG_UNBLOCK, &faults, NULL);
}

bool ft_guard_exchange(const struct sigaction *action, struct sigaction *previous)
{
    if (!guard.is_on) {
        return false;
    }
    const struct sigaction before = guard.programs;
    guard.programs = action != NULL ? *action : before;
    if (previous != NULL) {
        *previous = before;
    }
    return true;
}
