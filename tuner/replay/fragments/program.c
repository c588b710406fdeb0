#include "tuner/replay/fragments/simulation.h"

#include <string.h>

/* A fragment's arguments begin with its index in the graph, and a batch's with its first item. */
typedef uint64_t identity;

int ft_program_prepare(ft_simulation *simulation)
{
    const ft_script *script = simulation->script;
    const ft_graph *graph = simulation->graph;
    simulation->group_ids = calloc((size_t)graph->group_count + 1, sizeof *simulation->group_ids);
    simulation->inputs = calloc((size_t)script->most_inputs + 1, sizeof *simulation->inputs);
    simulation->outputs = calloc((size_t)script->most_outputs + 1, sizeof *simulation->outputs);
    simulation->arguments = calloc(FT_SCRIPT_MOST_ARGUMENT_BYTES, 1);
    if (!simulation->group_ids || !simulation->inputs || !simulation->outputs ||
        !simulation->arguments) {
        return -1;
    }
    for (uint32_t rank = 0; rank < script->ranks; rank++) {
        ft_core *core = simulation->ranks[rank].core;
        simulation->data_name = ft_core_name(core, 0, FT_SCRIPT_DATA_NAME);
        for (uint32_t group = 0; group < graph->group_count; group++) {
            simulation->group_ids[group] = ft_core_group(core, 0, graph->groups[group]);
        }
    }
    return 0;
}

void ft_program_release(ft_simulation *simulation)
{
    free(simulation->group_ids);
    free(simulation->inputs);
    free(simulation->outputs);
    free(simulation->arguments);
}

/* The runtime predicts readers from names, so recorded data keeps its own. */
static ft_key key_of(const ft_simulation *simulation, uint32_t index)
{
    const ft_graph_data *datum = &simulation->graph->data[index];
    ft_key key = datum->key.name != 0
                     ? datum->key
                     : (ft_key){.name = simulation->data_name, .index_count = 1, .index = {index}};
    key.has_home = datum->has_home;
    key.home = datum->has_home ? datum->home_hint : 0;
    return key;
}

static ft_output output_of(const ft_simulation *simulation, uint32_t datum)
{
    return (ft_output){.key = key_of(simulation, datum),
                       .reads = ft_script_reads(simulation->script, datum),
                       .keep = simulation->script->outlives[datum],
                       .size_hint_bytes = simulation->graph->data[datum].bytes};
}

void ft_program_spawn(ft_virtual_rank *rank, uint32_t index, uint64_t spawner)
{
    ft_simulation *simulation = rank->simulation;
    const ft_graph *graph = simulation->graph;
    const ft_graph_fragment *fragment = &graph->fragments[index];
    for (uint32_t i = 0; i < fragment->input_count; i++) {
        simulation->inputs[i] = key_of(simulation, graph->inputs[fragment->first_input + i]);
    }
    for (uint32_t i = 0; i < fragment->output_count; i++) {
        simulation->outputs[i] = output_of(simulation, graph->outputs[fragment->first_output + i]);
    }
    const identity own = index;
    memcpy(simulation->arguments, &own, sizeof own);
    ft_core_spawn(
        rank->core, rank->clock_ns,
        &(ft_spawn){.group = simulation->group_ids[fragment->group],
                    .spawner = spawner,
                    .arguments = simulation->arguments,
                    .argument_bytes = ft_script_argument_bytes(fragment),
                    .inputs = simulation->inputs,
                    .input_count = fragment->input_count,
                    .outputs = simulation->outputs,
                    .output_count = fragment->output_count,
                    .has_hint = fragment->hinted,
                    .hint = fragment->hint,
                    .follows = fragment->follows && fragment->input_count > 0 && !fragment->hinted,
                    .pinned = fragment->pinned,
                    .priority = fragment->priority,
                    .cost_hint = fragment->cost_hint,
                    .recurrence = fragment->recurrence});
}

static void spawn_batches(ft_virtual_rank *rank, const ft_part *part, uint32_t group)
{
    const ft_graph_phase *phase = &rank->simulation->graph->phases[rank->phase];
    uint64_t batch_items = ft_core_batch_items(rank->core, group, part->item_count);
    for (uint64_t first = 0; first < part->item_count; first += batch_items) {
        uint64_t count = FT_MIN(batch_items, part->item_count - first);
        const identity own = part->first_item + first;
        ft_core_spawn(rank->core, rank->clock_ns,
                      &(ft_spawn){.group = group,
                                  .arguments = &own,
                                  .argument_bytes = sizeof own,
                                  .recurrence = ft_hash_combine(first, count) | 1,
                                  .batch = {.first_item = first,
                                            .item_count = count,
                                            .items = {.size_bytes = count * phase->item_bytes},
                                            .result_bytes = count * phase->result_bytes}});
    }
}

/* An imported graph has no recorded time for its puts and spawns, but they take some. */
static double build_time_s(const ft_simulation *simulation, const ft_part *part)
{
    if (simulation->graph->has_settings) {
        return part->build_s;
    }
    double cost_s = 0;
    for (const ft_cue *cue = part->cues.next; cue < part->cues.end; cue++) {
        cost_s += ft_seconds(simulation->fragment_cost_ns);
        if (cue->kind == FT_CUE_PUT) {
            cost_s +=
                (double)simulation->graph->data[cue->subject].bytes * simulation->copy_s_per_byte;
        }
    }
    return FT_MAX(cost_s, part->build_s);
}

void ft_program_resume(ft_virtual_rank *rank)
{
    ft_simulation *simulation = rank->simulation;
    if (rank->number == 0 && rank->phase > 0) {
        simulation->gaps_s += simulation->graph->phases[rank->phase - 1].more_times *
                              ft_seconds(rank->clock_ns - simulation->phase_end_ns);
        simulation->phase_end_ns = rank->clock_ns;
    }
    if (rank->phase == simulation->graph->phase_count) {
        simulation->finished_ranks++;
        simulation->last_end_ns = FT_MAX(simulation->last_end_ns, rank->clock_ns);
        return;
    }
    ft_part part = ft_script_part(simulation->script, rank->phase, rank->number);
    double build_s = build_time_s(simulation, &part);
    int64_t begin_ns = rank->clock_ns + ft_virtual_ns(part.program_s);
    simulation->totals.program_s += (part.program_s + build_s) * simulation->worker_count;
    ft_agenda_add(&simulation->agenda, begin_ns + ft_virtual_ns(build_s), FT_STEP_WAIT,
                  rank->number);
}

/* The driver sends nothing outside a wait, so the puts and spawns may as well come just before. */
void ft_program_enter_wait(ft_virtual_rank *rank)
{
    const ft_simulation *simulation = rank->simulation;
    ft_part part = ft_script_part(simulation->script, rank->phase, rank->number);
    for (const ft_cue *cue = part.cues.next; cue < part.cues.end; cue++) {
        if (cue->kind == FT_CUE_PUT) {
            const ft_output output = output_of(simulation, cue->subject);
            ft_core_put(rank->core, rank->clock_ns, 0, &output,
                        (ft_payload){.size_bytes = simulation->graph->data[cue->subject].bytes});
        } else {
            ft_program_spawn(rank, cue->subject, 0);
        }
    }
    uint32_t map_group = part.map_group == FT_NONE ? 0 : simulation->group_ids[part.map_group];
    if (part.item_count > 0) {
        spawn_batches(rank, &part, map_group);
    }
    ft_core_wait(rank->core, rank->clock_ns, map_group, 0);
}

double ft_program_identify(const ft_virtual_rank *rank, ft_virtual_worker *worker)
{
    const ft_script *script = rank->simulation->script;
    const ft_noise *noise = &rank->simulation->noise;
    identity own = 0;
    memcpy(&own, worker->job.arguments, sizeof own);
    if (worker->job.batch.item_count > 0) {
        worker->fragment = FT_NONE;
        worker->children = (ft_cues){0};
        return ft_noise_items_s(noise, rank->phase, own, worker->job.batch.item_count);
    }
    worker->fragment = (uint32_t)own;
    worker->children = ft_script_children(script, worker->fragment);
    worker->stretch = ft_noise_stretch(noise, worker->fragment);
    const ft_act *act = &script->acts[worker->fragment];
    worker->output_bytes = script->output_bytes + act->first_output;
    __builtin_prefetch(worker->output_bytes);
    return act->duration_s * worker->stretch;
}
