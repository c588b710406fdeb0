/* refine [MODE]: sleeping blocks, heavy on the first of two ranks, that each give way to a new one
 * every other step.
 *   map      a map comes first
 *   weigh    the program runs them itself
 *   regrid   the program replaces them, outside kernels
 *   bud      they stay, and each adds one more in step 3
 *   sets     the steps are spread over four sets, one after another
 *   teams    each pair of ranks has its own runtime, and an odd last rank has none */
#include <fragtune/blocks.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCKS = 24,
    STEPS = 16
};

static fragtune_blocks *set;
static char content;
static const char *mode;

static bool is_mode(const char *name)
{
    return strcmp(mode, name) == 0;
}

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
    if (is_mode("bud")) {
        return *(int *)step == 3 ? fragtune_blocks_add(set, id + BLOCKS, block) : 0;
    }
    return (id + *(int *)step) % 2 && !is_mode("regrid")
               ? fragtune_blocks_add(set, id + BLOCKS, block) | fragtune_blocks_remove(set, id)
               : 0;
}

static int skip(const void *item, void *result, void *context)
{
    (void)item, (void)result, (void)context;
    return 0;
}

static void regrid(void)
{
    int64_t id = 0;
    for (size_t left = fragtune_blocks_count(set); left > 0; left--) {
        fragtune_blocks_at(set, 0, &id);
        fragtune_blocks_remove(set, id);
        fragtune_blocks_add(set, id + BLOCKS, &content);
    }
}

static int run_set(fragtune_runtime *runtime, int rank, int steps)
{
    int status = fragtune_blocks_create(
        runtime, "mesh", &(fragtune_block_type){.size = measure, .pack = pack, .unpack = unpack},
        &set);
    for (int id = rank * BLOCKS / 2; id < (rank + 1) * BLOCKS / 2; id++) {
        fragtune_blocks_add(set, id, &content);
    }
    for (int step = 0; step < steps; step++) {
        int64_t id = 0;
        for (size_t i = 0; is_mode("weigh") && fragtune_blocks_at(set, i, &id); i++) {
            usleep(time_us(id));
            fragtune_blocks_weigh(set, id, time_us(id));
        }
        if (!is_mode("weigh")) {
            fragtune_blocks_each(set, "advance", advance, &step);
        }
        if (is_mode("regrid")) {
            regrid();
        }
        status |= fragtune_blocks_balance(set);
    }
    return status | fragtune_blocks_destroy(set);
}

static int simulate(MPI_Comm team, int rank)
{
    fragtune_runtime *runtime = NULL;
    int status = fragtune_init(team, &(fragtune_options){.quiet = true}, &runtime);
    if (is_mode("map")) {
        status |= fragtune_map(runtime, "start", skip, NULL, 1, NULL, 0, NULL, 0);
    }
    const int sets = is_mode("sets") ? 4 : 1;
    for (int i = 0; i < sets; i++) {
        status |= run_set(runtime, rank, STEPS / sets);
    }
    return status | fragtune_finalize(runtime);
}

int main(int argc, char **argv)
{
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    mode = argc > 1 ? argv[1] : "";
    MPI_Comm team = MPI_COMM_WORLD;
    if (is_mode("teams")) {
        MPI_Comm_split(MPI_COMM_WORLD, rank / 2 < ranks / 2 ? rank / 2 : MPI_UNDEFINED, rank,
                       &team);
    }
    const int status = team == MPI_COMM_NULL ? 0 : simulate(team, rank % 2);
    MPI_Finalize();
    return status;
}
