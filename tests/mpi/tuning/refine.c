/* refine [map|weigh]: sleeping blocks, heavy on rank 0, that each give way to a new one every other
 * step. With `map`, a map comes first; with `weigh`, the program runs them itself. */
#include <fragtune/blocks.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCKS = 24,
    STEPS = 16
};

static fragtune_blocks *set;
static char content;

static size_t measure(const void *block, void *context)
{
    (void)block, (void)context;
    return 0;
}

static void pack(const void *block, void *bytes, void *context)
{
    (void)block, (void)bytes, (void)context;
}

static void *unpack(int64_t id, const void *bytes, size_t size, void *context)
{
    (void)id, (void)bytes, (void)size, (void)context;
    return &content;
}

static useconds_t time_us(int64_t id)
{
    return id % BLOCKS < BLOCKS / 2 ? 2000 : 100;
}

static int advance(int64_t id, void *block, void *step)
{
    usleep(time_us(id));
    return (id + *(int *)step) % 2
               ? fragtune_blocks_add(set, id + BLOCKS, block) | fragtune_blocks_remove(set, id)
               : 0;
}

static int skip(const void *item, void *result, void *context)
{
    (void)item, (void)result, (void)context;
    return 0;
}

int main(int argc, char **argv)
{
    int rank = 0;
    fragtune_runtime *runtime = NULL;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *mode = argc > 1 ? argv[1] : "";
    int status = fragtune_init(MPI_COMM_WORLD, &(fragtune_options){.quiet = true}, &runtime);
    if (strcmp(mode, "map") == 0) {
        status |= fragtune_map(runtime, "start", skip, NULL, 1, NULL, 0, NULL, 0);
    }
    status |= fragtune_blocks_create(
        runtime, "mesh", &(fragtune_block_type){.size = measure, .pack = pack, .unpack = unpack},
        &set);
    for (int id = rank * BLOCKS / 2; id < (rank + 1) * BLOCKS / 2; id++) {
        fragtune_blocks_add(set, id, &content);
    }
    for (int step = 0; step < STEPS; step++) {
        int64_t id = 0;
        for (size_t i = 0; strcmp(mode, "weigh") == 0 && fragtune_blocks_at(set, i, &id); i++) {
            usleep(time_us(id));
            fragtune_blocks_weigh(set, id, time_us(id));
        }
        if (strcmp(mode, "weigh") != 0) {
            fragtune_blocks_each(set, "advance", advance, &step);
        }
        status |= fragtune_blocks_balance(set);
    }
    status |= fragtune_blocks_destroy(set) | fragtune_finalize(runtime);
    MPI_Finalize();
    return status;
}
