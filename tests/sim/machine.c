#include "tests/sim/machine.h"

#include <string.h>

#include "common/clock.h"
#include "common/heap.h"
#include "tests/sim/allocation.h"
#include "tests/sim/referee.h"
#include "tests/support/unit.h"

enum {
    MOST_WORKERS = 4,
    MOST_IDLE_STEPS = 3000000
};

typedef struct {
    bool is_busy;
    int64_t end_ns;
    ft_execution job;
} worker;

typedef struct {
    ft_core *core;
    int phase;
    bool in_wait;
    int64_t resume_ns; /* when the program between the waits is done */
    int64_t alarm_ns;  /* the earliest wake-up that is in the agenda */
    ft_heap inbox;     /* indices of messages by arrival */
    worker workers[MOST_WORKERS];
} rank_state;

typedef struct {
    sim_referee referee; /* first, for the callbacks */
    rank_state *ranks;
    ft_heap agenda; /* ranks, by when to wake them */
    FT_ARRAY(ft_message *) messages;
    int64_t now_ns;
    int64_t link_free_ns;
    uint64_t idle_steps; /* since a fragment last ended */
    ft_random random;
    int ended_count; /* of the ranks, in the oldest phase that is not over on all */
    ft_outcome outcome;
    int phase_limit;
} machine;

static void push(ft_heap *heap, int64_t time_ns, uint64_t value)
{
    bool was_watching = sim_allocations.watching;
    sim_allocations.watching = false;
    if (ft_heap_push(heap, (double)time_ns, value) != 0) {
        unit_stop("out of memory", __FILE__, __LINE__);
    }
    sim_allocations.watching = was_watching;
}

/* Mostly short, and now and then a hundred times as long. */
static int64_t random_delay_ns(machine *sim)
{
    double spread = ft_random_unit(&sim->random);
    double tail = ft_random_below(&sim->random, 30) == 0 ? 100 : 1;
    return ft_capped_ns(sim->referee.options->jitter_s * spread * tail);
}

static void send_message(void *context, ft_message *message)
{
    machine *sim = context;
    const sim_options *options = sim->referee.options;
    if (message->destination == message->source) {
        sim_violate(&sim->referee, "a rank sent itself a message");
    }
    double transfer_s = (double)ft_message_size_bytes(message) / options->bandwidth_bytes_per_s;
    sim->link_free_ns = FT_MAX(sim->link_free_ns, sim->now_ns) + ft_capped_ns(transfer_s);
    int64_t arrival_ns =
        sim->link_free_ns + ft_capped_ns(options->latency_s) + random_delay_ns(sim);
    push(&sim->ranks[message->destination].inbox, arrival_ns, sim->messages.count);
    push(&sim->agenda, arrival_ns, (uint64_t)message->destination);
    sim_allocations.watching = false;
    if (ft_array_push(&sim->messages, message) != 0) {
        unit_stop("out of memory", __FILE__, __LINE__);
    }
    sim_allocations.watching = true;
}

static bool relies_on_kept_data(const sim_program *program)
{
    for (size_t i = 0; i < program->data.count; i++) {
        if (program->data.items[i].keep) {
            return true;
        }
    }
    return false;
}

static void end_phase(machine *sim, int rank, const ft_outcome *outcome)
{
    sim_referee *referee = &sim->referee;
    rank_state *state = &sim->ranks[rank];
    bool failed = outcome->failure != FT_FAILURE_NONE;
    if (sim->ended_count++ == 0) {
        sim->outcome = *outcome;
    } else if (outcome->failure != sim->outcome.failure ||
               strcmp(outcome->text, sim->outcome.text) != 0) {
        sim_violate(referee, "the ranks disagree on how phase %d ended", state->phase);
    }
    if (failed && relies_on_kept_data(referee->program)) {
        sim->phase_limit = state->phase + 1;
    }
    if (sim->ended_count == referee->options->rank_count) {
        sim->ended_count = 0;
        referee->result.elapsed_s = ft_seconds(sim->now_ns);
        if (failed && referee->result.failed_phases++ == 0) {
            referee->result.outcome = *outcome;
        }
        if (!failed) {
            sim_check_phase(referee, state->phase);
        }
    }
    state->phase++;
    state->in_wait = false;
    state->resume_ns = sim->now_ns + random_delay_ns(sim);
    push(&sim->agenda, state->resume_ns, (uint64_t)rank);
}

/* Returns whether a worker is free. */
static bool finish_jobs(machine *sim, rank_state *state)
{
    bool has_free = false;
    for (int i = 0; i < sim->referee.options->settings.workers; i++) {
        worker *hand = &state->workers[i];
        if (hand->is_busy && hand->end_ns <= sim->now_ns) {
            hand->is_busy = false;
            sim->idle_steps = 0;
            sim_finish_job(&sim->referee, state->core, sim->now_ns, i, &hand->job);
        }
        has_free |= !hand->is_busy;
    }
    return has_free;
}

static void start_jobs(machine *sim, int rank)
{
    rank_state *state = &sim->ranks[rank];
    for (int i = 0; i < sim->referee.options->settings.workers; i++) {
        worker *hand = &state->workers[i];
        if (!hand->is_busy && ft_core_start(state->core, sim->now_ns, i, &hand->job)) {
            double duration_s = sim_start_job(&sim->referee, sim->now_ns, rank, &hand->job);
            hand->is_busy = true;
            hand->end_ns = sim->now_ns + ft_capped_ns(duration_s);
            push(&sim->agenda, hand->end_ns, (uint64_t)rank);
        }
    }
}

static void step(machine *sim, int rank)
{
    rank_state *state = &sim->ranks[rank];
    if (!state->in_wait) {
        if (state->phase >= sim->phase_limit || sim->now_ns < state->resume_ns) {
            return;
        }
        sim_build_phase(&sim->referee, state->core, sim->now_ns, rank, state->phase);
        state->in_wait = true;
    }
    if (!finish_jobs(sim, state) && !sim->referee.options->has_helper) {
        return;
    }
    ft_heap_entry arrival = {0};
    while (state->inbox.count > 0 && state->inbox.items[0].key <= (double)sim->now_ns) {
        ft_heap_pop(&state->inbox, &arrival);
        ft_core_receive(state->core, sim->now_ns, sim->messages.items[arrival.value]);
    }
    start_jobs(sim, rank);
    int64_t deadline_ns = ft_core_poll(state->core, sim->now_ns);
    ft_outcome outcome;
    if (deadline_ns <= sim->now_ns) {
        sim_violate(&sim->referee, "a deadline lies in the past");
    } else if (ft_core_phase_ended(state->core, sim->now_ns, &outcome)) {
        end_phase(sim, rank, &outcome);
    } else if (deadline_ns != FT_NEVER &&
               (state->alarm_ns <= sim->now_ns || deadline_ns < state->alarm_ns)) {
        state->alarm_ns = deadline_ns;
        push(&sim->agenda, deadline_ns, (uint64_t)rank);
    }
}

static void create_cores(machine *sim)
{
    const sim_options *options = sim->referee.options;
    ft_driver driver = {.context = sim,
                        .send = send_message,
                        .retain = sim_retain,
                        .release = sim_release,
                        .deliver = sim_deliver,
                        .observe = sim_observe};
    ft_core_config config = {.rank_count = options->rank_count,
                             .settings = options->settings,
                             .has_helper = options->has_helper,
                             .latency_s = options->latency_s,
                             .bandwidth_bytes_per_s =
                                 options->bandwidth_bytes_per_s * (1 + options->bandwidth_error),
                             .seed = options->seed,
                             .window_bytes = options->window_bytes,
                             .archive_names = options->archive_names};
    for (; config.rank < options->rank_count; config.rank++) {
        rank_state *state = &sim->ranks[config.rank];
        /* Allocations that are made to fail do so only for a while. */
        while (!state->core) {
            state->core = ft_core_create(&config, &driver, 0);
        }
        state->resume_ns = random_delay_ns(sim);
        push(&sim->agenda, state->resume_ns, (uint64_t)config.rank);
    }
}

static void add_counters(ft_core_counters *totals, const ft_core_counters *counters)
{
    totals->migrations += counters->migrations;
    totals->migrated_bytes += counters->migrated_bytes;
    totals->messages_sent += counters->messages_sent;
    totals->bytes_sent += counters->bytes_sent;
    totals->held_back += counters->held_back;
    totals->data_entries += counters->data_entries;
    totals->plan_steps += counters->plan_steps;
    totals->threshold_idle_s += counters->threshold_idle_s;
    for (size_t reason = 0; reason < FT_REASON_LIMIT; reason++) {
        totals->decisions[reason] += counters->decisions[reason];
    }
}

static void close_rank(machine *sim, int rank)
{
    rank_state *state = &sim->ranks[rank];
    if (state->phase < sim->phase_limit) {
        sim_violate(&sim->referee, "rank %d hangs in phase %d", rank, state->phase);
    }
    ft_heap_entry left = {0};
    while (ft_heap_pop(&state->inbox, &left)) {
        sim_violate(&sim->referee, "a message to rank %d outlived its phase", rank);
        ft_message_destroy(sim->messages.items[left.value]);
    }
    add_counters(&sim->referee.result.totals, ft_core_get_counters(state->core));
    ft_core_destroy(state->core);
    ft_heap_free(&state->inbox);
}

sim_result sim_run(const sim_program *program, const sim_options *options)
{
    machine sim = {.ranks = calloc((size_t)options->rank_count, sizeof(rank_state)),
                   .random = {options->seed},
                   .phase_limit = program->phase_count};
    if (!sim.ranks || options->settings.workers > MOST_WORKERS) {
        unit_stop("cannot make the machine", __FILE__, __LINE__);
    }
    sim_referee_start(&sim.referee, program, options);
    sim_allocations.count = 0;
    sim_allocations.watching = true;
    create_cores(&sim);
    ft_heap_entry next = {0};
    while (sim.referee.result.violation[0] == '\0' && ft_heap_pop(&sim.agenda, &next)) {
        sim.now_ns = (int64_t)next.key;
        step(&sim, (int)next.value);
        sim.referee.result.steps++;
        if (++sim.idle_steps > MOST_IDLE_STEPS) {
            sim_violate(&sim.referee, "the ranks talk without end");
        }
    }
    sim_allocations.watching = false;
    for (int rank = 0; rank < options->rank_count; rank++) {
        close_rank(&sim, rank);
    }
    sim_referee_finish(&sim.referee);
    ft_heap_free(&sim.agenda);
    ft_array_free(&sim.messages);
    free(sim.ranks);
    return sim.referee.result;
}

void sim_result_free(sim_result *result)
{
    free(result->traces);
    result->traces = NULL;
}
