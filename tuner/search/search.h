/*
 * Tunes any command by real runs over its environment: the baseline first, then trials, then the
 * finalists again in turn with the baseline. The budget covers all three.
 */
#ifndef FRAGTUNE_TUNER_SEARCH_SEARCH_H
#define FRAGTUNE_TUNER_SEARCH_SEARCH_H

#include "tuner/search/compare.h"
#include "tuner/search/space.h"

enum {
    FT_SEARCH_DEFAULT_RUNS = 30,
    FT_SEARCH_MOST_RUNS = 100000,
    FT_SEARCH_MOST_FINALISTS = 3,
};

typedef struct ft_search_options {
    char *const *command;
    const ft_space *space;
    ft_goal goal;
    const ft_assignments *baseline; /* set in every run; a trial's values go on top */
    const char *trials_path;
    bool restart;                /* forgets this search's stored runs */
    size_t runs;                 /* the budget ends with whichever of these two is spent first */
    double time_s;               /* INFINITY for no limit */
    double trial_limit_s;        /* 0 for ft_overlong_s of the baseline */
    const ft_warnings *progress; /* may be NULL */
    /* ft_measure, or a stand-in. */
    int (*measure)(const ft_trial_run *run, ft_measurement *measurement, ft_error *error);
} ft_search_options;

typedef struct ft_trial {
    ft_assignments settings;
    char *text; /* the same, as shell words */
    ft_measurement measurement;
} ft_trial;

typedef struct ft_finalist {
    const ft_trial *trial;
    ft_comparison comparison; /* by fresh runs; by the trial itself if the budget allowed none */
} ft_finalist;

typedef struct ft_search {
    ft_measurement first_baseline;
    ft_comparison baseline; /* as for a finalist */
    FT_ARRAY(ft_trial) trials;
    ft_finalist finalists[FT_SEARCH_MOST_FINALISTS];
    size_t finalist_count;
    size_t rounds;
    const ft_finalist *winner; /* NULL: keep the defaults */
    /* For each of the winner's settings, the share of the gain that is lost without it; NAN if no
     * run could tell. */
    double shares[FT_SPACE_MOST_PARAMETERS];
    size_t runs;
    size_t stored_runs; /* those of them that an earlier session paid for */
    double spent_s;
} ft_search;

/* Free the search even on failure. It must not be moved. */
int ft_search_run(ft_search *search, const ft_search_options *options, ft_error *error);

/* Appends the baseline's variables and the settings, which replace those of the same name. */
int ft_search_variables(const ft_assignments *baseline, const ft_assignments *settings,
                        ft_assignments *variables, ft_error *error);

void ft_search_free(ft_search *search);

#endif
