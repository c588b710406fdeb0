/*
 * Prints what the collector wrote, for tests to query with jq: a JSON array with an object for each
 * rank of a folder's last launch.
 */
#include <jansson.h>
#include <stdio.h>

#include "trace/folder.h"
#include "trace/reader.h"

static const char *const OPERATIONS[FT_OPERATION_KIND_COUNT] = {
    "send",       "send_done",       "posted",        "receive",          "probe", "cancelled",
    "collective", "collective_done", "neighbor_send", "neighbor_receive", "put",   "get",
    "read",       "write",           "signal",        "signalled"};
static const char *const RECORDS[] = {"call",    "region_begin", "region_end", "phase_end",
                                      "runtime", "site",         "name",       "communicator",
                                      "clock",   "detail_end",   "total",      "end"};
static const char *const TOTALS[FT_TOTAL_KIND_COUNT] = {"call",   "traffic", "fetched", "fragment",
                                                        "region", "kernel",  "window",  "migrated"};

static void set(json_t *object, const char *key, int64_t value)
{
    json_object_set_new(object, key, json_integer(value));
}

static const char *call_name(ft_call call)
{
    return call < FT_CALL_COUNT ? ft_calls[call].name : "";
}

static json_t *dump_call(const ft_trace_call *call)
{
    json_t *operations = json_array();
    for (size_t i = 0; i < call->operation_count; i++) {
        const ft_trace_operation *operation = &call->operations[i];
        json_array_append_new(
            operations, json_pack("{ss si si si sI sI sI}", "kind", OPERATIONS[operation->kind],
                                  "comm", operation->communicator, "peer", operation->peer, "tag",
                                  operation->tag, "bytes", (json_int_t)operation->bytes, "request",
                                  (json_int_t)operation->request, "started",
                                  (json_int_t)operation->started_ns));
    }
    json_t *polls = json_object();
    for (size_t i = 0; call->earlier_polls != NULL && i < FT_POLL_CALL_COUNT; i++) {
        set(polls, ft_calls[i].name, (int64_t)call->earlier_polls[i]);
    }
    return json_pack("{ss si sb so so}", "call", call_name(call->id), "site", call->site,
                     "unfinished", call->unfinished, "operations", operations, "polls", polls);
}

static json_t *dump_total(const ft_trace_total *total)
{
    return json_pack("{ss ss ss si si sI sI sI sI}", "total", TOTALS[total->kind], "call",
                     call_name(total->call), "from_call", call_name(total->from_call), "name",
                     total->name, "peer", total->peer, "count", (json_int_t)total->count, "time",
                     (json_int_t)total->time_ns, "sent", (json_int_t)total->sent_bytes, "received",
                     (json_int_t)total->received_bytes);
}

static json_t *dump_body(const ft_trace_record *record)
{
    const ft_trace_communicator *communicator = &record->communicator;
    switch (record->kind) {
    case FT_RECORD_CALL:
        return dump_call(&record->call);
    case FT_RECORD_REGION_BEGIN:
    case FT_RECORD_REGION_END:
    case FT_RECORD_PHASE_END:
        return json_pack("{si si sI}", "site", record->mark.site, "name", record->mark.name, "item",
                         (json_int_t)record->mark.item);
    case FT_RECORD_RUNTIME:
        return json_pack("{si}", "event", record->event->kind);
    case FT_RECORD_SITE:
        return json_pack("{si si sI si}", "id", record->site.id, "module", record->site.module,
                         "offset", (json_int_t)record->site.offset, "build_id",
                         record->site.build_id);
    case FT_RECORD_NAME:
        return json_pack("{si ss}", "id", record->name.id, "text", record->name.text);
    case FT_RECORD_COMMUNICATOR:
        return json_pack("{si so si si si si}", "id", communicator->id, "key",
                         json_sprintf("%llx", (unsigned long long)communicator->key), "rank",
                         communicator->rank, "size", communicator->size, "remote_size",
                         communicator->remote_size, "side", communicator->side);
    case FT_RECORD_DETAIL_END:
        return json_pack("{sb}", "write_failed", record->detail_end == FT_DETAIL_WRITE_FAILED);
    case FT_RECORD_TOTAL:
        return dump_total(&record->total);
    default:
        return json_object();
    }
}

static json_t *dump_record(const ft_trace_record *record, const ft_trace_header *header)
{
    json_t *object = dump_body(record);
    json_object_set_new(object, "kind", json_string(RECORDS[record->kind]));
    set(object, "thread", record->thread);
    set(object, "begin", record->begin_ns);
    set(object, "end", record->end_ns);
    if (record->counters != NULL) {
        json_t *counters = json_object();
        for (uint32_t i = 0; i < header->counter_count; i++) {
            set(counters, header->counters[i].name, (int64_t)record->counters[i]);
        }
        json_object_set_new(object, "counters", counters);
        set(object, "counted", record->counted_ns);
    }
    return object;
}

static json_t *dump_status(ft_trace_reader *reader)
{
    ft_trace_status status;
    if (!ft_trace_read_status(reader, &status)) {
        return json_null();
    }
    return json_pack("{sb sb ss si si}", "finished", status.finished, "in_call", status.in_call,
                     "call", call_name(status.call), "peer", status.peer, "tag", status.tag);
}

static json_t *dump_rank(ft_trace_reader *reader)
{
    const ft_trace_header *header = ft_trace_get_header(reader);
    json_t *records = json_array();
    for (const ft_trace_record *record; (record = ft_trace_next(reader)) != NULL;) {
        json_array_append_new(records, dump_record(record, header));
    }
    json_t *problems = json_object();
    for (uint32_t i = 0; i < header->counter_count; i++) {
        json_object_set_new(problems, header->counters[i].name,
                            json_string(header->counters[i].problem));
    }
    return json_pack("{si si ss ss ss ss so ss? so so}", "rank", header->rank, "pid",
                     header->process_id, "host", header->host, "cpus", header->cpus, "command",
                     header->command, "library", header->library, "problems", problems, "warning",
                     ft_trace_warning(reader), "status", dump_status(reader), "records", records);
}

int main(int argc, char **argv)
{
    ft_error error = {"usage: dump_trace TRACE_DIR, with a launch in it"};
    ft_trace_launches launches = {0};
    bool ok =
        argc == 2 && ft_trace_find_launches(argv[1], &launches, &error) == 0 && launches.count > 0;
    json_t *ranks = json_array();
    for (size_t i = 0; ok && i < launches.items[launches.count - 1].path_count; i++) {
        ft_trace_reader *reader = NULL;
        ok = ft_trace_open(launches.items[launches.count - 1].paths[i], FT_TRACE_WHOLE, &reader,
                           &error) == 0;
        if (ok) {
            json_array_append_new(ranks, dump_rank(reader));
            ft_trace_close(reader);
        }
    }
    if (ok) {
        json_dumpf(ranks, stdout, JSON_COMPACT);
    } else {
        fprintf(stderr, "%s\n", error.message);
    }
    json_decref(ranks);
    ft_trace_free_launches(&launches);
    return ok ? 0 : 1;
}
