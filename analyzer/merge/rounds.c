#include "analyzer/merge/rounds.h"

#include "common/rank_set.h"

/* A set of ranks on its way to another rank. */
typedef struct {
    uint32_t round; /* a set from an earlier one tells nothing */
    ft_flow flow;   /* the rest is for a collective's set */
    uint32_t came;  /* the members at the positions below this have all come */
    uint32_t left;
    ft_rank_set ranks;
} carried_set;

typedef struct {
    size_t send; /* the next of each kind to post or to complete */
    size_t collective_call;
    size_t receive;
    size_t completion;
    uint32_t reached;   /* the latest entry that it has come to */
    uint32_t unheard;   /* of its partners, in this round */
    bool has_heard_all; /* or all its partners */
    bool is_held;       /* by another team, until the next step */
    bool is_asked;      /* it is on the stack of ranks that wait for each other */
} rank_cursor;

struct ft_rounds {
    ft_recording *recording;
    uint32_t round;
    const ft_partners *partners;
    rank_cursor *cursors;
    ft_rank_set *heard; /* a set per rank */
    FT_ARRAY(carried_set) carried_sets;
    FT_ARRAY(uint32_t) spare_carried_sets;
    uint32_t *send_carried_sets; /* these two hold handles: 0 for none, or SPENT */
    uint32_t *collective_carried_sets;
    ft_id_map prefix_carried_sets; /* by call: the members of a scan each hear another set */
    uint32_t *by_completion;       /* the collective calls in that order; NULL if it is their own */
    uint32_t *stack;
};

#define SPENT FT_NONE

/* What an attempt to go on gives, if not the rank that must go on first. */
#define WENT_ON FT_NONE
#define AT_END (FT_NONE - 1)

static carried_set *carried_at(const ft_rounds *state, uint32_t handle)
{
    return &state->carried_sets.items[handle - 1];
}

/* Gives SPENT when out of memory. */
static uint32_t new_carried_set(ft_rounds *state)
{
    if (state->spare_carried_sets.count > 0) {
        return state->spare_carried_sets.items[--state->spare_carried_sets.count];
    }
    if (ft_array_push(&state->carried_sets, (carried_set){0}) != 0) {
        state->recording->failed = true;
        return SPENT;
    }
    return (uint32_t)state->carried_sets.count;
}

static void release_carried_set(ft_rounds *state, uint32_t *handle)
{
    if (*handle != 0 && *handle != SPENT) {
        ft_rank_set_clear(&carried_at(state, *handle)->ranks);
        *carried_at(state, *handle) = (carried_set){0};
        ft_recording_push(state->recording, &state->spare_carried_sets, *handle);
    }
    *handle = SPENT;
}

static void add_to_carried(const ft_rounds *state, carried_set *carried, ft_rank_set ranks)
{
    if (carried->round != state->round) {
        ft_rank_set_clear(&carried->ranks);
    }
    state->recording->failed |= ft_rank_set_unite(&carried->ranks, ranks) != 0;
    carried->round = state->round;
}

static void tell(ft_rounds *state, uint32_t rank, uint32_t handle)
{
    if (handle != SPENT) {
        add_to_carried(state, carried_at(state, handle), state->heard[rank]);
    }
}

/* Gives whether that was news from this round. */
static bool hear(ft_rounds *state, uint32_t rank, uint32_t handle)
{
    if (handle == 0 || handle == SPENT || carried_at(state, handle)->round != state->round) {
        return false;
    }
    if (!state->cursors[rank].has_heard_all) {
        ft_rank_set *heard = &state->heard[rank];
        state->recording->failed |= ft_rank_set_unite(heard, carried_at(state, handle)->ranks) != 0;
        state->cursors[rank].has_heard_all =
            ft_rank_set_count(*heard) == (int)state->recording->rank_count;
    }
    return true;
}

static bool listens_to_partners(const ft_rounds *state, uint32_t rank)
{
    return state->partners->ranks && !state->cursors[rank].has_heard_all;
}

static void hear_partner(ft_rounds *state, uint32_t rank, uint32_t speaker)
{
    ft_partner *partner = ft_partner_of(state->partners, rank, speaker);
    if (partner && partner->heard_in != state->round) {
        partner->heard_in = state->round;
        state->cursors[rank].has_heard_all = --state->cursors[rank].unheard == 0;
    }
}

static void post_send(ft_rounds *state, uint32_t rank, size_t index)
{
    if (!(state->recording->sends.items[index].link & FT_HIGH_BIT) &&
        state->send_carried_sets[index] == 0) {
        state->send_carried_sets[index] = new_carried_set(state);
        tell(state, rank, state->send_carried_sets[index]);
    }
}

/* NULL for a collective that orders nothing. */
static carried_set *carried_set_of_collective(ft_rounds *state, uint32_t index)
{
    const ft_collective *collective = &state->recording->collectives.items[index];
    uint32_t *handle = &state->collective_carried_sets[index];
    if (*handle == 0) {
        ft_flow flow = collective->members == FT_NONE
                           ? FT_FLOW_NONE
                           : ft_observed_flow(state->recording, collective);
        *handle = flow == FT_FLOW_NONE ? SPENT : new_carried_set(state);
        if (*handle != SPENT) {
            carried_at(state, *handle)->flow = flow;
        }
    }
    return *handle == SPENT ? NULL : carried_at(state, *handle);
}

static void post_collective_call(ft_rounds *state, uint32_t rank, size_t index)
{
    ft_recording *recording = state->recording;
    uint32_t collective = recording->collective_calls.items[index].collective;
    const carried_set *shared = carried_set_of_collective(state, collective);
    if (!shared) {
        return;
    }
    if (shared->flow == FT_FLOW_PREFIX) {
        uint32_t handle = new_carried_set(state);
        tell(state, rank, handle);
        ft_recording_map(recording, &state->prefix_carried_sets, index, handle);
    } else if (shared->flow != FT_FLOW_FROM_ROOT ||
               ft_form_of(recording, &recording->collectives.items[collective])->root == rank) {
        tell(state, rank, state->collective_carried_sets[collective]);
    }
}

/* The member's rank if it has yet to come, or else WENT_ON. */
static uint32_t missing_rank(const ft_rounds *state, const ft_collective_call *member)
{
    uint32_t rank = ft_lane_of(state->recording, member->post)->rank;
    size_t index = (size_t)(member - state->recording->collective_calls.items);
    return index < state->cursors[rank].collective_call ? WENT_ON : rank;
}

static uint32_t prefix_carried_set(const ft_rounds *state, uint32_t collective_call)
{
    const uint64_t *handle = ft_id_map_find(&state->prefix_carried_sets, collective_call);
    return handle ? (uint32_t)*handle : SPENT;
}

/* Each member's set takes in the one below it, so that a member need hear only one. */
static void pass_up(ft_rounds *state, uint32_t lower, uint32_t upper)
{
    if (lower != SPENT && upper != SPENT && carried_at(state, lower)->round == state->round) {
        add_to_carried(state, carried_at(state, upper), carried_at(state, lower)->ranks);
    }
}

static uint32_t hear_prefix(ft_rounds *state, uint32_t rank, const ft_collective_call *own)
{
    const ft_collective *collective = &state->recording->collectives.items[own->collective];
    carried_set *shared = carried_at(state, state->collective_carried_sets[own->collective]);
    const uint32_t *members = &state->recording->members[collective->members];
    uint64_t key = ft_pair_key(ft_form_of(state->recording, collective)->communicator, rank);
    uint64_t own_position = *ft_id_map_find(&state->recording->positions, key);
    for (; shared->came < own_position; shared->came++) {
        uint32_t absent =
            missing_rank(state, ft_member_of(state->recording, collective, shared->came));
        if (absent != WENT_ON) {
            return absent;
        }
        if (shared->came > 0) {
            pass_up(state, prefix_carried_set(state, members[shared->came - 1]),
                    prefix_carried_set(state, members[shared->came]));
        }
    }
    if (own_position > 0) {
        hear(state, rank, prefix_carried_set(state, members[own_position - 1]));
    }
    return WENT_ON;
}

static uint32_t hear_collective(ft_rounds *state, uint32_t rank, const ft_collective_call *own,
                                carried_set *shared)
{
    const ft_recording *recording = state->recording;
    const ft_collective *collective = &recording->collectives.items[own->collective];
    uint32_t absent = WENT_ON;
    if (shared->flow == FT_FLOW_PREFIX) {
        return hear_prefix(state, rank, own);
    }
    if (shared->flow == FT_FLOW_TO_ROOT && ft_form_of(recording, collective)->root != rank) {
        return WENT_ON;
    }
    if (shared->flow == FT_FLOW_FROM_ROOT) {
        const ft_collective_call *root = ft_root_of(recording, collective);
        absent = root ? missing_rank(state, root) : WENT_ON;
    } else {
        while (absent == WENT_ON && shared->came < ft_size_of(recording, collective)) {
            absent = missing_rank(state, ft_member_of(recording, collective, shared->came));
            shared->came += absent == WENT_ON;
        }
    }
    if (absent == WENT_ON && hear(state, rank, state->collective_carried_sets[own->collective]) &&
        listens_to_partners(state, rank) &&
        ft_size_of(recording, collective) < recording->rank_count) {
        hear_partner(state, rank, ft_speaker_of(recording, collective, rank));
    }
    return absent;
}

static void close_collective(ft_rounds *state, uint32_t index, ft_flow flow)
{
    const ft_recording *recording = state->recording;
    const ft_collective *collective = &recording->collectives.items[index];
    for (uint32_t position = 0;
         flow == FT_FLOW_PREFIX && position < ft_size_of(recording, collective); position++) {
        uint32_t member = recording->members[collective->members + position];
        uint32_t handle = prefix_carried_set(state, member);
        release_carried_set(state, &handle);
        ft_id_map_remove(&state->prefix_carried_sets, member);
    }
    release_carried_set(state, &state->collective_carried_sets[index]);
}

/* Damaged traces can make ranks wait for each other in a ring; such a need is ignored. */
static bool must_ask(const ft_rounds *state, uint32_t rank)
{
    return rank != WENT_ON && !state->cursors[rank].is_asked;
}

static uint32_t complete_collective_call(ft_rounds *state, uint32_t rank,
                                         const ft_collective_call *own)
{
    carried_set *shared = carried_set_of_collective(state, own->collective);
    if (shared) {
        uint32_t absent = hear_collective(state, rank, own, shared);
        if (must_ask(state, absent)) {
            return absent;
        }
        const ft_collective *collective = &state->recording->collectives.items[own->collective];
        if (++shared->left == ft_size_of(state->recording, collective)) {
            close_collective(state, own->collective, shared->flow);
        }
    }
    state->cursors[rank].completion++;
    return WENT_ON;
}

static uint32_t sender_of(const ft_recording *recording, uint32_t send)
{
    return ft_lane_of(recording, recording->sends.items[send].post)->rank;
}

static uint32_t complete_receive(ft_rounds *state, uint32_t rank, const ft_receive *receive)
{
    if (receive->link != FT_NONE) {
        uint32_t send = receive->link & ~FT_HIGH_BIT;
        if (state->send_carried_sets[send] == 0) {
            uint32_t sender = sender_of(state->recording, send);
            if (send >= state->cursors[sender].send && must_ask(state, sender)) {
                return sender;
            }
        }
        if (hear(state, rank, state->send_carried_sets[send]) && listens_to_partners(state, rank)) {
            hear_partner(state, rank, sender_of(state->recording, send));
        }
        if (!(receive->link & FT_HIGH_BIT)) {
            release_carried_set(state, &state->send_carried_sets[send]);
        }
    }
    state->cursors[rank].receive++;
    return WENT_ON;
}

typedef enum {
    POST_SEND,
    POST_COLLECTIVE,
    COMPLETE_RECEIVE,
    COMPLETE_COLLECTIVE,
    NO_MOVE
} move_kind;

typedef struct {
    move_kind kind;
    uint32_t entry;
    int64_t time_ns;
} move;

/* One thread's entries are in the order of time, which spares fetching them. */
static bool has_one_thread(const ft_rank *rank)
{
    return rank->lanes.end - rank->lanes.first == 1;
}

/* Offered in the order of the kinds, so a call posts before it completes. */
static inline void offer(const ft_recording *recording, const ft_rank *rank, move *first,
                         move_kind kind, uint32_t entry)
{
    if (entry == FT_NONE) {
        return;
    }
    int64_t time_ns = 0;
    if (!has_one_thread(rank)) {
        bool is_post = kind == POST_SEND || kind == POST_COLLECTIVE;
        time_ns = is_post ? ft_begin_of(recording, entry) : ft_end_of(recording, entry);
    }
    if (time_ns < first->time_ns || (time_ns == first->time_ns && entry < first->entry)) {
        *first = (move){kind, entry, time_ns};
    }
}

static const ft_collective_call *next_to_complete(const ft_rounds *state, size_t position)
{
    size_t index = state->by_completion ? state->by_completion[position] : position;
    return &state->recording->collective_calls.items[index];
}

static move next_move(const ft_rounds *state, uint32_t rank)
{
    const ft_recording *recording = state->recording;
    const ft_rank *own = &recording->ranks[rank];
    const rank_cursor *at = &state->cursors[rank];
    move first = {NO_MOVE, FT_NONE, INT64_MAX};
    if (at->send < own->sends.end) {
        offer(recording, own, &first, POST_SEND, recording->sends.items[at->send].post);
    }
    if (at->collective_call < own->collective_calls.end) {
        offer(recording, own, &first, POST_COLLECTIVE,
              recording->collective_calls.items[at->collective_call].post);
    }
    if (at->receive < own->receives.end) {
        offer(recording, own, &first, COMPLETE_RECEIVE,
              recording->receives.items[at->receive].done);
    }
    if (at->completion < own->collective_calls.end) {
        offer(recording, own, &first, COMPLETE_COLLECTIVE,
              next_to_complete(state, at->completion)->done);
    }
    return first;
}

static uint32_t try_move(ft_rounds *state, uint32_t rank)
{
    const ft_recording *recording = state->recording;
    rank_cursor *at = &state->cursors[rank];
    move next = next_move(state, rank);
    uint32_t outcome = WENT_ON;
    switch (next.kind) {
    case POST_SEND:
        post_send(state, rank, at->send++);
        break;
    case POST_COLLECTIVE:
        post_collective_call(state, rank, at->collective_call++);
        break;
    case COMPLETE_RECEIVE:
        outcome = complete_receive(state, rank, &recording->receives.items[at->receive]);
        break;
    case COMPLETE_COLLECTIVE:
        outcome = complete_collective_call(state, rank, next_to_complete(state, at->completion));
        break;
    default:
        return AT_END;
    }
    if (at->reached == FT_NONE || has_one_thread(&recording->ranks[rank]) ||
        ft_begin_of(recording, next.entry) >= ft_begin_of(recording, at->reached)) {
        at->reached = next.entry;
    }
    return outcome;
}

/* A team that is early for a meeting must not pull another through many rounds in one step. */
static bool holds_up(const ft_rounds *state, uint32_t needed, uint32_t rank)
{
    const ft_partnered_rank *ranks = state->partners->ranks;
    return ranks && state->cursors[needed].has_heard_all &&
           ft_partner_count(state->partners, needed) > 0 && ranks[needed].team != ranks[rank].team;
}

/* Makes one move of the rank, after those of other ranks that it needs. */
static bool go_on(ft_rounds *state, uint32_t rank)
{
    size_t depth = 0;
    for (uint32_t outcome = rank; outcome != AT_END;
         outcome = try_move(state, state->stack[depth - 1])) {
        if (outcome != WENT_ON && holds_up(state, outcome, rank)) {
            while (depth > 0) {
                state->cursors[state->stack[--depth]].is_asked = false;
            }
            state->cursors[rank].has_heard_all = state->cursors[rank].is_held = true;
            return true;
        }
        if (outcome != WENT_ON) {
            state->stack[depth++] = outcome;
            state->cursors[outcome].is_asked = true;
            continue;
        }
        state->cursors[state->stack[--depth]].is_asked = false;
        if (depth == 0) {
            return true;
        }
    }
    return false;
}

/* The ranks take turns, which keeps few sets on their way. */
bool ft_rounds_play(ft_rounds *state, uint32_t *unfinished, size_t count)
{
    enum {
        MOVES_PER_TURN =
            32 /* with thousands of ranks, the first move of a turn misses every cache */
    };
    ft_recording *recording = state->recording;
    state->round++;
    for (size_t index = 0; index < count; index++) {
        const uint32_t rank = unfinished[index];
        rank_cursor *at = &state->cursors[rank];
        ft_rank_set_clear(&state->heard[rank]);
        recording->failed |= ft_rank_set_add(&state->heard[rank], (int)rank) != 0;
        at->unheard = state->partners->ranks ? ft_partner_count(state->partners, rank) : 1;
        at->has_heard_all = at->unheard == 0;
        at->is_held = false;
    }
    while (count > 0) {
        size_t kept = 0;
        for (size_t index = 0; index < count; index++) {
            uint32_t rank = unfinished[index];
            const rank_cursor *at = &state->cursors[rank];
            for (int moves = 0; moves < MOVES_PER_TURN && !at->has_heard_all; moves++) {
                if (!go_on(state, rank) || recording->failed) {
                    return false;
                }
            }
            unfinished[kept] = rank;
            kept += !at->has_heard_all;
        }
        count = kept;
    }
    return true;
}

uint32_t ft_rounds_reached(const ft_rounds *state, uint32_t rank)
{
    const ft_recording *recording = state->recording;
    const uint32_t entry = state->cursors[rank].reached;
    return entry != FT_NONE
               ? entry
               : (uint32_t)recording->lanes.items[recording->ranks[rank].lanes.first].entries.first;
}

uint32_t ft_rounds_next(const ft_rounds *state, uint32_t rank)
{
    return next_move(state, rank).entry;
}

bool ft_rounds_is_held(const ft_rounds *state, uint32_t rank)
{
    return state->cursors[rank].is_held;
}

bool ft_rounds_follow_time(ft_rounds *state, uint32_t rank, int64_t end_ns)
{
    const ft_recording *recording = state->recording;
    for (move next = next_move(state, rank); next.kind != NO_MOVE && !state->cursors[rank].is_held;
         next = next_move(state, rank)) {
        const bool is_post = next.kind == POST_SEND || next.kind == POST_COLLECTIVE;
        if ((is_post ? ft_begin_of(recording, next.entry) : ft_end_of(recording, next.entry)) >
            end_ns) {
            break;
        }
        if (!go_on(state, rank)) {
            return false;
        }
    }
    return true;
}

/* Operations that never completed come last. */
static int compare_completions(const ft_recording *recording, uint32_t left, uint32_t right)
{
    if (left == FT_NONE || right == FT_NONE ||
        ft_end_of(recording, left) == ft_end_of(recording, right)) {
        return FT_COMPARE(left, right);
    }
    return FT_COMPARE(ft_end_of(recording, left), ft_end_of(recording, right));
}

static int compare_receives(const void *left, const void *right, void *recording)
{
    return compare_completions(recording, ((const ft_receive *)left)->done,
                               ((const ft_receive *)right)->done);
}

static int compare_collective_calls(const void *left, const void *right, void *context)
{
    const ft_recording *recording = context;
    const ft_collective_call *all = recording->collective_calls.items;
    return compare_completions(recording, all[*(const uint32_t *)left].done,
                               all[*(const uint32_t *)right].done);
}

static void order_completions(ft_rounds *state, const ft_rank *rank)
{
    ft_recording *recording = state->recording;
    ft_sort_range(recording, recording->receives.items, rank->receives, sizeof(ft_receive),
                  compare_receives);
    const ft_collective_call *all = recording->collective_calls.items;
    for (size_t index = rank->collective_calls.first + 1;
         !state->by_completion && index < rank->collective_calls.end && !recording->failed;
         index++) {
        if (compare_completions(recording, all[index - 1].done, all[index].done) > 0) {
            size_t count = recording->collective_calls.count;
            state->by_completion = ft_recording_allocate(recording, count, sizeof(uint32_t));
            for (size_t each = 0; state->by_completion && each < count; each++) {
                state->by_completion[each] = (uint32_t)each;
            }
        }
    }
    if (state->by_completion) {
        ft_sort_range(recording, state->by_completion, rank->collective_calls, sizeof(uint32_t),
                      compare_collective_calls);
    }
}

ft_rounds *ft_rounds_create(ft_recording *recording, const ft_partners *partners)
{
    ft_rounds *state = ft_recording_allocate(recording, 1, sizeof *state);
    if (!state) {
        return NULL;
    }
    const size_t ranks = recording->rank_count;
    *state = (ft_rounds){.recording = recording, .partners = partners};
    state->cursors = ft_recording_allocate(recording, ranks, sizeof *state->cursors);
    state->heard = ft_recording_allocate(recording, ranks, sizeof *state->heard);
    state->stack = ft_recording_allocate(recording, ranks, sizeof *state->stack);
    state->send_carried_sets =
        ft_recording_allocate(recording, recording->sends.count, sizeof(uint32_t));
    state->collective_carried_sets =
        ft_recording_allocate(recording, recording->collectives.count, sizeof(uint32_t));
    for (size_t rank = 0; rank < ranks && !recording->failed; rank++) {
        const ft_rank *own = &recording->ranks[rank];
        order_completions(state, own);
        state->cursors[rank] = (rank_cursor){.send = own->sends.first,
                                             .collective_call = own->collective_calls.first,
                                             .receive = own->receives.first,
                                             .completion = own->collective_calls.first,
                                             .reached = FT_NONE};
    }
    return state;
}

void ft_rounds_destroy(ft_rounds *state)
{
    if (!state) {
        return;
    }
    for (size_t rank = 0; state->heard && rank < state->recording->rank_count; rank++) {
        ft_rank_set_clear(&state->heard[rank]);
    }
    for (size_t index = 0; index < state->carried_sets.count; index++) {
        ft_rank_set_clear(&state->carried_sets.items[index].ranks);
    }
    ft_spill_release(state->cursors);
    ft_spill_release(state->heard);
    ft_spill_release(state->stack);
    ft_spill_release(state->send_carried_sets);
    ft_spill_release(state->collective_carried_sets);
    ft_spill_release(state->by_completion);
    ft_spill_free(&state->carried_sets);
    ft_spill_free(&state->spare_carried_sets);
    ft_id_map_free(&state->prefix_carried_sets);
    ft_spill_release(state);
}
