/* Keeps what links the calls of a plain program, so that the profile can be replayed. */
#ifndef FT_ANALYZER_MERGE_LINKS_H
#define FT_ANALYZER_MERGE_LINKS_H

#include "analyzer/merge/stages.h"

typedef struct {
    double latency_s; /* these two are 0 where no message tells */
    double bytes_per_s;
    uint64_t eager_bytes; /* a larger send waits for its receive */
} ft_recorded_network;

ft_recorded_network ft_measure_network(ft_recording *recording);

/* Writes `call_streams`, and gives the graph the network's figures. Needs the matches and the
 * causes. */
void ft_store_links(ft_recording *recording, ft_table *table);

/* Marks the samples on the chain of work and waits that ends the run. */
void ft_mark_critical_path(ft_recording *recording);

/* Replays what has been written, and adds `fixes`. The profile is whole without them. */
void ft_store_fixes(const ft_recording *recording, ft_writer *writer);

static inline const char *ft_name_of_call(const ft_recording *recording, size_t entry)
{
    const ft_shape *shape = ft_shape_of(recording, entry);
    return shape->site == FT_NONE ? "" : recording->sites.items[shape->site].name;
}

/* The runtime's programs have replays of their own. */
static inline bool ft_has_plain_calls(const ft_recording *recording)
{
    bool is_whole =
        ft_fragment_kind(recording->kind) != FT_GROUP_KERNEL && recording->block_events.count == 0;
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        is_whole &= ft_is_traced(&recording->ranks[rank]);
    }
    return is_whole;
}

#endif
