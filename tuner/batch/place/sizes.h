/* The node counts on which a job may run, each with its run time and traffic. */
#ifndef FRAGTUNE_TUNER_BATCH_PLACE_SIZES_H
#define FRAGTUNE_TUNER_BATCH_PLACE_SIZES_H

#include "tuner/batch/place/model.h"

/* What the user says of the job. A figure that is NAN was not given; one that was wins. */
typedef struct ft_job_description {
    int least_nodes; /* both are 0 to take the count that the profile recommends */
    int most_nodes;
    double runtime_s; /* the same on any count */
    double serial_s;  /* divided by the count */
    double pair_bytes;
    const char *const *profiles; /* of one program; there may be none */
    size_t profile_count;
    double deadline_s; /* for the run itself; INFINITY for none */
    bool has_budget;
    const char *config;
    int ranks_per_node;
    bool beyond_free_nodes; /* a sweep wants the sizes for which the sites are too small too */
} ft_job_description;

/*
 * Also gives the time on one node, which speedups are measured against. Of `place`, only the sites
 * and the memory are read. Free the array even on failure.
 */
int ft_job_sizes_create(ft_job_sizes *sizes, double *serial_s, const ft_job_description *job,
                        const ft_place_request *place, const ft_warnings *warnings,
                        ft_error *error);

#endif
