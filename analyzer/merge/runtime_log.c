/* Reads the runtime's events. They come from a trace, so no field is trusted. */
#include "analyzer/merge/trace_input.h"

#include "common/bounds.h"
#include "common/clock.h"
#include "common/hash.h"
#include "runtime/balance/plan.h"

#include <string.h>

static const uint64_t RUNTIME_KEY = UINT64_C(0x9a5e59a5e59a5e50);

static double sane(double value)
{
    return value >= 0 && value < 1e300 ? value : 0;
}

static void read_start(ft_rank_input *input, const ft_event_start *start)
{
    ft_runtime_log *log = input->log;
    ft_runtime_position *at = &input->runtime;
    uint32_t ranks = input->recording->rank_count;
    bool is_shared = (uint32_t)start->rank_count == ranks && (uint32_t)start->rank < ranks;
    if (log->started_ranks == 0) {
        log->start = *start;
    }
    log->started_ranks += at->session++ == 0;
    log->is_partial |= !is_shared;
    const uint32_t team = is_shared ? 0 : (uint32_t)start->leader;
    log->is_tangled |= (!is_shared && team == 0) || (at->session > 1 && team != at->team);
    log->start.copy_bytes_per_s =
        fmax(sane(log->start.copy_bytes_per_s), sane(start->copy_bytes_per_s));
    at->team = team;
    at->rank = (uint32_t)start->rank;
    at->workers = (uint32_t)FT_MIN(FT_MAX(start->workers, 1), FT_MAX_WORKERS);
    at->most_workers = FT_MAX(at->most_workers, at->workers);
    log->workers = FT_MAX(log->workers, at->workers);
    at->id_space = ft_hash_combine(at->session, is_shared  ? FT_NONE
                                                : team > 0 ? team - 1
                                                           : input->rank);
    at->first_phase = at->stay.phase;
    at->first_set = at->set_count;
    ft_recording_map(input->recording, &log->world_ranks, ft_pair_key(team, at->rank), input->rank);
    ft_recording_map(input->recording, &log->places, input->rank, ft_pair_key(team, at->rank));
    input->recording->kind = FT_PROGRAM_RUNTIME;
    ft_input_disorder(input);
}

static void read_name(ft_rank_input *input, const ft_event_name *name)
{
    char text[FT_NAME_CAPACITY + 1] = "";
    memcpy(text, name->text, FT_NAME_CAPACITY);
    ft_recording_map(input->recording, &input->log->names, name->id,
                     ft_recording_text(input->recording, text));
}

static uint32_t group_of(ft_rank_input *input, uint32_t name)
{
    ft_recording *recording = input->recording;
    const uint64_t *text = ft_id_map_find(&input->log->names, name);
    return ft_recording_named_group(recording, FT_GROUP_KERNEL,
                                    text ? ft_text_of(recording, (uint32_t)*text) : "(unnamed)");
}

/* Its index in the log; FT_NONE for the program, or when out of memory. */
static uint32_t fragment_of(ft_rank_input *input, uint64_t id)
{
    if (id == 0) {
        return FT_NONE;
    }
    ft_runtime_log *log = input->log;
    ft_logged_fragment unseen = {
        .fragment = ft_graph_default_fragment(), .spawn_order = FT_NONE, .index = FT_NONE};
    unseen.fragment.label = id;
    const ft_logged_fragment *found =
        ft_keyed_at(&log->fragments, ft_hash_combine(input->runtime.id_space, id), unseen);
    input->recording->failed |= !found;
    return found ? (uint32_t)(found - log->fragments.items) : FT_NONE;
}

/* The current phase, which the rank's program begins now if it has not yet. NULL when out of
 * memory. */
static ft_graph_phase *enter_phase(ft_rank_input *input, int64_t time_ns)
{
    ft_runtime_position *at = &input->runtime;
    ft_runtime_log *log = input->log;
    at->stay.begin_ns = at->has_begun ? FT_MIN(at->stay.begin_ns, time_ns) : time_ns;
    at->has_begun = true;
    ft_graph_phase *phase =
        ft_keyed_at(&log->phases, at->stay.phase, (ft_graph_phase){.label = at->stay.phase});
    input->recording->failed |= !phase;
    return phase;
}

static void read_spawn(ft_rank_input *input, const ft_event_spawn *spawn, int64_t time_ns)
{
    uint32_t spawner = fragment_of(input, spawn->spawner);
    uint32_t index = fragment_of(input, spawn->fragment);
    ft_graph_phase *phase = enter_phase(input, time_ns);
    if (index == FT_NONE || !phase) {
        return;
    }
    ft_logged_fragment *logged = &input->log->fragments.items[index];
    ft_graph_fragment *fragment = &logged->fragment;
    logged->spawn_order = input->log->spawns++;
    logged->spawned_ns = time_ns;
    fragment->spawner = spawner;
    fragment->birth_rank = input->rank;
    fragment->recurrence = spawn->recurrence;
    fragment->cost_hint = sane(spawn->cost_hint);
    fragment->hinted = spawn->flags & FT_SPAWN_HINTED;
    fragment->hint = spawn->hint;
    fragment->pinned = spawn->flags & FT_SPAWN_PINNED;
    fragment->follows = spawn->flags & FT_SPAWN_FOLLOWS;
    fragment->priority = spawn->priority;
    fragment->argument_bytes = spawn->argument_bytes;
    if (spawn->flags & FT_SPAWN_MAP && spawn->item_count > 0) {
        fragment->first_item = spawn->first_item;
        fragment->item_count = (uint32_t)FT_MIN(spawn->item_count, UINT32_MAX);
        phase->item_bytes = spawn->item_bytes / spawn->item_count;
        phase->result_bytes = spawn->result_bytes / spawn->item_count;
    }
}

static uint32_t add_mark(ft_rank_input *input, uint32_t lane_key, ft_role role, uint32_t site,
                         uint32_t group, int64_t time_ns)
{
    return ft_input_entry(input, lane_key, time_ns, time_ns,
                          ft_recording_shape(input->recording, role, site, group));
}

static void read_run(ft_rank_input *input, const ft_trace_record *record, int64_t end_ns)
{
    const ft_event_run *run = &record->event->run;
    ft_runtime_position *at = &input->runtime;
    int64_t start_ns = FT_MIN(ft_input_time(input, run->start_ns), end_ns);
    uint32_t index = fragment_of(input, run->fragment);
    if (index == FT_NONE || !enter_phase(input, start_ns)) {
        return;
    }
    ft_logged_fragment *logged = &input->log->fragments.items[index];
    ft_graph_fragment *fragment = &logged->fragment;
    logged->has_run = true;
    logged->started_ns = start_ns;
    fragment->duration_s = ft_seconds(end_ns - start_ns);
    fragment->group = group_of(input, run->group);
    fragment->phase = at->stay.phase;
    fragment->run_rank = input->rank;
    fragment->worker = (uint32_t)run->worker % at->workers;
    /* Only the donor's trace counts a migration, and it may not be there to be joined. */
    logged->has_migrated = run->migrated != 0;
    uint32_t lane_key = fragment->worker == 0 ? at->wait_lane : fragment->worker;
    if (fragment->worker > 0 && ft_thread_lane(record->thread) != at->wait_lane) {
        ft_recording_map(input->recording, &at->worker_of_lane, ft_thread_lane(record->thread),
                         lane_key);
    }
    uint32_t begin =
        add_mark(input, lane_key, FT_ROLE_KERNEL_BEGIN, FT_NONE, fragment->group, start_ns);
    ft_input_extra(input, begin, FT_EXTRA_FRAGMENT, 0, index);
    ft_input_sample(input, add_mark(input, lane_key, FT_ROLE_KERNEL_END, FT_NONE, FT_NONE, end_ns),
                    record);
}

/* Teams may give their data the same names. */
static uint64_t digest_of(const ft_rank_input *input, uint64_t digest)
{
    return input->runtime.team == 0 ? digest : ft_hash_combine(digest, input->runtime.team);
}

static void read_data(ft_rank_input *input, const ft_event_data *written, int64_t time_ns)
{
    ft_logged_data logged = {.data = {.bytes = written->size_bytes,
                                      .home_hint = written->key.home,
                                      .producer = fragment_of(input, written->producer),
                                      .phase = input->runtime.stay.phase,
                                      .origin_rank = input->rank,
                                      .reads = written->reads,
                                      .kept = written->kept != 0,
                                      .has_home = written->key.has_home != 0},
                             .digest = digest_of(input, written->data),
                             .written_ns = time_ns,
                             .key = written->key};
    logged.key.index_count = FT_MIN(logged.key.index_count, (uint16_t)FT_KEY_MAX_INDICES);
    if (enter_phase(input, time_ns)) {
        ft_recording_push(input->recording, &input->log->data, logged);
    }
}

static void read_transfer(ft_rank_input *input, const ft_event *event, int64_t time_ns)
{
    ft_runtime_log *log = input->log;
    const ft_event_transfer *transfer = &event->transfer;
    bool is_sent = event->kind == FT_EVENT_SEND;
    uint64_t sender = ft_pair_key(input->runtime.session,
                                  is_sent ? input->runtime.rank : (uint32_t)transfer->peer);
    ft_exchange *exchange = ft_keyed_at(
        &log->exchanges, ft_hash_combine(ft_hash_mix(digest_of(input, sender)), transfer->number),
        (ft_exchange){FT_NONE, FT_NONE, 0, 0});
    if (log->transfers.count < log->exchanges.count) {
        ft_recording_push(input->recording, &log->transfers, (ft_recorded_transfer){0});
    }
    if (!exchange || input->recording->failed) {
        input->recording->failed = true;
    } else if (is_sent) {
        bool is_data = transfer->kind == FT_TRANSFER_DATA;
        exchange->from = input->rank;
        exchange->sent_ns = time_ns;
        log->transfers.items[exchange - log->exchanges.items] = (ft_recorded_transfer){
            .bytes = transfer->size_bytes,
            .digest = is_data ? digest_of(input, transfer->subject) : 0,
            .fragment = is_data ? FT_NONE : fragment_of(input, transfer->subject),
            .kind = transfer->kind > 0 && transfer->kind < FT_TRANSFER_KINDS ? transfer->kind
                                                                             : FT_TRANSFER_DATA,
            .phase = input->runtime.first_phase + event->phase,
            .to = (uint32_t)transfer->peer};
    } else {
        exchange->to = input->rank;
        exchange->arrived_ns = time_ns;
    }
}

static void read_decision(ft_rank_input *input, const ft_event_decision *decision, int64_t time_ns)
{
    ft_recording_push(input->recording, &input->recording->decisions,
                      (ft_recorded_decision){.time_ns = time_ns,
                                             .rank = input->rank,
                                             .reason = decision->reason,
                                             .from = (uint32_t)decision->from,
                                             .to = (uint32_t)decision->to,
                                             .moved = decision->reason == FT_REASON_MOVED,
                                             .amount_s = sane(decision->amount_s),
                                             .highest_s = sane(decision->from_load_s),
                                             .lowest_s = sane(decision->to_load_s),
                                             .total_s = sane(decision->total_load_s)});
}

/* Gives the entry of the thread that called the wait. */
static uint32_t mark_all_workers(ft_rank_input *input, const ft_trace_record *record, ft_role role,
                                 int64_t time_ns)
{
    ft_runtime_position *at = &input->runtime;
    for (uint32_t worker = 1; worker < at->workers; worker++) {
        add_mark(input, worker, role, at->wait_site, FT_NONE, time_ns);
    }
    uint32_t entry = add_mark(input, at->wait_lane, role, at->wait_site, FT_NONE, time_ns);
    ft_input_sample(input, entry, record);
    at->is_waiting = role == FT_ROLE_WAIT_BEGIN;
    return entry;
}

static void read_wait_begin(ft_rank_input *input, const ft_trace_record *record, int64_t time_ns)
{
    ft_runtime_position *at = &input->runtime;
    bool is_map = record->event->wait.map_group != 0;
    ft_graph_phase *phase = enter_phase(input, time_ns);
    if (phase) {
        phase->is_map = is_map;
    }
    /* Two runtimes at once count their phases apart. */
    input->log->is_tangled |= at->first_phase + record->event->phase != at->stay.phase;
    input->log->is_partial |= input->log->is_tangled;
    at->stay.wait_entry_ns = time_ns;
    at->wait_lane = ft_thread_lane(record->thread);
    at->wait_site =
        ft_recording_mark_site(input->recording, is_map ? "fragtune_map" : "fragtune_wait");
    mark_all_workers(input, record, FT_ROLE_WAIT_BEGIN, time_ns);
}

static void read_wait_end(ft_rank_input *input, const ft_trace_record *record, int64_t time_ns)
{
    ft_recording *recording = input->recording;
    ft_runtime_position *at = &input->runtime;
    if (!at->is_waiting) {
        return;
    }
    uint32_t entry = mark_all_workers(input, record, FT_ROLE_WAIT_END, time_ns);
    if (!input->log->is_partial) {
        ft_input_world_collective(input, RUNTIME_KEY, FT_FLOW_PHASE, entry);
    }
    input->log->has_failed_wait |= record->event->wait.failure != 0;
    at->stay.rank = input->rank;
    at->stay.end_ns = time_ns;
    ft_recording_push(recording, &input->log->stays, at->stay);
    at->stay.phase++;
    at->has_begun = false;
}

void ft_input_skip_waits(ft_rank_input *input, uint32_t ended, int64_t time_ns)
{
    ft_runtime_position *at = &input->runtime;
    if (at->session == 0 || ended == at->stay.phase) {
        return;
    }
    ft_input_skip_world_collectives(input, RUNTIME_KEY, ended - at->stay.phase);
    at->stay = (ft_logged_stay){input->rank, ended - 1, time_ns, time_ns, time_ns};
    enter_phase(input, time_ns);
    ft_recording_push(input->recording, &input->log->stays, at->stay);
    at->stay.phase = ended;
    at->has_begun = at->is_waiting = false;
}

/* The runtime's own MPI calls are not recorded, so these two stand for the waiting in them. */
static void read_collective_call(ft_rank_input *input, const ft_trace_record *record,
                                 const char *name, int64_t end_ns)
{
    ft_recording *recording = input->recording;
    int64_t begin_ns = FT_MIN(ft_input_time(input, record->event->call.start_ns), end_ns);
    uint32_t shape = ft_recording_shape(recording, FT_ROLE_CALL,
                                        ft_recording_mark_site(recording, name), FT_NONE);
    uint32_t entry = ft_input_entry(input, ft_thread_lane(record->thread), begin_ns, end_ns, shape);
    if (!input->log->is_partial) {
        ft_input_world_collective(input, RUNTIME_KEY, FT_FLOW_OBSERVED, entry);
    }
}

static void count_migration(ft_rank_input *input, uint64_t id)
{
    uint32_t index = fragment_of(input, id);
    if (index != FT_NONE) {
        input->log->fragments.items[index].fragment.migrations++;
    }
}

void ft_input_event(ft_rank_input *input, const ft_trace_record *record)
{
    ft_recording *recording = input->recording;
    const ft_event *event = record->event;
    int64_t time_ns = ft_input_time(input, event->time_ns);
    uint32_t phase = input->runtime.stay.phase;
    if (input->runtime.session == 0 && event->kind != FT_EVENT_START) {
        return;
    }
    switch (event->kind) {
    case FT_EVENT_START:
        read_start(input, &event->start);
        break;
    case FT_EVENT_GROUP_NAME:
    case FT_EVENT_DATA_NAME:
        read_name(input, &event->name);
        break;
    case FT_EVENT_SPAWN:
        read_spawn(input, &event->spawn, time_ns);
        break;
    case FT_EVENT_INPUT:
        ft_recording_push(recording, &input->log->inputs,
                          (ft_logged_input){digest_of(input, event->use.data),
                                            fragment_of(input, event->use.fragment), phase});
        break;
    case FT_EVENT_RUN:
        read_run(input, record, time_ns);
        break;
    case FT_EVENT_DATA:
        read_data(input, &event->data, time_ns);
        break;
    case FT_EVENT_SEND:
    case FT_EVENT_RECEIVE:
        read_transfer(input, event, time_ns);
        break;
    case FT_EVENT_MIGRATION:
        count_migration(input, event->migration.fragment);
        break;
    case FT_EVENT_LOAD:
        ft_recording_push(recording, &recording->load_reports,
                          (ft_recorded_load){time_ns, input->rank, sane(event->load.load_s),
                                             event->load.ready_count});
        break;
    case FT_EVENT_PARAMETERS:
        ft_recording_push(recording, &recording->parameters,
                          (ft_recorded_parameters){time_ns,
                                                   input->rank,
                                                   {sane(event->parameters.threshold_s),
                                                    FT_MIN(sane(event->parameters.ratio), 1),
                                                    sane(event->parameters.cost_s),
                                                    sane(event->parameters.win_s)}});
        break;
    case FT_EVENT_DECISION:
        read_decision(input, &event->decision, time_ns);
        break;
    case FT_EVENT_INIT:
        read_collective_call(input, record, "fragtune_init", time_ns);
        break;
    case FT_EVENT_FINALIZE:
        read_collective_call(input, record, "fragtune_finalize", time_ns);
        break;
    case FT_EVENT_WAIT_BEGIN:
        read_wait_begin(input, record, time_ns);
        break;
    case FT_EVENT_WAIT_END:
        read_wait_end(input, record, time_ns);
        break;
    default:
        ft_input_block_event(input, record);
        break;
    }
}

void ft_input_end_runtime(ft_rank_input *input)
{
    const ft_rank *rank = &input->recording->ranks[input->rank];
    for (uint32_t worker = 1; worker < input->runtime.most_workers; worker++) {
        add_mark(input, worker, FT_ROLE_MARK, FT_NONE, FT_NONE, rank->start_ns);
        add_mark(input, worker, FT_ROLE_MARK, FT_NONE, FT_NONE, rank->stop_ns);
    }
    for (size_t index = 0; index < input->lane_keys.count; index++) {
        const uint64_t *worker =
            ft_id_map_find(&input->runtime.worker_of_lane, input->lane_keys.items[index]);
        input->lane_keys.items[index] = worker ? (uint32_t)*worker : input->lane_keys.items[index];
    }
}

void ft_runtime_log_free(ft_runtime_log *log)
{
    ft_id_map_free(&log->world_ranks);
    ft_id_map_free(&log->places);
    ft_id_map_free(&log->names);
    ft_keyed_free(&log->fragments);
    ft_spill_free(&log->data);
    ft_spill_free(&log->inputs);
    ft_keyed_free(&log->exchanges);
    ft_spill_free(&log->transfers);
    ft_keyed_free(&log->phases);
    ft_spill_free(&log->stays);
}
