/* Turns matched messages and collectives into the gates of analyzer/whatif/stream.h. */
#include "analyzer/merge/links.h"

#include <string.h>

#include "analyzer/merge/waits.h"
#include "analyzer/whatif/program.h"

typedef enum {
    MESSAGE_GATE,
    PROBE_GATE,
    COLLECTIVE_GATE,
    GATE_KINDS
} gate_kind;

/* A link of one entry. */
typedef struct {
    uint32_t entry;
    uint32_t subject; /* a send or a collective */
    uint8_t kind;
    bool is_post;
} touch;

/* What only a send's receiver knows. */
typedef struct {
    uint32_t posted; /* the entry that posted its receive, plus 1, if the send waits for that */
    uint32_t probes;
} reception;

typedef struct {
    uint64_t bytes;
    uint64_t busiest_bytes;
    uint32_t last; /* the entry whose post opens it, plus 1; 0 if it orders nothing */
    uint32_t posts;
    uint32_t waits;
    ft_flow flow;
} collective_gate;

typedef struct {
    ft_recording *recording;
    ft_table *table;
    ft_recorded_network network;
    reception *receptions;
    collective_gate *collectives;
    FT_ARRAY(touch) touches;
    int64_t next_row;
    ft_stream_history history;
    uint8_t *out;
    uint8_t bytes[FT_STREAM_ROW_BYTES + FT_MOST_ITEM_BYTES];
} linker;

static bool waits_for_receiver(const linker *state, const ft_send *send, const ft_receive *receive)
{
    const ft_recording *recording = state->recording;
    if (send->done == FT_NONE ||
        ft_end_of(recording, send->done) < ft_begin_of(recording, receive->post)) {
        return false;
    }
    return ft_unpack(recording, send->bytes) > state->network.eager_bytes ||
           (ft_wait_kind_of(recording, send->done) == FT_WAIT_LATE_RECEIVER &&
            ft_cause_of(recording, send->done) == receive->post &&
            ft_wait_of(recording, send->done) > 10 * (int64_t)(1e9 * state->network.latency_s));
}

static void survey_receives(linker *state)
{
    const ft_recording *recording = state->recording;
    for (const ft_receive *receive = recording->receives.items;
         receive < recording->receives.items + recording->receives.count; receive++) {
        if (receive->link == FT_NONE || receive->done == FT_NONE) {
            continue;
        }
        const uint32_t send = receive->link & ~FT_HIGH_BIT;
        if (receive->link & FT_HIGH_BIT) {
            state->receptions[send].probes++;
        } else if (waits_for_receiver(state, &recording->sends.items[send], receive)) {
            state->receptions[send].posted = receive->post + 1;
        }
    }
}

static bool member_posts(const ft_recording *recording, const collective_gate *own,
                         const ft_collective_call *member)
{
    return own->flow != FT_FLOW_FROM_ROOT ||
           member == ft_root_of(recording, &recording->collectives.items[member->collective]);
}

/* A member that left before the last one came does not depend on it. */
static bool member_waits(const ft_recording *recording, const collective_gate *own,
                         const ft_collective_call *member)
{
    if (member->done == FT_NONE ||
        ft_end_of(recording, member->done) < ft_begin_of(recording, own->last - 1)) {
        return false;
    }
    return own->flow != FT_FLOW_TO_ROOT ||
           member == ft_root_of(recording, &recording->collectives.items[member->collective]) ||
           ft_wait_of(recording, member->done) > 0;
}

/* How many times the members' own bytes travel. */
static double copies_of(const char *call, ft_flow flow, uint32_t size)
{
    if (strcasestr(call, "allreduce")) {
        return 2.0 * (size - 1) / size;
    }
    return strcasestr(call, "allgather") || (flow == FT_FLOW_FROM_ROOT && strcasestr(call, "bcast"))
               ? size - 1
               : 1;
}

/* A broadcast or a reduction can pass along a chain, so no link carries its message twice. */
static void count_bytes(const ft_recording *recording, const ft_collective *collective,
                        collective_gate *own)
{
    const uint32_t size = ft_size_of(recording, collective);
    double sum = 0;
    double most = 0;
    for (uint32_t position = 0; size > 1 && position < size; position++) {
        const double bytes =
            (double)ft_unpack(recording, ft_member_of(recording, collective, position)->bytes);
        sum += bytes;
        most = FT_MAX(most, bytes);
    }
    if (sum == 0) {
        return;
    }
    const ft_flow flow = ft_form_of(recording, collective)->flow;
    const char *call = ft_name_of_call(recording, own->last - 1);
    const double copies = copies_of(call, flow, size);
    const double busiest = flow == FT_FLOW_FROM_ROOT                               ? most
                           : flow == FT_FLOW_TO_ROOT && strcasestr(call, "gather") ? sum
                                                                                   : most * copies;
    own->bytes = (uint64_t)FT_MIN(sum * copies, 1e18);
    own->busiest_bytes = (uint64_t)FT_MIN(busiest, 1e18);
}

static collective_gate describe_collective(const ft_recording *recording,
                                           const ft_collective *collective)
{
    const ft_flow flow = ft_form_of(recording, collective)->flow;
    if (collective->members == FT_NONE || flow == FT_FLOW_NONE || flow == FT_FLOW_PHASE ||
        ft_kind_of(recording, ft_member_of(recording, collective, 0)->post) == FT_KIND_FINALIZE) {
        return (collective_gate){0};
    }
    const uint32_t size = ft_size_of(recording, collective);
    const ft_collective_call *last = ft_last_member(recording, collective);
    const ft_collective_call *root =
        flow == FT_FLOW_FROM_ROOT ? ft_root_of(recording, collective) : NULL;
    /* A large broadcast holds its root until the others have come. */
    const bool is_free =
        root &&
        (ft_unpack(recording, root->bytes) <= FT_STREAM_ROW_BYTES || root->done == FT_NONE ||
         ft_end_of(recording, root->done) < ft_begin_of(recording, last->post));
    collective_gate own = {.last = (is_free ? root : last)->post + 1,
                           .posts = is_free ? 1 : size,
                           .flow = flow == FT_FLOW_FROM_ROOT && !is_free ? FT_FLOW_ALL : flow};
    for (uint32_t position = 0; position < size; position++) {
        const ft_collective_call *member = ft_member_of(recording, collective, position);
        own.waits += member_waits(recording, &own, member);
    }
    count_bytes(recording, collective, &own);
    return own;
}

static void add_touch(linker *state, uint32_t entry, size_t subject, gate_kind kind, bool is_post)
{
    ft_recording_push(state->recording, &state->touches,
                      (touch){entry, (uint32_t)subject, (uint8_t)kind, is_post});
}

static void list_touches(linker *state, const ft_rank *rank)
{
    const ft_recording *recording = state->recording;
    state->touches.count = 0;
    for (size_t index = rank->sends.first; index < rank->sends.end; index++) {
        const ft_send *send = &recording->sends.items[index];
        if (!(send->link & FT_HIGH_BIT)) {
            add_touch(state, send->post, index, MESSAGE_GATE, true);
        }
        if (state->receptions[index].probes > 0) {
            add_touch(state, send->post, index, PROBE_GATE, true);
        }
        if (state->receptions[index].posted != 0) {
            add_touch(state, send->done, index, MESSAGE_GATE, false);
        }
    }
    for (size_t index = rank->receives.first; index < rank->receives.end; index++) {
        const ft_receive *receive = &recording->receives.items[index];
        if (receive->link == FT_NONE || receive->done == FT_NONE) {
            continue;
        }
        add_touch(state, receive->done, receive->link & ~FT_HIGH_BIT,
                  receive->link & FT_HIGH_BIT ? PROBE_GATE : MESSAGE_GATE, false);
        if (!(receive->link & FT_HIGH_BIT) && state->receptions[receive->link].posted != 0) {
            add_touch(state, receive->post, receive->link, MESSAGE_GATE, true);
        }
    }
    for (size_t index = rank->collective_calls.first; index < rank->collective_calls.end; index++) {
        const ft_collective_call *member = &recording->collective_calls.items[index];
        const collective_gate *own = &state->collectives[member->collective];
        if (own->last != 0 && member_posts(recording, own, member)) {
            add_touch(state, member->post, member->collective, COLLECTIVE_GATE, true);
        }
        if (own->last != 0 && member_waits(recording, own, member)) {
            add_touch(state, member->done, member->collective, COLLECTIVE_GATE, false);
        }
    }
}

/* Also gives when the gate's last post was. */
static ft_streamed_link link_of(const linker *state, const touch *own, int64_t *posted_ns)
{
    const ft_recording *recording = state->recording;
    ft_streamed_link link = {.gate = (uint64_t)own->subject * GATE_KINDS + own->kind,
                             .is_post = own->is_post,
                             .posts = 1,
                             .waits = 1,
                             .rounds = 1};
    if (own->kind == COLLECTIVE_GATE) {
        const collective_gate *collective = &state->collectives[own->subject];
        const uint32_t size = ft_size_of(recording, &recording->collectives.items[own->subject]);
        *posted_ns = ft_begin_of(recording, collective->last - 1);
        link.posts = collective->posts;
        link.waits = collective->waits;
        link.rounds = size < 2 ? 0 : (uint32_t)(32 - __builtin_clz(size - 1));
        link.bytes = collective->bytes;
        link.busiest_bytes = collective->busiest_bytes;
        return link;
    }
    const ft_send *send = &recording->sends.items[own->subject];
    const reception *other = &state->receptions[own->subject];
    *posted_ns = ft_begin_of(recording, send->post);
    if (own->kind == PROBE_GATE) {
        link.waits = other->probes;
        return link;
    }
    link.bytes = ft_unpack(recording, send->bytes);
    if (other->posted != 0) {
        *posted_ns = FT_MAX(*posted_ns, ft_begin_of(recording, other->posted - 1));
        link.posts = link.waits = link.rounds = 2;
        link.is_sender = own->entry == send->post;
        link.is_receiver = !link.is_sender;
    }
    return link;
}

static void add_route(const linker *state, const touch *own, ft_streamed_link *link)
{
    const ft_recording *recording = state->recording;
    if (own->kind != COLLECTIVE_GATE) {
        const ft_send *send = &recording->sends.items[own->subject];
        const uint32_t other = link->is_receiver ? send->post : send->link;
        if (!(other & FT_HIGH_BIT)) {
            link->route = FT_ROUTE_PAIR;
            link->peer = ft_lane_of(recording, other)->rank;
        }
        return;
    }
    const ft_collective_form *form =
        ft_form_of(recording, &recording->collectives.items[own->subject]);
    link->route = form->root == FT_NONE             ? FT_ROUTE_AMONG
                  : form->flow == FT_FLOW_FROM_ROOT ? FT_ROUTE_FROM_ROOT
                                                    : FT_ROUTE_TO_ROOT;
    link->peer = form->root == FT_NONE ? 0 : form->root;
}

static void write_row(linker *state, const ft_lane *lane, size_t least_bytes)
{
    const size_t size = (size_t)(state->out - state->bytes);
    if (size >= least_bytes) {
        const int64_t row = state->next_row++;
        ft_table_add(state->table, ft_cell_integer(row), ft_cell_integer(lane->rank),
                     ft_cell_integer(lane->thread), ft_cell_blob(state->bytes, (uint32_t)size));
        state->out = state->bytes;
    }
}

static int64_t open_ns(const linker *state, const ft_streamed_link *link, int64_t posted_ns)
{
    return posted_ns + ft_transfer_ns(state->network.latency_s, state->network.bytes_per_s,
                                      link->rounds, link->bytes);
}

static void write_entry(linker *state, const ft_lane *lane, size_t entry, uint32_t step,
                        const touch *touches, uint32_t count)
{
    const ft_recording *recording = state->recording;
    const ft_call_kind kind = ft_kind_of(recording, entry);
    const int64_t begin_ns = ft_begin_of(recording, entry);
    const int64_t end_ns = ft_end_of(recording, entry);
    ft_streamed_call call = {
        .useful_ns =
            entry == lane->entries.first ? begin_ns : ft_useful_before(recording, lane, entry),
        .group = ft_shape_of(recording, entry)->group,
        .step = step,
        .link_count = count,
        .flags = ft_shape_of(recording, entry)->role == FT_ROLE_SUMMARY ? FT_CALL_IS_GAP : 0};
    /* Fruitless polls wait for what the call after them waits for. */
    const bool only_waits = kind == FT_KIND_FINALIZE ||
                            (kind == FT_KIND_POLL && count == 0 && ft_has_cause(recording, entry));
    int64_t ready_ns = !only_waits            ? begin_ns
                       : kind == FT_KIND_POLL ? begin_ns + ft_wait_of(recording, entry)
                                              : end_ns;
    int64_t posted_ns = 0;
    for (const touch *each = touches; each < touches + count; each++) {
        const ft_streamed_link link = link_of(state, each, &posted_ns);
        ready_ns = link.is_post
                       ? ready_ns
                       : FT_MAX(ready_ns, FT_MIN(open_ns(state, &link, posted_ns), end_ns));
        call.flags |=
            !link.is_post && link.bytes > state->network.eager_bytes ? FT_CALL_IN_BULK : 0U;
    }
    const bool is_local = kind == FT_KIND_INIT || kind == FT_KIND_LOCAL || kind == FT_KIND_FILE ||
                          kind == FT_KIND_FILE_COLLECTIVE;
    call.flags |=
        is_local || recording->causes[entry] == FT_CAUSE_UNKNOWN ? 0U : FT_CALL_MOVES_DATA;
    call.wait_ns = ready_ns - begin_ns;
    call.cost_ns = end_ns - ready_ns;
    state->out = ft_put_call(state->out, &state->history, &call);
    write_row(state, lane, FT_STREAM_ROW_BYTES);
    for (const touch *each = touches; each < touches + count; each++) {
        ft_streamed_link link = link_of(state, each, &posted_ns);
        link.early_ns = FT_MAX(open_ns(state, &link, posted_ns) - end_ns, 0);
        if (link.is_post) {
            add_route(state, each, &link);
        }
        state->out = ft_put_link(state->out, &state->history, &link);
        write_row(state, lane, FT_STREAM_ROW_BYTES);
    }
}

/* Sorts by entry, the posts first. Gives where each entry's touches end. */
static uint32_t *sort_touches(linker *state, ft_range entries, touch *sorted)
{
    uint32_t *ends =
        ft_recording_allocate(state->recording, entries.end - entries.first, sizeof *ends);
    const touch *last = state->touches.items + state->touches.count;
    for (const touch *each = state->touches.items; ends && each < last; each++) {
        ends[each->entry - entries.first + 1]++;
    }
    for (size_t index = 1; ends && index < entries.end - entries.first; index++) {
        ends[index] += ends[index - 1];
    }
    for (int is_post = 1; ends && is_post >= 0; is_post--) {
        for (const touch *each = state->touches.items; each < last; each++) {
            if (each->is_post == is_post) {
                sorted[ends[each->entry - entries.first]++] = *each;
            }
        }
    }
    return ends;
}

static void write_rank(linker *state, const ft_rank *rank)
{
    ft_recording *recording = state->recording;
    const ft_lane *lanes = recording->lanes.items;
    const ft_range entries = {lanes[rank->lanes.first].entries.first,
                              lanes[rank->lanes.end - 1].entries.end};
    list_touches(state, rank);
    touch *sorted = ft_recording_allocate(recording, state->touches.count, sizeof *sorted);
    uint32_t *ends = sorted ? sort_touches(state, entries, sorted) : NULL;
    uint32_t first = 0;
    for (const ft_lane *lane = lanes + rank->lanes.first;
         ends && lane < lanes + rank->lanes.end && !lane->only_annotates; lane++) {
        ft_cut_cursor step = {0};
        state->history = (ft_stream_history){0};
        for (size_t entry = lane->entries.first; entry < lane->entries.end; entry++) {
            ft_pass_cuts(recording, &rank->step_ends, lane, entry, &step);
            write_entry(state, lane, entry, step.passed, sorted + first,
                        ends[entry - entries.first] - first);
            first = ends[entry - entries.first];
        }
        write_row(state, lane, 1);
    }
    ft_spill_release(sorted);
    ft_spill_release(ends);
}

void ft_store_links(ft_recording *recording, ft_table *table)
{
    linker state = {.recording = recording,
                    .table = table,
                    .network = ft_measure_network(recording),
                    .receptions =
                        ft_recording_allocate(recording, recording->sends.count, sizeof(reception)),
                    .collectives = ft_recording_allocate(recording, recording->collectives.count,
                                                         sizeof(collective_gate))};
    state.out = state.bytes;
    recording->graph->latency_s = state.network.latency_s;
    recording->graph->bandwidth_bytes_per_s = state.network.bytes_per_s;
    state.network.latency_s =
        state.network.latency_s > 0 ? state.network.latency_s : FT_USUAL_LATENCY_S;
    state.network.bytes_per_s =
        state.network.bytes_per_s > 0 ? state.network.bytes_per_s : FT_USUAL_BYTES_PER_S;
    if (!recording->failed) {
        survey_receives(&state);
    }
    for (size_t index = 0; index < recording->collectives.count && !recording->failed; index++) {
        state.collectives[index] =
            describe_collective(recording, &recording->collectives.items[index]);
    }
    for (uint32_t rank = 0; rank < recording->rank_count && !recording->failed; rank++) {
        write_rank(&state, &recording->ranks[rank]);
    }
    ft_spill_release(state.receptions);
    ft_spill_release(state.collectives);
    ft_spill_free(&state.touches);
}
