#include "collector/heartbeat.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "collector/guard.h"
#include "collector/kernel.h"
#include "collector/output.h"
#include "collector/sampler.h"
#include "collector/timer.h"
#include "common/array.h"

/* Beats come quickly at first, so that the timer is soon in use. */
static const int64_t FIRST_PERIOD_NS = 4000000;
static const int64_t PERIOD_NS = 250000000;

static pthread_t thread;
static bool running;
static bool stopping;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake;

static ft_trace_record note_alive(bool records_clock)
{
    ft_trace_record record = {.kind = FT_RECORD_CLOCK};
    ft_timer_read_both(&record.begin_ns, &record.realtime_ns);
    record.end_ns = record.begin_ns;
    ft_state->head.alive_realtime_ns = record.realtime_ns;
    ft_state->head.alive_ns = record.begin_ns;
    if (records_clock) {
        ft_lock();
        ft_output_write(&record);
        ft_unlock();
    }
    return record;
}

/* Beats fall on round real times. All ranks of a job are then disturbed at the same instant, where
 * otherwise each one's pause would hold up all the others in turn. */
static int64_t until_next_beat_ns(int64_t realtime_ns, int64_t period_ns)
{
    int64_t wait_ns = period_ns - realtime_ns % period_ns;
    return wait_ns < period_ns / 2 ? wait_ns + period_ns : wait_ns;
}

/* False if it is time to stop. */
static bool sleep_until(int64_t deadline_ns)
{
    const struct timespec deadline = {deadline_ns / FT_NS_PER_S, deadline_ns % FT_NS_PER_S};
    pthread_mutex_lock(&mutex);
    while (!stopping && pthread_cond_timedwait(&wake, &mutex, &deadline) == 0) {
    }
    bool goes_on = !stopping;
    pthread_mutex_unlock(&mutex);
    return goes_on;
}

/* Serves the sampler until then. False if it is time to stop. */
static bool look_until(int64_t deadline_ns)
{
    static int64_t next_look_ns;
    while (next_look_ns < deadline_ns) {
        if (!sleep_until(next_look_ns)) {
            return false;
        }
        const int64_t period_ns = ft_sampler_look();
        int64_t realtime_ns = 0;
        ft_timer_read_both(&next_look_ns, &realtime_ns);
        next_look_ns =
            period_ns > 0 ? next_look_ns + until_next_beat_ns(realtime_ns, period_ns) : INT64_MAX;
    }
    return sleep_until(deadline_ns);
}

static void *beat(void *unused)
{
    ft_guard_thread();
    const int64_t start_ns = ft_clock_ns();
    int64_t next_clock_ns = start_ns + FT_NS_PER_S;
    int64_t shared_second = 0;
    for (int64_t period_ns = FIRST_PERIOD_NS;; period_ns = FT_MIN(2 * period_ns, PERIOD_NS)) {
        bool records_clock = ft_clock_ns() >= next_clock_ns;
        ft_trace_record now = note_alive(records_clock);
        int64_t wait_ns = until_next_beat_ns(now.realtime_ns, period_ns);
        ft_timer_adjust(wait_ns);
        /* The interval grows with the run, so that a run of weeks has a few hundred readings. */
        if (records_clock) {
            next_clock_ns = now.begin_ns + FT_NS_PER_S + (now.begin_ns - start_ns) / 32;
        }
        if (now.realtime_ns / FT_NS_PER_S != shared_second) {
            shared_second = now.realtime_ns / FT_NS_PER_S;
            ft_output_share();
        }
        if (!look_until(now.begin_ns + wait_ns)) {
            return unused;
        }
    }
}

/* A direct call would go to the collector's own wrapper, past a sanitizer that is linked into the
 * program and must know every thread. */
static bool start_thread(void)
{
    int (*create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *) = NULL;
    void *symbol = dlsym(RTLD_DEFAULT, "pthread_create");
    memcpy((void *)&create, (void *)&symbol, sizeof symbol);
    return create != NULL && create(&thread, NULL, beat, NULL) == 0;
}

void ft_heartbeat_start(void)
{
    pthread_condattr_t attributes;
    if (pthread_condattr_init(&attributes) != 0 ||
        pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC) != 0 ||
        pthread_cond_init(&wake, &attributes) != 0) {
        return;
    }
    /* The program's signals are for its own threads. */
    sigset_t all;
    sigset_t programs;
    sigfillset(&all);
    ft_mask_signals(SIG_SETMASK, &all, &programs);
    running = start_thread();
    ft_mask_signals(SIG_SETMASK, &programs, NULL);
    if (running) {
        pthread_setname_np(thread, "fragtune");
    }
}

void ft_heartbeat_stop(void)
{
    if (running) {
        pthread_mutex_lock(&mutex);
        stopping = true;
        pthread_cond_signal(&wake);
        pthread_mutex_unlock(&mutex);
        pthread_join(thread, NULL);
    }
    note_alive(true);
}
