/* One timed run of a user's command. */
#ifndef FRAGTUNE_TUNER_SEARCH_MEASURE_H
#define FRAGTUNE_TUNER_SEARCH_MEASURE_H

#include "common/assignments.h"
#include "common/error.h"
#include "tuner/search/goal.h"

typedef enum ft_trial_outcome {
    FT_OUTCOME_OK,
    FT_OUTCOME_FAILED,
    FT_OUTCOME_OVERLONG, /* stopped at its time limit */
    FT_OUTCOME_COUNT,
} ft_trial_outcome;

/* The words for these, in JSON and in trial files. */
extern const char *const ft_outcome_names[FT_OUTCOME_COUNT];

typedef struct ft_measurement {
    ft_trial_outcome outcome;
    double elapsed_s;  /* of the whole command, its launcher included; above 0 */
    double cost;       /* core-hours or the printed figure, above 0; 0 if the goal is the time */
    char summary[240]; /* "1.25 s", or why it failed, with the command's last words */
} ft_measurement;

static inline double ft_cost_of(const ft_measurement *measurement)
{
    return measurement->cost > 0 ? measurement->cost : measurement->elapsed_s;
}

/* What the runs so far have shown of whether the variables arrive. Zero all but `warnings`. */
typedef struct ft_delivery {
    const ft_warnings *warnings; /* may be NULL */
    bool is_confirmed;
    bool has_warned;
} ft_delivery;

typedef struct ft_trial_run {
    char *const *command;
    const ft_assignments *variables;
    const ft_goal *goal;
    double limit_s;     /* 0 for none */
    double limit_cores; /* if above 0, a run on fewer cores gets as much longer */
    ft_delivery *delivery;
} ft_trial_run;

/*
 * Runs the command with the variables on every rank, and discards its output. A command that fails
 * is a measurement like any other; the call itself fails only if the command cannot be started, the
 * variables do not arrive, or the user interrupts it.
 */
int ft_measure(const ft_trial_run *run, ft_measurement *measurement, ft_error *error);

/* The time past which a run can no longer win against the baseline, and is not worth paying for. */
double ft_overlong_s(double baseline_s);

#endif
