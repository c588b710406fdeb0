#include "example.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    EXIT_USAGE = 2,
    NANOSECONDS_PER_SECOND = 1000000000
};

static _Noreturn void leave(example *self, int status)
{
    fragtune_finalize(self->runtime);
    MPI_Finalize();
    exit(status);
}

static void print_help(const example *self)
{
    printf("usage: fragtune-example-%s [FLAG]...\n%s\n\n", self->name, self->summary);
    for (const example_flag *flag = self->flags; flag->name; flag++) {
        printf("  %-12s N  %s (%d)\n", flag->name, flag->help, *flag->value);
    }
    if (self->can_be_timed) {
        printf("  %-12s S  compute nothing: the fragments sleep for S seconds in all\n", "--timed");
    }
    printf("  %-12s    skip the comparison with a serial computation\n", "--no-check");
}

static bool read_number(const char *text, double most, double *value)
{
    char *end = NULL;
    *value = strtod(text, &end);
    return end != text && *end == '\0' && *value > 0 && *value <= most;
}

static bool read_flag(example *self, const char *name, const char *text)
{
    if (self->can_be_timed && strcmp(name, "--timed") == 0) {
        self->check = false;
        return read_number(text, 1e6, &self->timed_s);
    }
    for (const example_flag *flag = self->flags; flag->name; flag++) {
        double value = 0;
        if (strcmp(name, flag->name) == 0 && read_number(text, flag->most, &value)) {
            *flag->value = (int)value;
            return *flag->value == value;
        }
    }
    return false;
}

static void read_flags(example *self, int argc, char **argv)
{
    self->check = true;
    for (int i = 1; i < argc; i++) {
        const char *value = i + 1 < argc ? argv[i + 1] : "";
        if (strcmp(argv[i], "--help") == 0) {
            if (self->rank == 0) {
                print_help(self);
            }
            leave(self, EXIT_SUCCESS);
        } else if (strcmp(argv[i], "--no-check") == 0) {
            self->check = false;
        } else if (read_flag(self, argv[i], value)) {
            i++;
        } else {
            if (self->rank == 0) {
                fprintf(stderr, "%s: cannot use '%s %s'; see --help\n", self->name, argv[i], value);
            }
            leave(self, EXIT_USAGE);
        }
    }
}

void example_start(example *self, int argc, char **argv)
{
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &self->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &self->ranks);
    read_flags(self, argc, argv);
    example_require(self, fragtune_init(MPI_COMM_WORLD, NULL, &self->runtime));
}

void example_start_clock(example *self)
{
    self->started_s = MPI_Wtime();
}

void example_stop_clock(example *self)
{
    self->elapsed_s = MPI_Wtime() - self->started_s;
}

void example_require(example *self, int status)
{
    if (status != FRAGTUNE_OK) {
        leave(self, EXIT_FAILURE);
    }
}

void *example_allocate(size_t count, size_t size)
{
    void *memory = calloc(count > 0 ? count : 1, size);
    if (!memory) {
        fprintf(stderr, "out of memory for %zu elements; choose a smaller size\n", count);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        exit(EXIT_FAILURE);
    }
    return memory;
}

double example_entry(int matrix, int row, int column)
{
    uint64_t bits = ((uint64_t)matrix << 56U) + ((uint64_t)row << 28U) + (uint64_t)column + 1;
    for (int round = 0; round < 2; round++) {
        bits *= UINT64_C(0x9e3779b97f4a7c15);
        bits ^= bits >> 29U;
    }
    return (double)(bits >> 11U) * 0x1p-53;
}

int example_sleep(fragtune_call *call, size_t output_size, double duration_s)
{
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &end);
    int64_t nanoseconds = end.tv_nsec + (int64_t)(duration_s * NANOSECONDS_PER_SECOND);
    end.tv_sec += nanoseconds / NANOSECONDS_PER_SECOND;
    end.tv_nsec = nanoseconds % NANOSECONDS_PER_SECOND;

    void *output = fragtune_output(call, 0, output_size);
    if (!output) {
        return 1;
    }
    memset(output, 0, output_size);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR) {
    }
    return 0;
}

/* 64-bit FNV-1a. */
static uint64_t checksum(const unsigned char *bytes, size_t size)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
    }
    return hash;
}

void example_stop(example *self)
{
    fragtune_statistics statistics;
    example_require(self, fragtune_get_statistics(self->runtime, &statistics));
    int status = fragtune_finalize(self->runtime);
    self->runtime = NULL;
    example_require(self, status);
    double busy_s = statistics.kernel_s / statistics.workers / self->ranks;
    MPI_Reduce(&busy_s, &self->busy_s, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    MPI_Reduce(&statistics.migrations, &self->migrations, 1, MPI_UINT64_T, MPI_SUM, 0,
               MPI_COMM_WORLD);
    MPI_Finalize();
    self->check = self->check && self->rank == 0;
}

int example_report(const example *self, const void *answer, const void *serial_answer, size_t size)
{
    if (self->rank != 0) {
        return EXIT_SUCCESS;
    }
    bool wrong = self->check && memcmp(answer, serial_answer, size) != 0;
    const char *verdict = wrong ? "FAILED" : "passed";
    printf("%s ranks=%d answer=%016" PRIx64 " elapsed_s=%.6f busy=%.3f migrations=%" PRIu64
           " check=%s\n",
           self->name, self->ranks, checksum(answer, size), self->elapsed_s,
           self->busy_s / self->elapsed_s, self->migrations, self->check ? verdict : "skipped");
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
