/* Made-up graphs for the tuner's tests and benchmarks. */
#ifndef FRAGTUNE_TESTS_UNIT_SAMPLE_GRAPH_H
#define FRAGTUNE_TESTS_UNIT_SAMPLE_GRAPH_H

#include "analyzer/graph/graph.h"

/* Zero is the default of each field. */
typedef struct {
    uint32_t ranks;        /* 1 */
    uint32_t loaded_ranks; /* that spawn the fragments, in turn; 1 */
    uint32_t phases;       /* 1 */
    uint32_t fragments;    /* of each phase */
    uint32_t width;        /* each reads the output of the one this far back; 0: none does */
    double duration_s;
    double spread;         /* durations vary evenly by up to this share, alike in each phase */
    uint64_t input_bytes;  /* that the program puts for each fragment that reads no other's */
    uint64_t output_bytes; /* 0: no output, unless `width` needs one */
    bool pinned;
} sample_shape;

/* Adds the shape to a new graph, which the caller may change, and then finishes and frees. */
int sample_graph_start(const sample_shape *shape, ft_graph *graph, ft_error *error);

#endif
