#include "runtime/core/diagnosis.h"

enum {
    STAGE_CLAIM = 1,
    STAGE_BLAME = 2,
    STAGE_TRACE = 3
};

/* A hop between ranks may have to wake one, so a long trace stops early, with a vaguer message. */
enum {
    MOST_HOPS = 200
};

static void handle(ft_fragments *fragments, ft_message_record_kind kind, ft_datum *datum,
                   int source, int hops);

static void tell(ft_fragments *fragments, int rank, ft_message_record_kind kind, ft_datum *datum,
                 int hops)
{
    if (rank != fragments->context->config.rank) {
        ft_data_post(fragments->directory, rank, kind, datum, hops);
        ft_outbox_flush_if_large(fragments->outbox, rank);
    } else if (!ft_has_failed(fragments->context)) {
        handle(fragments, kind, datum, rank, hops);
    }
}

static bool claim_outputs(ft_pending *fragment, void *argument)
{
    ft_fragments *fragments = argument;
    for (size_t i = 0; i < fragment->output_count; i++) {
        ft_datum *datum = ft_pending_outputs(fragment)[i].datum;
        datum->producer = fragment;
        tell(fragments, ft_datum_home(fragments->context, datum), FT_RECORD_CLAIM, datum, 0);
    }
    return false;
}

static void blame_unclaimed(ft_fragments *fragments)
{
    for (ft_datum *datum = fragments->directory->store.listed; datum; datum = datum->next_listed) {
        if (!ft_rank_set_is_empty(datum->subscribers) && !(datum->flags & FT_DATUM_CLAIMED) &&
            ft_datum_home(fragments->context, datum) == fragments->context->config.rank) {
            tell(fragments, ft_rank_set_next(datum->subscribers, 0), FT_RECORD_BLAME, datum, 0);
            return;
        }
    }
}

static void trace_from(ft_fragments *fragments, ft_pending *fragment, int hops)
{
    ft_datum *missing = ft_pending_inputs(fragment)[fragment->inputs_found];
    while (!fragment->visited && hops < MOST_HOPS) {
        fragment->visited = true;
        if (!(missing->flags & FT_DATUM_EXPECTED)) {
            tell(fragments, ft_datum_home(fragments->context, missing), FT_RECORD_TRACE, missing,
                 hops + 1);
            return;
        }
        fragment = missing->producer;
        missing = ft_pending_inputs(fragment)[fragment->inputs_found];
    }
    ft_fault fault = {.kind = FT_FAILURE_CYCLE,
                      .rank = fragments->context->config.rank,
                      .group = fragment->group->id,
                      .is_behind = !fragment->visited,
                      .key = ft_key_copy(&missing->key)};
    ft_fail_with(fragments->context, &fault);
}

static bool is_any(ft_pending *fragment, void *argument)
{
    (void)argument;
    return fragment != NULL;
}

static void run_stage(ft_fragments *fragments, uint32_t stage)
{
    if (stage == STAGE_CLAIM) {
        ft_fragments_settle_followers(fragments);
        ft_fragments_find(fragments, false, claim_outputs, fragments);
    } else if (stage == STAGE_BLAME) {
        blame_unclaimed(fragments);
    } else if (fragments->waiting_count > 0) {
        trace_from(fragments, ft_fragments_find(fragments, false, is_any, NULL), 0);
    }
}

void ft_diagnosis_begin(ft_fragments *fragments, uint32_t stage, int waiting_rank)
{
    if (stage > STAGE_TRACE) {
        ft_fail_saying(fragments->context, FT_FAILURE_CYCLE,
                       "fragments wait for inputs that never come");
        return;
    }
    for (int rank = 0; rank < fragments->context->config.rank_count; rank++) {
        if (stage == STAGE_TRACE && rank != waiting_rank) {
            continue;
        }
        if (rank == fragments->context->config.rank) {
            run_stage(fragments, stage);
        } else {
            ft_outbox_post(fragments->outbox, rank, FT_RECORD_PROBE, &stage, sizeof stage);
        }
    }
}

static void handle(ft_fragments *fragments, ft_message_record_kind kind, ft_datum *datum,
                   int source, int hops)
{
    if (kind == FT_RECORD_CLAIM) {
        datum->flags |= FT_DATUM_CLAIMED;
        datum->origin = source;
    } else if (kind == FT_RECORD_BLAME) {
        ft_fault fault = {.kind = FT_FAILURE_MISSING_INPUT,
                          .rank = fragments->context->config.rank,
                          .culprit = FT_CULPRIT_READER,
                          .key = ft_key_copy(&datum->key)};
        ft_fail_with(fragments->context, &fault);
    } else if (datum->flags & FT_DATUM_EXPECTED) {
        trace_from(fragments, datum->producer, hops);
    } else if (datum->flags & FT_DATUM_CLAIMED) {
        tell(fragments, datum->origin, FT_RECORD_TRACE, datum, hops + 1);
    }
}

void ft_diagnosis_receive(ft_fragments *fragments, const ft_record *record)
{
    if (record->kind == FT_RECORD_PROBE) {
        run_stage(fragments, *(const uint32_t *)record->body);
        return;
    }
    const ft_data_record *body = record->body;
    ft_datum *datum = ft_store_get(&fragments->directory->store, &body->key);
    if (datum) {
        handle(fragments, record->kind, datum, record->source, body->rank);
    }
}
