#include "runtime/mpi/progress.h"

#include <string.h>

enum {
    SHORTEST_INTERVAL_NS = 200000000,
    INTERVAL_PER_RANK_NS = 1000000 /* so rank 0 gets at most 1,000 reports a second */
};

static int64_t next_due_ns(const fragtune_runtime *runtime)
{
    return runtime->now_ns +
           FT_MAX(SHORTEST_INTERVAL_NS, (int64_t)runtime->ranks.count * INTERVAL_PER_RANK_NS);
}

/* A report of the next map can arrive while rank 0 is still ending this one. */
static void add_report(fragtune_runtime *runtime, const ft_progress *report)
{
    ft_progress *sum = &runtime->progress[report->phase % 2];
    if (report->phase > sum->phase) {
        *sum = *report;
    } else if (report->phase == sum->phase) {
        sum->ranks += report->ranks;
        sum->total_items += report->total_items;
        sum->done_items += report->done_items;
    }
}

static bool send_report(fragtune_runtime *runtime, const ft_progress *report)
{
    ft_buffer *buffer = ft_buffer_create(sizeof *report);
    ft_message *message = buffer ? ft_message_create(0, 1) : NULL;
    if (!message) {
        ft_buffer_release(buffer);
        return false;
    }
    memcpy(buffer->bytes, report, sizeof *report);
    message->destination = 0;
    message->payloads[0] = (ft_payload){buffer, sizeof *report};
    ft_transport_send(runtime->transport, message);
    return true;
}

/* On rank 0, once every rank has said how many items it has. */
static void show(const fragtune_runtime *runtime, uint64_t phase, bool is_over)
{
    const fragtune_loop *loop = &runtime->map.loop;
    const ft_progress *sum = &runtime->progress[phase % 2];
    if (loop->progress && sum->phase == phase && sum->ranks == (uint64_t)runtime->ranks.count) {
        loop->progress(is_over ? sum->total_items : sum->done_items, sum->total_items,
                       loop->context);
    }
}

void ft_progress_report(fragtune_runtime *runtime)
{
    ft_map *map = &runtime->map;
    map->report_due_ns = next_due_ns(runtime);
    ft_progress report = {.phase = runtime->phase_count,
                          .ranks = !map->has_reported,
                          .total_items = map->has_reported ? 0 : map->loop.count,
                          .done_items = map->unreported_items};
    if (runtime->ranks.rank == 0) {
        add_report(runtime, &report);
        show(runtime, report.phase, false);
    } else if (report.ranks + report.done_items == 0 || !send_report(runtime, &report)) {
        return;
    }
    map->has_reported = true;
    map->unreported_items = 0;
}

void ft_progress_begin(fragtune_runtime *runtime)
{
    runtime->map.report_due_ns = next_due_ns(runtime);
    if (runtime->map.loop.progress) {
        ft_progress_report(runtime);
    }
}

void ft_progress_end(fragtune_runtime *runtime)
{
    if (runtime->ranks.rank == 0) {
        show(runtime, runtime->phase_count - 1, true);
    }
}

bool ft_progress_receive(fragtune_runtime *runtime, ft_message *message)
{
    if (message->record_bytes > 0) {
        return false;
    }
    ft_buffer *buffer = message->payloads[0].handle;
    if (buffer) {
        add_report(runtime, (const void *)buffer->bytes);
    }
    ft_buffer_release(buffer);
    ft_message_destroy(message);
    return true;
}
