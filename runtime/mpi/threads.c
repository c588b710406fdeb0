#include "runtime/mpi/threads.h"

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

#include "common/array.h"
#include "common/clock.h"

/* Under `ulimit -s unlimited`, as many Fortran programs need it,
 * a new thread would get only 2 MB. */
static int create_with_stack(pthread_t *thread, void *(*run)(void *), void *argument)
{
    const size_t large_stack_bytes = 256 << 20;
    struct rlimit limit;
    pthread_attr_t attributes;
    if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY &&
        pthread_attr_init(&attributes) == 0) {
        bool created = pthread_attr_setstacksize(&attributes, large_stack_bytes) == 0 &&
                       pthread_create(thread, &attributes, run, argument) == 0;
        pthread_attr_destroy(&attributes);
        if (created) {
            return 0;
        }
    }
    return pthread_create(thread, NULL, run, argument);
}

int ft_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                    ft_error *error)
{
    /* A kernel's own faults, and a profiler's ticks, must still reach their handlers. */
    static const int own_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < FT_COUNT_OF(own_signals); i++) {
        sigdelset(&blocked, own_signals[i]);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int code = create_with_stack(thread, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code != 0) {
        errno = code;
        return ft_fail_errno(error, "cannot start the thread %s", name);
    }
    pthread_setname_np(*thread, name);
    return 0;
}

int ft_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    if (pthread_condattr_init(&attributes) != 0) {
        return -1;
    }
    int failed = pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC) != 0 ||
                 pthread_cond_init(condition, &attributes) != 0;
    pthread_condattr_destroy(&attributes);
    return failed ? -1 : 0;
}

void ft_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ns)
{
    if (deadline_ns == INT64_MAX) {
        /* NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions,cert-con*): the callers loop. */
        pthread_cond_wait(condition, lock);
        return;
    }
    struct timespec deadline = {deadline_ns / FT_NS_PER_S, deadline_ns % FT_NS_PER_S};
    pthread_cond_timedwait(condition, lock, &deadline);
}
