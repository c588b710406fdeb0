/*
 * How variables reach the ranks, however and by whom the launcher is called.
 *
 * Setting them is enough for MPICH's launcher, and for ranks on this host. But Open MPI gives other
 * hosts only OMPI_*, srun --export gives only SLURM_*, and both have options that replace
 * LD_PRELOAD. So the variables also travel packed under those two prefixes, and a hook of the
 * launcher's unpacks them in each rank: Open MPI's fork agent, or Slurm's task prolog. Both hooks
 * are set through the environment, and both run fragtune-rank-agent (rank_agent.c).
 */
#ifndef FRAGTUNE_LAUNCH_ENVIRONMENT_H
#define FRAGTUNE_LAUNCH_ENVIRONMENT_H

#include "launch/launch.h"

/* Holds the host and id of the process that launched; it tells srun's ranks as ours. */
#define FT_LAUNCH_VARIABLE "SLURM_FRAGTUNE_LAUNCH"

/* Appends what to set on top of the caller's environment. Free the list even on failure. */
int ft_launch_environment(const ft_launch *launch, ft_assignments *environment, ft_error *error);

/* Whether the caller's own environment has that value. The command may then change it at will. */
bool ft_is_inherited(const ft_assignment *variable);

#endif
