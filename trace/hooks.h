/*
 * How the runtime reports to the collector, with no link between the two libraries.
 *
 * The runtime calls ft_find_collector once, after MPI_Init. Without a collector that is recording
 * it gets NULL, and each report then costs it one branch.
 */
#ifndef FRAGTUNE_TRACE_HOOKS_H
#define FRAGTUNE_TRACE_HOOKS_H

#include <dlfcn.h>
#include <string.h>

#include "trace/events.h"

/* Any thread may call these, with or without a lock of its own. They never fail and call no MPI. */
typedef struct ft_collector_hooks {
    /* Records an event, whose time is on CLOCK_MONOTONIC. Events are stored in the order of these
     * calls. WAIT_BEGIN and WAIT_END must come from the program's thread that waits. */
    void (*event)(const ft_event *event);
    /* Bracket a kernel on the thread that runs it, so that hardware counters can be read. The
     * counts go with that thread's next RUN event. */
    void (*kernel_begin)(void);
    void (*kernel_end)(void);
} ft_collector_hooks;

/* The collector exports this. The number changes if the hooks ever change but by growing. */
const ft_collector_hooks *fragtune_collector_hooks_1(void);

/* Link with ${CMAKE_DL_LIBS}. */
static inline const ft_collector_hooks *ft_find_collector(void)
{
    void *symbol = dlsym(RTLD_DEFAULT, "fragtune_collector_hooks_1");
    const ft_collector_hooks *(*get_hooks)(void) = NULL;
    memcpy(&get_hooks, &symbol, sizeof get_hooks);
    return get_hooks != NULL ? get_hooks() : NULL;
}

#endif
