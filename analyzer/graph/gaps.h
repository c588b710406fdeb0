/* Makes the whole phases of a long run stand for its gaps too. Private to graph/. */
#ifndef FT_ANALYZER_GRAPH_GAPS_H
#define FT_ANALYZER_GRAPH_GAPS_H

#include "analyzer/graph/graph.h"

/* Sets each phase's more_times, and the graph's tail. Fails if no phase is whole. */
int ft_graph_cover_gaps(const ft_profile *profile, ft_graph *graph, ft_error *error);

#endif
