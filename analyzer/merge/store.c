/* Runs the last stages of a merge or an import, and writes the profile. */
#include "analyzer/merge/sink.h"
#include "analyzer/merge/stages.h"
#include "analyzer/merge/waits.h"
#include "common/heap.h"
#include "common/text.h"

#include <string.h>

static ft_cell text_cell(const ft_recording *recording, uint32_t text)
{
    return ft_cell_text(ft_text_of(recording, text));
}

static ft_range timed_lanes(const ft_recording *recording, const ft_rank *rank)
{
    ft_range lanes = rank->lanes;
    while (lanes.end > lanes.first && recording->lanes.items[lanes.end - 1].is_aside) {
        lanes.end--;
    }
    return lanes;
}

static int64_t last_seen_ns(const ft_recording *recording, const ft_rank *rank)
{
    int64_t time_ns = 0;
    for (size_t index = rank->lanes.first; index < rank->lanes.end; index++) {
        int64_t end_ns = ft_end_of(recording, recording->lanes.items[index].entries.end - 1);
        time_ns = FT_MAX(time_ns, end_ns);
    }
    return time_ns;
}

/* The most of these threads that were alive at once. */
static uint32_t width_of(ft_recording *recording, ft_range lanes)
{
    enum {
        ENDS,
        BEGINS
    };
    ft_heap moments = {0};
    for (size_t index = lanes.first; index < lanes.end; index++) {
        ft_range entries = recording->lanes.items[index].entries;
        recording->failed |=
            ft_heap_push(&moments, (double)ft_begin_of(recording, entries.first), BEGINS) != 0 ||
            ft_heap_push(&moments, (double)ft_end_of(recording, entries.end - 1), ENDS) != 0;
    }
    int64_t alive = 0;
    int64_t most = 1;
    for (ft_heap_entry moment; ft_heap_pop(&moments, &moment);) {
        alive += moment.value == BEGINS ? 1 : -1;
        most = FT_MAX(most, alive);
    }
    ft_heap_free(&moments);
    return (uint32_t)most;
}

static void store_ranks(ft_recording *recording, ft_tally *tally, ft_table *table)
{
    for (uint32_t index = 0; index < recording->rank_count; index++) {
        const ft_rank *rank = &recording->ranks[index];
        ft_rank_total *total = &tally->ranks[index];
        bool is_traced = ft_is_traced(rank);
        total->threads = is_traced ? recording->lanes.items[rank->lanes.end - 1].thread + 1 : 0;
        ft_range timed = timed_lanes(recording, rank);
        total->timed_threads = (uint32_t)(timed.end - timed.first);
        total->width = width_of(recording, timed);
        tally->traced_ranks += is_traced;
        ft_table_add(table, ft_cell_integer(index), text_cell(recording, rank->host),
                     text_cell(recording, rank->binding), ft_cell_integer(total->threads),
                     ft_cell_integer(total->timed_threads), ft_cell_integer(total->width),
                     ft_cell_integer(rank->finished),
                     ft_cell_integer(last_seen_ns(recording, rank)), ft_cell_index(rank->last_site),
                     ft_cell_integer(rank->in_call), ft_cell_index(rank->last_peer),
                     ft_cell_integer(rank->in_call_ns), ft_cell_integer(rank->clock_offset_ns),
                     ft_cell_real(rank->clock_drift * 1e6));
    }
}

static void store_sites(const ft_recording *recording, ft_table *table)
{
    for (size_t id = 0; id < recording->sites.count; id++) {
        const ft_site *site = &recording->sites.items[id];
        ft_table_add(table, ft_cell_count(id), ft_cell_text(site->name),
                     text_cell(recording, site->function), text_cell(recording, site->location),
                     text_cell(recording, site->module), ft_cell_integer((int64_t)site->offset));
    }
}

/* "MPI_Wait -> MPI_Send in f", or "MPI_Wait in f -> MPI_Send in g". */
static char *name_between(const ft_recording *recording, const ft_site *from, const ft_site *to)
{
    bool names_first = from->function != 0 && from->function != to->function;
    return ft_text_format("%s%s%s -> %s%s%s", from->name, names_first ? " in " : "",
                          names_first ? ft_text_of(recording, from->function) : "", to->name,
                          to->function != 0 ? " in " : "", ft_text_of(recording, to->function));
}

/* Names tell groups apart, so one that is taken gets a number. */
static void store_group_between(ft_recording *recording, uint32_t id, ft_id_map *uses,
                                ft_table *table)
{
    const ft_group *group = &recording->groups.items[id];
    const ft_site *from = &recording->sites.items[group->from_site];
    const ft_site *to = &recording->sites.items[group->to_site];
    bool has_both = from->location != 0 && to->location != 0;
    char *location = ft_text_format("%s%s%s", ft_text_of(recording, from->location),
                                    has_both ? " -> " : "", ft_text_of(recording, to->location));
    char *name = name_between(recording, from, to);
    if (name) {
        uint32_t text = ft_recording_text(recording, name);
        const uint64_t *earlier = ft_id_map_find(uses, text);
        unsigned use = earlier ? (unsigned)*earlier + 1 : 1;
        ft_recording_map(recording, uses, text, use);
        if (use > 1) {
            free(name);
            name = ft_text_format("%s #%u", ft_text_of(recording, text), use);
        }
    }
    recording->failed |= !name || !location;
    ft_table_add(table, ft_cell_integer(id), ft_cell_text(ft_group_kind_names[group->kind]),
                 ft_cell_text(name), ft_cell_text(location), ft_cell_index(group->from_site),
                 ft_cell_index(group->to_site));
    free(name);
    free(location);
}

static void store_groups(ft_recording *recording, ft_tally *tally, ft_table *table)
{
    ft_id_map uses = {0};
    for (uint32_t id = 0; id < recording->groups.count && !recording->failed; id++) {
        const ft_group *group = &recording->groups.items[id];
        tally->group_kinds[id] = group->kind;
        if (group->kind == FT_GROUP_BETWEEN_CALLS) {
            store_group_between(recording, id, &uses, table);
            continue;
        }
        uint32_t location =
            group->from_site == FT_NONE ? 0 : recording->sites.items[group->from_site].location;
        ft_table_add(table, ft_cell_integer(id), ft_cell_text(ft_group_kind_names[group->kind]),
                     text_cell(recording, group->name), text_cell(recording, location),
                     ft_cell_index(group->from_site), ft_cell_index(FT_NONE));
    }
    ft_id_map_free(&uses);
}

static void tally_graph(ft_sink *sink, const uint32_t *groups)
{
    const ft_recording *recording = sink->recording;
    const ft_graph *graph = recording->graph;
    for (uint32_t index = 0; index < graph->fragment_count; index++) {
        const ft_graph_fragment *fragment = &graph->fragments[index];
        ft_sink_fragment(sink, groups[fragment->group], fragment->run_rank,
                         ft_nanoseconds(fragment->duration_s));
        sink->tally->ranks[fragment->run_rank].migrations += fragment->migrations;
    }
    for (uint32_t index = 0; index < graph->transfer_count; index++) {
        const ft_graph_transfer *transfer = &graph->transfers[index];
        ft_tally_traffic(sink->tally, transfer->from, transfer->to, 1, transfer->bytes);
    }
    for (size_t index = 0; index < recording->traffic_count; index++) {
        const ft_graph_traffic *traffic = &recording->traffic[index];
        ft_tally_traffic(sink->tally, traffic->from, traffic->to, traffic->messages,
                         traffic->bytes);
    }
}

static void tally_late_group(ft_tally *tally, const ft_late_total *total)
{
    const ft_durations *durations = &total->durations;
    bool has_ended = durations->longest_ns > 0;
    int64_t mean_ns = FT_MIN(
        durations->sum_ns / (int64_t)FT_MIN(FT_MAX(total->count, 1), INT64_MAX), FT_PROFILE_MAX_NS);
    ft_tally_group(tally,
                   (ft_group_total){.group = total->subject,
                                    .rank = total->rank,
                                    .fragments = total->count,
                                    .total_ns = (uint64_t)durations->sum_ns,
                                    .self_ns = (uint64_t)total->time_ns,
                                    .shortest_ns = has_ended ? durations->shortest_ns : mean_ns,
                                    .longest_ns = has_ended ? durations->longest_ns : mean_ns,
                                    .squares_s2 = durations->squares_s2});
}

static void tally_late_total(ft_tally *tally, const ft_late_total *total)
{
    uint64_t time_ns = (uint64_t)total->time_ns;
    if (total->kind == FT_TOTAL_CALL) {
        ft_tally_calls(tally, (ft_call_total){total->rank, total->subject, total->count, time_ns,
                                              total->bytes});
    } else if (total->kind == FT_TOTAL_TRAFFIC) {
        ft_tally_traffic(tally, total->rank, total->subject, total->count, total->bytes);
    } else if (total->kind == FT_TOTAL_FETCHED) {
        ft_tally_traffic(tally, total->subject, total->rank, total->count, total->bytes);
    } else if (total->kind == FT_TOTAL_MIGRATED) {
        tally->ranks[total->rank].migrations += total->count;
    } else {
        tally_late_group(tally, total);
    }
}

/* Short computations are only sampled, so a group's counts are scaled up to its whole time. */
static void store_counters(const ft_recording *recording, const ft_tally *tally, ft_writer *writer)
{
    for (uint32_t id = 0; id < recording->counter_count; id++) {
        uint32_t problem = recording->counter_problems[id];
        ft_table_add(ft_writer_table(writer, "counters"), ft_cell_integer(id),
                     text_cell(recording, recording->counter_names[id]),
                     ft_cell_if(problem != 0, text_cell(recording, problem)));
    }
    ft_table *table = ft_writer_table(writer, "group_counters");
    for (size_t index = 0; index < recording->counter_sums.count; index++) {
        const ft_counter_sum *sum = &recording->counter_sums.items[index];
        const uint64_t *found =
            ft_id_map_find(&tally->groups.by_key, ft_pair_key(sum->group, sum->rank));
        if (!found || sum->counted_ns <= 0) {
            continue;
        }
        double scale = (double)tally->groups.items[*found].self_ns / sum->counted_ns;
        for (uint32_t counter = 0; counter < recording->counter_count; counter++) {
            double value = FT_MIN(round(sum->values[counter] * scale), 9e18);
            if (recording->counter_problems[counter] == 0) {
                ft_table_add(table, ft_cell_integer(sum->group), ft_cell_integer(sum->rank),
                             ft_cell_integer(counter), ft_cell_integer((int64_t)value));
            }
        }
    }
}

static void store_run(const ft_sink *sink)
{
    const ft_recording *recording = sink->recording;
    const ft_graph *graph = recording->graph;
    bool is_summarized = recording->summarized_from_ns >= 0;
    ft_table_add(
        ft_writer_table(sink->writer, "run"), ft_cell_text(ft_program_kind_names[recording->kind]),
        text_cell(recording, recording->source), ft_cell_integer(recording->rank_count),
        ft_cell_integer(graph->workers), ft_cell_integer(graph->helper),
        ft_cell_integer(ft_recording_is_complete(recording)),
        ft_cell_integer(recording->elapsed_ns),
        ft_cell_if(is_summarized, ft_cell_integer(recording->summarized_from_ns)),
        ft_cell_if(recording->has_graph, ft_cell_integer(ft_nanoseconds(graph->critical_path_s))),
        ft_cell_if(graph->latency_s > 0, ft_cell_real(graph->latency_s)),
        ft_cell_if(graph->bandwidth_bytes_per_s > 0, ft_cell_real(graph->bandwidth_bytes_per_s)),
        ft_cell_integer(sink->bin_ns), ft_cell_integer(sink->bin_count));
    for (size_t index = 0; index < recording->notes.count; index++) {
        ft_table_add(ft_writer_table(sink->writer, "notes"),
                     text_cell(recording, recording->notes.items[index]));
    }
}

static void store_all(ft_recording *recording, const uint32_t *groups, ft_tally *tally,
                      ft_writer *writer)
{
    store_ranks(recording, tally, ft_writer_table(writer, "ranks"));
    store_sites(recording, ft_writer_table(writer, "sites"));
    store_groups(recording, tally, ft_writer_table(writer, "groups"));
    ft_store_graph(recording, groups, writer);
    ft_series_expect(tally, &tally->steps, 0, recording->ranks[0].step_ends.count + 1);
    /* Ranks reach their size limits at different times, which would look like an imbalance. */
    ft_series_expect(tally, &tally->phases, 0,
                     recording->summarized_from_ns < 0 ? recording->graph->phase_count
                                                       : recording->finished_phases);
    ft_sink sink;
    ft_sink_open(&sink, recording, writer, tally);
    if (!recording->failed) {
        ft_write_timeline(&sink);
        tally_graph(&sink, groups);
        store_run(&sink);
    }
    ft_sink_close(&sink);
    for (size_t index = 0; index < recording->late_totals.count; index++) {
        tally_late_total(tally, &recording->late_totals.items[index]);
    }
    ft_series_finish(tally, &tally->steps);
    ft_series_finish(tally, &tally->phases);
    store_counters(recording, tally, writer);
    ft_tally_store(tally, writer);
}

/* What no later stage reads makes room for the blames. */
static void forget_matches(ft_recording *recording)
{
    ft_array_free(&recording->receives);
    ft_array_free(&recording->meetings);
    free(recording->seats);
    recording->seats = NULL;
}

static int write_profile(ft_recording *recording, const uint32_t *groups, const char *path,
                         ft_error *error)
{
    ft_tally tally;
    ft_writer *writer = NULL;
    int result = ft_tally_init(&tally, recording->kind, recording->rank_count,
                               (uint32_t)recording->groups.count, error);
    if (result == 0 && (result = ft_writer_open(path, &writer, error)) == 0) {
        store_all(recording, groups, &tally, writer);
        if (recording->failed || tally.failed) {
            ft_writer_discard(writer);
            result = ft_fail_memory(error);
        } else {
            result = ft_writer_commit(writer, error);
        }
    }
    ft_tally_free(&tally);
    return result;
}

int ft_store_recording(ft_recording *recording, const char *path, ft_error *error)
{
    static void (*const stages[])(ft_recording *) = {ft_find_phases, ft_find_steps,
                                                     ft_cut_windows, ft_find_waits,
                                                     forget_matches, ft_blame_waits};
    const ft_graph *graph = recording->graph;
    uint32_t *groups = ft_recording_allocate(recording, graph->group_count, sizeof *groups);
    for (uint32_t group = 0; groups && group < graph->group_count; group++) {
        groups[group] = ft_recording_named_group(recording, FT_GROUP_KERNEL, graph->groups[group]);
    }
    for (size_t stage = 0; stage < FT_COUNT_OF(stages) && !recording->failed; stage++) {
        stages[stage](recording);
    }
    int result =
        recording->failed ? ft_fail_memory(error) : write_profile(recording, groups, path, error);
    free(groups);
    return result;
}
