/*
 * How long a recorded program will take on other numbers of ranks. A profile with a graph is
 * replayed, and several on different rank counts are fitted. One without a graph has only its
 * recorded run to go by.
 */
#ifndef FRAGTUNE_TUNER_BATCH_ESTIMATE_H
#define FRAGTUNE_TUNER_BATCH_ESTIMATE_H

#include "common/assignments.h"
#include "tuner/replay/study.h"

enum {
    FT_MOST_NOTABLE_SIZES = 128
};

typedef struct ft_estimate_request {
    const char *profile;
    const char *const *all_profiles; /* if there are several; that one is the first */
    size_t profile_count;
    const ft_study *study; /* the same profile, on another machine than its own; may be NULL */
    const char *config;    /* applied over the recorded settings; may be NULL */
    /* The sizes to estimate, in units of `ranks_per_unit`; a wide range is sampled. If both are 0,
     * those that the graph can keep busy. */
    int least;
    int most;
    int ranks_per_unit; /* 0: a unit is one processor, of which a rank takes one for each worker */
    const int *notable; /* sizes that a sample must not pass over */
    size_t notable_count;
    bool count_traffic;
    bool has_goal; /* without sizes, a choice will be made among all that can be estimated */
    bool guess_whole_range; /* without a graph, in place of the size nearest to the recorded one */
} ft_estimate_request;

typedef struct ft_estimate {
    int ranks;
    double elapsed_s;
    double sent_bytes; /* between different ranks, over the whole run; only if counted */
    double high_s;     /* the upper end of a prediction's interval; 0 if there is none */
} ft_estimate;

typedef struct ft_estimates {
    FT_ARRAY(ft_estimate) rows; /* at least one, by rising ranks */
    size_t recommended;
    const char *basis; /* a static phrase such as "as predicted by replay" */
    bool predicted;
    double coverage;  /* the least of the profiles */
    int workers;      /* threads of a rank, the runtime's or OpenMP's */
    double outside_s; /* before MPI_Init and after MPI_Finalize; every time includes it */
    double serial_s;  /* the time on one processor */
    /* What the job's environment must hold for it to run as estimated. */
    ft_assignments variables;
} ft_estimates;

/* Free the result even on failure. */
int ft_estimate_profile(const ft_estimate_request *request, ft_estimates *estimates,
                        const ft_warnings *warnings, ft_error *error);
void ft_estimates_free(ft_estimates *estimates);

/* Recommends the cheapest row that keeps the deadline or, with a budget, the fastest that keeps
 * both. Each is judged by the upper end of its interval; a limit may be INFINITY. */
int ft_estimates_choose(ft_estimates *estimates, double deadline_s, double budget_core_hours,
                        int cpus_per_rank, ft_error *error);

#endif
