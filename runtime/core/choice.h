/* Which of a rank's ready fragments to offer, and which to give to a certain receiver. */
#ifndef FRAGTUNE_RUNTIME_CORE_CHOICE_H
#define FRAGTUNE_RUNTIME_CORE_CHOICE_H

#include "runtime/balance/gain.h"
#include "runtime/core/ready.h"

/* Whether an order means its amount and no more, as in the classic plan. */
static inline bool ft_orders_are_exact(const ft_context *context)
{
    const ft_settings *settings = &context->config.settings;
    return settings->balancer == FT_BALANCER_CENTRAL && settings->plan == FT_PLAN_CLASSIC;
}

/* Sums up the movable fragments in at most FT_SUMMARY_LOTS lots, heaviest first. */
size_t ft_choice_summarize(const ft_context *context, const ft_ready *ready, ft_lot *lots);

typedef struct {
    int receiver;
    double heaviest_s; /* a fragment of known weight must not be heavier */
    /* The choice fills in what depends on the fragment, and takes its weight off the donor's
     * start. */
    ft_prospect prospect;
} ft_demand;

typedef struct {
    ft_pending *fragment; /* NULL if none may go */
    ft_reason refusal;
    ft_prospect prospect; /* of that fragment, or of the first one considered */
    bool is_guess;        /* no fragment like it has ended yet */
    bool is_surge;        /* as ft_weight_is_surge */
} ft_choice;

/* The heaviest fragment that passes the gain check; among fragments of similar weight, the one for
 * which the receiver lacks the fewest bytes. */
ft_choice ft_choose(const ft_context *context, ft_ready *ready, const ft_demand *demand);

#endif
