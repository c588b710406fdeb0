/* The measurements behind tests/bench/blocks.sh. */
#include <fragtune/blocks.h>
#include <string.h>

#include "runtime/blocks/review.h"
#include "tests/bench/runtime/bench.h"
#include "tests/support/block_grid.h"

enum {
    SIDE = 32,
    HALO_BYTES = 512,
    EVEN_BLOCKS = 16 /* of each rank */
};

typedef struct {
    bench *self;
    fragtune_blocks *set;
    double place;
    int64_t overslept_ns;
    double sums[2]; /* messages between ranks, and seconds of work */
} simulation;

static const char HALO[HALO_BYTES];

static size_t size_of(const void *block, void *context)
{
    (void)block;
    return ((const simulation *)context)->self->bytes;
}

static void pack(const void *block, void *bytes, void *context)
{
    memcpy(bytes, block, size_of(block, context));
}

static void *unpack(int64_t id, const void *bytes, size_t size, void *context)
{
    (void)id, (void)context;
    return memcpy(bench_allocate(size), bytes, size);
}

static void destroy(void *block, void *context)
{
    (void)context;
    free(block);
}

static int ignore(int64_t id, void *block, int64_t from, const void *bytes, size_t size,
                  void *context)
{
    (void)id, (void)block, (void)from, (void)bytes, (void)size, (void)context;
    return 0;
}

static void open_set(simulation *run)
{
    const fragtune_block_type type = {size_of, pack, unpack, destroy, run, {0}};
    bench_require(fragtune_blocks_create(run->self->runtime, "grid", &type, &run->set));
}

static int sleep_and_send(int64_t id, void *block, void *context)
{
    (void)block;
    simulation *run = context;
    double weight_s = run->self->total_s / (double)run->self->count / (SIDE * SIDE) *
                      grid_weight(SIDE, id, run->place);
    int64_t due_ns = ft_clock_ns() + (int64_t)(1e9 * weight_s) - run->overslept_ns;
    ft_sleep_until_ns(due_ns);
    run->overslept_ns = ft_clock_ns() - due_ns;
    run->sums[1] += weight_s;
    for (int direction = 0; direction < 4; direction++) {
        int64_t to = grid_neighbour(SIDE, id, direction);
        if (to >= 0) {
            fragtune_blocks_send(run->set, id, to, HALO, sizeof HALO);
            run->sums[0] += !fragtune_blocks_find(run->set, to);
        }
    }
    return 0;
}

/* On a square number of ranks. The cloud crosses half the diagonal in `count` steps. */
void bench_drift(bench *self)
{
    simulation run = {.self = self};
    open_set(&run);
    int tiles = (int)sqrt(self->ranks);
    for (int id = 0; id < SIDE * SIDE; id++) {
        if (grid_tile(SIDE, id, tiles) == self->rank) {
            fragtune_blocks_add(run.set, id, bench_allocate(self->bytes));
        }
    }
    bench_require(fragtune_blocks_publish(run.set));
    int64_t start_ns = ft_clock_ns();
    for (size_t step = 0; step < self->count; step++) {
        run.place = 0.25 + 0.5 * (double)step / (double)self->count;
        run.overslept_ns = 0;
        fragtune_blocks_each(run.set, "sleep", sleep_and_send, &run);
        bench_require(fragtune_blocks_exchange(run.set, ignore, NULL));
        bench_require(fragtune_blocks_balance(run.set));
    }
    double elapsed_s = bench_seconds_since(start_ns);
    bench_require(fragtune_blocks_destroy(run.set));
    MPI_Allreduce(MPI_IN_PLACE, run.sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (self->rank == 0) {
        printf("elapsed_s=%.3f efficiency=%.3f traffic=%.3f\n", elapsed_s,
               run.sums[1] / self->ranks / elapsed_s,
               run.sums[0] / (double)self->count / (4.0 * (tiles - 1) * SIDE));
    }
}

static int spin(int64_t id, void *block, void *context)
{
    (void)id, (void)block;
    const bench *self = ((const simulation *)context)->self;
    int64_t due_ns =
        ft_clock_ns() + (int64_t)(1e9 * self->total_s / (double)self->count / EVEN_BLOCKS);
    while (ft_clock_ns() < due_ns) {
    }
    return 0;
}

static int spin_and_send(int64_t id, void *block, void *context)
{
    const simulation *run = context;
    int64_t next = (id + 1) % ((int64_t)EVEN_BLOCKS * run->self->ranks);
    return spin(id, block, context) || fragtune_blocks_send(run->set, id, next, HALO, sizeof HALO);
}

typedef enum {
    PLAIN,
    OWN_HALO,
    EXCHANGE,
    STYLE_COUNT
} step_style;

static void run_even_step(simulation *run, step_style style)
{
    const bench *self = run->self;
    for (int i = 0; style == PLAIN && i < EVEN_BLOCKS; i++) {
        spin(i, NULL, run);
    }
    if (style != PLAIN) {
        fragtune_blocks_each(run->set, "spin", style == OWN_HALO ? spin : spin_and_send, run);
    }
    if (style == EXCHANGE) {
        bench_require(fragtune_blocks_exchange(run->set, ignore, NULL));
    } else {
        char halo[HALO_BYTES];
        MPI_Sendrecv(HALO, HALO_BYTES, MPI_BYTE, (self->rank + 1) % self->ranks, 0, halo,
                     HALO_BYTES, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    bench_require(style == PLAIN ? 0 : fragtune_blocks_balance(run->set));
}

/* A ring of equal blocks. The three styles take turns, 50 steps at a time. */
void bench_even_blocks(bench *self)
{
    simulation run = {.self = self};
    open_set(&run);
    for (int i = 0; i < EVEN_BLOCKS; i++) {
        fragtune_blocks_add(run.set, self->rank * EVEN_BLOCKS + i, bench_allocate(self->bytes));
    }
    for (size_t turn = 0; turn < self->count / 50; turn++) {
        double elapsed_s[STYLE_COUNT];
        for (step_style style = 0; style < STYLE_COUNT; style++) {
            int64_t start_ns = ft_clock_ns();
            for (int step = 0; step < 50; step++) {
                run_even_step(&run, style);
            }
            elapsed_s[style] = bench_seconds_since(start_ns);
        }
        if (self->rank == 0) {
            printf("own_halo=%.4f exchange=%.4f\n", elapsed_s[OWN_HALO] / elapsed_s[PLAIN],
                   elapsed_s[EXCHANGE] / elapsed_s[PLAIN]);
        }
    }
    bench_require(fragtune_blocks_destroy(run.set));
}

/* One review of `count` blocks, with 64 on each rank and 64 ranks on each host. */
void bench_planning(bench *self)
{
    int side = (int)sqrt((double)self->count);
    int ranks = side / 8 * (side / 8);
    ft_block_survey survey = {0};
    ft_reviewer reviewer;
    bench_require(ft_reviewer_create(&reviewer, ranks, 2e-6, 1e10) |
                  grid_survey(&survey, side, side / 8, 0.3));
    for (int rank = 0; rank < ranks; rank++) {
        reviewer.ranks[rank].host = (uint32_t)rank / 64;
    }
    reviewer.host_count = (uint32_t)(ranks + 63) / 64;
    const ft_settings settings = ft_settings_default();
    ft_review_verdict verdict;
    int64_t start_ns = ft_clock_ns();
    bench_require(ft_review(&reviewer, &survey, &settings, &(ft_trigger){.steps = 3}, &verdict));
    printf("elapsed_s=%.3f before=%.3f after=%.3f moves=%u\n", bench_seconds_since(start_ns),
           reviewer.before.longest_s * ranks / reviewer.before.total_s - 1, verdict.residue,
           verdict.move_count);
    ft_block_survey_free(&survey);
    ft_reviewer_free(&reviewer);
}
