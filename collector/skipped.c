#include "collector/skipped.h"

#include "collector/output.h"
#include "common/hash.h"
#include "common/keyed.h"

enum {
    MOST_COUNTS = 196000
}; /* in 4 MB */

static ft_id_map counts;
static bool lacks_counts;

static uint64_t key_of(const ft_trace_skipped *skipped)
{
    return ft_hash_mix(ft_pair_key(skipped->communicator * FT_SKIPPED_KINDS + skipped->kind,
                                   (uint32_t)skipped->peer)) +
           (uint32_t)skipped->tag;
}

static void count(const ft_trace_skipped *skipped)
{
    const uint64_t key = key_of(skipped);
    uint64_t *known = ft_id_map_find(&counts, key);
    if (known != NULL) {
        *known += skipped->count;
    } else if (counts.count == MOST_COUNTS || ft_id_map_put(&counts, key, skipped->count) != 0) {
        lacks_counts = true;
    }
}

static void write_count(const ft_trace_skipped *mentioned)
{
    const uint64_t key = key_of(mentioned);
    const uint64_t *known = ft_id_map_find(&counts, key);
    if (known != NULL) {
        ft_trace_record record = {.kind = FT_RECORD_SKIPPED, .skipped = *mentioned};
        record.skipped.count = (uint32_t)*known;
        ft_output_write(&record);
        ft_id_map_remove(&counts, key);
    }
}

/* False if it is no message. */
static bool describe(const ft_trace_operation *operation, ft_trace_skipped *skipped)
{
    *skipped = (ft_trace_skipped){FT_SKIPPED_RECEIVES, operation->communicator, operation->peer,
                                  operation->tag, 1};
    switch (operation->kind) {
    case FT_OPERATION_SEND:
    case FT_OPERATION_SIGNAL:
        skipped->kind = FT_SKIPPED_SENDS;
        return true;
    case FT_OPERATION_NEIGHBOR_SEND:
    case FT_OPERATION_NEIGHBOR_RECEIVE:
        skipped->kind =
            operation->kind == FT_OPERATION_NEIGHBOR_SEND ? FT_SKIPPED_SENDS : FT_SKIPPED_RECEIVES;
        skipped->tag = FT_TRACE_NEIGHBOR_TAG;
        return true;
    case FT_OPERATION_PROBE:
        skipped->count = 0;
        return true;
    default:
        return operation->kind == FT_OPERATION_RECEIVE ||
               operation->kind == FT_OPERATION_RECEIVE_FREED ||
               operation->kind == FT_OPERATION_SIGNALLED;
    }
}

static void visit_messages(const ft_trace_record *record, void (*visit)(const ft_trace_skipped *))
{
    if (record->kind == FT_RECORD_RUNTIME && record->event->kind == FT_EVENT_BLOCK_CALL) {
        visit(&(ft_trace_skipped){FT_SKIPPED_BLOCK_CALLS, 0, 0,
                                  (int32_t)record->event->block_call.set, 1});
    }
    for (size_t i = 0; record->kind == FT_RECORD_CALL && i < record->call.operation_count; i++) {
        ft_trace_skipped skipped;
        if (describe(&record->call.operations[i], &skipped)) {
            visit(&skipped);
        }
    }
}

void ft_skipped_count(const ft_trace_record *record)
{
    visit_messages(record, count);
}

void ft_skipped_write(const ft_trace_record *record)
{
    if (counts.count > 0) {
        visit_messages(record, write_count);
    }
}

bool ft_skipped_lacks_counts(void)
{
    return lacks_counts;
}
