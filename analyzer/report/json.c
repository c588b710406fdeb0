#include "analyzer/report/report.h"

#include "common/json/values.h"

#include <math.h>

static json_t *count_json(uint64_t count)
{
    return json_integer((json_int_t)FT_MIN(count, (uint64_t)INT64_MAX));
}

/* null for "". */
static json_t *optional_text(const char *text)
{
    return ft_json_text(text[0] ? text : NULL);
}

/* A key from a profile need not be UTF-8. */
static void set_named(json_t **object, const char *name, json_t *value)
{
    json_t *key = ft_json_text(name);
    if (!key) {
        json_decref(value);
    }
    ft_json_set(object, key ? json_string_value(key) : "", key ? value : NULL);
    json_decref(key);
}

typedef json_t *(*item_drawer)(const ft_summary *summary, size_t index);

static json_t *list_json(const ft_summary *summary, size_t first, size_t end, item_drawer draw)
{
    json_t *list = json_array();
    for (size_t index = first; index < end && list; index++) {
        ft_json_append(&list, draw(summary, index));
    }
    return list;
}

static json_t *efficiency_json(ft_efficiency efficiency)
{
    return json_pack("{so so so}", "parallel", ft_json_number(efficiency.parallel), "load_balance",
                     ft_json_number(efficiency.load_balance), "communication",
                     ft_json_number(efficiency.communication));
}

static json_t *waits_json(const double *waits_s)
{
    json_t *waits = json_object();
    for (int kind = 0; kind < FT_WAIT_KINDS; kind++) {
        char key[32];
        snprintf(key, sizeof key, "%s_s", ft_wait_kind_names[kind]);
        ft_json_set(&waits, key, ft_json_number(waits_s[kind]));
    }
    return waits;
}

static json_t *counts_json(const ft_summary *summary, const double *values)
{
    json_t *counts = json_object();
    for (size_t index = 0; index < summary->counter_count; index++) {
        bool is_known = values && values[index] < 9e18;
        set_named(&counts, summary->counters[index].name,
                  is_known ? json_integer((json_int_t)values[index]) : json_null());
    }
    return counts;
}

static json_t *weight_error_json(const ft_summary *summary, const ft_estimator_scores *scores)
{
    if (!summary->has_weight_errors) {
        return json_null();
    }
    return json_pack(
        "{so so so so so}", "mean", ft_json_number(scores->by_estimator[FT_ESTIMATOR_MEAN].error),
        "hint", ft_json_number(scores->by_estimator[FT_ESTIMATOR_HINT].error), "previous",
        ft_json_number(scores->by_estimator[FT_ESTIMATOR_PREVIOUS].error), "chosen",
        ft_json_number(scores->chosen.error), "hindsight", ft_json_number(scores->hindsight.error));
}

static json_t *cause_json(const ft_summary *summary, size_t index)
{
    const ft_summary_cause *cause = &summary->causes[index];
    return json_pack("{so so so so so}", "rank", count_json(cause->rank), "group",
                     ft_json_text(cause->group_name), "location",
                     optional_text(cause->group ? cause->group->location : ""), "wait_s",
                     ft_json_number(cause->wait_s), "waiting", waits_json(cause->wait_by_kind_s));
}

static json_t *traffic_json(const ft_summary *summary, size_t index)
{
    const ft_summary_traffic *traffic = &summary->traffic[index];
    return json_pack("{so so so so}", "from", count_json(traffic->from), "to",
                     count_json(traffic->to), "messages", count_json(traffic->messages), "bytes",
                     count_json(traffic->bytes));
}

static json_t *shares_json(const ft_summary *summary, const ft_summary_group *group)
{
    json_t *shares = json_array();
    for (size_t index = 0; index < group->share_count && shares; index++) {
        const ft_summary_share *share = &group->shares[index];
        json_t *object =
            json_pack("{so so so}", "rank", count_json(share->rank), "count",
                      count_json(share->count), "total_s", ft_json_number(share->total_s));
        if (summary->counter_count > 0) {
            ft_json_set(&object, "counters", counts_json(summary, share->counters));
            ft_json_set(&object, "ipc", ft_json_number(share->ipc));
        }
        ft_json_append(&shares, object);
    }
    return shares;
}

static json_t *group_json(const ft_summary *summary, size_t index)
{
    const ft_summary_group *group = &summary->groups[index];
    return json_pack(
        "{so so ss so so so so so so so so so so so so so}", "name", ft_json_text(group->name),
        "location", optional_text(group->location), "kind", ft_group_kind_names[group->kind],
        "count", count_json(group->count), "mean_s", ft_json_number(group->mean_s), "total_s",
        ft_json_number(group->total_s), "self_s", ft_json_number(group->self_s), "deviation_s",
        ft_json_number(group->deviation_s), "shortest_s", ft_json_number(group->shortest_s),
        "longest_s", ft_json_number(group->longest_s), "imbalance",
        ft_json_number(group->imbalance), "caused_wait_s", ft_json_number(group->caused_wait_s),
        "counters", counts_json(summary, group->counters), "ipc", ft_json_number(group->ipc),
        "weight_error", weight_error_json(summary, &group->weight_error), "per_rank",
        shares_json(summary, group));
}

static json_t *span_json(const ft_summary_span *span)
{
    return json_pack("{sI so so so so so so}", "id", (json_int_t)span->id, "count",
                     count_json(span->count), "start_s", ft_json_number(span->start_s), "end_s",
                     ft_json_number(span->end_s), "work_s", ft_json_number(span->work_s),
                     "imbalance", ft_json_number(span->imbalance), "heaviest_rank",
                     count_json(span->heaviest_rank));
}

static json_t *phase_json(const ft_summary *summary, size_t index)
{
    return span_json(&summary->phases[index]);
}

static json_t *step_json(const ft_summary *summary, size_t index)
{
    json_t *step = span_json(&summary->steps[index]);
    ft_json_set(&step, "efficiency", efficiency_json(summary->steps[index].efficiency));
    return step;
}

static json_t *calls_json(const ft_summary_rank *rank)
{
    json_t *calls = json_object();
    for (size_t index = 0; index < rank->call_count && calls; index++) {
        const ft_summary_call *call = &rank->calls[index];
        set_named(&calls, call->name,
                  json_pack("{so so so}", "count", count_json(call->count), "sent_bytes",
                            count_json(call->sent_bytes), "time_s", ft_json_number(call->time_s)));
    }
    return calls;
}

static json_t *rank_json(const ft_summary *summary, size_t index)
{
    const ft_summary_rank *rank = &summary->ranks[index];
    double if_traced = rank->threads > 0 ? 0 : NAN;
    return json_pack(
        "{so so so so so so so so so so sb so so sb so so so so}", "rank", count_json(index),
        "host", ft_json_text(rank->host), "binding", optional_text(rank->binding), "threads",
        count_json(rank->width), "useful_s", ft_json_number(rank->useful_s + if_traced),
        "waiting_s", ft_json_number(rank->waiting_s + if_traced), "transfer_s",
        ft_json_number(rank->transfer_s + if_traced), "overhead_s",
        ft_json_number(rank->overhead_s + if_traced), "waiting",
        waits_json(rank->waiting_by_kind_s), "caused_wait_s", ft_json_number(rank->caused_wait_s),
        "finished", rank->finished, "last_seen_s", ft_json_number(rank->last_seen_s + if_traced),
        "last_call", optional_text(rank->last_call), "in_last_call", rank->in_call, "last_function",
        optional_text(rank->last_function), "last_location", optional_text(rank->last_location),
        "last_peer", rank->last_peer == FT_NONE ? json_null() : count_json(rank->last_peer),
        "calls", calls_json(rank));
}

static json_t *host_json(const ft_summary *summary, size_t index)
{
    const ft_summary_host *host = &summary->hosts[index];
    return json_pack("{so so so}", "name", ft_json_text(host->name), "ranks",
                     count_json(host->ranks), "mean_useful_s", ft_json_number(host->mean_useful_s));
}

static json_t *counter_json(const ft_summary *summary, size_t index)
{
    const ft_summary_counter *counter = &summary->counters[index];
    return json_pack("{so so}", "name", ft_json_text(counter->name), "unavailable",
                     optional_text(counter->unavailable));
}

static json_t *decision_json(const ft_summary *summary, size_t index)
{
    const ft_summary_decision *decision = &summary->decisions[index];
    return json_pack("{so sb so}", "reason", ft_json_text(decision->reason), "moved",
                     decision->moved, "count", count_json(decision->count));
}

static json_t *note_json(const ft_summary *summary, size_t index)
{
    return ft_json_text(summary->notes[index]);
}

static json_t *finding_json(const ft_summary *summary, size_t index)
{
    return ft_json_text(summary->verdict.findings[index]);
}

static json_t *settings_json(const ft_summary *summary)
{
    ft_settings settings = ft_settings_default();
    for (size_t index = 0; index < summary->setting_count; index++) {
        /* One that a later version recorded is passed over. */
        (void)ft_settings_set(&settings, summary->settings[index].key,
                              summary->settings[index].value, NULL);
    }
    return summary->setting_count > 0 ? ft_json_settings(&settings) : json_null();
}

json_t *ft_report_json(const ft_summary *summary)
{
    const ft_verdict *verdict = &summary->verdict;
    size_t holding = 0;
    while (holding < summary->group_count && summary->groups[holding].holds_fragments) {
        holding++;
    }
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"verdict", ft_json_text(verdict->headline)},
        {"findings", list_json(summary, 0, verdict->finding_count, finding_json)},
        {"next_command", ft_json_text(verdict->next_command)},
        {"notes", list_json(summary, 0, summary->note_count, note_json)},
        {"kind", json_string(ft_program_kind_names[summary->kind])},
        {"source", ft_json_text(summary->source)},
        {"ranks", count_json(summary->rank_count)},
        {"complete", json_boolean(summary->complete)},
        {"from_s", ft_json_number(summary->window.from_s)},
        {"to_s", ft_json_number(summary->window.to_s)},
        {"summarized_from_s", ft_json_number(summary->summarized_from_s)},
        {"detailed_load_balance", ft_json_number(summary->detailed_load_balance)},
        {"elapsed_s", ft_json_number(summary->elapsed_s)},
        {"fragments", count_json(summary->fragments)},
        {"work_s", ft_json_number(summary->work_s)},
        {"critical_path_s", ft_json_number(summary->critical_path_s)},
        {"migrations", count_json(summary->migrations)},
        {"recoverable_s", ft_json_number(summary->recoverable_s)},
        {"heaviest_rank", count_json(summary->heaviest_rank)},
        {"efficiency", efficiency_json(summary->efficiency)},
        {"pattern", json_string(ft_pattern_names[summary->pattern])},
        {"slow_host", optional_text(summary->slow_host)},
        {"weight_error", weight_error_json(summary, &summary->weight_error)},
        {"settings", settings_json(summary)},
        {"decisions", list_json(summary, 0, summary->decision_count, decision_json)},
        {"counters", list_json(summary, 0, summary->counter_count, counter_json)},
        {"causes", list_json(summary, 0, summary->cause_count, cause_json)},
        {"groups", list_json(summary, 0, holding, group_json)},
        {"other_code", list_json(summary, holding, summary->group_count, group_json)},
        {"hosts", list_json(summary, 0, summary->host_count, host_json)},
        {"per_rank", list_json(summary, 0, summary->rank_count, rank_json)},
        {"traffic", list_json(summary, 0, summary->traffic_count, traffic_json)},
        {"phases", list_json(summary, 0, summary->phase_count, phase_json)},
        {"steps", list_json(summary, 0, summary->step_count, step_json)},
    };
    json_t *report = json_object();
    for (size_t index = 0; index < FT_COUNT_OF(members); index++) {
        ft_json_set(&report, members[index].key, members[index].value);
    }
    return report;
}
