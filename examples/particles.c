/*
 * A simulation on <fragtune/blocks.h>. A cloud of particles drifts round a periodic strip, which is
 * cut into boxes. Each box is a block: it pushes its particles through their common field, and
 * sends those that leave it to its neighbours. The few boxes under the cloud hold nearly all the
 * work.
 */
#include <fragtune/blocks.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "examples/example.h"

typedef struct {
    double position; /* box b spans b to b + 1 */
    double velocity; /* in boxes a step, below 1 */
    int64_t number;
} particle;

typedef struct {
    particle *particles;
    size_t count;
} box;

typedef struct {
    int boxes;
    int particles;
    int steps;
    int substeps;
    fragtune_blocks *set;
} problem;

static box *append(box *to, const particle *particles, size_t count)
{
    particle *grown = example_allocate(to->count + count, sizeof *grown);
    for (size_t i = 0; i < to->count + count; i++) {
        grown[i] = i < to->count ? to->particles[i] : particles[i - to->count];
    }
    free(to->particles);
    *to = (box){grown, to->count + count};
    return to;
}

/* Makes the boxes from `first` to below `end`, and leaves the others empty. */
static box *create_boxes(const problem *task, int first, int end)
{
    box *boxes = example_allocate((size_t)task->boxes, sizeof *boxes);
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < task->particles; i++) {
            double offset =
                example_entry(0, i, 0) + example_entry(0, i, 1) + example_entry(0, i, 2);
            particle each = {task->boxes * offset / 9, 0.2 + 0.1 * example_entry(0, i, 3), i};
            box *home = &boxes[(int)each.position];
            if (pass == 1 && home->particles) {
                home->particles[home->count] = each;
            }
            home->count += pass == 0 || home->particles;
        }
        for (int i = 0; pass == 0 && i < task->boxes; i++) {
            boxes[i] = (box){
                i >= first && i < end ? example_allocate(boxes[i].count, sizeof(particle)) : NULL,
                0};
        }
    }
    return boxes;
}

static int neighbour(const problem *task, int64_t id, int side)
{
    return (int)((id + (side ? 1 : task->boxes - 1)) % task->boxes);
}

/* Moves the box's particles, and those that leave it into `leaving`, by side. The sum depends on
 * the particles' order, so a wrong order of messages would change the answer. */
static void push(const problem *task, int64_t id, box *own, box leaving[2])
{
    double centre = 0;
    for (size_t i = 0; i < own->count; i++) {
        centre += own->particles[i].position / (double)own->count;
    }
    for (int side = 0; side < 2; side++) {
        leaving[side] = (box){example_allocate(own->count, sizeof(particle)), 0};
    }
    size_t kept = 0;
    for (size_t i = 0; i < own->count; i++) {
        particle each = own->particles[i];
        for (int substep = 0; substep < task->substeps; substep++) {
            double distance = centre - each.position;
            each.velocity += 0.002 * distance / (1 + distance * distance) / task->substeps;
            each.position += fmax(fmin(each.velocity, 0.9), -0.9) / task->substeps;
        }
        if (each.position >= (double)id && each.position < (double)id + 1) {
            own->particles[kept++] = each;
        } else {
            box *side = &leaving[each.position >= (double)id];
            each.position = fmod(each.position + task->boxes, task->boxes);
            side->particles[side->count++] = each;
        }
    }
    own->count = kept;
}

/* ---- The same on blocks ---- */

static size_t size_of_box(const void *block, void *context)
{
    (void)context;
    return ((const box *)block)->count * sizeof(particle);
}

static void pack_box(const void *block, void *bytes, void *context)
{
    memcpy(bytes, ((const box *)block)->particles, size_of_box(block, context));
}

static void *unpack_box(int64_t id, const void *bytes, size_t size, void *context)
{
    (void)id, (void)context;
    return append(example_allocate(1, sizeof(box)), bytes, size / sizeof(particle));
}

static void destroy_box(void *block, void *context)
{
    (void)context;
    free(((box *)block)->particles);
    free(block);
}

static int push_box(int64_t id, void *block, void *context)
{
    const problem *task = context;
    box leaving[2];
    push(task, id, block, leaving);
    int status = 0;
    for (int side = 0; side < 2; side++) {
        status |= fragtune_blocks_send(task->set, id, neighbour(task, id, side),
                                       leaving[side].particles, size_of_box(&leaving[side], NULL));
        free(leaving[side].particles);
    }
    return status;
}

static int take_particles(int64_t id, void *block, int64_t from, const void *bytes, size_t size,
                          void *context)
{
    (void)id, (void)from, (void)context;
    if (size > 0) {
        append(block, bytes, size / sizeof(particle));
    }
    return 0;
}

static void note_positions(const box *own, double *positions)
{
    for (size_t i = 0; i < own->count; i++) {
        positions[own->particles[i].number] = own->particles[i].position;
    }
}

static void simulate(example *self, problem *task, double *positions)
{
    const fragtune_block_type type = {
        .size = size_of_box, .pack = pack_box, .unpack = unpack_box, .destroy = destroy_box};
    example_require(self, fragtune_blocks_create(self->runtime, "boxes", &type, &task->set));
    int first = (int)((int64_t)task->boxes * self->rank / self->ranks);
    int end = (int)((int64_t)task->boxes * (self->rank + 1) / self->ranks);
    box *boxes = create_boxes(task, first, end);
    for (int id = first; id < end; id++) {
        fragtune_blocks_add(task->set, id,
                            memcpy(example_allocate(1, sizeof(box)), &boxes[id], sizeof(box)));
    }
    free(boxes);

    example_start_clock(self);
    for (int step = 0; step < task->steps; step++) {
        fragtune_blocks_each(task->set, "push", push_box, task);
        example_require(self, fragtune_blocks_exchange(task->set, take_particles, NULL));
        example_require(self, fragtune_blocks_balance(task->set));
    }
    example_stop_clock(self);

    for (size_t i = 0; i < fragtune_blocks_count(task->set); i++) {
        note_positions(fragtune_blocks_at(task->set, i, NULL), positions);
    }
    MPI_Allreduce(MPI_IN_PLACE, positions, task->particles, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    example_require(self, fragtune_blocks_destroy(task->set));
}

/* Particles arrive by rising number of the box that sent them, as in an exchange. */
static void simulate_serially(const problem *task, double *positions)
{
    box *boxes = create_boxes(task, 0, task->boxes);
    box(*leaving)[2] = example_allocate((size_t)task->boxes, sizeof *leaving);
    for (int step = 0; step < task->steps; step++) {
        for (int id = 0; id < task->boxes; id++) {
            push(task, id, &boxes[id], leaving[id]);
        }
        for (int i = 0; i < 2 * task->boxes; i++) {
            box *side = &leaving[i / 2][i % 2];
            append(&boxes[neighbour(task, i / 2, i % 2)], side->particles, side->count);
            free(side->particles);
        }
    }
    for (int id = 0; id < task->boxes; id++) {
        note_positions(&boxes[id], positions);
        free(boxes[id].particles);
    }
    free(boxes);
    free(leaving);
}

int main(int argc, char **argv)
{
    problem task = {.boxes = 256, .particles = 40000, .steps = 150, .substeps = 30};
    const example_flag flags[] = {
        {"--boxes", "boxes of the strip", &task.boxes, 10000000},
        {"--particles", "particles of the cloud", &task.particles, 1000000000},
        {"--steps", "time steps", &task.steps, 1000000000},
        {"--substeps", "substeps of each push", &task.substeps, 1000000000},
        {0}};
    example self = {.name = "particles",
                    .summary = "A drifting cloud of particles, on blocks.",
                    .flags = flags};
    example_start(&self, argc, argv);
    double *positions = example_allocate((size_t)task.particles, sizeof *positions);
    double *serial = example_allocate((size_t)task.particles, sizeof *serial);
    simulate(&self, &task, positions);
    example_stop(&self);
    if (self.check) {
        simulate_serially(&task, serial);
    }
    int status =
        example_report(&self, positions, serial, (size_t)task.particles * sizeof *positions);
    free(positions);
    free(serial);
    return status;
}
