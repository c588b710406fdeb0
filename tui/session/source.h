/* What the view shows: a profile, or a trace folder. A folder's job is followed while it runs, and
 * its traces are merged in the background: for a snapshot on request, and when the job ends. */
#ifndef FRAGTUNE_TUI_SESSION_SOURCE_H
#define FRAGTUNE_TUI_SESSION_SOURCE_H

#include "analyzer/browse/browser.h"
#include "analyzer/browse/live.h"
#include "tui/session/task.h"

typedef struct tui_run {
    ft_profile *profile;
    ft_summary summary;
    ft_browser browser;
    bool is_snapshot; /* of a job that was still running */
} tui_run;

typedef struct tui_source {
    const char *path;
    tui_run *run; /* NULL until a folder has been merged */
    bool is_folder;
    ft_live live;
    tui_task merging;
    const char *problem; /* why the last merge failed, or NULL */

    /* Private. */
    tui_run *next;
    char *merged_path; /* where `record` puts the folder's profile */
    bool next_is_snapshot;
    bool final_asked;
} tui_source;

/* On failure there is nothing to close. */
int tui_source_open(tui_source *source, const char *path, ft_error *error);

/* Waits for a merge that is under way. */
void tui_source_close(tui_source *source);

/* Starts to merge what a running job has recorded so far. Returns whether it did. */
bool tui_source_snapshot(tui_source *source);

/* Goes on following the job and loading the profile. */
int tui_source_work(tui_source *source, int64_t deadline_ns, ft_error *error);

/* Whether tui_source_work has more to do at once. */
bool tui_source_is_busy(const tui_source *source);

/* True when a merge has ended. The caller lets go of all that points into `run`, and then calls
 * tui_source_advance. */
bool tui_source_has_next(tui_source *source);
void tui_source_advance(tui_source *source);

/* Where the run can be opened now: `record` deletes a folder's traces once it has merged them. */
const char *tui_source_current_path(const tui_source *source);

#endif
