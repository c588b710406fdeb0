/* The variables that carry a run's settings to every rank, whether or not it can see the file. */
#ifndef FRAGTUNE_LAUNCH_RUN_VARIABLES_H
#define FRAGTUNE_LAUNCH_RUN_VARIABLES_H

#include "common/assignments.h"
#include "common/error.h"

/*
 * Appends what the settings file sets, and the settings in the environment, which win over it.
 * With a NULL path the file is the one that FRAGTUNE_CONFIG names, if any. Fails for any bad
 * setting, so that no job starts with one. Free the list even on failure.
 */
int ft_run_variables(ft_assignments *variables, const char *path, const ft_warnings *warnings,
                     ft_error *error);

#endif
