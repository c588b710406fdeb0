/* Finds where each rank's phases end. A long run has far more of them than its trace holds, so each
 * series that is not whole on all ranks becomes one phase of the profile. */
#include "analyzer/merge/stages.h"

static int compare_firsts(const void *left, const void *right)
{
    return FT_COMPARE(((const ft_lost_phases *)left)->first,
                      ((const ft_lost_phases *)right)->first);
}

static int compare_phases(const void *left, const void *right)
{
    return FT_COMPARE(((const ft_lost_phases *)left)->phase,
                      ((const ft_lost_phases *)right)->phase);
}

void ft_list_lost_phases(ft_recording *recording, ft_phase_ending ending)
{
    recording->lost_phases.count = 0;
    for (size_t index = 0; index < recording->gaps.count; index++) {
        const ft_trace_stretch *stretch = &recording->gaps.items[index].stretch;
        ft_lost_phases lost = {stretch->phases[ending].first_lost,
                               stretch->phases[ending].first_whole, 0};
        if (lost.first < lost.end) {
            ft_recording_push(recording, &recording->lost_phases, lost);
        }
    }
    ft_lost_phases *all = recording->lost_phases.items;
    ft_sort(all, recording->lost_phases.count, sizeof *all, compare_firsts);
    size_t count = 0;
    for (size_t index = 0; index < recording->lost_phases.count; index++) {
        ft_lost_phases *last = count > 0 ? &all[count - 1] : NULL;
        if (last && all[index].first <= last->end) {
            last->end = FT_MAX(last->end, all[index].end);
        } else {
            all[index].phase =
                last ? last->phase + 1 + all[index].first - last->end : all[index].first;
            all[count++] = all[index];
        }
    }
    recording->lost_phases.count = count;
}

static const ft_lost_phases *last_lost(const ft_recording *recording, ft_lost_phases limit,
                                       int (*compare)(const void *, const void *))
{
    size_t count = ft_count_up_to(&limit, recording->lost_phases.items,
                                  recording->lost_phases.count, sizeof limit, compare);
    return count > 0 ? &recording->lost_phases.items[count - 1] : NULL;
}

uint32_t ft_phase_for(const ft_recording *recording, uint32_t number)
{
    const ft_lost_phases *lost =
        last_lost(recording, (ft_lost_phases){.first = number}, compare_firsts);
    return !lost ? number : number < lost->end ? lost->phase : lost->phase + 1 + number - lost->end;
}

uint32_t ft_number_of_phase(const ft_recording *recording, uint32_t phase)
{
    const ft_lost_phases *lost =
        last_lost(recording, (ft_lost_phases){.phase = phase}, compare_phases);
    return !lost ? phase : phase == lost->phase ? lost->first : lost->end + phase - lost->phase - 1;
}

bool ft_is_lost_phase(const ft_recording *recording, uint32_t phase)
{
    const ft_lost_phases *lost =
        last_lost(recording, (ft_lost_phases){.phase = phase}, compare_phases);
    return lost && lost->phase == phase;
}

typedef struct {
    uint32_t entry;
    uint32_t ended; /* at a gap: the phases so far; FT_NONE at the end of one */
} turn;

static int compare_turns(const void *left, const void *right, void *recording)
{
    const uint32_t first = ((const turn *)left)->entry;
    const uint32_t second = ((const turn *)right)->entry;
    int order = FT_COMPARE(ft_begin_of(recording, first), ft_begin_of(recording, second));
    return order != 0 ? order : FT_COMPARE(first, second);
}

static void cut_phases(ft_recording *recording, ft_cuts *ends, const turn *turns, size_t count)
{
    uint32_t ended = 0;
    for (const turn *each = turns; each < turns + count; each++) {
        ended = each->ended == FT_NONE ? ended + 1 : FT_MAX(ended, each->ended);
        while (ends->count < ft_phase_for(recording, ended) && !recording->failed) {
            recording->failed = ft_cuts_add(ends, each->entry) != 0;
        }
    }
}

/* What follows the last mark is one more phase if a region begins there. */
static size_t find_phase_ends(ft_recording *recording, ft_rank *rank, ft_phase_ending ending)
{
    FT_ARRAY(turn) found = {0};
    uint32_t last_region = FT_NONE;
    for (size_t index = rank->lanes.first; index < rank->lanes.end; index++) {
        const ft_lane *lane = &recording->lanes.items[index];
        for (size_t entry = lane->entries.first; entry < lane->entries.end; entry++) {
            ft_role role = ft_shape_of(recording, entry)->role;
            if (role == (ending == FT_ENDED_BY_WAIT ? FT_ROLE_WAIT_END : FT_ROLE_PHASE_END) &&
                !lane->is_worker) {
                ft_recording_push(recording, &found, (turn){(uint32_t)entry, FT_NONE});
            } else if (role == FT_ROLE_REGION_BEGIN &&
                       (last_region == FT_NONE ||
                        ft_begin_of(recording, entry) >= ft_begin_of(recording, last_region))) {
                last_region = (uint32_t)entry;
            }
        }
    }
    for (size_t index = rank->gaps.first; index < rank->gaps.end; index++) {
        const ft_gap *gap = &recording->gaps.items[index];
        ft_recording_push(recording, &found, (turn){gap->entry, gap->stretch.phases[ending].ended});
    }
    ft_sort_range(recording, found.items, (ft_range){0, found.count}, sizeof *found.items,
                  compare_turns);
    ft_cuts *ends = &rank->phase_ends;
    cut_phases(recording, ends, found.items, found.count);
    ft_spill_free(&found);
    if (last_region == FT_NONE) {
        return ends->count;
    }
    ft_cut_cursor phase = {0};
    ft_pass_cuts(recording, ends, ft_lane_of(recording, last_region), last_region, &phase);
    return FT_MAX(ends->count, phase.passed + 1);
}

void ft_find_phases(ft_recording *recording)
{
    bool has_waits = ft_fragment_kind(recording->kind) == FT_GROUP_KERNEL;
    const ft_phase_ending ending = has_waits ? FT_ENDED_BY_WAIT : FT_ENDED_BY_MARK;
    ft_list_lost_phases(recording, ending);
    size_t phases = 0;
    uint32_t detailed_phases = UINT32_MAX;
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        size_t count = find_phase_ends(recording, &recording->ranks[rank], ending);
        phases = FT_MAX(phases, count);
        if (recording->ranks[rank].is_summed) {
            detailed_phases = FT_MIN(detailed_phases, recording->ranks[rank].phase_ends.count);
        }
    }
    ft_graph *graph = recording->graph;
    while (!has_waits && graph->phase_count < phases && !recording->failed) {
        ft_graph_phase phase = {.label = ft_number_of_phase(recording, graph->phase_count)};
        recording->failed = ft_graph_add_phase(graph, &phase, NULL, NULL) != 0;
    }
    if (!has_waits) {
        recording->finished_phases = FT_MIN(graph->phase_count, detailed_phases);
    }
}
