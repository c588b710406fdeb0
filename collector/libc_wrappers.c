/*
 * The few functions of the C library that the collector must know about. Each passes its arguments
 * on unchanged, and does nothing else in a process that is not being recorded.
 */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "collector/guard.h"
#include "collector/modules.h"
#include "collector/output.h"
#include "collector/sampler.h"
#include "collector/thread.h"

#define EXPORT __attribute__((visibility("default")))

typedef void signal_handler(int);
typedef signal_handler *handler_setter(int, signal_handler *);

static struct {
    int (*dlclose)(void *);
    int (*pthread_create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    int (*sigaction)(int, const struct sigaction *, struct sigaction *);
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

typedef struct code_search {
    uintptr_t address;
    bool is_openmp;
} code_search;

static int find_code(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    code_search *search = context;
    for (size_t i = 0; ft_is_openmp_library(module->dlpi_name) && i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        search->is_openmp |=
            search->address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz;
    }
    return search->is_openmp;
}

static bool is_in_openmp(const void *address)
{
    code_search search = {(uintptr_t)address, false};
    dl_iterate_phdr(find_code, &search);
    return search.is_openmp;
}

typedef struct helper_start {
    void *(*routine)(void *);
    void *argument;
} helper_start;

static void forget_helper(void *thread)
{
    if (!ft_is_forked) {
        ft_lock();
        ft_sampler_remove_thread(thread);
        ft_unlock();
    }
}

static void *run_helper(void *given)
{
    const helper_start start = *(helper_start *)given;
    free(given);
    ft_lock();
    ft_sampled_thread *thread = ft_sampler_add_thread(NULL);
    ft_unlock();
    void *result = NULL;
    pthread_cleanup_push(forget_helper, thread);
    result = start.routine(start.argument);
    pthread_cleanup_pop(true);
    return result;
}

/* GCC's OpenMP has no interface for tools, so its threads are known by who starts them. */
EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    find_real_functions();
    helper_start *start =
        !ft_is_forked && is_in_openmp(__builtin_return_address(0)) ? malloc(sizeof *start) : NULL;
    if (start == NULL) {
        return real.pthread_create(thread, attributes, routine, argument);
    }
    *start = (helper_start){routine, argument};
    int failure = real.pthread_create(thread, attributes, run_helper, start);
    if (failure != 0) {
        free(start);
    }
    return failure;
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
