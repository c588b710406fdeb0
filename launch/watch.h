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
    const ft_assignments *environment; /* as ft_launch_environment gave it */
    ft_launch_result *result;          /* gets all that is said there of ranks and launchers */
    ft_error notice;   /* the first, of something that does not keep the variables from ranks */
    ft_error split;    /* what to say should the launch turn out to span hosts */
    ft_id_map settled; /* processes that need no further look */
} ft_launch_watch;

/* Call it before the command starts, with the first three fields set. */
void ft_watch_start(ft_launch_watch *watch);

/* Warns of what it finds, once. */
void ft_watch_look(ft_launch_watch *watch);

void ft_watch_free(ft_launch_watch *watch);

#endif
