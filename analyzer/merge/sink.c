#include "analyzer/merge/sink.h"

#include <string.h>

enum {
    PARTS = 4, /* useful, waiting, transfer, overhead */
    /* The bins of all ranks together are few enough to be read in a moment. */
    MOST_CELLS = 1 << 18,
    ENTRIES_PER_CELL = 16,
    LEAST_BINS = 128,
    /* A histogram has four buckets for each doubling. */
    BUCKET_BITS = 2,
};

typedef struct {
    int64_t useful_ns; /* in regions */
    int64_t begin_ns;
    int64_t end_ns;
} marked_phase;

typedef struct {
    uint32_t group;
    int64_t from_ns;
    uint64_t fragments;
} bucket;

struct ft_sink_state {
    ft_table *timeline;
    ft_row previous;
    int64_t ordinal;
    int64_t (*bins)[PARTS]; /* of the current rank */
    marked_phase *phases;   /* likewise; NULL if the graph describes the phases */
    FT_KEYED(bucket) buckets;
};

void ft_sink_open(ft_sink *sink, ft_recording *recording, ft_writer *writer, ft_tally *tally)
{
    size_t cells = FT_MIN(recording->entries.count / ENTRIES_PER_CELL, (size_t)MOST_CELLS);
    int64_t bins = FT_MAX((int64_t)(cells / recording->rank_count), LEAST_BINS);
    *sink = (ft_sink){.recording = recording, .writer = writer, .tally = tally};
    sink->bin_ns = recording->elapsed_ns / bins + 1;
    sink->bin_count = (uint32_t)(recording->elapsed_ns / sink->bin_ns + 1);
    struct ft_sink_state *state = sink->state = ft_recording_allocate(recording, 1, sizeof *state);
    if (!state) {
        return;
    }
    state->timeline = ft_writer_table(writer, "timeline");
    state->previous.rank = FT_NONE;
    state->bins = ft_recording_allocate(recording, sink->bin_count, sizeof *state->bins);
    if (ft_fragment_kind(recording->kind) != FT_GROUP_KERNEL) {
        state->phases =
            ft_recording_allocate(recording, recording->finished_phases, sizeof *state->phases);
    }
}

static int64_t bucket_width_ns(int64_t duration_ns)
{
    int bits = 64 - __builtin_clzll((uint64_t)duration_ns | 1);
    return INT64_C(1) << FT_MAX(bits - 1 - BUCKET_BITS, 0);
}

static void add_to_histogram(ft_sink *sink, uint32_t group, int64_t duration_ns)
{
    int64_t width_ns = bucket_width_ns(duration_ns);
    int64_t from_ns = duration_ns & -width_ns;
    int doublings = __builtin_ctzll((uint64_t)width_ns);
    uint32_t number = (uint32_t)(doublings << (BUCKET_BITS + 1) | from_ns >> doublings);
    bucket *found =
        ft_keyed_at(&sink->state->buckets, ft_pair_key(group, number), (bucket){group, from_ns, 0});
    sink->recording->failed |= !found;
    if (found) {
        found->fragments++;
    }
}

void ft_sink_fragment(ft_sink *sink, uint32_t group, uint32_t rank, int64_t duration_ns)
{
    ft_tally_fragment(sink->tally, group, rank, duration_ns);
    add_to_histogram(sink, group, duration_ns);
}

/* Nothing says when in a gap its computing was, so each bin gets an even part. */
static int64_t spread_over_bins(ft_sink *sink, const ft_row *row)
{
    const int64_t end_ns = row->start_ns + row->useful_ns + row->wait_ns;
    const double share = (double)row->useful_ns / (double)(end_ns - row->start_ns);
    for (int64_t bin = row->start_ns / sink->bin_ns;
         bin < sink->bin_count && bin * sink->bin_ns < end_ns; bin++) {
        const int64_t part_ns =
            FT_MIN(end_ns, (bin + 1) * sink->bin_ns) - FT_MAX(row->start_ns, bin * sink->bin_ns);
        const int64_t useful_ns = llround(share * (double)part_ns);
        sink->state->bins[bin][0] += useful_ns;
        sink->state->bins[bin][1] += part_ns - useful_ns;
    }
    return end_ns;
}

/* Gives the row's end. */
static int64_t add_to_bins(ft_sink *sink, const ft_row *row)
{
    if (ft_row_is_gap(row)) {
        return spread_over_bins(sink, row);
    }
    const int64_t parts_ns[PARTS] = {row->useful_ns, row->wait_ns, row->transfer_ns,
                                     row->overhead_ns};
    int64_t time_ns = row->start_ns;
    int64_t bin = time_ns / sink->bin_ns;
    for (int part = 0; part < PARTS; part++) {
        for (int64_t end_ns = time_ns + parts_ns[part];
             time_ns < end_ns && bin < sink->bin_count;) {
            int64_t edge_ns = (bin + 1) * sink->bin_ns;
            int64_t until_ns = FT_MIN(end_ns, edge_ns);
            sink->state->bins[bin][part] += until_ns - time_ns;
            bin += until_ns == edge_ns;
            time_ns = until_ns;
        }
    }
    return time_ns;
}

void ft_sink_row(ft_sink *sink, const ft_row *row)
{
    struct ft_sink_state *state = sink->state;
    bool is_same_instant = row->start_ns == state->previous.start_ns &&
                           row->thread == state->previous.thread &&
                           row->rank == state->previous.rank;
    state->ordinal = is_same_instant ? state->ordinal + 1 : 0;
    state->previous = *row;
    ft_table_add(state->timeline, ft_cell_integer(row->rank), ft_cell_integer(row->thread),
                 ft_cell_integer(row->start_ns), ft_cell_integer(state->ordinal),
                 ft_cell_integer(row->useful_ns), ft_cell_integer(row->wait_ns),
                 ft_cell_integer(row->transfer_ns), ft_cell_integer(row->overhead_ns),
                 ft_cell_index(row->group), ft_cell_index(row->fragment),
                 ft_cell_integer(row->step), ft_cell_index(row->phase), ft_cell_index(row->site),
                 ft_cell_count(row->calls),
                 ft_cell_if(row->wait_ns > 0, ft_cell_integer(row->wait_kind)),
                 ft_cell_index(row->cause_rank), ft_cell_index(row->cause_group),
                 ft_cell_count(row->sent_bytes), ft_cell_index(row->peer),
                 ft_cell_if(row->flight_ns >= 0, ft_cell_integer(row->flight_ns)));
    ft_tally_row(sink->tally, row);
    if (row->group != FT_NONE && sink->tally->group_kinds[row->group] == FT_GROUP_BETWEEN_CALLS) {
        add_to_histogram(sink, row->group, row->useful_ns);
    }
    int64_t end_ns =
        ft_row_is_timed(sink->tally, row) ? add_to_bins(sink, row) : row->start_ns + row->useful_ns;
    if (state->phases && row->phase < sink->recording->finished_phases) {
        marked_phase *phase = &state->phases[row->phase];
        phase->begin_ns =
            phase->end_ns == 0 ? row->start_ns : FT_MIN(phase->begin_ns, row->start_ns);
        phase->end_ns = FT_MAX(phase->end_ns, end_ns);
        phase->useful_ns += row->fragment != FT_NONE ? row->useful_ns : 0;
    }
}

void ft_sink_end_rank(ft_sink *sink, uint32_t rank)
{
    struct ft_sink_state *state = sink->state;
    ft_table *activity = ft_writer_table(sink->writer, "activity");
    int64_t width = sink->tally->ranks[rank].width;
    for (uint32_t bin = 0; bin < sink->bin_count; bin++) {
        const int64_t *parts_ns = state->bins[bin];
        if (parts_ns[0] || parts_ns[1] || parts_ns[2] || parts_ns[3]) {
            ft_table_add(activity, ft_cell_integer(rank), ft_cell_integer(bin),
                         ft_cell_integer(parts_ns[0] / width), ft_cell_integer(parts_ns[1] / width),
                         ft_cell_integer(parts_ns[2] / width),
                         ft_cell_integer(parts_ns[3] / width));
        }
    }
    memset(state->bins, 0, sink->bin_count * sizeof *state->bins);
    ft_table *stays = ft_writer_table(sink->writer, "phase_ranks");
    for (uint32_t index = 0; state->phases && index < sink->recording->finished_phases; index++) {
        marked_phase *phase = &state->phases[index];
        ft_table_add(stays, ft_cell_integer(index), ft_cell_integer(rank),
                     ft_cell_integer(phase->useful_ns), ft_cell_integer(phase->begin_ns),
                     ft_cell_integer(phase->begin_ns), ft_cell_integer(phase->end_ns));
        *phase = (marked_phase){0};
    }
}

void ft_sink_close(ft_sink *sink)
{
    struct ft_sink_state *state = sink->state;
    if (!state) {
        return;
    }
    ft_table *histograms = ft_writer_table(sink->writer, "group_histograms");
    for (size_t index = 0; index < state->buckets.count; index++) {
        const bucket *each = &state->buckets.items[index];
        ft_table_add(histograms, ft_cell_integer(each->group), ft_cell_integer(each->from_ns),
                     ft_cell_integer(each->from_ns + bucket_width_ns(each->from_ns)),
                     ft_cell_count(each->fragments));
    }
    ft_spill_release(state->bins);
    ft_spill_release(state->phases);
    ft_keyed_free(&state->buckets);
    ft_spill_release(state);
    sink->state = NULL;
}
