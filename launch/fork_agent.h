/* Open MPI's fork agent: the command that it puts before each rank's own. */
#ifndef FRAGTUNE_LAUNCH_FORK_AGENT_H
#define FRAGTUNE_LAUNCH_FORK_AGENT_H

#include "common/assignments.h"
#include "launch/processes.h"

/* Appends the variables that run the agent at `path`, and after it any agent that the user or the
 * site has set. Returns -1 when out of memory. */
int ft_add_fork_agent(ft_assignments *environment, const char *path, char *const *command);

/* Whether a running launcher's parameter files name an agent that ours has displaced. */
bool ft_displaces_fork_agent(ft_process_file launcher_environment);

#endif
