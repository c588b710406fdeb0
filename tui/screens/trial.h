/* The fixes that a user is trying, and their replay on another thread. A zeroed trial has none. */
#ifndef FT_TUI_SCREENS_TRIAL_H
#define FT_TUI_SCREENS_TRIAL_H

#include "analyzer/whatif/question.h"
#include "tui/session/task.h"
#include "tui/terminal/canvas.h"

typedef struct tui_trial {
    ft_question question; /* its names must outlive the trial */

    /* Private. */
    tui_task task;
    atomic_bool cancel;
    const char *path;
    ft_profile *profile; /* the task's while it runs, like the next two */
    ft_plain_program program;
    double elapsed_s;
} tui_trial;

/* Each of these replays the profile at `path` anew. A change that is there already is taken back,
 * and so is a speedup of 1. Returns false if there are too many. */
bool tui_trial_change(tui_trial *trial, const char *path, ft_work_change change);
void tui_trial_toggle_network(tui_trial *trial, const char *path);

static inline bool tui_trial_is_empty(const tui_trial *trial)
{
    return trial->question.change_count == 0 && !trial->question.has_ideal_network;
}

/* The answer and the fixes, in one line. Returns whether the replay is still under way. */
bool tui_trial_draw(tui_trial *trial, double recorded_s, tui_pen pen);

/* Leaves it zeroed. */
void tui_trial_end(tui_trial *trial);

#endif
