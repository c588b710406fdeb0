/*
 * Block matrix product C = A B. Rank 0 writes all blocks and spawns all fragments, so any work that
 * another rank does was moved there by the balancer.
 *
 *     multiply: A[i][k], B[k][j] -> P[i][j][k]        add: P[i][j][0..n) -> C[i][j]
 */
#include "example.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int blocks;        /* along one side of a matrix */
    int side;          /* of a block */
    size_t entries;    /* in a block */
    double multiply_s; /* above 0: how long a timed product sleeps */
} problem;

static void fill_block(const problem *shape, int matrix, int i, int j, double *block)
{
    for (int row = 0; row < shape->side; row++) {
        for (int column = 0; column < shape->side; column++) {
            *block++ = example_entry(matrix, i * shape->side + row, j * shape->side + column);
        }
    }
}

static void multiply_blocks(const problem *shape, const double *restrict a,
                            const double *restrict b, double *restrict product)
{
    size_t side = (size_t)shape->side;
    memset(product, 0, shape->entries * sizeof *product);
    for (size_t i = 0; i < side; i++) {
        for (size_t k = 0; k < side; k++) {
            for (size_t j = 0; j < side; j++) {
                product[i * side + j] += a[i * side + k] * b[k * side + j];
            }
        }
    }
}

static void add_block(const problem *shape, const double *term, double *sum)
{
    for (size_t i = 0; i < shape->entries; i++) {
        sum[i] += term[i];
    }
}

static int multiply(fragtune_call *call, void *context)
{
    const problem *shape = context;
    size_t size = shape->entries * sizeof(double);
    if (shape->multiply_s > 0) {
        return example_sleep(call, size, shape->multiply_s);
    }
    double *product = fragtune_output(call, 0, size);
    if (!product) {
        return 1;
    }
    multiply_blocks(shape, fragtune_input(call, 0, NULL), fragtune_input(call, 1, NULL), product);
    return 0;
}

static int add(fragtune_call *call, void *context)
{
    const problem *shape = context;
    double *sum = fragtune_output(call, 0, shape->entries * sizeof *sum);
    if (!sum) {
        return 1;
    }
    memset(sum, 0, shape->entries * sizeof *sum);
    for (size_t k = 0; k < fragtune_input_count(call); k++) {
        add_block(shape, fragtune_input(call, k, NULL), sum);
    }
    return 0;
}

static double *block_of(const problem *shape, double *matrix, int i, int j)
{
    return matrix + (size_t)(i * shape->blocks + j) * shape->entries;
}

static double *new_matrix(const problem *shape)
{
    return example_allocate((size_t)shape->blocks * (size_t)shape->blocks,
                            shape->entries * sizeof(double));
}

static double *new_factor(const problem *shape, int which)
{
    double *matrix = new_matrix(shape);
    for (int i = 0; i < shape->blocks; i++) {
        for (int j = 0; j < shape->blocks; j++) {
            fill_block(shape, which, i, j, block_of(shape, matrix, i, j));
        }
    }
    return matrix;
}

static void put_factor(fragtune_runtime *runtime, const problem *shape, const char *name,
                       double *matrix)
{
    for (int i = 0; i < shape->blocks; i++) {
        for (int j = 0; j < shape->blocks; j++) {
            fragtune_data block = {FRAGTUNE_NAME(name, i, j), .reads = (uint32_t)shape->blocks};
            fragtune_put(runtime, &block, block_of(shape, matrix, i, j),
                         shape->entries * sizeof(double));
        }
    }
}

/* Spawns what computes C[i][j], and asks for it to be stored in `result`. */
static void spawn_block(fragtune_runtime *runtime, const problem *shape, int i, int j,
                        double *result)
{
    size_t size = shape->entries * sizeof(double);
    fragtune_data *terms = example_allocate((size_t)shape->blocks, sizeof *terms);
    for (int k = 0; k < shape->blocks; k++) {
        fragtune_data factors[] = {{FRAGTUNE_NAME("A", i, k)}, {FRAGTUNE_NAME("B", k, j)}};
        terms[k] = (fragtune_data){FRAGTUNE_NAME("P", i, j, k), .reads = 1, .size_hint = size};
        fragtune_spawn(runtime, &(fragtune_fragment){.kernel = "multiply",
                                                     .inputs = factors,
                                                     .input_count = 2,
                                                     .outputs = &terms[k],
                                                     .output_count = 1});
    }
    fragtune_data sum = {FRAGTUNE_NAME("C", i, j), .reads = 1, .size_hint = size};
    fragtune_spawn(runtime, &(fragtune_fragment){.kernel = "add",
                                                 .inputs = terms,
                                                 .input_count = (size_t)shape->blocks,
                                                 .outputs = &sum,
                                                 .output_count = 1});
    fragtune_fetch(runtime, &sum, result, size, NULL);
    free(terms);
}

static double *multiply_serially(const problem *shape, double *a, double *b)
{
    double *c = new_matrix(shape);
    double *term = example_allocate(shape->entries, sizeof *term);
    for (int i = 0; i < shape->blocks; i++) {
        for (int j = 0; j < shape->blocks; j++) {
            for (int k = 0; k < shape->blocks; k++) {
                multiply_blocks(shape, block_of(shape, a, i, k), block_of(shape, b, k, j), term);
                add_block(shape, term, block_of(shape, c, i, j));
            }
        }
    }
    free(term);
    return c;
}

int main(int argc, char **argv)
{
    problem shape = {.blocks = 10, .side = 90};
    const example_flag flags[] = {
        {"--blocks", "blocks along one side of a matrix", &shape.blocks, 1000},
        {"--block-size", "rows of a block", &shape.side, 100000},
        {0}};
    example self = {.name = "matmul",
                    .summary = "Block matrix product, with all fragments born on rank 0.",
                    .flags = flags,
                    .can_be_timed = true};
    example_start(&self, argc, argv);
    size_t block_count = (size_t)shape.blocks * (size_t)shape.blocks;
    shape.entries = (size_t)shape.side * (size_t)shape.side;
    shape.multiply_s = self.timed_s / (double)block_count / shape.blocks;
    fragtune_register(self.runtime, "multiply", multiply, &shape);
    fragtune_register(self.runtime, "add", add, &shape);

    double *a = self.rank == 0 ? new_factor(&shape, 0) : NULL;
    double *b = self.rank == 0 ? new_factor(&shape, 1) : NULL;
    double *c = self.rank == 0 ? new_matrix(&shape) : NULL;
    example_start_clock(&self);
    if (self.rank == 0) {
        put_factor(self.runtime, &shape, "A", a);
        put_factor(self.runtime, &shape, "B", b);
        for (int i = 0; i < shape.blocks; i++) {
            for (int j = 0; j < shape.blocks; j++) {
                spawn_block(self.runtime, &shape, i, j, block_of(&shape, c, i, j));
            }
        }
    }
    example_require(&self, fragtune_wait(self.runtime));
    example_stop_clock(&self);
    example_stop(&self);

    double *serial = self.check ? multiply_serially(&shape, a, b) : NULL;
    int status = example_report(&self, c, serial, block_count * shape.entries * sizeof *c);
    free(serial);
    free(a);
    free(b);
    free(c);
    return status;
}
