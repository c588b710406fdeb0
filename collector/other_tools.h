/* Lives beside other PMPI tools. One that is loaded after the collector is simply called by it. One
 * that comes first, being linked into the program or preloaded by a wrapper, hides the calls that
 * it wraps and goes on to PMPI_*. So the collector then records those too. */
#ifndef FT_COLLECTOR_OTHER_TOOLS_H
#define FT_COLLECTOR_OTHER_TOOLS_H

#include <stdbool.h>

extern bool ft_has_tool_ahead;

/* Call it once MPI has started. */
void ft_find_other_tools(void);

/* The runtime calls PMPI_* so as not to be recorded. Python loads it only after MPI has started. */
void ft_find_runtime(void);
bool ft_is_in_runtime(const void *caller);

static inline bool ft_is_other_tool(const void *caller)
{
    return ft_has_tool_ahead && !ft_is_in_runtime(caller);
}

#endif
