/* The parts of a profile that store.c has written. */
#ifndef FRAGTUNE_ANALYZER_MERGE_STORE_H
#define FRAGTUNE_ANALYZER_MERGE_STORE_H

#include "analyzer/merge/sink.h"

static inline ft_cell ft_text_cell(const ft_recording *recording, uint32_t text)
{
    return ft_cell_text(ft_text_of(recording, text));
}

/* These two also describe the ranks and the groups to the tally. */
void ft_store_ranks(ft_recording *recording, ft_tally *tally, ft_table *table);
void ft_store_groups(ft_recording *recording, ft_tally *tally, ft_table *table);
void ft_store_sites(const ft_recording *recording, ft_table *table);
void ft_store_blocks(const ft_recording *recording, ft_tally *tally, ft_writer *writer);

void ft_store_stacks(ft_recording *recording, ft_writer *writer);

/* `row` is that of its computation. */
void ft_store_sample(const ft_recording *recording, const ft_sample *sample, const ft_row *row,
                     ft_table *table);

/* `groups` holds the recording's group for each of the graph's. */
void ft_tally_graph(ft_sink *sink, const uint32_t *groups);
void ft_tally_late_total(ft_tally *tally, const ft_late_total *total);
void ft_store_counters(const ft_recording *recording, const ft_tally *tally, ft_writer *writer);

#endif
