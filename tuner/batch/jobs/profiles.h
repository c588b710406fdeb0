/* Completes the rows of a job list that name a profile or a settings file. */
#ifndef FRAGTUNE_TUNER_BATCH_JOBS_PROFILES_H
#define FRAGTUNE_TUNER_BATCH_JOBS_PROFILES_H

#include "tuner/batch/jobs/job_list.h"

/*
 * Gives each row with a profile the shapes that fit the machine and its limit, and the recommended
 * one as its own. Call it before ft_job_list_prepare.
 */
int ft_job_list_estimate(ft_job_list *list, int procs, const ft_warnings *warnings,
                         ft_error *error);

#endif
