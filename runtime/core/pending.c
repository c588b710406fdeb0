#include "runtime/core/pending.h"

#include <string.h>

#include "runtime/core/state.h"

enum {
    MOST_USES = 1 << 24,
    MOST_ARGUMENT_BYTES = 1 << 30
};

/* A fragment as it comes to a rank, besides what its spawner said. */
typedef struct {
    uint64_t id;
    int donor;
    double previous_s;
    double donor_weight_s;
    bool guessed;
    bool is_fresh;
} arrival;

static size_t pending_size(bool is_batch, size_t output_count, size_t input_count,
                           size_t argument_bytes)
{
    return sizeof(ft_pending) + is_batch * sizeof(ft_batch) +
           output_count * sizeof(ft_pending_output) + input_count * sizeof(ft_datum *) +
           argument_bytes;
}

void ft_pending_free(ft_core *core, ft_pending *fragment)
{
    if (fragment->is_batch) {
        ft_payload_release(core, ft_pending_batch(fragment)->items);
    }
    ft_pool_give(&core->fragment_pool, fragment,
                 pending_size(fragment->is_batch, fragment->output_count, fragment->input_count,
                              fragment->argument_bytes));
}

/* ---- Waiting ---- */

/* Waits on one missing input at a time, so that an input needs no link of its own. */
static void advance(ft_core *core, ft_pending *fragment, bool is_fresh)
{
    ft_datum **inputs = ft_pending_inputs(fragment);
    for (; fragment->inputs_found < fragment->input_count; fragment->inputs_found++) {
        ft_datum *input = inputs[fragment->inputs_found];
        if (!(input->flags & FT_DATUM_PRESENT)) {
            fragment->next = input->waiters;
            input->waiters = fragment;
            core->waiting_count++;
            return;
        }
    }
    ft_ready_add(core, fragment, is_fresh);
}

void ft_pending_wake(ft_core *core, ft_datum *datum)
{
    while (datum->waiters) {
        ft_pending *fragment = datum->waiters;
        datum->waiters = fragment->next;
        core->waiting_count--;
        advance(core, fragment, core->in_wait);
    }
}

/* ---- Coming to a rank ---- */

static bool link_data(ft_core *core, ft_pending *fragment, const ft_spawn *spawn)
{
    ft_kernel_group *group = fragment->group;
    ft_pending_output *outputs = ft_pending_outputs(fragment);
    double output_bytes = 0;
    for (size_t i = 0; i < spawn->output_count; i++) {
        const ft_output *output = &spawn->outputs[i];
        ft_datum *datum = ft_store_get(core, &output->key);
        if (!datum) {
            return false;
        }
        outputs[i] = (ft_pending_output){datum, output->reads, output->keep};
        output_bytes += (double)output->size_hint_bytes;
        ft_data_expect(core, datum, group->id);
    }
    if (output_bytes > 0 && group->output_bytes < 0) {
        group->output_bytes = output_bytes;
    }
    ft_datum **inputs = ft_pending_inputs(fragment);
    for (size_t i = 0; i < spawn->input_count; i++) {
        inputs[i] = ft_store_get(core, &spawn->inputs[i]);
        if (!inputs[i]) {
            return false;
        }
        ft_data_need(core, inputs[i], group->id);
    }
    return true;
}

static void take_donors_weight(ft_pending *fragment, const arrival *how)
{
    ft_traits traits = ft_pending_traits(fragment);
    if (how->guessed) {
        ft_estimator estimator = ft_weights_choose(&fragment->group->weights, &traits);
        double *rate = &fragment->group->least_rate[estimator];
        *rate = FT_MAX(*rate, how->donor_weight_s / ft_traits_units(&traits, estimator));
    } else {
        fragment->donor_weight_s = (float)how->donor_weight_s;
        ft_group_borrow(fragment->group, &traits, how->donor_weight_s);
    }
}

/* Takes a reference of its own to a batch's items. */
static void place(ft_core *core, const ft_spawn *spawn, const arrival *how)
{
    bool is_batch = spawn->batch.item_count > 0;
    ft_kernel_group *group = ft_group_get(core, spawn->group);
    ft_pending *fragment =
        group ? ft_pool_take(&core->fragment_pool,
                             pending_size(is_batch, spawn->output_count, spawn->input_count,
                                          spawn->argument_bytes))
              : NULL;
    if (!fragment) {
        ft_fail_for_memory(core);
        return;
    }
    bool recurs_here = spawn->recurrence != 0 && how->donor == FT_NO_RANK;
    *fragment = (ft_pending){
        .group = group,
        .id = how->id,
        .recurrence = spawn->recurrence,
        .cost_hint = (float)spawn->cost_hint,
        .previous_s =
            (float)(recurs_here ? ft_group_recall(group, spawn->recurrence) : how->previous_s),
        .donor = how->donor,
        .priority = spawn->priority,
        .input_count = (uint32_t)spawn->input_count,
        .output_count = (uint32_t)spawn->output_count,
        .argument_bytes = (uint32_t)spawn->argument_bytes,
        .pinned = spawn->pinned,
        .is_batch = is_batch,
    };
    if (is_batch) {
        *ft_pending_batch(fragment) = spawn->batch;
        ft_payload_retain(core, spawn->batch.items);
    }
    if (spawn->argument_bytes > 0) {
        memcpy(ft_pending_arguments(fragment), spawn->arguments, spawn->argument_bytes);
    }
    if (how->donor != FT_NO_RANK) {
        take_donors_weight(fragment, how);
    }
    if (link_data(core, fragment, spawn)) {
        advance(core, fragment, how->is_fresh);
    } else {
        ft_pending_free(core, fragment);
    }
}

/* ---- Between ranks ---- */

static ft_key *record_inputs(const ft_fragment_record *record)
{
    return (ft_key *)(record + 1);
}

static ft_output *record_outputs(const ft_fragment_record *record)
{
    return (ft_output *)(record_inputs(record) + record->input_count);
}

static void *record_arguments(const ft_fragment_record *record)
{
    return record_outputs(record) + record->output_count;
}

/* Writes all of a record but its inputs and outputs, whose places it leaves cleared. */
static ft_fragment_record *add_record(ft_core *core, int rank, const ft_spawn *spawn, uint64_t id)
{
    size_t size = sizeof(ft_fragment_record) + spawn->input_count * sizeof(ft_key) +
                  spawn->output_count * sizeof(ft_output) + spawn->argument_bytes;
    ft_fragment_record *record =
        ft_outbox_add(core, rank, FT_RECORD_FRAGMENT, size,
                      spawn->batch.item_count > 0 ? &spawn->batch.items : NULL);
    if (!record) {
        return NULL;
    }
    *record = (ft_fragment_record){.id = id,
                                   .recurrence = spawn->recurrence,
                                   .first_item = spawn->batch.first_item,
                                   .item_count = spawn->batch.item_count,
                                   .result_bytes = spawn->batch.result_bytes,
                                   .cost_hint = spawn->cost_hint,
                                   .group = spawn->group,
                                   .priority = spawn->priority,
                                   .input_count = (uint32_t)spawn->input_count,
                                   .output_count = (uint32_t)spawn->output_count,
                                   .argument_bytes = (uint32_t)spawn->argument_bytes,
                                   .pinned = spawn->pinned,
                                   .fresh = spawn->spawner != 0};
    if (spawn->argument_bytes > 0) {
        memcpy(record_arguments(record), spawn->arguments, spawn->argument_bytes);
    }
    return record;
}

static void write_output(ft_output *to, const ft_key *key, uint32_t reads, bool keep)
{
    to->key = ft_key_copy(key);
    to->reads = reads;
    to->keep = keep;
}

static void send_to_hint(ft_core *core, int rank, const ft_spawn *spawn, uint64_t id)
{
    ft_fragment_record *record = add_record(core, rank, spawn, id);
    if (!record) {
        return;
    }
    for (size_t i = 0; i < spawn->input_count; i++) {
        record_inputs(record)[i] = ft_key_copy(&spawn->inputs[i]);
    }
    for (size_t i = 0; i < spawn->output_count; i++) {
        const ft_output *output = &spawn->outputs[i];
        write_output(&record_outputs(record)[i], &output->key, output->reads, output->keep);
        record_outputs(record)[i].size_hint_bytes = output->size_hint_bytes;
    }
    ft_outbox_label(core, rank, FT_TRANSFER_PLACEMENT, id);
    ft_outbox_flush_if_large(core, rank);
}

void ft_pending_migrate(ft_core *core, ft_pending *fragment, int rank, double weight_s)
{
    ft_datum **inputs = ft_pending_inputs(fragment);
    const ft_pending_output *outputs = ft_pending_outputs(fragment);
    for (size_t i = 0; i < fragment->input_count; i++) {
        ft_data_send(core, inputs[i], rank);
        inputs[i]->users--;
    }
    for (size_t i = 0; i < fragment->output_count; i++) {
        ft_data_hand_over(core, outputs[i].datum, rank);
    }
    ft_spawn spawn = {.group = fragment->group->id,
                      .arguments = ft_pending_arguments(fragment),
                      .argument_bytes = fragment->argument_bytes,
                      .input_count = fragment->input_count,
                      .output_count = fragment->output_count,
                      .priority = fragment->priority,
                      .cost_hint = fragment->cost_hint,
                      .recurrence = fragment->recurrence,
                      .batch = fragment->is_batch ? *ft_pending_batch(fragment) : (ft_batch){0}};
    ft_fragment_record *record = add_record(core, rank, &spawn, fragment->id);
    if (record) {
        record->previous_s = fragment->previous_s;
        record->weight_s = weight_s;
        record->guessed = ft_weight_is_guess(core, fragment);
        for (size_t i = 0; i < fragment->input_count; i++) {
            record_inputs(record)[i] = ft_key_copy(&inputs[i]->key);
        }
        for (size_t i = 0; i < fragment->output_count; i++) {
            write_output(&record_outputs(record)[i], &outputs[i].datum->key, outputs[i].reads,
                         outputs[i].keep);
        }
        ft_outbox_label(core, rank, FT_TRANSFER_MIGRATION, fragment->id);
    }
    ft_pending_free(core, fragment);
}

void ft_pending_receive(ft_core *core, const ft_record *record)
{
    const ft_fragment_record *body = record->body;
    ft_spawn spawn = {
        .group = body->group,
        .arguments = record_arguments(body),
        .argument_bytes = body->argument_bytes,
        .inputs = record_inputs(body),
        .input_count = body->input_count,
        .outputs = record_outputs(body),
        .output_count = body->output_count,
        .pinned = body->pinned,
        .priority = body->priority,
        .cost_hint = body->cost_hint,
        .recurrence = body->recurrence,
        .batch = {body->first_item, body->item_count, record->payload, body->result_bytes},
    };
    arrival how = {.id = body->id,
                   .donor = body->weight_s > 0 ? record->source : FT_NO_RANK,
                   .previous_s = body->previous_s,
                   .donor_weight_s = body->weight_s,
                   .guessed = body->guessed,
                   .is_fresh = body->fresh};
    place(core, &spawn, &how);
}

/* ---- Spawning ---- */

bool ft_key_is_valid(ft_core *core, const ft_key *key)
{
    if (key->index_count > FT_KEY_MAX_INDICES) {
        ft_core_fail(core, FT_FAILURE_USAGE, "a data name may have at most 4 indices");
    }
    return key->index_count <= FT_KEY_MAX_INDICES;
}

static bool is_valid(ft_core *core, const ft_spawn *spawn)
{
    if (spawn->input_count > MOST_USES || spawn->output_count > MOST_USES ||
        spawn->argument_bytes > MOST_ARGUMENT_BYTES) {
        ft_core_fail(core, FT_FAILURE_USAGE,
                     "a fragment may have at most 2^24 inputs, as many outputs, and 1 GiB of "
                     "arguments");
    } else if (!(spawn->cost_hint >= 0 && spawn->cost_hint <= 1e30)) {
        ft_core_fail(core, FT_FAILURE_USAGE, "a cost hint must lie between 0 and 1e30");
    }
    for (size_t i = 0; i < spawn->input_count && !ft_has_failed(core); i++) {
        ft_key_is_valid(core, &spawn->inputs[i]);
    }
    for (size_t i = 0; i < spawn->output_count && !ft_has_failed(core); i++) {
        ft_key_is_valid(core, &spawn->outputs[i].key);
    }
    return !ft_has_failed(core);
}

static void observe_spawn(ft_core *core, const ft_spawn *spawn, uint64_t id)
{
    const ft_batch *batch = &spawn->batch;
    uint32_t flags = (spawn->has_hint ? FT_SPAWN_HINTED : 0U) |
                     (spawn->pinned ? FT_SPAWN_PINNED : 0U) |
                     (batch->item_count > 0 ? FT_SPAWN_MAP : 0U);
    FT_OBSERVE(core, FT_EVENT_SPAWN, spawn,
               {id, spawn->spawner, spawn->recurrence, spawn->hint, spawn->cost_hint, spawn->group,
                flags, spawn->priority, (uint32_t)spawn->argument_bytes,
                (uint32_t)spawn->input_count, (uint32_t)spawn->output_count, batch->first_item,
                batch->item_count, batch->items.size_bytes, batch->result_bytes});
    for (size_t i = 0; i < spawn->input_count; i++) {
        ft_observe_use(core, FT_EVENT_INPUT, id, &spawn->inputs[i]);
    }
    for (size_t i = 0; i < spawn->output_count; i++) {
        ft_observe_use(core, FT_EVENT_OUTPUT, id, &spawn->outputs[i].key);
    }
}

uint64_t ft_core_spawn(ft_core *core, int64_t now_ns, const ft_spawn *spawn)
{
    core->now_ns = now_ns;
    uint64_t id = ++core->spawned_count * FT_CORE_MAX_RANKS + (uint64_t)core->config.rank;
    if (is_valid(core, spawn)) {
        if (core->driver.observe) {
            observe_spawn(core, spawn, id);
        }
        int rank = spawn->has_hint ? ft_hint_rank(spawn->hint, core->config.rank_count)
                                   : core->config.rank;
        if (rank == core->config.rank) {
            place(core, spawn,
                  &(arrival){.id = id, .donor = FT_NO_RANK, .is_fresh = spawn->spawner != 0});
        } else {
            send_to_hint(core, rank, spawn, id);
        }
    }
    ft_payload_release(core, spawn->batch.items);
    return ft_has_failed(core) ? 0 : id;
}
