#include "runtime/core/adaptation.h"

#include <math.h>
#include <string.h>

#include "common/array.h"

/* A threshold is recorded again once it has changed by this share. */
static const double recorded_change = 0.25;

static bool is_central(const ft_core_config *config)
{
    return config->settings.balancer == FT_BALANCER_CENTRAL && config->rank_count > 1;
}

bool ft_adaptation_create(ft_adaptation *adaptation, ft_context *context)
{
    ft_core_config *config = &context->config;
    *adaptation = (ft_adaptation){.context = context};
    config->settings.learned = ft_settings_default().learned;
    context->counters.parameters = ft_settings_in_force(&config->settings);
    if (config->rank != FT_COORDINATOR || !is_central(config) ||
        config->settings.threshold_s != FT_AUTO) {
        return true;
    }
    adaptation->history = calloc(1, sizeof *adaptation->history);
    return adaptation->history != NULL;
}

void ft_adaptation_destroy(ft_adaptation *adaptation)
{
    free(adaptation->history);
}

/* The kind's place, or else the last one. */
static size_t find_kind(const ft_adaptation *adaptation)
{
    size_t index = 0;
    while (index + 1 < FT_PHASE_KINDS &&
           adaptation->kinds[index].kind != adaptation->context->usage.kind) {
        index++;
    }
    return index;
}

/* The threshold is the total load that would keep all workers busy for the quiet time. */
static void record(ft_adaptation *adaptation, const ft_payoff *payoff)
{
    ft_context *context = adaptation->context;
    ft_parameters *parameters = &context->counters.parameters;
    double threshold_s =
        payoff->quiet_s * context->config.rank_count * context->config.settings.workers;
    if (!adaptation->has_recorded ||
        fabs(threshold_s - parameters->threshold_s) > recorded_change * parameters->threshold_s) {
        adaptation->has_recorded = true;
        parameters->threshold_s = threshold_s;
        FT_OBSERVE(context, FT_EVENT_PARAMETERS, parameters,
                   {threshold_s, parameters->ratio, payoff->cost_s, payoff->win_s});
    }
}

void ft_adaptation_begin_wait(ft_adaptation *adaptation)
{
    size_t index = find_kind(adaptation);
    bool is_known = adaptation->kinds[index].kind == adaptation->context->usage.kind;
    ft_payoff payoff = is_known ? adaptation->kinds[index].payoff : (ft_payoff){0};
    adaptation->context->quiet_s = payoff.quiet_s;
    if (adaptation->history) {
        record(adaptation, &payoff);
    }
}

ft_payoff ft_adaptation_learn(ft_adaptation *adaptation, ft_usage *ranks)
{
    ft_context *context = adaptation->context;
    ft_phase_figures phase =
        ft_usage_combine(ranks, context->config.rank_count, context->config.settings.workers,
                         ft_seconds(context->now_ns - context->phase_begin_ns));
    context->counters.waited_s += phase.waited_s;
    context->counters.idle_s += phase.idle_s;
    return adaptation->history ? ft_payoff_learn(adaptation->history, &phase) : (ft_payoff){0};
}

void ft_adaptation_keep(ft_adaptation *adaptation, const ft_payoff *payoff)
{
    memmove(adaptation->kinds + 1, adaptation->kinds,
            find_kind(adaptation) * sizeof *adaptation->kinds);
    adaptation->kinds[0].kind = adaptation->context->usage.kind;
    adaptation->kinds[0].payoff = *payoff;
}
