#include "tuner/replay/fragments/simulation.h"

#include <math.h>

#include "common/bounds.h"
#include "tuner/replay/blocks/replay.h"

static void take_model(ft_simulation *simulation, const ft_model *model)
{
    const double *figures = model->values;
    simulation->links = ft_model_links(model);
    simulation->has_helper = figures[FT_FIGURE_HELPER] != 0;
    simulation->fragment_cost_ns = ft_virtual_ns(figures[FT_FIGURE_FRAGMENT_COST]);
    simulation->message_cost_ns = ft_virtual_ns(figures[FT_FIGURE_MESSAGE_COST]);
    simulation->plan_step_s = figures[FT_FIGURE_PLAN_COST];
    simulation->copy_s_per_byte = 1 / figures[FT_FIGURE_COPY_RATE];
    simulation->receive_s_per_byte = 1 / figures[FT_FIGURE_BANDWIDTH];
}

/* Payloads are only sizes, so the core never has a reference to count. */
static void ignore_reference(void *context, void *handle)
{
    (void)context;
    (void)handle;
}

static int create_rank(ft_simulation *simulation, uint32_t number, const ft_model *model,
                       const ft_settings *settings)
{
    ft_virtual_rank *rank = &simulation->ranks[number];
    *rank = (ft_virtual_rank){.simulation = simulation,
                              .workers = simulation->workers +
                                         (size_t)number * (size_t)simulation->worker_count,
                              .number = number,
                              .free_workers = simulation->worker_count,
                              .look_ns = FT_NEVER};
    const ft_core_config config = {.rank = (int)number,
                                   .rank_count = (int)simulation->script->ranks,
                                   .settings = *settings,
                                   .has_helper = simulation->has_helper,
                                   .latency_s = model->values[FT_FIGURE_LATENCY],
                                   .bandwidth_bytes_per_s = model->values[FT_FIGURE_BANDWIDTH]};
    const ft_driver driver = {.context = rank,
                              .send = ft_mail_send,
                              .retain = ignore_reference,
                              .release = ignore_reference};
    rank->core = ft_core_create(&config, &driver, 0);
    if (!rank->core) {
        return -1;
    }
    rank->counters = ft_core_get_counters(rank->core);
    return 0;
}

static int set_up(ft_simulation *simulation, const ft_model *model, ft_settings settings,
                  ft_error *error)
{
    uint32_t ranks = simulation->script->ranks;
    take_model(simulation, model);
    /* What leaves the runtime without its helper leaves it without other threads too. */
    if (!simulation->has_helper) {
        settings.workers = 1;
    }
    simulation->worker_count = settings.workers;
    size_t workers = (size_t)ranks * (size_t)settings.workers;
    if (workers > FT_MAX_RANKS) {
        return ft_fail(error, "cannot replay %zu workers in all; the limit is %d", workers,
                       FT_MAX_RANKS);
    }
    simulation->network = ft_network_create(model, ranks, &simulation->agenda);
    simulation->ranks = calloc(ranks, sizeof *simulation->ranks);
    simulation->workers = calloc(workers, sizeof *simulation->workers);
    if (!simulation->network || !simulation->ranks || !simulation->workers) {
        return ft_fail_memory(error);
    }
    for (uint32_t rank = 0; rank < ranks; rank++) {
        if (create_rank(simulation, rank, model, &settings) != 0) {
            return ft_fail_memory(error);
        }
    }
    return ft_program_prepare(simulation) == 0 ? 0 : ft_fail_memory(error);
}

static void tear_down(ft_simulation *simulation)
{
    ft_mail_release(simulation);
    ft_program_release(simulation);
    ft_noise_free(&simulation->noise);
    for (uint32_t rank = 0; simulation->ranks && rank < simulation->script->ranks; rank++) {
        ft_core_destroy(simulation->ranks[rank].core);
    }
    ft_network_destroy(simulation->network);
    ft_heap_free(&simulation->agenda.heap);
    free(simulation->ranks);
    free(simulation->workers);
}

static void take_step(ft_simulation *simulation, const ft_step *step)
{
    uint32_t workers = (uint32_t)simulation->worker_count;
    switch (step->kind) {
    case FT_STEP_LINK:
        ft_network_advance(simulation->network, step);
        break;
    case FT_STEP_ARRIVE: {
        ft_virtual_rank *receiver = ft_mail_arrive(simulation, step);
        if (receiver) {
            ft_rank_alert(receiver, step->time_ns);
        }
        break;
    }
    case FT_STEP_WORKER:
        ft_rank_advance_worker(&simulation->ranks[step->subject / workers],
                               (int)(step->subject % workers), step);
        break;
    case FT_STEP_LOOK:
        ft_rank_look(&simulation->ranks[step->subject], step);
        break;
    case FT_STEP_WAIT:
        ft_rank_enter_wait(&simulation->ranks[step->subject], step);
        break;
    }
}

static int run(ft_simulation *simulation, const atomic_bool *cancel, ft_error *error)
{
    for (uint32_t rank = 0; rank < simulation->script->ranks; rank++) {
        ft_program_resume(&simulation->ranks[rank]);
    }
    ft_step step;
    while (!simulation->agenda.out_of_memory &&
           simulation->finished_ranks < simulation->script->ranks) {
        if (cancel && atomic_load_explicit(cancel, memory_order_relaxed)) {
            return ft_fail(error, "cancelled");
        }
        if (!ft_agenda_next(&simulation->agenda, &step)) {
            return ft_fail(error, "the replay stalled; this is a fault in fragtune");
        }
        if (step.time_ns >= FT_HORIZON_NS) {
            return ft_fail(error, "the run would take decades; check its times and the bandwidth");
        }
        simulation->now_ns = step.time_ns;
        take_step(simulation, &step);
        if (simulation->outcome.failure != FT_FAILURE_NONE) {
            return ft_fail(error, "the replay failed: %s", simulation->outcome.text);
        }
    }
    return simulation->agenda.out_of_memory ? ft_fail_memory(error) : 0;
}

static ft_reason find_refusal(const ft_simulation *simulation, double idle_s)
{
    uint32_t ranks = simulation->script->ranks;
    if (2 * simulation->ranks[0].counters->threshold_idle_s > idle_s * ranks) {
        return FT_REASON_THRESHOLD;
    }
    ft_reason commonest = FT_REASON_MOVED;
    uint64_t most = 0;
    for (ft_reason reason = FT_REASON_RATIO; reason < FT_REASON_LIMIT; reason++) {
        uint64_t count = 0;
        for (uint32_t rank = 0; rank < ranks; rank++) {
            count += simulation->ranks[rank].counters->decisions[reason];
        }
        if (count > most) {
            most = count;
            commonest = reason;
        }
    }
    return commonest;
}

static ft_replay_result sum_up(const ft_simulation *simulation)
{
    const ft_time_split *totals = &simulation->totals;
    double workers = (double)simulation->script->ranks * simulation->worker_count;
    ft_replay_result result = {.elapsed_s = ft_seconds(simulation->last_end_ns),
                               .whole_s = ft_seconds(simulation->last_end_ns) +
                                          simulation->script->start_up_s +
                                          simulation->graph->tail_s,
                               .workers = simulation->worker_count,
                               .split = {.work_s = totals->work_s / workers,
                                         .program_s = totals->program_s / workers,
                                         .overhead_s = totals->overhead_s / workers}};
    ft_time_split *split = &result.split;
    double rest_s =
        fmax(result.elapsed_s - split->work_s - split->program_s - split->overhead_s, 0);
    split->transfer_s = fmin(totals->transfer_s / workers, rest_s);
    split->idle_s = rest_s - split->transfer_s;
    result.refusal = find_refusal(simulation, split->idle_s);
    for (uint32_t rank = 0; rank < simulation->script->ranks; rank++) {
        const ft_core_counters *counters = simulation->ranks[rank].counters;
        result.fragments += counters->fragments_run;
        result.migrations += counters->migrations;
        result.sent_bytes += counters->bytes_sent;
        result.messages += counters->messages_sent;
    }
    ft_result_add_gaps(&result, simulation->gaps_s);
    return result;
}

int ft_replay(const ft_script *script, const ft_model *model, const ft_replay_options *options,
              ft_replay_result *result, ft_error *error)
{
    if (ft_settings_check(&options->settings, error) != 0) {
        return -1;
    }
    if (script->graph->block_count > 0) {
        return ft_replay_blocks(script->graph, script->ranks, model, options, result, error);
    }
    ft_simulation simulation = {
        .script = script, .graph = script->graph, .random = {options->seed}};
    int status = ft_noise_create(script, options->seed, options->noise, &simulation.noise) == 0
                     ? set_up(&simulation, model, options->settings, error)
                     : ft_fail_memory(error);
    if (status == 0) {
        status = run(&simulation, options->cancel, error);
    }
    if (status == 0) {
        *result = sum_up(&simulation);
    }
    tear_down(&simulation);
    return status;
}
