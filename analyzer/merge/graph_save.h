/* Stores a graph that was not recorded, such as an imported one, as a profile. */
#ifndef FRAGTUNE_ANALYZER_MERGE_GRAPH_SAVE_H
#define FRAGTUNE_ANALYZER_MERGE_GRAPH_SAVE_H

#include "analyzer/graph/graph.h"

typedef struct {
    const char *source;              /* shown in reports, such as "montage.json (WfFormat)" */
    const ft_graph_traffic *traffic; /* may repeat a pair */
    size_t traffic_count;
    const char *const *notes; /* shown in reports */
    size_t note_count;
} ft_graph_save_options;

/* Writes a whole profile of a finished graph, under a temporary name that is then renamed. It
 * lays out the timeline, setting each start_s and the stays: a fragment runs on its run_rank as
 * soon as that is free and its inputs exist, and a phase starts when the previous one has ended
 * and the rank's program_s has passed. `options` may be NULL. */
int ft_graph_save(ft_graph *graph, const ft_graph_save_options *options, const char *path,
                  ft_error *error);

#endif
