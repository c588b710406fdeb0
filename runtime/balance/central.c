/* The central policy: every rank reports its load to the coordinator on rank 0, when and only when
 * the coordinator's forecast of it has gone wrong. */

#include <string.h>

#include "runtime/balance/coordinator.h"

enum {
    /* The least time between a rank's reports doubles with each, from the first to the longest. */
    FIRST_PAUSE_NS = 25000,
    PAUSE_DOUBLINGS = 6,
    /* It also grows with the ranks, so that their reports cannot swamp the coordinator. */
    PAUSE_PER_RANK_NS = 8000,
};

/* The shares by which a forecast may be off. */
static const double load_tolerance = 0.2;
static const double movable_tolerance = 0.5;

/* The coordinator may overestimate the movable load by this much: it costs one empty order. */
static const double movable_slack_s = 1e-3;

typedef struct {
    const ft_policy_host *host;
    ft_coordinator *coordinator; /* on rank 0 */
    struct {
        ft_load_forecast forecast;
        int64_t ordered_ns; /* as far as the forecast counts them */
        int64_t earliest_ns;
        uint32_t serial;
    } phase;
} central;

static void *create(const ft_policy_host *host)
{
    central *policy = calloc(1, sizeof *policy);
    if (!policy) {
        return NULL;
    }
    policy->host = host;
    if (host->rank == 0) {
        policy->coordinator = ft_coordinator_create(host);
        if (!policy->coordinator) {
            free(policy);
            return NULL;
        }
    }
    return policy;
}

static void destroy(void *state)
{
    central *policy = state;
    ft_coordinator_destroy(policy->coordinator);
    free(policy);
}

static bool exceeds(double larger_s, double smaller_s, double share, double negligible_s)
{
    return larger_s - smaller_s > FT_MAX(negligible_s, share * larger_s);
}

static bool forecast_is_wrong(central *policy, int64_t now_ns, const ft_standing *standing)
{
    double negligible_s = ft_negligible_load_s(policy->host->latency_s);
    if (standing->load_s < standing->quiet_s * policy->host->settings->workers) {
        /* An idle rank's report travels with its status, and lets it help if another is late. */
        return policy->phase.serial == 0 && standing->load_s == 0;
    }
    if (policy->phase.serial == 0) {
        /* A rank with a tiny load makes its first report when it has run out of work. */
        return standing->starving || standing->load_s > negligible_s;
    }
    ft_load_forecast *forecast = &policy->phase.forecast;
    ft_forecast_advance(forecast, now_ns, policy->host->settings->workers);
    ft_forecast_order(forecast, standing->ordered_ns - policy->phase.ordered_ns);
    policy->phase.ordered_ns = standing->ordered_ns;
    return exceeds(standing->load_s, forecast->load_s, load_tolerance, negligible_s) ||
           exceeds(forecast->load_s, standing->load_s, load_tolerance, negligible_s) ||
           exceeds(standing->movable_s, forecast->movable_s, movable_tolerance, negligible_s) ||
           exceeds(forecast->movable_s, standing->movable_s, movable_tolerance,
                   negligible_s + movable_slack_s);
}

static void report(central *policy, int64_t now_ns, const ft_standing *standing)
{
    const ft_policy_host *host = policy->host;
    int64_t pause_ns = (int64_t)FIRST_PAUSE_NS << FT_MIN(policy->phase.serial, PAUSE_DOUBLINGS);
    policy->phase.earliest_ns =
        now_ns + FT_MAX(pause_ns, (int64_t)PAUSE_PER_RANK_NS * host->rank_count);
    policy->phase.forecast = (ft_load_forecast){now_ns, standing->load_s, standing->movable_s};
    policy->phase.ordered_ns = standing->ordered_ns;
    ft_load_report note = {.serial = ++policy->phase.serial,
                           .ordered_ns = standing->ordered_ns,
                           .load_s = standing->load_s,
                           .movable_s = standing->movable_s};
    if (standing->movable_s > 0) {
        note.lot_count = (uint32_t)host->summarize(host->context, note.lots);
    }
    host->reported(host->context, standing);
    if (policy->coordinator) {
        ft_coordinator_take(policy->coordinator, now_ns, 0, &note);
    } else {
        host->tell(host->context, 0, &note,
                   offsetof(ft_load_report, lots) + note.lot_count * sizeof(ft_lot));
    }
}

static int64_t poll_policy(void *state, int64_t now_ns, const ft_standing *standing)
{
    central *policy = state;
    int64_t deadline_ns = FT_NEVER;
    if (forecast_is_wrong(policy, now_ns, standing)) {
        /* An empty rank reports at once. That adds at most one report to each of the others. */
        if (policy->phase.serial == 0 || standing->load_s == 0 ||
            now_ns >= policy->phase.earliest_ns) {
            report(policy, now_ns, standing);
        } else {
            deadline_ns = policy->phase.earliest_ns;
        }
    }
    if (policy->coordinator) {
        int64_t round_ns = ft_coordinator_poll(policy->coordinator, now_ns);
        deadline_ns = FT_MIN(deadline_ns, round_ns);
    }
    return deadline_ns;
}

static void receive(void *state, int64_t now_ns, int source, const void *note)
{
    central *policy = state;
    ft_coordinator_take(policy->coordinator, now_ns, source, note);
}

static void end_phase(void *state, int64_t now_ns)
{
    central *policy = state;
    memset(&policy->phase, 0, sizeof policy->phase);
    if (policy->coordinator) {
        ft_coordinator_end_phase(policy->coordinator, now_ns);
    }
}

const ft_policy ft_central_policy = {create, destroy, poll_policy, receive, end_phase};
