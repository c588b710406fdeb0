/* Tunes a profile on another thread, and hands out what it has found so far. */
#ifndef FRAGTUNE_TUI_SCREENS_TUNING_JOB_H
#define FRAGTUNE_TUI_SCREENS_TUNING_JOB_H

#include "tui/session/task.h"
#include "tuner/tune/tune.h"

typedef enum tui_tuning_stage {
    TUI_TUNING_LOADS,
    TUI_TUNING_SEARCHES, /* `current`, and the landscape's axes and finished cells, are known */
    TUI_TUNING_DONE,
    TUI_TUNING_FAILED
} tui_tuning_stage;

typedef struct tui_tuning_progress {
    tui_tuning_stage stage;
    double share_done;
    ft_settings current; /* the recording's, or else the defaults */
    ft_tuning tuning;
    ft_error error;
} tui_tuning_progress;

typedef struct tui_tuning_job tui_tuning_job;

/* NULL when out of memory. */
tui_tuning_job *tui_tuning_job_create(const char *path);

/* Stops any search that is under way, and starts one; with 0, for as many ranks as `tune` would. */
void tui_tuning_job_start(tui_tuning_job *job, int ranks);

void tui_tuning_job_poll(tui_tuning_job *job, tui_tuning_progress *progress);

/* Accepts NULL. */
void tui_tuning_job_destroy(tui_tuning_job *job);

#endif
