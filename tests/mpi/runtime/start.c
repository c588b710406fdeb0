/* runtime-start plain|threads|blocks [SETTINGS]: starts a runtime, gives rank 0 some 0.2 s of work,
 * and prints on every rank how that went. */
#include <fragtune/blocks.h>
#include <stdio.h>
#include <string.h>

#include "common/clock.h"

static int doze(const void *item, void *result, void *context)
{
    (void)item;
    (void)result;
    (void)context;
    ft_sleep_until_ns(ft_clock_ns() + FT_NS_PER_S / 100);
    return 0;
}

static size_t no_size(const void *block, void *context)
{
    (void)block, (void)context;
    return 0;
}

static void pack_nothing(const void *block, void *bytes, void *context)
{
    (void)block, (void)bytes, (void)context;
}

static void *unpack_nothing(int64_t id, const void *bytes, size_t size, void *context)
{
    (void)id, (void)bytes, (void)size;
    return context;
}

static int doze_on_block(int64_t id, void *block, void *context)
{
    (void)id;
    return doze(block, NULL, context);
}

static int run_blocks(fragtune_runtime *runtime, int count)
{
    fragtune_block_type type = {no_size, pack_nothing, unpack_nothing, NULL, &type, {0}};
    fragtune_blocks *set = NULL;
    fragtune_blocks_create(runtime, "dozers", &type, &set);
    for (int id = 0; id < count; id++) {
        fragtune_blocks_add(set, id, &type);
    }
    fragtune_blocks_each(set, "doze", doze_on_block, NULL);
    int status = fragtune_blocks_balance(set);
    fragtune_blocks_destroy(set);
    return status;
}

int main(int argc, char **argv)
{
    fragtune_runtime *runtime = NULL;
    int too_early = fragtune_init(MPI_COMM_WORLD, NULL, &runtime);
    int provided = 0;
    if (argc > 1 && strcmp(argv[1], "plain") == 0) {
        MPI_Init(&argc, &argv);
    } else {
        MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    }
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    fragtune_options options = {.settings = argc > 2 ? argv[2] : NULL};
    int status = fragtune_init(MPI_COMM_WORLD, &options, &runtime);
    fragtune_statistics statistics = {0};
    if (status == FRAGTUNE_OK) {
        int count = rank == 0 ? 20 : 0;
        status = argc > 1 && strcmp(argv[1], "blocks") == 0
                     ? run_blocks(runtime, count)
                     : fragtune_map(runtime, "doze", doze, NULL, (size_t)count, NULL, 0, NULL, 0);
        fragtune_get_statistics(runtime, &statistics);
    }
    printf(
        "status=%d workers=%d helper=%d link=%s\n", status, statistics.workers, statistics.helper,
        statistics.latency_s > 0 && statistics.bandwidth_bytes_per_s > 0 ? "measured" : "unknown");
    status = fragtune_finalize(runtime);
    MPI_Finalize();
    return too_early == FRAGTUNE_ERROR_USAGE ? status : 1;
}
