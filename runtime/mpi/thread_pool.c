#include "runtime/mpi/thread_pool.h"

#include "runtime/core/pacing.h"
#include "runtime/mpi/call.h"
#include "runtime/mpi/driver.h"
#include "runtime/mpi/helper.h"
#include "runtime/mpi/progress.h"
#include "runtime/mpi/threads.h"

void ft_thread_pool_offer_work(fragtune_runtime *runtime)
{
    ft_thread_pool *pool = &runtime->pool;
    if (pool->sleeper_count > 0 && pool->running && ft_core_ready_count(runtime->core) > 0) {
        pthread_cond_signal(&pool->wake);
    }
}

static void sleep_until(fragtune_runtime *runtime, int64_t deadline_ns)
{
    runtime->pool.sleeper_count++;
    ft_condition_wait(&runtime->pool.wake, &runtime->lock, deadline_ns);
    runtime->pool.sleeper_count--;
}

/* `clock_is_stale`: messages were sent since now_ns, and their time is not the fragment's. */
static void run_job(fragtune_call *call, int worker, bool clock_is_stale)
{
    fragtune_runtime *runtime = call->runtime;
    ft_thread_pool *pool = &runtime->pool;
    pool->busy_count++;
    pool->started_ns = runtime->now_ns;
    ft_helper_expect(runtime, pool->last_duration_ns);
    if (pool->sleeper_count > 0 && (!pool->has_poller || ft_core_ready_count(runtime->core) > 0)) {
        pthread_cond_signal(&pool->wake);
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
    pool->busy_count--;
    pool->last_duration_ns = ft_read_clock(runtime) - start_ns;
    runtime->kernel_ns += pool->last_duration_ns;
    ft_core_finish(runtime->core, runtime->now_ns, worker, &call->result);
    ft_progress_add(runtime, call->job.batch.item_count);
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

/* How long the polling worker may sleep: the longer no message has come, the longer. */
static int64_t choose_nap_ns(const fragtune_runtime *runtime, int64_t silent_since_ns)
{
    int64_t nap_ns = ft_nap_ns(runtime->now_ns - silent_since_ns);
    if (ft_transport_is_busy(runtime->transport)) {
        nap_ns = FT_MIN(nap_ns, FT_TRANSFER_NAP_NS);
    }
    return FT_MIN(nap_ns, runtime->pool.deadline_ns - runtime->now_ns);
}

/* Spins or sleeps briefly. The worker has had no fragment since `idle_since_ns`. */
static void idle(fragtune_runtime *runtime, int64_t idle_since_ns)
{
    ft_thread_pool *pool = &runtime->pool;
    if (pool->has_poller) {
        sleep_until(runtime, FT_NEVER);
        return;
    }
    /* A message extends the spin only briefly, since refused steals may go on for hours. */
    int64_t spin_ns = runtime->ranks.spin_ns;
    bool spins = runtime->now_ns - idle_since_ns < spin_ns ||
                 runtime->now_ns - pool->received_ns < FT_MIN(spin_ns, FT_REPLY_SPIN_NS);
    pool->has_poller = true;
    if (!spins) {
        int64_t nap_ns = choose_nap_ns(runtime, FT_MAX(idle_since_ns, pool->received_ns));
        sleep_until(runtime, runtime->now_ns + nap_ns);
    } else if (runtime->settings.workers > 1) {
        spin(runtime);
    }
    pool->has_poller = false;
}

static void work(fragtune_runtime *runtime, int worker)
{
    ft_thread_pool *pool = &runtime->pool;
    fragtune_call call = {.runtime = runtime};
    int64_t idle_since_ns = ft_read_clock(runtime);
    bool was_idle = true;
    bool has_peers = runtime->ranks.count > 1;
    while (pool->running) {
        if (has_peers && (was_idle || runtime->now_ns - pool->polled_ns >= FT_POLL_INTERVAL_NS)) {
            ft_driver_poll(runtime);
        } else if (was_idle) {
            ft_read_clock(runtime);
        }
        pool->has_sent = false;
        bool started = ft_core_start(runtime->core, runtime->now_ns, worker, &call.job);
        pool->deadline_ns = ft_core_poll(runtime->core, runtime->now_ns);
        was_idle = !started;
        if (started) {
            run_job(&call, worker, pool->has_sent);
            idle_since_ns = runtime->now_ns;
        } else if (ft_core_phase_ended(runtime->core, runtime->now_ns, &pool->outcome)) {
            pool->running = false;
        } else if (pool->running && ft_core_ready_count(runtime->core) == 0) {
            idle(runtime, idle_since_ns);
        }
    }
    if (pool->sleeper_count > 0) {
        pthread_cond_broadcast(&pool->wake);
    }
}

void ft_thread_pool_run_phase(fragtune_runtime *runtime)
{
    ft_thread_pool *pool = &runtime->pool;
    pool->running = true;
    work(runtime, 0);
    /* Only after a breakdown can a kernel still be running. */
    while (pool->busy_count > 0) {
        sleep_until(runtime, FT_NEVER);
    }
}

static void *run_worker(void *argument)
{
    const ft_worker_thread *worker = argument;
    fragtune_runtime *runtime = worker->runtime;
    pthread_mutex_lock(&runtime->lock);
    while (!runtime->pool.stopping) {
        if (runtime->pool.running) {
            work(runtime, worker->index);
        } else {
            sleep_until(runtime, FT_NEVER);
        }
    }
    pthread_mutex_unlock(&runtime->lock);
    return NULL;
}

int ft_thread_pool_start(fragtune_runtime *runtime, ft_error *error)
{
    ft_thread_pool *pool = &runtime->pool;
    pool->last_duration_ns = INT64_MAX;
    pool->workers = calloc((size_t)runtime->settings.workers, sizeof *pool->workers);
    if (!pool->workers) {
        return ft_fail_memory(error);
    }
    for (int index = 1; index < runtime->settings.workers; index++) {
        ft_worker_thread *worker = &pool->workers[index];
        *worker = (ft_worker_thread){.runtime = runtime, .index = index};
        if (ft_thread_start(&worker->thread, "fragtune-worker", run_worker, worker, error) != 0) {
            return -1;
        }
        pool->thread_count++;
    }
    return 0;
}

void ft_thread_pool_stop(fragtune_runtime *runtime)
{
    ft_thread_pool *pool = &runtime->pool;
    pthread_mutex_lock(&runtime->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&runtime->lock);
    for (int index = 1; index <= pool->thread_count; index++) {
        pthread_join(pool->workers[index].thread, NULL);
    }
    free(pool->workers);
}
