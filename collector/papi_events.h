/* PAPI's event sets, behind a library that is loaded on first use, or absent from the build. */
#ifndef FRAGTUNE_COLLECTOR_PAPI_EVENTS_H
#define FRAGTUNE_COLLECTOR_PAPI_EVENTS_H

#include <stddef.h>

#include "common/error.h"

/* The event's name with any modifiers without which it would count nothing; the caller frees it. */
char *ft_papi_spell(const char *name);

/* Whether the last of the events really counts, beside the others. PAPI's own query says yes even
 * where there is no such hardware. Call it first, and from one thread. */
int ft_papi_try(char *const *events, size_t count, ft_error *error);

/* These act on the calling thread. */
int ft_papi_start(char *const *events, size_t count, int *event_set, ft_error *error);
int ft_papi_read(int event_set, long long *values);
void ft_papi_stop(int event_set);

#endif
