#include "analyzer/merge/regions.h"

#include "analyzer/merge/stages.h"
#include "common/clock.h"
#include "common/hash.h"

static ft_open_region *innermost(const ft_regions *regions)
{
    return regions->open.count > 0 ? &regions->open.items[regions->open.count - 1] : NULL;
}

uint32_t ft_regions_innermost(const ft_regions *regions)
{
    const ft_open_region *region = innermost(regions);
    return region ? region->id : FT_NONE;
}

void ft_regions_begin(ft_regions *regions, int64_t start_ns, uint32_t group, int64_t item,
                      uint32_t phase, bool is_resumed)
{
    ft_recording *recording = regions->sink->recording;
    uint32_t phases = recording->graph->phase_count;
    bool is_stored = group != FT_NONE && phases > 0 && !is_resumed;
    if (regions->open.count > 0) {
        ft_open_region *around = &regions->open.items[regions->open.count - 1];
        around->is_container |= item >= 0 && item != around->item;
    }
    ft_open_region region = {.id = is_stored ? regions->next_id++ : FT_NONE,
                             .group = group,
                             .phase = FT_MIN(phase, phases - 1),
                             .item = item,
                             .is_resumed = is_resumed,
                             .start_ns = start_ns,
                             .useful_before_ns = regions->useful_ns};
    ft_recording_push(recording, &regions->open, region);
}

void ft_regions_end(ft_regions *regions, int64_t end_ns)
{
    if (regions->open.count == 0) {
        return;
    }
    ft_open_region region = regions->open.items[--regions->open.count];
    ft_open_region *around = innermost(regions);
    if (around) {
        around->is_container |= region.is_container;
    }
    const ft_lane *lane = regions->lane;
    int64_t duration_ns = regions->useful_ns - region.useful_before_ns;
    if (region.is_resumed && region.group != FT_NONE) {
        ft_tally_group(regions->sink->tally, (ft_group_total){.group = region.group,
                                                              .rank = lane->rank,
                                                              .total_ns = (uint64_t)duration_ns});
    }
    if (region.id == FT_NONE) {
        return;
    }
    /* Regions without an item recur on their own rank. */
    uint64_t work = region.item < 0 ? ~(uint64_t)lane->rank : (uint64_t)region.item;
    ft_graph_fragment fragment = {
        .label = (uint64_t)region.item,
        .recurrence = region.is_container ? 0 : ft_hash_combine(region.group, work) | 1,
        .duration_s = ft_seconds(duration_ns),
        .start_s = ft_seconds(region.start_ns),
        .group = region.group,
        .phase = region.phase,
        .spawner = ft_regions_innermost(regions),
        .birth_rank = lane->rank,
        .run_rank = lane->rank,
        .worker = lane->thread,
        .pinned = region.item < 0};
    ft_store_fragment(ft_writer_table(regions->sink->writer, "fragments"), region.id, &fragment,
                      end_ns, NULL);
    ft_sink_fragment(regions->sink, region.group, lane->rank, duration_ns);
}

void ft_regions_end_all(ft_regions *regions, int64_t end_ns)
{
    while (regions->open.count > 0) {
        ft_regions_end(regions, end_ns);
    }
}

void ft_regions_end_phase(ft_regions *regions)
{
    ft_open_region *region = innermost(regions);
    if (region) {
        region->is_container = true;
    }
}
