#include "runtime/core/donor.h"

#include <math.h>

#include "runtime/core/choice.h"
#include "runtime/core/pacing.h"
#include "runtime/core/state.h"

enum {
    /* A batch, which is one message, ends at any of these, and the next receiver has its turn. */
    BATCH_BYTES = 128 << 10,
    BATCH_FRAGMENTS = 256,
    /* The pause after a fruitless order doubles, up to a fraction of the phase so far. */
    FIRST_BARREN_NS = 100000,
    BARREN_PER_PHASE = 64,
};
/* Its weight starts small, so that every receiver gets going before any is stocked up. */
static const double first_batch_s = 2e-3;

/* How long a busy rank takes to notice a message: at best, and with a helper thread at worst. */
static const double least_response_s = 100e-6;
static const double helper_response_s = FT_HELPER_LONGEST_NAP_NS * 1e-9;

/* The least that may queue on the link; more is held back, so that other messages get through. */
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

static double link_queue_s(const ft_core *core)
{
    return ft_seconds(FT_MAX(core->donor.link_free_ns - core->now_ns, 0));
}

void ft_link_occupy(ft_core *core, double bytes)
{
    if (bytes > 0) {
        core->donor.link_free_ns = FT_MAX(core->donor.link_free_ns, core->now_ns) +
                                   ft_capped_ns(bytes / core->config.bandwidth_bytes_per_s);
    }
}

static double backlog_s(const ft_core *core, const ft_stream *stream)
{
    return stream->free_workers > 0 ? 0 : ft_seconds(FT_MAX(stream->dry_ns - core->now_ns, 0));
}

static ft_choice choose_for(ft_core *core, const ft_stream *stream, const situation *now)
{
    ft_demand demand = {.receiver = stream->receiver,
                        /* The margin is for weights that have drifted since the plan. */
                        .heaviest_s =
                            ft_orders_are_exact(core) ? 1.25 * stream->remaining_s : INFINITY,
                        .prospect = {.donor_start_s = now->outlook->soonest_s +
                                                      now->ready_s / core->config.settings.workers,
                                     .receiver_start_s = backlog_s(core, stream),
                                     .receiver_slowness = stream->slowness,
                                     .link_queue_s = link_queue_s(core),
                                     .lateness_s = ft_link_lateness_s(core),
                                     .latency_s = core->config.latency_s,
                                     .bandwidth_bytes_per_s = core->config.bandwidth_bytes_per_s}};
    return ft_choose(core, &demand);
}

/* A receiver's share of the time that is left, which no supply in advance should exceed. */
static double fair_share_s(const ft_core *core, const situation *now)
{
    double workers = (double)(core->donor.open_count + 1) * core->config.settings.workers;
    return now->outlook->soonest_s + now->ready_s / workers;
}

/* The backlog at which the receiver has to ask again so as not to run dry: the time for the donor
 * to notice, for the other receivers' turns on the link, and for the rest of the order to stream in
 * while the receiver works. */
static double lead_s(const ft_core *core, const ft_stream *stream, const situation *now,
                     const ft_prospect *next)
{
    double transfer_s = (next->shared_bytes + next->return_bytes) / next->bandwidth_bytes_per_s;
    double link_share = next->weight_s > transfer_s ? transfer_s / next->weight_s : 1;
    double rest_s = stream->remaining_s / core->config.settings.workers;
    double advance_s = advance_share * rest_s;
    if (advance_s < 2 * next->weight_s) {
        advance_s = fmin(advance_s, longest_advance_s);
    }
    double needed_s = now->response_s + 2 * next->latency_s +
                      transfer_s * (double)core->donor.open_count + link_share * rest_s + advance_s;
    return fmin(needed_s, fair_share_s(core, now));
}

static void migrate(ft_core *core, ft_stream *stream, situation *now, const ft_choice *choice)
{
    const ft_prospect *prospect = &choice->prospect;
    double weight_s = prospect->weight_s;
    ft_pending *fragment = choice->fragment;
    FT_OBSERVE(core, FT_EVENT_MIGRATION, migration,
               {fragment->id, (uint64_t)prospect->lacking_bytes, weight_s, stream->receiver,
                fragment->group->id});
    core->counters.migrations++;
    core->counters.migrated_bytes += (uint64_t)prospect->lacking_bytes;
    ft_ready_remove(&core->ready, fragment);
    ft_pending_migrate(core, fragment, stream->receiver, weight_s);

    now->ready_s -= weight_s;
    ft_stream_set_remaining(&core->donor, stream, stream->remaining_s - weight_s);
    double share_s = weight_s * stream->slowness / core->config.settings.workers;
    int64_t start_ns = core->now_ns + ft_capped_ns(ft_prospect_start_s(prospect));
    stream->dry_ns = FT_MAX(stream->dry_ns, start_ns) + ft_capped_ns(share_s);
    stream->ready_count += stream->free_workers == 0;
    stream->free_workers -= stream->free_workers > 0;
    stream->link_s +=
        (prospect->lacking_bytes + prospect->return_bytes) / prospect->bandwidth_bytes_per_s;
    stream->sent_count++;
    core->donor.barren_ns = 0;
}

static void close_stream(ft_core *core, ft_stream *stream, const situation *now, ft_reason reason)
{
    ft_donor *donor = &core->donor;
    if (stream->open && reason != FT_REASON_MOVED &&
        (stream->sent_count == 0 || reason == FT_REASON_NO_GAIN)) {
        ft_record_decision(core, &(ft_decision){.reason = reason,
                                                .from = core->config.rank,
                                                .to = stream->receiver,
                                                .from_load_s = now->ready_s + now->outlook->left_s,
                                                .to_load_s = backlog_s(core, stream)});
    }
    if (stream->open && stream->sent_count == 0 && reason != FT_REASON_NOTHING_MOVABLE) {
        int64_t longest_ns = (core->now_ns - core->ending.begin_ns) / BARREN_PER_PHASE;
        donor->barren_ns = FT_MIN(2 * donor->barren_ns, longest_ns) + FIRST_BARREN_NS;
        donor->barren_until_ns = core->now_ns + donor->barren_ns;
    }
    ft_stream_set_remaining(donor, stream, 0);
    donor->open_count -= stream->open;
    donor->promised_s = donor->open_count > 0 ? donor->promised_s : 0;
    stream->open = false;
    ft_stream_grant(core, stream, now->ready_s, 0);
}

/* Whether the receiver has enough for now. The limit on link time makes it ask again after each
 * window, so that a link slower than it was measured cannot fall ever further behind. */
static bool is_sated(const ft_core *core, const ft_stream *stream, const situation *now,
                     double lead)
{
    if (stream->link_s >= now->window_s) {
        return true;
    }
    return stream->free_workers == 0 &&
           (stream->ready_count >= ft_most_in_advance(core) ||
            backlog_s(core, stream) >= fmin(2 * lead, fair_share_s(core, now)));
}

/* Returns whether the stream is due another turn. */
static bool send_batch(ft_core *core, ft_stream *stream, situation *now)
{
    double heaviest_batch_s = fmax(first_batch_s, backlog_s(core, stream));
    double batch_s = 0;
    double batch_bytes = 0;
    for (int count = 0; !ft_has_failed(core); count++) {
        if (!stream->open || (ft_orders_are_exact(core) && stream->remaining_s <= 0)) {
            close_stream(core, stream, now, FT_REASON_MOVED);
            return false;
        }
        ft_choice choice = choose_for(core, stream, now);
        /* Nothing goes in advance on a guess: it might wait behind another as long as itself. */
        double lead = choice.is_guess ? 0 : lead_s(core, stream, now, &choice.prospect);
        if (choice.refusal != FT_REASON_NOTHING_MOVABLE && is_sated(core, stream, now, lead)) {
            ft_stream_grant(core, stream, now->ready_s, lead);
            return false;
        }
        if (!choice.fragment) {
            close_stream(core, stream, now, choice.refusal);
            return false;
        }
        if (count == BATCH_FRAGMENTS || batch_s >= heaviest_batch_s || batch_bytes >= BATCH_BYTES) {
            return true;
        }
        migrate(core, stream, now, &choice);
        batch_s += choice.prospect.weight_s;
        batch_bytes += choice.prospect.lacking_bytes;
        ft_link_occupy(core, choice.prospect.return_bytes);
    }
    return false;
}

/* Notes when the receiver could answer the batch that has just left, to see if the link is late. */
static void expect_answer(const ft_core *core, ft_stream *stream, const situation *now)
{
    stream->queued_s = link_queue_s(core);
    stream->answer_ns = core->now_ns + ft_capped_ns(stream->queued_s + now->response_s +
                                                    2 * core->config.latency_s);
}

static int64_t serve(ft_core *core, const ft_outlook *outlook)
{
    ft_donor *donor = &core->donor;
    double ready_s = ft_ready_weigh(core).all_s;
    /* How long this rank goes without seeing messages, now and in the fragments to come. */
    double blind_s = FT_MAX(outlook->longest_s, ready_s / (double)(core->ready.count + 1));
    blind_s = core->config.has_helper ? FT_MIN(blind_s, helper_response_s) : blind_s;
    situation now = {.outlook = outlook,
                     .ready_s = ready_s,
                     /* The pull waits for this rank, and the answer for the receiver. */
                     .response_s = least_response_s + 2 * blind_s,
                     .window_s = fmax(least_window_s, 2 * blind_s)};
    while (donor->first_hungry && !ft_has_failed(core)) {
        if (link_queue_s(core) > now.window_s && core->ready.movable_count > 0) {
            return donor->link_free_ns - ft_capped_ns(now.window_s * 0.75);
        }
        ft_stream *stream = &donor->streams.items[donor->first_hungry - 1];
        donor->first_hungry = stream->next_hungry;
        stream->hungry = false;
        uint64_t sent_before = stream->sent_count;
        if (send_batch(core, stream, &now)) {
            ft_stream_queue(donor, stream);
        }
        ft_outbox_flush_to(core, stream->receiver);
        if (stream->sent_count > sent_before) {
            expect_answer(core, stream, &now);
        }
    }
    return FT_NEVER;
}

int64_t ft_donor_poll(ft_core *core, const ft_outlook *outlook)
{
    ft_donor *donor = &core->donor;
    ft_streams_review(core);
    int64_t deadline_ns = donor->first_hungry ? serve(core, outlook) : FT_NEVER;
    if (core->ready.movable_count == 0) {
        return deadline_ns;
    }
    if (donor->barren_until_ns > core->now_ns) {
        deadline_ns = FT_MIN(deadline_ns, donor->barren_until_ns);
    }
    return donor->lapse_ns ? FT_MIN(deadline_ns, donor->lapse_ns) : deadline_ns;
}
