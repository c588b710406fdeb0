/* Follows one thread's nested regions while its rows are written, and stores each as a fragment. */
#ifndef FRAGTUNE_ANALYZER_MERGE_REGIONS_H
#define FRAGTUNE_ANALYZER_MERGE_REGIONS_H

#include "analyzer/merge/sink.h"

typedef struct {
    uint32_t id; /* FT_NONE for one that is not stored, as inside a kernel */
    uint32_t group;
    uint32_t phase;
    int64_t item;
    int64_t start_ns;
    int64_t useful_before_ns;
    bool is_resumed;   /* it began before a gap, and is counted there */
    bool is_container; /* it spans phases or holds other items, so it is no one piece of work */
} ft_open_region;

typedef struct {
    ft_sink *sink;
    const ft_lane *lane;
    uint32_t next_id;
    int64_t useful_ns; /* of the thread so far; the caller adds to it */
    FT_ARRAY(ft_open_region) open;
} ft_regions;

/* `group` is FT_NONE for a region that is not to be stored. */
void ft_regions_begin(ft_regions *regions, int64_t start_ns, uint32_t group, int64_t item,
                      uint32_t phase, bool is_resumed);
void ft_regions_end(ft_regions *regions, int64_t end_ns); /* the innermost, if there is one */
void ft_regions_end_all(ft_regions *regions, int64_t end_ns);
void ft_regions_end_phase(ft_regions *regions);
uint32_t ft_regions_innermost(const ft_regions *regions); /* or FT_NONE */

#endif
