/* Numbers the call sites and names that records refer to, and defines each in the trace once. */
#ifndef FRAGTUNE_COLLECTOR_DEFINITIONS_H
#define FRAGTUNE_COLLECTOR_DEFINITIONS_H

#include <stdint.h>

#include "collector/modules.h"

/* Under the lock, with the modules refreshed. `caller` is a frame. Gives 0 if memory is short. */
uint32_t ft_define_site(const void *return_address, uint32_t caller);

/* Under the lock: sets the module's two names. */
void ft_define_module(ft_module *module);

/* Under the lock. A program that makes up names without end gets one last name for all the rest. */
uint32_t ft_define_name(const char *text);

#endif
