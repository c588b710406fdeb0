#include "runtime/core/fragments.h"
#include "runtime/core/spawn_record.h"

#include <math.h>
#include <string.h>

enum {
    MOST_USES = 1 << 24,
    MOST_ARGUMENT_BYTES = 1 << 30,
    LEAST_HELD_BYTES = 256, /* a smaller output takes no more room than its fragment */
};

/* A fragment as it comes to a rank, besides what its spawner said. */
typedef struct {
    uint64_t id;
    int owner;
    uint8_t moves;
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

void ft_fragments_free(ft_fragments *fragments, ft_pending *fragment)
{
    if (fragment->is_batch) {
        ft_payload_release(fragments->context, ft_pending_batch(fragment)->items);
    }
    ft_pool_give(&fragments->pool, fragment,
                 pending_size(fragment->is_batch, fragment->output_count, fragment->input_count,
                              fragment->argument_bytes));
}

/* ---- Ready ---- */

/* Its share of the counted inputs that lack the given flags: what running it frees. */
static double freed_bytes(const ft_pending *fragment, uint32_t excluded_flags)
{
    double bytes = 0;
    for (size_t i = 0; i < fragment->input_count; i++) {
        const ft_datum *input = ft_pending_inputs(fragment)[i];
        if ((input->flags & (FT_DATUM_COUNTED | excluded_flags)) == FT_DATUM_COUNTED) {
            bytes += (double)input->payload.size_bytes / input->users;
        }
    }
    return bytes;
}

static void make_ready(ft_fragments *fragments, ft_pending *fragment, bool is_fresh)
{
    if (!ft_ready_add(&fragments->ready, fragment, is_fresh)) {
        ft_fragments_free(fragments, fragment);
        ft_fail_for_memory(fragments->context);
        return;
    }
    fragment->queued_bytes = (float)freed_bytes(fragment, FT_DATUM_ORIGIN);
    fragments->queued_bytes += fragment->queued_bytes;
}

static void remove_ready(ft_fragments *fragments, ft_pending *fragment)
{
    ft_ready_remove(&fragments->ready, fragment);
    fragments->queued_bytes -= fragment->queued_bytes;
}

static double made_bytes(const ft_pending *fragment)
{
    return fragment->group->output_bytes + fragment->group->put_bytes;
}

static bool takes_memory(const ft_pending *fragment)
{
    return made_bytes(fragment) > LEAST_HELD_BYTES + 1.5 * freed_bytes(fragment, 0);
}

/* The held fragment to follow, or NULL for the front. A consumer may need them in order, so one
 * that was only just released goes back to the front, and one that has moved goes among its
 * siblings. */
static ft_pending *place_in_hold(const ft_fragments *fragments, const ft_pending *fragment)
{
    if (fragment->moves == 0 && fragments->first_held) {
        return fragment->was_held ? fragments->last_returned : fragments->last_held;
    }
    ft_pending *after = NULL;
    for (ft_pending *next = fragments->first_held;
         next && next->id < fragment->id &&
         ft_spawning_rank(next->id) == ft_spawning_rank(fragment->id);
         next = next->next) {
        after = next;
    }
    return after;
}

static void hold(ft_fragments *fragments, ft_pending *fragment)
{
    ft_pending *after = place_in_hold(fragments, fragment);
    ft_pending **link = after ? &after->next : &fragments->first_held;
    fragment->next = *link;
    *link = fragment;
    if (!fragment->next) {
        fragments->last_held = fragment;
    }
    if (fragment->was_held && fragment->moves == 0) {
        fragments->last_returned = fragment;
    }
    fragment->was_held = true;
}

ft_pending *ft_fragments_take_next(ft_fragments *fragments)
{
    for (;;) {
        ft_pending *fragment = ft_ready_next(&fragments->ready);
        if (!fragment) {
            return NULL;
        }
        remove_ready(fragments, fragment);
        if (fragments->directory->flow.blocked_count == 0 || !takes_memory(fragment)) {
            return fragment;
        }
        hold(fragments, fragment);
        fragments->release_count = 0;
        fragments->context->counters.held_back++;
    }
}

int64_t ft_fragments_regulate(ft_fragments *fragments, bool is_running)
{
    const ft_core_config *config = &fragments->context->config;
    ft_flow_control *flow = &fragments->directory->flow;
    bool runs_low = fragments->ready.count < 2 * (size_t)config->settings.workers;
    bool is_idle = !is_running && fragments->ready.count == 0;
    bool has_room = runs_low || fragments->queued_bytes <= 2.0 * (double)config->window_bytes;
    int64_t answer_ns = ft_flow_answer(flow, has_room, is_idle);
    if (fragments->first_held) {
        ft_flow_urge(flow);
    }
    /* They are likely to be held again soon, so they come back a few at first, and ever more. */
    if (fragments->first_held && flow->blocked_count == 0 && runs_low) {
        /* While consumers set the pace, moving a producer wins nothing and spoils their order. */
        bool is_paced = (double)fragments->release_count * made_bytes(fragments->first_held) <
                        4.0 * (double)config->window_bytes;
        fragments->last_returned = NULL;
        fragments->release_count =
            2 * (fragments->release_count + (size_t)config->settings.workers);
        for (size_t i = 0; i < fragments->release_count && fragments->first_held; i++) {
            ft_pending *fragment = fragments->first_held;
            fragments->first_held = fragment->next;
            fragment->pinned |= is_paced;
            make_ready(fragments, fragment, false);
        }
    }
    return answer_ns;
}

/* ---- Waiting ---- */

/* Waits on one missing input at a time, so that an input needs no link of its own. */
static void advance(ft_fragments *fragments, ft_pending *fragment, bool is_fresh)
{
    ft_datum **inputs = ft_pending_inputs(fragment);
    for (; fragment->inputs_found < fragment->input_count; fragment->inputs_found++) {
        ft_datum *input = inputs[fragment->inputs_found];
        if (!(input->flags & FT_DATUM_PRESENT)) {
            fragment->next = input->waiters;
            input->waiters = fragment;
            fragments->waiting_count++;
            fragments->context->usage.has_waited = true;
            return;
        }
    }
    make_ready(fragments, fragment, is_fresh);
}

/* ---- Coming to a rank ---- */

static bool link_data(ft_fragments *fragments, ft_pending *fragment, const ft_spawn *spawn)
{
    ft_kernel_group *group = fragment->group;
    ft_pending_output *outputs = ft_pending_outputs(fragment);
    double output_bytes = 0;
    for (size_t i = 0; i < spawn->output_count; i++) {
        const ft_output *output = &spawn->outputs[i];
        ft_datum *datum = ft_store_get(&fragments->directory->store, &output->key);
        if (!datum) {
            return false;
        }
        outputs[i] = (ft_pending_output){datum, output->reads, output->keep};
        output_bytes += (double)output->size_hint_bytes;
        ft_data_expect(fragments->directory, datum, group->id);
    }
    if (output_bytes > 0 && group->output_bytes < 0) {
        group->output_bytes = output_bytes;
    }
    ft_datum **inputs = ft_pending_inputs(fragment);
    for (size_t i = 0; i < spawn->input_count; i++) {
        inputs[i] = ft_store_get(&fragments->directory->store, &spawn->inputs[i]);
        if (!inputs[i]) {
            return false;
        }
        ft_data_need(fragments->directory, inputs[i], group->id);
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
static void place(ft_fragments *fragments, const ft_spawn *spawn, const arrival *how)
{
    bool is_batch = spawn->batch.item_count > 0;
    ft_kernel_group *group = ft_group_get(fragments->groups, spawn->group);
    ft_pending *fragment =
        group ? ft_pool_take(&fragments->pool,
                             pending_size(is_batch, spawn->output_count, spawn->input_count,
                                          spawn->argument_bytes))
              : NULL;
    if (!fragment) {
        ft_fail_for_memory(fragments->context);
        return;
    }
    bool recurs_here = spawn->recurrence != 0 && how->moves == 0;
    *fragment = (ft_pending){
        .group = group,
        .id = how->id,
        .recurrence = spawn->recurrence,
        .cost_hint = (float)spawn->cost_hint,
        .previous_s =
            (float)(recurs_here ? ft_group_recall(group, spawn->recurrence) : how->previous_s),
        .owner = how->owner,
        .moves = how->moves,
        .priority = spawn->priority,
        .input_count = (uint32_t)spawn->input_count,
        .output_count = (uint32_t)spawn->output_count,
        .argument_bytes = (uint32_t)spawn->argument_bytes,
        .pinned = spawn->pinned,
        .is_batch = is_batch,
        .cancellable = spawn->cancellable,
        .bound = spawn->bound,
    };
    if (is_batch) {
        *ft_pending_batch(fragment) = spawn->batch;
        ft_payload_retain(fragments->context, spawn->batch.items);
    }
    if (spawn->argument_bytes > 0) {
        memcpy(ft_pending_arguments(fragment), spawn->arguments, spawn->argument_bytes);
    }
    if (how->moves > 0) {
        take_donors_weight(fragment, how);
        fragments->ready.arrived_s += how->donor_weight_s;
    }
    if (link_data(fragments, fragment, spawn)) {
        advance(fragments, fragment, how->is_fresh);
    } else {
        ft_fragments_free(fragments, fragment);
    }
}

/* ---- Between ranks ---- */

static ft_fragment_record *add_record(ft_fragments *fragments, int rank, const ft_spawn *spawn,
                                      uint64_t id)
{
    ft_fragment_record *record =
        ft_outbox_add(fragments->outbox, rank, FT_RECORD_FRAGMENT, ft_spawn_record_size(spawn),
                      spawn->batch.item_count > 0 ? &spawn->batch.items : NULL);
    if (record) {
        ft_spawn_record_write(record, spawn, id);
        record->owner = rank;
    }
    return record;
}

static void start_on(ft_fragments *fragments, int rank, const ft_spawn *spawn, uint64_t id,
                     int owner)
{
    if (rank == fragments->context->config.rank) {
        place(fragments, spawn,
              &(arrival){.id = id, .owner = owner, .is_fresh = spawn->spawner != 0});
    } else if (add_record(fragments, rank, spawn, id)) {
        ft_outbox_label(fragments->outbox, rank, FT_TRANSFER_PLACEMENT, id);
        ft_outbox_flush_if_large(fragments->outbox, rank);
    }
}

/* Takes a follower one step nearer to its first input. */
static void follow(ft_fragments *fragments, ft_spawn spawn, uint64_t id)
{
    ft_context *context = fragments->context;
    ft_datum *datum = ft_store_get(&fragments->directory->store, spawn.inputs);
    if (!datum) {
        return;
    }
    int origin = ft_known_origin(context, datum);
    int home = ft_datum_home(context, datum);
    if (origin != FT_NO_RANK) {
        spawn.follows = false;
        start_on(fragments, origin, &spawn, id, origin);
    } else if (home != context->config.rank && !(datum->flags & FT_DATUM_EXPECTED)) {
        start_on(fragments, home, &spawn, id, home);
    } else if (!ft_followers_park(&fragments->followers, datum, &spawn, id)) {
        ft_fail_for_memory(context);
    }
}

static void release_followers(ft_fragments *fragments, ft_datum *datum, bool starts_here)
{
    int rank = fragments->context->config.rank;
    for (ft_follower *next, *each = ft_followers_take(&fragments->followers, datum); each;
         each = next) {
        ft_spawn spawn = ft_spawn_record_read(&each->record);
        if (starts_here) {
            start_on(fragments, rank, &spawn, each->record.id, rank);
        } else {
            follow(fragments, spawn, each->record.id);
        }
        next = each->next;
        free(each);
    }
}

void ft_fragments_settle_followers(ft_fragments *fragments)
{
    while (fragments->followers.lists.count > 0) {
        release_followers(fragments, fragments->followers.lists.items[0].datum, true);
    }
}

void ft_fragments_wake(ft_fragments *fragments, ft_datum *datum)
{
    while (datum->waiters && datum->flags & FT_DATUM_PRESENT) {
        ft_pending *fragment = datum->waiters;
        datum->waiters = fragment->next;
        fragments->waiting_count--;
        advance(fragments, fragment, fragments->context->in_wait);
    }
    if (datum->flags & FT_DATUM_FOLLOWED &&
        ft_known_origin(fragments->context, datum) != FT_NO_RANK) {
        release_followers(fragments, datum, false);
    }
}

void ft_fragments_migrate(ft_fragments *fragments, ft_pending *fragment, int rank, double weight_s)
{
    remove_ready(fragments, fragment);
    ft_datum **inputs = ft_pending_inputs(fragment);
    const ft_pending_output *outputs = ft_pending_outputs(fragment);
    for (size_t i = 0; i < fragment->input_count; i++) {
        ft_data_send(fragments->directory, inputs[i], rank);
        inputs[i]->users--;
    }
    for (size_t i = 0; i < fragment->output_count; i++) {
        ft_data_hand_over(fragments->directory, outputs[i].datum, rank);
    }
    ft_spawn spawn = {.group = fragment->group->id,
                      .arguments = ft_pending_arguments(fragment),
                      .argument_bytes = fragment->argument_bytes,
                      .input_count = fragment->input_count,
                      .output_count = fragment->output_count,
                      .priority = fragment->priority,
                      .cost_hint = fragment->cost_hint,
                      .recurrence = fragment->recurrence,
                      .cancellable = fragment->cancellable,
                      .bound = fragment->bound,
                      .batch = fragment->is_batch ? *ft_pending_batch(fragment) : (ft_batch){0}};
    ft_fragment_record *record = add_record(fragments, rank, &spawn, fragment->id);
    if (record) {
        record->previous_s = fragment->previous_s;
        record->weight_s = weight_s;
        record->owner = fragment->owner;
        record->moves = fragment->moves + 1U;
        record->guessed = ft_weight_is_guess(fragment);
        for (size_t i = 0; i < fragment->input_count; i++) {
            ft_record_inputs(record)[i] = ft_key_copy(&inputs[i]->key);
        }
        for (size_t i = 0; i < fragment->output_count; i++) {
            ft_output_write(&ft_record_outputs(record)[i], &outputs[i].datum->key, outputs[i].reads,
                            outputs[i].keep);
        }
        ft_outbox_label(fragments->outbox, rank, FT_TRANSFER_MIGRATION, fragment->id);
    }
    for (size_t i = 0; i < fragment->output_count; i++) {
        if (outputs[i].datum->flags & FT_DATUM_FOLLOWED) {
            release_followers(fragments, outputs[i].datum, false);
        }
    }
    ft_fragments_free(fragments, fragment);
}

void ft_fragments_receive(ft_fragments *fragments, const ft_record *record)
{
    const ft_fragment_record *body = record->body;
    ft_spawn spawn = ft_spawn_record_read(body);
    if (spawn.follows) {
        follow(fragments, spawn, body->id);
        return;
    }
    spawn.batch.items = record->payload;
    arrival how = {.id = body->id,
                   .owner = body->owner,
                   .moves = (uint8_t)body->moves,
                   .previous_s = body->previous_s,
                   .donor_weight_s = body->weight_s,
                   .guessed = body->guessed,
                   .is_fresh = body->fresh};
    place(fragments, &spawn, &how);
}

/* ---- Spawning ---- */

bool ft_key_is_valid(ft_context *context, const ft_key *key)
{
    if (key->index_count > FT_KEY_MAX_INDICES) {
        ft_fail_saying(context, FT_FAILURE_USAGE, "a data name may have at most 4 indices");
    }
    return key->index_count <= FT_KEY_MAX_INDICES;
}

static bool is_valid(ft_context *context, const ft_spawn *spawn)
{
    if (spawn->input_count > MOST_USES || spawn->output_count > MOST_USES ||
        spawn->argument_bytes > MOST_ARGUMENT_BYTES) {
        ft_fail_saying(context, FT_FAILURE_USAGE,
                       "a fragment may have at most 2^24 inputs, as many outputs, and 1 GiB of "
                       "arguments");
    } else if (!(spawn->cost_hint >= 0 && spawn->cost_hint <= 1e30)) {
        ft_fail_saying(context, FT_FAILURE_USAGE, "a cost hint must lie between 0 and 1e30");
    } else if (spawn->follows && (spawn->input_count == 0 || spawn->has_hint)) {
        ft_fail_saying(context, FT_FAILURE_USAGE,
                       "a fragment that follows needs an input, and can have no hint");
    } else if (spawn->cancellable && (spawn->output_count > 0 || isnan(spawn->bound))) {
        ft_fail_saying(
            context, FT_FAILURE_USAGE,
            "a cancellable fragment needs a number as its bound, and can have no outputs");
    }
    for (size_t i = 0; i < spawn->input_count && !ft_has_failed(context); i++) {
        ft_key_is_valid(context, &spawn->inputs[i]);
    }
    for (size_t i = 0; i < spawn->output_count && !ft_has_failed(context); i++) {
        ft_key_is_valid(context, &spawn->outputs[i].key);
    }
    return !ft_has_failed(context);
}

static void observe_spawn(ft_context *context, const ft_spawn *spawn, uint64_t id)
{
    const ft_batch *batch = &spawn->batch;
    uint32_t flags =
        (spawn->has_hint ? FT_SPAWN_HINTED : 0U) | (spawn->pinned ? FT_SPAWN_PINNED : 0U) |
        (spawn->follows ? FT_SPAWN_FOLLOWS : 0U) | (batch->item_count > 0 ? FT_SPAWN_MAP : 0U);
    FT_OBSERVE(context, FT_EVENT_SPAWN, spawn,
               {id, spawn->spawner, spawn->recurrence, spawn->hint, spawn->cost_hint, spawn->group,
                flags, spawn->priority, (uint32_t)spawn->argument_bytes,
                (uint32_t)spawn->input_count, (uint32_t)spawn->output_count, batch->first_item,
                batch->item_count, batch->items.size_bytes, batch->result_bytes});
    for (size_t i = 0; i < spawn->input_count; i++) {
        ft_observe_use(context, FT_EVENT_INPUT, id, &spawn->inputs[i]);
    }
    for (size_t i = 0; i < spawn->output_count; i++) {
        ft_observe_use(context, FT_EVENT_OUTPUT, id, &spawn->outputs[i].key);
    }
}

uint64_t ft_fragments_spawn(ft_fragments *fragments, const ft_spawn *spawn, int owner)
{
    uint64_t id =
        ++fragments->spawned_count * FT_CORE_MAX_RANKS + (uint64_t)fragments->context->config.rank;
    if (is_valid(fragments->context, spawn)) {
        if (fragments->context->driver.observe) {
            observe_spawn(fragments->context, spawn, id);
        }
        const ft_core_config *config = &fragments->context->config;
        if (spawn->follows) {
            follow(fragments, *spawn, id);
        } else if (spawn->has_hint) {
            int rank = ft_hint_rank(spawn->hint, config->rank_count);
            start_on(fragments, rank, spawn, id, rank);
        } else {
            start_on(fragments, config->rank, spawn, id, owner);
        }
    }
    ft_payload_release(fragments->context, spawn->batch.items);
    return ft_has_failed(fragments->context) ? 0 : id;
}

/* ---- Walks over all fragments, which only failures and diagnoses need ---- */

ft_pending *ft_fragments_find(const ft_fragments *fragments, bool with_ready,
                              bool (*visit)(ft_pending *fragment, void *argument), void *argument)
{
    const ft_store *store = &fragments->directory->store;
    ft_pending *next = NULL;
    for (size_t i = 0; i < store->bucket_count && fragments->waiting_count > 0; i++) {
        for (const ft_datum *datum = store->buckets[i]; datum; datum = datum->next) {
            for (ft_pending *fragment = datum->waiters; fragment; fragment = next) {
                next = fragment->next;
                if (visit(fragment, argument)) {
                    return fragment;
                }
            }
        }
    }
    for (const ft_bin *bin = fragments->ready.filled_bins; bin && with_ready;
         bin = bin->next_filled) {
        for (ft_pending *fragment = bin->first; fragment; fragment = next) {
            next = fragment->next_in_bin;
            if (visit(fragment, argument)) {
                return fragment;
            }
        }
    }
    for (ft_pending *fragment = fragments->first_held; fragment && with_ready; fragment = next) {
        next = fragment->next;
        if (visit(fragment, argument)) {
            return fragment;
        }
    }
    return NULL;
}

static bool reads_datum(ft_pending *fragment, void *datum)
{
    return ft_pending_uses(fragment, datum, false);
}

static bool writes_datum(ft_pending *fragment, void *datum)
{
    return ft_pending_uses(fragment, datum, true);
}

ft_pending *ft_fragments_find_user(const ft_fragments *fragments, const ft_datum *datum,
                                   bool writes)
{
    return ft_fragments_find(fragments, true, writes ? writes_datum : reads_datum, (void *)datum);
}

static bool discard(ft_pending *fragment, void *fragments)
{
    ft_fragments_free(fragments, fragment);
    return false;
}

void ft_fragments_clear(ft_fragments *fragments)
{
    ft_fragments_find(fragments, true, discard, fragments);
    ft_followers_clear(&fragments->followers);
    fragments->waiting_count = 0;
    fragments->first_held = fragments->last_returned = NULL;
    fragments->queued_bytes = 0;
    ft_ready_clear(&fragments->ready, fragments->groups);
    ft_store_clear(&fragments->directory->store);
    ft_pool_trim(&fragments->pool, 0);
}
