/* In mesh refinement, new blocks appear wherever the balancer has put those that they come from.
 * A replay must place them likewise, or it would hold the recording's moves. Private to graph/. */
#ifndef FT_ANALYZER_GRAPH_HEIRS_H
#define FT_ANALYZER_GRAPH_HEIRS_H

#include "analyzer/graph/graph.h"

/* What a recording says of the change from one step to the next, by the index of a block. */
typedef struct {
    uint32_t *parents;    /* the block whose kernel added it, or FT_NONE */
    uint32_t *last_ranks; /* where it was when it went */
    double *left_s;       /* its time in the step in which it went, if all new blocks shared that */
    bool *hides_moves;    /* by phase: blocks may have moved unseen before it */
} ft_lineage;

/* Sets the hints of new blocks in a finished graph, and gives each the time that its own
 * forerunners left. */
int ft_graph_find_heirs(ft_graph *graph, const ft_lineage *lineage, ft_error *error);

#endif
