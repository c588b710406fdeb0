/*
 * The few functions of the C library that the collector must know about. They keep the sampler's
 * signal and stack out of the program's sight, and otherwise pass their arguments on unchanged.
 */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>

#include "collector/guard.h"
#include "collector/kernel.h"
#include "collector/modules.h"
#include "collector/output.h"
#include "collector/sampler.h"
#include "collector/signal_stack.h"
#include "collector/thread.h"

#define EXPORT __attribute__((visibility("default")))

typedef void signal_handler(int);
typedef signal_handler *handler_setter(int, signal_handler *);

static struct {
    int (*dlclose)(void *);
    int (*pthread_create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    int (*sigaction)(int, const struct sigaction *, struct sigaction *);
    int (*sigprocmask)(int, const sigset_t *, sigset_t *);
    int (*pthread_sigmask)(int, const sigset_t *, sigset_t *);
    int (*sigwait)(const sigset_t *, int *);
    int (*sigwaitinfo)(const sigset_t *, siginfo_t *);
    int (*sigtimedwait)(const sigset_t *, siginfo_t *, const struct timespec *);
    int (*signalfd)(int, const sigset_t *, int);
    handler_setter *signal;
    handler_setter *sysv_signal;
} real;

static void find(const char *name, void *function)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    memcpy(function, &symbol, sizeof symbol);
}

/* At the start, since a signal handler may call them and must not look them up. Another library's
 * constructor may come earlier still. */
__attribute__((constructor)) static void find_real_functions(void)
{
    if (real.sysv_signal == NULL) {
        find("dlclose", &real.dlclose);
        find("pthread_create", &real.pthread_create);
        find("sigaction", &real.sigaction);
        find("sigprocmask", &real.sigprocmask);
        find("pthread_sigmask", &real.pthread_sigmask);
        find("sigwait", &real.sigwait);
        find("sigwaitinfo", &real.sigwaitinfo);
        find("sigtimedwait", &real.sigtimedwait);
        find("signalfd", &real.signalfd);
        find("signal", &real.signal);
        find("__sysv_signal", &real.sysv_signal);
    }
}

static void catch_up(void)
{
    const int programs_errno = errno;
    ft_lock();
    ft_sampler_store_all();
    ft_modules_refresh();
    ft_unlock();
    errno = programs_errno;
}

/* Samples get their modules before the library goes, and none are taken while it does. */
EXPORT int dlclose(void *handle)
{
    find_real_functions();
    if (!ft_recording) {
        return real.dlclose(handle);
    }
    ft_modules_begin_change();
    catch_up();
    int result = real.dlclose(handle);
    catch_up();
    ft_modules_end_change();
    return result;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */

typedef struct starter_search {
    uintptr_t address;
    const char *module; /* that holds it */
    bool has_mpi;
} starter_search;

static int find_starter(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    starter_search *search = context;
    search->has_mpi |= strstr(module->dlpi_name, "/libmpi") != NULL;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            search->module = module->dlpi_name;
        }
    }
    return 0;
}

/* A sanitizer may stand between the starter and us, and no code may run before its own start of a
 * thread. */
/* NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*,readability-identifier-naming): its name */
extern char __interceptor_pthread_create __attribute__((weak, visibility("default")));

/* Threads are known by who starts them. False for those that do none of the program's work, and in
 * a process without MPI, such as the launcher. */
static bool find_thread_kind(const void *starter, ft_thread_kind *kind)
{
    static const char *const SERVICES[] = {"/libmpi",    "/libopen-", "/libpmi",   "/mca_",
                                           "/libucs",    "/libucp",   "/libuct",   "/libpsm",
                                           "/libfabric", "/libnccl",  "/libcuda.", "/libfragtune"};
    starter_search search = {(uintptr_t)starter, "", ft_recording};
    dl_iterate_phdr(find_starter, &search);
    *kind = ft_is_openmp_library(search.module) ? FT_THREAD_OF_OPENMP : FT_THREAD_OF_PROGRAM;
    const char *name = strrchr(search.module, '/');
    for (size_t i = 0; name != NULL && i < FT_COUNT_OF(SERVICES); i++) {
        if (strncmp(name, SERVICES[i], strlen(SERVICES[i])) == 0) {
            return false;
        }
    }
    return *kind == FT_THREAD_OF_OPENMP ||
           (search.has_mpi && &__interceptor_pthread_create == NULL);
}

typedef struct helper_start {
    void *(*routine)(void *);
    void *argument;
    ft_thread_kind kind;
} helper_start;

/* A thread that was cancelled under the lock would hold it for good. */
static void forget_helper(void *thread)
{
    if (!ft_is_forked && thread != NULL) {
        int cancel_state = 0;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        ft_lock();
        ft_sampler_remove_thread(thread);
        ft_unlock();
        pthread_setcancelstate(cancel_state, NULL);
    }
}

static void *run_helper(void *given)
{
    const helper_start start = *(helper_start *)given;
    free(given);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    ft_lock();
    ft_sampled_thread *thread = ft_sampler_add_thread(start.kind, NULL);
    ft_unlock();
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    void *result = NULL;
    pthread_cleanup_push(forget_helper, thread);
    result = start.routine(start.argument);
    pthread_cleanup_pop(true);
    return result;
}

/* A child that is forked before MPI_Init may yet become the rank. */
static void note_fork(void)
{
    ft_is_forked = true;
    if (ft_state == NULL) {
        ft_sampler_forget_threads();
        atomic_store(&ft_output_locked, false);
    }
}

static void watch_forks(void)
{
    if (pthread_atfork(NULL, NULL, note_fork) != 0) {
        ft_is_forked = true;
    }
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    find_real_functions();
    ft_thread_kind kind = FT_THREAD_OF_PROGRAM;
    helper_start *start = !ft_is_forked && find_thread_kind(__builtin_return_address(0), &kind)
                              ? malloc(sizeof *start)
                              : NULL;
    if (start == NULL) {
        return real.pthread_create(thread, attributes, routine, argument);
    }
    pthread_once(&once, watch_forks);
    *start = (helper_start){routine, argument, kind};
    int failure = real.pthread_create(thread, attributes, run_helper, start);
    if (failure != 0) {
        free(start);
    }
    return failure;
}

/* MPI's own waiting yields too, and is not timed. */
EXPORT int sched_yield(void)
{
    ft_thread *thread = ft_this_thread;
    if (thread == NULL || thread->busy || !ft_recording || !thread->slot->polling) {
        return ft_yield();
    }
    const int64_t begin_ns = ft_timer_ns();
    const int result = ft_yield();
    thread->polls.yielded_ns += ft_timer_ns() - begin_ns;
    return result;
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *previous)
{
    return ft_signal_stack_exchange(stack, previous);
}

/* Were the sampler's signal masked, it would stay pending,
 * and later end a wait of the program's. */
EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *previous)
{
    find_real_functions();
    sigset_t copy;
    return real.sigprocmask(how, how == SIG_UNBLOCK ? set : ft_sampler_spare_signal(set, &copy),
                            previous);
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *previous)
{
    find_real_functions();
    sigset_t copy;
    return real.pthread_sigmask(how, how == SIG_UNBLOCK ? set : ft_sampler_spare_signal(set, &copy),
                                previous);
}

EXPORT int sigwait(const sigset_t *set, int *number)
{
    find_real_functions();
    sigset_t copy;
    return real.sigwait(ft_sampler_spare_signal(set, &copy), number);
}

EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    find_real_functions();
    sigset_t copy;
    return real.sigwaitinfo(ft_sampler_spare_signal(set, &copy), info);
}

EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *limit)
{
    find_real_functions();
    sigset_t copy;
    return real.sigtimedwait(ft_sampler_spare_signal(set, &copy), info, limit);
}

EXPORT int signalfd(int file, const sigset_t *set, int flags)
{
    find_real_functions();
    sigset_t copy;
    return real.signalfd(file, ft_sampler_spare_signal(set, &copy), flags);
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    find_real_functions();
    if (number == SIGBUS && ft_guard_exchange(action, previous)) {
        return 0;
    }
    const int changed = action != NULL ? number : 0;
    ft_sampler_before_handler_change(changed);
    int result = real.sigaction(number, action, previous);
    ft_sampler_after_handler_change(changed);
    return result;
}

static signal_handler *set_handler(handler_setter *const *set, int number, signal_handler *handler)
{
    find_real_functions();
    struct sigaction guarded;
    if (number == SIGBUS &&
        ft_guard_exchange(&(struct sigaction){.sa_handler = handler}, &guarded)) {
        return guarded.sa_handler;
    }
    ft_sampler_before_handler_change(number);
    signal_handler *previous = (*set)(number, handler);
    ft_sampler_after_handler_change(number);
    return previous;
}

EXPORT signal_handler *signal(int number, signal_handler *handler)
{
    return set_handler(&real.signal, number, handler);
}

/* What `signal` means in a program that is compiled as strict C. */
EXPORT signal_handler *__sysv_signal(int number, signal_handler *handler)
{
    return set_handler(&real.sysv_signal, number, handler);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
