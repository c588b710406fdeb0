#include "runtime/core/receiver.h"

/* The weight of the past in the comparison of speeds, and the bounds on what it may conclude. */
static const double speed_memory = 15.0 / 16;
static const double least_slowness = 0.5;
static const double most_slowness = 16;

/* Moved fragments stay until they are late by this share of their mean weight. */
static const double tolerated_lateness = 0.5;

static double slowness(const ft_receiver *receiver)
{
    double ratio = receiver->expected_s > 0 ? receiver->taken_s / receiver->expected_s : 1;
    return FT_MAX(least_slowness, FT_MIN(ratio, most_slowness));
}

void ft_receiver_take_grant(ft_receiver *receiver, const ft_record *record)
{
    const ft_grant_record *grant = record->body;
    receiver->ordered_ns += grant->ordered_ns;
    receiver->answers++;
    receiver->asking &= receiver->asked != record->source;
    for (size_t i = 0; i < receiver->supplies.count; i++) {
        if (receiver->supplies.items[i].donor == record->source) {
            receiver->supplies.items[i] = receiver->supplies.items[--receiver->supplies.count];
            break;
        }
    }
    ft_supply supply = {record->source, grant->remaining_s, grant->donor_load_s,
                        grant->lead_s,  grant->low_count,   receiver->context->now_ns};
    if (grant->open && ft_array_push(&receiver->supplies, supply) != 0) {
        ft_fail_for_memory(receiver->context);
    }
}

/* What the orders promised comes first; after that, the donor with the most to spare. */
const ft_supply *ft_receiver_best_supply(const ft_receiver *receiver)
{
    const ft_supply *best = NULL;
    for (size_t i = 0; i < receiver->supplies.count; i++) {
        const ft_supply *supply = &receiver->supplies.items[i];
        if (!best || supply->remaining_s > best->remaining_s ||
            (supply->remaining_s == best->remaining_s &&
             supply->donor_load_s > best->donor_load_s)) {
            best = supply;
        }
    }
    return best;
}

double ft_receiver_promised_s(const ft_receiver *receiver)
{
    double promised_s = 0;
    for (size_t i = 0; i < receiver->supplies.count; i++) {
        promised_s += receiver->supplies.items[i].remaining_s;
    }
    return promised_s * slowness(receiver);
}

void ft_receiver_compare(ft_receiver *receiver, double duration_s, double donor_weight_s)
{
    /* The first comparison counts for half, since one fragment may just be unlike its group. */
    if (receiver->expected_s == 0) {
        receiver->taken_s = receiver->expected_s = donor_weight_s;
    }
    receiver->taken_s = speed_memory * receiver->taken_s + duration_s;
    receiver->expected_s = speed_memory * receiver->expected_s + donor_weight_s;
}

void ft_receiver_review(ft_receiver *receiver, const ft_outlook *outlook)
{
    ft_ready *ready = receiver->ready;
    const ft_core_config *config = &receiver->context->config;
    int64_t free_ns = receiver->context->now_ns + ft_capped_ns(outlook->soonest_s);
    if (ready->arrived_s > 0) {
        receiver->due_ns = FT_MAX(receiver->due_ns, free_ns) +
                           ft_capped_ns(ready->arrived_s / config->settings.workers);
        ready->arrived_s = 0;
    }
    bool is_late = false;
    if (ready->moved_count > 0) {
        double moved_s = ft_ready_weigh(ready).moved_s;
        double late_s = ft_seconds(free_ns - receiver->due_ns) + moved_s / config->settings.workers;
        is_late = late_s > ft_negligible_load_s(config->latency_s) +
                               tolerated_lateness * moved_s / (double)ready->moved_count;
    }
    ft_ready_release(ready, is_late);
}

int64_t ft_receiver_poll(ft_receiver *receiver, const ft_outlook *outlook, double ready_s)
{
    const ft_supply *supply = receiver->asking ? NULL : ft_receiver_best_supply(receiver);
    /* A rank that holds fragments back only seems to run dry. */
    if (!supply || receiver->ready->count > supply->low_count ||
        receiver->workers->fragments->first_held) {
        return FT_NEVER;
    }
    int workers = receiver->context->config.settings.workers;
    double queued_s = ready_s / workers;
    double backlog_s = outlook->soonest_s + queued_s;
    size_t busy_count = (size_t)receiver->workers->running_count + receiver->ready->count;
    int free_workers = busy_count < (size_t)workers ? workers - (int)busy_count : 0;
    /* With no helper, the next chance to ask comes only when a fragment ends. */
    double slack_s = (receiver->context->config.has_helper ? backlog_s : queued_s) - supply->lead_s;
    if (free_workers == 0 && slack_s > 0) {
        return supply->lead_s > 0 ? receiver->context->now_ns +
                                        ft_capped_ns(FT_MAX(slack_s, supply->lead_s / 4)) + 1000
                                  : FT_NEVER;
    }
    ft_pull_record pull = {free_workers > 0 ? 0 : backlog_s, slowness(receiver),
                           ft_seconds(receiver->context->now_ns - supply->granted_ns), free_workers,
                           (uint32_t)receiver->ready->count};
    receiver->asking = true;
    receiver->asked = supply->donor;
    ft_outbox_post(receiver->outbox, supply->donor, FT_RECORD_PULL, &pull, sizeof pull);
    return FT_NEVER;
}

void ft_receiver_end_phase(ft_receiver *receiver)
{
    receiver->supplies.count = 0;
    receiver->asking = false;
    receiver->answers = 0;
    receiver->due_ns = 0;
    receiver->ordered_ns = 0;
    /* A rank thought too slow to be given anything must get the chance to show otherwise. */
    receiver->taken_s += (receiver->expected_s - receiver->taken_s) / 4;
}
