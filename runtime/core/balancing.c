#include "runtime/core/balancing.h"

#include "runtime/core/choice.h"
#include "runtime/core/state.h"

enum {
    CALM_PARTS = 16
};

bool ft_orders_are_exact(const ft_core *core)
{
    const ft_settings *settings = &core->config.settings;
    return settings->balancer == FT_BALANCER_CENTRAL && settings->plan == FT_PLAN_CLASSIC;
}

void ft_record_decision(ft_core *core, const ft_decision *decision)
{
    core->counters.decisions[decision->reason]++;
    FT_OBSERVE(core, FT_EVENT_DECISION, decision,
               {decision->amount_s, decision->from_load_s, decision->to_load_s,
                decision->total_load_s, decision->from, decision->to, decision->reason,
                decision->fragment_count});
}

/* ---- What the policy may ask ---- */

static size_t summarize(void *context, ft_lot *lots)
{
    return ft_choice_summarize(context, lots);
}

static void tell(void *context, int rank, const void *note, size_t size)
{
    ft_outbox_post(context, rank, FT_RECORD_NOTE, note, size);
}

static void give_order(void *context, const ft_order *order)
{
    ft_core *core = context;
    if (order->donor == core->config.rank) {
        ft_donor_take_order(core, order);
    } else {
        ft_outbox_post(core, order->donor, FT_RECORD_ORDER, order, sizeof *order);
    }
}

static void out_of_memory(void *context)
{
    ft_fail_for_memory(context);
}

static void reported(void *context, const ft_standing *standing)
{
    ft_core *core = context;
    FT_OBSERVE(core, FT_EVENT_LOAD, load,
               {standing->load_s, standing->movable_s, standing->ready_count});
}

static void decided(void *context, const ft_decision *decision)
{
    ft_record_decision(context, decision);
}

static void planned(void *context, const ft_plan *plan)
{
    ft_core_counters *counters = &((ft_core *)context)->counters;
    counters->plan_steps += plan->steps;
    counters->largest_load_s = FT_MAX(counters->largest_load_s, plan->total_s);
}

static void idled(void *context, double rank_seconds, double total_load_s)
{
    ft_core_counters *counters = &((ft_core *)context)->counters;
    counters->threshold_idle_s += rank_seconds;
    counters->threshold_max_load_s = FT_MAX(counters->threshold_max_load_s, total_load_s);
}

bool ft_balancing_create(ft_core *core)
{
    static const ft_policy *const policies[] = {
        [FT_BALANCER_CENTRAL] = &ft_central_policy,
        [FT_BALANCER_DECENTRAL] = &ft_decentral_policy,
        [FT_BALANCER_NONE] = NULL,
    };
    const ft_core_config *config = &core->config;
    ft_balancing *balancing = &core->balancing;
    const ft_policy *policy = config->rank_count > 1 ? policies[config->settings.balancer] : NULL;
    if (!policy) {
        return true;
    }
    balancing->host = (ft_policy_host){.context = core,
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

void ft_balancing_destroy(ft_core *core)
{
    if (core->balancing.policy) {
        core->balancing.policy->destroy(core->balancing.state);
    }
    ft_donor_free(&core->donor);
    ft_array_free(&core->receiver.supplies);
}

static ft_standing standing_of(const ft_core *core, const ft_outlook *outlook,
                               const ft_ready_load *ready)
{
    const ft_supply *supply = ft_receiver_best_supply(&core->receiver);
    double promised_s = FT_MAX(0, FT_MIN(core->donor.promised_s, ready->movable_s));
    bool is_barren = core->donor.barren_until_ns > core->now_ns;
    return (ft_standing){
        .load_s =
            outlook->left_s + ready->all_s - promised_s + ft_receiver_promised_s(&core->receiver),
        .movable_s = is_barren ? 0 : ready->movable_s - promised_s,
        .ready_count = core->ready.count,
        .starving = core->ready.count == 0 && core->running_count < core->config.settings.workers,
        .supplier = supply ? supply->donor : FT_NO_RANK,
        .answers = core->receiver.answers,
        .ordered_ns = core->ordered_ns,
    };
}

/* A rank with a long queue need not think again until a small part of it has gone. */
static int64_t begin_calm(ft_core *core, double ready_s, int64_t deadline_ns)
{
    ft_balancing *balancing = &core->balancing;
    size_t margin = core->ready.count / CALM_PARTS;
    double calm_s =
        ready_s / core->config.settings.workers * (double)margin / (double)core->ready.count;
    balancing->calm_least_count = core->ready.count - margin;
    balancing->calm_most_count = core->ready.count + margin;
    balancing->calm_most_movable =
        core->ready.movable_count + core->ready.movable_count / CALM_PARTS;
    balancing->calm_until_ns = FT_MIN(deadline_ns, core->now_ns + ft_capped_ns(calm_s) + 1000);
    return balancing->calm_until_ns;
}

int64_t ft_balancing_poll(ft_core *core)
{
    const ft_balancing *balancing = &core->balancing;
    if (core->now_ns < balancing->calm_until_ns &&
        core->ready.count >= balancing->calm_least_count &&
        core->ready.count <= balancing->calm_most_count &&
        core->ready.movable_count <= balancing->calm_most_movable) {
        return balancing->calm_until_ns;
    }
    core->balancing.calm_until_ns = 0;
    ft_outlook outlook = ft_workers_outlook(core);
    int64_t serve_ns = ft_donor_poll(core, &outlook);
    ft_ready_load ready = ft_ready_weigh(core);
    ft_standing standing = standing_of(core, &outlook, &ready);
    int64_t deadline_ns =
        core->balancing.policy->poll(core->balancing.state, core->now_ns, &standing);
    if (core->donor.first_hungry) {
        /* The policy may have given this very rank an order. */
        serve_ns = ft_donor_poll(core, &outlook);
    }
    int64_t pull_ns = ft_receiver_poll(core, &outlook, ready.all_s);
    deadline_ns = FT_MIN(deadline_ns, FT_MIN(serve_ns, pull_ns));
    /* A map's batches, and fragments of guessed weight, may at any time turn out far heavier. */
    if (core->ready.count >= CALM_PARTS && core->map_group == 0 && !outlook.has_guess) {
        return begin_calm(core, ready.all_s, deadline_ns);
    }
    /* An overrun matters only to a rank that has something to give. */
    return core->ready.movable_count > 0 ? FT_MIN(deadline_ns, outlook.review_ns) : deadline_ns;
}

void ft_balancing_receive(ft_core *core, const ft_record *record)
{
    core->balancing.calm_until_ns = 0;
    if (record->kind == FT_RECORD_NOTE) {
        core->balancing.policy->receive(core->balancing.state, core->now_ns, record->source,
                                        record->body);
    } else if (record->kind == FT_RECORD_ORDER) {
        ft_donor_take_order(core, record->body);
    } else if (record->kind == FT_RECORD_PULL) {
        ft_donor_take_pull(core, record->source, record->body);
    } else {
        ft_receiver_take_grant(core, record);
    }
}

void ft_balancing_end_phase(ft_core *core)
{
    if (core->balancing.policy) {
        core->balancing.policy->end_phase(core->balancing.state, core->now_ns);
        ft_donor_end_phase(&core->donor);
        ft_receiver_end_phase(&core->receiver);
        core->ordered_ns = 0;
        core->balancing.calm_until_ns = 0;
    }
}
