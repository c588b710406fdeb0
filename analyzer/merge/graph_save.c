/* Makes up the run of a graph that was not recorded, so that it is stored like one that was. */
#include "analyzer/merge/graph_save.h"

#include "analyzer/merge/stages.h"
#include "common/clock.h"

typedef struct {
    ft_graph *graph;
    ft_recording *recording;
    int64_t *start_ns;     /* per fragment */
    int64_t *free_ns;      /* per rank and worker */
    uint32_t *by_worker;   /* the fragments by rank and worker, each one's in the order of time */
    uint32_t *worker_ends; /* of each one's range of those */
} layout;

static size_t worker_of(const ft_graph *graph, const ft_graph_fragment *fragment)
{
    return (size_t)fragment->run_rank * graph->workers + fragment->worker;
}

static int64_t end_of(const layout *state, uint32_t fragment)
{
    return state->start_ns[fragment] + ft_nanoseconds(state->graph->fragments[fragment].duration_s);
}

static int64_t ready_ns(const layout *state, const ft_graph_fragment *fragment)
{
    const ft_graph *graph = state->graph;
    int64_t time_ns = state->free_ns[worker_of(graph, fragment)];
    if (fragment->spawner != FT_NONE) {
        int64_t spawned_ns =
            state->start_ns[fragment->spawner] + ft_nanoseconds(fragment->spawn_offset_s);
        time_ns = FT_MAX(time_ns, FT_MIN(spawned_ns, end_of(state, fragment->spawner)));
    }
    for (uint32_t input = 0; input < fragment->input_count; input++) {
        uint32_t producer = graph->data[graph->inputs[fragment->first_input + input]].producer;
        time_ns = producer == FT_NONE ? time_ns : FT_MAX(time_ns, end_of(state, producer));
    }
    return time_ns;
}

/* Gives the phase's end. */
static int64_t lay_out_phase(layout *state, uint32_t phase, int64_t begin_ns)
{
    ft_graph *graph = state->graph;
    int64_t end_ns = begin_ns;
    for (uint32_t rank = 0; rank < graph->ranks; rank++) {
        ft_graph_stay *stay = ft_graph_stay_of(graph, phase, rank);
        int64_t entry_ns = begin_ns + ft_nanoseconds(stay->program_s);
        stay->begin_s = stay->wait_entry_s = ft_seconds(entry_ns);
        for (uint32_t worker = 0; worker < graph->workers; worker++) {
            state->free_ns[(size_t)rank * graph->workers + worker] = entry_ns;
        }
        end_ns = FT_MAX(end_ns, entry_ns);
    }
    const uint32_t *order = &graph->order[graph->phases[phase].first];
    for (uint32_t position = 0; position < graph->phases[phase].count; position++) {
        ft_graph_fragment *fragment = &graph->fragments[order[position]];
        state->start_ns[order[position]] = ready_ns(state, fragment);
        fragment->start_s = ft_seconds(state->start_ns[order[position]]);
        state->free_ns[worker_of(graph, fragment)] = end_of(state, order[position]);
        end_ns = FT_MAX(end_ns, end_of(state, order[position]));
    }
    for (uint32_t rank = 0; rank < graph->ranks; rank++) {
        ft_graph_stay_of(graph, phase, rank)->end_s = ft_seconds(end_ns);
    }
    return end_ns;
}

static void sort_by_worker(layout *state)
{
    const ft_graph *graph = state->graph;
    for (uint32_t index = 0; index < graph->fragment_count; index++) {
        state->worker_ends[worker_of(graph, &graph->fragments[index]) + 1]++;
    }
    for (size_t worker = 1; worker < (size_t)graph->ranks * graph->workers; worker++) {
        state->worker_ends[worker] += state->worker_ends[worker - 1];
    }
    for (uint32_t position = 0; position < graph->fragment_count; position++) {
        uint32_t index = graph->order[position];
        state->by_worker[state->worker_ends[worker_of(graph, &graph->fragments[index])]++] = index;
    }
}

static uint32_t add_mark(ft_recording *recording, ft_role role, uint32_t site, uint32_t group,
                         int64_t time_ns)
{
    return ft_recording_entry(recording, time_ns, time_ns,
                              ft_recording_shape(recording, role, site, group));
}

static void add_kernel(layout *state, uint32_t index)
{
    ft_recording *recording = state->recording;
    const ft_graph *graph = state->graph;
    uint32_t group = ft_recording_named_group(recording, FT_GROUP_KERNEL,
                                              graph->groups[graph->fragments[index].group]);
    uint32_t entry =
        add_mark(recording, FT_ROLE_KERNEL_BEGIN, FT_NONE, group, state->start_ns[index]);
    ft_recording_push(recording, &recording->extras,
                      (ft_extra){entry, 0, FT_EXTRA_FRAGMENT, index});
    add_mark(recording, FT_ROLE_KERNEL_END, FT_NONE, FT_NONE, end_of(state, index));
}

static void add_lane(layout *state, uint32_t rank, uint32_t worker)
{
    ft_recording *recording = state->recording;
    const ft_graph *graph = state->graph;
    size_t slot = (size_t)rank * graph->workers + worker;
    uint32_t next = slot == 0 ? 0 : state->worker_ends[slot - 1];
    uint32_t site = ft_recording_mark_site(recording, "fragtune_wait");
    ft_collective_form form = {.communicator =
                                   ft_join_communicator(recording, 0, graph->ranks, rank, rank),
                               .root = FT_NONE,
                               .flow = FT_FLOW_PHASE};

    ft_lane lane = {.entries.first = recording->entries.count,
                    .rank = rank,
                    .thread = worker,
                    .is_worker = worker > 0};
    add_mark(recording, FT_ROLE_MARK, site, FT_NONE, 0);
    for (uint32_t phase = 0; phase < graph->phase_count; phase++) {
        const ft_graph_stay *stay = ft_graph_stay_of(graph, phase, rank);
        add_mark(recording, FT_ROLE_WAIT_BEGIN, site, FT_NONE, ft_nanoseconds(stay->wait_entry_s));
        for (; next < state->worker_ends[slot] &&
               graph->fragments[state->by_worker[next]].phase == phase;
             next++) {
            add_kernel(state, state->by_worker[next]);
        }
        uint32_t end =
            add_mark(recording, FT_ROLE_WAIT_END, site, FT_NONE, ft_nanoseconds(stay->end_s));
        if (worker == 0) {
            ft_add_collective_call(recording, form, (ft_collective_call){.post = end, .done = end});
        }
    }
    add_mark(recording, FT_ROLE_MARK, site, FT_NONE, recording->elapsed_ns);
    lane.entries.end = recording->entries.count;
    ft_recording_add_lane(recording, lane);
    ft_label_lane(recording, &lane);
}

static void make_up_run(layout *state)
{
    ft_recording *recording = state->recording;
    ft_graph *graph = state->graph;
    int64_t time_ns = 0;
    for (uint32_t phase = 0; phase < graph->phase_count; phase++) {
        time_ns = lay_out_phase(state, phase, time_ns);
    }
    recording->elapsed_ns = time_ns + ft_nanoseconds(graph->tail_s);
    graph->elapsed_s = ft_seconds(recording->elapsed_ns);
    sort_by_worker(state);
    for (uint32_t index = 0; index < graph->ranks && !recording->failed; index++) {
        ft_rank *rank = &recording->ranks[index];
        rank->finished = true;
        rank->lanes.first = recording->lanes.count;
        rank->collective_calls.first = recording->collective_calls.count;
        for (uint32_t worker = 0; worker < graph->workers; worker++) {
            add_lane(state, index, worker);
        }
        rank->lanes.end = recording->lanes.count;
        rank->collective_calls.end = recording->collective_calls.count;
        ft_number_collectives(recording, index);
    }
}

static int check(const ft_graph *graph, const ft_graph_save_options *options, ft_error *error)
{
    if (!graph->order || ft_fragment_kind(graph->kind) != FT_GROUP_KERNEL) {
        return ft_fail(error, "only a finished graph of fragments can be saved");
    }
    for (size_t index = 0; index < options->traffic_count; index++) {
        if (options->traffic[index].from >= graph->ranks ||
            options->traffic[index].to >= graph->ranks) {
            return ft_fail(error, "a message names a rank that the run does not have");
        }
    }
    for (uint32_t index = 0; index < graph->transfer_count; index++) {
        const ft_graph_transfer *transfer = &graph->transfers[index];
        if (transfer->from >= graph->ranks || transfer->to >= graph->ranks ||
            transfer->kind >= FT_TRANSFER_KINDS) {
            return ft_fail(error, "transfer %u has an impossible rank or kind", index);
        }
    }
    return 0;
}

int ft_graph_save(ft_graph *graph, const ft_graph_save_options *options, const char *path,
                  ft_error *error)
{
    static const ft_graph_save_options none = {0};
    options = options ? options : &none;
    if (check(graph, options, error) != 0) {
        return -1;
    }
    ft_recording recording;
    ft_recording_init(&recording, graph->ranks, graph);
    recording.kind = graph->kind;
    recording.has_graph = true;
    recording.finished_phases = graph->phase_count;
    recording.traffic = options->traffic;
    recording.traffic_count = options->traffic_count;
    recording.source = ft_recording_text(&recording, options->source ? options->source : "");
    for (size_t index = 0; index < options->note_count; index++) {
        ft_recording_note(&recording, "%s", options->notes[index]);
    }
    size_t workers = (size_t)graph->ranks * graph->workers;
    layout state = {.graph = graph, .recording = &recording};
    state.start_ns = ft_recording_allocate(&recording, graph->fragment_count, sizeof(int64_t));
    state.by_worker = ft_recording_allocate(&recording, graph->fragment_count, sizeof(uint32_t));
    state.free_ns = ft_recording_allocate(&recording, workers, sizeof(int64_t));
    state.worker_ends = ft_recording_allocate(&recording, workers + 1, sizeof(uint32_t));
    if (!recording.failed) {
        make_up_run(&state);
    }
    if (!recording.failed) {
        ft_match(&recording);
    }
    free(state.start_ns);
    free(state.by_worker);
    free(state.free_ns);
    free(state.worker_ends);
    int result = ft_store_recording(&recording, path, error);
    ft_recording_free(&recording);
    return result;
}
