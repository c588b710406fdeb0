/* Which of a rank's ready fragments to offer, and which to give to a certain receiver. */
#ifndef FRAGTUNE_RUNTIME_CORE_CHOICE_H
#define FRAGTUNE_RUNTIME_CORE_CHOICE_H

#include "runtime/balance/gain.h"
#include "runtime/core/pending.h"

/* Sums up the movable fragments in at most FT_SUMMARY_LOTS lots, heaviest first. */
size_t ft_choice_summarize(const ft_core *core, ft_lot *lots);

typedef struct {
    int receiver;
    double heaviest_s; /* a fragment of known weight must not be heavier */
    /* With all filled in but what depends on the fragment, and the donor's start as it would be for
     * a fragment of no weight. */
    ft_prospect prospect;
} ft_demand;

typedef struct {
    ft_pending *fragment; /* NULL if none may go */
    ft_reason refusal;
    ft_prospect prospect; /* of that fragment, or of the first one considered */
    bool is_guess;        /* its weight is */
} ft_choice;

/* The heaviest fragment that passes the gain check; among its like, the one for which the receiver
 * lacks the fewest bytes. */
ft_choice ft_choose(ft_core *core, const ft_demand *demand);

#endif
