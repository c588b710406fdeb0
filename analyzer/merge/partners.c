#include "analyzer/merge/partners.h"

#include "analyzer/merge/links.h"

enum {
    MOST_SURVEYED = 1024, /* of a rank's receives and of its collectives, from the middle */
    LEAST_HEARINGS = 4,   /* of its most frequent partner */
    MOST_RARITY = 8,      /* of another, against that one */
    LEAST_EXCHANGES = 8   /* on the mean rank, for the run to count as a loop */
};

/* Where all ranks meet nearly as often as partners do, the meetings end the steps. */
static const double LEAST_EXCHANGES_PER_MEETING = 1.5;

typedef struct {
    uint32_t rank;
    uint32_t seen;
    double count; /* over the whole run */
} hearings;

typedef struct {
    ft_recording *recording;
    FT_KEYED(hearings) speakers; /* of one rank */
    double exchanges;            /* these two over all ranks */
    double meetings;
} survey;

uint32_t ft_speaker_of(const ft_recording *recording, const ft_collective *collective,
                       uint32_t rank)
{
    const ft_collective_form *form = ft_form_of(recording, collective);
    if (collective->members == FT_NONE || form->flow == FT_FLOW_NONE ||
        form->flow == FT_FLOW_PREFIX || ft_size_of(recording, collective) < 2 ||
        (form->flow == FT_FLOW_TO_ROOT && form->root != rank)) {
        return FT_NONE;
    }
    if (form->flow == FT_FLOW_FROM_ROOT) {
        return form->root == rank ? FT_NONE : form->root;
    }
    const uint32_t first =
        ft_lane_of(recording, ft_member_of(recording, collective, 0)->post)->rank;
    return first != rank
               ? first
               : ft_lane_of(recording, ft_member_of(recording, collective, 1)->post)->rank;
}

/* Gives how many of the range each one of its middle stands for. */
static double take_middle(ft_range *range)
{
    const size_t count = range->end - range->first;
    const size_t taken = FT_MIN(count, (size_t)MOST_SURVEYED);
    range->first += (count - taken) / 2;
    range->end = range->first + taken;
    return (double)count / (double)FT_MAX(taken, 1);
}

static void count_hearing(survey *state, uint32_t speaker, double weight)
{
    hearings *own = ft_keyed_at(&state->speakers, speaker, (hearings){speaker, 0, 0});
    state->recording->failed |= !own;
    if (own) {
        own->seen++;
        own->count += weight;
    }
}

static void survey_rank(survey *state, uint32_t rank)
{
    const ft_recording *recording = state->recording;
    state->speakers.count = 0;
    ft_id_map_clear(&state->speakers.by_key);
    ft_range range = recording->ranks[rank].receives;
    double weight = take_middle(&range);
    for (size_t index = range.first; index < range.end; index++) {
        const uint32_t send = recording->receives.items[index].link;
        const uint32_t sender =
            send & FT_HIGH_BIT ? rank
                               : ft_lane_of(recording, recording->sends.items[send].post)->rank;
        if (sender != rank) {
            count_hearing(state, sender, weight);
        }
    }
    range = recording->ranks[rank].collective_calls;
    weight = take_middle(&range);
    for (size_t index = range.first; index < range.end; index++) {
        const ft_collective *collective =
            &recording->collectives.items[recording->collective_calls.items[index].collective];
        const uint32_t speaker = ft_speaker_of(recording, collective, rank);
        if (speaker != FT_NONE && ft_size_of(recording, collective) < recording->rank_count) {
            count_hearing(state, speaker, weight);
        } else if (speaker != FT_NONE && ft_form_of(recording, collective)->root == FT_NONE) {
            state->meetings += weight;
        }
    }
}

static int compare_partners(const void *left, const void *right)
{
    return FT_COMPARE(((const ft_partner *)left)->rank, ((const ft_partner *)right)->rank);
}

static void add_partners(survey *state, ft_partners *partners, uint32_t rank)
{
    survey_rank(state, rank);
    hearings most = {0};
    for (size_t index = 0; index < state->speakers.count; index++) {
        most =
            state->speakers.items[index].count > most.count ? state->speakers.items[index] : most;
    }
    const size_t first = partners->all.count;
    for (size_t index = 0; index < state->speakers.count && most.seen >= LEAST_HEARINGS; index++) {
        if (MOST_RARITY * state->speakers.items[index].count >= most.count) {
            ft_recording_push(state->recording, &partners->all,
                              (ft_partner){state->speakers.items[index].rank, 0});
        }
    }
    if (partners->all.count > first) {
        ft_sort(partners->all.items + first, partners->all.count - first, sizeof(ft_partner),
                compare_partners);
        state->exchanges += most.count;
    }
    partners->ranks[rank] = (ft_partnered_rank){{first, partners->all.count}, rank};
}

/* A rank that hears from nobody can run ahead, as can all those down a pipeline from it. Gives
 * whether any partner was dropped. */
static bool drop_free_runners(ft_partners *partners, uint32_t ranks)
{
    bool has_dropped = false;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        ft_range *own = &partners->ranks[rank].partners;
        size_t end = own->first;
        for (size_t index = own->first; index < own->end; index++) {
            const ft_range other = partners->ranks[partners->all.items[index].rank].partners;
            partners->all.items[end] = partners->all.items[index];
            end += other.end > other.first;
        }
        has_dropped |= end < own->end;
        own->end = end;
    }
    return has_dropped;
}

static uint32_t team_of(ft_partnered_rank *ranks, uint32_t rank)
{
    while (ranks[rank].team != rank) {
        rank = ranks[rank].team = ranks[ranks[rank].team].team;
    }
    return rank;
}

/* Gives the number of partners, over all ranks. */
static size_t form_teams(ft_partners *partners, uint32_t ranks)
{
    size_t count = 0;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const ft_range own = partners->ranks[rank].partners;
        for (size_t index = own.first; index < own.end; index++, count++) {
            const uint32_t left = team_of(partners->ranks, rank);
            const uint32_t right = team_of(partners->ranks, partners->all.items[index].rank);
            partners->ranks[FT_MAX(left, right)].team = FT_MIN(left, right);
        }
    }
    for (uint32_t rank = 0; rank < ranks; rank++) {
        partners->ranks[rank].team = team_of(partners->ranks, rank);
    }
    return count;
}

ft_partners ft_find_partners(ft_recording *recording)
{
    const uint32_t ranks = recording->rank_count;
    ft_partners partners = {0};
    if (ranks <= 2 || !ft_has_plain_calls(recording)) {
        return partners;
    }
    partners.ranks = ft_recording_allocate(recording, ranks, sizeof *partners.ranks);
    survey state = {.recording = recording};
    for (uint32_t rank = 0; rank < ranks && !recording->failed; rank++) {
        add_partners(&state, &partners, rank);
    }
    ft_keyed_free(&state.speakers);
    while (!recording->failed && partners.all.count > 0 && drop_free_runners(&partners, ranks)) {
    }
    const size_t count =
        recording->failed || partners.all.count == 0 ? 0 : form_teams(&partners, ranks);
    if (count == 0 || count == (size_t)ranks * (ranks - 1) ||
        state.exchanges < LEAST_EXCHANGES * (double)ranks ||
        state.exchanges < LEAST_EXCHANGES_PER_MEETING * state.meetings) {
        ft_partners_free(&partners);
    }
    return partners;
}

void ft_partners_free(ft_partners *partners)
{
    ft_spill_free(&partners->all);
    ft_spill_release(partners->ranks);
    partners->ranks = NULL;
}

ft_partner *ft_partner_of(const ft_partners *partners, uint32_t rank, uint32_t other)
{
    const ft_range own = partners->ranks[rank].partners;
    return bsearch(&(ft_partner){other, 0}, partners->all.items + own.first, own.end - own.first,
                   sizeof(ft_partner), compare_partners);
}
