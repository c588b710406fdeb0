#include "runtime/mpi/helper.h"

#include "runtime/core/pacing.h"
#include "runtime/mpi/crew.h"
#include "runtime/mpi/threads.h"

enum {
    /* To wake it for each of many short phases would cost more than to let it doze between them. */
    PARK_AFTER_NS = 20000000,
    /* With so many fragments in one nap, the workers look for messages more often than it would. */
    MANY_FRAGMENTS = 4,
};

/* Does what is due, and returns how long to sleep. */
static int64_t serve(fragtune_runtime *runtime)
{
    ft_crew *crew = &runtime->crew;
    uint64_t fragment_count = crew->fragment_count - runtime->helper.seen_fragments;
    runtime->helper.seen_fragments = crew->fragment_count;
    if (fragment_count >= MANY_FRAGMENTS &&
        runtime->now_ns - crew->polled_ns < FT_LONGEST_NAP_NS / 2) {
        return FT_HELPER_REST_NS;
    }
    if (!crew->running || crew->busy_count < runtime->settings.workers) {
        return FT_LONGEST_NAP_NS;
    }
    ft_crew_look_for_messages(runtime);
    crew->deadline_ns = ft_core_poll(runtime->core, runtime->now_ns);
    return FT_MAX(ft_crew_nap_ns(runtime, crew->heard_ns), FT_SHORTEST_NAP_NS);
}

static void *run_helper(void *argument)
{
    fragtune_runtime *runtime = argument;
    ft_helper *helper = &runtime->helper;
    pthread_mutex_lock(&runtime->lock);
    while (!helper->stopping) {
        int64_t now_ns = ft_read_clock(runtime);
        helper->parked = !runtime->crew.running && now_ns - runtime->crew.polled_ns > PARK_AFTER_NS;
        ft_condition_wait(&helper->wake, &runtime->lock,
                          helper->parked ? FT_NEVER : now_ns + serve(runtime));
    }
    pthread_mutex_unlock(&runtime->lock);
    return NULL;
}

int ft_helper_start(fragtune_runtime *runtime, ft_error *error)
{
    ft_helper *helper = &runtime->helper;
    if (ft_thread_start(&helper->thread, "fragtune-helper", run_helper, runtime, error) != 0) {
        return -1;
    }
    helper->started = true;
    return 0;
}

void ft_helper_stop(fragtune_runtime *runtime)
{
    ft_helper *helper = &runtime->helper;
    if (!helper->started) {
        return;
    }
    pthread_mutex_lock(&runtime->lock);
    helper->stopping = true;
    pthread_cond_signal(&helper->wake);
    pthread_mutex_unlock(&runtime->lock);
    pthread_join(helper->thread, NULL);
}

void ft_helper_rouse(fragtune_runtime *runtime)
{
    if (runtime->helper.parked) {
        runtime->helper.parked = false;
        pthread_cond_signal(&runtime->helper.wake);
    }
}
