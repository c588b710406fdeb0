#include "analyzer/profile/tally.h"

static void store_ranks(const ft_tally *tally, ft_table *table)
{
    for (uint32_t rank = 0; rank < tally->rank_count; rank++) {
        const ft_rank_total *total = &tally->ranks[rank];
        ft_table_add(table, ft_cell_index(rank), ft_cell_count(total->useful_ns),
                     ft_cell_count(total->transfer_ns), ft_cell_count(total->overhead_ns),
                     ft_cell_count(total->wait_ns[FT_WAIT_LATE_SENDER]),
                     ft_cell_count(total->wait_ns[FT_WAIT_LATE_RECEIVER]),
                     ft_cell_count(total->wait_ns[FT_WAIT_COLLECTIVE]),
                     ft_cell_count(total->wait_ns[FT_WAIT_IDLE]),
                     ft_cell_count(total->wait_ns[FT_WAIT_OTHER]),
                     ft_cell_count(total->migrations));
    }
}

static void store_calls(const ft_tally *tally, ft_table *table)
{
    for (size_t index = 0; index < tally->calls.count; index++) {
        const ft_call_total *total = &tally->calls.items[index];
        ft_table_add(table, ft_cell_index(total->rank), ft_cell_index(total->site),
                     ft_cell_count(total->calls), ft_cell_count(total->time_ns),
                     ft_cell_count(total->sent_bytes));
    }
}

static void store_groups(const ft_tally *tally, ft_table *table)
{
    for (size_t index = 0; index < tally->groups.count; index++) {
        const ft_group_total *total = &tally->groups.items[index];
        ft_table_add(table, ft_cell_index(total->group), ft_cell_index(total->rank),
                     ft_cell_count(total->fragments), ft_cell_count(total->total_ns),
                     ft_cell_count(total->self_ns), ft_cell_integer(total->shortest_ns),
                     ft_cell_integer(total->longest_ns), ft_cell_real(total->squares_s2));
    }
}

static void store_causes(const ft_tally *tally, ft_table *table)
{
    for (size_t index = 0; index < tally->causes.count; index++) {
        const ft_cause_total *total = &tally->causes.items[index];
        for (uint32_t kind = 0; kind < FT_WAIT_KINDS; kind++) {
            if ((int64_t)total->wait_ns[kind] > 0) {
                ft_table_add(table, ft_cell_index(total->rank), ft_cell_index(total->group),
                             ft_cell_index(kind), ft_cell_count(total->wait_ns[kind]));
            }
        }
    }
}

static void store_traffic(const ft_tally *tally, ft_table *table)
{
    for (size_t index = 0; index < tally->traffic.count; index++) {
        const ft_traffic_total *total = &tally->traffic.items[index];
        ft_table_add(table, ft_cell_index(total->from), ft_cell_index(total->to),
                     ft_cell_count(total->messages), ft_cell_count(total->bytes));
    }
}

static void store_series(const ft_series *series, const char *name, ft_table *table)
{
    for (size_t index = 0; index < series->loads.count; index++) {
        const ft_load *load = &series->loads.items[index];
        ft_table_add(table, ft_cell_text(name), ft_cell_index(load->first),
                     ft_cell_index(load->count), ft_cell_integer(load->start_ns),
                     ft_cell_integer(load->end_ns), ft_cell_count(load->work_ns),
                     ft_cell_real(load->mean_ns), ft_cell_real(load->max_ns),
                     ft_cell_index(load->heaviest_rank));
    }
}

static void store_gaps(const ft_tally *tally, ft_writer *writer)
{
    for (size_t index = 0; index < tally->stretches.count; index++) {
        const ft_detailed_span *stretch = &tally->stretches.items[index];
        ft_table_add(ft_writer_table(writer, "stretches"), ft_cell_integer(stretch->start_ns),
                     ft_cell_integer(stretch->end_ns), ft_cell_real(stretch->weight));
    }
    for (size_t index = 0; index < tally->gap_steps.count; index++) {
        const ft_gap_step *gap = &tally->gap_steps.items[index];
        ft_table_add(ft_writer_table(writer, "gap_steps"), ft_cell_index(gap->step),
                     ft_cell_integer(gap->start_ns), ft_cell_integer(gap->end_ns),
                     ft_cell_real(gap->hidden_ns), ft_cell_real(gap->error_ns));
    }
}

void ft_tally_store(const ft_tally *tally, ft_writer *writer)
{
    store_gaps(tally, writer);
    store_ranks(tally, ft_writer_table(writer, "rank_totals"));
    store_calls(tally, ft_writer_table(writer, "call_totals"));
    store_groups(tally, ft_writer_table(writer, "group_totals"));
    store_causes(tally, ft_writer_table(writer, "causes"));
    store_traffic(tally, ft_writer_table(writer, "traffic"));
    store_series(&tally->steps, "step", ft_writer_table(writer, "loads"));
    store_series(&tally->phases, "phase", ft_writer_table(writer, "loads"));
}
