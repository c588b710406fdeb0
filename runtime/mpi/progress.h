/* Counts the items of a map that all ranks have done, for fragtune_loop.progress on rank 0.
 *
 * A rank cannot know whether rank 0 wants the counts, so it reports in every map that lasts long
 * enough. A report is a message without records, which the core never sends. None is left
 * unreceived, since each rank later writes to rank 0 in fragtune_finalize. */
#ifndef FT_RUNTIME_MPI_PROGRESS_H
#define FT_RUNTIME_MPI_PROGRESS_H

#include "runtime/mpi/state.h"

/* These bracket a map's phase; the second is for one that has succeeded. */
void ft_progress_begin(fragtune_runtime *runtime);
void ft_progress_end(fragtune_runtime *runtime);

void ft_progress_report(fragtune_runtime *runtime);

/* Counts items that this rank has just done, if any, and reports when that is due. */
static inline void ft_progress_add(fragtune_runtime *runtime, uint64_t done_items)
{
    ft_map *map = &runtime->map;
    map->unreported_items += done_items;
    if (map->group != 0 && runtime->now_ns >= map->report_due_ns) {
        ft_progress_report(runtime);
    }
}

/* Takes over the message and returns true, if it is a report. */
bool ft_progress_receive(fragtune_runtime *runtime, ft_message *message);

#endif
