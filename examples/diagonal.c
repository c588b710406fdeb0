/*
 * Gauss-Jordan reduction of a matrix to diagonal form, by blocks of rows. R[s][b] is block b after
 * s steps. Moving a fragment costs about as much as running it, so on a slow network the best that
 * a balancer can do is to leave most of them alone.
 *
 *     pivot: R[s][s] -> R[s+1][s]        eliminate: R[s][b], R[s+1][s] -> R[s+1][b]
 */
#include "example.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int blocks;
    int rows;          /* in a block */
    size_t columns;    /* blocks * rows, as the matrix is square */
    size_t block_size; /* in bytes */
    double fragment_s; /* above 0: how long a timed fragment sleeps */
} problem;

/* A dominant diagonal makes the reduction stable without a search for pivots. */
static double *new_matrix(const problem *shape)
{
    double *matrix = example_allocate((size_t)shape->blocks, shape->block_size);
    for (size_t row = 0; row < shape->columns; row++) {
        for (size_t column = 0; column < shape->columns; column++) {
            matrix[row * shape->columns + column] = example_entry(0, (int)row, (int)column);
        }
        matrix[row * shape->columns + row] += (double)shape->columns;
    }
    return matrix;
}

static double *block_of(const problem *shape, double *matrix, int block)
{
    return matrix + (size_t)block * (size_t)shape->rows * shape->columns;
}

/* Clears the columns of step `step` in `block`, which may be the block of pivots itself. */
static void clear_columns(const problem *shape, int step, const double *pivots, double *block)
{
    for (size_t p = 0; p < (size_t)shape->rows; p++) {
        const double *pivot = pivots + p * shape->columns;
        size_t first = (size_t)step * (size_t)shape->rows + p;
        for (size_t r = 0; r < (size_t)shape->rows; r++) {
            double *row = block + r * shape->columns;
            if (row == pivot) {
                continue;
            }
            double factor = row[first] / pivot[first];
            row[first] = 0;
            for (size_t column = first + 1; column < shape->columns; column++) {
                row[column] -= factor * pivot[column];
            }
        }
    }
}

/* Both kernels: a pivot fragment is one that has no second input. */
static int reduce(fragtune_call *call, void *context)
{
    const problem *shape = context;
    if (shape->fragment_s > 0) {
        return example_sleep(call, shape->block_size, shape->fragment_s);
    }
    const int *step = fragtune_arguments(call, NULL);
    double *block = fragtune_output(call, 0, shape->block_size);
    if (!block) {
        return 1;
    }
    memcpy(block, fragtune_input(call, 0, NULL), shape->block_size);
    const double *pivots = fragtune_input_count(call) == 2 ? fragtune_input(call, 1, NULL) : block;
    clear_columns(shape, *step, pivots, block);
    return 0;
}

static void spawn_step(fragtune_runtime *runtime, const problem *shape, int step)
{
    for (int b = 0; b < shape->blocks; b++) {
        bool is_pivot = b == step;
        fragtune_data inputs[] = {{FRAGTUNE_NAME("R", step, b)},
                                  {FRAGTUNE_NAME("R", step + 1, step)}};
        fragtune_data output = {FRAGTUNE_NAME("R", step + 1, b),
                                .reads = is_pivot ? (uint32_t)shape->blocks : 1,
                                .size_hint = shape->block_size};
        fragtune_spawn(runtime, &(fragtune_fragment){.kernel = is_pivot ? "pivot" : "eliminate",
                                                     .arguments = &step,
                                                     .argument_size = sizeof step,
                                                     .inputs = inputs,
                                                     .input_count = is_pivot ? 1 : 2,
                                                     .outputs = &output,
                                                     .output_count = 1});
    }
}

/* The reduced matrix replaces `matrix` once the wait returns. */
static void spawn_reduction(fragtune_runtime *runtime, const problem *shape, double *matrix)
{
    for (int b = 0; b < shape->blocks; b++) {
        fragtune_data first = {FRAGTUNE_NAME("R", 0, b), .reads = 1};
        fragtune_put(runtime, &first, block_of(shape, matrix, b), shape->block_size);
    }
    for (int step = 0; step < shape->blocks; step++) {
        spawn_step(runtime, shape, step);
    }
    for (int b = 0; b < shape->blocks; b++) {
        fragtune_data last = {FRAGTUNE_NAME("R", shape->blocks, b)};
        fragtune_fetch(runtime, &last, block_of(shape, matrix, b), shape->block_size, NULL);
    }
}

static double *reduce_serially(const problem *shape)
{
    double *matrix = new_matrix(shape);
    for (int step = 0; step < shape->blocks; step++) {
        double *pivots = block_of(shape, matrix, step);
        clear_columns(shape, step, pivots, pivots);
        for (int b = 0; b < shape->blocks; b++) {
            if (b != step) {
                clear_columns(shape, step, pivots, block_of(shape, matrix, b));
            }
        }
    }
    return matrix;
}

int main(int argc, char **argv)
{
    problem shape = {.blocks = 20, .rows = 30};
    const example_flag flags[] = {{"--blocks", "blocks of rows", &shape.blocks, 10000},
                                  {"--block-size", "rows of a block", &shape.rows, 10000},
                                  {0}};
    example self = {.name = "diagonal",
                    .summary = "Reduction to diagonal form, with all fragments born on rank 0.",
                    .flags = flags,
                    .can_be_timed = true};
    example_start(&self, argc, argv);
    shape.columns = (size_t)shape.blocks * (size_t)shape.rows;
    shape.block_size = (size_t)shape.rows * shape.columns * sizeof(double);
    shape.fragment_s = self.timed_s / shape.blocks / shape.blocks;
    fragtune_register(self.runtime, "pivot", reduce, &shape);
    fragtune_register(self.runtime, "eliminate", reduce, &shape);

    double *matrix = self.rank == 0 ? new_matrix(&shape) : NULL;
    example_start_clock(&self);
    if (self.rank == 0) {
        spawn_reduction(self.runtime, &shape, matrix);
    }
    example_require(&self, fragtune_wait(self.runtime));
    example_stop_clock(&self);
    example_stop(&self);

    double *serial = self.check ? reduce_serially(&shape) : NULL;
    int status = example_report(&self, matrix, serial, (size_t)shape.blocks * shape.block_size);
    free(serial);
    free(matrix);
    return status;
}
