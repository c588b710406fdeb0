/* Checks a graph, and derives its edges' ranges, its order and its critical path. */
#include "analyzer/graph/storage.h"

#include "common/bounds.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MOST_STAYS = 1 << 28
};

static const double MOST_SECONDS = (double)FT_PROFILE_MAX_NS / 4e9;

static bool is_time(double time_s)
{
    return time_s >= 0 && time_s <= MOST_SECONDS; /* false for NaN */
}

static int fail_fragment(const ft_graph *graph, uint32_t index, const char *cause, ft_error *error)
{
    const ft_graph_fragment *fragment = &graph->fragments[index];
    if (fragment->name != 0) {
        return ft_fail(error, "task %s %s", ft_graph_name(graph, fragment->name), cause);
    }
    const char *group = fragment->group < graph->group_count ? graph->groups[fragment->group] : "?";
    return ft_fail(error, "fragment %" PRIu64 " (%s) %s", fragment->label, group, cause);
}

static const char *fault_of(const ft_graph *graph, const ft_graph_fragment *fragment)
{
    if (!is_time(fragment->duration_s) || !is_time(fragment->start_s) ||
        !is_time(fragment->spawn_offset_s)) {
        return "has a time that is negative, not a number, or over nine years";
    }
    if (!(fragment->cost_hint >= 0 && fragment->cost_hint < 1e300)) {
        return "has a cost hint that is negative or not a number";
    }
    if (fragment->group >= graph->group_count || fragment->phase >= graph->phase_count) {
        return "belongs to an unknown group or phase";
    }
    if (fragment->birth_rank >= graph->ranks || fragment->run_rank >= graph->ranks ||
        fragment->worker >= graph->workers) {
        return "is on a rank or worker that the run does not have";
    }
    if (fragment->spawner != FT_NONE &&
        (fragment->spawner >= graph->fragment_count ||
         graph->fragments[fragment->spawner].phase != fragment->phase)) {
        return "has a spawner that is not in its phase";
    }
    return NULL;
}

static int check_fragments(ft_graph *graph, ft_error *error)
{
    for (uint32_t index = 0; index < graph->fragment_count; index++) {
        ft_graph_fragment *fragment = &graph->fragments[index];
        const char *fault = fault_of(graph, fragment);
        if (fault) {
            return fail_fragment(graph, index, fault, error);
        }
        fragment->input_count = fragment->output_count = 0;
        graph->work_s += fragment->duration_s;
    }
    return is_time(graph->work_s) ? 0 : ft_fail(error, "the work adds up to over nine years");
}

static int check_data(ft_graph *graph, ft_error *error)
{
    for (uint32_t index = 0; index < graph->data_count; index++) {
        ft_graph_data *data = &graph->data[index];
        if (data->producer < graph->fragment_count) {
            ft_graph_fragment *producer = &graph->fragments[data->producer];
            data->phase = producer->phase;
            data->origin_rank = producer->run_rank;
            producer->output_count++;
        } else if (data->producer != FT_NONE || data->phase >= graph->phase_count ||
                   data->origin_rank >= graph->ranks || !is_time(data->put_offset_s)) {
            return ft_fail(error, "data fragment %u has an impossible producer, rank or time",
                           index);
        }
        data->readers = 0;
    }
    return 0;
}

static int check_inputs(ft_graph *graph, ft_error *error)
{
    for (uint32_t index = 0; index < graph->input_count; index++) {
        ft_graph_edge edge = graph->storage->edges[index];
        if (edge.fragment >= graph->fragment_count || edge.data >= graph->data_count) {
            return ft_fail(error, "input %u names an unknown fragment or unknown data", index);
        }
        ft_graph_fragment *reader = &graph->fragments[edge.fragment];
        ft_graph_data *data = &graph->data[edge.data];
        if (data->phase > reader->phase) {
            return fail_fragment(graph, edge.fragment, "reads data of a later phase", error);
        }
        data->kept |= data->phase < reader->phase;
        data->readers++;
        reader->input_count++;
    }
    return 0;
}

static void lay_out_edges(ft_graph *graph)
{
    uint32_t inputs = 0;
    uint32_t outputs = 0;
    for (uint32_t index = 0; index < graph->fragment_count; index++) {
        ft_graph_fragment *fragment = &graph->fragments[index];
        fragment->first_input = inputs;
        fragment->first_output = outputs;
        inputs += fragment->input_count;
        outputs += fragment->output_count;
        fragment->input_count = fragment->output_count = 0;
    }
    for (uint32_t index = 0; index < graph->input_count; index++) {
        ft_graph_edge edge = graph->storage->edges[index];
        ft_graph_fragment *reader = &graph->fragments[edge.fragment];
        graph->inputs[reader->first_input + reader->input_count++] = edge.data;
    }
    for (uint32_t index = 0; index < graph->data_count; index++) {
        if (graph->data[index].producer != FT_NONE) {
            ft_graph_fragment *producer = &graph->fragments[graph->data[index].producer];
            graph->outputs[producer->first_output + producer->output_count++] = index;
        }
    }
    if (graph->storage) {
        free(graph->storage->edges);
        graph->storage->edges = NULL;
    }
}

/* A fragment in the depth-first walk that orders the graph. */
typedef struct {
    double earliest_s; /* its start on the longest chain of its phase */
    uint32_t before;   /* the fragment before it on that chain */
    uint32_t caller;   /* the one below it on the walk's stack */
    uint32_t next_need;
    enum {
        UNSEEN,
        OPEN,
        ORDERED
    } state;
} visit;

/* A fragment depends on its spawner (need 0) and on the producer of each input. Gives that fragment
 * if it is in the same phase, and how long after its start the dependency is satisfied. */
static uint32_t need_of(const ft_graph *graph, const ft_graph_fragment *fragment, uint32_t need,
                        double *delay_s)
{
    uint32_t other = need == 0
                         ? fragment->spawner
                         : graph->data[graph->inputs[fragment->first_input + need - 1]].producer;
    if (other == FT_NONE || graph->fragments[other].phase != fragment->phase) {
        return FT_NONE;
    }
    double duration_s = graph->fragments[other].duration_s;
    *delay_s = need == 0 ? FT_MIN(fragment->spawn_offset_s, duration_s) : duration_s;
    return other;
}

static int order_from(ft_graph *graph, visit *visits, uint32_t root, ft_error *error)
{
    visits[root] = (visit){.before = FT_NONE, .caller = FT_NONE, .state = OPEN};
    for (uint32_t current = root; current != FT_NONE;) {
        const ft_graph_fragment *fragment = &graph->fragments[current];
        visit *here = &visits[current];
        if (here->next_need > fragment->input_count) {
            ft_graph_phase *phase = &graph->phases[fragment->phase];
            graph->order[phase->first + phase->count++] = current;
            here->state = ORDERED;
            current = here->caller;
            continue;
        }
        double delay_s = 0;
        uint32_t other = need_of(graph, fragment, here->next_need, &delay_s);
        if (other != FT_NONE && visits[other].state == OPEN) {
            return fail_fragment(graph, other, "depends on itself: the graph has a cycle", error);
        }
        if (other != FT_NONE && visits[other].state == UNSEEN) {
            visits[other] = (visit){.before = FT_NONE, .caller = current, .state = OPEN};
            current = other;
            continue;
        }
        if (other != FT_NONE && visits[other].earliest_s + delay_s >= here->earliest_s) {
            here->earliest_s = visits[other].earliest_s + delay_s;
            here->before = other;
        }
        here->next_need++;
    }
    return 0;
}

static int order_fragments(ft_graph *graph, visit *visits, ft_error *error)
{
    for (uint32_t phase = 0; phase < graph->phase_count; phase++) {
        graph->phases[phase].count = 0;
    }
    for (uint32_t index = 0; index < graph->fragment_count; index++) {
        graph->phases[graph->fragments[index].phase].count++;
    }
    for (uint32_t phase = 0, first = 0; phase < graph->phase_count; phase++) {
        graph->phases[phase].first = first;
        first += graph->phases[phase].count;
        graph->phases[phase].count = 0;
    }
    for (uint32_t index = 0; index < graph->fragment_count; index++) {
        if (visits[index].state == UNSEEN && order_from(graph, visits, index, error) != 0) {
            return -1;
        }
    }
    return 0;
}

static void extend_critical_path(ft_graph *graph, const visit *visits, const ft_graph_phase *phase)
{
    uint32_t last = FT_NONE;
    double longest_s = 0;
    for (uint32_t position = phase->first; position < phase->first + phase->count; position++) {
        uint32_t index = graph->order[position];
        double end_s = visits[index].earliest_s + graph->fragments[index].duration_s;
        if (end_s >= longest_s) {
            longest_s = end_s;
            last = index;
        }
    }
    graph->critical_path_s += longest_s;
    for (uint32_t index = last; index != FT_NONE; index = visits[index].before) {
        graph->critical_path_length++;
    }
    uint32_t position = graph->critical_path_length;
    for (uint32_t index = last; index != FT_NONE; index = visits[index].before) {
        graph->critical_path[--position] = index;
    }
}

static int check_size(const ft_graph *graph, ft_error *error)
{
    if (graph->ranks < 1 || graph->ranks > FT_MAX_RANKS || graph->workers < 1 ||
        graph->workers > FT_MAX_WORKERS) {
        return ft_fail(error, "a graph must have 1 to %d ranks, with 1 to %d workers each",
                       FT_MAX_RANKS, FT_MAX_WORKERS);
    }
    if ((uint64_t)graph->phase_count * graph->ranks > MOST_STAYS) {
        return ft_fail(error,
                       "%u phases on %u ranks are too many: the limit on their product is %d",
                       graph->phase_count, graph->ranks, MOST_STAYS);
    }
    return 0;
}

int ft_graph_finish(ft_graph *graph, ft_error *error)
{
    if (check_size(graph, error) != 0 || check_fragments(graph, error) != 0 ||
        check_data(graph, error) != 0 || check_inputs(graph, error) != 0) {
        return -1;
    }
    size_t fragments = (size_t)graph->fragment_count + 1;
    graph->stays = calloc((size_t)graph->phase_count * graph->ranks + 1, sizeof *graph->stays);
    graph->inputs = calloc((size_t)graph->input_count + 1, sizeof *graph->inputs);
    graph->outputs = calloc((size_t)graph->data_count + 1, sizeof *graph->outputs);
    graph->order = calloc(fragments, sizeof *graph->order);
    graph->critical_path = calloc(fragments, sizeof *graph->critical_path);
    visit *visits = calloc(fragments, sizeof *visits);
    if (!graph->stays || !graph->inputs || !graph->outputs || !graph->order ||
        !graph->critical_path || !visits) {
        free(visits);
        return ft_fail_memory(error);
    }
    lay_out_edges(graph);
    int result = order_fragments(graph, visits, error);
    for (uint32_t phase = 0; result == 0 && phase < graph->phase_count; phase++) {
        extend_critical_path(graph, visits, &graph->phases[phase]);
    }
    free(visits);
    return result;
}
