/*
 * Prints what the collector wrote, for tests to query with jq: a JSON array with an object for each
 * rank of a folder's last launch.
 */
#include <stdio.h>

#include "common/json/values.h"
#include "trace/folder.h"
#include "trace/reader.h"

static const char *const OPERATIONS[FT_OPERATION_KIND_COUNT] = {"send",          "send_done",
                                                                "posted",        "receive",
                                                                "probe",         "cancelled",
                                                                "collective",    "collective_done",
                                                                "neighbor_send", "neighbor_receive",
                                                                "put",           "get",
                                                                "read",          "write",
                                                                "signal",        "signalled",
                                                                "receive_freed"};
static const char *const RECORDS[FT_RECORD_KINDS] = {
    "call",         "region_begin", "region_end",    "phase_end", "runtime", "site",   "name",
    "communicator", "clock",        "detail_end",    "total",     "end",     "sample", "frame",
    "usage",        "gap",          "region_resume", "stretch",   "skipped"};
static const char *const TOTALS[FT_TOTAL_KIND_COUNT] = {"call",   "traffic", "fetched", "fragment",
                                                        "region", "kernel",  "window",  "migrated"};

static void set(json_object *object, const char *key, int64_t value)
{
    ft_json_set(object, key, ft_json_integer(value));
}

static json_object *hex_json(uint64_t value)
{
    char digits[17];
    snprintf(digits, sizeof digits, "%llx", (unsigned long long)value);
    return ft_json_text(digits);
}

static const char *call_name(ft_call call)
{
    return call < FT_CALL_COUNT ? ft_calls[call].name : "";
}

static json_object *dump_call(const ft_trace_call *call)
{
    json_object *operations = ft_json_array();
    for (size_t i = 0; i < call->operation_count; i++) {
        const ft_trace_operation *operation = &call->operations[i];
        ft_json_append(
            operations,
            FT_JSON_OBJECT({"kind", ft_json_text(OPERATIONS[operation->kind])},
                           {"comm", ft_json_integer(operation->communicator)},
                           {"peer", ft_json_integer(operation->peer)},
                           {"tag", ft_json_integer(operation->tag)},
                           {"bytes", ft_json_count(operation->bytes)},
                           {"request", ft_json_count(operation->request)},
                           {"started", ft_json_integer((int64_t)operation->started_ns)}));
    }
    json_object *polls = ft_json_object(NULL);
    for (size_t i = 0; call->earlier_polls != NULL && i < FT_POLL_CALL_COUNT; i++) {
        set(polls, ft_calls[i].name, (int64_t)call->earlier_polls[i]);
    }
    return FT_JSON_OBJECT({"call", ft_json_text(call_name(call->id))},
                          {"site", ft_json_integer(call->site)},
                          {"unfinished", ft_json_bool(call->unfinished)},
                          {"operations", operations}, {"polls", polls});
}

static json_object *dump_total(const ft_trace_total *total)
{
    return FT_JSON_OBJECT(
        {"total", ft_json_text(TOTALS[total->kind])},
        {"call", ft_json_text(call_name(total->call))},
        {"from_call", ft_json_text(call_name(total->from_call))},
        {"name", ft_json_integer(total->name)}, {"peer", ft_json_integer(total->peer)},
        {"count", ft_json_count(total->count)}, {"time", ft_json_integer((int64_t)total->time_ns)},
        {"sent", ft_json_count(total->sent_bytes)},
        {"received", ft_json_count(total->received_bytes)});
}

static json_object *dump_body(const ft_trace_record *record)
{
    const ft_trace_communicator *communicator = &record->communicator;
    switch (record->kind) {
    case FT_RECORD_CALL:
        return dump_call(&record->call);
    case FT_RECORD_REGION_BEGIN:
    case FT_RECORD_REGION_END:
    case FT_RECORD_PHASE_END:
        return FT_JSON_OBJECT({"site", ft_json_integer(record->mark.site)},
                              {"name", ft_json_integer(record->mark.name)},
                              {"item", ft_json_integer((int64_t)record->mark.item)});
    case FT_RECORD_RUNTIME:
        return FT_JSON_OBJECT({"event", ft_json_integer(record->event->kind)});
    case FT_RECORD_SITE:
        return FT_JSON_OBJECT({"id", ft_json_integer(record->site.id)},
                              {"module", ft_json_integer(record->site.module)},
                              {"offset", ft_json_count(record->site.offset)},
                              {"build_id", ft_json_integer(record->site.build_id)});
    case FT_RECORD_NAME:
        return FT_JSON_OBJECT({"id", ft_json_integer(record->name.id)},
                              {"text", ft_json_text(record->name.text)});
    case FT_RECORD_COMMUNICATOR:
        return FT_JSON_OBJECT({"id", ft_json_integer(communicator->id)},
                              {"key", hex_json(communicator->key)},
                              {"rank", ft_json_integer(communicator->rank)},
                              {"size", ft_json_integer(communicator->size)},
                              {"remote_size", ft_json_integer(communicator->remote_size)},
                              {"side", ft_json_integer(communicator->side)});
    case FT_RECORD_DETAIL_END:
        return FT_JSON_OBJECT(
            {"write_failed", ft_json_bool(record->detail_end == FT_DETAIL_WRITE_FAILED)});
    case FT_RECORD_GAP:
        return FT_JSON_OBJECT({"length", ft_json_integer(record->gap.length_ns)},
                              {"time", ft_json_integer(record->gap.useful_ns)});
    case FT_RECORD_TOTAL:
        return dump_total(&record->total);
    default:
        return ft_json_object(NULL);
    }
}

static json_object *dump_record(const ft_trace_record *record, const ft_trace_header *header)
{
    json_object *object = dump_body(record);
    ft_json_set(object, "kind", ft_json_text(RECORDS[record->kind]));
    set(object, "thread", record->thread);
    set(object, "begin", record->begin_ns);
    set(object, "end", record->end_ns);
    if (record->counters != NULL) {
        json_object *counters = ft_json_object(NULL);
        for (uint32_t i = 0; i < header->counter_count; i++) {
            set(counters, header->counters[i].name, (int64_t)record->counters[i]);
        }
        ft_json_set(object, "counters", counters);
        set(object, "counted", record->counted_ns);
    }
    return object;
}

static json_object *dump_status(ft_trace_reader *reader)
{
    ft_trace_status status;
    if (!ft_trace_read_status(reader, &status)) {
        return NULL;
    }
    return FT_JSON_OBJECT(
        {"finished", ft_json_bool(status.finished)}, {"in_call", ft_json_bool(status.in_call)},
        {"call", ft_json_text(call_name(status.call))}, {"peer", ft_json_integer(status.peer)},
        {"tag", ft_json_integer(status.tag)});
}

static json_object *dump_rank(ft_trace_reader *reader)
{
    const ft_trace_header *header = ft_trace_get_header(reader);
    json_object *records = ft_json_array();
    for (const ft_trace_record *record; (record = ft_trace_next(reader)) != NULL;) {
        ft_json_append(records, dump_record(record, header));
    }
    json_object *problems = ft_json_object(NULL);
    for (uint32_t i = 0; i < header->counter_count; i++) {
        ft_json_set(problems, header->counters[i].name, ft_json_text(header->counters[i].problem));
    }
    return FT_JSON_OBJECT(
        {"rank", ft_json_integer(header->rank)}, {"pid", ft_json_integer(header->process_id)},
        {"host", ft_json_text(header->host)}, {"cpus", ft_json_text(header->cpus)},
        {"command", ft_json_text(header->command)}, {"library", ft_json_text(header->library)},
        {"problems", problems}, {"warning", ft_json_text(ft_trace_warning(reader))},
        {"status", dump_status(reader)}, {"records", records});
}

int main(int argc, char **argv)
{
    ft_error error = {"usage: dump_trace TRACE_DIR, with a launch in it"};
    ft_trace_launches launches = {0};
    bool ok =
        argc == 2 && ft_trace_find_launches(argv[1], &launches, &error) == 0 && launches.count > 0;
    json_object *ranks = ft_json_array();
    for (size_t i = 0; ok && i < launches.items[launches.count - 1].path_count; i++) {
        ft_trace_reader *reader = NULL;
        ok = ft_trace_open(launches.items[launches.count - 1].paths[i], FT_TRACE_WHOLE, &reader,
                           &error) == 0;
        if (ok) {
            ft_json_append(ranks, dump_rank(reader));
            ft_trace_close(reader);
        }
    }
    if (ok) {
        fputs(json_object_to_json_string(ranks), stdout);
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    json_object_put(ranks);
    ft_trace_free_launches(&launches);
    return ok ? 0 : 1;
}
