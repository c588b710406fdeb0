/* The maps of <fragtune/map.h>, each in turn with its plain loop. */
#include <fragtune/map.h>
#include <math.h>
#include <stdlib.h>

#include "tests/bench/runtime/bench.h"

enum {
    PAIRS = 15,
    ROUNDS = 42, /* about 0.2 us */
    LARGEST_ITEM = 40000
};

static double iterate(double value, int rounds)
{
    for (int i = 0; i < rounds; i++) {
        value = sqrt(value + 1);
    }
    return value;
}

static __attribute__((noinline)) int run_range(const fragtune_range *range, void *context)
{
    (void)context;
    const double *items = range->arrays[0];
    double *results = range->arrays[1];
    for (size_t i = 0; i < range->count; i++) {
        results[i] = iterate(items[i], ROUNDS);
    }
    return 0;
}

static void print_pair(const bench *self, double plain_s, int64_t start_ns)
{
    if (self->rank == 0) {
        printf("over_plain=%.5f plain_ns=%.0f\n", bench_seconds_since(start_ns) / plain_s,
               1e9 * plain_s / (double)self->count);
    }
}

void bench_range(bench *self)
{
    double *items = bench_allocate(self->count * sizeof *items);
    double *results = bench_allocate(self->count * sizeof *results);
    fragtune_array arrays[] = {{items, sizeof *items, FRAGTUNE_IN},
                               {results, sizeof *results, FRAGTUNE_OUT}};
    for (int pair = 0; pair < PAIRS; pair++) {
        int64_t start_ns = bench_start_clock(self);
        run_range(&(fragtune_range){.count = self->count, .arrays = {items, results}}, NULL);
        MPI_Barrier(MPI_COMM_WORLD);
        double plain_s = bench_seconds_since(start_ns);
        start_ns = ft_clock_ns();
        bench_require(fragtune_map_range(self->runtime,
                                         &(fragtune_loop){.name = "range", .count = self->count},
                                         run_range, arrays, 2));
        print_pair(self, plain_s, start_ns);
    }
    free(items);
    free(results);
}

static int run_row(const void *item, size_t size, fragtune_bytes *result, void *context)
{
    (void)context;
    double *row = malloc(size);
    for (size_t i = 0; row && i < size / sizeof *row; i++) {
        row[i] = iterate(((const double *)item)[i], ROUNDS);
    }
    *result = (fragtune_bytes){row, size};
    return row == NULL;
}

static void free_results(fragtune_bytes *results, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(results[i].data);
    }
}

/* Rank 0's rows are four times as long as the others', so on 2 ranks 1.6 is the best speedup. */
void bench_varying(bench *self)
{
    fragtune_bytes *items = bench_allocate(2 * self->count * sizeof *items);
    fragtune_bytes *results = items + self->count;
    for (size_t i = 0; i < self->count; i++) {
        size_t size = sizeof(double) *
                      (1 + i * 7919 % (LARGEST_ITEM / sizeof(double) / (self->rank ? 4 : 1)));
        items[i] = (fragtune_bytes){bench_allocate(size), size};
    }
    for (int pair = 0; pair < PAIRS; pair++) {
        int64_t start_ns = bench_start_clock(self);
        for (size_t i = 0; i < self->count; i++) {
            bench_require(run_row(items[i].data, items[i].size, &results[i], NULL));
        }
        MPI_Barrier(MPI_COMM_WORLD);
        double plain_s = bench_seconds_since(start_ns);
        free_results(results, self->count);
        start_ns = bench_start_clock(self);
        bench_require(fragtune_map_varying(self->runtime,
                                           &(fragtune_loop){.name = "rows", .count = self->count},
                                           run_row, items, results));
        print_pair(self, plain_s, start_ns);
        free_results(results, self->count);
    }
    free_results(items, self->count);
    free(items);
}
