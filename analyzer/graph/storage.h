/* What a graph keeps to itself while it is built. */
#ifndef FRAGTUNE_ANALYZER_GRAPH_STORAGE_H
#define FRAGTUNE_ANALYZER_GRAPH_STORAGE_H

#include "analyzer/graph/graph.h"
#include "common/names.h"

typedef struct {
    uint32_t fragment;
    uint32_t data;
} ft_graph_edge;

struct ft_graph_storage {
    ft_names groups;
    FT_ARRAY(char) names;
    ft_graph_edge *edges; /* input_count of them, until the graph is finished */
    size_t edge_capacity;
    size_t phase_capacity;
    size_t fragment_capacity;
    size_t data_capacity;
    size_t transfer_capacity;
};

#endif
