/* Writes what is known of each rank as a whole. */
#include "analyzer/merge/store.h"

#include "common/heap.h"

static ft_range timed_lanes(const ft_recording *recording, const ft_rank *rank)
{
    ft_range lanes = rank->lanes;
    while (lanes.end > lanes.first && !ft_is_timed(&recording->lanes.items[lanes.end - 1])) {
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

void ft_store_ranks(ft_recording *recording, ft_tally *tally, ft_table *table)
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
        ft_table_add(table, ft_cell_integer(index), ft_text_cell(recording, rank->host),
                     ft_text_cell(recording, rank->binding), ft_cell_integer(total->threads),
                     ft_cell_integer(total->timed_threads), ft_cell_integer(total->width),
                     ft_cell_integer(rank->finished),
                     ft_cell_integer(last_seen_ns(recording, rank)), ft_cell_index(rank->last_site),
                     ft_cell_integer(rank->in_call), ft_cell_index(rank->last_peer),
                     ft_cell_integer(rank->in_call_ns), ft_cell_integer(rank->clock_offset_ns),
                     ft_cell_real(rank->clock_drift * 1e6));
    }
}
