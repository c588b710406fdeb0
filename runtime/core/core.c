#include "runtime/core/core.h"

#include "common/hash.h"
#include "runtime/core/adaptation.h"
#include "runtime/core/balancing.h"
#include "runtime/core/diagnosis.h"
#include "runtime/core/failure.h"
#include <math.h>

/* While a fragment shorter than this is running, polls do their work only this often. */
enum {
    SHORT_FRAGMENT_NS = 20000
};

enum {
    DEFAULT_WINDOW_BYTES = 8 << 20,
    DEFAULT_ARCHIVE_NAMES = 4096
};

/* Each part points only at parts above it in this list. */
struct ft_core {
    ft_context context;
    ft_outbox outbox;
    ft_kernel_groups groups;
    ft_catalog catalog;
    ft_directory directory;
    ft_fragments fragments;
    ft_workers workers;
    ft_balancing balancing;
    ft_adaptation adaptation;
    ft_ending ending;
    ft_failing failing;

    bool runs_short_fragment;
    int64_t polled_ns;
    ft_message *early; /* of the next phase, newest first */
    bool early_is_due; /* that phase has begun */
    bool is_cleared;   /* a failure has freed the fragments and data */
    uint32_t diagnosis_stage;
    double last_bound;
};

/* Stands in for a bandwidth that the driver could not measure. */
static const double default_bandwidth_bytes_per_s = 1e9;

static void connect_parts(ft_core *core)
{
    ft_context *context = &core->context;
    ft_outbox *outbox = &core->outbox;
    outbox->context = core->groups.context = context;
    core->catalog = (ft_catalog){.context = context, .outbox = outbox, .groups = &core->groups};
    core->directory = (ft_directory){.context = context,
                                     .outbox = outbox,
                                     .store.context = context,
                                     .flow = {.context = context, .outbox = outbox}};
    core->fragments = (ft_fragments){.context = context,
                                     .outbox = outbox,
                                     .groups = &core->groups,
                                     .directory = &core->directory};
    core->workers = (ft_workers){
        .context = context, .outbox = outbox, .fragments = &core->fragments, .followed_ns = -1};
    core->ending = (ft_ending){.context = context, .outbox = outbox};
    core->failing = (ft_failing){.context = context, .outbox = outbox};
}

ft_core *ft_core_create(const ft_core_config *config, const ft_driver *driver, int64_t now_ns)
{
    ft_core *core = calloc(1, sizeof *core);
    if (!core) {
        return NULL;
    }
    core->context = (ft_context){.config = *config,
                                 .driver = *driver,
                                 .now_ns = now_ns,
                                 .phase_begin_ns = now_ns,
                                 .bound = INFINITY};
    core->last_bound = INFINITY;
    connect_parts(core);
    ft_settings *settings = &core->context.config.settings;
    settings->workers = FT_MAX(settings->workers, 1);
    if (!(config->bandwidth_bytes_per_s > 0)) {
        core->context.config.bandwidth_bytes_per_s = default_bandwidth_bytes_per_s;
    }
    core->context.config.window_bytes =
        config->window_bytes ? config->window_bytes : DEFAULT_WINDOW_BYTES;
    core->context.config.archive_names =
        config->archive_names ? config->archive_names : DEFAULT_ARCHIVE_NAMES;
    core->workers.items = calloc((size_t)settings->workers, sizeof *core->workers.items);
    if (config->rank == FT_COORDINATOR) {
        core->ending.ranks = calloc((size_t)config->rank_count, sizeof *core->ending.ranks);
        core->ending.usages = calloc((size_t)config->rank_count, sizeof *core->ending.usages);
    }
    if (!ft_balancing_create(&core->balancing, &core->workers) ||
        !ft_adaptation_create(&core->adaptation, &core->context) || !core->workers.items ||
        (config->rank == FT_COORDINATOR && (!core->ending.ranks || !core->ending.usages))) {
        ft_core_destroy(core);
        return NULL;
    }
    FT_OBSERVE(&core->context, FT_EVENT_START, start,
               {config->rank, config->rank_count, settings->workers, settings->balancer,
                settings->plan, config->has_helper, settings->threshold_s, settings->ratio,
                config->latency_s, config->bandwidth_bytes_per_s, (uint64_t)settings->batch_items,
                0, 0});
    return core;
}

void ft_core_destroy(ft_core *core)
{
    if (!core) {
        return;
    }
    while (core->early) {
        ft_message *message = core->early;
        core->early = *ft_message_link(message);
        ft_message_discard(&core->context, message);
    }
    ft_workers_free(&core->workers);
    ft_fragments_clear(&core->fragments);
    ft_flow_reset(&core->directory.flow);
    ft_id_map_free(&core->directory.readers.credits);
    ft_outbox_free(&core->outbox);
    ft_balancing_destroy(&core->balancing);
    ft_groups_free(&core->groups);
    ft_catalog_free(&core->catalog);
    ft_adaptation_destroy(&core->adaptation);
    free(core->ending.usages);
    free(core->ending.ranks);
    free(core);
}

/* ---- Building a phase ---- */

static uint32_t register_name(ft_core *core, int64_t now_ns, const char *name, uint32_t use)
{
    core->context.now_ns = now_ns;
    return ft_catalog_register(&core->catalog, name, use);
}

uint32_t ft_core_group(ft_core *core, int64_t now_ns, const char *name)
{
    return register_name(core, now_ns, name, FT_NAME_OF_KERNEL);
}

uint32_t ft_core_map_group(ft_core *core, int64_t now_ns, const char *name)
{
    return register_name(core, now_ns, name, FT_NAME_OF_MAP);
}

uint32_t ft_core_name(ft_core *core, int64_t now_ns, const char *name)
{
    return register_name(core, now_ns, name, FT_NAME_OF_DATA);
}

uint32_t ft_core_homed_name(ft_core *core, int64_t now_ns, const char *name)
{
    return register_name(core, now_ns, name, FT_NAME_OF_HOMED_DATA);
}

uint64_t ft_core_spawn(ft_core *core, int64_t now_ns, const ft_spawn *spawn)
{
    core->context.now_ns = now_ns;
    const ft_pending *spawner = ft_workers_find(&core->workers, spawn->spawner);
    if (spawner) {
        spawner->group->spawns = true;
    } else if (core->context.usage.kind == 0) {
        core->context.usage.kind = spawn->group;
    }
    return ft_fragments_spawn(&core->fragments, spawn,
                              spawner ? spawner->owner : core->context.config.rank);
}

static ft_datum *program_entry(ft_core *core, int64_t now_ns, const ft_key *key)
{
    core->context.now_ns = now_ns;
    return ft_key_is_valid(&core->context, key) && !ft_has_failed(&core->context)
               ? ft_store_get(&core->directory.store, key)
               : NULL;
}

void ft_core_put(ft_core *core, int64_t now_ns, uint64_t producer, const ft_output *output,
                 ft_payload payload)
{
    ft_datum *datum = program_entry(core, now_ns, &output->key);
    if (!datum) {
        ft_payload_release(&core->context, payload);
        return;
    }
    const ft_pending *fragment = ft_workers_find(&core->workers, producer);
    ft_producer writer = {producer, fragment ? fragment->group->id : 0, output->reads, output->keep,
                          core->fragments.ready.count == 0};
    ft_workers_count_put(&core->workers, fragment, payload.size_bytes);
    ft_data_expect(&core->directory, datum, writer.group);
    ft_data_write(&core->directory, datum, &writer, payload);
    ft_fragments_wake(&core->fragments, datum);
}

void ft_core_drop(ft_core *core, int64_t now_ns, const ft_key *key)
{
    ft_datum *datum = program_entry(core, now_ns, key);
    if (datum) {
        ft_observe_use(&core->context, FT_EVENT_DROP, 0, key);
        ft_data_drop(&core->directory, datum);
    }
}

uint64_t ft_core_batch_items(ft_core *core, uint32_t group, uint64_t item_count)
{
    if (core->context.config.settings.batch_items > 0) {
        return (uint64_t)core->context.config.settings.batch_items;
    }
    ft_kernel_group *known = ft_group_get(&core->groups, group);
    return known ? ft_group_batch_items(known, item_count) : FT_MAX(item_count, 1);
}

/* Passes a better bound on to this rank's neighbours in the tree,
 * but for the one that told of it. */
static void lower_bound(ft_core *core, double cost, int source)
{
    const ft_core_config *config = &core->context.config;
    if (!(cost < core->context.bound)) {
        return;
    }
    core->context.bound = cost;
    for (int i = config->rank == 0; i <= FT_FAN_OUT; i++) {
        int rank = i == 0 ? (config->rank - 1) / FT_FAN_OUT : config->rank * FT_FAN_OUT + i;
        if (rank != source && rank < config->rank_count) {
            ft_outbox_post(&core->outbox, rank, FT_RECORD_BOUND, &cost, sizeof cost);
        }
    }
}

void ft_core_lower_bound(ft_core *core, int64_t now_ns, double cost)
{
    core->context.now_ns = now_ns;
    lower_bound(core, cost, FT_NO_RANK);
}

double ft_core_bound(const ft_core *core)
{
    return core->context.in_wait ? core->context.bound : core->last_bound;
}

/* ---- Messages ---- */

static void dispatch(ft_core *core, const ft_record *record)
{
    ft_message_record_kind kind = record->kind;
    if (ft_has_failed(&core->context) && kind < FT_RECORD_NAME) {
        return;
    }
    if (kind < FT_RECORD_CLAIM) {
        ft_datum *datum = ft_data_receive(&core->directory, record);
        if (datum) {
            ft_fragments_wake(&core->fragments, datum);
        }
    } else if (kind <= FT_RECORD_PROBE) {
        ft_diagnosis_receive(&core->fragments, record);
    } else if (kind == FT_RECORD_FRAGMENT) {
        ft_fragments_receive(&core->fragments, record);
    } else if (kind == FT_RECORD_RESULT) {
        ft_workers_receive_result(&core->workers, record);
    } else if (kind == FT_RECORD_TIME) {
        ft_workers_receive_time(&core->workers, record);
    } else if (kind == FT_RECORD_BOUND) {
        lower_bound(core, *(const double *)record->body, record->source);
    } else if (kind <= FT_RECORD_GO_ON) {
        ft_flow_receive(&core->directory.flow, record);
    } else if (kind < FT_RECORD_NAME) {
        ft_balancing_receive(&core->balancing, record);
    } else if (kind == FT_RECORD_NAME) {
        ft_catalog_receive(&core->catalog, record);
    } else if (kind == FT_RECORD_FAILURE) {
        ft_failure_receive(&core->failing, record);
    } else if (kind == FT_RECORD_STATUS) {
        ft_ending_receive_status(&core->ending, record);
    } else {
        ft_ending_receive_end(&core->ending, record);
    }
}

static void take_message(ft_core *core, ft_message *message)
{
    core->ending.received++;
    core->ending.is_dormant = false;
    core->ending.active_ns = core->context.now_ns;
    if (message->damaged) {
        ft_fail_for_memory(&core->context);
    }
    size_t payload_index = 0;
    for (size_t offset = sizeof(ft_message_header); offset < message->record_bytes;) {
        const ft_record_head *head = (const void *)(message->records + offset);
        ft_record record = {.kind = head->kind, .source = message->source, .body = head + 1};
        if (head->has_payload) {
            record.payload = message->payloads[payload_index++];
        }
        dispatch(core, &record);
        offset += sizeof *head + head->body_bytes;
    }
    ft_message_discard(&core->context, message);
}

static void take_early_messages(ft_core *core)
{
    if (!core->early_is_due) {
        return;
    }
    core->early_is_due = false;
    ft_message *oldest = NULL;
    while (core->early) {
        ft_message *message = core->early;
        core->early = *ft_message_link(message);
        *ft_message_link(message) = oldest;
        oldest = message;
    }
    while (oldest) {
        ft_message *message = oldest;
        oldest = *ft_message_link(message);
        ft_observe_transfer(&core->context, FT_EVENT_RECEIVE, message, message->source);
        take_message(core, message);
    }
}

void ft_core_receive(ft_core *core, int64_t now_ns, ft_message *message)
{
    core->context.now_ns = now_ns;
    take_early_messages(core);
    uint32_t phase = ((const ft_message_header *)(const void *)message->records)->phase;
    if (phase == core->context.phase + 1) {
        *ft_message_link(message) = core->early;
        core->early = message;
    } else if (phase == core->context.phase && !core->ending.is_over) {
        ft_observe_transfer(&core->context, FT_EVENT_RECEIVE, message, message->source);
        take_message(core, message);
    } else {
        /* Only a driver's failure on a dormant rank can miss the end of its phase. */
        ft_message_discard(&core->context, message);
    }
}

/* ---- A phase ---- */

void ft_core_wait(ft_core *core, int64_t now_ns, uint32_t map_group, uint64_t digest)
{
    core->context.now_ns = now_ns;
    take_early_messages(core);
    core->context.in_wait = true;
    /* What the program has just named has yet to be used. */
    core->directory.store.unfinished_count = core->directory.store.listed_count;
    core->context.map_group = map_group;
    core->ending.digest =
        ft_hash_combine(ft_hash_combine(core->catalog.kernel_digest, map_group), digest);
    core->context.wait_begin_ns = core->ending.active_ns = now_ns;
    FT_OBSERVE(&core->context, FT_EVENT_WAIT_BEGIN, wait, {map_group, 0});
    ft_usage *usage = &core->context.usage;
    usage->entry_s = ft_seconds(now_ns - core->context.phase_begin_ns);
    usage->kind = map_group != 0 ? map_group : usage->kind;
    ft_adaptation_begin_wait(&core->adaptation);
}

bool ft_core_start(ft_core *core, int64_t now_ns, int worker, ft_execution *job)
{
    core->context.now_ns = now_ns;
    if (!ft_workers_start(&core->workers, worker, job)) {
        return false;
    }
    const ft_worker *started = &core->workers.items[worker];
    core->runs_short_fragment =
        started->estimate_s < ft_seconds(SHORT_FRAGMENT_NS) &&
        ft_group_knows(started->fragment->group, started->fragment->bin->estimator);
    return true;
}

bool ft_core_is_last_read(const ft_core *core, uint64_t fragment_id, size_t input)
{
    const ft_datum *datum = ft_pending_inputs(ft_workers_find(&core->workers, fragment_id))[input];
    return datum->users == 1 && datum->flags & FT_DATUM_COUNTED &&
           (datum->flags & FT_DATUM_READ_ONCE ||
            (datum->flags & FT_DATUM_ORIGIN && datum->reads_left == 1));
}

/* Completes a fault that names only a datum. Call it before any fragment is freed. */
static void find_culprit(ft_core *core)
{
    ft_fault *fault = &core->context.fault;
    if (fault->culprit != FT_CULPRIT_KNOWN) {
        bool writes = fault->culprit == FT_CULPRIT_WRITER;
        const ft_datum *datum = ft_store_get(&core->directory.store, &fault->key);
        const ft_pending *user = ft_fragments_find_user(&core->fragments, datum, writes);
        user = user ? user : ft_workers_find_user(&core->workers, datum, writes);
        fault->group = user ? user->group->id : 0;
        fault->culprit = FT_CULPRIT_KNOWN;
    }
}

void ft_core_finish(ft_core *core, int64_t now_ns, int worker, const ft_result *result)
{
    core->context.now_ns = now_ns;
    core->runs_short_fragment = false;
    find_culprit(core);
    ft_run_time time = ft_workers_finish(&core->workers, worker, result);
    if (time.donor_weight_s > 0 && !ft_has_failed(&core->context)) {
        ft_receiver_compare(&core->balancing.receiver, time.duration_s, time.donor_weight_s);
    }
}

void ft_core_fail(ft_core *core, ft_failure_kind failure, const char *text)
{
    ft_fail_saying(&core->context, failure, text);
    core->ending.is_dormant = false;
}

/* On the coordinator, when nothing runs and nothing is in flight: either that is the end, or
 * something is wrong. */
static void conclude(ft_core *core)
{
    ft_ending *ending = &core->ending;
    if (ft_has_failed(&core->context)) {
        ft_failure_describe(&core->catalog, ending->ranks, &ending->outcome);
        ending->is_over = true;
        return;
    }
    int waiting_rank = FT_NO_RANK;
    for (int rank = 0; rank < core->context.config.rank_count; rank++) {
        if (ending->ranks[rank].digest != ending->ranks[0].digest) {
            ft_fail_with(&core->context, &(ft_fault){.kind = FT_FAILURE_MISMATCH, .rank = rank});
            return;
        }
        waiting_rank = ending->ranks[rank].has_waiting ? rank : waiting_rank;
    }
    if (waiting_rank == FT_NO_RANK) {
        ending->payoff = ft_adaptation_learn(&core->adaptation, ending->usages);
        ending->is_over = true;
    } else {
        ft_diagnosis_begin(&core->fragments, ++core->diagnosis_stage, waiting_rank);
    }
}

static bool flush(ft_core *core)
{
    bool all_sent = ft_outbox_flush(&core->outbox);
    /* A dormant rank has reported that it will send nothing new, so it only tries again. */
    if (!all_sent && !core->ending.is_dormant) {
        ft_fail_for_memory(&core->context);
    }
    return all_sent;
}

/* Frees what it can, and spreads the failure; false if some of that could not be sent. */
static bool poll_failure(ft_core *core)
{
    find_culprit(core);
    if (!core->is_cleared && core->workers.running_count == 0) {
        ft_fragments_clear(&core->fragments);
        core->is_cleared = true;
    }
    bool is_spread = ft_failure_spread(&core->failing);
    /* A draft left over from a shortage must go before a status is added to it. */
    return flush(core) && is_spread;
}

/* Lets the balancer and termination have their turns. */
static int64_t poll_wait(ft_core *core, bool has_unsent)
{
    int64_t balance_ns = FT_NEVER;
    int64_t answer_ns = FT_NEVER;
    bool had_failed = ft_has_failed(&core->context);
    size_t ready_before = ft_core_ready_count(core);
    if (!had_failed && !core->ending.is_dormant) {
        answer_ns = ft_fragments_regulate(&core->fragments, core->workers.running_count > 0);
        ft_store_compact(&core->directory.store);
    }
    if (core->balancing.policy && !had_failed && !core->ending.is_dormant) {
        balance_ns = ft_balancing_poll(&core->balancing);
    }
    bool is_busy = has_unsent || core->workers.running_count > 0 ||
                   core->fragments.ready.count > 0 || core->fragments.first_held ||
                   answer_ns != FT_NEVER || ft_has_failed(&core->context) != had_failed ||
                   (balance_ns != FT_NEVER && core->context.config.rank != FT_COORDINATOR);
    bool has_waiting = core->fragments.waiting_count + core->fragments.followers.lists.count > 0;
    int64_t ending_ns = ft_ending_poll(&core->ending, is_busy, has_waiting);
    if (!is_busy && ft_ending_is_quiet(&core->ending)) {
        conclude(core);
        return core->context.now_ns + 1;
    }
    /* Fragments that have just been released need a worker. */
    bool can_start = ft_core_ready_count(core) > ready_before &&
                     core->workers.running_count < core->context.config.settings.workers;
    return can_start ? core->context.now_ns + 1 : FT_MIN(FT_MIN(balance_ns, answer_ns), ending_ns);
}

int64_t ft_core_poll(ft_core *core, int64_t now_ns)
{
    bool may_hold_others_up = core->outbox.due_count > 0 && core->fragments.ready.count == 0;
    if (core->runs_short_fragment && now_ns < core->polled_ns + SHORT_FRAGMENT_NS &&
        !may_hold_others_up && !ft_has_failed(&core->context)) {
        return core->polled_ns + SHORT_FRAGMENT_NS;
    }
    core->context.now_ns = core->polled_ns = now_ns;
    take_early_messages(core);
    int64_t deadline_ns = FT_NEVER;
    if (!core->ending.is_over) {
        bool all_sent = ft_catalog_announce(&core->catalog);
        bool had_failed = ft_has_failed(&core->context);
        all_sent = (!had_failed || poll_failure(core)) && all_sent;
        if (core->context.in_wait) {
            deadline_ns = poll_wait(core, !all_sent);
        }
        if (!flush(core) || !all_sent || ft_has_failed(&core->context) != had_failed) {
            deadline_ns = FT_MIN(deadline_ns, now_ns + FT_RETRY_NS);
        }
    }
    if (core->ending.is_over) {
        return ft_ending_spread(&core->ending) ? FT_NEVER : now_ns + FT_RETRY_NS;
    }
    return FT_MAX(deadline_ns, now_ns + 1);
}

bool ft_core_phase_ended(ft_core *core, int64_t now_ns, ft_outcome *outcome)
{
    if (!core->ending.is_over || !ft_ending_spread(&core->ending)) {
        return false;
    }
    core->context.now_ns = now_ns;
    *outcome = core->ending.outcome;
    if (outcome->failure == FT_FAILURE_NONE && core->is_cleared) {
        /* The driver's failure came too late for the others, but has cost this rank its data. */
        ft_failure_describe(&core->catalog, core->ending.ranks, outcome);
    }
    FT_OBSERVE(&core->context, FT_EVENT_WAIT_END, wait,
               {core->context.map_group, outcome->failure});
    if (outcome->failure != FT_FAILURE_NONE) {
        ft_fragments_clear(&core->fragments);
    } else {
        ft_adaptation_keep(&core->adaptation, &core->ending.payoff);
    }
    ft_store_sweep(&core->directory.store);
    ft_pool_trim(&core->fragments.pool, FT_POOL_KEPT_BYTES);
    core->directory.flow.unread_bytes = 0;
    core->directory.flow.stall = (ft_flow_stall){0};
    if (core->directory.flow.links.count > 0 || core->directory.flow.deepest_heard > 0) {
        ft_flow_reset(&core->directory.flow);
    }
    ft_groups_end_phase(&core->groups);
    ft_balancing_end_phase(&core->balancing);
    ft_ending_reset(&core->ending);
    if (ft_has_failed(&core->context)) {
        core->context.fault = (ft_fault){0};
        core->failing = (ft_failing){.context = &core->context, .outbox = &core->outbox};
        core->is_cleared = false;
    }
    core->last_bound = core->context.bound;
    core->context.bound = INFINITY;
    core->diagnosis_stage = 0;
    core->fragments.ready.arrivals = 0;
    core->context.in_wait = false;
    core->context.phase++;
    core->context.phase_begin_ns = now_ns;
    core->context.usage = (ft_usage){0};
    core->early_is_due = core->early != NULL;
    return true;
}

size_t ft_core_ready_count(const ft_core *core)
{
    return ft_has_failed(&core->context) ? 0 : core->fragments.ready.count;
}

const ft_core_counters *ft_core_get_counters(const ft_core *core)
{
    return &core->context.counters;
}
