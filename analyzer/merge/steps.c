/* A step ends where every rank's progress has come to depend on every other's: after one of the
 * rounds of rounds.h.
 *
 * Where ranks seldom all meet, that would take many iterations and hide an imbalance that moves. So
 * there a rank need only hear from each of its partners. Teams of ranks that have no partners in
 * common go through such rounds side by side, and a step lasts as long as the slowest team's. */
#include "analyzer/merge/rounds.h"

/* When its last member came to the end of its latest round, and of the one before. */
typedef struct {
    int64_t end_ns;
    int64_t start_ns;
    bool is_held;
} team_clock;

typedef struct {
    ft_recording *recording;
    ft_partners partners;
    ft_rounds *rounds;
    team_clock *teams;
    size_t *next_gaps;    /* of each rank */
    uint32_t *unfinished; /* the ranks of a round */
    int64_t lumped_ns;    /* in steps that hold several rounds of a team */
} stepper;

static int64_t reached_ns(const stepper *state, uint32_t rank)
{
    return ft_begin_of(state->recording, ft_rounds_reached(state->rounds, rank));
}

/* Gives when the latest team's round ended. A rank without partners cannot split its computation
 * either. */
static int64_t time_teams(stepper *state)
{
    int64_t latest_ns = 0;
    for (uint32_t rank = 0; rank < state->recording->rank_count; rank++) {
        team_clock *team = &state->teams[state->partners.ranks[rank].team];
        if (state->partners.ranks[rank].team == rank) {
            *team = (team_clock){.start_ns = team->end_ns};
        }
        const uint32_t next = ft_partner_count(&state->partners, rank) == 0
                                  ? ft_rounds_next(state->rounds, rank)
                                  : FT_NONE;
        team->end_ns = FT_MAX(team->end_ns, next == FT_NONE ? reached_ns(state, rank)
                                                            : ft_begin_of(state->recording, next));
        team->is_held |=
            ft_rounds_is_held(state->rounds, rank) || ft_partner_count(&state->partners, rank) == 0;
        latest_ns = FT_MAX(latest_ns, team->end_ns);
    }
    return latest_ns;
}

/* The middle of the latest gap that a rank has crossed since the last call, or 0. */
static int64_t crossed_gap_ns(stepper *state)
{
    const ft_recording *recording = state->recording;
    int64_t latest_ns = 0;
    for (uint32_t rank = 0; recording->gaps.count > 0 && rank < recording->rank_count; rank++) {
        for (size_t *next = &state->next_gaps[rank]; *next < recording->ranks[rank].gaps.end;
             ++*next) {
            const ft_gap *gap = &recording->gaps.items[*next];
            const int64_t middle_ns = gap->begin_ns / 2 + gap->end_ns / 2;
            if (middle_ns > reached_ns(state, rank)) {
                break;
            }
            latest_ns = FT_MAX(latest_ns, middle_ns);
        }
    }
    return latest_ns;
}

/* Gives further rounds to the teams that are over half of one behind, and to the ranks that have
 * yet to cross a gap that another has. */
static bool catch_up(stepper *state, int64_t end_ns)
{
    int64_t gap_ns = 0;
    int64_t lumped_ns = 0;
    for (;; time_teams(state)) {
        const int64_t crossed_ns = crossed_gap_ns(state);
        gap_ns = FT_MAX(gap_ns, crossed_ns);
        size_t count = 0;
        for (uint32_t rank = 0; rank < state->recording->rank_count; rank++) {
            const team_clock *team = &state->teams[state->partners.ranks[rank].team];
            const bool is_behind =
                team->end_ns + (team->end_ns - team->start_ns) / 2 < end_ns && !team->is_held;
            lumped_ns =
                is_behind && gap_ns == 0 ? FT_MAX(lumped_ns, end_ns - team->end_ns) : lumped_ns;
            state->unfinished[count] = rank;
            count +=
                is_behind || (gap_ns > 0 && !team->is_held && reached_ns(state, rank) < gap_ns);
        }
        if (count == 0 || !ft_rounds_play(state->rounds, state->unfinished, count)) {
            state->lumped_ns += lumped_ns;
            return count == 0;
        }
    }
}

/* False at the end of the run. */
static bool replay_step(stepper *state)
{
    ft_recording *recording = state->recording;
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        state->unfinished[rank] = rank;
    }
    bool goes_on = ft_rounds_play(state->rounds, state->unfinished, recording->rank_count);
    if (goes_on && state->partners.ranks) {
        const int64_t end_ns = time_teams(state);
        goes_on = catch_up(state, end_ns);
        for (uint32_t rank = 0; goes_on && rank < recording->rank_count; rank++) {
            goes_on = ft_partner_count(&state->partners, rank) > 0 ||
                      ft_rounds_follow_time(state->rounds, rank, end_ns);
        }
    }
    for (uint32_t rank = 0; goes_on && rank < recording->rank_count; rank++) {
        recording->failed |= ft_cuts_add(&recording->ranks[rank].step_ends,
                                         ft_rounds_reached(state->rounds, rank)) != 0;
    }
    return goes_on;
}

/* In a large run, this keeps the steps' ends in a file too. */
static void lend_step_bytes(ft_recording *recording)
{
    const size_t spare = 16; /* for a rank on which every call ends a step */
    recording->step_bytes = ft_recording_allocate(
        recording, recording->entries.count + spare * recording->rank_count, 1);
    for (uint32_t index = 0; recording->step_bytes && index < recording->rank_count; index++) {
        ft_rank *rank = &recording->ranks[index];
        const size_t first = recording->lanes.items[rank->lanes.first].entries.first;
        const size_t end = recording->lanes.items[rank->lanes.end - 1].entries.end;
        rank->step_ends =
            (ft_cuts){.bytes = {.items = recording->step_bytes + first + spare * index,
                                .capacity = end - first + spare},
                      .is_borrowed = true};
    }
}

void ft_find_steps(ft_recording *recording)
{
    size_t ranks = recording->rank_count;
    for (size_t rank = 0; rank < ranks; rank++) {
        if (!ft_is_traced(&recording->ranks[rank])) {
            return; /* nobody can have heard from it */
        }
    }
    lend_step_bytes(recording);
    stepper state = {.recording = recording, .partners = ft_find_partners(recording)};
    state.rounds = ft_rounds_create(recording, &state.partners);
    state.teams = ft_recording_allocate(recording, ranks, sizeof *state.teams);
    state.next_gaps = ft_recording_allocate(recording, ranks, sizeof *state.next_gaps);
    state.unfinished = ft_recording_allocate(recording, ranks, sizeof *state.unfinished);
    for (size_t rank = 0; rank < ranks && !recording->failed; rank++) {
        state.next_gaps[rank] = recording->ranks[rank].gaps.first;
    }
    while (!recording->failed && replay_step(&state)) {
    }
    if (state.lumped_ns > recording->elapsed_ns / 4) {
        ft_recording_note(recording,
                          "Some sets of ranks seldom hear from each other, and go at different "
                          "paces. A step holds several iterations of the quicker ones, so an "
                          "imbalance that moves within those may be hidden.");
    }
    ft_rounds_destroy(state.rounds);
    ft_partners_free(&state.partners);
    ft_spill_release(state.teams);
    ft_spill_release(state.next_gaps);
    ft_spill_release(state.unfinished);
}
