#include "runtime/core/donor.h"

#include <math.h>

#include "runtime/core/choice.h"
#include "runtime/core/pacing.h"

enum {
    /* A batch, which is one message, ends at any of these, and the next receiver has its turn. */
    BATCH_BYTES = 128 << 10,
    BATCH_FRAGMENTS = 256,
    /* The pause after an order that moved nothing doubles, up to a fraction of the phase so far. */
    FIRST_PAUSE_NS = 100000,
    PAUSE_PER_PHASE = 64,
};
/* A batch's weight starts small, so that every receiver starts before any gets a reserve. */
static const double first_batch_s = 2e-3;

/* How long a busy rank takes to notice a message: at best, and with a helper thread at worst. */
static const double least_response_s = 100e-6;
static const double helper_response_s = FT_HELPER_LONGEST_NAP_NS * 1e-9;

/* The smallest window of data that may queue on the link. The rest waits, so that other messages
 * get through. */
static const double least_window_s = 4e-3;

/* To save messages, this share of an order's remaining amount is sent ahead. Unless that makes
 * several fragments it is kept short, since near the end one may be stuck behind a long one. */
static const double advance_share = 1.0 / 32;
static const double longest_advance_s = 3e-3;

/* What one poll knows; the load falls as fragments leave. */
typedef struct {
    const ft_outlook *outlook;
    double ready_s;
    double response_s;
    double window_s;
} situation;

static double link_queue_s(const ft_donor *donor)
{
    return ft_seconds(FT_MAX(donor->outbox->link_free_ns - donor->context->now_ns, 0));
}

static double backlog_s(const ft_donor *donor, const ft_stream *stream)
{
    return stream->free_workers > 0
               ? 0
               : ft_seconds(FT_MAX(stream->idle_ns - donor->context->now_ns, 0));
}

static ft_choice choose_for(ft_donor *donor, const ft_stream *stream, const situation *now)
{
    ft_demand demand = {
        .receiver = stream->receiver,
        /* The margin is for weights that have drifted since the plan. */
        .heaviest_s = ft_orders_are_exact(donor->context) ? 1.25 * stream->remaining_s : INFINITY,
        .prospect = {.donor_start_s = now->outlook->soonest_s +
                                      now->ready_s / donor->context->config.settings.workers,
                     .receiver_start_s = backlog_s(donor, stream),
                     .receiver_slowness = stream->slowness,
                     .link_queue_s = link_queue_s(donor),
                     .lateness_s = ft_link_lateness_s(&donor->streams),
                     .latency_s = donor->context->config.latency_s,
                     .bandwidth_bytes_per_s = donor->context->config.bandwidth_bytes_per_s}};
    return ft_choose(donor->context, &donor->fragments->ready, &demand);
}

/* A receiver's share of the time that is left, which no supply in advance should exceed. */
static double fair_share_s(const ft_donor *donor, const situation *now)
{
    double workers =
        (double)(donor->streams.open_count + 1) * donor->context->config.settings.workers;
    return now->outlook->soonest_s + now->ready_s / workers;
}

/* The backlog at which the receiver has to ask again so as not to run dry: the time for the donor
 * to notice, for the other receivers' turns on the link, and for the rest of the order to stream in
 * while the receiver works. */
static double lead_s(const ft_donor *donor, const ft_stream *stream, const situation *now,
                     const ft_prospect *next)
{
    double transfer_s = (next->shared_bytes + next->return_bytes) / next->bandwidth_bytes_per_s;
    double link_share = next->weight_s > transfer_s ? transfer_s / next->weight_s : 1;
    double rest_s = stream->remaining_s / donor->context->config.settings.workers;
    double advance_s = advance_share * rest_s;
    if (advance_s < 2 * next->weight_s) {
        advance_s = fmin(advance_s, longest_advance_s);
    }
    double needed_s = now->response_s + 2 * next->latency_s +
                      transfer_s * (double)donor->streams.open_count + link_share * rest_s +
                      advance_s;
    return fmin(needed_s, fair_share_s(donor, now));
}

/* Has the driver pack a batch that leaves its rank, and corrects the estimate of its size. */
static void pack_items(const ft_donor *donor, ft_choice *choice)
{
    const ft_driver *driver = &donor->context->driver;
    ft_batch *batch = ft_pending_batch(choice->fragment);
    if (choice->fragment->is_batch && driver->pack && !batch->items.handle &&
        ft_spawning_rank(choice->fragment->id) == donor->context->config.rank) {
        choice->prospect.lacking_bytes -= (double)batch->items.size_bytes;
        batch->items = driver->pack(driver->context, batch->first_item, batch->item_count);
        choice->prospect.lacking_bytes += (double)batch->items.size_bytes;
    }
}

static void migrate(ft_donor *donor, ft_stream *stream, situation *now, const ft_choice *choice)
{
    const ft_prospect *prospect = &choice->prospect;
    double weight_s = prospect->weight_s;
    ft_pending *fragment = choice->fragment;
    FT_OBSERVE(donor->context, FT_EVENT_MIGRATION, migration,
               {fragment->id, (uint64_t)prospect->lacking_bytes, weight_s, stream->receiver,
                fragment->group->id});
    donor->context->counters.migrations++;
    donor->context->counters.migrated_bytes += (uint64_t)prospect->lacking_bytes;
    ft_fragments_migrate(donor->fragments, fragment, stream->receiver, weight_s);

    now->ready_s -= weight_s;
    ft_stream_set_remaining(&donor->streams, stream, stream->remaining_s - weight_s);
    double share_s = weight_s * stream->slowness / donor->context->config.settings.workers;
    int64_t start_ns = donor->context->now_ns + ft_capped_ns(ft_prospect_start_s(prospect));
    stream->idle_ns = FT_MAX(stream->idle_ns, start_ns) + ft_capped_ns(share_s);
    stream->ready_count += stream->free_workers == 0;
    stream->free_workers -= stream->free_workers > 0;
    stream->link_s +=
        (prospect->lacking_bytes + prospect->return_bytes) / prospect->bandwidth_bytes_per_s;
    stream->sent_count++;
    donor->pause_ns = 0;
}

static void close_stream(ft_donor *donor, ft_stream *stream, const situation *now, ft_reason reason)
{
    if (stream->open && reason != FT_REASON_MOVED &&
        (stream->sent_count == 0 || reason == FT_REASON_NO_GAIN)) {
        ft_record_decision(donor->context,
                           &(ft_decision){.reason = reason,
                                          .from = donor->context->config.rank,
                                          .to = stream->receiver,
                                          .from_load_s = now->ready_s + now->outlook->left_s,
                                          .to_load_s = backlog_s(donor, stream)});
    }
    if (stream->open && stream->sent_count == 0 && reason != FT_REASON_NOTHING_MOVABLE) {
        int64_t longest_ns =
            (donor->context->now_ns - donor->context->wait_begin_ns) / PAUSE_PER_PHASE;
        donor->pause_ns = FT_MIN(2 * donor->pause_ns, longest_ns) + FIRST_PAUSE_NS;
        donor->pause_until_ns = donor->context->now_ns + donor->pause_ns;
    }
    ft_stream_set_remaining(&donor->streams, stream, 0);
    donor->streams.open_count -= stream->open;
    donor->streams.promised_s = donor->streams.open_count > 0 ? donor->streams.promised_s : 0;
    stream->open = false;
    ft_stream_grant(&donor->streams, stream, now->ready_s, 0, UINT32_MAX);
}

/* Whether the receiver has enough for now. The limit on link time makes it ask again after each
 * window, so that a link slower than it was measured cannot fall ever further behind. */
static bool has_enough(const ft_donor *donor, const ft_stream *stream, const situation *now,
                       double lead)
{
    if (stream->link_s >= now->window_s) {
        return true;
    }
    return stream->free_workers == 0 &&
           (stream->ready_count >= ft_most_in_advance(&donor->streams) ||
            backlog_s(donor, stream) >= fmin(2 * lead, fair_share_s(donor, now)));
}

/* Returns whether the stream is due another turn. */
static bool send_batch(ft_donor *donor, ft_stream *stream, situation *now)
{
    double heaviest_batch_s = fmax(first_batch_s, backlog_s(donor, stream));
    double batch_s = 0;
    double batch_bytes = 0;
    for (int count = 0; !ft_has_failed(donor->context); count++) {
        if (!stream->open || (ft_orders_are_exact(donor->context) && stream->remaining_s <= 0)) {
            close_stream(donor, stream, now, FT_REASON_MOVED);
            return false;
        }
        ft_choice choice = choose_for(donor, stream, now);
        /* Nothing goes in advance on a guess: it might wait behind another as long as itself. */
        double lead = choice.is_guess ? 0 : lead_s(donor, stream, now, &choice.prospect);
        /* A hot spot may end at any batch, so it is dealt out in turns. */
        bool has_turn = !choice.is_surge || stream->free_workers > 0 ||
                        stream->ready_count < (uint64_t)donor->context->config.settings.workers;
        if (choice.refusal != FT_REASON_NOTHING_MOVABLE &&
            (!has_turn || has_enough(donor, stream, now, lead))) {
            ft_stream_grant(&donor->streams, stream, now->ready_s, lead, has_turn ? UINT32_MAX : 0);
            return false;
        }
        if (!choice.fragment) {
            close_stream(donor, stream, now, choice.refusal);
            return false;
        }
        if (count == BATCH_FRAGMENTS || batch_s >= heaviest_batch_s || batch_bytes >= BATCH_BYTES) {
            return true;
        }
        pack_items(donor, &choice);
        migrate(donor, stream, now, &choice);
        batch_s += choice.prospect.weight_s;
        batch_bytes += choice.prospect.lacking_bytes;
        ft_outbox_occupy_link(donor->outbox, choice.prospect.return_bytes);
    }
    return false;
}

/* Notes when the receiver could answer the batch that has just left, to see if the link is late. */
static void expect_answer(const ft_donor *donor, ft_stream *stream, const situation *now)
{
    stream->queued_s = link_queue_s(donor);
    stream->answer_ns = donor->context->now_ns + ft_capped_ns(stream->queued_s + now->response_s +
                                                              2 * donor->context->config.latency_s);
}

static int64_t serve(ft_donor *donor, const ft_outlook *outlook)
{
    double ready_s = ft_ready_weigh(&donor->fragments->ready).all_s;
    /* How long this rank goes without seeing messages, now and in the fragments to come. */
    double blind_s =
        FT_MAX(outlook->longest_s, ready_s / (double)(donor->fragments->ready.count + 1));
    blind_s = donor->context->config.has_helper ? FT_MIN(blind_s, helper_response_s) : blind_s;
    situation now = {.outlook = outlook,
                     .ready_s = ready_s,
                     /* The pull waits for this rank, and the answer for the receiver. */
                     .response_s = least_response_s + 2 * blind_s,
                     .window_s = fmax(least_window_s, 2 * blind_s)};
    while (donor->streams.first_queued && !ft_has_failed(donor->context)) {
        if (link_queue_s(donor) > now.window_s && donor->fragments->ready.movable_count > 0) {
            return donor->outbox->link_free_ns - ft_capped_ns(now.window_s * 0.75);
        }
        ft_stream *stream = &donor->streams.all.items[donor->streams.first_queued - 1];
        donor->streams.first_queued = stream->next_queued;
        stream->queued = false;
        uint64_t sent_before = stream->sent_count;
        if (send_batch(donor, stream, &now)) {
            ft_stream_queue(&donor->streams, stream);
        }
        ft_outbox_flush_to(donor->outbox, stream->receiver);
        if (stream->sent_count > sent_before) {
            expect_answer(donor, stream, &now);
        }
    }
    return FT_NEVER;
}

int64_t ft_donor_poll(ft_donor *donor, const ft_outlook *outlook)
{
    ft_streams_review(&donor->streams);
    int64_t deadline_ns = donor->streams.first_queued ? serve(donor, outlook) : FT_NEVER;
    if (donor->fragments->ready.movable_count == 0) {
        return deadline_ns;
    }
    if (donor->pause_until_ns > donor->context->now_ns) {
        deadline_ns = FT_MIN(deadline_ns, donor->pause_until_ns);
    }
    return donor->streams.lapse_ns ? FT_MIN(deadline_ns, donor->streams.lapse_ns) : deadline_ns;
}
