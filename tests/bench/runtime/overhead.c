/* What the runtime itself costs: per fragment, per message and per phase. */
#include "tests/bench/runtime/bench.h"

#include <stdlib.h>

static void print_ns_each(const bench *self, int64_t start_ns)
{
    if (self->rank == 0) {
        printf("each_ns=%.1f\n", 1e9 * bench_seconds_since(start_ns) / (double)self->count);
    }
}

void bench_independent(bench *self)
{
    int64_t start_ns = bench_start_clock(self);
    for (size_t i = 0; i < self->count; i++) {
        fragtune_spawn(self->runtime, &(fragtune_fragment){.kernel = "empty"});
    }
    bench_require(fragtune_wait(self->runtime));
    print_ns_each(self, start_ns);
}

void bench_chained(bench *self)
{
    int64_t start_ns = bench_start_clock(self);
    bench_spawn_chain(self, self->count, false);
    bench_require(fragtune_wait(self->runtime));
    print_ns_each(self, start_ns);
}

/* Two ranks. The runtime's time includes spawning the chain. */
void bench_hop(bench *self)
{
    uint64_t token = 0;
    int64_t start_ns = bench_start_clock(self);
    for (size_t i = 0; i < self->count; i++) {
        if (i % 2 == (size_t)self->rank) {
            MPI_Send(&token, 1, MPI_UINT64_T, 1 - self->rank, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(&token, 1, MPI_UINT64_T, 1 - self->rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    if (self->rank == 0) {
        printf("raw_ns=%.1f ", 1e9 * bench_seconds_since(start_ns) / (double)self->count);
    }
    start_ns = bench_start_clock(self);
    bench_spawn_chain(self, self->count, true);
    bench_require(fragtune_wait(self->runtime));
    print_ns_each(self, start_ns);
}

/* ---- An already balanced program ---- */

/* A fixed amount of work, so that time which the runtime takes from it shows. */
static __attribute__((noinline)) void compute(int64_t rounds)
{
    volatile double result = 1;
    double value = result;
    for (int64_t i = 0; i < rounds; i++) {
        value = value * 0.999 + 0.5;
    }
    result = value;
}

static int compute_fragment(fragtune_call *call, void *context)
{
    (void)call;
    compute(*(const int64_t *)context);
    return 0;
}

static int64_t rounds_for(double duration_s)
{
    const int64_t trial_rounds = 1000000;
    double best_s = 1;
    for (int trial = 0; trial < 10; trial++) {
        int64_t start_ns = ft_clock_ns();
        compute(trial_rounds);
        double trial_s = bench_seconds_since(start_ns);
        best_s = trial_s < best_s ? trial_s : best_s;
    }
    int64_t rounds = (int64_t)((double)trial_rounds * duration_s / best_s);
    MPI_Bcast(&rounds, 1, MPI_INT64_T, 0, MPI_COMM_WORLD);
    return rounds;
}

/* Each rank has COUNT fragments of SECONDS in all. Phases alternate with the same work in a plain
 * loop, which cancels the machine's drift, and a line is printed for each pair. */
void bench_balanced(bench *self)
{
    enum {
        PAIRS = 15
    };
    static int64_t rounds;
    rounds = rounds_for(self->total_s / (double)self->count);
    fragtune_register(self->runtime, "compute", compute_fragment, &rounds);
    for (int pair = 0; pair < PAIRS; pair++) {
        int64_t start_ns = bench_start_clock(self);
        for (size_t i = 0; i < self->count; i++) {
            compute(rounds);
        }
        MPI_Barrier(MPI_COMM_WORLD);
        double plain_s = bench_seconds_since(start_ns);
        start_ns = ft_clock_ns();
        for (size_t i = 0; i < self->count; i++) {
            fragtune_spawn(self->runtime, &(fragtune_fragment){.kernel = "compute"});
        }
        bench_require(fragtune_wait(self->runtime));
        if (self->rank == 0) {
            printf("over_plain=%.5f\n", bench_seconds_since(start_ns) / plain_s);
        }
    }
}

/* ---- Short phases ---- */

static int square(const void *item, void *result, void *context)
{
    (void)context;
    *(uint64_t *)result = *(const uint64_t *)item * *(const uint64_t *)item;
    return 0;
}

/* COUNT maps over 1,000 items a rank that take a nanosecond each. */
void bench_short_maps(bench *self)
{
    enum {
        ITEMS = 1000
    };
    uint64_t items[ITEMS] = {0};
    uint64_t results[ITEMS];
    int64_t start_ns = bench_start_clock(self);
    for (size_t i = 0; i < self->count; i++) {
        bench_require(fragtune_map(self->runtime, "square", square, NULL, ITEMS, items,
                                   sizeof *items, results, sizeof *results));
    }
    print_ns_each(self, start_ns);
}
