/* Termination: deciding that a phase is over, by Mattern's vector counters (1987).
 *
 * A rank that has nothing to do tells the coordinator how many messages it has received, and how
 * many it has sent to each rank. Then it lies dormant until a message comes. The phase is over when
 * every rank has said so, and each has received all that the others say they sent it. For suppose
 * that some rank has been woken since its last status, and take the first that was. The message
 * that woke it, like all that it had received before, was sent before its sender's last status, and
 * so is counted; but it is not among those received, so that rank's count is short.
 *
 * So a phase ends with one message in from each rank and one out, and needs no round of questions.
 */
#ifndef FRAGTUNE_RUNTIME_CORE_ENDING_H
#define FRAGTUNE_RUNTIME_CORE_ENDING_H

#include "runtime/balance/payoff.h"
#include "runtime/core/outbox.h"

/* One rank's latest status, and the messages that the others have reported sending to it. */
typedef struct {
    uint64_t sent_to;
    uint64_t received;
    uint64_t digest;
    uint64_t status_count; /* statuses may overtake each other, and each has tallies of its own */
    uint64_t latest_serial;
    uint32_t map_group;
    bool has_waiting;
} ft_rank_status;

typedef struct {
    ft_context *context;
    ft_outbox *outbox;
    uint64_t digest; /* of what all ranks must agree on in this wait */
    uint64_t received;
    uint64_t serial;
    bool is_dormant;
    int64_t active_ns;   /* when it last had work or a message */
    int64_t earliest_ns; /* of its next status */
    bool is_over;
    int children_told;
    ft_outcome outcome;
    ft_payoff payoff; /* spread with the outcome */
    /* On the coordinator: */
    ft_rank_status *ranks;
    ft_usage *usages; /* from the same statuses */
    int settled_count;
} ft_ending;

/* Takes the next step, inside a wait. `is_busy` if the rank has any reason to send of its own
 * accord later. Returns when to poll again. */
int64_t ft_ending_poll(ft_ending *ending, bool is_busy, bool has_waiting);

/* On the coordinator, after a poll in which it was not busy: whether nothing runs and nothing is in
 * flight. The caller then ends the phase, fails it, or starts a diagnosis. */
bool ft_ending_is_quiet(const ft_ending *ending);

void ft_ending_receive_status(ft_ending *ending, const ft_record *record);
void ft_ending_receive_end(ft_ending *ending, const ft_record *record);

/* Once the phase is over: passes that on, and returns false if memory did not allow it. */
bool ft_ending_spread(ft_ending *ending);

void ft_ending_reset(ft_ending *ending);

#endif
