/* starpu-bench independent|chained COUNT: StarPU's time for the empty tasks of runtime-bench. */
#include <starpu.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"

static void do_nothing(void *buffers[], void *argument)
{
    (void)buffers;
    (void)argument;
}

int main(int argc, char **argv)
{
    if (argc != 3 || starpu_init(NULL) != 0) {
        fprintf(stderr, "usage: starpu-bench independent|chained COUNT\n");
        return 2;
    }
    bool chained = strcmp(argv[1], "chained") == 0;
    long count = strtol(argv[2], NULL, 10);
    uint64_t token = 0;
    starpu_data_handle_t handle = NULL;
    starpu_variable_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)&token, sizeof token);
    struct starpu_codelet codelet = {
        .cpu_funcs = {do_nothing}, .nbuffers = chained, .modes = {STARPU_RW}};

    int64_t start_ns = ft_clock_ns();
    for (long i = 0; i < count; i++) {
        struct starpu_task *task = starpu_task_create();
        task->cl = &codelet;
        task->handles[0] = handle;
        if (starpu_task_submit(task) != 0) {
            return 1;
        }
    }
    starpu_task_wait_for_all();
    printf("each_ns=%.1f\n", (double)(ft_clock_ns() - start_ns) / (double)count);

    starpu_data_unregister(handle);
    starpu_shutdown();
    return 0;
}
