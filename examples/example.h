/* What the example programs share: flags, start-up, timing, and the line that they print. */
#ifndef FRAGTUNE_EXAMPLES_EXAMPLE_H
#define FRAGTUNE_EXAMPLES_EXAMPLE_H

#include <fragtune/runtime.h>

/* `--name N` for a whole number from 1 to `most`. A table of these ends with a zeroed entry. */
typedef struct {
    const char *name;
    const char *help;
    int *value; /* holds the default */
    int most;
} example_flag;

typedef struct {
    /* Set by the program before example_start(). */
    const char *name;
    const char *summary;
    const example_flag *flags;
    bool can_be_timed; /* it offers --timed */

    fragtune_runtime *runtime;
    int rank;
    int ranks;
    bool check;     /* compare with a serial computation */
    double timed_s; /* above 0: fragments sleep for this long in all, and compute nothing */
    double started_s;
    double elapsed_s;
    double busy_s; /* a worker's mean time in kernels */
    uint64_t migrations;
} example;

/* Reads the flags, and starts MPI and the runtime. Ends the program if it cannot. */
void example_start(example *self, int argc, char **argv);

/* These two enclose the parallel part, which rank 0 times. */
void example_start_clock(example *self);
void example_stop_clock(example *self);

/* Ends the program if a collective call of the runtime, which has said why, did not return 0. */
void example_require(example *self, int status);

/* Zeroed memory; aborts the job if there is none. */
void *example_allocate(size_t count, size_t size);

/* A reproducible number in [0, 1) for the entry of a matrix. */
double example_entry(int matrix, int row, int column);

/* What a timed fragment does in place of its work: fills its output and sleeps. */
int example_sleep(fragtune_call *call, size_t output_size, double duration_s);

/* Stops the runtime and MPI, so that the serial computation keeps no other rank waiting and stays
 * out of a recording. `check` stays set only on rank 0. */
void example_stop(example *self);

/* Prints the result on rank 0, and returns the exit status. `answer` and, under `check`,
 * `serial_answer` are `size` bytes there, and must be the same. */
int example_report(const example *self, const void *answer, const void *serial_answer, size_t size);

#endif
