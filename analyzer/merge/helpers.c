/* A helper's work holds its rank up only while the thread that calls MPI has none of its own. That
 * keeps a background thread free of blame, and a serial function from being diluted by a team. */
#include "analyzer/merge/stages.h"

/* A smaller share of a group without the caller's samples is their noise. */
static const double LEAST_UNCOVERED = 0.1;

typedef struct {
    double useful_ns;
    double callers_ns;
    double helpers_ns;
} group_time;

/* Gaps have no group, and take the place after the last. */
static group_time *time_of(const ft_recording *recording, group_time *groups, size_t entry)
{
    return &groups[FT_MIN((size_t)ft_shape_of(recording, entry)->group, recording->groups.count)];
}

static void sum_rank(const ft_recording *recording, const ft_rank *rank, group_time *groups)
{
    for (size_t index = rank->lanes.first; index < rank->lanes.end; index++) {
        const ft_lane *lane = &recording->lanes.items[index];
        for (size_t entry = lane->entries.first; entry < lane->entries.end && ft_is_timed(lane);
             entry++) {
            time_of(recording, groups, entry)->useful_ns +=
                (double)ft_useful_before(recording, lane, entry);
        }
    }
    for (size_t index = rank->samples.first; index < rank->samples.end; index++) {
        const ft_sample *sample = &recording->samples.items[index];
        group_time *group = time_of(recording, groups, sample->entry);
        if (!recording->frames.items[sample->frame].is_idle) {
            *(sample->flags & FT_SAMPLE_OF_HELPER ? &group->helpers_ns : &group->callers_ns) +=
                sample->weight_ns;
        }
    }
}

static float share_aside(const group_time *group)
{
    const double uncovered_ns = group->useful_ns - group->callers_ns;
    return uncovered_ns <= LEAST_UNCOVERED * group->useful_ns
               ? 1
               : (float)fmax(1 - uncovered_ns / group->helpers_ns, 0);
}

static bool has_helpers(const ft_recording *recording, const ft_rank *rank)
{
    for (size_t index = rank->samples.first; index < rank->samples.end; index++) {
        if (recording->samples.items[index].flags & FT_SAMPLE_OF_HELPER) {
            return true;
        }
    }
    return false;
}

void ft_set_helpers_aside(ft_recording *recording)
{
    for (const ft_rank *rank = recording->ranks; rank < recording->ranks + recording->rank_count;
         rank++) {
        group_time *groups =
            has_helpers(recording, rank)
                ? ft_recording_allocate(recording, recording->groups.count, sizeof *groups)
                : NULL;
        if (groups) {
            sum_rank(recording, rank, groups);
        }
        for (size_t index = rank->samples.first; groups && index < rank->samples.end; index++) {
            ft_sample *sample = &recording->samples.items[index];
            sample->aside = sample->flags & FT_SAMPLE_OF_HELPER
                                ? share_aside(time_of(recording, groups, sample->entry))
                                : 0;
        }
        ft_spill_release(groups);
    }
}
