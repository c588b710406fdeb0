/* Adds to the totals what no row of the timeline holds. */
#include "analyzer/merge/store.h"

void ft_tally_graph(ft_sink *sink, const uint32_t *groups)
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

void ft_tally_late_total(ft_tally *tally, const ft_late_total *total)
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
void ft_store_counters(const ft_recording *recording, const ft_tally *tally, ft_writer *writer)
{
    for (uint32_t id = 0; id < recording->counter_count; id++) {
        uint32_t problem = recording->counter_problems[id];
        ft_table_add(ft_writer_table(writer, "counters"), ft_cell_integer(id),
                     ft_text_cell(recording, recording->counter_names[id]),
                     ft_cell_if(problem != 0, ft_text_cell(recording, problem)));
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
