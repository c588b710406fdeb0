#include "runtime/core/ending.h"

#include <string.h>

#include "runtime/core/state.h"

enum {
    FAN_OUT = 16, /* of the tree that spreads the end */
    /* A rank whose fragments wait for inputs is almost never at the end of the phase, so it speaks
     * only when that starts to look like a deadlock. */
    STALL_NS = 30000000,
    /* An idle rank that messages keep waking speaks ever more rarely as the phase goes on. */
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
    uint64_t tally_count;
} status_record;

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
    }
    ending->settled_count += is_settled(rank);
}

void ft_ending_receive_status(ft_core *core, const ft_record *record)
{
    const status_record *status = record->body;
    take_status(&core->ending, record->source, status, (const ft_rank_count *)(status + 1));
}

/* Nothing runs and nothing is in flight: either that is the end, or something is wrong. */
static void conclude(ft_core *core)
{
    ft_ending *ending = &core->ending;
    if (ft_has_failed(core)) {
        ft_failure_describe(core, &ending->outcome);
        ending->is_over = true;
        return;
    }
    int waiting_rank = FT_NO_RANK;
    for (int rank = 0; rank < core->config.rank_count; rank++) {
        if (ending->ranks[rank].digest != ending->ranks[0].digest) {
            ft_fail_with(core, &(ft_fault){.kind = FT_FAILURE_MISMATCH, .rank = rank});
            return;
        }
        waiting_rank = ending->ranks[rank].has_waiting ? rank : waiting_rank;
    }
    if (waiting_rank == FT_NO_RANK) {
        ending->is_over = true;
    } else {
        ft_diagnosis_begin(core, ++ending->diagnosis_stage, waiting_rank);
    }
}

/* ---- Every rank ---- */

static status_record own_status(ft_core *core)
{
    return (status_record){.received = core->ending.received,
                           .digest = core->digest,
                           .serial = ++core->ending.serial,
                           .map_group = core->map_group,
                           .has_waiting = core->waiting_count > 0,
                           .tally_count = core->outbox.tallies.count};
}

static int64_t poll_coordinator(ft_core *core)
{
    ft_ending *ending = &core->ending;
    status_record status = own_status(core);
    take_status(ending, FT_COORDINATOR, &status, core->outbox.tallies.items);
    ft_outbox_clear_tallies(&core->outbox);
    if (ending->settled_count < core->config.rank_count) {
        return FT_NEVER;
    }
    conclude(core);
    return ending->is_over ? FT_NEVER : core->now_ns + 1;
}

/* The tallies count drafts, so the status counts the message that it goes in. */
static bool send_status(ft_core *core)
{
    if (!ft_outbox_open(core, FT_COORDINATOR)) {
        return false;
    }
    ft_outbox_hasten(&core->outbox);
    size_t tally_bytes = core->outbox.tallies.count * sizeof(ft_rank_count);
    status_record *status =
        ft_outbox_add(core, FT_COORDINATOR, FT_RECORD_STATUS, sizeof *status + tally_bytes, NULL);
    if (!status) {
        return false;
    }
    *status = own_status(core);
    if (tally_bytes > 0) {
        memcpy(status + 1, core->outbox.tallies.items, tally_bytes);
    }
    ft_outbox_clear_tallies(&core->outbox);
    return true;
}

int64_t ft_ending_poll(ft_core *core, bool is_busy)
{
    ft_ending *ending = &core->ending;
    if (is_busy) {
        ending->active_ns = core->now_ns;
    }
    if (is_busy || ending->is_dormant) {
        return FT_NEVER;
    }
    if (core->config.rank == FT_COORDINATOR || core->waiting_count == 0) {
        ft_outbox_hasten(&core->outbox);
    }
    if (core->config.rank == FT_COORDINATOR) {
        return poll_coordinator(core);
    }
    int64_t due_ns = ending->earliest_ns;
    if (core->waiting_count > 0) {
        due_ns = FT_MAX(due_ns, ending->active_ns + STALL_NS);
    }
    if (ending->serial + core->waiting_count > 0 && core->now_ns < due_ns) {
        return due_ns;
    }
    if (!send_status(core)) {
        return core->now_ns + FT_RETRY_NS;
    }
    int64_t longest_ns = LONGEST_PAUSE_NS + (int64_t)PAUSE_PER_RANK_NS * core->config.rank_count;
    ending->earliest_ns =
        core->now_ns + FT_MIN((core->now_ns - ending->begin_ns) / PAUSE_PER_PHASE, longest_ns);
    ending->is_dormant = true;
    return FT_NEVER;
}

void ft_ending_receive_end(ft_core *core, const ft_record *record)
{
    const ft_outcome *outcome = record->body;
    core->ending.is_over = true;
    core->ending.outcome.failure = outcome->failure;
    memcpy(core->ending.outcome.text, outcome->text, strlen(outcome->text) + 1);
}

bool ft_ending_spread(ft_core *core)
{
    ft_ending *ending = &core->ending;
    size_t size = offsetof(ft_outcome, text) + strlen(ending->outcome.text) + 1;
    for (; ending->children_told < FAN_OUT; ending->children_told++) {
        int child = core->config.rank * FAN_OUT + 1 + ending->children_told;
        if (child >= core->config.rank_count) {
            break;
        }
        if (!ft_outbox_post(core, child, FT_RECORD_END, &ending->outcome, size)) {
            return false;
        }
    }
    return ft_outbox_flush(core);
}

void ft_ending_reset(ft_core *core)
{
    ft_rank_status *ranks = core->ending.ranks;
    if (ranks) {
        memset(ranks, 0, (size_t)core->config.rank_count * sizeof *ranks);
    }
    core->ending = (ft_ending){.ranks = ranks};
    ft_outbox_clear_tallies(&core->outbox);
}
