#include "runtime/core/ending.h"

#include <string.h>

enum {

    /* A rank whose fragments wait for inputs is almost never at the end of the phase, so it reports
     * only when that starts to look like a deadlock. */
    STALL_NS = 30000000,
    /* An idle rank that messages keep waking reports ever more rarely as the phase goes on. */
    PAUSE_PER_PHASE = 256,
    LONGEST_PAUSE_NS = 500000,
    PAUSE_PER_RANK_NS = 2000,
};

/* Followed by its tallies. */
typedef struct {
    uint64_t received;
    uint64_t digest;
    uint64_t serial;
    uint32_t map_group;
    uint32_t has_waiting;
    ft_usage usage;
    uint64_t tally_count;
} status_record;

/* Cut after the outcome's text. */
typedef struct {
    ft_payoff payoff;
    ft_outcome outcome;
} end_record;

/* ---- The coordinator ---- */

static bool is_settled(const ft_rank_status *rank)
{
    return rank->status_count > 0 && rank->status_count == rank->latest_serial &&
           rank->received == rank->sent_to;
}

static void take_status(ft_ending *ending, int source, const status_record *status,
                        const ft_rank_count *tallies)
{
    for (size_t i = 0; i < status->tally_count; i++) {
        ft_rank_status *rank = &ending->ranks[tallies[i].rank];
        ending->settled_count -= is_settled(rank);
        rank->sent_to += tallies[i].count;
        ending->settled_count += is_settled(rank);
    }
    ft_rank_status *rank = &ending->ranks[source];
    ending->settled_count -= is_settled(rank);
    rank->status_count++;
    if (status->serial > rank->latest_serial) {
        rank->latest_serial = status->serial;
        rank->received = status->received;
        rank->digest = status->digest;
        rank->map_group = status->map_group;
        rank->has_waiting = status->has_waiting;
        ending->usages[source] = status->usage;
    }
    ending->settled_count += is_settled(rank);
}

void ft_ending_receive_status(ft_ending *ending, const ft_record *record)
{
    const status_record *status = record->body;
    take_status(ending, record->source, status, (const ft_rank_count *)(status + 1));
}

bool ft_ending_is_quiet(const ft_ending *ending)
{
    return ending->settled_count == ending->context->config.rank_count;
}

/* ---- Every rank ---- */

static status_record own_status(ft_ending *ending, bool has_waiting)
{
    return (status_record){.received = ending->received,
                           .digest = ending->digest,
                           .serial = ++ending->serial,
                           .map_group = ending->context->map_group,
                           .has_waiting = has_waiting,
                           .usage = ending->context->usage,
                           .tally_count = ending->outbox->tallies.count};
}

/* The tallies count drafts, so the status counts the message that it goes in. */
static bool send_status(ft_ending *ending, bool has_waiting)
{
    if (!ft_outbox_open(ending->outbox, FT_COORDINATOR)) {
        return false;
    }
    ft_outbox_hasten(ending->outbox);
    size_t tally_bytes = ending->outbox->tallies.count * sizeof(ft_rank_count);
    status_record *status = ft_outbox_add(ending->outbox, FT_COORDINATOR, FT_RECORD_STATUS,
                                          sizeof *status + tally_bytes, NULL);
    if (!status) {
        return false;
    }
    *status = own_status(ending, has_waiting);
    if (tally_bytes > 0) {
        memcpy(status + 1, ending->outbox->tallies.items, tally_bytes);
    }
    ft_outbox_clear_tallies(ending->outbox);
    return true;
}

int64_t ft_ending_poll(ft_ending *ending, bool is_busy, bool has_waiting)
{
    if (is_busy) {
        ending->active_ns = ending->context->now_ns;
    }
    if (is_busy || ending->is_dormant) {
        return FT_NEVER;
    }
    if (ending->context->config.rank == FT_COORDINATOR || !has_waiting) {
        ft_outbox_hasten(ending->outbox);
    }
    if (ending->context->config.rank == FT_COORDINATOR) {
        status_record status = own_status(ending, has_waiting);
        take_status(ending, FT_COORDINATOR, &status, ending->outbox->tallies.items);
        ft_outbox_clear_tallies(ending->outbox);
        return FT_NEVER;
    }
    int64_t due_ns = ending->earliest_ns;
    if (has_waiting) {
        due_ns = FT_MAX(due_ns, ending->active_ns + STALL_NS);
    }
    if ((ending->serial > 0 || has_waiting) && ending->context->now_ns < due_ns) {
        return due_ns;
    }
    if (!send_status(ending, has_waiting)) {
        return ending->context->now_ns + FT_RETRY_NS;
    }
    int64_t longest_ns =
        LONGEST_PAUSE_NS + (int64_t)PAUSE_PER_RANK_NS * ending->context->config.rank_count;
    ending->earliest_ns =
        ending->context->now_ns +
        FT_MIN((ending->context->now_ns - ending->context->wait_begin_ns) / PAUSE_PER_PHASE,
               longest_ns);
    ending->is_dormant = true;
    return FT_NEVER;
}

void ft_ending_receive_end(ft_ending *ending, const ft_record *record)
{
    const end_record *end = record->body;
    const ft_outcome *outcome = &end->outcome;
    ending->payoff = end->payoff;
    ending->is_over = true;
    ending->outcome.failure = outcome->failure;
    memcpy(ending->outcome.text, outcome->text, strlen(outcome->text) + 1);
}

bool ft_ending_spread(ft_ending *ending)
{
    size_t outcome_bytes = offsetof(ft_outcome, text) + strlen(ending->outcome.text) + 1;
    for (; ending->children_told < FT_FAN_OUT; ending->children_told++) {
        int child = ending->context->config.rank * FT_FAN_OUT + 1 + ending->children_told;
        if (child >= ending->context->config.rank_count) {
            break;
        }
        char *end = ft_outbox_add(ending->outbox, child, FT_RECORD_END,
                                  offsetof(end_record, outcome) + outcome_bytes, NULL);
        if (!end) {
            return false;
        }
        memcpy(end, &ending->payoff, sizeof ending->payoff);
        memcpy(end + offsetof(end_record, outcome), &ending->outcome, outcome_bytes);
    }
    return ft_outbox_flush(ending->outbox);
}

void ft_ending_reset(ft_ending *ending)
{
    ft_rank_status *ranks = ending->ranks;
    if (ranks) {
        memset(ranks, 0, (size_t)ending->context->config.rank_count * sizeof *ranks);
    }
    *ending = (ft_ending){.context = ending->context,
                          .outbox = ending->outbox,
                          .ranks = ranks,
                          .usages = ending->usages};
    ft_outbox_clear_tallies(ending->outbox);
}
