/*
 * The instants at which stretches of detail begin. All ranks compute the same ones from the
 * real-time clock, so they keep the same moments of the run without exchanging a message.
 *
 * Each aligned cell of 2^k ns has one anchor, which is that of one of its halves, chosen by a hash.
 * An anchor's level is the k of the largest cell that it serves. So the anchors above any priority
 * are spread evenly, include those above any higher priority, and are in step with no period.
 */
#ifndef FRAGTUNE_COLLECTOR_ANCHORS_H
#define FRAGTUNE_COLLECTOR_ANCHORS_H

#include <stdint.h>

typedef struct ft_anchor {
    int64_t realtime_ns;
    /* Its level, with a random fraction so that a level can be thinned by parts. */
    uint32_t priority;
} ft_anchor;

/* The first anchor after that time with at least that priority. */
ft_anchor ft_anchor_after(int64_t realtime_ns, uint32_t least_priority);

/* The priority from which anchors are, on average, between half that far and that far apart. */
uint32_t ft_anchor_priority_for(int64_t spacing_ns);

#endif
