/* In a gap that lasts to their end, as when a job is killed, the traces tell no dependencies, but
 * only each rank's useful time in windows. Runs of windows then stand for steps, which shows an
 * imbalance that moves slowly.
 *
 * Each rank's windows start at its own time, and differ from another's in width by a power of two.
 * So steps cannot start at the same instant on all ranks, but they can be equally long. */
#include "analyzer/merge/stages.h"

/* Of the widest windows. The ranks' steps are out of line by one at most. */
enum {
    WINDOWS_PER_STEP = 8
};

/* The entries of the rank's whole windows but the first, which has no entry at its start. */
static ft_range windows_of(const ft_recording *recording, const ft_rank *rank)
{
    if (!rank->is_summed || !ft_is_traced(rank)) {
        return (ft_range){0, 0};
    }
    ft_range entries = recording->lanes.items[rank->lanes.first].entries;
    size_t first = entries.end;
    while (first > entries.first && ft_shape_of(recording, first - 1)->role == FT_ROLE_SUMMARY) {
        first--;
    }
    return entries.end - first > 2 ? (ft_range){first + 1, entries.end - 1} : (ft_range){0, 0};
}

static int64_t width_of(const ft_recording *recording, ft_range windows)
{
    return ft_end_of(recording, windows.first) - ft_end_of(recording, windows.first - 1);
}

typedef struct {
    int64_t start_ns;
    int64_t step_ns;
} grid;

typedef struct {
    size_t first; /* entry */
    size_t stride;
    size_t count;
} rank_cuts;

static rank_cuts cuts_of(const ft_recording *recording, const ft_rank *rank, grid steps)
{
    ft_range windows = windows_of(recording, rank);
    rank_cuts cuts = {windows.first - 1,
                      (size_t)llround((double)steps.step_ns / (double)width_of(recording, windows)),
                      0};
    while (cuts.first < windows.end && ft_end_of(recording, cuts.first) < steps.start_ns) {
        cuts.first++;
    }
    /* The run may end before the windows do, as they cover MPI_Finalize too. */
    for (size_t entry = cuts.first;
         entry < windows.end && ft_end_of(recording, entry) < recording->elapsed_ns;
         entry += cuts.stride) {
        cuts.count++;
    }
    return cuts;
}

void ft_cut_windows(ft_recording *recording)
{
    grid steps = {0};
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        ft_range windows = windows_of(recording, &recording->ranks[rank]);
        if (windows.first == windows.end || width_of(recording, windows) <= 0) {
            return;
        }
        steps.start_ns = FT_MAX(steps.start_ns, ft_end_of(recording, windows.first - 1));
        steps.step_ns = FT_MAX(steps.step_ns, WINDOWS_PER_STEP * width_of(recording, windows));
    }
    size_t count = SIZE_MAX;
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        size_t own = cuts_of(recording, &recording->ranks[rank], steps).count;
        count = FT_MIN(count, own);
    }
    for (ft_rank *rank = recording->ranks; rank < recording->ranks + recording->rank_count;
         rank++) {
        rank_cuts cuts = cuts_of(recording, rank, steps);
        for (size_t cut = 0; cut < count; cut++) {
            recording->failed |=
                ft_cuts_add(&rank->step_ends, (uint32_t)(cuts.first + cut * cuts.stride)) != 0;
        }
    }
}
