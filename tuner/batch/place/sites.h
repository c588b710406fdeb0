/* Clusters and the wide-area links between them, as a sites file describes them. */
#ifndef FRAGTUNE_TUNER_BATCH_PLACE_SITES_H
#define FRAGTUNE_TUNER_BATCH_PLACE_SITES_H

#include <stdbool.h>

#include "common/array.h"
#include "common/error.h"

enum {
    FT_MAX_CLUSTERS = 64,
    FT_MAX_NODES = 1 << 20,
    FT_CLUSTER_NAME_SIZE = 64,
};

typedef enum ft_topology {
    FT_TOPOLOGY_MESH,   /* each pair of clusters has a link of its own */
    FT_TOPOLOGY_SHARED, /* all transfers take turns on one network */
} ft_topology;

/* Ends with NULL. */
extern const char *const ft_topology_names[];

typedef FT_ARRAY(char *) ft_hosts;

typedef struct ft_cluster {
    char name[FT_CLUSTER_NAME_SIZE]; /* safe to print */
    size_t line;
    int free_nodes;
    double memory_bytes; /* of a node; INFINITY if the file does not say */
    double wait_s;
    double idle_price; /* of a node-second, held before the start */
    double price;      /* of a node-second, running */
    ft_hosts hosts;    /* owned; the free nodes' names, if the file gives them */
} ft_cluster;

typedef struct ft_link {
    size_t line; /* 0 where there is no link */
    double bandwidth_bytes_per_s;
    double price; /* of a second of use */
} ft_link;

typedef struct ft_sites {
    const char *path; /* the caller's */
    ft_topology topology;
    size_t count;
    ft_cluster clusters[FT_MAX_CLUSTERS];
    ft_link links[FT_MAX_CLUSTERS][FT_MAX_CLUSTERS]; /* from, to */
} ft_sites;

/* Messages start with "PATH:LINE:". On failure `*sites` is NULL. */
int ft_sites_read(ft_sites **sites, const char *path, const ft_warnings *warnings, ft_error *error);
void ft_sites_free(ft_sites *sites);

/* A size, but a bare number that is too small to be bytes is refused. */
int ft_parse_node_memory(const char *text, double *bytes, ft_error *error);

/* Finds a cluster by its name in any letter case. The message suggests the nearest. */
int ft_sites_find(const ft_sites *sites, const char *name, size_t *cluster, ft_error *error);

#endif
