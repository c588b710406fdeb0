/* Writes the tables that describe a recording's graph, and what its balancer did. */
#include "analyzer/merge/stages.h"

#include "runtime/balance/plan.h"

static ft_cell time_cell(double time_s)
{
    return ft_cell_integer(ft_nanoseconds(time_s));
}

void ft_store_fragment(ft_table *table, uint32_t id, const ft_graph_fragment *fragment,
                       int64_t end_ns, const char *name)
{
    ft_table_add(
        table, ft_cell_integer(id), ft_cell_integer((int64_t)fragment->label),
        ft_cell_integer(fragment->group), ft_cell_integer(fragment->phase),
        ft_cell_integer(fragment->run_rank), ft_cell_integer(fragment->worker),
        time_cell(fragment->start_s), ft_cell_integer(end_ns), time_cell(fragment->duration_s),
        ft_cell_integer(fragment->birth_rank), ft_cell_integer(fragment->migrations),
        ft_cell_index(fragment->spawner), time_cell(fragment->spawn_offset_s),
        ft_cell_if(fragment->hinted, ft_cell_integer(fragment->hint)),
        ft_cell_integer(fragment->pinned), ft_cell_integer(fragment->priority),
        ft_cell_if(fragment->cost_hint > 0, ft_cell_real(fragment->cost_hint)),
        ft_cell_if(fragment->recurrence != 0, ft_cell_integer((int64_t)fragment->recurrence)),
        ft_cell_integer(fragment->argument_bytes), ft_cell_count(fragment->first_item),
        ft_cell_integer(fragment->item_count), ft_cell_text(name));
}

static void store_fragments(const ft_graph *graph, const uint32_t *groups, ft_writer *writer)
{
    ft_table *fragments = ft_writer_table(writer, "fragments");
    ft_table *inputs = ft_writer_table(writer, "inputs");
    ft_table *followers = ft_writer_table(writer, "followers");
    for (uint32_t id = 0; id < graph->fragment_count; id++) {
        ft_graph_fragment fragment = graph->fragments[id];
        fragment.group = groups[fragment.group];
        ft_store_fragment(fragments, id, &fragment,
                          ft_nanoseconds(fragment.start_s) + ft_nanoseconds(fragment.duration_s),
                          fragment.name != 0 ? ft_graph_name(graph, fragment.name) : NULL);
        if (fragment.follows) {
            ft_table_add(followers, ft_cell_integer(id));
        }
        for (uint32_t position = 0; position < fragment.input_count; position++) {
            ft_table_add(inputs, ft_cell_integer(id), ft_cell_integer(position),
                         ft_cell_integer(graph->inputs[fragment.first_input + position]));
        }
    }
    ft_table *path = ft_writer_table(writer, "critical_path");
    for (uint32_t position = 0; position < graph->critical_path_length; position++) {
        ft_table_add(path, ft_cell_integer(position),
                     ft_cell_integer(graph->critical_path[position]));
    }
}

static void store_data(const ft_graph *graph, ft_table *table)
{
    for (uint32_t id = 0; id < graph->data_count; id++) {
        const ft_graph_data *data = &graph->data[id];
        ft_table_add(table, ft_cell_integer(id), ft_cell_text(ft_graph_name(graph, data->name)),
                     ft_cell_integer(data->phase), ft_cell_count(data->bytes),
                     ft_cell_index(data->producer), ft_cell_integer(data->origin_rank),
                     time_cell(data->producer == FT_NONE ? data->put_offset_s : 0),
                     ft_cell_integer(data->reads), ft_cell_integer(data->kept),
                     ft_cell_if(data->has_home, ft_cell_integer(data->home_hint)));
    }
}

static void store_phases(const ft_recording *recording, ft_writer *writer)
{
    const ft_graph *graph = recording->graph;
    ft_table *phases = ft_writer_table(writer, "phases");
    ft_table *stays = ft_writer_table(writer, "phase_ranks");
    /* The stays in phases that a program only marks come from its timeline. */
    uint32_t with_stays =
        ft_fragment_kind(recording->kind) == FT_GROUP_KERNEL ? recording->finished_phases : 0;
    for (uint32_t id = 0; id < graph->phase_count; id++) {
        const ft_graph_phase *phase = &graph->phases[id];
        ft_table_add(phases, ft_cell_integer(id), ft_cell_integer(phase->label),
                     ft_cell_integer(phase->is_map), ft_cell_count(phase->item_bytes),
                     ft_cell_count(phase->result_bytes));
        if (ft_is_lost_phase(recording, id)) {
            ft_table_add(ft_writer_table(writer, "lost_phases"), ft_cell_integer(id),
                         ft_cell_integer(ft_number_of_phase(recording, id + 1) - phase->label));
        }
        for (uint32_t rank = 0; id < with_stays && rank < graph->ranks; rank++) {
            const ft_graph_stay *stay = ft_graph_stay_of(graph, id, rank);
            ft_table_add(stays, ft_cell_integer(id), ft_cell_integer(rank),
                         time_cell(stay->program_s), time_cell(stay->begin_s),
                         time_cell(stay->wait_entry_s), time_cell(stay->end_s));
        }
    }
}

static void store_team(const ft_recording *recording, ft_table *table)
{
    for (uint32_t phase = 0; phase < recording->team_phases; phase++) {
        for (size_t place = 0; place < recording->team.count; place++) {
            const ft_graph_stay *stay =
                ft_graph_stay_of(recording->graph, phase, recording->team.items[place]);
            ft_table_add(table, ft_cell_integer(phase),
                         ft_cell_integer(recording->team.items[place]), ft_cell_count(place),
                         time_cell(stay->program_s), time_cell(stay->begin_s),
                         time_cell(stay->wait_entry_s), time_cell(stay->end_s));
        }
    }
}

static void store_transfers(const ft_graph *graph, ft_table *table)
{
    for (uint32_t id = 0; id < graph->transfer_count; id++) {
        const ft_graph_transfer *transfer = &graph->transfers[id];
        ft_table_add(table, ft_cell_integer(id),
                     ft_cell_text(ft_transfer_kind_names[transfer->kind]),
                     ft_cell_integer(transfer->from), ft_cell_integer(transfer->to),
                     ft_cell_count(transfer->bytes), time_cell(transfer->sent_s),
                     ft_cell_if(transfer->arrived_s >= 0, time_cell(transfer->arrived_s)),
                     ft_cell_index(transfer->fragment), ft_cell_index(transfer->data));
    }
}

static void store_balancing(const ft_recording *recording, ft_writer *writer)
{
    ft_table *reports = ft_writer_table(writer, "load_reports");
    for (size_t id = 0; id < recording->load_reports.count; id++) {
        const ft_recorded_load *report = &recording->load_reports.items[id];
        ft_table_add(reports, ft_cell_count(id), ft_cell_integer(report->time_ns),
                     ft_cell_integer(report->rank), ft_cell_real(report->load_s),
                     ft_cell_count(report->ready));
    }
    ft_table *decisions = ft_writer_table(writer, "decisions");
    for (size_t id = 0; id < recording->decisions.count; id++) {
        const ft_recorded_decision *decision = &recording->decisions.items[id];
        ft_table_add(decisions, ft_cell_count(id), ft_cell_integer(decision->time_ns),
                     ft_cell_integer(decision->rank), ft_cell_integer(decision->moved),
                     ft_cell_text(ft_reason_text(decision->reason)), ft_cell_index(decision->from),
                     ft_cell_index(decision->to), ft_cell_real(decision->amount_s),
                     ft_cell_real(decision->highest_s), ft_cell_real(decision->lowest_s),
                     ft_cell_real(decision->total_s));
    }
    for (size_t id = 0; id < recording->parameters.count; id++) {
        const ft_recorded_parameters *set = &recording->parameters.items[id];
        ft_table_add(ft_writer_table(writer, "parameters"), ft_cell_count(id),
                     ft_cell_integer(set->time_ns), ft_cell_real(set->values.threshold_s),
                     ft_cell_real(set->values.ratio), ft_cell_real(set->values.cost_s),
                     ft_cell_real(set->values.win_s));
    }
    const ft_graph *graph = recording->graph;
    for (ft_setting_id id = 0; graph->has_settings && id < FT_SETTING_QUIET; id++) {
        ft_table_add(ft_writer_table(writer, "settings"), ft_cell_text(ft_setting_table[id].key),
                     ft_cell_text(ft_settings_text(&graph->settings, id).text));
    }
}

void ft_store_graph(const ft_recording *recording, const uint32_t *groups, ft_writer *writer)
{
    store_phases(recording, writer);
    store_fragments(recording->graph, groups, writer);
    store_data(recording->graph, ft_writer_table(writer, "data"));
    store_transfers(recording->graph, ft_writer_table(writer, "transfers"));
    store_balancing(recording, writer);
    store_team(recording, ft_writer_table(writer, "team_phases"));
    if (recording->copy_bytes_per_s > 0) {
        ft_table_add(ft_writer_table(writer, "machine"), ft_cell_real(recording->copy_bytes_per_s));
    }
}
