/* Numbers the call sites and names that records refer to, and defines each in the trace once. */
#ifndef FRAGTUNE_COLLECTOR_DEFINITIONS_H
#define FRAGTUNE_COLLECTOR_DEFINITIONS_H

#include <stdint.h>

/* Takes the lock. Gives 0 if memory is short. */
uint32_t ft_define_site(const void *return_address);

/* Under the lock. A program that makes up names without end gets one last name for all the rest. */
uint32_t ft_define_name(const char *text);

#endif
