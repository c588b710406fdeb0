#include "analyzer/merge/recording.h"

#include "common/hash.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The index of what ft_keyed_at gave. */
#define INDEX_IN(recording, table, item) \
    ((item) ? (uint32_t)((item) - (table).items) : ((recording)->failed = true, 0U))

void ft_recording_init(ft_recording *recording, uint32_t ranks, ft_graph *graph)
{
    *recording = (ft_recording){.graph = graph, .summarized_from_ns = -1};
    ft_recording_text(recording, "");
    recording->failed |= !ft_keyed_at(&recording->traced_frames, 0, (ft_traced_frame){0}) ||
                         !ft_keyed_at(&recording->frames, 0, (ft_frame){.function = FT_NONE});
    recording->ranks = ft_recording_allocate(recording, ranks, sizeof *recording->ranks);
    recording->rank_count = recording->ranks ? ranks : 0;
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        recording->ranks[rank].last_site = FT_NONE;
        recording->ranks[rank].last_peer = FT_NONE;
    }
}

void ft_recording_free(ft_recording *recording)
{
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        ft_cuts_free(&recording->ranks[rank].step_ends);
        ft_cuts_free(&recording->ranks[rank].phase_ends);
    }
    ft_id_map_free(&recording->collective_pages);
    ft_spill_free(&recording->numbered);
    ft_spill_free(&recording->gaps);
    ft_spill_free(&recording->team);
    ft_spill_free(&recording->skipped_sends);
    ft_spill_free(&recording->skipped_receives);
    ft_spill_free(&recording->skipped_collectives);
    ft_spill_free(&recording->lost_phases);
    ft_keyed_free(&recording->traced_frames);
    ft_keyed_free(&recording->functions);
    ft_keyed_free(&recording->frames);
    ft_spill_free(&recording->samples);
    ft_names_free(&recording->texts);
    ft_spill_free(&recording->notes);
    ft_spill_release(recording->ranks);
    ft_keyed_free(&recording->clocks);
    ft_spill_free(&recording->lanes);
    ft_spill_free(&recording->block_lanes);
    ft_spill_free(&recording->entries);
    ft_spill_free(&recording->extras);
    ft_spill_free(&recording->large_numbers);
    ft_keyed_free(&recording->shapes);
    ft_keyed_free(&recording->sites);
    ft_keyed_free(&recording->groups);
    ft_spill_free(&recording->sends);
    ft_spill_free(&recording->receives);
    ft_spill_free(&recording->collective_calls);
    ft_keyed_free(&recording->channels);
    ft_keyed_free(&recording->communicators);
    ft_id_map_free(&recording->positions);
    ft_keyed_free(&recording->forms);
    ft_spill_free(&recording->collectives);
    ft_spill_release(recording->members);
    ft_spill_release(recording->step_bytes);
    ft_spill_release(recording->causes);
    ft_spill_release(recording->blames);
    ft_spill_free(&recording->load_reports);
    ft_spill_free(&recording->parameters);
    ft_spill_free(&recording->block_events);
    ft_spill_free(&recording->decisions);
    ft_spill_free(&recording->late_totals);
    ft_keyed_free(&recording->counter_sums);
}

bool ft_recording_is_complete(const ft_recording *recording)
{
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        if (!recording->ranks[rank].finished) {
            return false;
        }
    }
    return true;
}

void *ft_recording_allocate(ft_recording *recording, size_t count, size_t item_size)
{
    void *items = ft_spill_allocate(count + 1, item_size);
    recording->failed |= !items;
    return items;
}

void ft_recording_map(ft_recording *recording, ft_id_map *map, uint64_t key, uint64_t value)
{
    recording->failed |= ft_id_map_put(map, key, value) != 0;
}

uint32_t ft_recording_text(ft_recording *recording, const char *text)
{
    uint32_t index = 0;
    recording->failed |= ft_names_intern(&recording->texts, text, &index) != 0;
    return index;
}

uint32_t ft_recording_site(ft_recording *recording, ft_site site)
{
    uint64_t key = ft_hash_bytes(site.name, strlen(site.name));
    key = ft_hash_combine(ft_hash_combine(key, ft_pair_key(site.caller, site.module)), site.offset);
    const ft_site *found = ft_keyed_at(&recording->sites, key, site);
    return INDEX_IN(recording, recording->sites, found);
}

uint32_t ft_recording_mark_site(ft_recording *recording, const char *name)
{
    return ft_recording_site(recording, (ft_site){.name = name, .kind = FT_KIND_LOCAL});
}

uint32_t ft_recording_shape(ft_recording *recording, ft_role role, uint32_t site, uint32_t group)
{
    uint64_t key = ft_hash_combine(ft_hash_mix(ft_pair_key(site, group)), role);
    const ft_shape *found = ft_keyed_at(&recording->shapes, key, (ft_shape){role, site, group});
    return INDEX_IN(recording, recording->shapes, found);
}

uint32_t ft_recording_named_group(ft_recording *recording, ft_group_kind kind, const char *name)
{
    ft_group group = {kind, ft_recording_text(recording, name), FT_NONE, FT_NONE};
    uint64_t key = ft_pair_key(FT_HIGH_BIT | kind, group.name);
    const ft_group *found = ft_keyed_at(&recording->groups, key, group);
    return INDEX_IN(recording, recording->groups, found);
}

uint32_t ft_recording_group_between(ft_recording *recording, uint32_t from_site, uint32_t to_site)
{
    const ft_group *found = ft_keyed_at(&recording->groups, ft_pair_key(from_site, to_site),
                                        (ft_group){FT_GROUP_BETWEEN_CALLS, 0, from_site, to_site});
    return INDEX_IN(recording, recording->groups, found);
}

ft_packed ft_pack(ft_recording *recording, uint64_t number)
{
    if (number < FT_HIGH_BIT) {
        return (ft_packed)number;
    }
    recording->failed |= recording->large_numbers.count >= FT_HIGH_BIT;
    ft_recording_push(recording, &recording->large_numbers, number);
    return recording->failed ? 0 : FT_HIGH_BIT | (ft_packed)(recording->large_numbers.count - 1);
}

uint32_t ft_recording_entry(ft_recording *recording, int64_t begin_ns, int64_t end_ns,
                            uint32_t shape)
{
    ft_entry entry = {begin_ns, ft_pack(recording, (uint64_t)FT_MAX(end_ns - begin_ns, 0)), shape};
    recording->failed |= recording->entries.count >= FT_MAX_ENTRIES;
    ft_recording_push(recording, &recording->entries, entry);
    return recording->failed ? 0 : (uint32_t)recording->entries.count - 1;
}

void ft_move_entry(ft_recording *recording, size_t entry, int64_t begin_ns, int64_t end_ns)
{
    ft_entry *pause = &recording->entries.items[entry];
    uint64_t duration_ns = (uint64_t)FT_MAX(end_ns - begin_ns, 0);
    pause->begin_ns = begin_ns;
    if (pause->duration_ns & FT_HIGH_BIT) {
        recording->large_numbers.items[pause->duration_ns & ~FT_HIGH_BIT] = duration_ns;
    } else {
        pause->duration_ns = ft_pack(recording, duration_ns);
    }
}

void ft_recording_note(ft_recording *recording, const char *format, ...)
{
    ft_error line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.message, sizeof line.message, format, arguments);
    va_end(arguments);
    uint32_t text = ft_recording_text(recording, line.message);
    ft_recording_push(recording, &recording->notes, text);
    ft_warn(recording->warnings, "%s", line.message);
}

void ft_recording_add_lane(ft_recording *recording, ft_lane lane)
{
    while (recording->block_lanes.count * FT_ENTRIES_PER_BLOCK < lane.entries.end &&
           !recording->failed) {
        ft_recording_push(recording, &recording->block_lanes, (uint32_t)recording->lanes.count);
    }
    ft_recording_push(recording, &recording->lanes, lane);
}

void ft_pass_cuts(const ft_recording *recording, const ft_cuts *cuts, const ft_lane *lane,
                  size_t entry, ft_cut_cursor *cursor)
{
    for (ft_cut_cursor next = *cursor; ft_cuts_next(cuts, &next); *cursor = next) {
        bool is_in_lane = next.entry >= lane->entries.first && next.entry < lane->entries.end;
        if (is_in_lane ? entry <= next.entry
                       : ft_begin_of(recording, entry) <= ft_begin_of(recording, next.entry)) {
            return;
        }
    }
}

/* A merge sort that only copies where halves overlap: nearly all ranges are nearly in order. */
void ft_sort_range(ft_recording *recording, void *items, ft_range range, size_t item_size,
                   int (*compare)(const void *, const void *, void *))
{
    if (range.end - range.first < 2) {
        return;
    }
    size_t middle = range.first + (range.end - range.first) / 2;
    ft_sort_range(recording, items, (ft_range){range.first, middle}, item_size, compare);
    ft_sort_range(recording, items, (ft_range){middle, range.end}, item_size, compare);
    char *right = (char *)items + middle * item_size;
    char *out = right;
    while (out > (char *)items + range.first * item_size &&
           compare(out - item_size, right, recording) > 0) {
        out -= item_size;
    }
    size_t bytes = (size_t)(right - out);
    char *copy = bytes > 0 ? ft_recording_allocate(recording, bytes, 1) : NULL;
    if (!copy) {
        return;
    }
    memcpy(copy, out, bytes);
    const char *end = (char *)items + range.end * item_size;
    for (char *left = copy; left < copy + bytes; out += item_size) {
        char **next = right < end && compare(left, right, recording) > 0 ? &right : &left;
        memcpy(out, *next, item_size);
        *next += item_size;
    }
    ft_spill_release(copy);
}

size_t ft_count_up_to(const void *limit, const void *items, size_t count, size_t item_size,
                      int (*compare)(const void *, const void *))
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (compare((const char *)items + middle * item_size, limit) <= 0) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}
