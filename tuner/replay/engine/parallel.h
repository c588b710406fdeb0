/* Runs independent replays side by side. */
#ifndef FRAGTUNE_TUNER_REPLAY_ENGINE_PARALLEL_H
#define FRAGTUNE_TUNER_REPLAY_ENGINE_PARALLEL_H

#include "common/error.h"

#include <stddef.h>

typedef int (*ft_parallel_task)(void *context, size_t index, ft_error *error);

/* Calls `task` for each index below `count`, on the caller's thread and one more: the tuner runs on
 * login nodes, which others use too. The first failure stops it, and is the one reported. */
int ft_parallel_for(size_t count, ft_parallel_task task, void *context, ft_error *error);

#endif
