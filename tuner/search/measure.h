/* One timed run of a user's command. */
#ifndef FRAGTUNE_TUNER_SEARCH_MEASURE_H
#define FRAGTUNE_TUNER_SEARCH_MEASURE_H

#include "common/assignments.h"
#include "common/error.h"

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
    char summary[240]; /* "1.25 s", or why it failed, with the command's last words */
} ft_measurement;

/*
 * Runs the command with the variables on every rank, and discards its output. A limit of 0 is
 * none. A command that fails is a measurement like any other; the call itself fails only if the
 * command cannot be started or the user interrupts it.
 */
int ft_measure(char *const *command, const ft_assignments *variables, double limit_s,
               ft_measurement *measurement, ft_error *error);

/* The time past which a run can no longer win against the baseline, and is not worth paying for. */
double ft_overlong_s(double baseline_s);

#endif
