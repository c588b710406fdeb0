#include "tui/screens/tuning_job.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The keys come first, and so do the other users of a login node. */
enum {
    NICENESS = 10
};

struct tui_tuning_job {
    tui_task task;
    atomic_bool cancel;
    char *path;
    int ranks;
    ft_study study; /* the task's while it runs, like the next two */
    bool has_study;
    ft_tuning result;
    pthread_mutex_t lock;
    tui_tuning_progress shared;
};

tui_tuning_job *tui_tuning_job_create(const char *path)
{
    tui_tuning_job *job = calloc(1, sizeof *job);
    char *copy = strdup(path);
    if (!job || !copy || pthread_mutex_init(&job->lock, NULL) != 0) {
        free(job);
        free(copy);
        return NULL;
    }
    job->path = copy;
    return job;
}

static void observe(void *context, const ft_landscape *landscape, double share_done)
{
    tui_tuning_job *job = context;
    pthread_mutex_lock(&job->lock);
    job->shared.stage = TUI_TUNING_SEARCHES;
    job->shared.share_done = share_done;
    job->shared.current = job->study.graph.settings;
    job->shared.tuning.ranks = job->result.ranks;
    job->shared.tuning.landscape = *landscape;
    pthread_mutex_unlock(&job->lock);
}

static int tune(void *context, ft_error *error)
{
    tui_tuning_job *job = context;
    /* On Linux this is the calling thread's own, and those that it starts inherit it. */
    (void)!nice(NICENESS);
    if (!job->has_study && ft_study_open(job->path, &job->study, error) != 0) {
        return -1;
    }
    job->has_study = true;
    const ft_tune_request request = {
        .ranks = job->ranks, .observer = observe, .context = job, .cancel = &job->cancel};
    return ft_tune(&job->study, 1, &request, &job->result, error);
}

static void stop(tui_tuning_job *job)
{
    atomic_store(&job->cancel, true);
    tui_task_wait(&job->task);
    atomic_store(&job->cancel, false);
}

void tui_tuning_job_start(tui_tuning_job *job, int ranks)
{
    stop(job);
    job->ranks = ranks;
    job->shared = (tui_tuning_progress){.stage = TUI_TUNING_LOADS};
    tui_task_start(&job->task, tune, job);
}

void tui_tuning_job_poll(tui_tuning_job *job, tui_tuning_progress *progress)
{
    if (tui_task_collect(&job->task)) {
        job->shared.stage = job->task.status == 0 ? TUI_TUNING_DONE : TUI_TUNING_FAILED;
        job->shared.error = job->task.error;
        if (job->task.status == 0) {
            job->shared.current = job->study.graph.settings;
            job->shared.tuning = job->result;
        }
    }
    pthread_mutex_lock(&job->lock);
    *progress = job->shared;
    pthread_mutex_unlock(&job->lock);
}

void tui_tuning_job_destroy(tui_tuning_job *job)
{
    if (!job) {
        return;
    }
    stop(job);
    if (job->has_study) {
        ft_study_free(&job->study);
    }
    pthread_mutex_destroy(&job->lock);
    free(job->path);
    free(job);
}
