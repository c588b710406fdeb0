/*
 * Finds MPI's functions and variables at run time.
 *
 * The collector is not linked with MPI. So it loads nothing into the shells and launchers that
 * inherit LD_PRELOAD, and never brings a second MPI into a program that has its own.
 */
#ifndef FRAGTUNE_COLLECTOR_SYMBOLS_H
#define FRAGTUNE_COLLECTOR_SYMBOLS_H

#include <stdbool.h>

typedef void ft_function(void);

/* The function that the program would have reached without the collector, or NULL. That may be
 * another preloaded tool's, or lie in a library that dlopen keeps private, as with mpi4py. */
ft_function *ft_find_function(const char *name);

bool ft_is_in_collector(const void *address);

/* A variable's address as the program sees it, or NULL. */
void *ft_find_variable(const char *name);

#endif
