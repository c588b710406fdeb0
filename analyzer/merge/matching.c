/* Pairs each receive with its send, and gathers the members of each collective. MPI keeps the order
 * of both, so counting is enough and no clock is needed. */
#include "analyzer/merge/stages.h"

#include "common/hash.h"
#include "common/units.h"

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

/* Where the collective with this number on the communicator is noted; NULL when out of memory. */
static uint32_t *find_numbered(ft_recording *recording, uint32_t communicator, uint32_t number)
{
    enum {
        PAGE = 64
    };
    const uint64_t key = ft_pair_key(communicator, number / PAGE);
    const uint64_t *page = ft_id_map_find(&recording->collective_pages, key);
    const size_t first = page ? (size_t)*page : recording->numbered.count;
    if (!page) {
        ft_recording_map(recording, &recording->collective_pages, key, first);
        for (size_t place = 0; place < PAGE; place++) {
            ft_recording_push(recording, &recording->numbered, FT_NONE);
        }
    }
    return recording->failed ? NULL : &recording->numbered.items[first + number % PAGE];
}

/* Gives the rank's count on the communicator before it. */
static uint32_t count_on(ft_recording *recording, uint32_t index, uint32_t rank, uint32_t more)
{
    ft_recorded_communicator *communicator = &recording->communicators.items[index];
    uint32_t before = communicator->counted_rank == rank ? communicator->counted : 0;
    communicator->counted_rank = rank;
    communicator->counted = before + more;
    return before;
}

void ft_number_collectives(ft_recording *recording, uint32_t rank)
{
    ft_range range = recording->ranks[rank].collective_calls;
    ft_skips *skips = &recording->skipped_collectives;
    size_t skip = 0;
    for (size_t index = range.first; index < range.end && !recording->failed; index++) {
        for (; skip < skips->count && skips->items[skip].position <= index; skip++) {
            count_on(recording, skips->items[skip].channel, rank, skips->items[skip].count);
        }
        ft_collective_call *collective_call = &recording->collective_calls.items[index];
        uint32_t form = collective_call->collective;
        uint32_t communicator = recording->forms.items[form].communicator;
        uint32_t *known =
            find_numbered(recording, communicator, count_on(recording, communicator, rank, 1));
        if (known && *known == FT_NONE) {
            *known = (uint32_t)recording->collectives.count;
            ft_recording_push(recording, &recording->collectives, (ft_collective){.form = form});
        }
        if (!known || recording->failed) {
            return;
        }
        collective_call->collective = *known;
        ft_collective *collective = &recording->collectives.items[*known];
        collective->members++;
        /* On an intercommunicator, the root's own group does not name it. */
        if (recording->forms.items[form].root != FT_NONE) {
            collective->form = form;
        }
    }
    skips->count = 0;
}

static uint32_t *allocate_unset(ft_recording *recording, size_t count)
{
    uint32_t *indices = ft_recording_allocate(recording, count, sizeof *indices);
    if (indices) {
        memset(indices, 0xff, count * sizeof *indices);
    }
    return indices;
}

typedef struct {
    ft_recording *recording;
    uint32_t *oldest;  /* by channel: its first unmatched send; the rest follow by links */
    uint32_t *counted; /* by channel; this and the next are NULL if no gap left out a message */
    uint32_t *numbers; /* of each send on its channel */
    uint64_t unmatched;
} matcher;

static void pass_skips(const matcher *state, const ft_skips *skips, size_t position, size_t *next)
{
    for (; state->counted && *next < skips->count && skips->items[*next].position <= position;
         ++*next) {
        state->counted[skips->items[*next].channel] += skips->items[*next].count;
    }
}

static void number_sends(const matcher *state, size_t channels)
{
    const ft_recording *recording = state->recording;
    for (size_t index = 0, skip = 0; index < recording->sends.count; index++) {
        pass_skips(state, &recording->skipped_sends, index, &skip);
        uint32_t channel = recording->sends.items[index].link;
        state->numbers[index] = channel == FT_NONE ? 0 : state->counted[channel]++;
    }
    memset(state->counted, 0, channels * sizeof *state->counted);
}

/* `done` is the entry that received it, or FT_NONE. */
static void take_oldest(const matcher *state, size_t channel, uint32_t done)
{
    const ft_recording *recording = state->recording;
    ft_send *send = &recording->sends.items[state->oldest[channel]];
    state->oldest[channel] = send->link;
    send->link = done != FT_NONE
                     ? done
                     : FT_HIGH_BIT | recording->channels.items[channel >> FT_CHANNEL_TAG_BITS].to;
}

/* The send that the channel's next receive takes, or FT_NONE. */
static uint32_t next_send(const matcher *state, uint32_t channel, bool is_probe)
{
    const uint32_t *first = &state->oldest[channel];
    if (!state->counted) {
        return *first;
    }
    const uint32_t number = state->counted[channel];
    state->counted[channel] += !is_probe;
    while (*first != FT_NONE && (int32_t)(state->numbers[*first] - number) < 0) {
        take_oldest(state, channel, FT_NONE);
    }
    return *first != FT_NONE && state->numbers[*first] == number ? *first : FT_NONE;
}

static void match_receives(matcher *state)
{
    ft_recording *recording = state->recording;
    for (size_t index = 0, skip = 0; index < recording->receives.count; index++) {
        pass_skips(state, &recording->skipped_receives, index, &skip);
        ft_receive *receive = &recording->receives.items[index];
        if (receive->link == FT_NONE) {
            continue;
        }
        const uint32_t is_probe = receive->link & FT_HIGH_BIT;
        const uint32_t channel = receive->link & ~FT_HIGH_BIT;
        const uint32_t send = next_send(state, channel, is_probe);
        receive->link = send == FT_NONE ? FT_NONE : send | is_probe;
        state->unmatched += send == FT_NONE && !is_probe;
        if (send != FT_NONE && !is_probe) {
            take_oldest(state, channel, receive->done);
        }
    }
}

static void note_unmatched(ft_recording *recording, uint64_t sends, uint64_t receives)
{
    bool is_whole = ft_recording_is_complete(recording) && recording->gaps.count == 0;
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        is_whole &= !recording->ranks[rank].is_summed;
    }
    if (is_whole && sends + receives > 0) {
        ft_recording_note(recording,
                          "Sends and receives do not add up: %s sent but never seen to arrive, and "
                          "%s the other way. Causes of waiting between those ranks may be wrong.",
                          ft_format_count(sends).text, ft_format_count(receives).text);
    }
}

static void match_messages(ft_recording *recording)
{
    size_t channels = recording->channels.count << FT_CHANNEL_TAG_BITS;
    matcher state = {.recording = recording, .oldest = allocate_unset(recording, channels)};
    if (recording->skipped_sends.count + recording->skipped_receives.count > 0) {
        state.counted = ft_recording_allocate(recording, channels, sizeof *state.counted);
        state.numbers =
            ft_recording_allocate(recording, recording->sends.count, sizeof *state.numbers);
    }
    if (!recording->failed && state.counted) {
        number_sends(&state, channels);
    }
    ft_send *sends = recording->sends.items;
    for (size_t index = recording->sends.count;
         state.oldest && !recording->failed && index-- > 0;) {
        uint32_t channel = sends[index].link;
        if (channel != FT_NONE) {
            sends[index].link = state.oldest[channel];
            state.oldest[channel] = (uint32_t)index;
        }
    }
    if (state.oldest && !recording->failed) {
        match_receives(&state);
    }
    uint64_t left = 0;
    for (size_t channel = 0; channel < channels && state.oldest && !recording->failed; channel++) {
        for (; state.oldest[channel] != FT_NONE; left++) {
            take_oldest(&state, channel, FT_NONE);
        }
    }
    note_unmatched(recording, left, state.unmatched);
    ft_spill_release(state.oldest);
    ft_spill_release(state.counted);
    ft_spill_release(state.numbers);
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
    ft_id_map_free(&recording->collective_pages);
    ft_spill_free(&recording->numbered);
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
