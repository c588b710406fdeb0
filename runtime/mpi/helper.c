#include "runtime/mpi/helper.h"

#include "runtime/core/pacing.h"
#include "runtime/mpi/driver.h"
#include "runtime/mpi/threads.h"

/* The helper keeps its timer between short phases: waking it for each would cost more. */
static const int64_t PARK_AFTER_NS = 2 * FT_HELPER_LONGEST_REST_NS;

/* Does what is due, and returns when to wake next. */
static int64_t serve(fragtune_runtime *runtime)
{
    ft_thread_pool *pool = &runtime->pool;
    ft_helper *helper = &runtime->helper;
    int64_t now_ns = ft_read_clock(runtime);
    if (!pool->running && now_ns - pool->polled_ns > PARK_AFTER_NS) {
        return FT_NEVER;
    }
    if (!pool->running || pool->busy_count < runtime->settings.workers) {
        return now_ns + ft_helper_rest_ns(now_ns - helper->needed_ns);
    }
    if (now_ns - pool->started_ns > FT_LONG_FRAGMENT_NS) {
        helper->needed_ns = now_ns;
    }
    ft_driver_poll(runtime);
    pool->deadline_ns = ft_core_poll(runtime->core, runtime->now_ns);
    if (now_ns - helper->needed_ns > 2 * FT_LONG_FRAGMENT_NS) {
        return now_ns + ft_helper_rest_ns(now_ns - helper->needed_ns);
    }
    now_ns = ft_read_clock(runtime);
    int64_t silence_ns = ft_transport_is_busy(runtime->transport) ? 0 : now_ns - pool->received_ns;
    return FT_MAX(FT_MIN(now_ns + ft_helper_nap_ns(silence_ns), pool->deadline_ns),
                  now_ns + FT_HELPER_SHORTEST_NAP_NS);
}

static void *run_helper(void *argument)
{
    fragtune_runtime *runtime = argument;
    ft_helper *helper = &runtime->helper;
    pthread_mutex_lock(&runtime->lock);
    while (!helper->stopping) {
        helper->due_ns = serve(runtime);
        ft_condition_wait(&helper->wake, &runtime->lock, helper->due_ns);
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

void ft_helper_expect(fragtune_runtime *runtime, int64_t duration_ns)
{
    ft_helper *helper = &runtime->helper;
    bool is_long = duration_ns > FT_LONG_FRAGMENT_NS;
    if (is_long) {
        helper->needed_ns = runtime->now_ns;
    }
    if (helper->due_ns == FT_NEVER ||
        (is_long && helper->due_ns - runtime->now_ns > FT_HELPER_LONGEST_NAP_NS)) {
        helper->due_ns = runtime->now_ns;
        pthread_cond_signal(&helper->wake);
    }
}
