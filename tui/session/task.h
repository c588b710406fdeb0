/* Work on another thread, so that the keys stay alive meanwhile. A zeroed task is idle. */
#ifndef FRAGTUNE_TUI_SESSION_TASK_H
#define FRAGTUNE_TUI_SESSION_TASK_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "common/error.h"

typedef int (*tui_work)(void *context, ft_error *error);

typedef struct tui_task {
    bool running; /* started, and not yet waited for */
    int status;   /* of the work; to be read after the wait, like `error` */
    ft_error error;

    /* Private. */
    pthread_t thread;
    bool threaded;
    atomic_bool done;
    tui_work work;
    void *context;
} tui_task;

/* If no thread can be had, the work is done at once. */
void tui_task_start(tui_task *task, tui_work work, void *context);

/* True once: when the work has ended. The task is then idle. */
bool tui_task_collect(tui_task *task);

void tui_task_wait(tui_task *task);

#endif
