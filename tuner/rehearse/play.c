#include "tuner/rehearse/play.h"

#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#include "common/array.h"
#include "common/clock.h"
#include "trace/key.h"
#include "tuner/rehearse/together.h"
#include "tuner/replay/engine/agenda.h"

enum {
    /* A sleep cannot be timed more finely than this, so shorter times are spent awake. */
    SHORTEST_SLEEP_NS = 20000,
    /* How much oversleeping later fragments make up for. */
    MOST_LATENESS_NS = 5000000
};

/* What a map's item holds: its time. */
typedef float item_time_s;

typedef struct {
    char text[FT_NAME_CAPACITY];
} kernel_name;

typedef struct {
    ft_rehearsal rehearsal;
    const ft_script *script;
    const ft_graph *graph;
    fragtune_runtime *runtime;
    kernel_name *names;     /* of the groups */
    unsigned char *payload; /* as large as any that the program puts */
    unsigned char *items;   /* as large as this rank's part of any map */
    unsigned char *results;
} player;

/* ---- Time ---- */

/* How far this thread's fragments have overrun, or, if negative,
 * what its items have yet to spend. */
static _Thread_local int64_t lateness_ns;

static void pass_until(const ft_rehearsal *rehearsal, int64_t deadline_ns)
{
    static _Thread_local bool is_punctual;
    int64_t left_ns = deadline_ns - ft_clock_ns();
    if (rehearsal->computes || left_ns < SHORTEST_SLEEP_NS) {
        while (ft_clock_ns() < deadline_ns) {
        }
        return;
    }
    if (!is_punctual) {
        /* If this is refused, sleeps are merely less exact. */
        (void)prctl(PR_SET_TIMERSLACK, 1UL);
        is_punctual = true;
    }
    ft_sleep_until_ns(deadline_ns);
}

/* Ends a fragment. A sleep always ends late, and over many fragments that would add up. */
void ft_rehearsal_take_time(const ft_rehearsal *rehearsal, int64_t start_ns, int64_t duration_ns)
{
    int64_t end_ns = start_ns + duration_ns - lateness_ns;
    pass_until(rehearsal, end_ns);
    int64_t late_ns = ft_clock_ns() - end_ns;
    lateness_ns = FT_MIN(late_ns, (int64_t)MOST_LATENESS_NS);
}

/* ---- Data ---- */

static fragtune_data data_of(const player *self, uint32_t index)
{
    const ft_graph_data *datum = &self->graph->data[index];
    return (fragtune_data){FRAGTUNE_NAME(FT_SCRIPT_DATA_NAME, index),
                           .home =
                               datum->has_home ? fragtune_on(datum->home_hint) : (fragtune_hint){0},
                           .reads = ft_script_reads(self->script, index),
                           .keep = self->script->outlives[index], .size_hint = datum->bytes};
}

/* A payload begins with as much of its index as fits, which lets its readers check it. */
static size_t stamp_bytes(uint64_t payload_bytes)
{
    return FT_MIN(payload_bytes, sizeof(uint32_t));
}

static bool has_right_inputs(const player *self, fragtune_call *call,
                             const ft_graph_fragment *fragment)
{
    for (uint32_t i = 0; i < fragment->input_count; i++) {
        const uint32_t *datum = &self->graph->inputs[fragment->first_input + i];
        size_t size = 0;
        const void *bytes = fragtune_input(call, i, &size);
        if (size != self->graph->data[*datum].bytes ||
            (size > 0 && memcmp(bytes, datum, stamp_bytes(size)) != 0)) {
            return false;
        }
    }
    return true;
}

static bool write_outputs(const player *self, fragtune_call *call,
                          const ft_graph_fragment *fragment)
{
    for (uint32_t i = 0; i < fragment->output_count; i++) {
        const uint32_t *datum = &self->graph->outputs[fragment->first_output + i];
        size_t size = self->graph->data[*datum].bytes;
        void *bytes = fragtune_output(call, i, size);
        if (!bytes) {
            return false;
        }
        memcpy(bytes, datum, stamp_bytes(size));
    }
    return true;
}

/* ---- Fragments ---- */

static int spawn(const player *self, uint32_t index)
{
    const ft_graph *graph = self->graph;
    const ft_graph_fragment *fragment = &graph->fragments[index];
    size_t data_count = (size_t)fragment->input_count + fragment->output_count;
    size_t argument_bytes = ft_script_argument_bytes(fragment);
    fragtune_data *data = calloc(1, data_count * sizeof *data + argument_bytes);
    if (!data) {
        return FRAGTUNE_ERROR_MEMORY;
    }
    fragtune_data *outputs = data + fragment->input_count;
    for (uint32_t i = 0; i < fragment->input_count; i++) {
        data[i] = data_of(self, graph->inputs[fragment->first_input + i]);
    }
    for (uint32_t i = 0; i < fragment->output_count; i++) {
        outputs[i] = data_of(self, graph->outputs[fragment->first_output + i]);
    }
    void *arguments = memcpy(data + data_count, &index, sizeof index);
    int status = fragtune_spawn(
        self->runtime,
        &(fragtune_fragment){
            .kernel = self->names[fragment->group].text,
            .arguments = arguments,
            .argument_size = argument_bytes,
            .inputs = data,
            .input_count = fragment->input_count,
            .outputs = outputs,
            .output_count = fragment->output_count,
            .hint = fragment->hinted ? fragtune_on(fragment->hint) : (fragtune_hint){0},
            .follows = fragment->follows && fragment->input_count > 0 && !fragment->hinted,
            .pinned = fragment->pinned,
            .priority = fragment->priority,
            .cost = fragment->cost_hint,
            .key = fragment->recurrence});
    free(data);
    return status;
}

static int run_fragment(fragtune_call *call, void *context)
{
    const player *self = context;
    int64_t start_ns = ft_clock_ns();
    const uint32_t *index = fragtune_arguments(call, NULL);
    const ft_graph_fragment *fragment = &self->graph->fragments[*index];
    if (!has_right_inputs(self, call, fragment) || !write_outputs(self, call, fragment)) {
        return 1;
    }
    for (ft_cues cues = ft_script_children(self->script, *index); cues.next < cues.end;
         cues.next++) {
        pass_until(&self->rehearsal, start_ns + ft_virtual_ns(cues.next->offset_s) - lateness_ns);
        if (spawn(self, cues.next->subject) != FRAGTUNE_OK) {
            return 1;
        }
    }
    ft_rehearsal_take_time(&self->rehearsal, start_ns, ft_virtual_ns(fragment->duration_s));
    return 0;
}

/* Items can be far shorter than a sleep, so their times are saved up. */
static int run_item(const void *item, void *result, void *context)
{
    enum {
        SAVED_NS = 100000
    };
    (void)result;
    const player *self = context;
    item_time_s time_s = 0;
    memcpy(&time_s, item, sizeof time_s);
    lateness_ns -= ft_virtual_ns(time_s);
    if (lateness_ns < (self->rehearsal.computes ? -SHORTEST_SLEEP_NS : -SAVED_NS)) {
        ft_rehearsal_take_time(&self->rehearsal, ft_clock_ns(), 0);
    }
    return 0;
}

/* ---- The program ---- */

static size_t item_bytes_of(const ft_graph_phase *phase)
{
    return FT_MAX(phase->item_bytes, sizeof(item_time_s));
}

static void write_items(const player *self, uint32_t phase, const ft_part *part)
{
    size_t item_bytes = item_bytes_of(&self->graph->phases[phase]);
    for (uint64_t i = 0; i < part->item_count;) {
        /* The items of one recorded batch are alike. */
        uint64_t end = i + ft_script_items_alike(self->script, phase, part->first_item + i);
        item_time_s time_s =
            (item_time_s)ft_script_items_s(self->script, phase, part->first_item + i, 1);
        for (; i < FT_MIN(end, part->item_count); i++) {
            memcpy(self->items + i * item_bytes, &time_s, sizeof time_s);
        }
    }
}

/* A failure of the runtime's calls comes out in the wait, on every rank. */
static void follow_cue(const player *self, const ft_cue *cue, bool *lacks_memory)
{
    if (cue->kind == FT_CUE_SPAWN) {
        *lacks_memory |= spawn(self, cue->subject) == FRAGTUNE_ERROR_MEMORY;
        return;
    }
    const fragtune_data data = data_of(self, cue->subject);
    size_t size = self->graph->data[cue->subject].bytes;
    memcpy(self->payload, &cue->subject, stamp_bytes(size));
    fragtune_put(self->runtime, &data, self->payload, size);
}

static int play_phase(player *self, uint32_t phase, bool *lacks_memory)
{
    ft_part part = ft_script_part(self->script, phase, (uint32_t)self->rehearsal.rank);
    int64_t begin_ns = ft_clock_ns() + ft_virtual_ns(part.program_s);
    write_items(self, phase, &part);
    for (; part.cues.next < part.cues.end; part.cues.next++) {
        pass_until(&self->rehearsal, begin_ns + ft_virtual_ns(part.cues.next->offset_s));
        follow_cue(self, part.cues.next, lacks_memory);
    }
    pass_until(&self->rehearsal, begin_ns + ft_virtual_ns(part.build_s));
    if (part.map_group == FT_NONE) {
        return fragtune_wait(self->runtime);
    }
    const ft_graph_phase *shape = &self->graph->phases[phase];
    return fragtune_map(self->runtime, self->names[part.map_group].text, run_item, self,
                        part.item_count, self->items, item_bytes_of(shape), self->results,
                        shape->result_bytes);
}

/* Makes room for the largest of `count` things of `size` bytes seen so far. */
static bool make_room(unsigned char **buffer, size_t *capacity, uint64_t count, uint64_t size)
{
    if (size > 0 && count > (SIZE_MAX - 1) / size) {
        return false;
    }
    if (!*buffer || count * size > *capacity) {
        free(*buffer);
        *capacity = count * size;
        *buffer = calloc(*capacity + 1, 1);
    }
    return *buffer != NULL;
}

static bool allocate_buffers(player *self)
{
    size_t payload_bytes = 0;
    size_t item_bytes = 0;
    size_t result_bytes = 0;
    bool allocated = true;
    for (uint32_t phase = 0; allocated && phase < self->graph->phase_count; phase++) {
        const ft_graph_phase *shape = &self->graph->phases[phase];
        ft_part part = ft_script_part(self->script, phase, (uint32_t)self->rehearsal.rank);
        allocated = make_room(&self->items, &item_bytes, part.item_count, item_bytes_of(shape)) &&
                    make_room(&self->results, &result_bytes, part.item_count, shape->result_bytes);
        for (const ft_cue *cue = part.cues.next; allocated && cue < part.cues.end; cue++) {
            allocated =
                cue->kind == FT_CUE_SPAWN ||
                make_room(&self->payload, &payload_bytes, 1, self->graph->data[cue->subject].bytes);
        }
    }
    return allocated;
}

/* A group keeps its name unless the runtime would refuse it, as it does its own kernels'. */
static bool register_kernels(player *self)
{
    self->names = calloc(self->graph->group_count, sizeof *self->names);
    for (uint32_t group = 0; self->names && group < self->graph->group_count; group++) {
        const char *recorded = self->graph->groups[group];
        char *name = self->names[group].text;
        if (!recorded[0] || strlen(recorded) >= FT_NAME_CAPACITY ||
            strncmp(recorded, "fragtune_", strlen("fragtune_")) == 0) {
            snprintf(name, FT_NAME_CAPACITY, "(%u) %.200s", group, recorded);
        } else {
            snprintf(name, FT_NAME_CAPACITY, "%s", recorded);
        }
        fragtune_register(self->runtime, name, run_fragment, self);
    }
    return self->names != NULL;
}

static int play(player *self, double *elapsed_s, ft_error *error)
{
    bool lacks_memory = !register_kernels(self) || !allocate_buffers(self);
    /* This also starts the ranks together. */
    if (ft_any_rank(lacks_memory) || lacks_memory) {
        return ft_fail(error, "out of memory for the payloads; import with a smaller --size-scale");
    }
    int64_t start_ns = ft_clock_ns();
    for (uint32_t phase = 0; phase < self->graph->phase_count; phase++) {
        if (play_phase(self, phase, &lacks_memory) != FRAGTUNE_OK) {
            return ft_fail(error, "%s", "");
        }
    }
    *elapsed_s = ft_seconds(ft_clock_ns() - start_ns);
    return ft_any_rank(lacks_memory) ? ft_fail_memory(error) : 0;
}

int ft_rehearse(const ft_rehearsal *rehearsal, fragtune_runtime *runtime, double *elapsed_s,
                ft_error *error)
{
    player self = {.rehearsal = *rehearsal,
                   .script = rehearsal->script,
                   .graph = rehearsal->script->graph,
                   .runtime = runtime};
    int status = play(&self, elapsed_s, error);
    free(self.names);
    free(self.payload);
    free(self.items);
    free(self.results);
    return status;
}
