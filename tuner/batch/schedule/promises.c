#include "tuner/batch/schedule/promises.h"

#include <stdbool.h>

#include "common/hash.h"

enum {
    EARLIER,
    LATER
};

typedef struct ft_promise {
    int64_t time_us;
    int procs;
    int sum; /* with both branches */
    uint32_t branches[2];
} promise;

static bool belongs_above(const promise *nodes, uint32_t node, uint32_t other)
{
    return node && (!other || ft_hash_mix((uint64_t)nodes[node].time_us) >
                                  ft_hash_mix((uint64_t)nodes[other].time_us));
}

/* Puts the node's child on one side in its place, and returns that child. */
static uint32_t rotate(promise *nodes, uint32_t node, int side)
{
    uint32_t child = nodes[node].branches[side];
    uint32_t inner = nodes[child].branches[!side];
    int sum = nodes[node].sum;
    nodes[node].sum -= nodes[child].sum - nodes[inner].sum;
    nodes[node].branches[side] = inner;
    nodes[child].sum = sum;
    nodes[child].branches[!side] = node;
    return child;
}

/* Rotates a node without processors down until it can be cut off. */
static void discard(ft_promises *self, uint32_t *link)
{
    promise *nodes = self->nodes.items;
    uint32_t node = *link;
    uint32_t *branches = nodes[node].branches;
    while (branches[EARLIER] || branches[LATER]) {
        int side = belongs_above(nodes, branches[LATER], branches[EARLIER]) ? LATER : EARLIER;
        *link = rotate(nodes, node, side);
        link = &nodes[*link].branches[!side];
    }
    *link = 0;
    branches[0] = self->unused;
    self->unused = node;
}

/* There must be an unused node. */
static void change(ft_promises *self, uint32_t *link, int64_t time_us, int procs)
{
    promise *nodes = self->nodes.items;
    if (!*link) {
        *link = self->unused;
        self->unused = nodes[*link].branches[0];
        nodes[*link] = (promise){.time_us = time_us};
    }
    promise *node = &nodes[*link];
    node->sum += procs;
    if (node->time_us != time_us) {
        int side = time_us > node->time_us ? LATER : EARLIER;
        change(self, &node->branches[side], time_us, procs);
        if (belongs_above(nodes, node->branches[side], *link)) {
            *link = rotate(nodes, *link, side);
        }
    } else if ((node->procs += procs) == 0) {
        discard(self, link);
    }
}

int ft_promises_change(ft_promises *promises, int64_t time_us, int procs)
{
    while (!promises->unused) {
        if (ft_array_push(&promises->nodes, (promise){0}) != 0) {
            return -1;
        }
        promises->unused = (uint32_t)promises->nodes.count - 1;
    }
    change(promises, &promises->root, time_us, procs);
    return 0;
}

int64_t ft_promises_due_us(const ft_promises *promises, int procs, int *spare_procs)
{
    const promise *nodes = promises->nodes.items;
    for (const promise *node = &nodes[promises->root];;) {
        const promise *earlier = &nodes[node->branches[EARLIER]];
        if (procs <= earlier->sum) {
            node = earlier;
        } else if ((procs -= earlier->sum + node->procs) > 0) {
            node = &nodes[node->branches[LATER]];
        } else {
            *spare_procs = -procs;
            return node->time_us;
        }
    }
}

void ft_promises_free(ft_promises *promises)
{
    ft_array_free(&promises->nodes);
    *promises = (ft_promises){0};
}
