#include "runtime/core/stream.h"

#include <math.h>

#include "runtime/core/pacing.h"
#include "runtime/core/state.h"

/* A promise lapses when its receiver has had this many times as long as it should need. */
static const double lapse_margin = 1.25;
static const double clearly_slower = 1.5;
static const double overpromised_share = 1.5;

/* A late answer is put down to the link only if that had something to carry, and within reason. */
static const double least_telling_queue_s = 1e-3;
static const double most_lateness = 64;
static const double lateness_memory = 32;

static ft_stream *stream_to(ft_core *core, int receiver)
{
    ft_donor *donor = &core->donor;
    const uint64_t *index = ft_id_map_find(&donor->stream_of, (uint64_t)receiver);
    if (index) {
        return &donor->streams.items[*index];
    }
    if (ft_array_reserve(&donor->streams, donor->streams.count + 1) != 0 ||
        ft_id_map_put(&donor->stream_of, (uint64_t)receiver, donor->streams.count) != 0) {
        ft_fail_for_memory(core);
        return NULL;
    }
    ft_stream *stream = &donor->streams.items[donor->streams.count++];
    *stream = (ft_stream){.receiver = receiver, .slowness = 1};
    return stream;
}

void ft_stream_queue(ft_donor *donor, ft_stream *stream)
{
    if (stream->hungry) {
        return;
    }
    size_t link = (size_t)(stream - donor->streams.items) + 1;
    stream->hungry = true;
    stream->next_hungry = 0;
    *(donor->first_hungry ? &donor->streams.items[donor->last_hungry - 1].next_hungry
                          : &donor->first_hungry) = link;
    donor->last_hungry = link;
}

void ft_stream_set_remaining(ft_donor *donor, ft_stream *stream, double remaining_s)
{
    remaining_s = FT_MAX(remaining_s, 0);
    donor->promised_s += remaining_s - stream->remaining_s;
    stream->remaining_s = remaining_s;
}

void ft_donor_take_order(ft_core *core, const ft_order *order)
{
    ft_donor *donor = &core->donor;
    ft_stream *stream = stream_to(core, order->receiver);
    if (!stream) {
        return;
    }
    int workers = core->config.settings.workers;
    if (!stream->open) {
        stream->open = true;
        stream->sent_count = 0;
        stream->queued_s = 0;
        stream->link_s = 0;
        stream->ready_count = 0;
        stream->dry_ns = core->now_ns + ft_capped_ns(order->backlog_s);
        stream->free_workers = order->backlog_s > 0 ? 0 : workers;
        donor->open_count++;
    }
    core->ordered_ns -= order->amount_ns;
    stream->untold_ns += order->amount_ns;
    ft_stream_set_remaining(donor, stream, stream->remaining_s + ft_seconds(order->amount_ns));
    double due_s = fmax(order->backlog_s + ft_seconds(order->amount_ns) / workers,
                        stream->remaining_s / workers);
    stream->lapse_ns = core->now_ns + ft_capped_ns(lapse_margin * due_s) + FT_HELPER_LONGEST_NAP_NS;
    donor->lapse_ns =
        donor->lapse_ns ? FT_MIN(donor->lapse_ns, stream->lapse_ns) : stream->lapse_ns;
    donor->has_new_order = true;
    ft_stream_queue(donor, stream);
}

/* A link that is avoided gives no news, so its lateness is forgotten after a multiple of itself. */
double ft_link_lateness_s(const ft_core *core)
{
    const ft_donor *donor = &core->donor;
    double age_s = ft_seconds(core->now_ns - donor->lateness_ns);
    return FT_MAX(0, donor->lateness_s - age_s / lateness_memory);
}

static void learn_lateness(ft_core *core, ft_stream *stream, const ft_pull_record *pull)
{
    if (stream->queued_s >= least_telling_queue_s) {
        double late_s = ft_seconds(core->now_ns - stream->answer_ns) - pull->held_s;
        late_s = FT_MAX(0, FT_MIN(late_s, most_lateness * stream->queued_s));
        core->donor.lateness_s = FT_MAX(late_s, (ft_link_lateness_s(core) + late_s) / 2);
        core->donor.lateness_ns = core->now_ns;
    }
    stream->queued_s = 0;
}

void ft_donor_take_pull(ft_core *core, int receiver, const ft_pull_record *pull)
{
    ft_stream *stream = stream_to(core, receiver);
    if (stream) {
        learn_lateness(core, stream, pull);
        stream->dry_ns = core->now_ns + ft_capped_ns(pull->backlog_s);
        stream->free_workers = pull->free_workers;
        stream->ready_count = pull->ready_count;
        stream->slowness = pull->slowness;
        stream->link_s = 0;
        /* What a slow receiver cannot get through in time is offered again. */
        double reach_s = ft_seconds(stream->lapse_ns - core->now_ns) *
                         core->config.settings.workers / pull->slowness;
        if (pull->slowness > clearly_slower) {
            ft_stream_set_remaining(&core->donor, stream,
                                    fmin(stream->remaining_s, reach_s / lapse_margin));
        }
        ft_stream_queue(&core->donor, stream);
    }
}

/* A receiver that is long overdue is held up by something, so what was set aside for it is offered
 * again. */
static void lapse_promises(ft_core *core)
{
    ft_donor *donor = &core->donor;
    if (donor->lapse_ns == 0 || core->now_ns < donor->lapse_ns) {
        return;
    }
    donor->lapse_ns = 0;
    for (size_t i = 0; i < donor->streams.count; i++) {
        ft_stream *stream = &donor->streams.items[i];
        if (stream->lapse_ns <= core->now_ns && !stream->hungry) {
            ft_stream_set_remaining(donor, stream, 0);
        } else if (stream->remaining_s > 0) {
            /* An overdue stream that is hungry waits for the link, and cannot lapse before then. */
            int64_t from_ns = stream->lapse_ns <= core->now_ns
                                  ? FT_MAX(core->now_ns, donor->link_free_ns)
                                  : core->now_ns;
            int64_t lapse_ns = FT_MAX(stream->lapse_ns, from_ns + FT_HELPER_LONGEST_NAP_NS);
            donor->lapse_ns = donor->lapse_ns ? FT_MIN(donor->lapse_ns, lapse_ns) : lapse_ns;
        }
    }
}

/* However light the fragments are thought to be, a receiver is sent only a small part of its share
 * of them in advance. If they turn out heavy, most of them can then still go elsewhere. */
uint64_t ft_most_in_advance(const ft_core *core)
{
    uint64_t part = core->ready.movable_count / (4 * (core->donor.open_count + 1));
    return FT_MAX(part, 2 * (uint64_t)core->config.settings.workers);
}

void ft_stream_grant(ft_core *core, ft_stream *stream, double ready_s, double lead_s)
{
    ft_grant_record record = {.ordered_ns = stream->untold_ns,
                              .remaining_s = stream->remaining_s,
                              .donor_load_s = ready_s,
                              .lead_s = lead_s,
                              .low_count =
                                  (uint32_t)FT_MIN(ft_most_in_advance(core) / 2, INT32_MAX),
                              .open = stream->open};
    stream->untold_ns = 0;
    stream->lead_s = lead_s;
    ft_outbox_post(core, stream->receiver, FT_RECORD_GRANT, &record, sizeof record);
}

/* Orders are in seconds. If weights have fallen so far that more is promised than there is, the
 * promises fall with them, or the receivers would look busy with work that does not exist. */
static void rescale_promises(ft_core *core)
{
    ft_donor *donor = &core->donor;
    if (donor->promised_s <= 0 || core->ready.movable_count == 0) {
        return;
    }
    ft_ready_load ready = ft_ready_weigh(core);
    double share = donor->promised_s / ready.movable_s;
    if (donor->has_new_order) {
        donor->has_new_order = false;
        double even_share = (double)donor->open_count / (double)(donor->open_count + 1);
        donor->promised_share = share <= 1 ? share : even_share;
    }
    if (share < overpromised_share) {
        return;
    }
    for (size_t i = 0; i < donor->streams.count; i++) {
        ft_stream *stream = &donor->streams.items[i];
        bool is_told = stream->remaining_s > 0 && !stream->hungry;
        ft_stream_set_remaining(donor, stream, stream->remaining_s * donor->promised_share / share);
        if (is_told) {
            ft_stream_grant(core, stream, ready.all_s, stream->lead_s);
        }
    }
}

void ft_streams_review(ft_core *core)
{
    lapse_promises(core);
    rescale_promises(core);
}

void ft_donor_end_phase(ft_donor *donor)
{
    if (donor->streams.count > 0) {
        ft_id_map_clear(&donor->stream_of);
    }
    *donor = (ft_donor){.streams = donor->streams,
                        .stream_of = donor->stream_of,
                        .picks = donor->picks,
                        .lateness_s = donor->lateness_s,
                        .lateness_ns = donor->lateness_ns};
    donor->streams.count = 0;
}

void ft_donor_free(ft_donor *donor)
{
    ft_array_free(&donor->streams);
    ft_id_map_free(&donor->stream_of);
}
