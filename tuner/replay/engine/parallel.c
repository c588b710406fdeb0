#include "tuner/replay/engine/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    size_t count;
    ft_parallel_task task;
    void *context;
    atomic_size_t next;
    atomic_bool failed;
    ft_error error;
} loop;

static void *work(void *argument)
{
    loop *shared = argument;
    for (size_t index = shared->next++; index < shared->count && !shared->failed;
         index = shared->next++) {
        ft_error error;
        if (shared->task(shared->context, index, &error) != 0 &&
            !atomic_exchange(&shared->failed, true)) {
            shared->error = error;
        }
    }
    return NULL;
}

int ft_parallel_for(size_t count, ft_parallel_task task, void *context, ft_error *error)
{
    loop shared = {.count = count, .task = task, .context = context};
    pthread_t second;
    /* Without a second thread, it merely takes longer. */
    bool has_second = count > 1 && pthread_create(&second, NULL, work, &shared) == 0;
    work(&shared);
    if (has_second) {
        pthread_join(second, NULL);
    }
    return shared.failed ? ft_fail(error, "%s", shared.error.message) : 0;
}
