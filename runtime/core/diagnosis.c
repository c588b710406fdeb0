#include "runtime/core/diagnosis.h"

#include "runtime/core/state.h"

enum {
    STAGE_CLAIM = 1,
    STAGE_BLAME = 2,
    STAGE_TRACE = 3
};

/* Each hop between ranks may find one asleep, so a longer trace gives a vaguer answer in time. */
enum {
    MOST_HOPS = 200
};

static void claim_outputs(ft_core *core, ft_pending *fragment, void *context)
{
    (void)context;
    for (size_t i = 0; i < fragment->output_count; i++) {
        ft_datum *datum = ft_pending_outputs(fragment)[i].datum;
        datum->producer = fragment;
        ft_data_tell(core, ft_datum_home(core, datum), FT_RECORD_CLAIM, datum, 0, 0);
    }
}

static void blame_unclaimed(ft_core *core)
{
    for (ft_datum *datum = core->store.listed; datum; datum = datum->next_listed) {
        if (!ft_rank_set_is_empty(datum->subscribers) && !(datum->flags & FT_DATUM_CLAIMED) &&
            ft_datum_home(core, datum) == core->config.rank) {
            ft_data_tell(core, ft_rank_set_next(datum->subscribers, 0), FT_RECORD_BLAME, datum, 0,
                         0);
            return;
        }
    }
}

static void trace_from(ft_core *core, ft_pending *fragment, int hops)
{
    ft_datum *missing = ft_pending_inputs(fragment)[fragment->inputs_found];
    while (!fragment->visited && hops < MOST_HOPS) {
        fragment->visited = true;
        if (!(missing->flags & FT_DATUM_EXPECTED)) {
            ft_data_tell(core, ft_datum_home(core, missing), FT_RECORD_TRACE, missing, hops + 1, 0);
            return;
        }
        fragment = missing->producer;
        missing = ft_pending_inputs(fragment)[fragment->inputs_found];
    }
    ft_fault fault = {.kind = FT_FAILURE_CYCLE,
                      .rank = core->config.rank,
                      .group = fragment->group->id,
                      .is_behind = !fragment->visited,
                      .key = ft_key_copy(&missing->key)};
    ft_fail_with(core, &fault);
}

static void note_fragment(ft_core *core, ft_pending *fragment, void *context)
{
    (void)core;
    *(ft_pending **)context = fragment;
}

static void run_stage(ft_core *core, uint32_t stage)
{
    ft_pending *any = NULL;
    if (stage == STAGE_CLAIM) {
        ft_pending_visit_waiting(core, claim_outputs, NULL);
    } else if (stage == STAGE_BLAME) {
        blame_unclaimed(core);
    } else {
        ft_pending_visit_waiting(core, note_fragment, (void *)&any);
    }
    if (any) {
        trace_from(core, any, 0);
    }
}

void ft_diagnosis_begin(ft_core *core, uint32_t stage, int waiting_rank)
{
    if (stage > STAGE_TRACE) {
        ft_core_fail(core, FT_FAILURE_CYCLE, "fragments wait for inputs that never come");
        return;
    }
    for (int rank = 0; rank < core->config.rank_count; rank++) {
        if (stage == STAGE_TRACE && rank != waiting_rank) {
            continue;
        }
        if (rank == core->config.rank) {
            run_stage(core, stage);
        } else {
            ft_outbox_post(core, rank, FT_RECORD_PROBE, &stage, sizeof stage);
        }
    }
}

void ft_diagnosis_receive_probe(ft_core *core, const ft_record *record)
{
    run_stage(core, *(const uint32_t *)record->body);
}

void ft_diagnosis_handle(ft_core *core, ft_message_record_kind kind, ft_datum *datum, int source,
                         int hops)
{
    if (kind == FT_RECORD_CLAIM) {
        datum->flags |= FT_DATUM_CLAIMED;
        datum->origin = source;
    } else if (kind == FT_RECORD_BLAME) {
        ft_fault fault = {.kind = FT_FAILURE_MISSING_INPUT,
                          .rank = core->config.rank,
                          .group = ft_pending_group_using(core, datum, false),
                          .key = ft_key_copy(&datum->key)};
        ft_fail_with(core, &fault);
    } else if (datum->flags & FT_DATUM_EXPECTED) {
        trace_from(core, datum->producer, hops);
    } else if (datum->flags & FT_DATUM_CLAIMED) {
        ft_data_tell(core, datum->origin, FT_RECORD_TRACE, datum, hops + 1, 0);
    }
}
