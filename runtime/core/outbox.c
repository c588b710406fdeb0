#include "runtime/core/outbox.h"

#include <string.h>

/* A draft is large at either of these; the receiver should not wait for more to arrive. */
enum {
    LARGE_RECORD_BYTES = 32 << 10,
    LARGE_PAYLOAD_BYTES = 128 << 10
};

/* Deferring stops at either of these. */
enum {
    MOST_HELD_BYTES = 256 << 10,
    MOST_OPEN_DRAFTS = 128
};

static ft_draft *find_draft(const ft_outbox *outbox, int destination)
{
    if (outbox->due_count > 0 &&
        outbox->drafts.items[outbox->due_count - 1].destination == destination) {
        return &outbox->drafts.items[outbox->due_count - 1];
    }
    const uint64_t *index = ft_id_map_find(&outbox->draft_of, (uint64_t)destination);
    return index ? &outbox->drafts.items[*index] : NULL;
}

static ft_rank_count *find_tally(ft_outbox *outbox, int destination)
{
    const uint64_t *index = ft_id_map_find(&outbox->tally_of, (uint64_t)destination);
    if (index) {
        return &outbox->tallies.items[*index];
    }
    if (ft_array_reserve(&outbox->tallies, outbox->tallies.count + 1) != 0 ||
        ft_id_map_put(&outbox->tally_of, (uint64_t)destination, outbox->tallies.count) != 0) {
        return NULL;
    }
    ft_rank_count *tally = &outbox->tallies.items[outbox->tallies.count++];
    *tally = (ft_rank_count){destination, 0};
    return tally;
}

static ft_draft *open_draft(ft_outbox *outbox, int destination)
{
    ft_draft *draft = find_draft(outbox, destination);
    if (draft) {
        return draft;
    }
    size_t index = outbox->open_count;
    ft_rank_count *tally = find_tally(outbox, destination);
    if (!tally || ft_array_reserve(&outbox->drafts, index + 1) != 0 || !outbox->drafts.items ||
        ft_id_map_put(&outbox->draft_of, (uint64_t)destination, index) != 0) {
        ft_fail_for_memory(outbox->context);
        return NULL;
    }
    tally->count++;
    draft = &outbox->drafts.items[outbox->open_count++];
    if (index == outbox->drafts.count) {
        *draft = (ft_draft){0};
        outbox->drafts.count++;
    }
    draft->destination = destination;
    draft->header = (ft_message_header){.phase = outbox->context->phase};
    return draft;
}

/* Exchanges an open draft with the one at `index`, and returns its new place. */
static ft_draft *move_draft(ft_outbox *outbox, ft_draft *draft, size_t index)
{
    ft_draft *place = &outbox->drafts.items[index];
    if (place != draft) {
        ft_draft other = *place;
        *place = *draft;
        *draft = other;
        *ft_id_map_find(&outbox->draft_of, (uint64_t)place->destination) = index;
        *ft_id_map_find(&outbox->draft_of, (uint64_t)draft->destination) =
            (uint64_t)(draft - outbox->drafts.items);
    }
    return place;
}

static ft_draft *make_due(ft_outbox *outbox, ft_draft *draft)
{
    bool is_deferred = draft && (size_t)(draft - outbox->drafts.items) >= outbox->due_count;
    return is_deferred ? move_draft(outbox, draft, outbox->due_count++) : draft;
}

void ft_outbox_hasten(ft_outbox *outbox)
{
    outbox->due_count = outbox->open_count;
}

bool ft_outbox_open(ft_outbox *outbox, int destination)
{
    return open_draft(outbox, destination) != NULL;
}

static void *append(ft_outbox *outbox, ft_draft *draft, ft_message_record_kind kind,
                    size_t body_bytes, const ft_payload *payload)
{
    if (!draft) {
        return NULL;
    }
    body_bytes = ft_padded(body_bytes);
    size_t end = draft->records.count + sizeof(ft_record_head) + body_bytes;
    if (ft_array_reserve(&draft->records, end) != 0 ||
        (payload && ft_array_push(&draft->payloads, *payload) != 0)) {
        ft_fail_for_memory(outbox->context);
        return NULL;
    }
    if (payload) {
        ft_payload_retain(outbox->context, *payload);
        draft->payload_bytes += payload->size_bytes;
    }
    ft_record_head *head = (void *)(draft->records.items + draft->records.count);
    *head = (ft_record_head){(uint16_t)kind, payload != NULL, (uint32_t)body_bytes};
    draft->records.count = end;
    return memset(head + 1, 0, body_bytes);
}

void *ft_outbox_add(ft_outbox *outbox, int destination, ft_message_record_kind kind,
                    size_t body_bytes, const ft_payload *payload)
{
    return append(outbox, make_due(outbox, open_draft(outbox, destination)), kind, body_bytes,
                  payload);
}

void *ft_outbox_defer(ft_outbox *outbox, int destination, ft_message_record_kind kind,
                      size_t body_bytes, uint64_t held_bytes)
{
    ft_draft *draft = open_draft(outbox, destination);
    if (draft) {
        draft->held_bytes += held_bytes;
        if (draft->held_bytes > MOST_HELD_BYTES || draft->records.count >= LARGE_RECORD_BYTES ||
            outbox->open_count > MOST_OPEN_DRAFTS) {
            draft = make_due(outbox, draft);
        }
    }
    return append(outbox, draft, kind, body_bytes, NULL);
}

bool ft_outbox_post(ft_outbox *outbox, int destination, ft_message_record_kind kind,
                    const void *body, size_t body_bytes)
{
    void *copy = ft_outbox_add(outbox, destination, kind, body_bytes, NULL);
    return copy && memcpy(copy, body, body_bytes);
}

void ft_outbox_label(ft_outbox *outbox, int destination, ft_transfer_kind kind, uint64_t subject)
{
    ft_draft *draft = find_draft(outbox, destination);
    if (!draft) {
        return;
    }
    /* A migration's inputs come before its fragment, and must not name the message. */
    if (draft->header.transfer == 0 ||
        (kind == FT_TRANSFER_MIGRATION && draft->header.transfer != kind)) {
        draft->header.transfer = kind;
        draft->header.subject = subject;
    }
}

static void close_draft(ft_outbox *outbox, ft_draft *draft)
{
    draft->records.count = draft->payloads.count = 0;
    draft->payload_bytes = draft->held_bytes = 0;
    if ((size_t)(draft - outbox->drafts.items) < outbox->due_count) {
        draft = move_draft(outbox, draft, --outbox->due_count);
    }
    draft = move_draft(outbox, draft, --outbox->open_count);
    ft_id_map_remove(&outbox->draft_of, (uint64_t)draft->destination);
}

void ft_outbox_occupy_link(ft_outbox *outbox, double bytes)
{
    if (bytes > 0) {
        outbox->link_free_ns = FT_MAX(outbox->link_free_ns, outbox->context->now_ns) +
                               ft_capped_ns(bytes / outbox->context->config.bandwidth_bytes_per_s);
    }
}

static bool send_draft(ft_outbox *outbox, ft_draft *draft)
{
    ft_message *message =
        ft_message_create(sizeof draft->header + draft->records.count, draft->payloads.count);
    if (!message) {
        return false;
    }
    message->source = outbox->context->config.rank;
    message->destination = draft->destination;
    draft->header.number = outbox->context->counters.messages_sent++;
    memcpy(message->records, &draft->header, sizeof draft->header);
    if (draft->records.count > 0) {
        memcpy(message->records + sizeof draft->header, draft->records.items, draft->records.count);
    }
    for (size_t i = 0; i < draft->payloads.count; i++) {
        message->payloads[i] = draft->payloads.items[i];
    }
    outbox->context->counters.bytes_sent += message->record_bytes + draft->payload_bytes;
    ft_outbox_occupy_link(outbox, (double)draft->payload_bytes);
    close_draft(outbox, draft);
    ft_observe_transfer(outbox->context, FT_EVENT_SEND, message, message->destination);
    outbox->context->driver.send(outbox->context->driver.context, message);
    return true;
}

void ft_outbox_flush_to(ft_outbox *outbox, int destination)
{
    ft_draft *draft = find_draft(outbox, destination);
    if (draft) {
        send_draft(outbox, draft);
    }
}

void ft_outbox_flush_if_large(ft_outbox *outbox, int destination)
{
    ft_draft *draft = find_draft(outbox, destination);
    if (draft && (draft->records.count >= LARGE_RECORD_BYTES ||
                  draft->payload_bytes >= LARGE_PAYLOAD_BYTES)) {
        send_draft(outbox, draft);
    }
}

bool ft_outbox_flush(ft_outbox *outbox)
{
    /* The oldest goes first: it is likely to carry a result, and the others only bookkeeping. */
    while (outbox->due_count > 0) {
        if (!send_draft(outbox, &outbox->drafts.items[0])) {
            return false;
        }
    }
    return true;
}

void ft_outbox_clear_tallies(ft_outbox *outbox)
{
    for (size_t i = 0; i < outbox->tallies.count; i++) {
        ft_id_map_remove(&outbox->tally_of, (uint64_t)outbox->tallies.items[i].rank);
    }
    outbox->tallies.count = 0;
}

void ft_outbox_free(ft_outbox *outbox)
{
    for (size_t i = 0; i < outbox->drafts.count; i++) {
        ft_draft *draft = &outbox->drafts.items[i];
        for (size_t j = 0; j < draft->payloads.count; j++) {
            ft_payload_release(outbox->context, draft->payloads.items[j]);
        }
        ft_array_free(&draft->records);
        ft_array_free(&draft->payloads);
    }
    ft_array_free(&outbox->drafts);
    ft_array_free(&outbox->tallies);
    ft_id_map_free(&outbox->draft_of);
    ft_id_map_free(&outbox->tally_of);
}
