/*
 * An ordinary iterative MPI program that adopts fragtune_map. A torch moves along a rod, which is
 * split evenly between the ranks. Each step conducts heat, after a halo exchange, and then
 * integrates a reaction in every cell. The reaction is stiff under the torch, so one rank has
 * nearly all the work, and not always the same one.
 */
#include "example.h"

#include <stdlib.h>

typedef struct {
    int cells;
    int steps;
    int substeps; /* of the reaction, right under the torch */
    int step;     /* the current one */
} problem;

typedef struct {
    double temperature;
    double heating; /* from 0, away from the torch, to 1 */
} cell;

/* A stretch of the rod. Its temperatures are at 1..count, between two halo cells. */
typedef struct {
    int first;
    int count;
    double *temperatures;
    cell *cells;
} stretch;

static int first_cell(const problem *task, int rank, int ranks)
{
    return (int)((int64_t)task->cells * rank / ranks);
}

static stretch new_stretch(int first, int end)
{
    size_t count = (size_t)(end - first);
    return (stretch){first, end - first, example_allocate(count + 2, sizeof(double)),
                     example_allocate(count, sizeof(cell))};
}

static void free_stretch(stretch *part)
{
    free(part->temperatures);
    free(part->cells);
}

static double heating_at(const problem *task, int index)
{
    const double radius = 0.04;
    double torch = 0.1 + 0.8 * (task->step + 0.5) / task->steps;
    double distance = ((index + 0.5) / task->cells - torch) / radius;
    return distance * distance < 1 ? 1 - distance * distance : 0;
}

static void conduct(const problem *task, stretch *part)
{
    const double *t = part->temperatures;
    for (int i = 1; i <= part->count; i++) {
        part->cells[i - 1].temperature = t[i] + 0.25 * (t[i - 1] - 2 * t[i] + t[i + 1]);
        part->cells[i - 1].heating = heating_at(task, part->first + i - 1);
    }
}

/* The body of the loop that fragtune_map balances. */
static int react(const void *item, void *result, void *context)
{
    const cell *state = item;
    const problem *task = context;
    int substeps = 1 + (int)((state->heating + 0.001) * task->substeps);
    double duration = 1.0 / substeps;
    double t = state->temperature;
    for (int i = 0; i < substeps; i++) {
        t += duration * (state->heating + t * t / (1 + t * t) - 0.7 * t);
    }
    *(double *)result = t;
    return 0;
}

static void exchange_halos(const example *self, stretch *part)
{
    int left = self->rank > 0 ? self->rank - 1 : MPI_PROC_NULL;
    int right = self->rank + 1 < self->ranks ? self->rank + 1 : MPI_PROC_NULL;
    double *t = part->temperatures;
    MPI_Sendrecv(&t[1], 1, MPI_DOUBLE, left, 0, &t[part->count + 1], 1, MPI_DOUBLE, right, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&t[part->count], 1, MPI_DOUBLE, right, 1, &t[0], 1, MPI_DOUBLE, left, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void simulate(example *self, problem *task, stretch *part)
{
    for (task->step = 0; task->step < task->steps; task->step++) {
        exchange_halos(self, part);
        conduct(task, part);
        /* In place of: for (i = 0; i < count; i++) react(&cells[i], &temperatures[i + 1], task); */
        int status =
            fragtune_map(self->runtime, "react", react, task, (size_t)part->count, part->cells,
                         sizeof(cell), part->temperatures + 1, sizeof(double));
        example_require(self, status);
    }
}

static void simulate_serially(problem *task, stretch *rod)
{
    for (task->step = 0; task->step < task->steps; task->step++) {
        conduct(task, rod);
        for (int i = 0; i < rod->count; i++) {
            react(&rod->cells[i], &rod->temperatures[i + 1], task);
        }
    }
}

static double *gather(const example *self, const problem *task, const stretch *part)
{
    double *rod = example_allocate(self->rank == 0 ? (size_t)task->cells : 0, sizeof *rod);
    int *counts = example_allocate((size_t)self->ranks, sizeof *counts);
    int *firsts = example_allocate((size_t)self->ranks, sizeof *firsts);
    for (int rank = 0; rank < self->ranks; rank++) {
        firsts[rank] = first_cell(task, rank, self->ranks);
        counts[rank] = first_cell(task, rank + 1, self->ranks) - firsts[rank];
    }
    MPI_Gatherv(part->temperatures + 1, part->count, MPI_DOUBLE, rod, counts, firsts, MPI_DOUBLE, 0,
                MPI_COMM_WORLD);
    free(counts);
    free(firsts);
    return rod;
}

int main(int argc, char **argv)
{
    problem task = {.cells = 4096, .steps = 60, .substeps = 22000};
    const example_flag flags[] = {
        {"--cells", "cells of the rod; at least one a rank", &task.cells, 1000000000},
        {"--steps", "time steps, over which the torch passes once", &task.steps, 1000000000},
        {"--substeps", "substeps of the reaction under the torch", &task.substeps, 1000000000},
        {0}};
    example self = {.name = "hotspot",
                    .summary =
                        "Heat and a reaction in a rod under a moving torch, by fragtune_map.",
                    .flags = flags};
    example_start(&self, argc, argv);
    if (task.cells < self.ranks) {
        task.cells = self.ranks;
    }

    stretch part = new_stretch(first_cell(&task, self.rank, self.ranks),
                               first_cell(&task, self.rank + 1, self.ranks));
    example_start_clock(&self);
    simulate(&self, &task, &part);
    example_stop_clock(&self);

    double *rod = gather(&self, &task, &part);
    example_stop(&self);

    stretch serial = new_stretch(0, self.check ? task.cells : 0);
    if (self.check) {
        simulate_serially(&task, &serial);
    }
    int status =
        example_report(&self, rod, serial.temperatures + 1, (size_t)task.cells * sizeof *rod);
    free(rod);
    free_stretch(&serial);
    free_stretch(&part);
    return status;
}
