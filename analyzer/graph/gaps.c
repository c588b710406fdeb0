#include "analyzer/graph/gaps.h"

#include <math.h>

static void read_lost_phase(ft_query *row, void *context)
{
    ft_graph *graph = context;
    const uint64_t index = ft_query_count(row, 0);
    if (index >= graph->phase_count || graph->block_count > 0) {
        return;
    }
    ft_graph_phase *phase = &graph->phases[index];
    phase->more_times = -1;
    for (uint32_t position = phase->first; position < phase->first + phase->count; position++) {
        ft_graph_fragment *fragment = &graph->fragments[graph->order[position]];
        fragment->duration_s = fragment->spawn_offset_s = 0;
    }
    for (uint32_t rank = 0; rank < graph->ranks; rank++) {
        ft_graph_stay *stay = ft_graph_stay_of(graph, (uint32_t)index, rank);
        *stay = (ft_graph_stay){0, stay->end_s, stay->end_s, stay->end_s};
    }
}

static double end_of(const ft_graph *graph, uint32_t phase)
{
    double end_s = 0;
    for (uint32_t rank = 0; rank < graph->ranks; rank++) {
        end_s = fmax(end_s, ft_graph_stay_of(graph, phase, rank)->end_s);
    }
    return end_s;
}

/* The runtime's replay plays the program's time before a phase too, but for the first. */
static double start_of(const ft_graph *graph, uint32_t phase)
{
    double start_s = INFINITY;
    for (uint32_t rank = 0; rank < graph->ranks; rank++) {
        const ft_graph_stay *stay = ft_graph_stay_of(graph, phase, rank);
        start_s = fmin(start_s,
                       stay->begin_s -
                           (graph->kind == FT_PROGRAM_RUNTIME && phase > 0 ? stay->program_s : 0));
    }
    return start_s;
}

static uint32_t next_whole(const ft_graph *graph, uint32_t phase)
{
    while (phase < graph->phase_count && graph->phases[phase].more_times < 0) {
        phase++;
    }
    return phase;
}

static uint32_t end_of_stretch(const ft_graph *graph, uint32_t first)
{
    uint32_t end = first + 1;
    while (end < graph->phase_count && graph->phases[end].more_times >= 0 &&
           graph->phases[end].label == graph->phases[end - 1].label + 1) {
        end++;
    }
    return end;
}

/* Each stretch of phases stands for half of the gaps beside it. */
static void weigh_phases(ft_graph *graph, double last_s)
{
    double from_s = graph->phases[0].more_times < 0 ? 0 : start_of(graph, 0);
    for (uint32_t first = next_whole(graph, 0); first < graph->phase_count;) {
        const uint32_t end = end_of_stretch(graph, first);
        const uint32_t next = next_whole(graph, end);
        const double end_s = end_of(graph, end - 1);
        const double length_s = end_s - start_of(graph, first);
        const double to_s =
            next < graph->phase_count ? (end_s + start_of(graph, next)) / 2 : fmax(last_s, end_s);
        for (uint32_t phase = first; phase < end && length_s > 0; phase++) {
            graph->phases[phase].more_times = fmax((to_s - from_s) / length_s - 1, 0);
        }
        from_s = to_s;
        first = next;
    }
}

static void add_up_work(ft_graph *graph)
{
    graph->work_s = graph->critical_path_s = 0;
    for (const ft_graph_fragment *fragment = graph->fragments;
         fragment < graph->fragments + graph->fragment_count; fragment++) {
        graph->work_s += fragment->duration_s * (1 + graph->phases[fragment->phase].more_times);
    }
    for (uint32_t position = 0; position < graph->critical_path_length; position++) {
        const ft_graph_fragment *fragment = &graph->fragments[graph->critical_path[position]];
        graph->critical_path_s +=
            fragment->duration_s * (1 + graph->phases[fragment->phase].more_times);
    }
}

int ft_graph_cover_gaps(const ft_profile *profile, ft_graph *graph, ft_error *error)
{
    static const ft_query_table lost = {"SELECT phase FROM lost_phases", read_lost_phase};
    const ft_profile_run *run = ft_profile_describe(profile);
    if (ft_query_tables(profile, &lost, 1, graph, error) != 0) {
        return -1;
    }
    const bool has_gaps = run->summarized_from_ns >= 0;
    if (next_whole(graph, 0) == graph->phase_count) {
        return !has_gaps ? 0
                         : ft_fail(error,
                                   "%s: the traces hold no phase whole, as they reached their size "
                                   "limit; record with a higher --trace-limit, or mark phases with "
                                   "fragtune_phase_end",
                                   ft_profile_path(profile));
    }
    const uint32_t last = graph->phase_count - 1;
    const bool ends_in_gap =
        run->ends_in_gap ||
        (has_gaps && (graph->block_count > 0 ||
                      (graph->phases[last].more_times < 0 && graph->kind != FT_PROGRAM_RUNTIME)));
    const double last_s = ends_in_gap ? graph->elapsed_s : end_of(graph, last);
    graph->tail_s = graph->complete ? fmax(graph->elapsed_s - last_s, 0) : 0;
    graph->coverage = run->coverage;
    if (has_gaps) {
        weigh_phases(graph, last_s);
        add_up_work(graph);
    }
    return 0;
}
