/* runtime-cases [--plain|--multiple] SUITE...: the flag chooses MPI's thread level. */
#include "tests/mpi/runtime/cases.h"

#include <stdio.h>
#include <string.h>

#include "common/clock.h"

static const char *current_case = "start";

_Noreturn void check_failed(const char *what, const char *file, int line)
{
    fprintf(stderr, "FAILED: %s: %s:%d: %s (last error: %s)\n", current_case, file, line, what,
            fragtune_last_error());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

void check_failure(int status, int expected, const char *text, const char *file, int line)
{
    char first[1024] = {0};
    snprintf(first, sizeof first, "%s", fragtune_last_error());
    if (status != expected) {
        fprintf(stderr, "the status is %d, not %d\n", status, expected);
    }
    if (status != expected || !strstr(first, text)) {
        check_failed(text, file, line);
    }
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (strcmp(first, fragtune_last_error()) != 0) {
        check_failed("the message differs from rank 0's", file, line);
    }
}

void sleep_us(int64_t duration_us)
{
    ft_sleep_until_ns(ft_clock_ns() + 1000 * duration_us);
}

int write_number(fragtune_call *call, int64_t number)
{
    for (size_t i = 0; i < fragtune_output_count(call); i++) {
        int64_t *output = fragtune_output(call, i, sizeof *output);
        if (!output) {
            return 1;
        }
        *output = number;
    }
    return 0;
}

static int64_t argument_of(const fragtune_call *call)
{
    size_t size = 0;
    const int64_t *argument = fragtune_arguments(call, &size);
    return size > 0 ? *argument : 0;
}

static int sum(fragtune_call *call, void *context)
{
    (void)context;
    int64_t total = argument_of(call);
    for (size_t i = 0; i < fragtune_input_count(call); i++) {
        total += *(const int64_t *)fragtune_input(call, i, NULL);
    }
    return write_number(call, total);
}

static int where(fragtune_call *call, void *context)
{
    sleep_us(argument_of(call));
    return write_number(call, ((const fixture *)context)->rank);
}

fragtune_fragment pinned_to(const char *kernel, int place)
{
    return (fragtune_fragment){.kernel = kernel, .hint = fragtune_on(place), .pinned = true};
}

int spawn_simple(fixture *self, fragtune_fragment fragment, int64_t argument,
                 const fragtune_data *input, const fragtune_data *output)
{
    fragment.arguments = &argument;
    fragment.argument_size = sizeof argument;
    fragment.inputs = input;
    fragment.input_count = input != NULL;
    fragment.outputs = output;
    fragment.output_count = output != NULL;
    return fragtune_spawn(self->runtime, &fragment);
}

void put_number(fixture *self, const fragtune_data *data, int64_t number)
{
    CHECK_OK(fragtune_put(self->runtime, data, &number, sizeof number));
}

int64_t fetch_number(fixture *self, const fragtune_data *data)
{
    int64_t number = -1;
    CHECK_OK(fragtune_fetch(self->runtime, data, &number, sizeof number, NULL));
    CHECK_OK(fragtune_wait(self->runtime));
    return number;
}

fragtune_statistics statistics_of(fixture *self)
{
    fragtune_statistics statistics;
    CHECK_OK(fragtune_get_statistics(self->runtime, &statistics));
    return statistics;
}

uint64_t sum_over_ranks(uint64_t value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

void check_still_works(fixture *self)
{
    fragtune_data before = {FRAGTUNE_NAME("relay", self->rank - 1)};
    fragtune_data own = {FRAGTUNE_NAME("relay", self->rank), .keep = self->rank == self->last};
    fragtune_data last = {FRAGTUNE_NAME("relay", self->last)};
    CHECK_OK(
        spawn_simple(self, pinned_to("sum", self->rank), 10, self->rank ? &before : NULL, &own));
    if (self->rank == 0) {
        CHECK_OK(fragtune_release(self->runtime, &last));
    }
    CHECK(fetch_number(self, &last) == 10 * self->ranks);
    CHECK(statistics_of(self).data_names == 0);
}

static void run_case(const test_case *chosen)
{
    current_case = chosen->name;
    fixture self = {0};
    MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &self.ranks);
    self.last = self.ranks - 1;
    fragtune_options options = {.settings = "JOBS_LEFT_THRESHOLD=0 JOBS_DIFFERENCE_RATIO=0.1",
                                .quiet = true};
    CHECK_OK(fragtune_init(MPI_COMM_WORLD, &options, &self.runtime));
    self.workers = statistics_of(&self).workers;
    CHECK_OK(fragtune_register(self.runtime, "sum", sum, NULL));
    CHECK_OK(fragtune_register(self.runtime, "where", where, &self));
    chosen->run(&self);
    CHECK_OK(fragtune_finalize(self.runtime));
    if (self.rank == 0) {
        printf("passed: %s\n", chosen->name);
    }
}

static void run_suite(const char *name)
{
    static const struct {
        const char *name;
        const test_case *cases;
    } suites[] = {{"graph", graph_cases},     {"map", map_cases},
                  {"balance", balance_cases}, {"failure", failure_cases},
                  {"misuse", misuse_cases},   {"memory", memory_cases},
                  {"large", large_cases},     {"transport", transport_cases},
                  {"thread", thread_cases},   {"sharing", sharing_cases},
                  {"blocks", blocks_cases},   {"loop", loop_cases}};
    size_t index = 0;
    while (strcmp(name, suites[index].name) != 0) {
        index++;
        CHECK(index < FT_COUNT_OF(suites));
    }
    for (const test_case *chosen = suites[index].cases; chosen->name; chosen++) {
        run_case(chosen);
    }
}

int main(int argc, char **argv)
{
    bool plain = argc > 1 && strcmp(argv[1], "--plain") == 0;
    bool multiple = argc > 1 && strcmp(argv[1], "--multiple") == 0;
    int level = multiple ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED;
    int provided = 0;
    MPI_Init_thread(&argc, &argv, plain ? MPI_THREAD_SINGLE : level, &provided);
    for (int i = 1 + plain + multiple; i < argc; i++) {
        run_suite(argv[i]);
    }
    MPI_Finalize();
    return 0;
}
