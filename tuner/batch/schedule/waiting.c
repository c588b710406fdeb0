#include "tuner/batch/schedule/waiting.h"

#include <limits.h>
#include <stdbool.h>

#include "common/array.h"

static const ft_job_demand ABSENT = {INT_MAX, INT64_MAX};

int ft_waiting_create(ft_waiting *waiting, size_t places)
{
    waiting->leaves = 1;
    while (waiting->leaves < places) {
        waiting->leaves *= 2;
    }
    waiting->nodes = calloc(2 * waiting->leaves, sizeof *waiting->nodes);
    for (size_t i = 0; waiting->nodes && i < 2 * waiting->leaves; i++) {
        waiting->nodes[i] = ABSENT;
    }
    return waiting->nodes ? 0 : -1;
}

void ft_waiting_free(ft_waiting *waiting)
{
    free(waiting->nodes);
    waiting->nodes = NULL;
}

void ft_waiting_add(ft_waiting *waiting, size_t place, ft_job_demand demand)
{
    ft_job_demand *nodes = waiting->nodes;
    for (size_t node = waiting->leaves + place; node >= 1; node /= 2) {
        if (nodes[node].procs == demand.procs && nodes[node].limit_us == demand.limit_us) {
            return;
        }
        nodes[node] = demand;
        demand.procs = FT_MIN(demand.procs, nodes[node ^ 1].procs);
        demand.limit_us = FT_MIN(demand.limit_us, nodes[node ^ 1].limit_us);
    }
}

void ft_waiting_remove(ft_waiting *waiting, size_t place)
{
    ft_waiting_add(waiting, place, ABSENT);
}

static bool may_fit(ft_job_demand least, ft_hole hole)
{
    return least.procs <= hole.lasting_procs ||
           (least.procs <= hole.procs && least.limit_us <= hole.limit_us);
}

size_t ft_waiting_first(const ft_waiting *waiting, size_t from, ft_hole hole)
{
    if (from >= waiting->leaves) {
        return FT_NOBODY_WAITS;
    }
    size_t node = from == 0 ? 1 : waiting->leaves + from;
    while (node > 0) {
        if (!may_fit(waiting->nodes[node], hole)) {
            /* On to the next subtree on the right; climbing past the root gives 0. */
            while (node % 2 == 1) {
                node /= 2;
            }
            node += node > 0;
        } else if (node < waiting->leaves) {
            node *= 2;
        } else {
            return node - waiting->leaves;
        }
    }
    return FT_NOBODY_WAITS;
}
