#include "analyzer/report/report.h"

#include "common/json/values.h"

#include <math.h>

/* null for "". */
static json_object *optional_text(const char *text)
{
    return ft_json_text(text[0] ? text : NULL);
}

typedef json_object *(*item_drawer)(const ft_summary *summary, size_t index);

static json_object *list_json(const ft_summary *summary, size_t first, size_t end, item_drawer draw)
{
    json_object *list = ft_json_array();
    for (size_t index = first; index < end; index++) {
        ft_json_append(list, draw(summary, index));
    }
    return list;
}

static json_object *efficiency_json(ft_efficiency efficiency)
{
    return FT_JSON_OBJECT({"parallel", ft_json_number(efficiency.parallel)},
                          {"load_balance", ft_json_number(efficiency.load_balance)},
                          {"communication", ft_json_number(efficiency.communication)});
}

static json_object *waits_json(const double *waits_s)
{
    json_object *waits = ft_json_object(NULL);
    for (int kind = 0; kind < FT_WAIT_KINDS; kind++) {
        char key[32];
        snprintf(key, sizeof key, "%s_s", ft_wait_kind_names[kind]);
        ft_json_set(waits, key, ft_json_number(waits_s[kind]));
    }
    return waits;
}

static json_object *counts_json(const ft_summary *summary, const double *values)
{
    json_object *counts = ft_json_object(NULL);
    for (size_t index = 0; index < summary->counter_count; index++) {
        bool is_known = values && values[index] < 9e18;
        ft_json_set(counts, summary->counters[index].name,
                    is_known ? ft_json_integer((int64_t)values[index]) : NULL);
    }
    return counts;
}

static json_object *weight_error_json(const ft_summary *summary, const ft_estimator_scores *scores)
{
    if (!summary->has_weight_errors) {
        return NULL;
    }
    return FT_JSON_OBJECT(
        {"mean", ft_json_number(scores->by_estimator[FT_ESTIMATOR_MEAN].error)},
        {"hint", ft_json_number(scores->by_estimator[FT_ESTIMATOR_HINT].error)},
        {"previous", ft_json_number(scores->by_estimator[FT_ESTIMATOR_PREVIOUS].error)},
        {"chosen", ft_json_number(scores->chosen.error)},
        {"hindsight", ft_json_number(scores->hindsight.error)});
}

static json_object *cause_json(const ft_summary *summary, size_t index)
{
    const ft_summary_cause *cause = &summary->causes[index];
    return FT_JSON_OBJECT(
        {"rank", ft_json_count(cause->rank)}, {"group", ft_json_text(cause->group_name)},
        {"location", optional_text(cause->group ? cause->group->location : "")},
        {"wait_s", ft_json_number(cause->wait_s)}, {"waiting", waits_json(cause->wait_by_kind_s)});
}

static json_object *function_json(const ft_summary *summary, size_t index)
{
    const ft_summary_function *function = &summary->functions[index];
    json_object *shares = ft_json_array();
    for (const ft_function_share *share = function->shares;
         share < function->shares + function->share_count; share++) {
        ft_json_append(shares, FT_JSON_OBJECT({"rank", ft_json_count(share->rank)},
                                              {"self_s", ft_json_number(share->self_s)},
                                              {"total_s", ft_json_number(share->total_s)}));
    }
    return FT_JSON_OBJECT(
        {"name", ft_json_text(function->name)}, {"location", optional_text(function->location)},
        {"self_s", ft_json_number(function->self_s)},
        {"total_s", ft_json_number(function->total_s)},
        {"critical_s", ft_json_number(function->critical_s)}, {"per_rank", shares});
}

static json_object *culprit_json(const ft_summary *summary, size_t index)
{
    const ft_summary_culprit *culprit = &summary->culprits[index];
    uint32_t functions[FT_MOST_STACK_DEPTH];
    const size_t depth = ft_stack_path(&summary->stacks, culprit->frame, functions);
    json_object *path = ft_json_array();
    for (size_t level = 0; level < depth; level++) {
        ft_json_append(path, ft_json_text(summary->stacks.functions[functions[level]].name));
    }
    return FT_JSON_OBJECT(
        {"rank", ft_json_count(culprit->rank)},
        {"function", ft_json_text(summary->stacks.functions[culprit->function].name)},
        {"path", path}, {"wait_s", ft_json_number(culprit->wait_s)});
}

static json_object *role_json(const ft_summary *summary, size_t index)
{
    const ft_summary_role *role = &summary->roles[index];
    return FT_JSON_OBJECT({"function", optional_text(role->name)},
                          {"ranks", ft_json_count(role->ranks)},
                          {"mean_useful_s", ft_json_number(role->mean_s)},
                          {"load_balance", ft_json_number(role->mean_s / role->max_s)});
}

static json_object *fix_json(const ft_summary *summary, size_t index)
{
    const ft_summary_fix *fix = &summary->fixes[index];
    return FT_JSON_OBJECT({"kind", ft_json_text(ft_fix_kind_names[fix->kind])},
                          {"function", optional_text(fix->function)},
                          {"gain_s", ft_json_number(fix->gain_s)});
}

static json_object *traffic_json(const ft_summary *summary, size_t index)
{
    const ft_summary_traffic *traffic = &summary->traffic[index];
    return FT_JSON_OBJECT(
        {"from", ft_json_count(traffic->from)}, {"to", ft_json_count(traffic->to)},
        {"messages", ft_json_count(traffic->messages)}, {"bytes", ft_json_count(traffic->bytes)});
}

static json_object *shares_json(const ft_summary *summary, const ft_summary_group *group)
{
    json_object *shares = ft_json_array();
    for (size_t index = 0; index < group->share_count; index++) {
        const ft_summary_share *share = &group->shares[index];
        json_object *object = FT_JSON_OBJECT({"rank", ft_json_count(share->rank)},
                                             {"count", ft_json_count(share->count)},
                                             {"total_s", ft_json_number(share->total_s)});
        if (summary->counter_count > 0) {
            ft_json_set(object, "counters", counts_json(summary, share->counters));
            ft_json_set(object, "ipc", ft_json_number(share->ipc));
        }
        ft_json_append(shares, object);
    }
    return shares;
}

static json_object *group_json(const ft_summary *summary, size_t index)
{
    const ft_summary_group *group = &summary->groups[index];
    return FT_JSON_OBJECT(
        {"name", ft_json_text(group->name)}, {"location", optional_text(group->location)},
        {"kind", ft_json_text(ft_group_kind_names[group->kind])},
        {"count", ft_json_count(group->count)}, {"mean_s", ft_json_number(group->mean_s)},
        {"total_s", ft_json_number(group->total_s)}, {"self_s", ft_json_number(group->self_s)},
        {"deviation_s", ft_json_number(group->deviation_s)},
        {"shortest_s", ft_json_number(group->shortest_s)},
        {"longest_s", ft_json_number(group->longest_s)},
        {"imbalance", ft_json_number(group->imbalance)},
        {"caused_wait_s", ft_json_number(group->caused_wait_s)},
        {"counters", counts_json(summary, group->counters)}, {"ipc", ft_json_number(group->ipc)},
        {"weight_error", weight_error_json(summary, &group->weight_error)},
        {"per_rank", shares_json(summary, group)});
}

static json_object *span_json(const ft_summary_span *span)
{
    return FT_JSON_OBJECT(
        {"id", ft_json_integer((int64_t)span->id)}, {"count", ft_json_count(span->count)},
        {"start_s", ft_json_number(span->start_s)}, {"end_s", ft_json_number(span->end_s)},
        {"work_s", ft_json_number(span->work_s)}, {"imbalance", ft_json_number(span->imbalance)},
        {"heaviest_rank", ft_json_count(span->heaviest_rank)});
}

static json_object *phase_json(const ft_summary *summary, size_t index)
{
    return span_json(&summary->phases[index]);
}

static json_object *step_json(const ft_summary *summary, size_t index)
{
    json_object *step = span_json(&summary->steps[index]);
    ft_json_set(step, "efficiency", efficiency_json(summary->steps[index].efficiency));
    return step;
}

static json_object *calls_json(const ft_summary_rank *rank)
{
    json_object *calls = ft_json_object(NULL);
    for (size_t index = 0; index < rank->call_count; index++) {
        const ft_summary_call *call = &rank->calls[index];
        ft_json_set(calls, call->name,
                    FT_JSON_OBJECT({"count", ft_json_count(call->count)},
                                   {"sent_bytes", ft_json_count(call->sent_bytes)},
                                   {"time_s", ft_json_number(call->time_s)}));
    }
    return calls;
}

static json_object *rank_json(const ft_summary *summary, size_t index)
{
    const ft_summary_rank *rank = &summary->ranks[index];
    double if_traced = rank->threads > 0 ? 0 : NAN;
    return FT_JSON_OBJECT(
        {"rank", ft_json_count(index)}, {"host", ft_json_text(rank->host)},
        {"binding", optional_text(rank->binding)}, {"threads", ft_json_count(rank->width)},
        {"useful_s", ft_json_number(rank->useful_s + if_traced)},
        {"cpu_s", ft_json_number(rank->cpu_s)}, {"blocked_s", ft_json_number(rank->blocked_s)},
        {"descheduled_s", ft_json_number(rank->descheduled_s)},
        {"file_s", ft_json_number(rank->file_s)}, {"role", ft_json_count(rank->role)},
        {"waiting_s", ft_json_number(rank->waiting_s + if_traced)},
        {"transfer_s", ft_json_number(rank->transfer_s + if_traced)},
        {"overhead_s", ft_json_number(rank->overhead_s + if_traced)},
        {"waiting", waits_json(rank->waiting_by_kind_s)},
        {"caused_wait_s", ft_json_number(rank->caused_wait_s)},
        {"finished", ft_json_bool(rank->finished)},
        {"last_seen_s", ft_json_number(rank->last_seen_s + if_traced)},
        {"last_call", optional_text(rank->last_call)},
        {"in_last_call", ft_json_bool(rank->in_call)},
        {"last_function", optional_text(rank->last_function)},
        {"last_location", optional_text(rank->last_location)},
        {"last_peer", rank->last_peer == FT_NONE ? NULL : ft_json_count(rank->last_peer)},
        {"calls", calls_json(rank)});
}

static json_object *host_json(const ft_summary *summary, size_t index)
{
    const ft_summary_host *host = &summary->hosts[index];
    return FT_JSON_OBJECT({"name", ft_json_text(host->name)}, {"ranks", ft_json_count(host->ranks)},
                          {"mean_useful_s", ft_json_number(host->mean_useful_s)});
}

static json_object *counter_json(const ft_summary *summary, size_t index)
{
    const ft_summary_counter *counter = &summary->counters[index];
    return FT_JSON_OBJECT({"name", ft_json_text(counter->name)},
                          {"unavailable", optional_text(counter->unavailable)});
}

static json_object *decision_json(const ft_summary *summary, size_t index)
{
    const ft_summary_decision *decision = &summary->decisions[index];
    return FT_JSON_OBJECT({"reason", ft_json_text(decision->reason)},
                          {"moved", ft_json_bool(decision->moved)},
                          {"count", ft_json_count(decision->count)});
}

static json_object *note_json(const ft_summary *summary, size_t index)
{
    return ft_json_text(summary->notes[index]);
}

static json_object *finding_json(const ft_summary *summary, size_t index)
{
    return ft_json_text(summary->verdict.findings[index]);
}

static json_object *settings_json(const ft_summary *summary)
{
    ft_settings settings = ft_settings_default();
    settings.learned = summary->learned;
    for (size_t index = 0; index < summary->setting_count; index++) {
        /* One that a later version recorded is passed over. */
        (void)ft_settings_set(&settings, summary->settings[index].key,
                              summary->settings[index].value, NULL);
    }
    return summary->setting_count > 0 ? ft_json_settings(&settings) : NULL;
}

json_object *ft_report_json(const ft_summary *summary)
{
    const ft_verdict *verdict = &summary->verdict;
    size_t holding = 0;
    while (holding < summary->group_count && summary->groups[holding].holds_fragments) {
        holding++;
    }
    json_object *efficiency = efficiency_json(summary->efficiency);
    ft_json_set(efficiency, "serialization", ft_json_number(summary->serialization_efficiency));
    ft_json_set(efficiency, "transfer", ft_json_number(summary->transfer_efficiency));
    ft_json_set(efficiency, "threads", ft_json_number(summary->thread_efficiency));
    const ft_json_member members[] = {
        {"verdict", ft_json_text(verdict->headline)},
        {"findings", list_json(summary, 0, verdict->finding_count, finding_json)},
        {"next_command", ft_json_text(verdict->next_command)},
        {"notes", list_json(summary, 0, summary->note_count, note_json)},
        {"kind", ft_json_text(ft_program_kind_names[summary->kind])},
        {"source", ft_json_text(summary->source)},
        {"ranks", ft_json_count(summary->rank_count)},
        {"complete", ft_json_bool(summary->complete)},
        {"from_s", ft_json_number(summary->window.from_s)},
        {"to_s", ft_json_number(summary->window.to_s)},
        {"coverage", ft_json_number(summary->coverage)},
        {"summarized_from_s", ft_json_number(summary->summarized_from_s)},
        {"detailed_load_balance", ft_json_number(summary->detailed_load_balance)},
        {"elapsed_s", ft_json_number(summary->elapsed_s)},
        {"fragments", ft_json_count(summary->fragments)},
        {"work_s", ft_json_number(summary->work_s)},
        {"critical_path_s", ft_json_number(summary->critical_path_s)},
        {"migrations", ft_json_count(summary->migrations)},
        {"recoverable_s", ft_json_number(summary->recoverable_s)},
        {"recoverable_error_s", ft_json_number(summary->recoverable_error_s)},
        {"heaviest_rank", ft_json_count(summary->heaviest_rank)},
        {"efficiency", efficiency},
        {"pattern",
         summary->missing_ranks > 0 ? NULL : ft_json_text(ft_pattern_names[summary->pattern])},
        {"slow_host", optional_text(summary->slow_host)},
        {"weight_error", weight_error_json(summary, &summary->weight_error)},
        {"settings", settings_json(summary)},
        {"decisions", list_json(summary, 0, summary->decision_count, decision_json)},
        {"counters", list_json(summary, 0, summary->counter_count, counter_json)},
        {"causes", list_json(summary, 0, summary->cause_count, cause_json)},
        {"culprits", list_json(summary, 0, summary->culprit_count, culprit_json)},
        {"fixes", list_json(summary, 0, summary->fix_count, fix_json)},
        {"functions", list_json(summary, 0, summary->function_count, function_json)},
        {"roles", list_json(summary, 0, summary->role_count, role_json)},
        {"groups", list_json(summary, 0, holding, group_json)},
        {"other_code", list_json(summary, holding, summary->group_count, group_json)},
        {"hosts", list_json(summary, 0, summary->host_count, host_json)},
        {"per_rank", list_json(summary, 0, summary->rank_count, rank_json)},
        {"traffic", list_json(summary, 0, summary->traffic_count, traffic_json)},
        {"phases", list_json(summary, 0, summary->phase_count, phase_json)},
        {"steps", list_json(summary, 0, summary->step_count, step_json)},
        {0},
    };
    return ft_json_object(members);
}
