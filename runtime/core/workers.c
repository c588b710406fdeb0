#include "runtime/core/workers.h"

#include <math.h>
#include <stdio.h>

/* How much of a group's recent output size, and of a map's surge, is the latest fragment's. */
static const double output_gain = 0.25;
static const double surge_gain = 0.5;

/* A running fragment is looked at again this soon at the earliest: if it is overdue or the first of
 * its group, and if it is on time. Each look may interrupt it. */
static const double least_review_s = 200e-6;
static const double least_routine_review_s = 1e-3;

static bool prepare(ft_workers *workers, ft_worker *worker, const ft_pending *fragment)
{
    if (!fragment->group->registered) {
        ft_fault fault = {.kind = FT_FAILURE_MISMATCH,
                          .rank = workers->context->config.rank,
                          .group = fragment->group->id};
        ft_fail_with(workers->context, &fault);
        return false;
    }
    if (ft_array_reserve(&worker->payloads,
                         (size_t)fragment->input_count + fragment->output_count + 1) != 0) {
        ft_fail_for_memory(workers->context);
        return false;
    }
    ft_payload *payload = worker->payloads.items;
    for (size_t i = 0; i < fragment->input_count; i++) {
        *payload++ = ft_pending_inputs(fragment)[i]->payload;
    }
    for (size_t i = 0; i < fragment->output_count; i++) {
        *payload++ = (ft_payload){0};
    }
    return true;
}

bool ft_workers_start(ft_workers *workers, int worker_index, ft_execution *job)
{
    ft_worker *worker = &workers->items[worker_index];
    ft_pending *fragment =
        ft_has_failed(workers->context) ? NULL : ft_fragments_take_next(workers->fragments);
    if (fragment && !prepare(workers, worker, fragment)) {
        ft_fragments_free(workers->fragments, fragment);
        fragment = NULL;
    }
    if (!fragment) {
        workers->followed_ns = -1;
        return false;
    }
    worker->fragment = fragment;
    worker->start_ns = workers->context->now_ns;
    /* The runtime's time between two fragments is not idle time. */
    worker->busy_ns = workers->followed_ns >= 0 ? workers->followed_ns : worker->start_ns;
    workers->followed_ns = -1;
    worker->estimate_s = ft_pending_weight_s(fragment);
    worker->put_bytes = 0;
    workers->running_count++;
    *job = (ft_execution){.id = fragment->id,
                          .group = fragment->group->id,
                          .spawning_rank = ft_spawning_rank(fragment->id),
                          .arguments = ft_pending_arguments(fragment),
                          .argument_bytes = fragment->argument_bytes,
                          .inputs = worker->payloads.items,
                          .input_count = fragment->input_count,
                          .outputs = worker->payloads.items + fragment->input_count,
                          .output_count = fragment->output_count,
                          .batch = fragment->is_batch ? *ft_pending_batch(fragment) : (ft_batch){0},
                          .is_cancelled =
                              fragment->cancellable && fragment->bound >= workers->context->bound};
    workers->context->counters.cancelled += job->is_cancelled;
    return true;
}

static void fail_kernel(ft_workers *workers, const ft_pending *fragment, const ft_result *result)
{
    ft_fault fault = {.kind = FT_FAILURE_KERNEL,
                      .rank = workers->context->config.rank,
                      .group = fragment->group->id,
                      .status = result->status,
                      .is_input = fragment->output_count == 0};
    if (fragment->output_count > 0) {
        fault.key = ft_key_copy(&ft_pending_outputs(fragment)[0].datum->key);
    } else if (fragment->input_count > 0) {
        fault.key = ft_key_copy(&ft_pending_inputs(fragment)[0]->key);
    }
    snprintf(fault.text, sizeof fault.text, "%s", result->text ? result->text : "");
    ft_fail_with(workers->context, &fault);
}

static void learn(ft_workers *workers, const ft_pending *fragment, double duration_s)
{
    ft_traits traits = ft_pending_traits(fragment);
    if (fragment->is_batch) {
        double *surge_item_s = &ft_pending_surge(fragment)->ended_item_s;
        *surge_item_s += surge_gain * (ft_surge_item_s(fragment, duration_s) - *surge_item_s);
    }
    ft_group_learn(workers->fragments->groups, fragment->group, &traits, duration_s);
    if (fragment->moves == 0 || fragment->owner == workers->context->config.rank) {
        if (fragment->recurrence != 0) {
            ft_group_remember(workers->fragments->groups, fragment->group, fragment->recurrence,
                              &traits, duration_s);
        }
        return;
    }
    if (fragment->recurrence != 0 || fragment->donor_weight_s == 0) {
        ft_time_record time = {fragment->recurrence, traits.item_count,   traits.cost_hint,
                               duration_s,           fragment->group->id, 0};
        /* An owner that is still guessing can use it at once;
         * otherwise it is for the next phase. */
        ft_time_record *record =
            fragment->donor_weight_s == 0
                ? ft_outbox_add(workers->outbox, fragment->owner, FT_RECORD_TIME, sizeof time, NULL)
                : ft_outbox_defer(workers->outbox, fragment->owner, FT_RECORD_TIME, sizeof time, 0);
        if (record) {
            *record = time;
        }
    }
}

static void return_results(ft_workers *workers, const ft_pending *fragment, ft_payload results)
{
    int rank = ft_spawning_rank(fragment->id);
    if (!fragment->is_batch || rank == workers->context->config.rank ||
        ft_has_failed(workers->context)) {
        return;
    }
    ft_result_record *record =
        ft_outbox_add(workers->outbox, rank, FT_RECORD_RESULT, sizeof *record, &results);
    if (record) {
        const ft_batch *batch = ft_pending_batch(fragment);
        *record = (ft_result_record){batch->first_item, batch->item_count};
        ft_outbox_label(workers->outbox, rank, FT_TRANSFER_RESULT, fragment->id);
    }
}

/* Whole bytes, so that a mean that falls to nothing gets there. */
static double recent_bytes(double mean, double latest)
{
    return mean < 0 ? latest : (double)(uint64_t)(mean + output_gain * (latest - mean));
}

static void pass_on_data(ft_workers *workers, const ft_pending *fragment,
                         const ft_payload *payloads)
{
    ft_kernel_group *group = fragment->group;
    double output_bytes = 0;
    for (size_t i = 0; i < fragment->output_count; i++) {
        const ft_pending_output *output = &ft_pending_outputs(fragment)[i];
        ft_producer writer = {fragment->id, group->id, output->reads, output->keep,
                              workers->fragments->ready.count == 0};
        output_bytes += (double)payloads[i].size_bytes;
        ft_data_write(workers->fragments->directory, output->datum, &writer, payloads[i]);
        ft_fragments_wake(workers->fragments, output->datum);
    }
    group->output_bytes = recent_bytes(group->output_bytes, output_bytes);
    for (size_t i = 0; i < fragment->input_count; i++) {
        ft_data_read(workers->fragments->directory, ft_pending_inputs(fragment)[i], group->id,
                     fragment->moves > 0);
    }
}

static void count_usage(ft_workers *workers, const ft_worker *worker, int owner, double duration_s)
{
    ft_context *context = workers->context;
    context->usage.busy_s += ft_seconds(context->now_ns - worker->busy_ns);
    workers->followed_ns = workers->fragments->ready.count > 0 ? context->now_ns : -1;
    context->usage.work_s += duration_s;
    if (owner == context->config.rank) {
        context->usage.own_s += duration_s;
    } else {
        ft_usage_add_foreign(&context->usage, owner, duration_s);
    }
}

ft_run_time ft_workers_finish(ft_workers *workers, int worker_index, const ft_result *result)
{
    ft_worker *worker = &workers->items[worker_index];
    ft_pending *fragment = worker->fragment;
    int64_t start_ns = result->start_ns != 0 ? result->start_ns : worker->start_ns;
    worker->fragment = NULL;
    ft_pending_surge(fragment)->running_item_s = 0;
    workers->running_count--;
    workers->context->counters.fragments_run++;
    FT_OBSERVE(workers->context, FT_EVENT_RUN, run,
               {fragment->id, start_ns, worker->estimate_s, fragment->group->id, worker_index,
                result->status, fragment->moves > 0});
    if (result->status != 0) {
        fail_kernel(workers, fragment, result);
    }
    fragment->group->put_bytes = recent_bytes(fragment->group->put_bytes, worker->put_bytes);
    pass_on_data(workers, fragment, worker->payloads.items + fragment->input_count);
    return_results(workers, fragment, result->results);
    ft_payload_release(workers->context, result->results);
    ft_run_time time = {ft_seconds(workers->context->now_ns - start_ns), fragment->donor_weight_s};
    if (!ft_has_failed(workers->context)) {
        learn(workers, fragment, time.duration_s);
    }
    ft_flow_stall *stall = &workers->fragments->directory->flow.stall;
    stall->longest_fragment_ns =
        FT_MAX(stall->longest_fragment_ns, workers->context->now_ns - start_ns);
    count_usage(workers, worker, fragment->owner, time.duration_s);
    ft_fragments_free(workers->fragments, fragment);
    return time;
}

/* The time that a running fragment has left. One that is overdue is expected to need its overrun
 * once more, and the first of a group its time so far. The estimate never falls below a share of
 * the group's typical error. */
static double left_of(ft_workers *workers, const ft_worker *worker, ft_outlook *outlook)
{
    const ft_pending *fragment = worker->fragment;
    ft_kernel_group *group = fragment->group;
    ft_estimator estimator = fragment->bin->estimator;
    double run_s = ft_seconds(workers->context->now_ns - worker->start_ns);
    bool is_known = ft_group_knows(group, estimator);
    if (!is_known) {
        outlook->has_guess = true;
        ft_traits traits = ft_pending_traits(fragment);
        double rate = run_s / ft_traits_units(&traits, estimator);
        group->least_rate[estimator] = FT_MAX(group->least_rate[estimator], rate);
    }
    /* A running batch is itself the evidence for a surge, and must not be weighed by it. */
    double weight_s = is_known && ft_pending_surge(fragment)->running_item_s > 0
                          ? worker->estimate_s
                          : ft_pending_weight_s(fragment);
    double review_s = is_known && run_s < weight_s
                          ? FT_MAX(1.25 * weight_s - run_s, least_routine_review_s)
                          : run_s / 2;
    int64_t review_ns = workers->context->now_ns + ft_capped_ns(FT_MAX(review_s, least_review_s));
    outlook->review_ns = FT_MIN(outlook->review_ns, review_ns);
    outlook->longest_s = FT_MAX(outlook->longest_s, weight_s);
    double least_s = is_known ? group->weights.error_s[estimator] / 8 : run_s;
    return FT_MAX(fabs(weight_s - run_s), least_s + 1e-9);
}

/* A map need not wait for a batch to end to see that the items have turned heavy. */
static void note_running_surge(ft_workers *workers)
{
    for (int i = 0; i < workers->context->config.settings.workers; i++) {
        const ft_worker *worker = &workers->items[i];
        if (worker->fragment) {
            ft_surge *surge = ft_pending_surge(worker->fragment);
            double run_s = ft_seconds(workers->context->now_ns - worker->start_ns);
            double item_s = surge_gain * ft_surge_item_s(worker->fragment, run_s);
            surge->running_item_s = FT_MAX(surge->running_item_s, item_s);
        }
    }
}

ft_outlook ft_workers_outlook(ft_workers *workers)
{
    if (workers->context->map_group != 0) {
        note_running_surge(workers);
    }
    ft_outlook outlook = {.soonest_s = INFINITY, .review_ns = FT_NEVER};
    for (int i = 0; i < workers->context->config.settings.workers; i++) {
        double left_s =
            workers->items[i].fragment ? left_of(workers, &workers->items[i], &outlook) : 0;
        outlook.left_s += left_s;
        outlook.soonest_s = FT_MIN(outlook.soonest_s, left_s);
    }
    return outlook;
}

const ft_pending *ft_workers_find(const ft_workers *workers, uint64_t fragment_id)
{
    for (int i = 0; i < workers->context->config.settings.workers && fragment_id != 0; i++) {
        const ft_pending *fragment = workers->items[i].fragment;
        if (fragment && fragment->id == fragment_id) {
            return fragment;
        }
    }
    return NULL;
}

void ft_workers_count_put(ft_workers *workers, const ft_pending *fragment, uint64_t size_bytes)
{
    for (int i = 0; fragment && i < workers->context->config.settings.workers; i++) {
        if (workers->items[i].fragment == fragment) {
            workers->items[i].put_bytes += (double)size_bytes;
        }
    }
}

ft_pending *ft_workers_find_user(const ft_workers *workers, const ft_datum *datum, bool writes)
{
    for (int i = 0; i < workers->context->config.settings.workers; i++) {
        ft_pending *fragment = workers->items[i].fragment;
        if (fragment && ft_pending_uses(fragment, datum, writes)) {
            return fragment;
        }
    }
    return NULL;
}

void ft_workers_receive_result(ft_workers *workers, const ft_record *record)
{
    const ft_result_record *result = record->body;
    if (workers->context->driver.deliver) {
        workers->context->driver.deliver(workers->context->driver.context, result->first_item,
                                         result->item_count, record->payload);
    }
}

void ft_workers_receive_time(ft_workers *workers, const ft_record *record)
{
    const ft_time_record *time = record->body;
    ft_kernel_group *group = ft_group_get(workers->fragments->groups, time->group);
    if (!group) {
        return;
    }
    ft_traits traits = {.item_count = time->item_count, .cost_hint = time->cost_hint};
    ft_group_borrow(group, &traits, time->duration_s);
    if (time->recurrence != 0) {
        ft_group_remember(workers->fragments->groups, group, time->recurrence, &traits,
                          time->duration_s);
    }
}

void ft_workers_free(ft_workers *workers)
{
    for (int i = 0; workers->items && i < workers->context->config.settings.workers; i++) {
        if (workers->items[i].fragment) {
            ft_fragments_free(workers->fragments, workers->items[i].fragment);
        }
        ft_array_free(&workers->items[i].payloads);
    }
    free(workers->items);
}
