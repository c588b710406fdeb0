/*
 * Turns tasks that name their files and parents into a graph of write-once data. The reader adds
 * the tasks to the graph as fragments, and tells this module the rest in any order.
 */
#ifndef FRAGTUNE_ANALYZER_IMPORT_WORKFLOW_H
#define FRAGTUNE_ANALYZER_IMPORT_WORKFLOW_H

#include "analyzer/graph/graph.h"
#include "common/array.h"
#include "common/names.h"

typedef struct ft_workflow_file {
    uint64_t bytes;
    bool has_size;
    uint32_t writers; /* how many tasks write it */
    uint32_t written; /* the data that the last of them makes */
    uint32_t staged;  /* the data that the file is before any task has run, or FT_NONE */
} ft_workflow_file;

/* A task and a file or parent of it. */
typedef struct ft_workflow_link {
    uint32_t task;
    uint32_t other;
} ft_workflow_link;

typedef FT_ARRAY(ft_workflow_link) ft_workflow_links;

/* A zeroed workflow is empty. */
typedef struct ft_workflow {
    ft_names file_names;
    FT_ARRAY(ft_workflow_file) files; /* in the order of their names */
    ft_workflow_links reads;
    ft_workflow_links writes;
    ft_workflow_links parents;
} ft_workflow;

/* Finds the file, adding it without a size if it is new. */
int ft_workflow_find_file(ft_workflow *workflow, const char *name, uint32_t *file, ft_error *error);

/* A link may be added more than once. */
int ft_workflow_add_link(ft_workflow_links *links, uint32_t task, uint32_t other, ft_error *error);

/* Adds the data and the inputs to the graph. */
int ft_workflow_connect(ft_workflow *workflow, ft_graph *graph, ft_error *error);

void ft_workflow_free(ft_workflow *workflow);

#endif
