/*
 * The jobs that wait, by their place in the queue. A tree of the least size and the least limit
 * below each node finds the first job that can start without a walk along a long queue.
 */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_WAITING_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_WAITING_H

#include <stddef.h>
#include <stdint.h>

#define FT_NOBODY_WAITS SIZE_MAX

typedef struct ft_job_demand {
    int procs;
    int64_t limit_us;
} ft_job_demand;

typedef struct ft_waiting {
    ft_job_demand *nodes; /* a binary heap's layout, from 1; the leaves are the places */
    size_t leaves;
} ft_waiting;

/* A job fits a hole if it takes at most `procs` until `limit_us`, or `lasting_procs` for ever. */
typedef struct ft_hole {
    int procs;
    int64_t limit_us;
    int lasting_procs;
} ft_hole;

/* Returns -1 when out of memory. */
int ft_waiting_create(ft_waiting *waiting, size_t places);
void ft_waiting_free(ft_waiting *waiting);

void ft_waiting_add(ft_waiting *waiting, size_t place, ft_job_demand demand);
void ft_waiting_remove(ft_waiting *waiting, size_t place);

/* The first place from `from` on whose job fits the hole, or FT_NOBODY_WAITS. */
size_t ft_waiting_first(const ft_waiting *waiting, size_t from, ft_hole hole);

#endif
