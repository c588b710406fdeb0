/* Pictures of processors x time: each job where there are few, else the share that is busy. */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_DRAW_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_DRAW_H

#include <stdio.h>

#include "tuner/batch/schedule/schedule.h"

enum {
    FT_MOST_LETTERED_JOBS = 200
};

/* The character that stands for a job in the terminal. */
char ft_job_letter(size_t job);

/* The time axis runs for `span_s` from the first submit. */
int ft_schedule_draw_text(FILE *stream, const ft_schedule *schedule, double span_s,
                          ft_error *error);

/* One chart for each schedule, all on the same time axis. */
int ft_schedule_draw_svg(FILE *stream, const ft_schedule *schedules, size_t count, ft_error *error);

double ft_longest_makespan_s(const ft_schedule *schedules, size_t count);

#endif
