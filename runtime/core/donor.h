/* The giving side of an order: serves the streams in small batches, paced to the link. */
#ifndef FRAGTUNE_RUNTIME_CORE_DONOR_H
#define FRAGTUNE_RUNTIME_CORE_DONOR_H

#include "runtime/core/stream.h"
#include "runtime/core/workers.h"

typedef struct {
    ft_context *context;
    ft_outbox *outbox;
    ft_fragments *fragments;
    ft_streams streams;
    /* After an order that moved nothing, the rank offers no work for a while, longer each time. */
    int64_t pause_until_ns;
    int64_t pause_ns;
} ft_donor;

/* Serves the queued streams in turn, as far as the link has room. Returns when to go on. */
int64_t ft_donor_poll(ft_donor *donor, const ft_outlook *outlook);

#endif
