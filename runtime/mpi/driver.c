#include "runtime/mpi/driver.h"

#include "runtime/mpi/batch.h"
#include "runtime/mpi/progress.h"
#include "runtime/mpi/survey.h"

static void send_message(void *context, ft_message *message)
{
    fragtune_runtime *runtime = context;
    runtime->pool.has_sent = true;
    ft_transport_send(runtime->transport, message);
}

static void receive_message(void *context, ft_message *message)
{
    fragtune_runtime *runtime = context;
    if (!ft_progress_receive(runtime, message)) {
        message->destination = runtime->ranks.rank;
        ft_core_receive(runtime->core, ft_read_clock(runtime), message);
        ft_batch_raise_failure(runtime);
    }
}

static void retain(void *context, void *handle)
{
    (void)context;
    ((ft_buffer *)handle)->references++;
}

static void release(void *context, void *handle)
{
    (void)context;
    ft_buffer_release(handle);
}

static void observe(void *context, const ft_event *event)
{
    const fragtune_runtime *runtime = context;
    if (runtime->collector && event->kind == FT_EVENT_START) {
        ft_event start = *event;
        start.start.leader = (uint64_t)((int64_t)ft_world_rank_of_leader(&runtime->ranks) + 1);
        start.start.copy_bytes_per_s = runtime->ranks.rank == 0 ? ft_measure_copying() : 0;
        runtime->collector->event(&start);
    } else if (runtime->collector) {
        runtime->collector->event(event);
    }
}

int ft_driver_connect(fragtune_runtime *runtime)
{
    runtime->collector = ft_find_collector();
    ft_core_config config = {.rank = runtime->ranks.rank,
                             .rank_count = runtime->ranks.count,
                             .settings = runtime->settings,
                             .has_helper = runtime->has_helper,
                             .latency_s = runtime->link.latency_s,
                             .bandwidth_bytes_per_s = runtime->link.bandwidth_bytes_per_s};
    ft_driver driver = {.context = runtime,
                        .send = send_message,
                        .retain = retain,
                        .release = release,
                        .pack = ft_batch_pack,
                        .deliver = ft_batch_deliver,
                        .observe = runtime->collector ? observe : NULL};
    runtime->transport = ft_transport_create(&runtime->ranks, receive_message, runtime);
    runtime->core = ft_core_create(&config, &driver, ft_read_clock(runtime));
    return runtime->transport && runtime->core ? 0 : -1;
}

bool ft_driver_poll(fragtune_runtime *runtime)
{
    bool advanced = ft_transport_poll(runtime->transport);
    runtime->pool.polled_ns = ft_read_clock(runtime);
    if (advanced) {
        runtime->pool.received_ns = runtime->now_ns;
    }
    ft_progress_add(runtime, 0);
    if (ft_transport_take_shortage(runtime->transport)) {
        ft_core_fail(runtime->core, FT_FAILURE_MEMORY, NULL);
    }
    if (ft_transport_breakdown(runtime->transport)) {
        runtime->pool.running = false;
    }
    return advanced;
}
