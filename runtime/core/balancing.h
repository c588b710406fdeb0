/* Joins the chosen policy to this rank's fragments, its streams and its messages. */
#ifndef FRAGTUNE_RUNTIME_CORE_BALANCING_H
#define FRAGTUNE_RUNTIME_CORE_BALANCING_H

#include "runtime/core/records.h"

typedef struct {
    const ft_policy *policy; /* NULL when nothing is balanced */
    void *state;
    ft_policy_host host;
    /* Polls have nothing to do until this time, while the ready fragments number within these
     * bounds and no message concerns the balancer. */
    int64_t calm_until_ns;
    size_t calm_least_count;
    size_t calm_most_count;
    size_t calm_most_movable;
} ft_balancing;

/* False when out of memory. */
bool ft_balancing_create(ft_core *core);
void ft_balancing_destroy(ft_core *core);

/* Returns when to poll again. */
int64_t ft_balancing_poll(ft_core *core);
/* A note, an order, a pull or a grant. */
void ft_balancing_receive(ft_core *core, const ft_record *record);
void ft_balancing_end_phase(ft_core *core);

void ft_record_decision(ft_core *core, const ft_decision *decision);

/* Whether an order means its amount and no more, as in the classic plan. */
bool ft_orders_are_exact(const ft_core *core);

#endif
