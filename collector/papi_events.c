#include "collector/papi_events.h"

#include <stdbool.h>
#include <string.h>

#include "common/text.h"

char *ft_papi_spell(const char *name)
{
    /* These happen inside the kernel, which PAPI leaves out unless told. */
    bool in_kernel = ft_text_is_one_of(
        name, "perf::CONTEXT-SWITCHES perf::CS perf::PERF_COUNT_SW_CONTEXT_SWITCHES "
              "perf::CPU-MIGRATIONS perf::MIGRATIONS perf::PERF_COUNT_SW_CPU_MIGRATIONS "
              "CONTEXT-SWITCHES CPU-MIGRATIONS");
    return ft_text_format("%s%s", name, in_kernel ? ":u=1:k=1" : "");
}

#ifdef FRAGTUNE_HAVE_PAPI

#include <dlfcn.h>
#include <papi.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "collector/process.h"
#include "trace/records.h"

/* clang-format off */
#define FUNCTIONS(FUNCTION) \
    FUNCTION(library_init) FUNCTION(thread_init) FUNCTION(unregister_thread) FUNCTION(strerror) \
    FUNCTION(get_component_info) FUNCTION(create_eventset) FUNCTION(add_named_event) \
    FUNCTION(start) FUNCTION(read) FUNCTION(stop) FUNCTION(cleanup_eventset) \
    FUNCTION(destroy_eventset)
/* clang-format on */

static struct {
#define FUNCTION(name) __typeof__(PAPI_##name) *name;
    FUNCTIONS(FUNCTION)
#undef FUNCTION
} papi;

static unsigned long identify_thread(void)
{
    return (unsigned long)pthread_self();
}

static int load(ft_error *error)
{
    /* The path that the build found, or else the same library wherever this host has it. */
    void *library = dlopen(FT_PAPI_PATH, RTLD_NOW);
    library = library != NULL ? library : dlopen(FT_PAPI_NAME, RTLD_NOW);
    if (library == NULL) {
        return ft_fail(error, "PAPI cannot be loaded (%s)", dlerror());
    }
    bool whole = true;
    void *symbol = NULL;
#define FUNCTION(name)                          \
    symbol = dlsym(library, "PAPI_" #name);     \
    memcpy(&papi.name, &symbol, sizeof symbol); \
    whole = whole && symbol != NULL;
    FUNCTIONS(FUNCTION)
#undef FUNCTION
    if (!whole || papi.library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
        papi.thread_init(identify_thread) != PAPI_OK) {
        return ft_fail(
            error, "PAPI does not start, or is of another version than fragtune was built with");
    }
    return 0;
}

static int explain(int status, ft_error *error)
{
    char setting[16];
    ft_read_small_file("/proc/sys/kernel/perf_event_paranoid", setting, sizeof setting);
    long paranoia = strtol(setting, NULL, 10);
    const PAPI_component_info_t *cpu = papi.get_component_info(0);
    if (geteuid() != 0 && (paranoia >= 3 || status == PAPI_EPERM)) {
        return ft_fail(error,
                       "ordinary users may not count it while kernel.perf_event_paranoid is %ld",
                       paranoia);
    }
    if (cpu != NULL && cpu->disabled != 0) {
        return ft_fail(error, "PAPI cannot count on this host (%s)", cpu->disabled_reason);
    }
    const char *reason = papi.strerror(status);
    return ft_fail(
        error,
        "PAPI cannot count it on this host (%s); papi_avail and papi_native_avail list the events",
        reason != NULL ? reason : "unknown error");
}

static void destroy(int event_set)
{
    papi.cleanup_eventset(event_set);
    papi.destroy_eventset(&event_set);
}

int ft_papi_start(char *const *events, size_t count, int *event_set, ft_error *error)
{
    *event_set = PAPI_NULL;
    int status = papi.create_eventset(event_set);
    for (size_t i = 0; i < count && status == PAPI_OK; i++) {
        status = papi.add_named_event(*event_set, events[i]);
    }
    status = status == PAPI_OK ? papi.start(*event_set) : status;
    if (status != PAPI_OK && *event_set != PAPI_NULL) {
        destroy(*event_set);
    }
    return status == PAPI_OK ? 0 : explain(status, error);
}

int ft_papi_try(char *const *events, size_t count, ft_error *error)
{
    static bool loaded;
    loaded = loaded || load(error) == 0;
    int event_set = PAPI_NULL;
    if (!loaded || ft_papi_start(events, count, &event_set, error) != 0) {
        return -1;
    }
    long long values[FT_TRACE_MAX_COUNTERS] = {0};
    int status = papi.read(event_set, values);
    papi.stop(event_set, NULL);
    destroy(event_set);
    if (status != PAPI_OK) {
        return explain(status, error);
    }
    /* Some virtual machines offer counters that stand still. These two cannot have. */
    if (values[count - 1] == 0 &&
        ft_text_is_one_of(events[count - 1], "PAPI_TOT_CYC PAPI_TOT_INS")) {
        return ft_fail(error, "it stays at 0 on this host");
    }
    return 0;
}

int ft_papi_read(int event_set, long long *values)
{
    return papi.read(event_set, values) == PAPI_OK ? 0 : -1;
}

void ft_papi_stop(int event_set)
{
    papi.stop(event_set, NULL);
    destroy(event_set);
    papi.unregister_thread();
}

#else

int ft_papi_try(char *const *events, size_t count, ft_error *error)
{
    return ft_papi_start(events, count, NULL, error);
}

int ft_papi_start(char *const *events, size_t count, int *event_set, ft_error *error)
{
    (void)events, (void)count, (void)event_set;
    return ft_fail(error, "fragtune was built without PAPI");
}

int ft_papi_read(int event_set, long long *values)
{
    (void)event_set, (void)values;
    return -1;
}

void ft_papi_stop(int event_set)
{
    (void)event_set;
}

#endif
