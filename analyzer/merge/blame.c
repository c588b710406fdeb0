/* Charges each wait to the rank and the group of fragments that caused it.
 *
 * The code just before a late call is often not at fault: it may be a few microseconds between two
 * calls, or work that both ranks did. So the two threads are compared from the time when they were
 * last in step, and the wait is shared among the groups that the late one spent extra time in. If
 * most of that extra time was itself waiting, the wait goes on to whatever caused that one. */
#include "analyzer/merge/waits.h"

#include <string.h>

/* These bound the work for one wait. Past them, the latest entries stand for the whole. */
enum {
    OWN_ENTRIES = 64,
    LATE_ENTRIES = 256
};

enum {
    SLICE_ENTRIES = 1 << 21
};

#define BEING_BLAMED (FT_NONE - 1)

typedef struct {
    int64_t extra_ns;
    uint32_t entry; /* ends one of the late thread's computations in this group, or is FT_NONE */
} excess;

/* What the rows so far have given a group less than its share. */
typedef struct {
    uint32_t rank;
    uint32_t group;
    ft_wait_kind kind;
    double owed_ns;
} debt;

typedef struct {
    ft_recording *recording;
    excess *by_group;
    const ft_tally *tally;
    ft_path_excesses *excesses;
    uint64_t *sampled; /* a bit for each entry; NULL without samples */
    uint32_t late;     /* the entry that the wait is put down to */
    int64_t until_ns;  /* the late thread's time after this does not count */
    uint32_t late_rank;
    double weight; /* of the wait's stretch */
    FT_KEYED(debt) debts;
    uint32_t groups[LATE_ENTRIES]; /* those whose entry is set */
    size_t group_count;
    int64_t extra_wait_ns;
    int64_t extra_call_ns;
    int64_t unexplained_ns; /* of the wait, by the late thread's own waits so far */
    int64_t longest_wait_ns;
    uint32_t longest_wait;
    FT_ARRAY(uint32_t) chain; /* waits that each pass their blame on to the next */
} comparison;

static bool waited_long_for(const ft_recording *recording, size_t entry, const ft_lane *lane,
                            int64_t long_ns)
{
    uint32_t cause = ft_cause_of(recording, entry);
    return ft_has_cause(recording, entry) && cause >= lane->entries.first &&
           cause < lane->entries.end && ft_wait_of(recording, entry) > long_ns;
}

static int64_t time_after(const comparison *state, int64_t since_ns, int64_t begin_ns,
                          int64_t end_ns)
{
    return FT_MAX(FT_MIN(end_ns, state->until_ns) - FT_MAX(begin_ns, since_ns), 0);
}

/* A thread that receives from one rank after another waits for the last of them, as it would in
 * MPI_Waitall, whichever it happens to ask first. */
static uint32_t last_to_send(const ft_recording *recording, const ft_lane *lane, size_t entry)
{
    uint32_t last = ft_cause_of(recording, entry);
    const ft_lane *first = ft_lane_of(recording, last);
    const int64_t released_ns = ft_begin_of(recording, last);
    int64_t spare_ns = ft_wait_of(recording, entry) / 16;
    if (ft_wait_kind_of(recording, entry) != FT_WAIT_LATE_SENDER) {
        return last;
    }
    for (size_t next = entry + 1; next < FT_MIN(lane->entries.end, entry + LATE_ENTRIES); next++) {
        const ft_call_kind kind = ft_kind_of(recording, next);
        spare_ns -= ft_useful_before(recording, lane, next);
        if (spare_ns < 0 ||
            (kind != FT_KIND_RECEIVE && kind != FT_KIND_PROBE && kind != FT_KIND_WAIT)) {
            break;
        }
        if (ft_wait_kind_of(recording, next) == FT_WAIT_LATE_SENDER &&
            ft_wait_of(recording, next) > 0) {
            const uint32_t sender = ft_cause_of(recording, next);
            /* One that was still in MPI may have been waiting for the first. */
            if (ft_lane_of(recording, sender) == first ||
                sender == ft_lane_of(recording, sender)->entries.first ||
                ft_end_of(recording, sender - 1) > released_ns) {
                break;
            }
            last = sender;
        }
    }
    return last;
}

/* The end of the waiter's previous collective, comparable wait, or wait for the same thread. */
static int64_t last_in_step_ns(const ft_recording *recording, const ft_lane *lane, size_t entry)
{
    int64_t comparable_ns = ft_wait_of(recording, entry) / 2;
    const ft_lane *late = ft_lane_of(recording, ft_cause_of(recording, entry));
    size_t first = entry - FT_MIN(entry - lane->entries.first, OWN_ENTRIES);
    for (size_t earlier = entry; earlier-- > first;) {
        bool is_same_wait = recording->causes[earlier] == recording->causes[entry];
        if (ft_kind_of(recording, earlier) == FT_KIND_ALL_TO_ALL ||
            ft_shape_of(recording, earlier)->role == FT_ROLE_WAIT_END ||
            (!is_same_wait && (ft_wait_of(recording, earlier) > comparable_ns ||
                               waited_long_for(recording, earlier, late, comparable_ns / 32)))) {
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
    int64_t wait_ns = time_after(state, since_ns, begin_ns, released_ns);
    state->extra_wait_ns += sign * wait_ns;
    state->extra_call_ns +=
        sign * time_after(state, since_ns, released_ns, ft_end_of(recording, entry));
    /* The late thread's last waits made it late; both threads had time for its earlier ones. */
    wait_ns = FT_MIN(wait_ns, state->unexplained_ns);
    state->unexplained_ns -= wait_ns;
    if (sign > 0 && wait_ns > state->longest_wait_ns && ft_has_cause(recording, entry)) {
        state->longest_wait_ns = wait_ns;
        state->longest_wait = (uint32_t)entry;
    }
}

static int compare_sample_to_entry(const void *sample, const void *entry)
{
    return ((const ft_sample *)sample)->entry < *(const size_t *)entry ? -1 : 1;
}

static void count_samples(comparison *state, size_t entry, int64_t since_ns, int sign)
{
    ft_recording *recording = state->recording;
    const ft_sample *samples = recording->samples.items;
    for (size_t index = ft_count_up_to(&entry, samples, recording->samples.count, sizeof *samples,
                                       compare_sample_to_entry);
         index < recording->samples.count && samples[index].entry == entry; index++) {
        if (samples[index].time_ns >= since_ns && samples[index].time_ns <= state->until_ns) {
            ft_add_excess(recording, state->excesses, state->late_rank, &samples[index],
                          sign * state->weight);
        }
    }
}

static void count_computation(comparison *state, size_t entry, int64_t since_ns, int sign)
{
    const ft_recording *recording = state->recording;
    uint32_t group = ft_shape_of(recording, entry)->group;
    if (group == FT_NONE) {
        return;
    }
    if (state->sampled && state->sampled[entry / 64] >> entry % 64 & 1) {
        count_samples(state, entry, since_ns, sign);
    }
    excess *found = &state->by_group[group];
    if (found->entry == FT_NONE && sign > 0) {
        *found = (excess){0, (uint32_t)entry};
        state->groups[state->group_count++] = group;
    }
    if (found->entry != FT_NONE) {
        found->extra_ns += sign * time_after(state, since_ns, ft_end_of(recording, entry - 1),
                                             ft_begin_of(recording, entry));
    }
}

static void compare_threads(comparison *state, const ft_lane *lane, size_t entry)
{
    const ft_recording *recording = state->recording;
    int64_t since_ns = last_in_step_ns(recording, lane, entry);
    int64_t long_ns = ft_wait_of(recording, entry) / 16;
    size_t late = state->late;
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
    if (late < state->late && waited_long_for(recording, late, lane, long_ns)) {
        since_ns = FT_MAX(since_ns, ft_end_of(recording, late));
    }
    for (size_t own = entry; own > lane->entries.first && ft_begin_of(recording, own) > since_ns;
         own--) {
        count_computation(state, own, since_ns, -1);
        count_pause(state, own - 1, since_ns, -1);
    }
}

/* Gives the entry of the group that is owed the most. */
static uint32_t share_out(comparison *state, size_t entry, int64_t all_ns)
{
    ft_recording *recording = state->recording;
    const double wait_ns = (double)ft_wait_of(recording, entry) * state->weight;
    const ft_wait_kind kind = ft_wait_kind_of(recording, entry);
    size_t most = SIZE_MAX;
    uint32_t blame = FT_NONE;
    for (size_t index = 0; index < state->group_count; index++) {
        const uint32_t group = state->groups[index];
        const excess *candidate = &state->by_group[group];
        if (candidate->extra_ns <= 0 || candidate->extra_ns == all_ns) {
            blame = candidate->extra_ns > 0 ? candidate->entry : blame;
            continue;
        }
        debt *own =
            ft_keyed_at(&state->debts, ft_pair_key(state->late_rank * FT_WAIT_KINDS + kind, group),
                        (debt){state->late_rank, group, kind, 0});
        if (!own) {
            recording->failed = true;
            return candidate->entry;
        }
        own->owed_ns += wait_ns * (double)candidate->extra_ns / (double)all_ns;
        if (most == SIZE_MAX || own->owed_ns > state->debts.items[most].owed_ns) {
            most = (size_t)(own - state->debts.items);
            blame = candidate->entry;
        }
    }
    if (most != SIZE_MAX) {
        state->debts.items[most].owed_ns -= wait_ns;
    }
    return blame;
}

static void compare_for(comparison *state, size_t entry, double weight)
{
    const ft_recording *recording = state->recording;
    for (size_t index = 0; index < state->group_count; index++) {
        state->by_group[state->groups[index]].entry = FT_NONE;
    }
    state->group_count = 0;
    state->extra_wait_ns = state->extra_call_ns = state->longest_wait_ns = 0;
    state->longest_wait = FT_NONE;
    state->unexplained_ns = ft_wait_of(recording, entry);
    state->late = last_to_send(recording, ft_lane_of(recording, entry), entry);
    state->until_ns = ft_begin_of(recording, ft_cause_of(recording, entry));
    state->late_rank = ft_lane_of(recording, state->late)->rank;
    state->weight = weight;
    compare_threads(state, ft_lane_of(recording, entry), entry);
}

/* Gives the blame, or sets `*next` to the wait that it is passed on to. */
static uint32_t judge(comparison *state, size_t entry, uint32_t *next)
{
    const ft_recording *recording = state->recording;
    compare_for(state, entry, ft_cause_weight(state->tally, ft_begin_of(recording, entry)));
    int64_t all_ns = 0;
    for (size_t index = 0; index < state->group_count; index++) {
        all_ns += FT_MAX(state->by_group[state->groups[index]].extra_ns, 0);
    }
    const int64_t call_ns = FT_MAX(state->extra_call_ns, 0);
    *next = state->extra_wait_ns > FT_MAX(all_ns, call_ns) ? state->longest_wait : FT_NONE;
    uint32_t blame = all_ns > call_ns && *next == FT_NONE ? share_out(state, entry, all_ns)
                                                          : FT_HIGH_BIT | state->late;
    /* The functions behind that wait answer for this one too. */
    if (*next != FT_NONE && state->sampled && ft_wait_kind_of(recording, *next) != FT_WAIT_IDLE) {
        const double share =
            (double)ft_wait_of(recording, entry) / (double)ft_wait_of(recording, *next);
        compare_for(state, *next, state->weight * fmin(share, 1));
    }
    return blame;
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

static uint64_t *mark_sampled(ft_recording *recording)
{
    uint64_t *bits =
        recording->samples.count > 0
            ? ft_recording_allocate(recording, recording->entries.count / 64, sizeof *bits)
            : NULL;
    for (size_t index = 0; bits && index < recording->samples.count; index++) {
        const uint32_t entry = recording->samples.items[index].entry;
        bits[entry / 64] |= UINT64_C(1) << entry % 64;
    }
    return bits;
}

/* A wait leads to other ranks' entries of the same time. Taking all lanes through one slice of the
 * run after another keeps those in memory. */
static void blame_in_slices(comparison *state)
{
    const ft_recording *recording = state->recording;
    const size_t slices = recording->entries.count / SLICE_ENTRIES + 1;
    for (size_t slice = 0; slice < slices && !recording->failed; slice++) {
        for (size_t lane = 0; lane < recording->lanes.count; lane++) {
            if (recording->lanes.items[lane].only_listens) {
                continue; /* its waiting holds nobody up */
            }
            const ft_range all = recording->lanes.items[lane].entries;
            const size_t end = all.first + (all.end - all.first) * (slice + 1) / slices;
            for (size_t entry = all.first + (all.end - all.first) * slice / slices;
                 entry < end && !recording->failed; entry++) {
                if (ft_has_cause(recording, entry) && ft_wait_of(recording, entry) > 0) {
                    blame_wait(state, entry);
                }
            }
        }
    }
}

void ft_blame_waits(ft_recording *recording, ft_tally *tally, ft_path_excesses *excesses)
{
    size_t count = recording->entries.count;
    comparison state = {.recording = recording,
                        .tally = tally,
                        .excesses = excesses,
                        .sampled = mark_sampled(recording)};
    recording->blames = ft_recording_allocate(recording, count, sizeof *recording->blames);
    state.by_group = ft_recording_allocate(recording, recording->groups.count, sizeof(excess));
    if (!recording->failed) {
        memset(recording->blames, 0xff, count * sizeof *recording->blames);
        for (size_t group = 0; group < recording->groups.count; group++) {
            state.by_group[group].entry = FT_NONE;
        }
        ft_blame_idleness(recording);
    }
    blame_in_slices(&state);
    for (const debt *each = state.debts.items; each < state.debts.items + state.debts.count;
         each++) {
        ft_tally_cause(tally, each->rank, each->group, each->kind,
                       (uint64_t)llround(each->owed_ns));
    }
    ft_keyed_free(&state.debts);
    ft_spill_release(state.sampled);
    ft_spill_release(state.by_group);
    ft_spill_free(&state.chain);
}
