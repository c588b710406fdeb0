#include "tui/session/source.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/merge/open.h"
#include "common/clock.h"
#include "common/text.h"

static const char TRACES_SUFFIX[] = ".traces";

/* What is not loaded by then comes in between the keys. */
#define FIRST_LOAD_NS (FT_NS_PER_S / 3)

static void close_run(tui_run *run)
{
    if (run) {
        ft_browser_free(&run->browser);
        ft_summary_free(&run->summary);
        ft_profile_close(run->profile);
        free(run);
    }
}

static int open_run(const char *path, tui_run **opened, ft_error *error)
{
    int64_t deadline_ns = ft_clock_ns() + FIRST_LOAD_NS;
    tui_run *run = calloc(1, sizeof *run);
    if (!run) {
        return ft_fail_memory(error);
    }
    if (ft_open_run(path, &run->profile, error) != 0 ||
        ft_summary_compute(run->profile, NULL, &run->summary, error) != 0 ||
        ft_browser_init(&run->browser, run->profile, &run->summary, error) != 0 ||
        ft_browser_load(&run->browser, deadline_ns, error) != 0) {
        close_run(run);
        return -1;
    }
    *opened = run;
    return 0;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* "run.db" for "run.db.traces/"; NULL for any other folder. */
static char *merged_path_of(const char *folder)
{
    size_t length = strlen(folder);
    size_t suffix_length = strlen(TRACES_SUFFIX);
    while (length > 0 && folder[length - 1] == '/') {
        length--;
    }
    if (length <= suffix_length ||
        strncmp(folder + length - suffix_length, TRACES_SUFFIX, suffix_length) != 0) {
        return NULL;
    }
    return strndup(folder, length - suffix_length);
}

static int open_folder(tui_source *source, const char *folder, ft_error *error)
{
    if (ft_live_open(&source->live, folder, error) != 0) {
        return -1;
    }
    source->is_folder = true;
    source->merged_path = merged_path_of(folder);
    if (tui_source_work(source, ft_clock_ns() + FIRST_LOAD_NS, error) != 0) {
        tui_source_close(source);
        return -1;
    }
    return 0;
}

int tui_source_open(tui_source *source, const char *path, ft_error *error)
{
    *source = (tui_source){.path = path};
    if (is_folder(path)) {
        return open_folder(source, path, error);
    }
    /* The job may have ended since the user last looked, and its folder become a profile. */
    char *merged = access(path, F_OK) != 0 ? merged_path_of(path) : NULL;
    if (merged && open_run(merged, &source->run, NULL) == 0) {
        source->path = source->merged_path = merged;
        return 0;
    }
    free(merged);
    char *traces = ft_text_format("%s%s", path, TRACES_SUFFIX);
    bool being_recorded = traces && access(path, F_OK) != 0 && is_folder(traces);
    int status =
        being_recorded ? open_folder(source, traces, error) : open_run(path, &source->run, error);
    free(traces);
    return status;
}

void tui_source_close(tui_source *source)
{
    tui_task_wait(&source->merging);
    close_run(source->next);
    close_run(source->run);
    ft_live_close(&source->live);
    free(source->merged_path);
}

const char *tui_source_current_path(const tui_source *source)
{
    const char *launch = source->live.launch_folder;
    if (!launch) {
        return source->path;
    }
    return source->merged_path && !is_folder(launch) ? source->merged_path : launch;
}

/* `record` may be merging the same traces, and delete them under us. Its profile then stands. */
static int merge(void *context, ft_error *error)
{
    tui_source *source = context;
    const char *path = tui_source_current_path(source);
    int status = open_run(path, &source->next, error);
    if (status != 0 || !source->next->summary.complete) {
        const char *later_path = tui_source_current_path(source);
        if (later_path != path) {
            close_run(source->next);
            source->next = NULL;
            status = open_run(later_path, &source->next, error);
        }
    }
    return status;
}

static void start_merge(tui_source *source, bool is_snapshot)
{
    source->next_is_snapshot = is_snapshot;
    source->final_asked = !is_snapshot;
    source->problem = NULL;
    tui_task_start(&source->merging, merge, source);
}

bool tui_source_snapshot(tui_source *source)
{
    if (source->live.state != FT_JOB_RUNNING || source->merging.running) {
        return false;
    }
    start_merge(source, true);
    return true;
}

int tui_source_work(tui_source *source, int64_t deadline_ns, ft_error *error)
{
    ft_live *live = &source->live;
    if (source->is_folder && ft_live_update(live, deadline_ns, error) != 0) {
        return -1;
    }
    if (live->state == FT_JOB_RUNNING) {
        /* A job that was stopped for a while has seemed to end. */
        source->final_asked = false;
        if (source->run) {
            source->run->is_snapshot = true;
        }
    } else if (live->state == FT_JOB_ENDED && !source->final_asked && !source->merging.running) {
        start_merge(source, false);
    }
    return source->run ? ft_browser_load(&source->run->browser, deadline_ns, error) : 0;
}

bool tui_source_is_busy(const tui_source *source)
{
    return source->live.busy || (source->run && !source->run->browser.loaded);
}

bool tui_source_has_next(tui_source *source)
{
    if (!tui_task_collect(&source->merging)) {
        return false;
    }
    source->problem = source->merging.status != 0 ? source->merging.error.message : NULL;
    return !source->problem;
}

void tui_source_advance(tui_source *source)
{
    close_run(source->run);
    source->run = source->next;
    source->run->is_snapshot = source->next_is_snapshot;
    source->next = NULL;
}
