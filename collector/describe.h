/*
 * The describers that the table of calls names. Each runs under the lock after a call that
 * succeeded, and adds what the call did to its thread's operations.
 */
#ifndef FRAGTUNE_COLLECTOR_DESCRIBE_H
#define FRAGTUNE_COLLECTOR_DESCRIBE_H

#include "collector/intercept.h"

typedef void ft_describer(ft_interception *call);

/* describe_messages.c */
ft_describer ft_describe_nothing, ft_describe_send, ft_describe_receive, ft_describe_exchange,
    ft_describe_probe, ft_describe_matching_probe, ft_describe_matched_receive,
    ft_describe_persistent_send, ft_describe_persistent_receive, ft_describe_started,
    ft_describe_cancelled_request, ft_describe_freed_request, ft_describe_completed_one,
    ft_describe_completed_any, ft_describe_completed_all, ft_describe_completed_some;

/* describe_collectives.c */
ft_describer ft_describe_collective, ft_describe_contribution, ft_describe_allgather,
    ft_describe_alltoall, ft_describe_reduce_scatter, ft_describe_broadcast, ft_describe_scatter,
    ft_describe_gather, ft_describe_neighbors, ft_describe_created, ft_describe_joined,
    ft_describe_freed;

/* describe_access.c: one-sided and file access */
ft_describer ft_describe_put, ft_describe_get, ft_describe_fetch, ft_describe_fetch_one,
    ft_describe_exposure_opened, ft_describe_exposure_closed, ft_describe_access_opened,
    ft_describe_access_closed, ft_describe_read, ft_describe_write;

#endif
