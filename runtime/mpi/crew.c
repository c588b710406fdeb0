#include "runtime/mpi/crew.h"

#include "runtime/core/pacing.h"
#include "runtime/mpi/call.h"
#include "runtime/mpi/helper.h"
#include "runtime/mpi/threads.h"

/* ---- Messages ---- */

bool ft_crew_look_for_messages(fragtune_runtime *runtime)
{
    bool advanced = ft_transport_poll(runtime->transport);
    runtime->crew.polled_ns = ft_read_clock(runtime);
    if (advanced) {
        runtime->crew.heard_ns = runtime->now_ns;
    }
    if (ft_transport_take_shortage(runtime->transport)) {
        ft_core_fail(runtime->core, FT_FAILURE_MEMORY, NULL);
    }
    if (ft_transport_breakdown(runtime->transport)) {
        runtime->crew.running = false;
    }
    return advanced;
}

/* ---- One worker ---- */

void ft_crew_offer_work(fragtune_runtime *runtime)
{
    ft_crew *crew = &runtime->crew;
    if (crew->sleeper_count > 0 && crew->running && ft_core_ready_count(runtime->core) > 0) {
        pthread_cond_signal(&crew->wake);
    }
}

static void sleep_until(fragtune_runtime *runtime, int64_t deadline_ns)
{
    runtime->crew.sleeper_count++;
    ft_condition_wait(&runtime->crew.wake, &runtime->lock, deadline_ns);
    runtime->crew.sleeper_count--;
}

/* `clock_is_stale`: enough has happened since the job was started that it should not be charged. */
static void run_job(fragtune_call *call, int worker, bool clock_is_stale)
{
    fragtune_runtime *runtime = call->runtime;
    ft_crew *crew = &runtime->crew;
    crew->busy_count++;
    crew->started_ns = runtime->now_ns;
    ft_helper_expect(runtime, crew->last_duration_ns);
    if (crew->sleeper_count > 0 && (!crew->has_watcher || ft_core_ready_count(runtime->core) > 0)) {
        pthread_cond_signal(&crew->wake);
        clock_is_stale = true;
    }
    int64_t start_ns = runtime->now_ns;
    pthread_mutex_unlock(&runtime->lock);

    if (clock_is_stale || runtime->collector) {
        start_ns = ft_clock_ns();
    }
    call->result = (ft_result){.start_ns = start_ns};
    ft_call_run(call);

    pthread_mutex_lock(&runtime->lock);
    crew->busy_count--;
    crew->last_duration_ns = ft_read_clock(runtime) - start_ns;
    runtime->kernel_ns += crew->last_duration_ns;
    ft_core_finish(runtime->core, runtime->now_ns, worker, &call->result);
}

/* Lets the other workers have the lock for a moment. */
static void spin(fragtune_runtime *runtime)
{
    enum {
        PAUSE_NS = 1000
    };
    int64_t until_ns = runtime->now_ns + PAUSE_NS;
    pthread_mutex_unlock(&runtime->lock);
    while (ft_clock_ns() < until_ns) {
    }
    pthread_mutex_lock(&runtime->lock);
}

/* How long the watcher may sleep now, having heard nothing since then. */
static int64_t choose_nap_ns(const fragtune_runtime *runtime, int64_t silent_since_ns)
{
    int64_t nap_ns = ft_nap_ns(runtime->now_ns - silent_since_ns);
    if (ft_transport_is_busy(runtime->transport)) {
        nap_ns = FT_MIN(nap_ns, FT_TRANSFER_NAP_NS);
    }
    return FT_MIN(nap_ns, runtime->crew.deadline_ns - runtime->now_ns);
}

/* Passes some time, for a worker that has had no fragment since `idle_since_ns`. */
static void idle(fragtune_runtime *runtime, int64_t idle_since_ns)
{
    ft_crew *crew = &runtime->crew;
    if (crew->has_watcher) {
        sleep_until(runtime, FT_NEVER);
        return;
    }
    /* Messages alone, such as a thief's refusals, buy only a short spin: they may go on for hours.
     */
    int64_t spin_ns = runtime->ranks.spin_ns;
    bool spins = runtime->now_ns - idle_since_ns < spin_ns ||
                 runtime->now_ns - crew->heard_ns < FT_MIN(spin_ns, FT_REPLY_SPIN_NS);
    crew->has_watcher = true;
    if (!spins) {
        int64_t nap_ns = choose_nap_ns(runtime, FT_MAX(idle_since_ns, crew->heard_ns));
        sleep_until(runtime, runtime->now_ns + nap_ns);
    } else if (runtime->settings.workers > 1) {
        spin(runtime);
    }
    crew->has_watcher = false;
}

static void work(fragtune_runtime *runtime, int worker)
{
    ft_crew *crew = &runtime->crew;
    fragtune_call call = {.runtime = runtime};
    int64_t idle_since_ns = ft_read_clock(runtime);
    bool was_idle = true;
    bool has_peers = runtime->ranks.count > 1;
    while (crew->running) {
        if (has_peers && (was_idle || runtime->now_ns - crew->polled_ns >= FT_POLL_INTERVAL_NS)) {
            ft_crew_look_for_messages(runtime);
        } else if (was_idle) {
            ft_read_clock(runtime);
        }
        crew->has_sent = false;
        bool started = ft_core_start(runtime->core, runtime->now_ns, worker, &call.job);
        crew->deadline_ns = ft_core_poll(runtime->core, runtime->now_ns);
        was_idle = !started;
        if (started) {
            run_job(&call, worker, crew->has_sent);
            idle_since_ns = runtime->now_ns;
        } else if (ft_core_phase_ended(runtime->core, runtime->now_ns, &crew->outcome)) {
            crew->running = false;
        } else if (crew->running && ft_core_ready_count(runtime->core) == 0) {
            idle(runtime, idle_since_ns);
        }
    }
    if (crew->sleeper_count > 0) {
        pthread_cond_broadcast(&crew->wake);
    }
}

/* ---- The crew ---- */

void ft_crew_run_phase(fragtune_runtime *runtime)
{
    ft_crew *crew = &runtime->crew;
    crew->running = true;
    work(runtime, 0);
    /* Only after a breakdown can a kernel still be running. */
    while (crew->busy_count > 0) {
        sleep_until(runtime, FT_NEVER);
    }
}

static void *run_worker(void *argument)
{
    const ft_worker_thread *worker = argument;
    fragtune_runtime *runtime = worker->runtime;
    pthread_mutex_lock(&runtime->lock);
    while (!runtime->crew.stopping) {
        if (runtime->crew.running) {
            work(runtime, worker->index);
        } else {
            sleep_until(runtime, FT_NEVER);
        }
    }
    pthread_mutex_unlock(&runtime->lock);
    return NULL;
}

int ft_crew_start(fragtune_runtime *runtime, ft_error *error)
{
    ft_crew *crew = &runtime->crew;
    crew->last_duration_ns = INT64_MAX;
    crew->workers = calloc((size_t)runtime->settings.workers, sizeof *crew->workers);
    if (!crew->workers) {
        return ft_fail_memory(error);
    }
    for (int index = 1; index < runtime->settings.workers; index++) {
        ft_worker_thread *worker = &crew->workers[index];
        *worker = (ft_worker_thread){.runtime = runtime, .index = index};
        if (ft_thread_start(&worker->thread, "fragtune-worker", run_worker, worker, error) != 0) {
            return -1;
        }
        crew->thread_count++;
    }
    return 0;
}

void ft_crew_stop(fragtune_runtime *runtime)
{
    ft_crew *crew = &runtime->crew;
    pthread_mutex_lock(&runtime->lock);
    crew->stopping = true;
    pthread_cond_broadcast(&crew->wake);
    pthread_mutex_unlock(&runtime->lock);
    for (int index = 1; index <= crew->thread_count; index++) {
        pthread_join(crew->workers[index].thread, NULL);
    }
    free(crew->workers);
}
