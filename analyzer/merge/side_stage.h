/* Runs a stage of the merge on a second thread, while the caller runs others.
 *
 * The stage gets a copy of the recording's struct, which shares the arrays. So neither thread may
 * add to an array, or change an item, that the other one reads. */
#ifndef FRAGTUNE_ANALYZER_MERGE_SIDE_STAGE_H
#define FRAGTUNE_ANALYZER_MERGE_SIDE_STAGE_H

#include <pthread.h>

#include "analyzer/merge/recording.h"

typedef struct {
    void (*run)(ft_recording *recording, void *context);
    void *context;
    ft_recording copy;
    pthread_t thread;
    bool has_thread;
} ft_side_stage;

/* The caller sets the first two fields. Without a thread, the stage runs here and now. */
void ft_side_stage_start(ft_side_stage *stage, const ft_recording *recording);

/* Waits for it, and passes its failure on. Other fields that it has set are in `copy`. */
void ft_side_stage_finish(ft_side_stage *stage, ft_recording *recording);

#endif
