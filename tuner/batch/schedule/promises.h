/* The processors that running jobs will give back, by the times at which their limits end. */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_PROMISES_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_PROMISES_H

#include <stdint.h>

#include "common/array.h"

/* A treap of the times, with the sum below each node. A zeroed one is empty. */
typedef struct ft_promises {
    FT_ARRAY(struct ft_promise) nodes; /* node 0 stands for no node */
    uint32_t root;
    uint32_t unused; /* a list of nodes, linked by their first branch */
} ft_promises;

/* Adds processors at a time, or takes some away again. Returns -1 when out of memory. */
int ft_promises_change(ft_promises *promises, int64_t time_us, int procs);

/* The first time by which `procs` > 0 are due, which must be so in the end, and how many more. */
int64_t ft_promises_due_us(const ft_promises *promises, int procs, int *spare_procs);

void ft_promises_free(ft_promises *promises);

#endif
