/*
 * Checks, while a command runs, that its ranks on this host really got the variables. It looks at
 * the processes themselves, so it holds whatever wrappers lie between the command and the ranks.
 */
#ifndef FRAGTUNE_LAUNCH_WATCH_H
#define FRAGTUNE_LAUNCH_WATCH_H

#include "common/id_map.h"
#include "launch/launch.h"

typedef struct ft_launch_watch {
    const ft_launch *launch;
    const char *mark;         /* the value of FT_LAUNCH_VARIABLE */
    ft_launch_result *result; /* gets `unreached`, `doubt` and `cores` */
    ft_id_map settled;        /* processes that need no further look */
} ft_launch_watch;

/* Call it before the command starts, with the first three fields set. */
void ft_watch_start(ft_launch_watch *watch);

/* Warns of what it finds, once. */
void ft_watch_look(ft_launch_watch *watch);

void ft_watch_free(ft_launch_watch *watch);

#endif
