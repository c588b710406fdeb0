/* Charges each wait to the rank and the group of fragments that caused it.
 *
 * The code just before a late call is often not at fault: it may be a few microseconds between two
 * calls, or work that both ranks did. So the two threads are compared from the time when they were
 * last in step, and the wait goes to the group that the late one spent the most extra time in. If
 * that extra time was itself waiting, the wait goes on to whatever caused that one. */
#include "analyzer/merge/waits.h"

#include <string.h>

/* These bound the work for one wait. Past them, the latest entries stand for the whole. */
enum {
    OWN_ENTRIES = 64,
    LATE_ENTRIES = 256
};

#define BEING_BLAMED (FT_NONE - 1)

typedef struct {
    int64_t extra_ns;
    uint32_t entry; /* ends one of the late thread's computations in this group, or is FT_NONE */
} excess;

typedef struct {
    ft_recording *recording;
    excess *by_group;
    uint32_t groups[LATE_ENTRIES]; /* those whose entry is set */
    size_t group_count;
    int64_t extra_wait_ns;
    int64_t extra_call_ns;
    int64_t longest_wait_ns;
    uint32_t longest_wait;
    FT_ARRAY(uint32_t) chain; /* waits that each pass their blame on to the next */
} comparison;

static int64_t time_after(int64_t since_ns, int64_t begin_ns, int64_t end_ns)
{
    return FT_MAX(end_ns - FT_MAX(begin_ns, since_ns), 0);
}

/* The end of the waiter's previous collective or comparable wait. */
static int64_t last_in_step_ns(const ft_recording *recording, const ft_lane *lane, size_t entry)
{
    int64_t comparable_ns = ft_wait_of(recording, entry) / 2;
    size_t first = entry - FT_MIN(entry - lane->entries.first, OWN_ENTRIES);
    for (size_t earlier = entry; earlier-- > first;) {
        bool is_same_wait = recording->causes[earlier] == recording->causes[entry];
        if (ft_kind_of(recording, earlier) == FT_KIND_ALL_TO_ALL ||
            ft_shape_of(recording, earlier)->role == FT_ROLE_WAIT_END ||
            (!is_same_wait && ft_wait_of(recording, earlier) > comparable_ns)) {
            return ft_end_of(recording, earlier);
        }
    }
    return ft_end_of(recording, first);
}

static void count_pause(comparison *state, size_t entry, int64_t since_ns, int sign)
{
    const ft_recording *recording = state->recording;
    int64_t begin_ns = ft_begin_of(recording, entry);
    int64_t released_ns = begin_ns + ft_wait_of(recording, entry);
    int64_t wait_ns = time_after(since_ns, begin_ns, released_ns);
    state->extra_wait_ns += sign * wait_ns;
    state->extra_call_ns += sign * time_after(since_ns, released_ns, ft_end_of(recording, entry));
    if (sign > 0 && wait_ns > state->longest_wait_ns && ft_has_cause(recording, entry)) {
        state->longest_wait_ns = wait_ns;
        state->longest_wait = (uint32_t)entry;
    }
}

static void count_computation(comparison *state, size_t entry, int64_t since_ns, int sign)
{
    const ft_recording *recording = state->recording;
    uint32_t group = ft_shape_of(recording, entry)->group;
    if (group == FT_NONE) {
        return;
    }
    excess *found = &state->by_group[group];
    if (found->entry == FT_NONE && sign > 0) {
        *found = (excess){0, (uint32_t)entry};
        state->groups[state->group_count++] = group;
    }
    if (found->entry != FT_NONE) {
        found->extra_ns += sign * time_after(since_ns, ft_end_of(recording, entry - 1),
                                             ft_begin_of(recording, entry));
    }
}

static bool waited_long_for(const ft_recording *recording, size_t entry, const ft_lane *lane,
                            int64_t long_ns)
{
    uint32_t cause = ft_cause_of(recording, entry);
    return ft_has_cause(recording, entry) && cause >= lane->entries.first &&
           cause < lane->entries.end && ft_wait_of(recording, entry) > long_ns;
}

static void compare_threads(comparison *state, const ft_lane *lane, size_t entry)
{
    const ft_recording *recording = state->recording;
    int64_t since_ns = last_in_step_ns(recording, lane, entry);
    int64_t long_ns = ft_wait_of(recording, entry) / 16;
    size_t late = ft_cause_of(recording, entry);
    size_t first = late - FT_MIN(late - ft_lane_of(recording, late)->entries.first, LATE_ENTRIES);
    for (; late > first && ft_begin_of(recording, late) > since_ns; late--) {
        count_computation(state, late, since_ns, 1);
        if (waited_long_for(recording, late - 1, lane, long_ns)) {
            late--;
            break;
        }
        count_pause(state, late - 1, since_ns, 1);
    }
    since_ns = FT_MAX(since_ns, ft_begin_of(recording, late));
    if (late < ft_cause_of(recording, entry) && waited_long_for(recording, late, lane, long_ns)) {
        since_ns = FT_MAX(since_ns, ft_end_of(recording, late));
    }
    for (size_t own = entry; own > lane->entries.first && ft_begin_of(recording, own) > since_ns;
         own--) {
        count_computation(state, own, since_ns, -1);
        count_pause(state, own - 1, since_ns, -1);
    }
}

/* Gives the blame, or sets `*next` to the wait that it is passed on to. */
static uint32_t judge(comparison *state, size_t entry, uint32_t *next)
{
    const ft_recording *recording = state->recording;
    state->group_count = 0;
    state->extra_wait_ns = state->extra_call_ns = state->longest_wait_ns = 0;
    state->longest_wait = FT_NONE;
    compare_threads(state, ft_lane_of(recording, entry), entry);
    excess most = {FT_MAX(state->extra_call_ns, 0), FT_HIGH_BIT | ft_cause_of(recording, entry)};
    for (size_t index = 0; index < state->group_count; index++) {
        excess *candidate = &state->by_group[state->groups[index]];
        if (candidate->extra_ns > most.extra_ns) {
            most = *candidate;
        }
        candidate->entry = FT_NONE;
    }
    *next = state->extra_wait_ns > most.extra_ns ? state->longest_wait : FT_NONE;
    return most.entry;
}

static void blame_wait(comparison *state, size_t entry)
{
    ft_recording *recording = state->recording;
    uint32_t blame = FT_NONE;
    uint32_t next = (uint32_t)entry;
    state->chain.count = 0;
    while (next != FT_NONE && recording->blames[next] == FT_NONE &&
           ft_wait_kind_of(recording, next) != FT_WAIT_IDLE) {
        recording->blames[next] = BEING_BLAMED;
        ft_recording_push(recording, &state->chain, next);
        blame = judge(state, next, &next);
    }
    if (next != FT_NONE && recording->blames[next] < BEING_BLAMED) {
        blame = recording->blames[next];
    }
    for (size_t link = 0; link < state->chain.count; link++) {
        recording->blames[state->chain.items[link]] = blame;
    }
}

void ft_blame_waits(ft_recording *recording)
{
    size_t count = recording->entries.count;
    comparison state = {.recording = recording};
    recording->blames = ft_recording_allocate(recording, count, sizeof *recording->blames);
    state.by_group = ft_recording_allocate(recording, recording->groups.count, sizeof(excess));
    if (!recording->failed) {
        memset(recording->blames, 0xff, count * sizeof *recording->blames);
        for (size_t group = 0; group < recording->groups.count; group++) {
            state.by_group[group].entry = FT_NONE;
        }
        ft_blame_idleness(recording);
    }
    for (size_t entry = 0; entry < count && !recording->failed; entry++) {
        if (ft_has_cause(recording, entry) && ft_wait_of(recording, entry) > 0) {
            blame_wait(&state, entry);
        }
    }
    free(state.by_group);
    ft_array_free(&state.chain);
}
