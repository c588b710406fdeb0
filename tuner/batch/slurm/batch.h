/*
 * A folder of Slurm scripts that realises a schedule: one script a job, and submit.sh, which
 * submits each with a dependency on the jobs whose processors it takes over. The batch then never
 * holds more processors than the plan has, however long the jobs really take.
 */
#ifndef FRAGTUNE_TUNER_BATCH_SLURM_BATCH_H
#define FRAGTUNE_TUNER_BATCH_SLURM_BATCH_H

#include "tuner/batch/schedule/schedule.h"

/* Fails unless scripts can be written for the list: each job needs a command. */
int ft_slurm_batch_check(const ft_job_list *list, ft_error *error);

/* Creates the folder if need be. No file in it changes unless all could be written. */
int ft_slurm_batch_write(const char *folder, const ft_schedule *schedule, double margin,
                         ft_error *error);

#endif
