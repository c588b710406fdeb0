/* Turns a recording's entries into the rows of the timeline. */
#include "analyzer/merge/regions.h"
#include "analyzer/merge/stages.h"
#include "analyzer/merge/store.h"
#include "analyzer/merge/waits.h"

/* A shorter gap between two of a worker's fragments is the runtime's own work, not idle time. */
enum {
    SHORT_GAP_NS = 20000
};

enum {
    PROGRESS_ENTRIES = 1 << 16
};

typedef struct {
    uint32_t to;
    int64_t sent_ns;
    int64_t arrived_ns;
} arrival;

typedef struct {
    ft_sink *sink;
    ft_recording *recording;
    const ft_lane *lane;
    size_t send; /* the next of each, as entries are visited in order */
    size_t collective_call;
    size_t extra;
    size_t sample;
    ft_table *samples;
    ft_cut_cursor step;
    ft_cut_cursor phase;
    ft_cut_cursor first_step; /* these two are at the lane's first entry */
    ft_cut_cursor first_phase;
    uint32_t kernel; /* the fragment that is running, or FT_NONE */
    ft_regions regions;
    FT_ARRAY(arrival) arrivals; /* of the runtime's transfers, by rank and time */
} walker;

static int compare_arrivals(const void *left_item, const void *right_item)
{
    const arrival *left = left_item;
    const arrival *right = right_item;
    return left->to != right->to ? FT_COMPARE(left->to, right->to)
                                 : FT_COMPARE(left->arrived_ns, right->arrived_ns);
}

static void list_arrivals(walker *state)
{
    const ft_graph *graph = state->recording->graph;
    for (uint32_t index = 0; index < graph->transfer_count; index++) {
        const ft_graph_transfer *transfer = &graph->transfers[index];
        arrival each = {transfer->to, ft_nanoseconds(transfer->sent_s),
                        ft_nanoseconds(transfer->arrived_s)};
        if (transfer->kind != 0 && transfer->arrived_s >= 0) {
            ft_recording_push(state->recording, &state->arrivals, each);
        }
    }
    ft_sort(state->arrivals.items, state->arrivals.count, sizeof(arrival), compare_arrivals);
}

/* How long the last transfer to reach the rank within this time was on its way within it. */
static int64_t inbound_ns(const walker *state, int64_t begin_ns, int64_t end_ns)
{
    arrival limit = {state->lane->rank, 0, end_ns};
    size_t low = ft_count_up_to(&limit, state->arrivals.items, state->arrivals.count, sizeof limit,
                                compare_arrivals);
    if (low == 0 || state->arrivals.items[low - 1].to != limit.to) {
        return 0;
    }
    const arrival *last = &state->arrivals.items[low - 1];
    return FT_MAX(last->arrived_ns - FT_MAX(last->sent_ns, begin_ns), 0);
}

static void split_idle_time(const walker *state, size_t entry, int64_t pause_ns, ft_row *row)
{
    const ft_recording *recording = state->recording;
    int64_t begin_ns = ft_begin_of(recording, entry);
    row->wait_kind = FT_WAIT_IDLE;
    if (pause_ns < SHORT_GAP_NS && recording->kind == FT_PROGRAM_RUNTIME) {
        row->wait_ns = 0;
        return;
    }
    if (!ft_has_cause(recording, entry)) { /* the phase never ended */
        row->wait_ns = pause_ns;
    }
    row->transfer_ns = inbound_ns(state, begin_ns, begin_ns + pause_ns);
    row->wait_ns = FT_MIN(row->wait_ns, pause_ns - row->transfer_ns);
}

static bool moves_data(ft_call_kind kind)
{
    return kind != FT_KIND_INIT && kind != FT_KIND_FINALIZE && kind != FT_KIND_ABORT &&
           kind != FT_KIND_LOCAL && kind != FT_KIND_CONSTRUCTOR && kind != FT_KIND_DESTRUCTOR;
}

static void describe_pause(const walker *state, size_t entry, ft_row *row)
{
    const ft_recording *recording = state->recording;
    const ft_shape *shape = ft_shape_of(recording, entry);
    int64_t pause_ns = ft_end_of(recording, entry) - ft_begin_of(recording, entry);
    row->wait_ns = ft_wait_of(recording, entry);
    row->wait_kind = ft_wait_kind_of(recording, entry);
    if (ft_is_call(shape)) {
        row->transfer_ns = moves_data(ft_kind_of(recording, entry)) ? pause_ns - row->wait_ns : 0;
    } else if (ft_is_idle(shape)) {
        split_idle_time(state, entry, pause_ns, row);
    } else if (state->lane->is_worker &&
               shape->role != FT_ROLE_SUMMARY) { /* parked while the program runs */
        row->wait_ns = pause_ns;
        row->wait_kind = FT_WAIT_IDLE;
    }
    row->overhead_ns = pause_ns - row->wait_ns - row->transfer_ns;
    uint32_t blame = recording->blames[entry];
    if (row->wait_ns > 0 && blame != FT_NONE) {
        row->cause_rank = ft_lane_of(recording, blame & ~FT_HIGH_BIT)->rank;
        row->cause_group = blame & FT_HIGH_BIT ? FT_NONE : ft_shape_of(recording, blame)->group;
    }
}

/* A row holds one message and one kind of call. Further ones get rows of no length before the
 * pause: this writes the row so far, and starts the next where its computation ends. */
static void start_next_row(walker *state, ft_row *row)
{
    ft_sink_row(state->sink, row);
    row->start_ns += row->useful_ns;
    row->useful_ns = 0;
    row->group = row->peer = FT_NONE;
    row->calls = row->sent_bytes = 0;
    row->flight_ns = -1;
}

static void add_bytes(walker *state, ft_row *row, uint32_t peer, uint64_t bytes)
{
    if (row->peer != FT_NONE || (peer != FT_NONE && row->sent_bytes > 0)) {
        start_next_row(state, row);
    }
    row->peer = peer;
    row->sent_bytes += bytes;
}

static void add_sends(walker *state, size_t entry, ft_row *row)
{
    const ft_recording *recording = state->recording;
    for (; state->collective_call < recording->collective_calls.count &&
           recording->collective_calls.items[state->collective_call].post == entry;
         state->collective_call++) {
        row->sent_bytes +=
            ft_unpack(recording, recording->collective_calls.items[state->collective_call].bytes);
    }
    for (;
         state->send < recording->sends.count && recording->sends.items[state->send].post == entry;
         state->send++) {
        const ft_send *send = &recording->sends.items[state->send];
        uint64_t bytes = ft_unpack(recording, send->bytes);
        if (ft_kind_of(recording, entry) == FT_KIND_EPOCH) {
            continue; /* a signal is no message of the program's */
        }
        if (send->link & FT_HIGH_BIT) {
            add_bytes(state, row, send->link == FT_NONE ? FT_NONE : send->link & ~FT_HIGH_BIT,
                      bytes);
            continue;
        }
        add_bytes(state, row, ft_lane_of(recording, send->link)->rank, bytes);
        row->flight_ns =
            FT_MAX(ft_end_of(recording, send->link) - ft_begin_of(recording, entry), 0);
    }
}

/* Gives the extra for the region or the fragment that the entry begins. */
static ft_extra add_extras(walker *state, size_t entry, ft_row *row)
{
    const ft_recording *recording = state->recording;
    ft_extra begun = {.value = FT_NONE};
    for (; state->extra < recording->extras.count &&
           recording->extras.items[state->extra].entry == entry;
         state->extra++) {
        const ft_extra *extra = &recording->extras.items[state->extra];
        uint32_t site = row->site;
        if (extra->kind == FT_EXTRA_POLLS && extra->subject == site) {
            row->calls += extra->value;
        } else if (extra->kind == FT_EXTRA_POLLS) {
            start_next_row(state, row);
            row->site = extra->subject;
            row->calls = extra->value;
            start_next_row(state, row);
            row->site = site;
        } else if (extra->kind == FT_EXTRA_BYTES) {
            add_bytes(state, row, extra->subject == FT_NO_SUBJECT ? FT_NONE : extra->subject,
                      extra->value);
        } else if (extra->kind != FT_EXTRA_GET) {
            begun = *extra;
        }
    }
    return begun;
}

static void follow_mark(walker *state, size_t entry, ft_extra begun)
{
    switch (ft_shape_of(state->recording, entry)->role) {
    case FT_ROLE_KERNEL_BEGIN:
        state->kernel = (uint32_t)begun.value;
        break;
    case FT_ROLE_KERNEL_END:
        state->kernel = FT_NONE;
        break;
    case FT_ROLE_REGION_BEGIN:
        ft_regions_begin(&state->regions, ft_begin_of(state->recording, entry),
                         state->kernel == FT_NONE ? begun.subject : FT_NONE, (int64_t)begun.value,
                         state->phase.passed, begun.kind == FT_EXTRA_RESUMED);
        break;
    case FT_ROLE_REGION_END:
        ft_regions_end(&state->regions, ft_begin_of(state->recording, entry));
        break;
    case FT_ROLE_PHASE_END:
        ft_regions_end_phase(&state->regions);
        break;
    default:
        break;
    }
}

static void write_entry(walker *state, size_t entry)
{
    const ft_recording *recording = state->recording;
    const ft_lane *lane = state->lane;
    const ft_shape *shape = ft_shape_of(recording, entry);
    ft_pass_cuts(recording, &recording->ranks[lane->rank].step_ends, lane, entry, &state->step);
    ft_pass_cuts(recording, &recording->ranks[lane->rank].phase_ends, lane, entry, &state->phase);
    int64_t useful_ns = ft_useful_before(recording, lane, entry);
    if (shape->role == FT_ROLE_SUMMARY) { /* the sums have the rest of their time */
        ft_regions_end_all(&state->regions, ft_begin_of(recording, entry) - useful_ns);
        state->kernel = FT_NONE;
    }
    uint32_t fragment =
        state->kernel != FT_NONE ? state->kernel : ft_regions_innermost(&state->regions);
    ft_row row = {.rank = lane->rank,
                  .thread = lane->thread,
                  .start_ns = ft_begin_of(recording, entry) - useful_ns,
                  .useful_ns = useful_ns,
                  .group = shape->group,
                  .fragment = shape->group == FT_NONE ? FT_NONE : fragment,
                  .step = state->step.passed,
                  .phase = state->phase.passed < recording->graph->phase_count &&
                                   !ft_is_lost_phase(recording, state->phase.passed)
                               ? state->phase.passed
                               : FT_NONE,
                  .site = ft_is_call(shape) ? shape->site : FT_NONE,
                  .cause_rank = FT_NONE,
                  .cause_group = FT_NONE,
                  .peer = FT_NONE,
                  .flight_ns = -1};
    for (; state->sample < recording->samples.count &&
           recording->samples.items[state->sample].entry == entry;
         state->sample++) {
        ft_store_sample(recording, &recording->samples.items[state->sample], &row, state->samples);
    }
    add_sends(state, entry, &row);
    ft_extra begun = add_extras(state, entry, &row);
    row.calls += ft_is_call(shape);
    describe_pause(state, entry, &row);
    bool takes_time = !lane->only_annotates && ft_end_of(recording, entry) > row.start_ns;
    if (row.group != FT_NONE || row.calls > 0 || takes_time) {
        ft_sink_row(state->sink, &row);
    }
    state->regions.useful_ns += useful_ns;
    follow_mark(state, entry, begun);
}

/* A program may start new threads in every step. They come in the order of their starts, so each
 * can go on from where the one before it began. */
static void find_start(walker *state, const ft_lane *lane)
{
    const ft_recording *recording = state->recording;
    const ft_rank *rank = &recording->ranks[lane->rank];
    size_t first = lane->entries.first;
    if (!state->lane || state->lane->rank != lane->rank ||
        ft_begin_of(recording, first) < ft_begin_of(recording, state->lane->entries.first)) {
        state->first_step = state->first_phase = (ft_cut_cursor){0};
    }
    ft_pass_cuts(recording, &rank->step_ends, lane, first, &state->first_step);
    ft_pass_cuts(recording, &rank->phase_ends, lane, first, &state->first_phase);
    state->step = state->first_step;
    state->phase = state->first_phase;
}

static void write_lane(walker *state, const ft_lane *lane)
{
    find_start(state, lane);
    state->lane = state->regions.lane = lane;
    state->kernel = FT_NONE;
    for (size_t entry = lane->entries.first; entry < lane->entries.end && !state->recording->failed;
         entry++) {
        write_entry(state, entry);
        if (entry % PROGRESS_ENTRIES == 0) {
            ft_recording_progress(state->recording,
                                  0.4 + 0.6 * (double)entry /
                                            (double)state->recording->entries.count);
        }
    }
    ft_regions_end_all(&state->regions, ft_end_of(state->recording, lane->entries.end - 1));
}

static int compare_sends(const void *left, const void *right, void *recording)
{
    (void)recording;
    return FT_COMPARE(((const ft_send *)left)->post, ((const ft_send *)right)->post);
}

static int compare_collective_calls(const void *left, const void *right, void *recording)
{
    (void)recording;
    return FT_COMPARE(((const ft_collective_call *)left)->post,
                      ((const ft_collective_call *)right)->post);
}

void ft_write_timeline(ft_sink *sink)
{
    ft_recording *recording = sink->recording;
    walker state = {.sink = sink,
                    .samples = ft_writer_table(sink->writer, "samples"),
                    .recording = recording,
                    .regions = {.sink = sink, .next_id = recording->graph->fragment_count}};
    list_arrivals(&state);
    for (uint32_t index = 0; index < recording->rank_count && !recording->failed; index++) {
        const ft_rank *rank = &recording->ranks[index];
        if (rank->lanes.end - rank->lanes.first > 1) {
            ft_sort_range(recording, recording->sends.items, rank->sends, sizeof(ft_send),
                          compare_sends);
            ft_sort_range(recording, recording->collective_calls.items, rank->collective_calls,
                          sizeof(ft_collective_call), compare_collective_calls);
        }
        for (size_t lane = rank->lanes.first; lane < rank->lanes.end; lane++) {
            write_lane(&state, &recording->lanes.items[lane]);
        }
        ft_sink_end_rank(sink, index);
    }
    ft_spill_free(&state.arrivals);
    ft_spill_free(&state.regions.open);
}
