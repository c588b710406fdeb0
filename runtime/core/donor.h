/* The giving side of an order: serves the streams in small batches, paced to the link. */
#ifndef FRAGTUNE_RUNTIME_CORE_DONOR_H
#define FRAGTUNE_RUNTIME_CORE_DONOR_H

#include "runtime/core/stream.h"
#include "runtime/core/workers.h"

/* Counts bytes that the link has to carry before any that are sent later. */
void ft_link_occupy(ft_core *core, double bytes);

/* Serves the hungry streams in turn, as far as the link has room. Returns when to go on. */
int64_t ft_donor_poll(ft_core *core, const ft_outlook *outlook);

#endif
