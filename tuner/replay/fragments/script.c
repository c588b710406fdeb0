#include "tuner/replay/fragments/script.h"

#include "common/array.h"
#include "common/bounds.h"
#include "trace/key.h"

#include <math.h>

static bool is_batch(const ft_graph *graph, const ft_graph_fragment *fragment)
{
    return fragment->item_count > 0 && graph->phases[fragment->phase].is_map;
}

/* Batches are cut anew, so what one of them spawned passes to the program. */
static bool is_child(const ft_graph *graph, const ft_graph_fragment *fragment)
{
    return fragment->spawner != FT_NONE && !is_batch(graph, fragment) &&
           !is_batch(graph, &graph->fragments[fragment->spawner]);
}

static int compare_cues(const void *left, const void *right)
{
    const ft_cue *a = left;
    const ft_cue *b = right;
    if (a->phase != b->phase) {
        return FT_COMPARE(a->phase, b->phase);
    }
    if (a->rank != b->rank) {
        return FT_COMPARE(a->rank, b->rank);
    }
    if (a->offset_s != b->offset_s) {
        return FT_COMPARE(a->offset_s, b->offset_s);
    }
    return a->kind != b->kind ? FT_COMPARE(a->kind, b->kind) : FT_COMPARE(a->subject, b->subject);
}

static void sort_cues(ft_cue *cues, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (compare_cues(&cues[i - 1], &cues[i]) > 0) {
            ft_sort(cues, count, sizeof *cues, compare_cues);
            return;
        }
    }
}

/* A program in which each rank puts the data that it is the home of would do so on any number of
 * ranks. Data that all comes from rank 0 is no evidence of that. */
static bool puts_follow_homes(const ft_graph *graph)
{
    bool spread = false;
    for (uint32_t i = 0; i < graph->data_count; i++) {
        const ft_graph_data *datum = &graph->data[i];
        if (datum->producer == FT_NONE && datum->has_home) {
            if ((uint32_t)ft_hint_rank(datum->home_hint, (int)graph->ranks) != datum->origin_rank) {
                return false;
            }
            spread |= datum->origin_rank > 0;
        }
    }
    return spread;
}

static void lay_out_program(ft_script *script)
{
    const ft_graph *graph = script->graph;
    bool follow_homes = puts_follow_homes(graph);
    size_t count = 0;
    for (uint32_t i = 0; i < graph->data_count; i++) {
        const ft_graph_data *datum = &graph->data[i];
        if (datum->producer == FT_NONE) {
            uint32_t rank = follow_homes && datum->has_home
                                ? (uint32_t)ft_hint_rank(datum->home_hint, (int)script->ranks)
                                : ft_script_rank(script, datum->origin_rank);
            script->program[count++] =
                (ft_cue){datum->put_offset_s, i, datum->phase, rank, FT_CUE_PUT};
        }
    }
    for (uint32_t i = 0; i < graph->fragment_count; i++) {
        const ft_graph_fragment *fragment = &graph->fragments[i];
        if (!is_batch(graph, fragment) && !is_child(graph, fragment)) {
            script->program[count++] =
                (ft_cue){fragment->spawn_offset_s, i, fragment->phase,
                         ft_script_rank(script, fragment->birth_rank), FT_CUE_SPAWN};
        }
    }
    sort_cues(script->program, count);
    for (size_t i = 0; i < count; i++) {
        script->first_cue[script->program[i].phase + 1]++;
    }
    for (uint32_t phase = 0; phase < graph->phase_count; phase++) {
        script->first_cue[phase + 1] += script->first_cue[phase];
    }
}

static void lay_out_children(ft_script *script)
{
    const ft_graph *graph = script->graph;
    ft_act *acts = script->acts;
    for (uint32_t i = 0; i < graph->fragment_count; i++) {
        if (is_child(graph, &graph->fragments[i])) {
            acts[graph->fragments[i].spawner].first_child++;
        }
    }
    for (uint32_t i = 0; i < graph->fragment_count; i++) {
        acts[i + 1].first_child += acts[i].first_child;
    }
    for (uint32_t i = graph->fragment_count; i-- > 0;) {
        const ft_graph_fragment *child = &graph->fragments[i];
        if (is_child(graph, child)) {
            double offset_s =
                FT_MIN(child->spawn_offset_s, graph->fragments[child->spawner].duration_s);
            script->children[--acts[child->spawner].first_child] = (ft_cue){
                .offset_s = offset_s, .subject = i, .phase = child->phase, .kind = FT_CUE_SPAWN};
        }
    }
    for (uint32_t i = 0; i < graph->fragment_count; i++) {
        sort_cues(script->children + acts[i].first_child,
                  acts[i + 1].first_child - acts[i].first_child);
    }
}

static int compare_spans(const void *left, const void *right)
{
    const ft_item_span *a = left;
    const ft_item_span *b = right;
    return a->birth_rank != b->birth_rank ? FT_COMPARE(a->birth_rank, b->birth_rank)
                                          : FT_COMPARE(a->first_item, b->first_item);
}

/* Joins a map's batches in rank order, and returns how many spans that makes. */
static size_t join_batches(const ft_graph *graph, const ft_graph_phase *phase, ft_item_span *spans)
{
    size_t count = 0;
    for (uint32_t i = 0; phase->is_map && i < phase->count; i++) {
        uint32_t index = graph->order[phase->first + i];
        const ft_graph_fragment *batch = &graph->fragments[index];
        if (is_batch(graph, batch)) {
            spans[count++] = (ft_item_span){batch->first_item, 0, index, batch->birth_rank};
        }
    }
    if (count == 0) {
        return 0;
    }
    ft_sort(spans, count, sizeof *spans, compare_spans);
    ft_item_span total = {.fragment = FT_NONE, .birth_rank = graph->ranks};
    for (size_t i = 0; i < count; i++) {
        spans[i].first_item = total.first_item;
        spans[i].before_s = total.before_s;
        total.first_item += graph->fragments[spans[i].fragment].item_count;
        total.before_s += graph->fragments[spans[i].fragment].duration_s;
    }
    spans[count] = total;
    return count + 1;
}

static uint32_t find_sole_mapper(const ft_graph *graph)
{
    uint32_t mapper = FT_NONE;
    for (uint32_t i = 0; graph->ranks > 1 && i < graph->fragment_count; i++) {
        const ft_graph_fragment *batch = &graph->fragments[i];
        if (is_batch(graph, batch) && mapper != batch->birth_rank) {
            if (mapper != FT_NONE) {
                return FT_NONE;
            }
            mapper = batch->birth_rank;
        }
    }
    return mapper;
}

static void mark_outliving_data(ft_script *script)
{
    const ft_graph *graph = script->graph;
    for (uint32_t i = 0; i < graph->fragment_count; i++) {
        const ft_graph_fragment *reader = &graph->fragments[i];
        for (uint32_t input = 0; input < reader->input_count; input++) {
            uint32_t datum = graph->inputs[reader->first_input + input];
            script->outlives[datum] |= graph->data[datum].phase < reader->phase;
        }
    }
}

static void pack_fragments(ft_script *script)
{
    const ft_graph *graph = script->graph;
    for (uint32_t i = 0; i < graph->fragment_count; i++) {
        const ft_graph_fragment *fragment = &graph->fragments[i];
        script->acts[i].duration_s = fragment->duration_s;
        script->acts[i].first_output = fragment->first_output;
        for (uint32_t k = 0; k < fragment->output_count; k++) {
            uint32_t output = fragment->first_output + k;
            script->output_bytes[output] = graph->data[graph->outputs[output]].bytes;
        }
        script->most_inputs = FT_MAX(script->most_inputs, fragment->input_count);
        script->most_outputs = FT_MAX(script->most_outputs, fragment->output_count);
    }
}

static double find_start_up_s(const ft_graph *graph)
{
    double start_up_s = INFINITY;
    for (uint32_t i = 0; graph->phase_count > 0 && i < graph->phases[0].count; i++) {
        const ft_graph_fragment *fragment = &graph->fragments[graph->order[i]];
        if (fragment->spawner == FT_NONE) {
            start_up_s =
                fmin(start_up_s, ft_graph_stay_of(graph, 0, fragment->birth_rank)->program_s);
        }
    }
    for (uint32_t i = 0; i < graph->data_count; i++) {
        const ft_graph_data *datum = &graph->data[i];
        if (datum->phase == 0 && datum->producer == FT_NONE) {
            start_up_s =
                fmin(start_up_s, ft_graph_stay_of(graph, 0, datum->origin_rank)->program_s);
        }
    }
    return isfinite(start_up_s) ? start_up_s : 0;
}

int ft_script_create(const ft_graph *graph, int ranks, ft_script *script, ft_error *error)
{
    *script = (ft_script){.graph = graph,
                          .ranks = (uint32_t)ranks,
                          .start_up_s = graph->block_count > 0 ? 0 : find_start_up_s(graph)};
    if (ranks < 1 || ranks > FT_MAX_RANKS) {
        return ft_fail(error, "cannot replay %d ranks; the limit is %d", ranks, FT_MAX_RANKS);
    }
    size_t fragments = graph->fragment_count;
    size_t phases = graph->phase_count;
    script->program = calloc(fragments + graph->data_count + 1, sizeof *script->program);
    script->first_cue = calloc(phases + 1, sizeof *script->first_cue);
    script->children = calloc(fragments + 1, sizeof *script->children);
    script->acts = calloc(fragments + 1, sizeof *script->acts);
    script->output_bytes = calloc((size_t)graph->data_count + 1, sizeof *script->output_bytes);
    script->spans = calloc(fragments + phases + 1, sizeof *script->spans);
    script->first_span = calloc(phases + 1, sizeof *script->first_span);
    script->outlives = calloc((size_t)graph->data_count + 1, sizeof *script->outlives);
    if (!script->program || !script->first_cue || !script->children || !script->acts ||
        !script->output_bytes || !script->spans || !script->first_span || !script->outlives) {
        ft_script_free(script);
        return ft_fail_memory(error);
    }
    lay_out_program(script);
    lay_out_children(script);
    for (size_t phase = 0; phase < phases; phase++) {
        size_t first = script->first_span[phase];
        script->first_span[phase + 1] =
            first + join_batches(graph, &graph->phases[phase], script->spans + first);
    }
    script->sole_mapper = find_sole_mapper(graph);
    mark_outliving_data(script);
    pack_fragments(script);
    return 0;
}

void ft_script_free(ft_script *script)
{
    free(script->program);
    free(script->first_cue);
    free(script->children);
    free(script->acts);
    free(script->output_bytes);
    free(script->spans);
    free(script->first_span);
    free(script->outlives);
    *script = (ft_script){0};
}

static const ft_cue *first_cue_from(const ft_script *script, uint32_t phase, uint32_t rank)
{
    size_t low = script->first_cue[phase];
    size_t high = script->first_cue[phase + 1];
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (script->program[middle].rank < rank) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return script->program + low;
}

/* Where the items of a recorded rank begin, among those of all ranks. */
static uint64_t first_recorded_item(const ft_script *script, uint32_t phase, uint64_t rank)
{
    size_t low = script->first_span[phase];
    size_t high = script->first_span[phase + 1] - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (script->spans[middle].birth_rank < rank) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return script->spans[low].first_item;
}

/* Where a rank's items begin. A rank takes its share of the recorded ranks that it stands for, so
 * uneven counts stay uneven. A master that had all the items has them all again. */
static uint64_t first_item_of(const ft_script *script, uint32_t phase, uint32_t rank)
{
    if (script->sole_mapper != FT_NONE) {
        bool follows = rank > ft_script_rank(script, script->sole_mapper);
        return follows ? script->spans[script->first_span[phase + 1] - 1].first_item : 0;
    }
    uint64_t recorded = (uint64_t)rank * script->graph->ranks / script->ranks;
    uint64_t part = (uint64_t)rank * script->graph->ranks % script->ranks;
    uint64_t first = first_recorded_item(script, phase, recorded);
    uint64_t count = first_recorded_item(script, phase, recorded + 1) - first;
    return first + count / script->ranks * part + count % script->ranks * part / script->ranks;
}

/* A rank takes as long as the slowest of the recorded ranks that it stands for. One that stands
 * for none borrows the program's time between phases from its neighbour. */
static void take_program_times(const ft_script *script, uint32_t phase, uint32_t rank,
                               ft_part *part)
{
    const ft_graph *graph = script->graph;
    uint64_t first = ((uint64_t)rank * graph->ranks + script->ranks - 1) / script->ranks;
    uint64_t end = ((uint64_t)(rank + 1) * graph->ranks + script->ranks - 1) / script->ranks;
    if (first == end) {
        part->program_s = ft_graph_stay_of(graph, phase, (uint32_t)first - 1)->program_s;
    }
    for (uint64_t recorded = first; recorded < end; recorded++) {
        const ft_graph_stay *stay = ft_graph_stay_of(graph, phase, (uint32_t)recorded);
        part->program_s = FT_MAX(part->program_s, stay->program_s);
        part->build_s = FT_MAX(part->build_s, stay->wait_entry_s - stay->begin_s);
    }
    if (phase == 0) {
        part->program_s = fmax(part->program_s - script->start_up_s, 0);
    }
    if (part->cues.next < part->cues.end) {
        part->build_s = FT_MAX(part->build_s, part->cues.end[-1].offset_s);
    }
}

ft_part ft_script_part(const ft_script *script, uint32_t phase, uint32_t rank)
{
    ft_part part = {
        .cues = {first_cue_from(script, phase, rank), first_cue_from(script, phase, rank + 1)},
        .map_group = FT_NONE};
    take_program_times(script, phase, rank, &part);
    if (script->first_span[phase] < script->first_span[phase + 1]) {
        const ft_item_span *first = &script->spans[script->first_span[phase]];
        part.map_group = script->graph->fragments[first->fragment].group;
        part.first_item = first_item_of(script, phase, rank);
        part.item_count = first_item_of(script, phase, rank + 1) - part.first_item;
    }
    return part;
}

static const ft_item_span *span_of(const ft_script *script, uint32_t phase, uint64_t item)
{
    size_t low = script->first_span[phase];
    size_t high = script->first_span[phase + 1] - 1;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (script->spans[middle].first_item <= item) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return &script->spans[low];
}

uint64_t ft_script_items_alike(const ft_script *script, uint32_t phase, uint64_t item)
{
    return span_of(script, phase, item)[1].first_item - item;
}

static double time_before_item_s(const ft_script *script, uint32_t phase, uint64_t item)
{
    const ft_item_span *span = span_of(script, phase, item);
    double share =
        (double)(item - span->first_item) / (double)(span[1].first_item - span->first_item);
    return span->before_s + share * (span[1].before_s - span->before_s);
}

double ft_script_items_s(const ft_script *script, uint32_t phase, uint64_t first_item,
                         uint64_t item_count)
{
    double items_s = time_before_item_s(script, phase, first_item + item_count) -
                     time_before_item_s(script, phase, first_item);
    return FT_MAX(items_s, 0);
}

size_t ft_script_argument_bytes(const ft_graph_fragment *fragment)
{
    return FT_MIN(FT_MAX(fragment->argument_bytes, sizeof(uint64_t)),
                  (size_t)FT_SCRIPT_MOST_ARGUMENT_BYTES);
}

/* Counting the reads frees data when the program would have, without its calls to release it. */
uint32_t ft_script_reads(const ft_script *script, uint32_t datum)
{
    const ft_graph_data *data = &script->graph->data[datum];
    bool counted = data->reads > 0 || script->outlives[datum] || !script->graph->has_settings;
    return counted ? data->readers : 0;
}
