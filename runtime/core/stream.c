#include "runtime/core/stream.h"

#include <math.h>

#include "runtime/core/pacing.h"

/* A promise lapses when its receiver has had this many times as long as it should need. */
static const double lapse_margin = 1.25;
static const double clearly_slower = 1.5;
static const double overpromised_share = 1.5;

/* A late answer is put down to the link only if that had something to carry, and within reason. */
static const double least_telling_queue_s = 1e-3;
static const double most_lateness = 64;
static const double lateness_memory = 32;

static ft_stream *stream_to(ft_streams *streams, int receiver)
{
    const uint64_t *index = ft_id_map_find(&streams->stream_of, (uint64_t)receiver);
    if (index) {
        return &streams->all.items[*index];
    }
    if (ft_array_reserve(&streams->all, streams->all.count + 1) != 0 ||
        ft_id_map_put(&streams->stream_of, (uint64_t)receiver, streams->all.count) != 0) {
        ft_fail_for_memory(streams->context);
        return NULL;
    }
    ft_stream *stream = &streams->all.items[streams->all.count++];
    *stream = (ft_stream){.receiver = receiver, .slowness = 1};
    return stream;
}

void ft_stream_queue(ft_streams *streams, ft_stream *stream)
{
    if (stream->queued) {
        return;
    }
    size_t link = (size_t)(stream - streams->all.items) + 1;
    stream->queued = true;
    stream->next_queued = 0;
    *(streams->first_queued ? &streams->all.items[streams->last_queued - 1].next_queued
                            : &streams->first_queued) = link;
    streams->last_queued = link;
}

void ft_stream_set_remaining(ft_streams *streams, ft_stream *stream, double remaining_s)
{
    remaining_s = FT_MAX(remaining_s, 0);
    streams->promised_s += remaining_s - stream->remaining_s;
    stream->remaining_s = remaining_s;
}

void ft_streams_take_order(ft_streams *streams, const ft_order *order)
{
    ft_stream *stream = stream_to(streams, order->receiver);
    if (!stream) {
        return;
    }
    int workers = streams->context->config.settings.workers;
    if (!stream->open) {
        stream->open = true;
        stream->sent_count = 0;
        stream->queued_s = 0;
        stream->link_s = 0;
        stream->ready_count = 0;
        stream->idle_ns = streams->context->now_ns + ft_capped_ns(order->backlog_s);
        stream->free_workers = order->backlog_s > 0 ? 0 : workers;
        streams->open_count++;
    }
    streams->ordered_ns += order->amount_ns;
    stream->unreported_ns += order->amount_ns;
    ft_stream_set_remaining(streams, stream, stream->remaining_s + ft_seconds(order->amount_ns));
    double due_s = fmax(order->backlog_s + ft_seconds(order->amount_ns) / workers,
                        stream->remaining_s / workers);
    stream->lapse_ns =
        streams->context->now_ns + ft_capped_ns(lapse_margin * due_s) + FT_HELPER_LONGEST_NAP_NS;
    streams->lapse_ns =
        streams->lapse_ns ? FT_MIN(streams->lapse_ns, stream->lapse_ns) : stream->lapse_ns;
    streams->has_new_order = true;
    ft_stream_queue(streams, stream);
}

/* A late link gets no transfers that could show it has recovered, so its lateness decays. */
double ft_link_lateness_s(const ft_streams *streams)
{
    const double age_s = ft_seconds(streams->context->now_ns - streams->lateness_ns);
    return FT_MAX(0, streams->lateness_s - age_s / lateness_memory);
}

static void learn_lateness(ft_streams *streams, ft_stream *stream, const ft_pull_record *pull)
{
    if (stream->queued_s >= least_telling_queue_s) {
        double late_s = ft_seconds(streams->context->now_ns - stream->answer_ns) - pull->held_s;
        late_s = FT_MAX(0, FT_MIN(late_s, most_lateness * stream->queued_s));
        streams->lateness_s = FT_MAX(late_s, (ft_link_lateness_s(streams) + late_s) / 2);
        streams->lateness_ns = streams->context->now_ns;
    }
    stream->queued_s = 0;
}

void ft_streams_take_pull(ft_streams *streams, int receiver, const ft_pull_record *pull)
{
    ft_stream *stream = stream_to(streams, receiver);
    if (stream) {
        learn_lateness(streams, stream, pull);
        stream->idle_ns = streams->context->now_ns + ft_capped_ns(pull->backlog_s);
        stream->free_workers = pull->free_workers;
        stream->ready_count = pull->ready_count;
        stream->slowness = pull->slowness;
        stream->link_s = 0;
        /* What a slow receiver cannot get through in time is offered again. */
        double reach_s = ft_seconds(stream->lapse_ns - streams->context->now_ns) *
                         streams->context->config.settings.workers / pull->slowness;
        if (pull->slowness > clearly_slower) {
            ft_stream_set_remaining(streams, stream,
                                    fmin(stream->remaining_s, reach_s / lapse_margin));
        }
        ft_stream_queue(streams, stream);
    }
}

/* A receiver that is long overdue is held up by something, so what was set aside for it is offered
 * again. */
static void lapse_promises(ft_streams *streams)
{
    if (streams->lapse_ns == 0 || streams->context->now_ns < streams->lapse_ns) {
        return;
    }
    streams->lapse_ns = 0;
    for (size_t i = 0; i < streams->all.count; i++) {
        ft_stream *stream = &streams->all.items[i];
        if (stream->lapse_ns <= streams->context->now_ns && !stream->queued) {
            ft_stream_set_remaining(streams, stream, 0);
        } else if (stream->remaining_s > 0) {
            /* An overdue stream in the queue waits for the link, and cannot lapse before then. */
            int64_t from_ns = stream->lapse_ns <= streams->context->now_ns
                                  ? FT_MAX(streams->context->now_ns, streams->outbox->link_free_ns)
                                  : streams->context->now_ns;
            int64_t lapse_ns = FT_MAX(stream->lapse_ns, from_ns + FT_HELPER_LONGEST_NAP_NS);
            streams->lapse_ns = streams->lapse_ns ? FT_MIN(streams->lapse_ns, lapse_ns) : lapse_ns;
        }
    }
}

/* However light the fragments are thought to be, a receiver is sent only a small part of its share
 * of them in advance. If they turn out heavy, most of them can then still go elsewhere. */
uint64_t ft_most_in_advance(const ft_streams *streams)
{
    uint64_t part = streams->ready->movable_count / (4 * (streams->open_count + 1));
    return FT_MAX(part, 2 * (uint64_t)streams->context->config.settings.workers);
}

void ft_stream_grant(ft_streams *streams, ft_stream *stream, double ready_s, double lead_s,
                     uint32_t low_count)
{
    ft_grant_record record = {.ordered_ns = stream->unreported_ns,
                              .remaining_s = stream->remaining_s,
                              .donor_load_s = ready_s,
                              .lead_s = lead_s,
                              .low_count =
                                  (uint32_t)FT_MIN(ft_most_in_advance(streams) / 2, low_count),
                              .open = stream->open};
    stream->unreported_ns = 0;
    stream->lead_s = lead_s;
    ft_outbox_post(streams->outbox, stream->receiver, FT_RECORD_GRANT, &record, sizeof record);
}

/* Orders are in seconds. If weights have fallen so far that more is promised than there is, the
 * promises fall with them, or the receivers would look busy with work that does not exist. */
static void rescale_promises(ft_streams *streams)
{
    if (streams->promised_s <= 0 || streams->ready->movable_count == 0) {
        return;
    }
    ft_ready_load ready = ft_ready_weigh(streams->ready);
    double share = streams->promised_s / ready.movable_s;
    if (streams->has_new_order) {
        streams->has_new_order = false;
        double even_share = (double)streams->open_count / (double)(streams->open_count + 1);
        streams->promised_share = share <= 1 ? share : even_share;
    }
    if (share < overpromised_share) {
        return;
    }
    for (size_t i = 0; i < streams->all.count; i++) {
        ft_stream *stream = &streams->all.items[i];
        bool is_told = stream->remaining_s > 0 && !stream->queued;
        ft_stream_set_remaining(streams, stream,
                                stream->remaining_s * streams->promised_share / share);
        if (is_told) {
            ft_stream_grant(streams, stream, ready.all_s, stream->lead_s, UINT32_MAX);
        }
    }
}

void ft_streams_review(ft_streams *streams)
{
    lapse_promises(streams);
    rescale_promises(streams);
}

void ft_streams_end_phase(ft_streams *streams)
{
    if (streams->all.count > 0) {
        ft_id_map_clear(&streams->stream_of);
    }
    *streams = (ft_streams){.context = streams->context,
                            .outbox = streams->outbox,
                            .ready = streams->ready,
                            .all = streams->all,
                            .stream_of = streams->stream_of,
                            .lateness_s = streams->lateness_s,
                            .lateness_ns = streams->lateness_ns};
    streams->all.count = 0;
}

void ft_streams_free(ft_streams *streams)
{
    ft_array_free(&streams->all);
    ft_id_map_free(&streams->stream_of);
}
