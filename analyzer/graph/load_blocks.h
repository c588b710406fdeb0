/* The part of ft_graph_load for a program on blocks. */
#ifndef FRAGTUNE_ANALYZER_GRAPH_LOAD_BLOCKS_H
#define FRAGTUNE_ANALYZER_GRAPH_LOAD_BLOCKS_H

#include "analyzer/graph/graph.h"

/* Fills and finishes an empty graph with the steps that all ranks ended. Sets follow one another;
 * of those that overlap it takes the one with the most work, and the others count as the program's
 * time. On subcommunicators, the graph has the ranks of one runtime. */
int ft_graph_load_blocks(const ft_profile *profile, ft_graph *graph, ft_error *error);

#endif
