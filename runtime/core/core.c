#include "runtime/core/core.h"

#include "common/hash.h"
#include "runtime/core/state.h"

/* Memory that an empty pool may keep for the next phase. */
enum {
    KEPT_POOL_BYTES = 16 << 20
};

/* Stands in for a bandwidth that the driver could not measure. */
static const double default_bandwidth_bytes_per_s = 1e9;

void ft_observe(const ft_core *core, ft_event_kind kind, ft_event *event)
{
    event->kind = kind;
    event->phase = core->phase;
    event->time_ns = core->now_ns;
    core->driver.observe(core->driver.context, event);
}

void ft_observe_use(const ft_core *core, ft_event_kind kind, uint64_t fragment, const ft_key *key)
{
    FT_OBSERVE(core, kind, use,
               {fragment, ft_key_digest(key), key->has_home ? key->home : 0, key->has_home != 0,
                key->name});
}

ft_core *ft_core_create(const ft_core_config *config, const ft_driver *driver, int64_t now_ns)
{
    ft_core *core = calloc(1, sizeof *core);
    if (!core) {
        return NULL;
    }
    core->config = *config;
    core->driver = *driver;
    core->now_ns = now_ns;
    ft_settings *settings = &core->config.settings;
    settings->workers = FT_MAX(settings->workers, 1);
    if (!(config->bandwidth_bytes_per_s > 0)) {
        core->config.bandwidth_bytes_per_s = default_bandwidth_bytes_per_s;
    }
    core->workers = calloc((size_t)settings->workers, sizeof *core->workers);
    if (!core->workers) {
        free(core);
        return NULL;
    }
    if (config->rank == FT_COORDINATOR) {
        core->ending.ranks = calloc((size_t)config->rank_count, sizeof *core->ending.ranks);
    }
    if ((config->rank == FT_COORDINATOR && !core->ending.ranks) || !ft_balancing_create(core)) {
        ft_core_destroy(core);
        return NULL;
    }
    FT_OBSERVE(core, FT_EVENT_START, start,
               {config->rank, config->rank_count, settings->workers, settings->balancer,
                settings->plan, config->has_helper, settings->threshold_s, settings->ratio,
                config->latency_s, config->bandwidth_bytes_per_s});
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
        ft_message_discard(core, message);
    }
    ft_clear_graph(core);
    ft_outbox_free(core);
    ft_balancing_destroy(core);
    ft_groups_free(&core->groups);
    ft_catalog_free(&core->catalog);
    for (int i = 0; i < core->config.settings.workers; i++) {
        ft_array_free(&core->workers[i].payloads);
    }
    free(core->workers);
    free(core->ending.ranks);
    free(core);
}

/* ---- Messages ---- */

static void dispatch(ft_core *core, const ft_record *record)
{
    static void (*const receivers[FT_RECORD_LIMIT])(ft_core *, const ft_record *) = {
        [FT_RECORD_FRAGMENT] = ft_pending_receive,
        [FT_RECORD_RESULT] = ft_workers_receive_result,
        [FT_RECORD_TIME] = ft_workers_receive_time,
        [FT_RECORD_NOTE] = ft_balancing_receive,
        [FT_RECORD_ORDER] = ft_balancing_receive,
        [FT_RECORD_PULL] = ft_balancing_receive,
        [FT_RECORD_GRANT] = ft_balancing_receive,
        [FT_RECORD_PROBE] = ft_diagnosis_receive_probe,
        [FT_RECORD_NAME] = ft_catalog_receive,
        [FT_RECORD_FAILURE] = ft_failure_receive,
        [FT_RECORD_STATUS] = ft_ending_receive_status,
        [FT_RECORD_END] = ft_ending_receive_end,
    };
    if (ft_has_failed(core) && record->kind < FT_RECORD_NAME) {
        return;
    }
    if (record->kind < FT_RECORD_FRAGMENT) {
        ft_data_receive(core, record);
    } else {
        receivers[record->kind](core, record);
    }
}

static void take_message(ft_core *core, ft_message *message)
{
    core->ending.received++;
    core->ending.is_dormant = false;
    core->ending.active_ns = core->now_ns;
    if (message->damaged) {
        ft_fail_for_memory(core);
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
    ft_message_discard(core, message);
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
        ft_observe_transfer(core, FT_EVENT_RECEIVE, message, message->source);
        take_message(core, message);
    }
}

void ft_core_receive(ft_core *core, int64_t now_ns, ft_message *message)
{
    core->now_ns = now_ns;
    take_early_messages(core);
    uint32_t phase = ((const ft_message_header *)(const void *)message->records)->phase;
    if (phase == core->phase + 1) {
        *ft_message_link(message) = core->early;
        core->early = message;
    } else if (phase == core->phase && !core->ending.is_over) {
        ft_observe_transfer(core, FT_EVENT_RECEIVE, message, message->source);
        take_message(core, message);
    } else {
        /* Only a driver's failure on a dormant rank can miss the end of its phase. */
        ft_message_discard(core, message);
    }
}

/* ---- A phase ---- */

void ft_core_wait(ft_core *core, int64_t now_ns, uint32_t map_group, uint64_t digest)
{
    core->now_ns = now_ns;
    take_early_messages(core);
    core->in_wait = true;
    core->map_group = map_group;
    core->digest = ft_hash_combine(ft_hash_combine(core->catalog.kernel_digest, map_group), digest);
    core->ending.begin_ns = core->ending.active_ns = now_ns;
    FT_OBSERVE(core, FT_EVENT_WAIT_BEGIN, wait, {map_group, 0});
}

/* Lets the balancer and termination have their turns. */
static int64_t poll_wait(ft_core *core, bool has_unsent)
{
    int64_t balance_ns = FT_NEVER;
    bool had_failed = ft_has_failed(core);
    if (core->balancing.policy && !had_failed && !core->ending.is_dormant) {
        balance_ns = ft_balancing_poll(core);
    }
    bool is_busy = has_unsent || core->running_count > 0 || core->ready.count > 0 ||
                   ft_has_failed(core) != had_failed ||
                   (balance_ns != FT_NEVER && core->config.rank != FT_COORDINATOR);
    int64_t ending_ns = ft_ending_poll(core, is_busy);
    return FT_MIN(balance_ns, ending_ns);
}

int64_t ft_core_poll(ft_core *core, int64_t now_ns)
{
    if (core->is_brisk && now_ns < core->polled_ns + FT_BRISK_NS) {
        return core->polled_ns + FT_BRISK_NS;
    }
    core->now_ns = core->polled_ns = now_ns;
    take_early_messages(core);
    int64_t deadline_ns = FT_NEVER;
    if (!core->ending.is_over) {
        bool all_sent = ft_catalog_announce(core);
        bool had_failed = ft_has_failed(core);
        all_sent = (!had_failed || ft_failure_poll(core)) && all_sent;
        /* A draft left over from a shortage must go before a status is added to it. */
        all_sent = (!had_failed || ft_outbox_flush(core)) && all_sent;
        if (core->in_wait) {
            deadline_ns = poll_wait(core, !all_sent);
        }
        if (!ft_outbox_flush(core) || !all_sent || ft_has_failed(core) != had_failed) {
            deadline_ns = FT_MIN(deadline_ns, now_ns + FT_RETRY_NS);
        }
    }
    if (core->ending.is_over) {
        return ft_ending_spread(core) ? FT_NEVER : now_ns + FT_RETRY_NS;
    }
    return FT_MAX(deadline_ns, now_ns + 1);
}

bool ft_core_phase_ended(ft_core *core, int64_t now_ns, ft_outcome *outcome)
{
    if (!core->ending.is_over || !ft_ending_spread(core)) {
        return false;
    }
    core->now_ns = now_ns;
    *outcome = core->ending.outcome;
    if (outcome->failure == FT_FAILURE_NONE && core->failing.is_cleared) {
        /* The driver's failure came too late for the other ranks, but has cost this one its data.
         */
        ft_failure_describe(core, outcome);
    }
    FT_OBSERVE(core, FT_EVENT_WAIT_END, wait, {core->map_group, outcome->failure});
    if (outcome->failure != FT_FAILURE_NONE) {
        ft_clear_graph(core);
    }
    ft_store_sweep(core);
    ft_pool_trim(&core->fragment_pool, KEPT_POOL_BYTES);
    ft_pool_trim(&core->data_pool, KEPT_POOL_BYTES);
    ft_groups_end_phase(&core->groups);
    ft_balancing_end_phase(core);
    ft_ending_reset(core);
    if (ft_has_failed(core)) {
        core->failing = (ft_failing){0};
    }
    core->ready.arrivals = 0;
    core->in_wait = false;
    core->phase++;
    core->early_is_due = core->early != NULL;
    return true;
}

size_t ft_core_ready_count(const ft_core *core)
{
    return ft_has_failed(core) ? 0 : core->ready.count;
}

const ft_core_counters *ft_core_get_counters(const ft_core *core)
{
    return &core->counters;
}
