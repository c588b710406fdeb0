#include "tuner/batch/schedule/waiting.h"

#include "common/array.h"

/* Nodes hold the demand less this, so that zeroed memory is an empty tree, and is not touched. */
static const int64_t ABSENT = INT64_MAX;

int ft_waiting_create(ft_waiting *waiting, size_t places)
{
    waiting->leaves = 1;
    while (waiting->leaves < places) {
        waiting->leaves *= 2;
    }
    waiting->nodes = calloc(2 * waiting->leaves, sizeof *waiting->nodes);
    return waiting->nodes ? 0 : -1;
}

void ft_waiting_free(ft_waiting *waiting)
{
    free(waiting->nodes);
    waiting->nodes = NULL;
}

void ft_waiting_add(ft_waiting *waiting, size_t place, int64_t demand)
{
    int64_t *nodes = waiting->nodes;
    int64_t least = demand - ABSENT;
    for (size_t node = waiting->leaves + place; node >= 1 && nodes[node] != least; node /= 2) {
        nodes[node] = least;
        least = FT_MIN(least, nodes[node ^ 1]);
    }
}

void ft_waiting_remove(ft_waiting *waiting, size_t place)
{
    ft_waiting_add(waiting, place, ABSENT);
}

bool ft_waiting_has(const ft_waiting *waiting, size_t place)
{
    return waiting->nodes[waiting->leaves + place] != 0;
}

size_t ft_waiting_first(const ft_waiting *waiting, int64_t most)
{
    size_t node = 1;
    if (waiting->nodes[node] > most - ABSENT) {
        return FT_NOBODY_WAITS;
    }
    while (node < waiting->leaves) {
        node = 2 * node + (waiting->nodes[2 * node] > most - ABSENT);
    }
    return node - waiting->leaves;
}
