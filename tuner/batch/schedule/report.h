/* What `schedule` prints, for one policy or for all side by side. */
#ifndef FRAGTUNE_TUNER_BATCH_SCHEDULE_REPORT_H
#define FRAGTUNE_TUNER_BATCH_SCHEDULE_REPORT_H

#include <stdio.h>

#include "tuner/batch/schedule/schedule.h"

typedef struct ft_schedule_report {
    const ft_job_list *list;
    ft_schedule schedules[FT_POLICY_COUNT];
    size_t count;
    /* A job that someone thinks of submitting; its procs are 0 when there is none. */
    ft_job_shape new_job;
    int64_t new_submit_us;
    int64_t new_starts_us[FT_POLICY_COUNT]; /* one for each schedule */
} ft_schedule_report;

/* A single schedule is always drawn; `draw_all` draws those of a comparison too. */
int ft_schedule_report_print(FILE *stream, const ft_schedule_report *report, bool draw_all,
                             ft_error *error);

int ft_schedule_report_write_json(FILE *stream, const ft_schedule_report *report, ft_error *error);

#endif
