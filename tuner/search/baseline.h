/* What a search starts from: the variables of the user's settings file and environment. */
#ifndef FRAGTUNE_TUNER_SEARCH_BASELINE_H
#define FRAGTUNE_TUNER_SEARCH_BASELINE_H

#include "tuner/search/space.h"

/*
 * Appends what `fragtune run` would set for the file, which may be NULL, and the parameters that
 * the environment sets. Free the list even on failure.
 */
int ft_baseline_read(ft_assignments *baseline, const ft_space *space, const char *config_path,
                     const ft_warnings *warnings, ft_error *error);

/* Fails if the command itself sets a parameter, which would make every trial the same. */
int ft_baseline_check_command(const ft_space *space, char *const *command, ft_error *error);

#endif
