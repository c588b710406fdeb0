#include "runtime/core/context.h"

#include <stdio.h>

void ft_fail_with(ft_context *context, const ft_fault *fault)
{
    if (!ft_has_failed(context)) {
        context->fault = *fault;
    }
}

void ft_fail_saying(ft_context *context, ft_failure_kind kind, const char *text)
{
    ft_fault fault = {.kind = kind, .rank = context->config.rank};
    snprintf(fault.text, sizeof fault.text, "%s", text ? text : "");
    ft_fail_with(context, &fault);
}

void ft_fail_for_memory(ft_context *context)
{
    ft_fail_with(context, &(ft_fault){.kind = FT_FAILURE_MEMORY, .rank = context->config.rank});
}

void ft_observe(const ft_context *context, ft_event_kind kind, ft_event *event)
{
    event->kind = kind;
    event->phase = context->phase;
    event->time_ns = context->now_ns;
    context->driver.observe(context->driver.context, event);
}

void ft_observe_use(const ft_context *context, ft_event_kind kind, uint64_t fragment,
                    const ft_key *key)
{
    FT_OBSERVE(context, kind, use,
               {fragment, ft_key_digest(key), key->has_home ? key->home : 0, key->has_home != 0,
                key->name});
}

void ft_record_decision(ft_context *context, const ft_decision *decision)
{
    context->counters.decisions[decision->reason]++;
    FT_OBSERVE(context, FT_EVENT_DECISION, decision,
               {decision->amount_s, decision->from_load_s, decision->to_load_s,
                decision->total_load_s, decision->from, decision->to, decision->reason,
                decision->fragment_count});
}
