#include "tuner/replay/fragments/bound.h"

#include "trace/key.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const ft_script *script;
    double *starts_s; /* per fragment, from the beginning of its phase */
    double *pinned_s; /* per rank */
} scratch;

/* The earliest end of a fragment whose spawner and producers have been seen. A batch is cut anew,
 * so all that it binds is one item. */
static double earliest_end_s(const scratch *work, uint32_t index)
{
    const ft_graph *graph = work->script->graph;
    const ft_graph_fragment *fragment = &graph->fragments[index];
    if (fragment->item_count > 0) {
        return fragment->duration_s / fragment->item_count;
    }
    double start_s = 0;
    if (fragment->spawner != FT_NONE) {
        start_s = work->starts_s[fragment->spawner] +
                  fmin(fragment->spawn_offset_s, graph->fragments[fragment->spawner].duration_s);
    }
    for (uint32_t i = 0; i < fragment->input_count; i++) {
        const ft_graph_data *input = &graph->data[graph->inputs[fragment->first_input + i]];
        if (input->producer != FT_NONE && input->phase == fragment->phase) {
            start_s = fmax(start_s, work->starts_s[input->producer] +
                                        graph->fragments[input->producer].duration_s);
        }
    }
    work->starts_s[index] = start_s;
    return start_s + fragment->duration_s;
}

static void add_phase(const scratch *work, uint32_t phase, int workers, ft_bounds *bounds)
{
    const ft_script *script = work->script;
    const ft_graph *graph = script->graph;
    double work_s = 0;
    double path_s = 0;
    double pinned_s = 0;
    memset(work->pinned_s, 0, script->ranks * sizeof *work->pinned_s);
    for (uint32_t i = 0; i < graph->phases[phase].count; i++) {
        uint32_t index = graph->order[graph->phases[phase].first + i];
        const ft_graph_fragment *fragment = &graph->fragments[index];
        work_s += fragment->duration_s;
        path_s = fmax(path_s, earliest_end_s(work, index));
        if (fragment->pinned && !fragment->follows &&
            (fragment->hinted || fragment->spawner == FT_NONE)) {
            uint32_t rank = fragment->hinted
                                ? (uint32_t)ft_hint_rank(fragment->hint, (int)script->ranks)
                                : ft_script_rank(script, fragment->birth_rank);
            work->pinned_s[rank] += fragment->duration_s / workers;
            pinned_s = fmax(pinned_s, work->pinned_s[rank]);
        }
    }
    double least_program_s = INFINITY;
    double most_program_s = 0;
    for (uint32_t rank = 0; rank < script->ranks; rank++) {
        ft_part part = ft_script_part(script, phase, rank);
        least_program_s = fmin(least_program_s, part.program_s + part.build_s);
        most_program_s = fmax(most_program_s, part.program_s + part.build_s);
    }
    double even_s = work_s / script->ranks / workers;
    const double times = 1 + graph->phases[phase].more_times;
    bounds->program_s += times * least_program_s;
    bounds->longest_program_s += times * most_program_s;
    bounds->even_s += times * (least_program_s + even_s);
    bounds->bound_s += times * (least_program_s + fmax(even_s, path_s));
    bounds->pinned_s += times * (least_program_s + fmax(fmax(even_s, path_s), pinned_s));
    bounds->serial_s += times * (most_program_s + work_s);
}

int ft_script_bounds(const ft_script *script, int workers, ft_bounds *bounds, ft_error *error)
{
    const ft_graph *graph = script->graph;
    *bounds = (ft_bounds){0};
    const scratch work = {script, calloc((size_t)graph->fragment_count + 1, sizeof(double)),
                          calloc(script->ranks, sizeof(double))};
    int status = work.starts_s && work.pinned_s ? 0 : ft_fail_memory(error);
    for (uint32_t phase = 0; status == 0 && phase < graph->phase_count; phase++) {
        add_phase(&work, phase, workers, bounds);
    }
    free(work.starts_s);
    free(work.pinned_s);
    return status;
}
