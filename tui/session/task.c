#include "tui/session/task.h"

#include <signal.h>

static void *run(void *context)
{
    tui_task *task = context;
    task->status = task->work(task->context, &task->error);
    atomic_store(&task->done, true);
    return NULL;
}

void tui_task_start(tui_task *task, tui_work work, void *context)
{
    task->work = work;
    task->context = context;
    task->running = true;
    atomic_store(&task->done, false);

    /* The handlers that ncurses has for these must run on the thread that draws. */
    sigset_t blocked;
    sigset_t previous;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGWINCH);
    sigaddset(&blocked, SIGTSTP);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    task->threaded = pthread_create(&task->thread, NULL, run, task) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (!task->threaded) {
        run(task);
    }
}

bool tui_task_collect(tui_task *task)
{
    if (!task->running || !atomic_load(&task->done)) {
        return false;
    }
    tui_task_wait(task);
    return true;
}

void tui_task_wait(tui_task *task)
{
    if (task->running && task->threaded) {
        pthread_join(task->thread, NULL);
    }
    task->running = false;
}
