/* Puts the hosts' clocks on one line of time, from the messages between them alone.
 *
 * A message arrives after it is sent, so each one bounds the difference of two clocks. The tightest
 * bounds in each slice of the run give a point, a weighted line through the points gives an offset
 * and a drift, and the surest pairs of clocks are joined first. What a line cannot follow is
 * corrected by delaying the arrivals that are still too early. */
#include "analyzer/merge/stages.h"

enum {
    SLICES = 32,
    /* The first round sees the drift within each slice as noise, and the later ones do not. */
    ROUNDS = 3,
    MOST_CORRECTION_PASSES = 32,
};

static const double LEAST_UNCERTAINTY_NS = 1e3;
static const double USUAL_DRIFT = 1e-3;
/* A receive that lasts this long was most likely waiting, and ended as soon as it could. */
static const double BLOCKED_NS = 1e5;

/* The quickest message of one slice in one direction. */
typedef struct {
    bool is_seen;
    double time_ns;
    double flight_ns;
    double receive_ns; /* how long the call that received it took */
} bound;

/* What to add to the second clock, by the time. */
typedef struct {
    double offset_ns;
    double drift;
} line;

typedef struct {
    uint32_t first;
    uint32_t second;
    bound bounds[SLICES][2]; /* to the second, and back */
    line correction;
    double weight;
} clock_pair;

typedef struct {
    ft_recording *recording;
    const ft_exchange *exchanges;
    size_t exchange_count;
    double span_ns;
    FT_KEYED(clock_pair) pairs;
} survey;

static double common_ns(const ft_recording *recording, uint32_t rank, int64_t time_ns)
{
    const ft_clock *clock = &recording->clocks.items[recording->ranks[rank].clock];
    return (double)time_ns * (1 + clock->drift) + clock->offset_ns;
}

int64_t ft_aligned_ns(const ft_recording *recording, uint32_t rank, int64_t time_ns)
{
    double aligned_ns = FT_MIN(common_ns(recording, rank, time_ns), (double)recording->elapsed_ns);
    return aligned_ns > 0 ? (int64_t)(aligned_ns + 0.5) : 0;
}

static void observe(survey *state, ft_exchange message, int64_t receive_ns)
{
    ft_recording *recording = state->recording;
    uint32_t from = recording->ranks[message.from].clock;
    uint32_t to = recording->ranks[message.to].clock;
    if (from == to) {
        return;
    }
    uint64_t key = ft_pair_key(FT_MIN(from, to), FT_MAX(from, to));
    const uint64_t *known = ft_id_map_find(&state->pairs.by_key, key);
    clock_pair *pair =
        known ? &state->pairs.items[*known]
              : ft_keyed_at(&state->pairs, key,
                            (clock_pair){.first = FT_MIN(from, to), .second = FT_MAX(from, to)});
    if (!pair) {
        recording->failed = true;
        return;
    }
    double arrived_ns = common_ns(recording, message.to, message.arrived_ns);
    double flight_ns = arrived_ns - common_ns(recording, message.from, message.sent_ns);
    double slice = FT_MIN(FT_MAX(arrived_ns / state->span_ns * SLICES, 0), SLICES - 1);
    bound *tightest = &pair->bounds[(int)slice][from > to];
    if (!tightest->is_seen || flight_ns < tightest->flight_ns) {
        *tightest = (bound){true, arrived_ns, flight_ns, (double)receive_ns};
    }
}

/* One entry began before another ended. */
typedef void (*order_visitor)(void *context, uint32_t before, uint32_t after);

static void observe_entries(void *context, uint32_t before, uint32_t after)
{
    survey *state = context;
    const ft_recording *recording = state->recording;
    uint32_t from = ft_lane_of(recording, before)->rank;
    uint32_t to = ft_lane_of(recording, after)->rank;
    if (recording->ranks[from].clock == recording->ranks[to].clock) {
        return; /* most do, and their entries are slow to fetch */
    }
    ft_exchange message = {from, to, ft_begin_of(recording, before), ft_end_of(recording, after)};
    observe(state, message, message.arrived_ns - ft_begin_of(recording, after));
}

/* In a collective, all pairs would be too many; `hub` stands for the members on one side. */
static void visit_collective(const ft_recording *recording, const ft_collective *collective,
                             const ft_collective_call *hub, bool both_ways, order_visitor visit,
                             void *context)
{
    ft_flow flow = ft_form_of(recording, collective)->flow;
    if (flow == FT_FLOW_FROM_ROOT || flow == FT_FLOW_TO_ROOT) {
        hub = ft_root_of(recording, collective);
    } else if (flow != FT_FLOW_ALL) {
        return;
    }
    for (uint32_t position = 0; hub && position < ft_size_of(recording, collective); position++) {
        const ft_collective_call *member = ft_member_of(recording, collective, position);
        /* Without data, a rooted collective need not order anything. */
        if (flow != FT_FLOW_TO_ROOT && member->done != FT_NONE &&
            (flow == FT_FLOW_ALL || (hub->bytes != 0 && both_ways))) {
            visit(context, hub->post, member->done);
        }
        if (both_ways && flow != FT_FLOW_FROM_ROOT && hub->done != FT_NONE &&
            (flow == FT_FLOW_ALL || member->bytes != 0)) {
            visit(context, member->post, hub->done);
        }
    }
}

static void visit_orders(const ft_recording *recording, bool is_aligned, order_visitor visit,
                         void *context)
{
    for (size_t index = 0; index < recording->receives.count; index++) {
        const ft_receive *receive = &recording->receives.items[index];
        if (receive->link != FT_NONE && receive->done != FT_NONE) {
            visit(context, recording->sends.items[receive->link & ~FT_HIGH_BIT].post,
                  receive->done);
        }
    }
    for (size_t index = 0; index < recording->collectives.count; index++) {
        const ft_collective *collective = &recording->collectives.items[index];
        if (collective->members != FT_NONE && !ft_form_of(recording, collective)->may_leave_early) {
            const ft_collective_call *hub = is_aligned ? ft_last_member(recording, collective)
                                                       : ft_member_of(recording, collective, 0);
            visit_collective(recording, collective, hub, !is_aligned, visit, context);
        }
    }
}

typedef struct {
    double time_ns;
    double correction_ns;
    double uncertainty_ns; /* infinite if the slice tells nothing */
} estimate;

/* The two flights add up to a known slack. A receive that was kept waiting ended right after its
 * send, so the slack goes to the direction whose receive was the shorter. Waiting
 * for longer than the slack says no more. */
static estimate estimate_slice(const bound *out, const bound *back)
{
    if (out->is_seen && back->is_seen) {
        double slack_ns = out->flight_ns + back->flight_ns;
        double out_ns = fmin(out->receive_ns, fabs(slack_ns)) + 1;
        double back_ns = fmin(back->receive_ns, fabs(slack_ns)) + 1;
        double share = back_ns / (out_ns + back_ns);
        return (estimate){out->time_ns + share * (back->time_ns - out->time_ns),
                          share * slack_ns - out->flight_ns,
                          LEAST_UNCERTAINTY_NS + fabs(slack_ns) * fmin(share, 1 - share)};
    }
    const bound *only = out->is_seen ? out : back;
    bool tells = only->is_seen && (only->receive_ns >= BLOCKED_NS || only->flight_ns < 0);
    return (estimate){only->time_ns, only == out ? -only->flight_ns : only->flight_ns,
                      tells ? BLOCKED_NS : INFINITY};
}

/* Least squares, with the drift held toward what clocks usually have. */
static void fit_line(clock_pair *pair)
{
    estimate points[SLICES];
    double mean_time_ns = 0;
    double mean_ns = 0;
    pair->weight = 0;
    for (int slice = 0; slice < SLICES; slice++) {
        points[slice] = estimate_slice(&pair->bounds[slice][0], &pair->bounds[slice][1]);
        double weight = pow(points[slice].uncertainty_ns, -2);
        pair->weight += weight;
        mean_time_ns += weight * points[slice].time_ns;
        mean_ns += weight * points[slice].correction_ns;
    }
    if (pair->weight == 0) {
        return;
    }
    mean_time_ns /= pair->weight;
    mean_ns /= pair->weight;
    double covariance = 0;
    double variance = pow(USUAL_DRIFT, -2);
    for (const estimate *point = points; point < points + SLICES; point++) {
        double weighted_ns = pow(point->uncertainty_ns, -2) * (point->time_ns - mean_time_ns);
        covariance += weighted_ns * (point->correction_ns - mean_ns);
        variance += weighted_ns * (point->time_ns - mean_time_ns);
    }
    double drift = fmax(fmin(covariance / variance, USUAL_DRIFT), -USUAL_DRIFT);
    pair->correction = (line){mean_ns - drift * mean_time_ns, drift};
}

static int compare_weights(const void *left, const void *right)
{
    return FT_COMPARE(((const clock_pair *)right)->weight, ((const clock_pair *)left)->weight);
}

typedef struct {
    uint32_t family; /* the lowest clock that it has been joined with */
    line correction;
} joined_clock;

static void join_pair(joined_clock *clocks, size_t count, const clock_pair *pair)
{
    const joined_clock first = clocks[pair->first];
    const joined_clock second = clocks[pair->second];
    if (pair->weight == 0 || first.family == second.family) {
        return;
    }
    double sign = first.family < second.family ? 1 : -1;
    line shift = {
        sign *
            (first.correction.offset_ns + pair->correction.offset_ns - second.correction.offset_ns),
        sign * (first.correction.drift + pair->correction.drift - second.correction.drift)};
    for (joined_clock *clock = clocks; clock < clocks + count; clock++) {
        if (clock->family == FT_MAX(first.family, second.family)) {
            clock->family = FT_MIN(first.family, second.family);
            clock->correction.offset_ns += shift.offset_ns;
            clock->correction.drift += shift.drift;
        }
    }
}

/* Gives the most that it moved any time of the run. */
static double refine_clocks(survey *state)
{
    ft_recording *recording = state->recording;
    visit_orders(recording, false, observe_entries, state);
    for (size_t index = 0; index < state->exchange_count; index++) {
        if (state->exchanges[index].from != FT_NONE && state->exchanges[index].to != FT_NONE) {
            observe(state, state->exchanges[index], 0);
        }
    }
    for (size_t index = 0; index < state->pairs.count; index++) {
        fit_line(&state->pairs.items[index]);
    }
    ft_sort(state->pairs.items, state->pairs.count, sizeof(clock_pair), compare_weights);
    size_t count = recording->clocks.count;
    joined_clock *joined = ft_recording_allocate(recording, count, sizeof *joined);
    for (uint32_t index = 0; joined && index < count; index++) {
        joined[index].family = index;
    }
    for (size_t index = 0; joined && index < state->pairs.count; index++) {
        join_pair(joined, count, &state->pairs.items[index]);
    }
    double moved_ns = 0;
    for (size_t index = 0; joined && index < count; index++) {
        ft_clock *clock = &recording->clocks.items[index];
        line correction = joined[index].correction;
        moved_ns =
            fmax(moved_ns, fabs(correction.offset_ns) + fabs(correction.drift) * state->span_ns);
        clock->offset_ns += correction.offset_ns + correction.drift * clock->offset_ns;
        clock->drift += correction.drift * (1 + clock->drift);
    }
    ft_spill_release(joined);
    ft_keyed_free(&state->pairs);
    return moved_ns;
}

/* Moves the start of the run to 0, and gives its length. */
static double start_at_zero(ft_recording *recording)
{
    double start_ns = INFINITY;
    double stop_ns = -INFINITY;
    for (uint32_t index = 0; index < recording->rank_count; index++) {
        const ft_rank *rank = &recording->ranks[index];
        if (ft_is_traced(rank)) {
            start_ns = fmin(start_ns, common_ns(recording, index, rank->start_ns));
            stop_ns = fmax(stop_ns, common_ns(recording, index, rank->stop_ns));
        }
    }
    for (size_t index = 0; index < recording->clocks.count; index++) {
        recording->clocks.items[index].offset_ns -= start_ns;
    }
    return fmin(fmax(stop_ns - start_ns, 0), (double)(INT64_C(1) << 54));
}

typedef struct {
    ft_recording *recording;
    bool has_corrected;
} order_correction;

/* The delay is taken out of what follows on that thread. */
static void correct_order(void *context, uint32_t before, uint32_t after)
{
    order_correction *state = context;
    ft_recording *recording = state->recording;
    int64_t earliest_ns = ft_begin_of(recording, before);
    if (ft_end_of(recording, after) >= earliest_ns) {
        return;
    }
    state->has_corrected = true;
    ft_move_entry(recording, after, ft_begin_of(recording, after), earliest_ns);
    size_t end = ft_lane_of(recording, after)->entries.end;
    for (size_t entry = (size_t)after + 1;
         entry < end && ft_begin_of(recording, entry) < earliest_ns; entry++) {
        ft_move_entry(recording, entry, earliest_ns, ft_end_of(recording, entry));
    }
}

static void move_rank(ft_recording *recording, uint32_t index, const ft_clock *reference)
{
    ft_rank *rank = &recording->ranks[index];
    const ft_clock *clock = &recording->clocks.items[rank->clock];
    rank->clock_offset_ns = (int64_t)((uint64_t)reference->base_ns - (uint64_t)clock->base_ns +
                                      (uint64_t)llround(clock->offset_ns - reference->offset_ns));
    rank->clock_drift = clock->drift - reference->drift;
    size_t first = recording->lanes.items[rank->lanes.first].entries.first;
    for (size_t entry = first; entry < recording->lanes.items[rank->lanes.end - 1].entries.end;
         entry++) {
        ft_move_entry(recording, entry,
                      ft_aligned_ns(recording, index, ft_begin_of(recording, entry)),
                      ft_aligned_ns(recording, index, ft_end_of(recording, entry)));
    }
    for (size_t each = rank->samples.first; each < rank->samples.end; each++) {
        ft_sample *sample = &recording->samples.items[each];
        sample->time_ns = ft_aligned_ns(recording, index, sample->time_ns);
    }
    for (size_t each = rank->gaps.first; each < rank->gaps.end; each++) {
        ft_gap *gap = &recording->gaps.items[each];
        gap->begin_ns = ft_aligned_ns(recording, index, gap->begin_ns);
        gap->end_ns = ft_aligned_ns(recording, index, gap->end_ns);
    }
    rank->summed_from_ns = ft_aligned_ns(recording, index, rank->summed_from_ns);
    const bool has_gaps = rank->gaps.end > rank->gaps.first;
    if (rank->is_summed || has_gaps) {
        int64_t from_ns =
            has_gaps ? recording->gaps.items[rank->gaps.first].begin_ns : rank->summed_from_ns;
        int64_t *earliest_ns = &recording->summarized_from_ns;
        *earliest_ns = *earliest_ns < 0 ? from_ns : FT_MIN(*earliest_ns, from_ns);
    }
}

void ft_align_clocks(ft_recording *recording, const ft_exchange *exchanges, size_t exchange_count)
{
    /* All ranks leave MPI_Init at about one time, which serves until messages tell better. */
    for (uint32_t index = recording->rank_count; index-- > 0;) {
        const ft_rank *rank = &recording->ranks[index];
        if (ft_is_traced(rank)) {
            recording->clocks.items[rank->clock].offset_ns = -(double)rank->start_ns;
        }
    }
    survey state = {
        .recording = recording, .exchanges = exchanges, .exchange_count = exchange_count};
    for (int round = 0; round < ROUNDS && recording->clocks.count > 1 && !recording->failed;
         round++) {
        state.span_ns = start_at_zero(recording) + 1;
        if (refine_clocks(&state) < LEAST_UNCERTAINTY_NS) {
            break;
        }
    }
    recording->elapsed_ns = llround(start_at_zero(recording));
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        if (ft_is_traced(&recording->ranks[rank])) {
            move_rank(recording, rank, &recording->clocks.items[0]);
        }
    }
    order_correction correction = {recording, recording->clocks.count > 1};
    for (int pass = 0; pass < MOST_CORRECTION_PASSES && correction.has_corrected; pass++) {
        correction.has_corrected = false;
        visit_orders(recording, true, correct_order, &correction);
    }
}
