/*
 * The jobs that wait, by their place in the queue, each with one demand: its processors or its
 * limit. A tree of the least demand below each node finds the first job that is modest enough
 * without a walk along a long queue.
 */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_WAITING_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_WAITING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FT_NOBODY_WAITS SIZE_MAX

typedef struct ft_waiting {
    int64_t *nodes; /* a binary heap's layout, from 1; the leaves are the places */
    size_t leaves;
} ft_waiting;

/* Returns -1 when out of memory. */
int ft_waiting_create(ft_waiting *waiting, size_t places);
void ft_waiting_free(ft_waiting *waiting);

void ft_waiting_add(ft_waiting *waiting, size_t place, int64_t demand);
void ft_waiting_remove(ft_waiting *waiting, size_t place);
bool ft_waiting_has(const ft_waiting *waiting, size_t place);

/* The first place whose job demands at most so much, or FT_NOBODY_WAITS. */
size_t ft_waiting_first(const ft_waiting *waiting, int64_t most);

#endif
