/* Cases whose fragments sleep, so that many ranks can run faithfully on few cores. */
#include "tests/bench/runtime/bench.h"
#include "tests/support/normal.h"

#include <stdlib.h>

static void sleep_one_share(const bench *self)
{
    ft_sleep_until_ns(ft_clock_ns() + (int64_t)(1e9 * self->total_s / (double)self->count));
}

static int sleep_fragment(fragtune_call *call, void *context)
{
    size_t size = 0;
    const int64_t *time_ns = fragtune_arguments(call, &size);
    if (size > 0) {
        ft_sleep_until_ns(ft_clock_ns() + *time_ns);
    } else {
        sleep_one_share(context);
    }
    return bench_empty_kernel(call, NULL);
}

/* Log-normal times with this sigma, which add up to the total. The caller frees them. */
static int64_t *draw_times_ns(const bench *self, double sigma)
{
    int64_t *times_ns = bench_allocate(self->count * sizeof *times_ns);
    double sum = 0;
    ft_random random = {1};
    for (size_t i = 0; i < self->count; i++) {
        sum += exp(sigma * ft_random_normal(&random));
    }
    random = (ft_random){1};
    for (size_t i = 0; i < self->count; i++) {
        times_ns[i] = (int64_t)(1e9 * self->total_s * exp(sigma * ft_random_normal(&random)) / sum);
    }
    return times_ns;
}

static int sleep_item(const void *item, void *result, void *context)
{
    (void)item;
    sleep_one_share(context);
    *(uint64_t *)result = 0;
    return 0;
}

static void print_elapsed(bench *self, int64_t start_ns)
{
    double elapsed_s = bench_seconds_since(start_ns);
    fragtune_statistics statistics;
    bench_require(fragtune_get_statistics(self->runtime, &statistics));
    if (self->rank == 0) {
        printf("elapsed_s=%.4f given_away=%llu latency_us=%.1f bandwidth_mb_per_s=%.0f\n",
               elapsed_s, (unsigned long long)statistics.migrations, 1e6 * statistics.latency_s,
               1e-6 * statistics.bandwidth_bytes_per_s);
    }
}

/* The inputs exist before the clock starts, and the results end on rank 0. */
static void run_graph(bench *self, double sigma)
{
    int64_t *times_ns = draw_times_ns(self, sigma);
    fragtune_register(self->runtime, "sleep", sleep_fragment, self);
    size_t count = self->rank == 0 ? self->count : 0;
    void *bytes = bench_allocate(self->bytes);
    fragtune_data *results = bench_allocate(count * sizeof *results);
    bench_start_clock(self);
    for (size_t i = 0; i < count; i++) {
        fragtune_data input = {FRAGTUNE_NAME("input", i), .reads = 1};
        fragtune_put(self->runtime, &input, bytes, self->bytes);
    }
    int64_t start_ns = ft_clock_ns();
    for (size_t i = 0; i < count; i++) {
        fragtune_data input = {FRAGTUNE_NAME("input", i)};
        results[i] = (fragtune_data){FRAGTUNE_NAME("result", i), .reads = 1, .size_hint = 8};
        fragtune_spawn(self->runtime, &(fragtune_fragment){.kernel = "sleep",
                                                           .arguments = &times_ns[i],
                                                           .argument_size = sizeof *times_ns,
                                                           .inputs = &input,
                                                           .input_count = 1,
                                                           .outputs = &results[i],
                                                           .output_count = 1});
    }
    if (self->rank == 0) {
        fragtune_fragment gather = {
            .kernel = "empty", .inputs = results, .input_count = count, .pinned = true};
        fragtune_spawn(self->runtime, &gather);
    }
    bench_require(fragtune_wait(self->runtime));
    print_elapsed(self, start_ns);
    free(results);
    free(bytes);
    free(times_ns);
}

void bench_timed_graph(bench *self)
{
    run_graph(self, 0);
}

void bench_uneven_graph(bench *self)
{
    run_graph(self, 0.8);
}

void bench_timed_map(bench *self)
{
    size_t count = self->rank == 0 ? self->count : 0;
    void *items = bench_allocate(count * self->bytes);
    uint64_t *results = bench_allocate(count * sizeof *results);
    int64_t start_ns = bench_start_clock(self);
    bench_require(fragtune_map(self->runtime, "sleep", sleep_item, self, count, items, self->bytes,
                               results, sizeof *results));
    print_elapsed(self, start_ns);
    free(results);
    free(items);
}

static double processor_s(void)
{
    struct timespec used = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return ft_seconds(used.tv_sec * FT_NS_PER_S + used.tv_nsec);
}

/* The last rank sleeps in pinned fragments; the others have nothing to do. */
void bench_idle(bench *self)
{
    fragtune_register(self->runtime, "sleep", sleep_fragment, self);
    bool is_idle = self->rank + 1 < self->ranks;
    int64_t start_ns = bench_start_clock(self);
    double start_s = processor_s();
    for (size_t i = 0; i < self->count && !is_idle; i++) {
        fragtune_spawn(self->runtime, &(fragtune_fragment){.kernel = "sleep", .pinned = true});
    }
    bench_require(fragtune_wait(self->runtime));
    double share = is_idle ? (processor_s() - start_s) / bench_seconds_since(start_ns) : 0;
    double largest = 0;
    MPI_Reduce(&share, &largest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (self->rank == 0) {
        printf("core_percent=%.2f\n", 100 * largest);
    }
}
