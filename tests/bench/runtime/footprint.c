/* The runtime's memory: per pending fragment, and over a long stream of phases. */
#include "tests/bench/runtime/bench.h"

#include <sys/resource.h>

static double peak_bytes(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    return 1024.0 * (double)usage.ru_maxrss;
}

/* A chain, so that each fragment is pending with an input and an output of its own. */
void bench_pending(bench *self)
{
    int64_t start_ns = bench_start_clock(self);
    double before_bytes = peak_bytes();
    bench_spawn_chain(self, self->count, false);
    bench_require(fragtune_wait(self->runtime));
    printf("each_bytes=%.1f each_ns=%.1f\n", (peak_bytes() - before_bytes) / (double)self->count,
           1e9 * bench_seconds_since(start_ns) / (double)self->count);
}

/* Names and keys are new in every phase, and data crosses between the ranks. */
static void run_phase(bench *self, size_t phase)
{
    enum {
        PAIRS = 16
    };
    for (size_t i = 0; i < PAIRS; i++) {
        fragtune_data made = {FRAGTUNE_NAME("made", phase, self->rank, i)};
        fragtune_data needed = {FRAGTUNE_NAME("made", phase, (self->rank + 1) % self->ranks, i)};
        fragtune_spawn(self->runtime, &(fragtune_fragment){.kernel = "empty",
                                                           .outputs = &made,
                                                           .output_count = 1,
                                                           .key = 1 + phase * PAIRS + i});
        fragtune_spawn(self->runtime, &(fragtune_fragment){
                                          .kernel = "empty", .inputs = &needed, .input_count = 1});
    }
    bench_require(fragtune_wait(self->runtime));
}

void bench_phases(bench *self)
{
    double settled_bytes = 0;
    int64_t start_ns = bench_start_clock(self);
    for (size_t phase = 0; phase < self->count; phase++) {
        if (phase == self->count / 10) {
            settled_bytes = peak_bytes();
        }
        run_phase(self, phase);
    }
    double growth_bytes = peak_bytes() - settled_bytes;
    double largest_bytes = 0;
    MPI_Reduce(&growth_bytes, &largest_bytes, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (self->rank == 0) {
        printf("growth_kb=%.0f each_us=%.1f\n", largest_bytes / 1000,
               1e6 * bench_seconds_since(start_ns) / (double)self->count);
    }
}
