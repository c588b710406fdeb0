#include "tests/sim/referee.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/clock.h"
#include "tests/sim/allocation.h"
#include "tests/support/unit.h"

enum {
    MOST_MOVES = 4
};

void sim_violate(sim_referee *referee, const char *format, ...)
{
    if (referee->result.violation[0] == '\0') {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(referee->result.violation, sizeof referee->result.violation, format, arguments);
        va_end(arguments);
    }
}

void sim_referee_start(sim_referee *referee, const sim_program *program, const sim_options *options)
{
    size_t task_count = program->tasks.count;
    size_t data_count = program->data.count;
    *referee = (sim_referee){.program = program,
                             .options = options,
                             .result.traces = calloc(task_count + 1, sizeof(sim_trace)),
                             .buffers = calloc(data_count + task_count + 1, sizeof(sim_buffer)),
                             .reads_done = calloc(data_count + 1, sizeof(uint32_t)),
                             .fragment_ids = calloc(task_count + 1, sizeof(uint64_t)),
                             .random = {~options->seed}};
    if (!referee->result.traces || !referee->buffers || !referee->reads_done ||
        !referee->fragment_ids || ft_id_map_put(&referee->moved, 0, 0) != 0) {
        unit_stop("out of memory", __FILE__, __LINE__);
    }
}

void sim_referee_finish(sim_referee *referee)
{
    const sim_program *program = referee->program;
    for (size_t i = 0; i < program->data.count + program->tasks.count; i++) {
        if (referee->buffers[i].references != 0) {
            sim_violate(referee, "payload %zu leaked", i);
        }
    }
    for (size_t i = 0; i < program->tasks.count; i++) {
        const uint64_t *moves = ft_id_map_find(&referee->moved, referee->fragment_ids[i]);
        referee->result.traces[i].moves = moves ? (int)*moves : 0;
    }
    free(referee->buffers);
    free(referee->reads_done);
    free(referee->fragment_ids);
    ft_id_map_free(&referee->moved);
}

/* ---- Payloads ---- */

static ft_payload new_payload(sim_referee *referee, size_t index, uint64_t size_bytes)
{
    sim_buffer *buffer = &referee->buffers[index];
    if (buffer->references++ == 0) {
        buffer->size_bytes = size_bytes;
        referee->live_bytes += size_bytes;
    }
    referee->result.peak_live_bytes = FT_MAX(referee->result.peak_live_bytes, referee->live_bytes);
    return (ft_payload){buffer, size_bytes};
}

void sim_retain(void *context, void *handle)
{
    sim_buffer *buffer = handle;
    if (buffer->references++ <= 0) {
        sim_violate(context, "a freed payload was retained");
    }
}

void sim_release(void *context, void *handle)
{
    sim_referee *referee = context;
    sim_buffer *buffer = handle;
    if (--buffer->references < 0) {
        sim_violate(referee, "a payload was released twice");
    }
    referee->live_bytes -= buffer->references == 0 ? buffer->size_bytes : 0;
}

/* A batch's first item is its task's index. */
void sim_deliver(void *context, uint64_t first_item, uint64_t item_count, ft_payload results)
{
    sim_referee *referee = context;
    const ft_batch *batch = &referee->program->tasks.items[first_item].spawn.batch;
    if (item_count != batch->item_count || results.size_bytes != batch->result_bytes ||
        results.handle != &referee->buffers[referee->program->data.count + first_item]) {
        sim_violate(referee, "batch %" PRIu64 " got the wrong results", first_item);
    }
    referee->result.traces[first_item].deliveries++;
}

void sim_observe(void *context, const ft_event *event)
{
    sim_referee *referee = context;
    if (event->kind != FT_EVENT_MIGRATION) {
        return;
    }
    bool was_watching = sim_allocations.watching;
    sim_allocations.watching = false;
    const uint64_t *earlier = ft_id_map_find(&referee->moved, event->migration.fragment);
    uint64_t moves = earlier ? *earlier + 1 : 1;
    referee->result.repeated_moves += moves > 1;
    if (moves > MOST_MOVES ||
        ft_id_map_put(&referee->moved, event->migration.fragment, moves) != 0) {
        sim_violate(referee, "a fragment keeps moving");
    }
    sim_allocations.watching = was_watching;
}

/* ---- The program and its kernels ---- */

static ft_output output_of(const sim_referee *referee, int index)
{
    const sim_datum *datum = &referee->program->data.items[index];
    ft_key key = {.name = ft_name_id(SIM_DATA_NAME),
                  .index_count = 1,
                  .has_home = datum->home != SIM_NONE,
                  .home = datum->home,
                  .index = {datum->index}};
    return (ft_output){.key = key, .reads = datum->reads, .keep = datum->keep};
}

static void spawn_task(sim_referee *referee, ft_core *core, int64_t now_ns, int index,
                       uint64_t spawner)
{
    const sim_task *task = &referee->program->tasks.items[index];
    ft_key inputs[SIM_MOST_USES];
    ft_output outputs[SIM_MOST_USES];
    ft_spawn spawn = task->spawn;
    for (size_t i = 0; i < spawn.input_count; i++) {
        inputs[i] = output_of(referee, task->inputs[i]).key;
    }
    for (size_t i = 0; i < spawn.output_count; i++) {
        outputs[i] = output_of(referee, task->outputs[i]);
    }
    spawn.group = ft_name_id(sim_group_names[task->group]);
    spawn.spawner = spawner;
    spawn.arguments = &index;
    spawn.argument_bytes = sizeof index;
    spawn.inputs = inputs;
    spawn.outputs = outputs;
    if (spawn.batch.item_count > 0) {
        spawn.batch.first_item = (uint64_t)index;
        spawn.batch.items = new_payload(referee, referee->program->data.count + (size_t)index,
                                        spawn.batch.items.size_bytes);
    }
    referee->fragment_ids[index] = ft_core_spawn(core, now_ns, &spawn);
}

static void handle_data(sim_referee *referee, ft_core *core, int64_t now_ns, int rank, int phase)
{
    for (size_t i = 0; i < referee->program->data.count; i++) {
        const sim_datum *datum = &referee->program->data.items[i];
        bool puts = datum->phase == phase && datum->put_rank == rank;
        bool drops = phase > 0 && datum->drop_phase == phase && datum->dropping_rank == rank;
        if (!puts && !drops) {
            continue;
        }
        ft_output output = output_of(referee, (int)i);
        if (puts) {
            ft_core_put(core, now_ns, 0, &output, new_payload(referee, i, datum->size_bytes));
        }
        if (drops) {
            ft_core_drop(core, now_ns, &output.key);
        }
    }
}

void sim_build_phase(sim_referee *referee, ft_core *core, int64_t now_ns, int rank, int phase)
{
    const sim_options *options = referee->options;
    int group_count = SIM_GROUPS - (rank > 0 && rank == options->rank_lacking_group);
    for (int group = 0; group < group_count; group++) {
        ft_core_group(core, now_ns, sim_group_names[group]);
    }
    ft_core_name(core, now_ns, SIM_DATA_NAME);
    /* On an unsteady network, readers are also spawned before their writers. */
    bool backwards = options->jitter_s > 0 && ft_random_below(&referee->random, 2);
    if (!backwards) {
        handle_data(referee, core, now_ns, rank, phase);
    }
    int task_count = (int)referee->program->tasks.count;
    for (int i = 0; i < task_count; i++) {
        int index = backwards ? task_count - 1 - i : i;
        const sim_task *task = &referee->program->tasks.items[index];
        if (task->phase == phase && task->rank == rank) {
            spawn_task(referee, core, now_ns, index, 0);
        }
    }
    if (backwards) {
        handle_data(referee, core, now_ns, rank, phase);
    }
    uint32_t map_group =
        referee->program->is_maps ? ft_name_id(sim_group_names[SIM_GROUPS - 1]) : 0;
    ft_core_wait(core, now_ns, map_group, rank > 0 && rank == options->rank_of_odd_digest);
}

static void check_inputs(sim_referee *referee, int index, const ft_execution *job)
{
    const sim_task *task = &referee->program->tasks.items[index];
    for (size_t i = 0; i < task->spawn.input_count; i++) {
        const sim_buffer *buffer = &referee->buffers[task->inputs[i]];
        if (job->input_count != task->spawn.input_count || job->inputs[i].handle != buffer ||
            buffer->references <= 0 || job->inputs[i].size_bytes != buffer->size_bytes) {
            sim_violate(referee, "task %d ran without its input %zu", index, i);
        }
    }
}

double sim_start_job(sim_referee *referee, int64_t now_ns, int rank, const ft_execution *job)
{
    int index = *(const int *)job->arguments;
    const sim_task *task = &referee->program->tasks.items[index];
    const sim_options *options = referee->options;
    sim_trace *trace = &referee->result.traces[index];
    if (trace->runs++ > 0) {
        sim_violate(referee, "task %d ran twice", index);
    }
    trace->rank = rank;
    trace->start_s = ft_seconds(now_ns);
    check_inputs(referee, index, job);
    int born_on = task->parent == SIM_NONE ? task->rank : referee->result.traces[task->parent].rank;
    int placed_on =
        task->spawn.has_hint ? ft_hint_rank(task->spawn.hint, options->rank_count) : born_on;
    const uint64_t *counted = ft_id_map_find(&referee->moved, job->id);
    uint64_t moves = counted ? *counted : 0;
    if ((moves < 2 && (moves == 1) != (rank != placed_on)) || (moves > 0 && task->spawn.pinned) ||
        job->spawning_rank != born_on) {
        sim_violate(referee, "task %d ran on rank %d, and belongs on %d", index, rank, placed_on);
    }
    return task->duration_s * (rank == options->slow_rank ? 1 + options->extra_slowness : 1);
}

void sim_finish_job(sim_referee *referee, ft_core *core, int64_t now_ns, int worker,
                    const ft_execution *job)
{
    const sim_program *program = referee->program;
    int index = *(const int *)job->arguments;
    const sim_task *task = &program->tasks.items[index];
    sim_trace *trace = &referee->result.traces[index];
    trace->end_s = ft_seconds(now_ns);
    for (int child = task->first_child; child != SIM_NONE;
         child = program->tasks.items[child].next_sibling) {
        spawn_task(referee, core, now_ns, child, job->id);
    }
    check_inputs(referee, index, job);
    for (size_t i = 0; i < job->output_count; i++) {
        size_t datum = (size_t)task->outputs[i];
        job->outputs[i] = new_payload(referee, datum, program->data.items[datum].size_bytes);
    }
    ft_result result = {.status = task->status, .text = task->status ? "singular block" : NULL};
    if (job->batch.item_count > 0 && trace->rank != job->spawning_rank) {
        result.results =
            new_payload(referee, program->data.count + (size_t)index, job->batch.result_bytes);
    }
    ft_core_finish(core, now_ns, worker, &result);
}

/* ---- After a phase ---- */

static bool should_live(const sim_referee *referee, size_t index, int phase)
{
    const sim_datum *datum = &referee->program->data.items[index];
    return datum->keep && datum->phase <= phase &&
           (datum->drop_phase == 0 || datum->drop_phase > phase) &&
           (datum->reads == 0 || referee->reads_done[index] < datum->reads);
}

void sim_check_phase(sim_referee *referee, int phase)
{
    const sim_program *program = referee->program;
    for (size_t i = 0; i < program->tasks.count; i++) {
        const sim_task *task = &program->tasks.items[i];
        const sim_trace *trace = &referee->result.traces[i];
        int deliveries = task->spawn.batch.item_count > 0 && trace->rank != task->rank;
        if (task->phase != phase) {
            continue;
        }
        if (trace->runs != 1 || trace->deliveries != deliveries) {
            sim_violate(referee, "the phase ended without task %zu", i);
        }
        for (size_t j = 0; j < task->spawn.input_count; j++) {
            referee->reads_done[task->inputs[j]]++;
        }
    }
    for (size_t i = 0; i < program->data.count; i++) {
        bool lives = referee->buffers[i].references > 0;
        /* Ranks that are already in the next phase may have freed more. */
        bool is_certain = lives || phase + 1 == program->phase_count;
        if (program->data.items[i].phase <= phase && is_certain &&
            lives != should_live(referee, i, phase)) {
            sim_violate(referee, "datum %zu is %s after phase %d", i, lives ? "held" : "lost",
                        phase);
        }
    }
}
