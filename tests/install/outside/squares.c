/* Rank 0 has all the items, each of 3 ms. It is C and C++ alike. */
#include <fragtune/annotate.h>
#include <fragtune/runtime.h>
#include <stdio.h>
#include <unistd.h>

enum {
    ITEMS = 60,
    STEPS = 3,
    ITEM_US = 3000
};

static int square(const void *item, void *result, void *context)
{
    (void)context;
    usleep(ITEM_US);
    *(int *)result = *(const int *)item * *(const int *)item;
    return 0;
}

int main(int argc, char **argv)
{
    int level = 0;
    int rank = 0;
    int items[ITEMS];
    int results[ITEMS] = {0};
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    fragtune_region_begin("set-up", rank);
    for (int i = 0; i < ITEMS; i++) {
        items[i] = i;
    }
    fragtune_region_end();

    fragtune_runtime *runtime = NULL;
    int status = fragtune_init(MPI_COMM_WORLD, NULL, &runtime);
    for (int step = 0; status == 0 && step < STEPS; step++) {
        status = fragtune_map(runtime, "square", square, NULL, rank == 0 ? ITEMS : 0, items,
                              sizeof *items, results, sizeof *results);
    }
    fragtune_statistics statistics;
    if (status == 0 && rank == 0 && fragtune_get_statistics(runtime, &statistics) == 0) {
        printf("last=%d balanced=%d\n", results[ITEMS - 1], statistics.migrations > 0);
    }
    status |= fragtune_finalize(runtime);
    MPI_Finalize();
    return status != 0;
}
