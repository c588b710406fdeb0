/* Replays a run's operations in rounds, for steps.c.
 *
 * Each rank keeps the set of ranks that it has heard from in this round, directly or not; messages
 * and collectives carry these sets. A rank that has heard from all, or from all its partners, goes
 * on only as far as another one needs it to. So a round ends on the earliest consistent cut that
 * holds all of those dependencies, whatever the timing was. */
#ifndef FRAGTUNE_ANALYZER_MERGE_ROUNDS_H
#define FRAGTUNE_ANALYZER_MERGE_ROUNDS_H

#include "analyzer/merge/partners.h"

typedef struct ft_rounds ft_rounds;

/* It borrows both. If the recording has failed afterwards, the result may only be destroyed. */
ft_rounds *ft_rounds_create(ft_recording *recording, const ft_partners *partners);
void ft_rounds_destroy(ft_rounds *state);

/* Takes these ranks through one round, and overwrites the list. False at the end of the run. */
bool ft_rounds_play(ft_rounds *state, uint32_t *unfinished, size_t count);

/* Takes a rank without partners on to that time. False at the end of the run. */
bool ft_rounds_follow_time(ft_rounds *state, uint32_t rank, int64_t end_ns);

/* The latest entry that the rank has come to, and that of its next operation or FT_NONE. */
uint32_t ft_rounds_reached(const ft_rounds *state, uint32_t rank);
uint32_t ft_rounds_next(const ft_rounds *state, uint32_t rank);

/* Whether its round was cut short, as it needs a rank of another team that has finished its own. */
bool ft_rounds_is_held(const ft_rounds *state, uint32_t rank);

#endif
