/* Notes on habits of a program that make its figures misleading. Private to the merge. */
#ifndef FRAGTUNE_ANALYZER_MERGE_CAVEATS_H
#define FRAGTUNE_ANALYZER_MERGE_CAVEATS_H

#include "analyzer/merge/recording.h"

/* Once the samples are weighed. It also marks the lanes that only listen. */
void ft_note_caveats(ft_recording *recording);

#endif
