/* Carries out `auto`. At the end of a phase the coordinator learns from the ranks' usage, and every
 * rank keeps the result for its next phase of that kind. */
#ifndef FRAGTUNE_RUNTIME_CORE_ADAPTATION_H
#define FRAGTUNE_RUNTIME_CORE_ADAPTATION_H

#include "runtime/balance/payoff.h"
#include "runtime/core/context.h"

typedef struct {
    ft_context *context;
    ft_payoff_history *history; /* on the coordinator, if the threshold is auto */
    struct {
        uint32_t kind;
        ft_payoff payoff;
    } kinds[FT_PHASE_KINDS]; /* the latest first */
    bool has_recorded;
} ft_adaptation;

/* False when out of memory. */
bool ft_adaptation_create(ft_adaptation *adaptation, ft_context *context);
void ft_adaptation_destroy(ft_adaptation *adaptation);

/* Sets the context's quiet time for the wait that begins. */
void ft_adaptation_begin_wait(ft_adaptation *adaptation);

/* On the coordinator, once a phase has succeeded. The result is for all ranks to keep. */
ft_payoff ft_adaptation_learn(ft_adaptation *adaptation, ft_usage *ranks);
void ft_adaptation_keep(ft_adaptation *adaptation, const ft_payoff *payoff);

#endif
