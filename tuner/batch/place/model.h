/*
 * The time and cost of running a job on nodes of several clusters, after Kulakov and Alenin's
 * method of forming a distributed virtual cluster. docs/batch.md gives the formulas.
 */
#ifndef FRAGTUNE_TUNER_BATCH_PLACE_MODEL_H
#define FRAGTUNE_TUNER_BATCH_PLACE_MODEL_H

#include "tuner/batch/place/sites.h"

/* In the order in which the paper's rule tries them. */
typedef enum ft_place_mode {
    FT_PLACE_LOCAL,
    FT_PLACE_MIGRATE,
    FT_PLACE_COALLOCATE,
    FT_PLACE_WAIT,
} ft_place_mode;

typedef enum ft_place_goal {
    FT_GOAL_RULE, /* the first mode that fits; within it the cheapest, and then the fastest */
    FT_GOAL_TIME, /* the fastest, and then the cheapest */
} ft_place_goal;

/* The job on one number of nodes. */
typedef struct ft_job_size {
    int nodes;
    double run_s;
    double pair_bytes; /* what one node sends another over the whole run */
} ft_job_size;

typedef FT_ARRAY(ft_job_size) ft_job_sizes;

typedef struct ft_place_request {
    const ft_sites *sites;
    size_t home;
    const ft_job_size *sizes; /* at least one, by rising nodes */
    size_t size_count;
    double memory_bytes; /* that each node must have */
    double data_per_node_bytes;
    double image_bytes;
    double budget; /* INFINITY for none */
    ft_place_goal goal;
} ft_place_request;

typedef struct ft_placement {
    ft_place_mode mode;
    ft_job_size size;
    int split[FT_MAX_CLUSTERS]; /* nodes of each cluster */
    int clusters;               /* how many it uses */
    int missing_links;          /* that it would need; the terms leave them out */
    size_t unlinked[2];         /* the ends of one of them */
    double stage_s;
    double wait_s;
    double exchange_s;
    double time_s;
    double stage_cost;
    double wait_cost;
    double run_cost;
    double exchange_cost;
    double cost;
} ft_placement;

/* The nodes of the cluster that the job can use: none if they lack the memory. */
int ft_place_usable_nodes(const ft_place_request *request, size_t cluster);

/*
 * Works out the rest of a placement from its `size` and `split`. No term falls as the split grows,
 * so the terms of a split that is not yet complete are lower bounds.
 */
void ft_place_evaluate(const ft_place_request *request, ft_placement *placement);

bool ft_place_is_affordable(const ft_place_request *request, const ft_placement *placement);

/* Negative if `left` is the better. Those that lack links or exceed the budget come last. */
int ft_place_compare(const ft_place_request *request, const ft_placement *left,
                     const ft_placement *right);

/* Fails if the placement lacks a link, or if its figures overflow. */
int ft_place_check(const ft_sites *sites, const ft_placement *choice, ft_error *error);

/* Warns, in one line, of the pairs of usable clusters that no placement can combine. */
void ft_place_warn_of_links(const ft_place_request *request, const ft_warnings *warnings);

#endif
