/* The part of ft_graph_load for a program on blocks. */
#ifndef FRAGTUNE_ANALYZER_GRAPH_LOAD_BLOCKS_H
#define FRAGTUNE_ANALYZER_GRAPH_LOAD_BLOCKS_H

#include "analyzer/graph/graph.h"

/* Fills and finishes an empty graph with the steps that all ranks ended. Of several sets it takes
 * the one with the most work, and the others count as the program's time. */
int ft_graph_load_blocks(const ft_profile *profile, ft_graph *graph, ft_error *error);

#endif
