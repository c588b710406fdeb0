/* Where programs are. */
#ifndef FRAGTUNE_LAUNCH_PROGRAMS_H
#define FRAGTUNE_LAUNCH_PROGRAMS_H

#include "common/error.h"

/* The program's real path as a shell would find it, for the caller to free; NULL if not found. */
char *ft_find_program(const char *name);

/* The folder above the running executable's own, for the caller to free; NULL on failure. */
char *ft_install_prefix(ft_error *error);

#endif
