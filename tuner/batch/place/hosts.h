/* The names of nodes: lists in Slurm's notation, and Open MPI's hostfile. */
#ifndef FRAGTUNE_TUNER_BATCH_PLACE_HOSTS_H
#define FRAGTUNE_TUNER_BATCH_PLACE_HOSTS_H

#include <stdio.h>

#include "tuner/batch/place/sites.h"

/* Appends the names in a list such as "login, n[01-16,20].site". */
int ft_hosts_expand(ft_hosts *hosts, const char *list, ft_error *error);
void ft_hosts_free(ft_hosts *hosts);

/*
 * Writes `split[k]` nodes of each cluster k, the home cluster first, so that rank 0 is there. A
 * cluster that names no hosts gets stand-ins, with a warning.
 */
int ft_hostfile_write(FILE *stream, const ft_sites *sites, size_t home, const int *split, int slots,
                      const ft_warnings *warnings, ft_error *error);

#endif
