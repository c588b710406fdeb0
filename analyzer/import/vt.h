/*
 * DARMA/vt's load-balancing data, between its files and the graph: vt_file.c reads one rank's
 * file into these lists, vt_graph.c joins them, and vt_folder.c finds the files.
 */
#ifndef FRAGTUNE_ANALYZER_IMPORT_VT_H
#define FRAGTUNE_ANALYZER_IMPORT_VT_H

#include "analyzer/import/formats.h"

/* A few bytes of a file can ask for any number of repeated phases. */
enum {
    FT_VT_MOST_RECORDS = 20000000,
    FT_VT_MOST_PARTS = 10000000,
    FT_VT_MOST_REPEATS = 100000,
};

typedef struct ft_vt_task {
    uint64_t id;
    uint64_t key; /* tells apart equal ids of different collections; never 0 */
    double duration_s;
    uint32_t group;
    uint32_t rank;
    bool migratable;
} ft_vt_task;

typedef struct ft_vt_endpoint {
    uint64_t key;  /* of an object; 0 for a rank */
    uint32_t rank; /* where it is known to be without finding its task, or FT_NONE */
} ft_vt_endpoint;

typedef struct ft_vt_edge {
    ft_vt_endpoint from;
    ft_vt_endpoint to;
    uint64_t messages;
    double bytes;
} ft_vt_edge;

/* One phase of one file: ranges of the tasks and edges, which a repeated phase shares. */
typedef struct ft_vt_part {
    uint64_t phase;
    uint32_t rank;
    size_t first_task;
    size_t task_count;
    size_t first_edge;
    size_t edge_count;
} ft_vt_part;

/* Set `import` and zero the rest. Groups go straight to its graph. */
typedef struct ft_vt_run {
    ft_import *import;
    FT_ARRAY(ft_vt_task) tasks;
    FT_ARRAY(ft_vt_edge) edges;
    FT_ARRAY(ft_vt_part) parts;
    size_t records; /* tasks and edges, with those of repeated phases */
    uint32_t files;
    uint32_t ranks;       /* past the highest that has a file or a task */
    uint32_t named_ranks; /* past the highest home of an object */
} ft_vt_run;

/* The rank that a file states, or else the one in its name, or else FT_NONE. */
int ft_vt_find_rank(const json_object *document, const char *path, uint32_t *rank, ft_error *error);

/* The number in a name such as "data.12.json", or FT_NONE. */
uint32_t ft_vt_rank_in_name(const char *path);

/* Messages of these two name no file. */
int ft_vt_add_file(ft_vt_run *run, const json_object *document, uint32_t rank, ft_error *error);
int ft_vt_build_graph(ft_vt_run *run, ft_error *error);

/* Orders parts by phase, then rank. */
int ft_vt_compare_parts(const void *left, const void *right);

#endif
