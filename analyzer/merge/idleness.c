/* The runtime's workers idle until a phase's last fragment has run. That time is charged to the
 * phase's most loaded rank, and to the group of which it had the most above the mean. */
#include "analyzer/merge/waits.h"

typedef struct {
    uint32_t last_busy; /* the entry at which the last worker ran out of work */
    uint32_t heaviest_rank;
    int64_t heaviest_ns;
    uint32_t rank; /* the one being added up */
    int64_t rank_ns;
    uint32_t blame;
    double blame_excess_ns;
} phase_load;

typedef struct {
    uint32_t phase;
    double excess_ns; /* on the heaviest rank, over the mean of all */
    uint32_t entry;   /* one of the heaviest rank's, or FT_NONE */
} group_load;

typedef struct {
    ft_recording *recording;
    phase_load *phases;
    FT_KEYED(group_load) groups;
} survey;

typedef void (*visitor)(survey *state, const ft_lane *lane, size_t entry, uint32_t phase);

static void visit_finished_phases(survey *state, visitor visit)
{
    const ft_recording *recording = state->recording;
    for (size_t index = 0; index < recording->lanes.count; index++) {
        const ft_lane *lane = &recording->lanes.items[index];
        ft_cut_cursor phase = {0};
        for (size_t entry = lane->entries.first; entry < lane->entries.end; entry++) {
            /* A worker's mark of a new wait may coincide with the end of the previous one. */
            size_t ahead = entry + (ft_is_idle(ft_shape_of(recording, entry)) &&
                                    entry + 1 < lane->entries.end);
            ft_pass_cuts(recording, &recording->ranks[lane->rank].phase_ends, lane, ahead, &phase);
            if (phase.passed >= recording->finished_phases) {
                break;
            }
            visit(state, lane, entry, phase.passed);
        }
    }
}

static void add_load(survey *state, const ft_lane *lane, size_t entry, uint32_t phase)
{
    const ft_recording *recording = state->recording;
    phase_load *load = &state->phases[phase];
    if (load->rank != lane->rank) {
        load->rank = lane->rank;
        load->rank_ns = 0;
    }
    load->rank_ns += ft_useful_before(recording, lane, entry);
    if (load->rank_ns > load->heaviest_ns) {
        load->heaviest_ns = load->rank_ns;
        load->heaviest_rank = lane->rank;
    }
    if (ft_is_idle(ft_shape_of(recording, entry)) &&
        (load->last_busy == FT_NONE ||
         ft_begin_of(recording, entry) > ft_begin_of(recording, load->last_busy))) {
        load->last_busy = (uint32_t)entry;
    }
}

static void add_group(survey *state, const ft_lane *lane, size_t entry, uint32_t phase)
{
    ft_recording *recording = state->recording;
    uint32_t group = ft_shape_of(recording, entry)->group;
    if (group == FT_NONE) {
        return;
    }
    group_load *load =
        ft_keyed_at(&state->groups, ft_pair_key(phase, group), (group_load){phase, 0, FT_NONE});
    if (!load) {
        recording->failed = true;
        return;
    }
    double useful_ns = (double)ft_useful_before(recording, lane, entry);
    load->excess_ns -= useful_ns / recording->rank_count;
    if (lane->rank == state->phases[phase].heaviest_rank) {
        load->excess_ns += useful_ns;
        load->entry = (uint32_t)entry;
    }
}

static void charge(survey *state, const ft_lane *lane, size_t entry, uint32_t phase)
{
    ft_recording *recording = state->recording;
    const phase_load *load = &state->phases[phase];
    if (ft_is_idle(ft_shape_of(recording, entry))) {
        ft_set_cause(recording, entry, load->last_busy, FT_WAIT_IDLE);
        recording->blames[entry] = lane->rank == load->heaviest_rank ? FT_NONE : load->blame;
    }
}

void ft_blame_idleness(ft_recording *recording)
{
    if (ft_fragment_kind(recording->kind) != FT_GROUP_KERNEL) {
        return;
    }
    survey state = {.recording = recording};
    state.phases = ft_recording_allocate(recording, recording->finished_phases, sizeof(phase_load));
    if (!state.phases) {
        return;
    }
    for (uint32_t phase = 0; phase < recording->finished_phases; phase++) {
        state.phases[phase] = (phase_load){.last_busy = FT_NONE, .blame = FT_NONE};
    }
    visit_finished_phases(&state, add_load);
    visit_finished_phases(&state, add_group);
    for (size_t index = 0; index < state.groups.count; index++) {
        const group_load *group = &state.groups.items[index];
        phase_load *phase = &state.phases[group->phase];
        if (group->entry != FT_NONE && group->excess_ns > phase->blame_excess_ns) {
            phase->blame = group->entry;
            phase->blame_excess_ns = group->excess_ns;
        }
    }
    visit_finished_phases(&state, charge);
    ft_spill_release(state.phases);
    ft_keyed_free(&state.groups);
}
