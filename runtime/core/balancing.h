/* Joins the chosen policy to this rank's fragments, its streams and its messages. */
#ifndef FRAGTUNE_RUNTIME_CORE_BALANCING_H
#define FRAGTUNE_RUNTIME_CORE_BALANCING_H

#include "runtime/core/donor.h"
#include "runtime/core/receiver.h"

typedef struct {
    ft_context *context;
    ft_outbox *outbox;
    ft_workers *workers;
    const ft_ready *ready;
    ft_donor donor;
    ft_receiver receiver;
    const ft_policy *policy; /* NULL when nothing is balanced */
    void *state;
    ft_policy_host host;
    /* Polls are skipped until this time, while the ready fragments number within these
     * bounds and no message concerns the balancer. */
    int64_t skip_until_ns;
    size_t skip_least_count;
    size_t skip_most_count;
    size_t skip_most_movable;
} ft_balancing;

/* False when out of memory. */
bool ft_balancing_create(ft_balancing *balancing, ft_workers *workers);
void ft_balancing_destroy(ft_balancing *balancing);

/* Returns when to poll again. */
int64_t ft_balancing_poll(ft_balancing *balancing);
/* A note, an order, a pull or a grant. */
void ft_balancing_receive(ft_balancing *balancing, const ft_record *record);
void ft_balancing_end_phase(ft_balancing *balancing);

#endif
