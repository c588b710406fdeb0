/* batch_job outside|divided: sleeps for 1.5 s before MPI_Init and after MPI_Finalize; or runs three
 * maps, around each of which the ranks divide 0.2 s of sleep. */
#include <fragtune/runtime.h>
#include <string.h>

#include "tests/support/spin.h"

static int skip(const void *item, void *result, void *context)
{
    (void)item, (void)result, (void)context;
    return 0;
}

static int divide_work(void)
{
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    fragtune_runtime *runtime = NULL;
    int status = fragtune_init(MPI_COMM_WORLD, &(fragtune_options){.quiet = true}, &runtime);
    for (int step = 0; step < 3; step++) {
        sleep_s(0.2 / ranks);
        status |= fragtune_map(runtime, "skip", skip, NULL, 1, NULL, 0, NULL, 0);
        sleep_s(0.2 / ranks);
    }
    return status | fragtune_finalize(runtime);
}

int main(int argc, char **argv)
{
    const bool is_outside = argc > 1 && strcmp(argv[1], "outside") == 0;
    sleep_s(is_outside ? 1.5 : 0);
    MPI_Init(&argc, &argv);
    const int status = is_outside ? 0 : divide_work();
    MPI_Finalize();
    sleep_s(is_outside ? 1.5 : 0);
    return status;
}
