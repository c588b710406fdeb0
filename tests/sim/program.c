#include "tests/sim/program.h"

#include "tests/support/normal.h"
#include "tests/support/unit.h"

const char *const sim_group_names[SIM_GROUPS] = {"multiply", "add", "split", "relax"};

void sim_add_phase(sim_program *program)
{
    program->phase_count++;
}

static int last_phase(sim_program *program)
{
    program->phase_count = FT_MAX(program->phase_count, 1);
    return program->phase_count - 1;
}

int sim_add_task(sim_program *program, int group, int rank, double duration_s)
{
    sim_task task = {.group = group,
                     .phase = last_phase(program),
                     .rank = rank,
                     .parent = SIM_NONE,
                     .first_child = SIM_NONE,
                     .next_sibling = SIM_NONE,
                     .duration_s = duration_s};
    if (ft_array_push(&program->tasks, task) != 0) {
        unit_stop("out of memory", __FILE__, __LINE__);
    }
    return (int)program->tasks.count - 1;
}

int sim_add_child(sim_program *program, int parent, int group, double duration_s)
{
    int child = sim_add_task(program, group, SIM_NONE, duration_s);
    sim_task *tasks = program->tasks.items;
    tasks[child].parent = parent;
    tasks[child].next_sibling = tasks[parent].first_child;
    tasks[parent].first_child = child;
    return child;
}

int sim_add_put(sim_program *program, int rank, uint64_t size_bytes)
{
    sim_datum datum = {.index = (int64_t)program->data.count,
                       .home = SIM_NONE,
                       .size_bytes = size_bytes,
                       .phase = last_phase(program),
                       .put_rank = rank};
    if (ft_array_push(&program->data, datum) != 0) {
        unit_stop("out of memory", __FILE__, __LINE__);
    }
    return (int)program->data.count - 1;
}

int sim_add_datum(sim_program *program, uint64_t size_bytes)
{
    return sim_add_put(program, SIM_NONE, size_bytes);
}

int sim_add_output(sim_program *program, int task, uint64_t size_bytes)
{
    int datum = sim_add_datum(program, size_bytes);
    sim_writes(program, task, datum);
    return datum;
}

void sim_reads(sim_program *program, int task, int datum)
{
    sim_task *reader = &program->tasks.items[task];
    reader->inputs[reader->spawn.input_count++] = datum;
}

void sim_writes(sim_program *program, int task, int datum)
{
    sim_task *writer = &program->tasks.items[task];
    writer->outputs[writer->spawn.output_count++] = datum;
}

void sim_add_bag(sim_program *program, int rank, int count, double duration_s, uint64_t input_bytes)
{
    for (int i = 0; i < count; i++) {
        int task = sim_add_task(program, 0, rank, duration_s);
        int input = sim_add_put(program, rank, input_bytes);
        program->data.items[input].reads = 1;
        sim_reads(program, task, input);
        sim_add_output(program, task, 8);
    }
}

void sim_program_free(sim_program *program)
{
    ft_array_free(&program->tasks);
    ft_array_free(&program->data);
}

/* ---- Random programs ---- */

typedef struct {
    sim_program program;
    ft_random *random;
    int rank_count;
    double scale_s;
    int hot_rank; /* where the program spawns everything; SIM_NONE for anywhere */
} generator;

static int below(generator *maker, int bound)
{
    return (int)ft_random_below(maker->random, (uint64_t)bound);
}

static bool one_in(generator *maker, int odds)
{
    return below(maker, odds) == 0;
}

static int any_rank(generator *maker)
{
    return maker->hot_rank != SIM_NONE ? maker->hot_rank : below(maker, maker->rank_count);
}

static void dress_datum(generator *maker, int index, int first_of_phase)
{
    static const uint64_t sizes[] = {0, 8, 8, 900, 5000, 200000, UINT64_C(5) << 30};
    sim_datum *datum = &maker->program.data.items[index];
    datum->size_bytes = sizes[below(maker, (int)FT_COUNT_OF(sizes) - !one_in(maker, 20))];
    datum->home = one_in(maker, 5) ? below(maker, 100) : SIM_NONE;
    datum->keep = one_in(maker, 4);
    /* Names that are not kept come round again in each phase. */
    datum->index = datum->keep ? -index - 1 : index - first_of_phase;
}

static void add_inputs(generator *maker, int task, int data_count)
{
    sim_program *program = &maker->program;
    for (int wanted = data_count > 0 ? below(maker, 4) : 0; wanted > 0; wanted--) {
        int datum =
            data_count - 1 - below(maker, one_in(maker, 2) ? data_count : FT_MIN(data_count, 5));
        if (program->data.items[datum].keep ||
            program->data.items[datum].phase == last_phase(program)) {
            sim_reads(program, task, datum);
        }
    }
}

static void add_random_task(generator *maker, int first_task, int first_datum)
{
    sim_program *program = &maker->program;
    int earlier = (int)program->tasks.count - first_task;
    double duration_s =
        one_in(maker, 8) ? 0 : maker->scale_s * exp(ft_random_normal(maker->random));
    int group = below(maker, SIM_GROUPS);
    int task = earlier > 0 && one_in(maker, 3)
                   ? sim_add_child(program, first_task + below(maker, earlier), group, duration_s)
                   : sim_add_task(program, group, any_rank(maker), duration_s);
    ft_spawn *spawn = &program->tasks.items[task].spawn;
    spawn->recurrence = one_in(maker, 2) ? (uint64_t)earlier + 1 : 0;
    if (program->tasks.items[task].parent == SIM_NONE && one_in(maker, 6)) {
        spawn->batch = (ft_batch){.item_count = 1 + (uint64_t)below(maker, 50),
                                  .items.size_bytes = (uint64_t)below(maker, 4000),
                                  .result_bytes = (uint64_t)below(maker, 4000)};
        return;
    }
    spawn->has_hint = one_in(maker, 4);
    spawn->hint = below(maker, 200) - 100;
    spawn->pinned = one_in(maker, 6);
    spawn->priority = one_in(maker, 5) ? below(maker, 5) - 2 : 0;
    spawn->cost_hint = one_in(maker, 4) ? maker->scale_s * (1 + below(maker, 1000)) / 100 : 0;
    add_inputs(maker, task, (int)program->data.count);
    for (int outputs = below(maker, 3); outputs > 0; outputs--) {
        dress_datum(maker, sim_add_output(program, task, 0), first_datum);
    }
}

/* States the true read counts of some data, and drops some of what is kept. */
static void settle_lifetimes(generator *maker)
{
    sim_program *program = &maker->program;
    for (size_t i = 0; i < program->tasks.count; i++) {
        const sim_task *task = &program->tasks.items[i];
        for (size_t j = 0; j < task->spawn.input_count; j++) {
            sim_datum *datum = &program->data.items[task->inputs[j]];
            datum->reads++;
            datum->drop_phase = task->phase;
        }
    }
    for (size_t i = 0; i < program->data.count; i++) {
        sim_datum *datum = &program->data.items[i];
        int last_use = FT_MAX(datum->drop_phase, datum->phase);
        datum->reads = one_in(maker, 2) ? datum->reads : 0;
        datum->dropping_rank = below(maker, maker->rank_count);
        datum->drop_phase = datum->keep && one_in(maker, 2) ? last_use + below(maker, 2) : 0;
    }
}

sim_program sim_random_program(ft_random *random, int rank_count)
{
    generator maker = {.random = random, .rank_count = rank_count};
    for (int phases = 1 + below(&maker, 4); phases > 0; phases--) {
        sim_add_phase(&maker.program);
        maker.scale_s = pow(10, -below(&maker, 7));
        maker.hot_rank = one_in(&maker, 2) ? below(&maker, rank_count) : SIM_NONE;
        int first_task = (int)maker.program.tasks.count;
        int first_datum = (int)maker.program.data.count;
        for (int puts = below(&maker, 8); puts > 0; puts--) {
            dress_datum(&maker, sim_add_put(&maker.program, any_rank(&maker), 0), first_datum);
        }
        for (int tasks = one_in(&maker, 8) ? 0 : below(&maker, 80); tasks > 0; tasks--) {
            add_random_task(&maker, first_task, first_datum);
        }
    }
    settle_lifetimes(&maker);
    return maker.program;
}
