/* runtime-bench CASE COUNT [SECONDS [BYTES]]: the measurements behind tests/bench/runtime-*.sh. */
#include "tests/bench/runtime/bench.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"

typedef struct {
    const char *name;
    void (*run)(bench *self);
    bool plain_init;
} bench_case;

static const bench_case CASES[] = {
    {"timed", bench_timed_graph, false},   {"timed-uneven", bench_uneven_graph, false},
    {"timed-map", bench_timed_map, false}, {"timed-map-plain", bench_timed_map, true},
    {"idle", bench_idle, false},           {"independent", bench_independent, false},
    {"chained", bench_chained, false},     {"hop", bench_hop, false},
    {"balanced", bench_balanced, false},   {"short-maps", bench_short_maps, false},
    {"pending", bench_pending, false},     {"phases", bench_phases, false},
    {"drift", bench_drift, false},         {"even-blocks", bench_even_blocks, false},
    {"planning", bench_planning, false},   {"range", bench_range, false},
    {"varying", bench_varying, false},
};

static _Noreturn void stop(const char *why)
{
    fprintf(stderr, "runtime-bench: %s\n", why);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

void bench_require(int status)
{
    if (status != FRAGTUNE_OK) {
        stop(fragtune_last_error());
    }
}

void *bench_allocate(size_t size)
{
    void *memory = malloc(size + 1);
    if (!memory) {
        stop("out of memory");
    }
    return memset(memory, 1, size);
}

int64_t bench_start_clock(bench *self)
{
    bench_require(fragtune_wait(self->runtime));
    return ft_clock_ns();
}

double bench_seconds_since(int64_t start_ns)
{
    return ft_seconds(ft_clock_ns() - start_ns);
}

int bench_empty_kernel(fragtune_call *call, void *context)
{
    (void)context;
    for (size_t i = 0; i < fragtune_output_count(call); i++) {
        uint64_t *output = fragtune_output(call, i, sizeof *output);
        if (!output) {
            return 1;
        }
        *output = i;
    }
    return 0;
}

void bench_spawn_chain(bench *self, size_t count, bool alternate)
{
    size_t stride = alternate ? (size_t)self->ranks : 1;
    for (size_t i = alternate ? (size_t)self->rank : 0; i < count; i += stride) {
        fragtune_data input = {FRAGTUNE_NAME("link", i)};
        fragtune_data output = {FRAGTUNE_NAME("link", i + 1), .reads = 1};
        fragtune_spawn(self->runtime, &(fragtune_fragment){.kernel = "empty",
                                                           .inputs = &input,
                                                           .input_count = i > 0,
                                                           .outputs = &output,
                                                           .output_count = i + 1 < count,
                                                           .pinned = alternate});
    }
}

int main(int argc, char **argv)
{
    const bench_case *chosen = NULL;
    for (size_t i = 0; i < FT_COUNT_OF(CASES) && argc > 2; i++) {
        chosen = strcmp(argv[1], CASES[i].name) == 0 ? &CASES[i] : chosen;
    }
    if (!chosen) {
        fprintf(stderr, "usage: runtime-bench CASE COUNT [SECONDS [BYTES]]\n");
        return 2;
    }
    bench self = {.count = strtoull(argv[2], NULL, 10),
                  .total_s = argc > 3 ? strtod(argv[3], NULL) : 0,
                  .bytes = argc > 4 ? strtoull(argv[4], NULL, 10) : 0};
    int provided = 0;
    if (chosen->plain_init) {
        MPI_Init(&argc, &argv);
    } else {
        MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &self.ranks);
    bench_require(fragtune_init(MPI_COMM_WORLD, &(fragtune_options){.quiet = true}, &self.runtime));
    bench_require(fragtune_register(self.runtime, "empty", bench_empty_kernel, NULL));
    chosen->run(&self);
    bench_require(fragtune_finalize(self.runtime));
    MPI_Finalize();
    return 0;
}
