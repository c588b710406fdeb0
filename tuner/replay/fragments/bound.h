/* Limits on a graph's time that follow from the graph alone, with no network and no overhead. */
#ifndef FRAGTUNE_TUNER_REPLAY_FRAGMENTS_BOUND_H
#define FRAGTUNE_TUNER_REPLAY_FRAGMENTS_BOUND_H

#include "tuner/replay/fragments/script.h"

/* Each is summed over the phases, and includes the program's time. */
typedef struct {
    double program_s;         /* outside the waits, on the rank that has least of it */
    double longest_program_s; /* and on the rank that has most */
    double even_s;            /* the work shared evenly */
    double bound_s;           /* that or the critical path, whichever is longer in each phase */
    double pinned_s;          /* that or the most pinned work on one rank */
    double serial_s;          /* one worker runs everything */
} ft_bounds;

int ft_script_bounds(const ft_script *script, int workers, ft_bounds *bounds, ft_error *error);

#endif
