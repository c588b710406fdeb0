/* Pairs each receive with its send, and gathers the members of each collective. MPI keeps the order
 * of both, so counting is enough and no clock is needed. */
#include "analyzer/merge/stages.h"

#include "common/hash.h"

#include <string.h>

uint32_t ft_join_communicator(ft_recording *recording, uint64_t key, uint32_t size, uint32_t rank,
                              uint32_t position)
{
    const ft_recorded_communicator *found =
        ft_keyed_at(&recording->communicators, key, (ft_recorded_communicator){.size = size});
    if (!found) {
        recording->failed = true;
        return 0;
    }
    uint32_t index = (uint32_t)(found - recording->communicators.items);
    ft_recording_map(recording, &recording->positions, ft_pair_key(index, rank), position);
    return index;
}

static uint32_t form_index(ft_recording *recording, ft_collective_form form)
{
    uint64_t key = ft_hash_combine(ft_hash_mix(ft_pair_key(form.communicator, form.root)),
                                   ft_pair_key(form.flow, form.may_leave_early));
    const ft_collective_form *found = ft_keyed_at(&recording->forms, key, form);
    recording->failed |= !found;
    return found ? (uint32_t)(found - recording->forms.items) : 0;
}

void ft_add_collective_call(ft_recording *recording, ft_collective_form form,
                            ft_collective_call collective_call)
{
    collective_call.collective = form_index(recording, form);
    ft_recording_push(recording, &recording->collective_calls, collective_call);
}

void ft_number_collectives(ft_recording *recording, uint32_t rank)
{
    ft_range range = recording->ranks[rank].collective_calls;
    for (size_t index = range.first; index < range.end && !recording->failed; index++) {
        ft_collective_call *collective_call = &recording->collective_calls.items[index];
        uint32_t form = collective_call->collective;
        ft_recorded_communicator *communicator =
            &recording->communicators.items[recording->forms.items[form].communicator];
        uint32_t sequence = communicator->counted_rank == rank ? communicator->counted : 0;
        communicator->counted_rank = rank;
        communicator->counted = sequence + 1;
        if (sequence == communicator->collectives.count) {
            ft_recording_push(recording, &communicator->collectives,
                              (uint32_t)recording->collectives.count);
            ft_recording_push(recording, &recording->collectives, (ft_collective){.form = form});
        }
        if (recording->failed) {
            return;
        }
        collective_call->collective = communicator->collectives.items[sequence];
        ft_collective *collective = &recording->collectives.items[collective_call->collective];
        collective->members++;
        /* On an intercommunicator, the root's own group does not name it. */
        if (recording->forms.items[form].root != FT_NONE) {
            collective->form = form;
        }
    }
}

static uint32_t *allocate_unset(ft_recording *recording, size_t count)
{
    uint32_t *indices = ft_recording_allocate(recording, count, sizeof *indices);
    if (indices) {
        memset(indices, 0xff, count * sizeof *indices);
    }
    return indices;
}

static void match_receives(ft_recording *recording, uint32_t *oldest)
{
    for (size_t index = 0; index < recording->receives.count; index++) {
        ft_receive *receive = &recording->receives.items[index];
        if (receive->link == FT_NONE) {
            continue;
        }
        uint32_t is_probe = receive->link & FT_HIGH_BIT;
        uint32_t *first = &oldest[receive->link & ~FT_HIGH_BIT];
        receive->link = *first == FT_NONE ? FT_NONE : *first | is_probe;
        if (*first != FT_NONE && !is_probe) {
            ft_send *send = &recording->sends.items[*first];
            *first = send->link;
            send->link = receive->done;
        }
    }
}

static void match_messages(ft_recording *recording)
{
    size_t channels = recording->channels.count << FT_CHANNEL_TAG_BITS;
    uint32_t *oldest = allocate_unset(recording, channels);
    if (!oldest) {
        return;
    }
    /* Each channel's sends become a list, through their links. */
    ft_send *sends = recording->sends.items;
    for (size_t index = recording->sends.count; index-- > 0;) {
        uint32_t channel = sends[index].link;
        if (channel != FT_NONE) {
            sends[index].link = oldest[channel];
            oldest[channel] = (uint32_t)index;
        }
    }
    match_receives(recording, oldest);
    for (size_t channel = 0; channel < channels; channel++) {
        while (oldest[channel] != FT_NONE) {
            ft_send *send = &sends[oldest[channel]];
            oldest[channel] = send->link;
            send->link = FT_HIGH_BIT | recording->channels.items[channel >> FT_CHANNEL_TAG_BITS].to;
        }
    }
    free(oldest);
    ft_keyed_free(&recording->channels);
}

static void list_members(ft_recording *recording, uint32_t rank)
{
    ft_range range = recording->ranks[rank].collective_calls;
    for (size_t index = range.first; index < range.end; index++) {
        ft_collective *collective =
            &recording->collectives.items[recording->collective_calls.items[index].collective];
        if (collective->members == FT_NONE) {
            continue;
        }
        uint64_t key = ft_pair_key(ft_form_of(recording, collective)->communicator, rank);
        const uint64_t *position = ft_id_map_find(&recording->positions, key);
        if (position && *position < ft_size_of(recording, collective) &&
            recording->members[collective->members + *position] == FT_NONE) {
            recording->members[collective->members + *position] = (uint32_t)index;
        } else {
            collective->members = FT_NONE; /* the traces disagree on who the members are */
        }
    }
}

static void match_collectives(ft_recording *recording)
{
    for (size_t index = 0; index < recording->communicators.count; index++) {
        ft_array_free(&recording->communicators.items[index].collectives);
    }
    uint32_t members = 0;
    for (size_t index = 0; index < recording->collectives.count; index++) {
        ft_collective *collective = &recording->collectives.items[index];
        uint32_t size = ft_size_of(recording, collective);
        bool is_full = collective->members == size;
        collective->members = is_full ? members : FT_NONE;
        members += is_full ? size : 0;
    }
    recording->members = allocate_unset(recording, members);
    for (uint32_t rank = 0; recording->members && rank < recording->rank_count; rank++) {
        list_members(recording, rank);
    }
}

void ft_match(ft_recording *recording)
{
    match_messages(recording);
    match_collectives(recording);
}

const ft_collective_call *ft_last_member(const ft_recording *recording,
                                         const ft_collective *collective)
{
    const ft_collective_call *last = ft_member_of(recording, collective, 0);
    for (uint32_t position = 1; position < ft_size_of(recording, collective); position++) {
        const ft_collective_call *member = ft_member_of(recording, collective, position);
        if (ft_begin_of(recording, member->post) > ft_begin_of(recording, last->post)) {
            last = member;
        }
    }
    return last;
}

const ft_collective_call *ft_root_of(const ft_recording *recording, const ft_collective *collective)
{
    const ft_collective_form *form = ft_form_of(recording, collective);
    const uint64_t *position =
        ft_id_map_find(&recording->positions, ft_pair_key(form->communicator, form->root));
    bool is_member = position && *position < ft_size_of(recording, collective);
    return is_member ? ft_member_of(recording, collective, (uint32_t)*position) : NULL;
}

ft_flow ft_observed_flow(const ft_recording *recording, const ft_collective *collective)
{
    ft_flow flow = ft_form_of(recording, collective)->flow;
    if (flow != FT_FLOW_OBSERVED) {
        return flow;
    }
    int64_t all_came_ns = ft_begin_of(recording, ft_last_member(recording, collective)->post);
    for (uint32_t position = 0; position < ft_size_of(recording, collective); position++) {
        uint32_t done = ft_member_of(recording, collective, position)->done;
        if (done != FT_NONE && ft_end_of(recording, done) < all_came_ns) {
            return FT_FLOW_NONE;
        }
    }
    return FT_FLOW_ALL;
}
