/*
 * Compares settings by real runs. In each round the baseline and every finalist run once, in an
 * order that rotates, so that a machine that drifts favours none of them. A finalist is judged by
 * its time against the baseline's in the same round.
 */
#ifndef FRAGTUNE_TUNER_SEARCH_COMPARE_H
#define FRAGTUNE_TUNER_SEARCH_COMPARE_H

#include <json-c/json.h>

#include "common/text_table.h"
#include "tuner/search/measure.h"

enum {
    FT_COMPARE_DEFAULT_ROUNDS = 5,
    FT_COMPARE_MOST_ROUNDS = 100,
    FT_COMPARE_MOST_CANDIDATES = 8,
};

/* Measures one candidate in one round, both counted from 0. */
typedef int (*ft_compare_measure)(void *context, size_t candidate, size_t round, double limit_s,
                                  ft_measurement *measurement, ft_error *error);

typedef struct ft_compare_options {
    char *const *command;
    const ft_assignments *candidates; /* the variables of each; the first is the baseline */
    size_t candidate_count;
    size_t rounds;               /* 0 for the default */
    double limit_s;              /* of a finalist's run; 0 for ft_overlong_s of the baseline */
    const ft_warnings *progress; /* gets a line for each run; may be NULL */
    ft_compare_measure measure;  /* if not NULL, stands in for `command` and `candidates` */
    void *context;
} ft_compare_options;

/* One candidate's result. A figure that too few runs leave unknown is NAN. */
typedef struct ft_comparison {
    size_t runs;     /* that succeeded */
    bool failed;     /* a run failed or was overlong, which puts a finalist out of the race */
    double median_s; /* of the whole command; or, like the next two, its ft_cost_of */
    double shortest_s;
    double longest_s;
    double gain;     /* the share of the baseline's time that it saves; below 0 if it is slower */
    double gain_low; /* the 95% confidence interval of that, which takes two rounds */
    double gain_high;
} ft_comparison;

/*
 * Fills one result for each candidate. Fails if the command cannot be started, if the user
 * interrupts it, or if the baseline's first run fails.
 */
int ft_compare(const ft_compare_options *options, ft_comparison *results, ft_error *error);

/* Judges a candidate's times against the baseline's, round by round. NAN marks a missing run. */
ft_comparison ft_compare_times(const double *baseline_s, const double *candidate_s, size_t rounds);

/* Whether it never failed, and saves a time that is both worth having and beyond noise. */
bool ft_comparison_is_faster(const ft_comparison *comparison);

/* The index of the greatest gain among those that are faster; 0, the baseline, if none is. */
size_t ft_compare_winner(const ft_comparison *results, size_t count);

/* {runs, failed, elapsed_s, gain, gain_low, gain_high}; NULL when out of memory. */
json_object *ft_comparison_json(const ft_comparison *comparison);

#define FT_COMPARISON_HEADINGS "Median|Runs|Gain|<95% confidence"
void ft_comparison_add_cells(ft_text_table *table, const ft_goal *goal,
                             const ft_comparison *comparison, bool is_baseline);

#endif
