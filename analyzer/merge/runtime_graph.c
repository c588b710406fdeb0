/* Joins the runtime's events into a graph. Fragments and data go in by phase, so that a reader can
 * leave out the phases that never ended. */
#include "analyzer/merge/runtime_log.h"

#include "common/clock.h"

/* A writing of the data with this digest. */
typedef struct {
    uint64_t digest;
    uint32_t phase;
    uint32_t data;
} version;

typedef struct {
    ft_recording *recording;
    ft_runtime_log *log;
    ft_graph *graph;
    FT_ARRAY(version) versions;
} builder;

static double aligned_s(const builder *state, uint32_t rank, int64_t time_ns)
{
    return ft_seconds(ft_aligned_ns(state->recording, rank, time_ns));
}

static uint32_t team_of(const ft_runtime_log *log, uint32_t rank)
{
    const uint64_t *place = ft_id_map_find(&log->places, rank);
    return place ? (uint32_t)(*place >> 32) : 0;
}

/* Of a rank in the same team as the world rank `mate`. */
static uint32_t world_rank(const builder *state, uint32_t mate, uint32_t rank)
{
    const ft_runtime_log *log = state->log;
    const uint64_t *found =
        log->is_tangled ? NULL
                        : ft_id_map_find(&log->world_ranks, ft_pair_key(team_of(log, mate), rank));
    return found ? (uint32_t)*found : FT_NONE;
}

static uint32_t graph_fragment(const builder *state, uint32_t logged)
{
    return logged == FT_NONE ? FT_NONE : state->log->fragments.items[logged].index;
}

static int compare_stays(const void *left_item, const void *right_item)
{
    const ft_logged_stay *left = left_item;
    const ft_logged_stay *right = right_item;
    return FT_COMPARE(ft_pair_key(left->rank, left->phase), ft_pair_key(right->rank, right->phase));
}

/* How long after the rank's program began the phase; 0 if that never ended. */
static double offset_in_phase_s(const builder *state, uint32_t rank, uint32_t phase,
                                int64_t time_ns)
{
    const ft_runtime_log *log = state->log;
    ft_logged_stay wanted = {.rank = rank, .phase = phase};
    const ft_logged_stay *stay =
        log->stays.count == 0
            ? NULL
            : bsearch(&wanted, log->stays.items, log->stays.count, sizeof wanted, compare_stays);
    return stay ? ft_seconds(FT_MAX(time_ns - stay->begin_ns, 0)) : 0;
}

static int compare_spawns(const void *left_item, const void *right_item, void *context)
{
    const ft_logged_fragment *all = context;
    const ft_logged_fragment *left = &all[*(const uint32_t *)left_item];
    const ft_logged_fragment *right = &all[*(const uint32_t *)right_item];
    return FT_COMPARE(ft_pair_key(left->fragment.phase, left->spawn_order),
                      ft_pair_key(right->fragment.phase, right->spawn_order));
}

static int add_fragment(const builder *state, const ft_logged_fragment *logged)
{
    const ft_recording *recording = state->recording;
    ft_graph_fragment fragment = logged->fragment;
    fragment.start_s = aligned_s(state, fragment.run_rank, logged->started_ns);
    fragment.migrations = FT_MAX(fragment.migrations, (uint32_t)logged->has_migrated);
    fragment.birth_rank = logged->spawn_order == FT_NONE ? fragment.run_rank : fragment.birth_rank;
    fragment.spawner = state->log->is_tangled ? FT_NONE : graph_fragment(state, fragment.spawner);
    if (fragment.spawner != FT_NONE) {
        const ft_logged_fragment *spawner = &state->log->fragments.items[logged->fragment.spawner];
        fragment.spawn_offset_s =
            FT_MIN(ft_seconds(FT_MAX(logged->spawned_ns - spawner->started_ns, 0)),
                   spawner->fragment.duration_s);
    } else if (logged->spawn_order != FT_NONE) {
        fragment.spawn_offset_s =
            offset_in_phase_s(state, fragment.birth_rank, fragment.phase, logged->spawned_ns);
    }
    const char *name = ft_text_of(recording, recording->groups.items[fragment.group].name);
    if (ft_graph_add_group(state->graph, name, &fragment.group, NULL) != 0) {
        return -1;
    }
    return ft_graph_add_fragment(state->graph, &fragment, NULL, NULL);
}

static int add_fragments(const builder *state)
{
    ft_logged_fragment *all = state->log->fragments.items;
    uint32_t *order = calloc(state->log->fragments.count + 1, sizeof *order);
    if (!order) {
        return -1;
    }
    uint32_t count = 0;
    for (uint32_t index = 0; index < state->log->fragments.count; index++) {
        order[count] = index;
        count += all[index].has_run;
    }
    qsort_r(order, count, sizeof *order, compare_spawns, all);
    for (uint32_t index = 0; index < count; index++) {
        all[order[index]].index = index;
    }
    int result = 0;
    for (uint32_t index = 0; index < count && result == 0; index++) {
        result = add_fragment(state, &all[order[index]]);
    }
    free(order);
    return result;
}

static int compare_data(const void *left, const void *right, void *recording)
{
    (void)recording;
    return FT_COMPARE(((const ft_logged_data *)left)->data.phase,
                      ((const ft_logged_data *)right)->data.phase);
}

static int compare_versions(const void *left_item, const void *right_item)
{
    const version *left = left_item;
    const version *right = right_item;
    return left->digest != right->digest ? FT_COMPARE(left->digest, right->digest)
                                         : FT_COMPARE(left->phase, right->phase);
}

static int add_data(builder *state)
{
    ft_runtime_log *log = state->log;
    ft_sort_range(state->recording, log->data.items, (ft_range){0, log->data.count},
                  sizeof(ft_logged_data), compare_data);
    for (uint32_t index = 0; index < log->data.count; index++) {
        const ft_logged_data *logged = &log->data.items[index];
        ft_graph_data data = logged->data;
        data.producer = graph_fragment(state, data.producer);
        if (data.producer == FT_NONE) {
            data.put_offset_s =
                offset_in_phase_s(state, data.origin_rank, data.phase, logged->written_ns);
        }
        const uint64_t *name = ft_id_map_find(&log->names, logged->key.name);
        char text[FT_KEY_TEXT_CAPACITY];
        ft_key_format(&logged->key,
                      name ? ft_text_of(state->recording, (uint32_t)*name) : "(unnamed)", text,
                      sizeof text);
        if (ft_graph_add_name(state->graph, text, &data.name, NULL) != 0 ||
            ft_graph_add_data(state->graph, &data, NULL, NULL) != 0 ||
            ft_array_push(&state->versions, (version){logged->digest, data.phase, index}) != 0) {
            return -1;
        }
    }
    ft_sort(state->versions.items, state->versions.count, sizeof(version), compare_versions);
    return 0;
}

/* The latest writing in this phase or an earlier one, or FT_NONE. */
static uint32_t find_data(const builder *state, uint64_t digest, uint32_t phase)
{
    if (state->versions.count == 0) {
        return FT_NONE;
    }
    version limit = {digest, phase, 0};
    size_t after = ft_count_up_to(&limit, state->versions.items, state->versions.count,
                                  sizeof limit, compare_versions);
    const version *all = state->versions.items;
    if (after == 0 || all[after - 1].digest != digest) {
        return FT_NONE;
    }
    /* Across a gap, it is the same data only if it is never written again. */
    const version *found = &all[after - 1];
    const bool is_only = (after == 1 || found[-1].digest != digest) &&
                         (after == state->versions.count || found[1].digest != digest);
    const bool crosses_gap = ft_number_of_phase(state->recording, phase) -
                                 ft_number_of_phase(state->recording, found->phase) !=
                             phase - found->phase;
    return !crosses_gap || (is_only && state->graph->data[found->data].kept) ? found->data
                                                                             : FT_NONE;
}

static int add_inputs(const builder *state)
{
    const ft_runtime_log *log = state->log;
    for (size_t index = 0; index < log->inputs.count; index++) {
        const ft_logged_input *input = &log->inputs.items[index];
        uint32_t fragment = graph_fragment(state, input->fragment);
        uint32_t data = find_data(state, input->digest, input->phase);
        if (fragment != FT_NONE && data != FT_NONE &&
            !ft_is_lost_phase(state->recording, input->phase) &&
            ft_graph_add_input(state->graph, fragment, data, NULL) != 0) {
            return -1;
        }
    }
    return 0;
}

static int add_transfers(const builder *state)
{
    for (size_t index = 0; index < state->log->transfers.count; index++) {
        const ft_exchange *exchange = &state->log->exchanges.items[index];
        const ft_recorded_transfer *logged = &state->log->transfers.items[index];
        uint32_t to =
            exchange->to != FT_NONE ? exchange->to : world_rank(state, exchange->from, logged->to);
        if (exchange->from == FT_NONE || to == FT_NONE) {
            continue;
        }
        double sent_s = aligned_s(state, exchange->from, exchange->sent_ns);
        ft_graph_transfer transfer = {
            .bytes = logged->bytes,
            .sent_s = sent_s,
            .arrived_s = exchange->to == FT_NONE
                             ? -1
                             : fmax(aligned_s(state, to, exchange->arrived_ns), sent_s),
            .kind = logged->kind,
            .from = exchange->from,
            .to = to,
            .fragment = graph_fragment(state, logged->fragment),
            .data =
                logged->digest == 0 ? FT_NONE : find_data(state, logged->digest, logged->phase)};
        if (ft_graph_add_transfer(state->graph, &transfer, NULL) != 0) {
            return -1;
        }
    }
    return 0;
}

static int compare_transfers(const void *left, const void *right)
{
    return FT_COMPARE(((const ft_graph_transfer *)left)->sent_s,
                      ((const ft_graph_transfer *)right)->sent_s);
}

/* A one-sided get moves data that no call of its sender accounts for. */
static int add_gets(const builder *state)
{
    const ft_recording *recording = state->recording;
    for (size_t index = 0; index < recording->extras.count; index++) {
        const ft_extra *extra = &recording->extras.items[index];
        if (extra->kind != FT_EXTRA_GET || extra->subject == FT_NO_SUBJECT) {
            continue;
        }
        ft_graph_transfer get = {.bytes = extra->value,
                                 .sent_s = ft_seconds(ft_begin_of(recording, extra->entry)),
                                 .arrived_s = -1,
                                 .from = extra->subject,
                                 .to = ft_lane_of(recording, extra->entry)->rank,
                                 .fragment = FT_NONE,
                                 .data = FT_NONE};
        if (ft_graph_add_transfer(state->graph, &get, NULL) != 0) {
            return -1;
        }
    }
    ft_sort(state->graph->transfers, state->graph->transfer_count, sizeof(ft_graph_transfer),
            compare_transfers);
    return 0;
}

static void describe_run(const builder *state)
{
    ft_graph *graph = state->graph;
    const ft_event_start *start = &state->log->start;
    ft_graph_init(graph, state->recording->rank_count);
    graph->workers = FT_MAX(state->log->workers, 1);
    graph->helper = start->has_helper != 0;
    state->recording->copy_bytes_per_s = start->copy_bytes_per_s;
    graph->latency_s = isfinite(start->latency_s) ? start->latency_s : 0;
    graph->bandwidth_bytes_per_s =
        isfinite(start->bandwidth_bytes_per_s) ? start->bandwidth_bytes_per_s : 0;
    graph->settings = (ft_settings){.threshold_s = start->threshold_s,
                                    .ratio = start->ratio,
                                    .learned = ft_settings_default().learned,
                                    .balancer = start->balancer,
                                    .plan = start->plan,
                                    .workers = start->workers,
                                    .batch_items = (int)FT_MIN(start->batch_items, INT32_MAX)};
    graph->has_settings =
        state->log->started_ranks > 0 && ft_settings_check(&graph->settings, NULL) == 0;
}

/* Gives -1 when out of memory. */
static int fill_graph(builder *state)
{
    describe_run(state);
    const ft_runtime_log *log = state->log;
    uint32_t count = 0;
    for (size_t index = 0; index < log->phases.count; index++) {
        count = FT_MAX(
            count, ft_phase_for(state->recording, (uint32_t)log->phases.items[index].label) + 1);
    }
    for (uint32_t index = 0; index < count; index++) {
        const ft_graph_phase unseen = {.label = ft_number_of_phase(state->recording, index)};
        const uint64_t *seen = ft_id_map_find(&log->phases.by_key, (uint64_t)unseen.label);
        if (ft_graph_add_phase(state->graph, seen ? &log->phases.items[*seen] : &unseen, NULL,
                               NULL) != 0) {
            return -1;
        }
    }
    if (add_fragments(state) != 0) {
        return -1;
    }
    if (!state->log->is_tangled &&
        (add_data(state) != 0 || add_inputs(state) != 0 || add_transfers(state) != 0)) {
        return -1;
    }
    return add_gets(state);
}

static void add_stays(const builder *state)
{
    ft_recording *recording = state->recording;
    const ft_runtime_log *log = state->log;
    uint32_t finished = log->started_ranks == recording->rank_count ? state->graph->phase_count : 0;
    uint32_t ranks = 0;
    for (size_t index = 0; index < log->stays.count; index++) {
        const ft_logged_stay *logged = &log->stays.items[index];
        ft_graph_stay *stay = ft_graph_stay_of(state->graph, logged->phase, logged->rank);
        stay->begin_s = aligned_s(state, logged->rank, logged->begin_ns);
        stay->wait_entry_s = aligned_s(state, logged->rank, logged->wait_entry_ns);
        stay->end_s = aligned_s(state, logged->rank, logged->end_ns);
        double free_s =
            logged->phase == 0
                ? 0
                : ft_graph_stay_of(state->graph, logged->phase - 1, logged->rank)->end_s;
        stay->program_s = fmax(stay->begin_s - free_s, 0);
        if (index + 1 == log->stays.count || log->stays.items[index + 1].rank != logged->rank) {
            finished = FT_MIN(finished, logged->phase + 1);
            ranks++;
        }
    }
    recording->finished_phases = ranks == recording->rank_count && !log->is_partial ? finished : 0;
    recording->has_graph = recording->finished_phases > 0;
}

/* The rank that ends the last phase, or the last step of blocks; FT_NONE if there is none. */
static uint32_t find_last_rank(const builder *state, uint32_t *phases)
{
    const ft_recording *recording = state->recording;
    uint32_t last = FT_NONE;
    double last_s = -INFINITY;
    for (size_t index = 0; index < state->log->stays.count; index++) {
        const ft_logged_stay *stay = &state->log->stays.items[index];
        if (aligned_s(state, stay->rank, stay->end_ns) > last_s) {
            last_s = aligned_s(state, stay->rank, stay->end_ns);
            last = stay->rank;
            *phases = stay->phase + 1;
        }
    }
    for (size_t index = 0; *phases == 0 && index < recording->block_events.count; index++) {
        const ft_recorded_block_event *event = &recording->block_events.items[index];
        if (event->kind == FT_EVENT_BLOCK_STEP &&
            aligned_s(state, event->rank, event->time_ns) > last_s) {
            last_s = aligned_s(state, event->rank, event->time_ns);
            last = event->rank;
        }
    }
    return last;
}

/* Of several teams, the one that ends last sets the program's time. */
static void choose_team(const builder *state)
{
    ft_recording *recording = state->recording;
    const ft_runtime_log *log = state->log;
    if (!log->is_partial || log->is_tangled || recording->summarized_from_ns >= 0 ||
        recording->gaps.count > 0 || !ft_recording_is_complete(recording)) {
        return;
    }
    const uint32_t last = find_last_rank(state, &recording->team_phases);
    for (uint32_t place = 0;
         last != FT_NONE && !recording->failed && world_rank(state, last, place) != FT_NONE;
         place++) {
        ft_recording_push(recording, &recording->team, world_rank(state, last, place));
    }
    recording->team_phases = recording->team.count > 0 ? recording->team_phases : 0;
}

/* Each team counts its sets from 0, so they are numbered anew. Where the teams are not known, no
 * two ranks are taken to share a set. */
static void link_blocks(const builder *state)
{
    ft_recording *recording = state->recording;
    const ft_runtime_log *log = state->log;
    ft_id_map numbers = {0};
    for (size_t index = 0; index < recording->block_events.count; index++) {
        ft_recorded_block_event *event = &recording->block_events.items[index];
        if (event->kind == FT_EVENT_BLOCK_MOVE) {
            event->link.to = world_rank(state, event->rank, (uint32_t)event->link.to);
        }
        if (log->is_partial) {
            const uint64_t key =
                ft_pair_key(log->is_tangled ? event->rank : team_of(log, event->rank), event->set);
            const uint64_t *known = ft_id_map_find(&numbers, key);
            event->set = (uint32_t)(known ? *known : numbers.count);
            ft_recording_map(recording, &numbers, key, event->set);
        }
    }
    ft_id_map_free(&numbers);
}

static int compare_reports(const void *left, const void *right, void *recording)
{
    (void)recording;
    return FT_COMPARE(((const ft_recorded_load *)left)->time_ns,
                      ((const ft_recorded_load *)right)->time_ns);
}

static int compare_decisions(const void *left, const void *right, void *recording)
{
    (void)recording;
    return FT_COMPARE(((const ft_recorded_decision *)left)->time_ns,
                      ((const ft_recorded_decision *)right)->time_ns);
}

static void link_recording(const builder *state)
{
    ft_recording *recording = state->recording;
    for (size_t index = 0; index < recording->extras.count; index++) {
        ft_extra *extra = &recording->extras.items[index];
        extra->value = extra->kind == FT_EXTRA_FRAGMENT
                           ? graph_fragment(state, (uint32_t)extra->value)
                           : extra->value;
    }
    for (size_t index = 0; index < recording->load_reports.count; index++) {
        ft_recorded_load *report = &recording->load_reports.items[index];
        report->time_ns = ft_aligned_ns(recording, report->rank, report->time_ns);
    }
    for (size_t index = 0; index < recording->parameters.count; index++) {
        ft_recorded_parameters *set = &recording->parameters.items[index];
        set->time_ns = ft_aligned_ns(recording, set->rank, set->time_ns);
    }
    for (size_t index = 0; index < recording->decisions.count; index++) {
        ft_recorded_decision *decision = &recording->decisions.items[index];
        decision->time_ns = ft_aligned_ns(recording, decision->rank, decision->time_ns);
        decision->from = world_rank(state, decision->rank, decision->from);
        decision->to = world_rank(state, decision->rank, decision->to);
    }
    ft_sort_range(recording, recording->load_reports.items,
                  (ft_range){0, recording->load_reports.count}, sizeof(ft_recorded_load),
                  compare_reports);
    ft_sort_range(recording, recording->decisions.items, (ft_range){0, recording->decisions.count},
                  sizeof(ft_recorded_decision), compare_decisions);
}

static void note_limits(ft_recording *recording, const ft_runtime_log *log)
{
    if (recording->team.count > 0) {
        ft_recording_note(recording,
                          "The runtimes live on subcommunicators. `predict` and `tune` replay the "
                          "one that ended last, which has %zu ranks from rank %u on.",
                          recording->team.count, recording->team.items[0]);
    } else if (log->is_partial) {
        ft_recording_note(recording, "The ranks did not all share one runtime at a time, so the "
                                     "fragments are counted but cannot be replayed.");
    } else if (log->started_ranks > 0 && !recording->has_graph &&
               recording->kind == FT_PROGRAM_RUNTIME) {
        ft_recording_note(
            recording,
            "No phase was recorded to its end on all ranks, so there is nothing to replay.");
    }
    if (log->has_failed_wait) {
        ft_recording_note(recording,
                          "A wait or a map failed; the fragments that never ran are left out.");
    }
}

static bool is_mainly_blocks(const ft_recording *recording, const ft_runtime_log *log)
{
    double lead_s = 0;
    bool has_steps = false;
    for (size_t index = 0; index < recording->block_events.count; index++) {
        const ft_recorded_block_event *event = &recording->block_events.items[index];
        has_steps |= event->kind == FT_EVENT_BLOCK_STEP;
        lead_s += event->kind == FT_EVENT_BLOCK_STEP ? ft_seconds(event->totals.load_ns) : 0;
    }
    for (size_t index = 0; index < log->fragments.count; index++) {
        lead_s -= log->fragments.items[index].fragment.duration_s;
    }
    return has_steps && (lead_s > 0 || log->phases.count == 0);
}

/* A profile has one kind of fragments and phases. Those of blocks are regions and marked phases,
 * and the program's maps then count as its own code. */
static void keep_only_blocks(ft_recording *recording, ft_runtime_log *log)
{
    recording->kind = FT_PROGRAM_PLAIN;
    for (size_t index = 0; index < recording->groups.count; index++) {
        if (recording->groups.items[index].kind == FT_GROUP_REGION) {
            recording->kind = FT_PROGRAM_ANNOTATED;
        }
    }
    for (size_t index = 0; index < log->fragments.count; index++) {
        log->fragments.items[index].has_run = false;
    }
    log->phases.count = log->stays.count = log->data.count = log->inputs.count = 0;
}

/* From here on, the log's phases are the profile's. What a lost one wrote is left out. */
static void renumber_phases(ft_recording *recording, ft_runtime_log *log)
{
    ft_list_lost_phases(recording, FT_ENDED_BY_WAIT);
    for (size_t index = 0; index < log->fragments.count; index++) {
        uint32_t *phase = &log->fragments.items[index].fragment.phase;
        *phase = ft_phase_for(recording, *phase);
    }
    size_t kept = 0;
    for (size_t index = 0; index < log->data.count; index++) {
        ft_logged_data *logged = &log->data.items[index];
        logged->data.phase = ft_phase_for(recording, logged->data.phase);
        log->data.items[kept] = *logged;
        kept += !ft_is_lost_phase(recording, logged->data.phase);
    }
    log->data.count = kept;
    for (size_t index = 0; index < log->inputs.count; index++) {
        log->inputs.items[index].phase = ft_phase_for(recording, log->inputs.items[index].phase);
    }
    for (size_t index = 0; index < log->transfers.count; index++) {
        log->transfers.items[index].phase =
            ft_phase_for(recording, log->transfers.items[index].phase);
    }
    for (size_t index = 0; index < log->stays.count; index++) {
        log->stays.items[index].phase = ft_phase_for(recording, log->stays.items[index].phase);
    }
}

void ft_build_graph(ft_recording *recording, ft_runtime_log *log)
{
    builder state = {.recording = recording, .log = log, .graph = recording->graph};
    ft_error cause;
    if (is_mainly_blocks(recording, log)) {
        keep_only_blocks(recording, log);
    }
    renumber_phases(recording, log);
    recording->failed |= fill_graph(&state) != 0;
    if (!recording->failed && ft_graph_finish(state.graph, &cause) != 0) {
        /* The fragments' times are still worth having. */
        ft_recording_note(recording, "The recorded graph is damaged: %s.", cause.message);
        ft_graph_free(state.graph);
        log->is_partial = log->is_tangled = true;
        recording->failed |= fill_graph(&state) != 0 || ft_graph_finish(state.graph, NULL) != 0;
    }
    if (!recording->failed) {
        add_stays(&state);
        choose_team(&state);
        link_recording(&state);
        link_blocks(&state);
        note_limits(recording, log);
    }
    ft_spill_free(&state.versions);
}
