/* Notes on habits of a program that make its figures misleading. Private to the merge. */
#ifndef FRAGTUNE_ANALYZER_MERGE_CAVEATS_H
#define FRAGTUNE_ANALYZER_MERGE_CAVEATS_H

#include "analyzer/merge/recording.h"

/* Once the samples are weighed. */
void ft_note_caveats(ft_recording *recording);

/* Whether the thread only listens: it spends nearly all of the run in a few MPI calls, beside a
 * first thread that does the rank's work. */
bool ft_is_listener(const ft_recording *recording, const ft_lane *lane);

#endif
