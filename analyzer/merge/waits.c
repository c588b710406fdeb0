/* Finds what each MPI call waited for: a late sender, a late receiver,
 * or a collective's members. */
#include "analyzer/merge/waits.h"

#include "analyzer/merge/stages.h"

#include <string.h>

/* A call that completes several operations waits for the last of them. */
static void offer_cause(ft_recording *recording, uint32_t entry, uint32_t cause, ft_wait_kind kind)
{
    if (entry == FT_NONE || recording->causes[entry] == FT_CAUSE_UNKNOWN) {
        return;
    }
    if (!ft_has_cause(recording, entry) ||
        ft_begin_of(recording, cause) > ft_begin_of(recording, ft_cause_of(recording, entry))) {
        ft_set_cause(recording, entry, cause, kind);
    }
}

static void give_up(ft_recording *recording, uint32_t entry)
{
    if (entry != FT_NONE) {
        recording->causes[entry] = FT_CAUSE_UNKNOWN;
    }
}

/* The exchanges of a neighbourhood collective are matched as messages. */
static bool is_neighbor_exchange(const ft_recording *recording, const ft_receive *receive)
{
    return ft_kind_of(recording, receive->post) == FT_KIND_NEIGHBORS;
}

static void find_late_senders(ft_recording *recording)
{
    for (size_t index = 0; index < recording->receives.count; index++) {
        const ft_receive *receive = &recording->receives.items[index];
        if (receive->link == FT_NONE) {
            give_up(recording, receive->done);
            continue;
        }
        const ft_send *send = &recording->sends.items[receive->link & ~FT_HIGH_BIT];
        offer_cause(recording, receive->done, send->post,
                    is_neighbor_exchange(recording, receive) ? FT_WAIT_COLLECTIVE
                                                             : FT_WAIT_LATE_SENDER);
    }
}

/* A send that ended before its receive was posted did not need it. In an exchange the partner
 * posts both at about one time, and that counts as a late sender. */
static void find_late_receivers(ft_recording *recording)
{
    for (size_t index = 0; index < recording->receives.count; index++) {
        const ft_receive *receive = &recording->receives.items[index];
        if (receive->link & FT_HIGH_BIT || is_neighbor_exchange(recording, receive)) {
            continue;
        }
        uint32_t done = recording->sends.items[receive->link].done;
        int64_t posted_ns = ft_begin_of(recording, receive->post);
        if (done == FT_NONE || posted_ns > ft_end_of(recording, done)) {
            continue;
        }
        int64_t known_ns = ft_wait_of(recording, done);
        int64_t margin_ns =
            ft_wait_kind_of(recording, done) == FT_WAIT_LATE_SENDER ? known_ns / 16 : 0;
        if (posted_ns - ft_begin_of(recording, done) > known_ns + margin_ns) {
            offer_cause(recording, done, receive->post, FT_WAIT_LATE_RECEIVER);
        }
    }
}

static bool came_in_time(const ft_recording *recording, const ft_collective_call *other,
                         const ft_collective_call *member)
{
    return other && ft_begin_of(recording, other->post) <= ft_end_of(recording, member->done);
}

/* A member that need not wait for all may still be held up by them: by the root of a large reduce,
 * or by the receivers of a large broadcast. It was, if they came while it was inside. */
static void find_late_members(ft_recording *recording, const ft_collective *collective)
{
    ft_flow flow = ft_form_of(recording, collective)->flow;
    const ft_collective_call *last = ft_last_member(recording, collective);
    const ft_collective_call *root = ft_root_of(recording, collective);
    const ft_collective_call *last_below = NULL;
    for (uint32_t position = 0; position < ft_size_of(recording, collective); position++) {
        const ft_collective_call *member = ft_member_of(recording, collective, position);
        const ft_collective_call *awaited = flow == FT_FLOW_PREFIX ? last_below : last;
        if (member->done != FT_NONE) {
            bool root_is_late =
                flow == FT_FLOW_FROM_ROOT && root && root != member &&
                ft_begin_of(recording, root->post) > ft_begin_of(recording, member->done);
            if (root_is_late || !came_in_time(recording, awaited, member)) {
                awaited = root;
            }
            if (awaited != member && came_in_time(recording, awaited, member)) {
                offer_cause(recording, member->done, awaited->post, FT_WAIT_COLLECTIVE);
            }
        }
        if (!last_below ||
            ft_begin_of(recording, member->post) > ft_begin_of(recording, last_below->post)) {
            last_below = member;
        }
    }
}

static void find_collective_waits(ft_recording *recording)
{
    for (size_t index = 0; index < recording->collectives.count; index++) {
        const ft_collective *collective = &recording->collectives.items[index];
        ft_flow flow = ft_form_of(recording, collective)->flow;
        if (collective->members != FT_NONE && flow != FT_FLOW_PHASE && flow != FT_FLOW_NONE) {
            find_late_members(recording, collective);
        }
    }
    for (size_t index = 0; index < recording->collective_calls.count; index++) {
        const ft_collective_call *collective_call = &recording->collective_calls.items[index];
        if (recording->collectives.items[collective_call->collective].members == FT_NONE) {
            give_up(recording, collective_call->done);
        }
    }
}

/* Polls that found nothing wait for the same as the call that ends the polling. */
static void explain_polls(ft_recording *recording, const ft_lane *lane)
{
    uint32_t awaited = FT_CAUSE_UNKNOWN;
    for (size_t entry = lane->entries.end; entry-- > lane->entries.first;) {
        ft_role role = ft_shape_of(recording, entry)->role;
        ft_call_kind kind = ft_kind_of(recording, entry);
        uint32_t *cause = &recording->causes[entry];
        if (*cause == FT_NONE && kind == FT_KIND_POLL) {
            *cause = awaited;
        } else if (*cause == FT_NONE &&
                   (role == FT_ROLE_SUMMARY || role == FT_ROLE_UNFINISHED_CALL)) {
            *cause = FT_CAUSE_UNKNOWN;
        }
        if (kind == FT_KIND_POLL || kind == FT_KIND_WAIT || kind == FT_KIND_PROBE ||
            kind == FT_KIND_RECEIVE) {
            awaited = *cause == FT_NONE ? FT_CAUSE_UNKNOWN : *cause;
        } else if (kind != FT_KIND_LOCAL && kind != FT_KIND_START) {
            awaited = FT_CAUSE_UNKNOWN;
        }
    }
}

/* MPI may wait for a target's MPI_Win_post in MPI_Win_start, or only in MPI_Win_complete. */
static void explain_epochs(ft_recording *recording, const ft_lane *lane)
{
    uint32_t awaited = FT_NONE;
    for (size_t entry = lane->entries.end; entry-- > lane->entries.first;) {
        if (ft_kind_of(recording, entry) == FT_KIND_EPOCH) {
            awaited = recording->causes[entry] == FT_NONE ? awaited : recording->causes[entry];
            recording->causes[entry] = awaited;
        }
    }
}

void ft_find_waits(ft_recording *recording)
{
    size_t count = recording->entries.count;
    recording->causes = ft_recording_allocate(recording, count, sizeof *recording->causes);
    if (!recording->causes) {
        return;
    }
    memset(recording->causes, 0xff, count * sizeof *recording->causes);
    find_late_senders(recording);
    find_collective_waits(recording);
    find_late_receivers(recording);
    for (size_t lane = 0; lane < recording->lanes.count; lane++) {
        explain_polls(recording, &recording->lanes.items[lane]);
        explain_epochs(recording, &recording->lanes.items[lane]);
    }
}
