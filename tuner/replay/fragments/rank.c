#include "tuner/replay/fragments/simulation.h"

#include "runtime/core/pacing.h"

enum {
    WAKE_NS = 60000 /* how much later than asked a sleeping thread runs again */
};

static void catch_up(ft_virtual_rank *rank, int64_t now_ns)
{
    ft_rank_account(rank, now_ns);
    rank->clock_ns = FT_MAX(rank->clock_ns, now_ns);
}

/* ---- Looking for messages ---- */

/* Of an idle worker, or else of the helper. */
static int64_t nap_ns(const ft_virtual_rank *rank, int64_t now_ns)
{
    bool in_transfer = rank->simulation->links == FT_LINKS_MEMORY ? rank->uncopied_messages > 0
                                                                  : rank->inbound_payloads > 0;
    int64_t silence_ns = now_ns - rank->heard_ns;
    if (rank->free_workers == 0) {
        return WAKE_NS + ft_helper_nap_ns(in_transfer ? 0 : silence_ns);
    }
    int64_t idle_ns = now_ns - rank->idle_since_ns;
    if (idle_ns < FT_SPIN_NS || silence_ns < FT_REPLY_SPIN_NS) {
        return 0;
    }
    int64_t longest_ns = in_transfer ? FT_TRANSFER_NAP_NS : FT_LONGEST_NAP_NS;
    return WAKE_NS + FT_MIN(ft_nap_ns(FT_MIN(silence_ns, idle_ns)), longest_ns);
}

/* When something that happens now is seen. */
static int64_t notice_ns(ft_virtual_rank *rank, int64_t now_ns)
{
    return now_ns +
           (int64_t)(ft_random_unit(&rank->simulation->random) * (double)nap_ns(rank, now_ns));
}

/* Whether a look at that time would come before a worker's own, at the end of its fragment. The
 * helper rests while fragments are short. */
static bool is_look_needed(const ft_virtual_rank *rank, int64_t time_ns)
{
    if (rank->free_workers > 0) {
        return true;
    }
    const ft_virtual_worker *worker = rank->workers;
    return rank->simulation->has_helper && time_ns < worker->end_ns &&
           worker->end_ns - worker->start_ns > FT_LONG_FRAGMENT_NS;
}

static void plan_look(ft_virtual_rank *rank, int64_t time_ns)
{
    if (time_ns < rank->look_ns && is_look_needed(rank, time_ns)) {
        rank->look_ns = time_ns;
        ft_agenda_add(&rank->simulation->agenda, time_ns, FT_STEP_LOOK, rank->number);
    }
}

void ft_rank_alert(ft_virtual_rank *rank, int64_t now_ns)
{
    if (rank->waiting) {
        plan_look(rank, FT_MAX(notice_ns(rank, now_ns), rank->clock_ns));
    }
}

/* ---- Running fragments ---- */

static void plan_worker_step(ft_virtual_rank *rank, ft_virtual_worker *worker)
{
    worker->due_ns = worker->end_ns;
    if (worker->children.next < worker->children.end) {
        int64_t offset_ns = ft_virtual_ns(worker->children.next->offset_s * worker->stretch);
        worker->due_ns = FT_MIN(worker->start_ns + offset_ns, worker->end_ns);
    }
    ft_agenda_add(&rank->simulation->agenda, worker->due_ns, FT_STEP_WORKER,
                  (uint32_t)(worker - rank->simulation->workers));
}

/* The kernel begins once the driver has sent what was due. */
static void launch(ft_virtual_rank *rank, ft_virtual_worker *worker)
{
    ft_simulation *simulation = rank->simulation;
    int64_t duration_ns = ft_virtual_ns(ft_program_identify(rank, worker));
    worker->start_ns = rank->clock_ns + simulation->fragment_cost_ns;
    worker->end_ns = worker->start_ns + duration_ns;
    simulation->totals.work_s += ft_seconds(duration_ns);
    simulation->totals.overhead_s += ft_seconds(simulation->fragment_cost_ns);
    rank->free_workers--;
    plan_worker_step(rank, worker);
}

static void finish(ft_virtual_rank *rank, int number)
{
    ft_virtual_worker *worker = &rank->workers[number];
    ft_result result = {.start_ns = worker->start_ns};
    if (worker->fragment != FT_NONE) {
        for (size_t i = 0; i < worker->job.output_count; i++) {
            worker->job.outputs[i].size_bytes = worker->output_bytes[i];
        }
    } else if (worker->job.spawning_rank != (int)rank->number) {
        result.results.size_bytes = worker->job.batch.result_bytes;
    }
    worker->busy = false;
    rank->free_workers++;
    rank->idle_since_ns = rank->clock_ns;
    ft_core_finish(rank->core, rank->clock_ns, number, &result);
}

/* ---- One turn of the driver's loop ---- */

static int64_t poll_core(ft_virtual_rank *rank)
{
    ft_simulation *simulation = rank->simulation;
    int64_t deadline_ns = ft_core_poll(rank->core, rank->clock_ns);
    uint64_t steps = rank->counters->plan_steps - rank->plan_steps;
    if (steps > 0) {
        rank->plan_steps += steps;
        ft_rank_charge(rank, ft_virtual_ns((double)steps * simulation->plan_step_s),
                       &simulation->totals.overhead_s);
    }
    return deadline_ns;
}

static void take_turn(ft_virtual_rank *rank)
{
    ft_simulation *simulation = rank->simulation;
    ft_mail_collect(rank);
    int started = 0;
    for (int i = 0; started < rank->free_workers && i < simulation->worker_count; i++) {
        ft_virtual_worker *worker = &rank->workers[i];
        if (worker->busy) {
            continue;
        }
        if (!ft_core_start(rank->core, rank->clock_ns, i, &worker->job)) {
            break;
        }
        worker->busy = true;
        worker->end_ns = FT_NEVER;
        started++;
    }
    int64_t deadline_ns = poll_core(rank);
    for (ft_virtual_worker *worker = rank->workers; started > 0; worker++) {
        if (worker->busy && worker->end_ns == FT_NEVER) {
            launch(rank, worker);
            started--;
        }
    }
    if (rank->free_workers == simulation->worker_count &&
        ft_core_phase_ended(rank->core, rank->clock_ns, &simulation->outcome)) {
        rank->waiting = false;
        rank->look_ns = FT_NEVER;
        rank->phase++;
        rank->received_bytes = 0;
        ft_program_resume(rank);
    } else if (rank->free_workers > 0 && ft_core_ready_count(rank->core) > 0) {
        plan_look(rank, rank->clock_ns + 1);
    } else if (deadline_ns != FT_NEVER) {
        int64_t pause_ns = rank->free_workers > 0 ? 0 : FT_HELPER_SHORTEST_NAP_NS;
        plan_look(rank, FT_MAX(deadline_ns, rank->clock_ns + pause_ns));
    }
}

void ft_rank_enter_wait(ft_virtual_rank *rank, const ft_step *step)
{
    catch_up(rank, step->time_ns);
    ft_program_enter_wait(rank);
    rank->waiting = true;
    rank->heard_ns = rank->clock_ns;
    rank->idle_since_ns = rank->clock_ns;
    take_turn(rank);
}

void ft_rank_look(ft_virtual_rank *rank, const ft_step *step)
{
    if (!ft_step_is_at(step, rank->look_ns)) {
        return;
    }
    int64_t now_ns = rank->look_ns;
    rank->look_ns = FT_NEVER;
    if (rank->free_workers > 0 || rank->simulation->has_helper) {
        catch_up(rank, now_ns);
        take_turn(rank);
    }
}

/* Spawns the children that are due, and those that follow too closely for anyone to tell. */
static void spawn_children(ft_virtual_rank *rank, ft_virtual_worker *worker)
{
    double until_s = worker->children.next->offset_s + ft_seconds(FT_POLL_INTERVAL_NS);
    ft_cues *children = &worker->children;
    for (; children->next < children->end && children->next->offset_s <= until_s;
         children->next++) {
        ft_program_spawn(rank, children->next->subject, worker->job.id);
    }
}

void ft_rank_advance_worker(ft_virtual_rank *rank, int number, const ft_step *step)
{
    ft_virtual_worker *worker = &rank->workers[number];
    catch_up(rank, FT_MAX(worker->due_ns, step->time_ns));
    if (worker->children.next < worker->children.end) {
        spawn_children(rank, worker);
        plan_worker_step(rank, worker);
        ft_rank_alert(rank, rank->clock_ns);
    } else if (worker->lost_ns > 0) {
        worker->end_ns = FT_MIN(worker->end_ns + worker->lost_ns, FT_HORIZON_NS);
        worker->lost_ns = 0;
        plan_worker_step(rank, worker);
    } else {
        finish(rank, number);
        take_turn(rank);
    }
}
