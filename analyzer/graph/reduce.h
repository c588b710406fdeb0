/* Cuts a graph down to what a replay can take. Private to graph/. */
#ifndef FT_ANALYZER_GRAPH_REDUCE_H
#define FT_ANALYZER_GRAPH_REDUCE_H

#include "analyzer/graph/graph.h"

/* Keeps the work of the team's ranks, or of all if it has none, and bounds the number of groups:
 * every replayed rank keeps a record of each. */
int ft_graph_reduce(ft_graph *graph, const uint32_t *team, uint32_t team_size, ft_error *error);

#endif
