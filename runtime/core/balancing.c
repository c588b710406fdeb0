#include "runtime/core/balancing.h"

#include "runtime/core/choice.h"

enum {
    SKIP_PARTS = 16
};

/* ---- What the policy may ask ---- */

static size_t summarize(void *context, ft_lot *lots)
{
    const ft_balancing *balancing = context;
    return ft_choice_summarize(balancing->context, balancing->ready, lots);
}

static void tell(void *context, int rank, const void *note, size_t size)
{
    ft_outbox_post(((ft_balancing *)context)->outbox, rank, FT_RECORD_NOTE, note, size);
}

static void give_order(void *context, const ft_order *order)
{
    ft_balancing *balancing = context;
    if (order->donor == balancing->context->config.rank) {
        ft_streams_take_order(&balancing->donor.streams, order);
    } else {
        ft_outbox_post(balancing->outbox, order->donor, FT_RECORD_ORDER, order, sizeof *order);
    }
}

static void out_of_memory(void *context)
{
    ft_fail_for_memory(((ft_balancing *)context)->context);
}

static void reported(void *context, const ft_standing *standing)
{
    ft_balancing *balancing = context;
    FT_OBSERVE(balancing->context, FT_EVENT_LOAD, load,
               {standing->load_s, standing->movable_s, standing->ready_count});
}

static void decided(void *context, const ft_decision *decision)
{
    ft_record_decision(((ft_balancing *)context)->context, decision);
}

static void planned(void *context, const ft_plan *plan)
{
    ft_core_counters *counters = &((ft_balancing *)context)->context->counters;
    counters->plan_steps += plan->steps;
}

static void idled(void *context, double rank_seconds, double total_load_s)
{
    ft_core_counters *counters = &((ft_balancing *)context)->context->counters;
    counters->threshold_idle_s += rank_seconds;
    counters->threshold_max_load_s = FT_MAX(counters->threshold_max_load_s, total_load_s);
}

bool ft_balancing_create(ft_balancing *balancing, ft_workers *workers)
{
    static const ft_policy *const policies[] = {
        [FT_BALANCER_CENTRAL] = &ft_central_policy,
        [FT_BALANCER_DECENTRAL] = &ft_decentral_policy,
        [FT_BALANCER_NONE] = NULL,
    };
    ft_context *context = workers->context;
    ft_outbox *outbox = workers->outbox;
    ft_ready *ready = &workers->fragments->ready;
    *balancing = (ft_balancing){
        .context = context,
        .outbox = outbox,
        .workers = workers,
        .ready = ready,
        .donor = {.context = context,
                  .outbox = outbox,
                  .fragments = workers->fragments,
                  .streams = {.context = context, .outbox = outbox, .ready = ready}},
        .receiver = {.context = context, .outbox = outbox, .workers = workers, .ready = ready}};
    const ft_core_config *config = &context->config;
    const ft_policy *policy = config->rank_count > 1 ? policies[config->settings.balancer] : NULL;
    if (!policy) {
        return true;
    }
    balancing->host = (ft_policy_host){.context = balancing,
                                       .rank = config->rank,
                                       .rank_count = config->rank_count,
                                       .settings = &config->settings,
                                       .latency_s = config->latency_s,
                                       .seed = config->seed,
                                       .summarize = summarize,
                                       .tell = tell,
                                       .order = give_order,
                                       .out_of_memory = out_of_memory,
                                       .reported = reported,
                                       .decided = decided,
                                       .planned = planned,
                                       .idled = idled};
    balancing->state = policy->create(&balancing->host);
    balancing->policy = balancing->state ? policy : NULL;
    return balancing->state != NULL;
}

void ft_balancing_destroy(ft_balancing *balancing)
{
    if (balancing->policy) {
        balancing->policy->destroy(balancing->state);
    }
    ft_streams_free(&balancing->donor.streams);
    ft_array_free(&balancing->receiver.supplies);
}

static ft_standing standing_of(const ft_balancing *balancing, const ft_outlook *outlook,
                               const ft_ready_load *ready)
{
    const ft_supply *supply = ft_receiver_best_supply(&balancing->receiver);
    double promised_s = FT_MAX(0, FT_MIN(balancing->donor.streams.promised_s, ready->movable_s));
    bool is_paused = balancing->donor.pause_until_ns > balancing->context->now_ns;
    return (ft_standing){
        .load_s = outlook->left_s + ready->all_s - promised_s +
                  ft_receiver_promised_s(&balancing->receiver),
        .movable_s = is_paused ? 0 : ready->movable_s - promised_s,
        .ready_count = balancing->ready->count,
        .starving = balancing->ready->count == 0 && !balancing->workers->fragments->first_held &&
                    balancing->workers->running_count < balancing->context->config.settings.workers,
        .supplier = supply ? supply->donor : FT_NO_RANK,
        .answers = balancing->receiver.answers,
        .quiet_s = balancing->context->quiet_s -
                   ft_seconds(balancing->context->now_ns - balancing->context->wait_begin_ns),
        .ordered_ns = balancing->receiver.ordered_ns - balancing->donor.streams.ordered_ns,
    };
}

/* A rank with a long queue need not be weighed again until a small part of it has gone. */
static int64_t skip_polls(ft_balancing *balancing, double ready_s, int64_t deadline_ns)
{
    size_t margin = balancing->ready->count / SKIP_PARTS;
    double skip_s = ready_s / balancing->context->config.settings.workers * (double)margin /
                    (double)balancing->ready->count;
    balancing->skip_least_count = balancing->ready->count - margin;
    balancing->skip_most_count = balancing->ready->count + margin;
    balancing->skip_most_movable =
        balancing->ready->movable_count + balancing->ready->movable_count / SKIP_PARTS;
    balancing->skip_until_ns =
        FT_MIN(deadline_ns, balancing->context->now_ns + ft_capped_ns(skip_s) + 1000);
    return balancing->skip_until_ns;
}

int64_t ft_balancing_poll(ft_balancing *balancing)
{
    if (balancing->context->now_ns < balancing->skip_until_ns &&
        balancing->ready->count >= balancing->skip_least_count &&
        balancing->ready->count <= balancing->skip_most_count &&
        balancing->ready->movable_count <= balancing->skip_most_movable) {
        return balancing->skip_until_ns;
    }
    balancing->skip_until_ns = 0;
    ft_outlook outlook = ft_workers_outlook(balancing->workers);
    ft_receiver_review(&balancing->receiver, &outlook);
    int64_t serve_ns = ft_donor_poll(&balancing->donor, &outlook);
    ft_ready_load ready = ft_ready_weigh(balancing->ready);
    ft_standing standing = standing_of(balancing, &outlook, &ready);
    int64_t deadline_ns =
        balancing->policy->poll(balancing->state, balancing->context->now_ns, &standing);
    if (balancing->donor.streams.first_queued) {
        /* The policy may have given this very rank an order. */
        serve_ns = ft_donor_poll(&balancing->donor, &outlook);
    }
    int64_t pull_ns = ft_receiver_poll(&balancing->receiver, &outlook, ready.all_s);
    deadline_ns = FT_MIN(deadline_ns, FT_MIN(serve_ns, pull_ns));
    /* A map's batches, and fragments of guessed weight, may at any time turn out far heavier. */
    if (balancing->ready->count >= SKIP_PARTS && balancing->context->map_group == 0 &&
        !outlook.has_guess) {
        return skip_polls(balancing, ready.all_s, deadline_ns);
    }
    /* An overrun matters only to a rank that has something to give. */
    return balancing->ready->movable_count + balancing->ready->moved_count > 0
               ? FT_MIN(deadline_ns, outlook.review_ns)
               : deadline_ns;
}

void ft_balancing_receive(ft_balancing *balancing, const ft_record *record)
{
    balancing->skip_until_ns = 0;
    if (record->kind == FT_RECORD_NOTE) {
        balancing->policy->receive(balancing->state, balancing->context->now_ns, record->source,
                                   record->body);
    } else if (record->kind == FT_RECORD_ORDER) {
        ft_streams_take_order(&balancing->donor.streams, record->body);
    } else if (record->kind == FT_RECORD_PULL) {
        ft_streams_take_pull(&balancing->donor.streams, record->source, record->body);
    } else {
        ft_receiver_take_grant(&balancing->receiver, record);
    }
}

void ft_balancing_end_phase(ft_balancing *balancing)
{
    if (balancing->policy) {
        balancing->policy->end_phase(balancing->state, balancing->context->now_ns);
        ft_streams_end_phase(&balancing->donor.streams);
        ft_receiver_end_phase(&balancing->receiver);
        balancing->donor.pause_until_ns = balancing->donor.pause_ns =
            balancing->outbox->link_free_ns = 0;
        balancing->skip_until_ns = 0;
    }
}
