#include "runtime/core/data.h"

#include <string.h>

/* Data this small goes along with its publication when latency matters, and its home serves it. */
enum {
    SMALL_BYTES = 1024,
    LARGEST_UNASKED_BYTES = 1 << 20,
    TERMS = FT_DATUM_KEPT | FT_DATUM_COUNTED | FT_DATUM_READ_ONCE
};

/* A record about a datum, from another rank or from this one. */
typedef struct {
    int source;
    int rank;
    uint32_t group;
    uint32_t flags;
    ft_payload payload;
} notice;

static void handle(ft_directory *directory, ft_message_record_kind kind, ft_datum *datum,
                   const notice *news);

/* Nobody waits for news of reads, or for the publication of data that has found all its readers. */
static void *add_record(ft_directory *directory, int destination, ft_message_record_kind kind,
                        const ft_datum *datum, const ft_payload *payload)
{
    size_t size = offsetof(ft_data_record, key) + ft_key_size(&datum->key);
    if (kind == FT_RECORD_PUBLISH && datum->flags & FT_DATUM_ALL_READS_KNOWN) {
        return ft_outbox_defer(directory->outbox, destination, kind, size, 0);
    }
    if ((kind == FT_RECORD_READ || kind == FT_RECORD_SPENT) && datum->flags & FT_DATUM_PRESENT) {
        return ft_outbox_defer(directory->outbox, destination, kind, size,
                               datum->payload.size_bytes);
    }
    return ft_outbox_add(directory->outbox, destination, kind, size, payload);
}

static void post(ft_directory *directory, int destination, ft_message_record_kind kind,
                 const ft_datum *datum, const notice *news, const ft_payload *payload)
{
    ft_data_record *record = add_record(directory, destination, kind, datum, payload);
    if (record) {
        record->rank = news->rank;
        record->group = news->group;
        record->flags = datum->flags & TERMS;
        memcpy(&record->key, &datum->key, ft_key_size(&datum->key));
    }
}

/* Sends a record, or handles it at once if `destination` is this rank. */
static void tell(ft_directory *directory, int destination, ft_message_record_kind kind,
                 ft_datum *datum, int rank, uint32_t group)
{
    notice news = {directory->context->config.rank, rank, group, datum->flags & TERMS, {0}};
    if (destination == directory->context->config.rank) {
        handle(directory, kind, datum, &news);
    } else {
        post(directory, destination, kind, datum, &news, NULL);
        ft_outbox_flush_if_large(directory->outbox, destination);
    }
}

void ft_data_post(ft_directory *directory, int destination, ft_message_record_kind kind,
                  const ft_datum *datum, int rank)
{
    post(directory, destination, kind, datum, &(notice){.rank = rank}, NULL);
}

static void tell_holders(ft_directory *directory, ft_message_record_kind kind, ft_datum *datum)
{
    for (int rank = ft_rank_set_next(datum->holders, 0); rank >= 0;
         rank = ft_rank_set_next(datum->holders, rank + 1)) {
        tell(directory, rank, kind, datum, 0, 0);
    }
}

static void fail_on(ft_directory *directory, ft_failure_kind kind, const ft_datum *datum,
                    uint32_t group, int rank)
{
    ft_fault fault = {.kind = kind, .rank = rank, .group = group, .key = ft_key_copy(&datum->key)};
    ft_fail_with(directory->context, &fault);
}

static void fail_on_user(ft_directory *directory, ft_failure_kind kind, const ft_datum *datum,
                         ft_fault_culprit culprit)
{
    ft_fault fault = {.kind = kind,
                      .rank = directory->context->config.rank,
                      .culprit = culprit,
                      .key = ft_key_copy(&datum->key)};
    ft_fail_with(directory->context, &fault);
}

/* ---- Copies ---- */

bool ft_data_is_held(const ft_datum *datum, int rank)
{
    return rank == datum->origin || ft_rank_set_has(datum->holders, rank);
}

static void add_holder(ft_directory *directory, ft_datum *datum, int rank)
{
    if (ft_data_is_held(datum, rank)) {
        return;
    }
    if (ft_rank_set_add(&datum->holders, rank) != 0) {
        ft_fail_for_memory(directory->context);
    }
    if (datum->flags & FT_DATUM_ORIGIN && datum->flags & FT_DATUM_DROPPED) {
        ft_data_post(directory, rank, FT_RECORD_DROP, datum, 0);
    }
}

void ft_data_send(ft_directory *directory, ft_datum *datum, int rank)
{
    if (rank == directory->context->config.rank || ft_data_is_held(datum, rank)) {
        return;
    }
    post(directory, rank, FT_RECORD_COPY, datum, &(notice){.rank = datum->origin}, &datum->payload);
    ft_outbox_label(directory->outbox, rank, FT_TRANSFER_DATA, ft_key_digest(&datum->key));
    add_holder(directory, datum, rank);
}

/* Unlike a migration's inputs, which their stream paces, these count towards back-pressure. */
static void send_to_reader(ft_directory *directory, ft_datum *datum, int rank)
{
    if (rank == directory->context->config.rank || ft_data_is_held(datum, rank)) {
        return;
    }
    ft_data_send(directory, datum, rank);
    if (datum->flags & FT_DATUM_COUNTED) {
        ft_flow_count(&directory->flow, rank, datum->payload.size_bytes);
    }
    ft_outbox_flush_if_large(directory->outbox, rank);
}

static bool may_go_unasked(const ft_datum *datum)
{
    return datum->key.index_count > 0 && datum->payload.size_bytes <= LARGEST_UNASKED_BYTES;
}

/* Returns whether any rank is expected to read it. */
static bool send_ahead(ft_directory *directory, ft_datum *datum)
{
    int ranks[FT_MOST_PREDICTED];
    size_t count =
        may_go_unasked(datum) ? ft_readers_predict(&directory->readers, &datum->key, ranks) : 0;
    for (size_t i = 0; i < count; i++) {
        send_to_reader(directory, datum, ranks[i]);
    }
    return count > 0;
}

static void store_payload(ft_datum *datum, ft_payload payload, uint32_t flags)
{
    datum->payload = payload;
    datum->flags &= ~(uint32_t)FT_DATUM_EXPECTED;
    datum->flags |= FT_DATUM_PRESENT | flags;
}

static void end_unread(ft_directory *directory, ft_datum *datum)
{
    if (datum->flags & FT_DATUM_UNREAD) {
        datum->flags &= ~(uint32_t)FT_DATUM_UNREAD;
        directory->flow.unread_bytes -=
            FT_MIN(directory->flow.unread_bytes, datum->payload.size_bytes);
    }
}

static void on_copy(ft_directory *directory, ft_datum *datum, const notice *news)
{
    if (datum->flags & FT_DATUM_EXPECTED) {
        fail_on_user(directory, FT_FAILURE_SECOND_WRITE, datum, FT_CULPRIT_WRITER);
        return;
    }
    if (datum->flags & (FT_DATUM_PRESENT | FT_DATUM_SPENT)) {
        return;
    }
    datum->origin = news->rank;
    ft_payload_retain(directory->context, news->payload);
    store_payload(datum, news->payload, news->flags);
    if (datum->flags & FT_DATUM_COUNTED) {
        datum->flags |= FT_DATUM_UNREAD;
        directory->flow.unread_bytes += datum->payload.size_bytes;
    }
    add_holder(directory, datum, news->source);
    if (news->source != datum->origin && datum->flags & FT_DATUM_KEPT) {
        tell(directory, datum->origin, FT_RECORD_HOLD, datum, 0, 0);
    }
}

/* Gets a written datum to a rank that asked for it, by the shortest way that this rank knows. */
static void serve(ft_directory *directory, ft_datum *datum, int rank)
{
    bool has_small_copy =
        datum->flags & FT_DATUM_PRESENT && datum->payload.size_bytes <= SMALL_BYTES;
    if (datum->flags & FT_DATUM_SPENT) {
        tell(directory, rank, FT_RECORD_SPENT, datum, 0, 0);
    } else if (datum->flags & FT_DATUM_ORIGIN || has_small_copy) {
        send_to_reader(directory, datum, rank);
    } else if (rank != datum->origin) {
        tell(directory, datum->origin, FT_RECORD_FORWARD, datum, rank, 0);
    }
}

static void serve_subscribers(ft_directory *directory, ft_datum *datum)
{
    if (ft_rank_set_is_empty(datum->subscribers)) {
        return;
    }
    for (int rank = ft_rank_set_next(datum->subscribers, 0); rank >= 0;
         rank = ft_rank_set_next(datum->subscribers, rank + 1)) {
        serve(directory, datum, rank);
    }
    ft_rank_set_clear(&datum->subscribers);
}

/* ---- The home ---- */

static void on_publish(ft_directory *directory, ft_datum *datum, const notice *news)
{
    if (datum->flags & FT_DATUM_PUBLISHED ||
        (datum->flags & FT_DATUM_ORIGIN && news->source != directory->context->config.rank)) {
        fail_on(directory, FT_FAILURE_SECOND_WRITE, datum, news->group, news->source);
        return;
    }
    datum->flags |= FT_DATUM_PUBLISHED | news->flags;
    datum->origin = news->source;
    serve_subscribers(directory, datum);
    if (datum->flags & FT_DATUM_DROPPED) {
        tell(directory, datum->origin, FT_RECORD_DROP, datum, 0, 0);
    }
}

static void on_subscribe(ft_directory *directory, ft_datum *datum, const notice *news)
{
    if (datum->flags & (FT_DATUM_PUBLISHED | FT_DATUM_ORIGIN | FT_DATUM_SPENT)) {
        serve(directory, datum, news->source);
        return;
    }
    datum->reads_left += (uint32_t)news->rank;
    if (ft_rank_set_add(&datum->subscribers, news->source) != 0) {
        ft_fail_for_memory(directory->context);
    }
}

static void on_inherit(ft_directory *directory, ft_datum *datum, const notice *news)
{
    on_subscribe(directory, datum, &(notice){.source = news->rank});
}

static void on_forward(ft_directory *directory, ft_datum *datum, const notice *news)
{
    serve(directory, datum, news->rank);
}

/* ---- Freeing ---- */

static void on_spent(ft_directory *directory, ft_datum *datum, const notice *news)
{
    (void)news;
    if (datum->users > 0) {
        fail_on_user(directory, FT_FAILURE_EXCESS_READ, datum, FT_CULPRIT_READER);
        return;
    }
    end_unread(directory, datum);
    if (datum->flags & FT_DATUM_PRESENT) {
        ft_payload_release(directory->context, datum->payload);
    }
    datum->flags &= ~(uint32_t)FT_DATUM_PRESENT;
    datum->flags |= FT_DATUM_SPENT;
    ft_store_list(&directory->store, datum);
}

static void on_hold(ft_directory *directory, ft_datum *datum, const notice *news)
{
    if (datum->flags & FT_DATUM_SPENT) {
        tell(directory, news->source, FT_RECORD_SPENT, datum, 0, 0);
    } else {
        add_holder(directory, datum, news->source);
    }
}

/* `reader` has done the last read. If that was the only one, it has freed its own copy. */
static void spread_spent(ft_directory *directory, ft_datum *datum, int reader)
{
    int informed = datum->flags & FT_DATUM_READ_ONCE ? reader : FT_NO_RANK;
    for (int rank = ft_rank_set_is_empty(datum->holders) ? -1 : ft_rank_set_next(datum->holders, 0);
         rank >= 0; rank = ft_rank_set_next(datum->holders, rank + 1)) {
        if (rank != informed) {
            tell(directory, rank, FT_RECORD_SPENT, datum, 0, 0);
        }
    }
    if (datum->flags & FT_DATUM_KEPT &&
        !ft_data_is_held(datum, ft_datum_home(directory->context, datum))) {
        tell(directory, ft_datum_home(directory->context, datum), FT_RECORD_SPENT, datum, 0, 0);
    }
}

static void on_read(ft_directory *directory, ft_datum *datum, const notice *news)
{
    if (news->source != directory->context->config.rank && news->rank == 0 &&
        may_go_unasked(datum) && !ft_readers_note(&directory->readers, &datum->key, news->source)) {
        ft_fail_for_memory(directory->context);
    }
    if (!(news->flags & FT_DATUM_COUNTED)) {
        return;
    }
    if (datum->reads_left == 0) {
        fail_on(directory, FT_FAILURE_EXCESS_READ, datum, news->group, news->source);
        return;
    }
    add_holder(directory, datum, news->source);
    if (--datum->reads_left == 0) {
        spread_spent(directory, datum, news->source);
        on_spent(directory, datum, news);
    }
}

/* A drop goes from the program to the home, from there to the origin, and on to the holders. */
static void on_drop(ft_directory *directory, ft_datum *datum, const notice *news)
{
    (void)news;
    if (datum->flags & (FT_DATUM_DROPPED | FT_DATUM_SPENT)) {
        return;
    }
    datum->flags |= FT_DATUM_DROPPED;
    ft_store_list(&directory->store, datum);
    if (datum->flags & FT_DATUM_ORIGIN) {
        tell_holders(directory, FT_RECORD_DROP, datum);
    } else if (datum->flags & FT_DATUM_PUBLISHED) {
        tell(directory, datum->origin, FT_RECORD_DROP, datum, 0, 0);
    }
}

static void handle(ft_directory *directory, ft_message_record_kind kind, ft_datum *datum,
                   const notice *news)
{
    static void (*const handlers[FT_RECORD_CLAIM])(ft_directory *, ft_datum *, const notice *) = {
        [FT_RECORD_PUBLISH] = on_publish, [FT_RECORD_SUBSCRIBE] = on_subscribe,
        [FT_RECORD_INHERIT] = on_inherit, [FT_RECORD_FORWARD] = on_forward,
        [FT_RECORD_COPY] = on_copy,       [FT_RECORD_HOLD] = on_hold,
        [FT_RECORD_READ] = on_read,       [FT_RECORD_SPENT] = on_spent,
        [FT_RECORD_DROP] = on_drop,
    };
    /* After a failure the entries may contradict each other, and be passed round for ever. */
    if (!ft_has_failed(directory->context)) {
        handlers[kind](directory, datum, news);
    }
}

ft_datum *ft_data_receive(ft_directory *directory, const ft_record *record)
{
    const ft_data_record *body = record->body;
    ft_datum *datum = ft_store_get(&directory->store, &body->key);
    if (datum) {
        notice news = {record->source, body->rank, body->group, body->flags, record->payload};
        handle(directory, record->kind, datum, &news);
    }
    return datum;
}

/* ---- This rank's fragments ---- */

void ft_data_need(ft_directory *directory, ft_datum *datum, uint32_t group)
{
    datum->users++;
    if (datum->flags & FT_DATUM_SPENT) {
        fail_on(directory, FT_FAILURE_EXCESS_READ, datum, group, directory->context->config.rank);
    } else if (!(datum->flags & (FT_DATUM_PRESENT | FT_DATUM_EXPECTED | FT_DATUM_REQUESTED))) {
        datum->flags |= FT_DATUM_REQUESTED;
        tell(directory, ft_datum_home(directory->context, datum), FT_RECORD_SUBSCRIBE, datum, 0, 0);
    }
}

void ft_data_expect(ft_directory *directory, ft_datum *datum, uint32_t group)
{
    if (datum->flags &
        (FT_DATUM_PRESENT | FT_DATUM_EXPECTED | FT_DATUM_SPENT | FT_DATUM_PUBLISHED)) {
        fail_on(directory, FT_FAILURE_SECOND_WRITE, datum, group, directory->context->config.rank);
    } else {
        datum->flags |= FT_DATUM_EXPECTED;
    }
}

void ft_data_hand_over(ft_directory *directory, ft_datum *datum, int rank)
{
    datum->flags &= ~(uint32_t)FT_DATUM_EXPECTED;
    if (datum->users > 0) {
        datum->flags |= FT_DATUM_REQUESTED;
        ft_data_post(directory, rank, FT_RECORD_SUBSCRIBE, datum, (int)datum->users);
    }
    for (int subscriber = ft_rank_set_next(datum->subscribers, 0); subscriber >= 0;
         subscriber = ft_rank_set_next(datum->subscribers, subscriber + 1)) {
        if (subscriber != rank) {
            ft_data_post(directory, rank, FT_RECORD_INHERIT, datum, subscriber);
        }
    }
    ft_rank_set_clear(&datum->subscribers);
    datum->reads_left = 0;
}

void ft_data_read(ft_directory *directory, ft_datum *datum, uint32_t group, bool has_moved)
{
    datum->users--;
    end_unread(directory, datum);
    bool is_remote = !(datum->flags & FT_DATUM_ORIGIN);
    if (datum->flags & FT_DATUM_COUNTED ||
        (is_remote && !has_moved && !(datum->flags & FT_DATUM_READ_TOLD) &&
         may_go_unasked(datum))) {
        datum->flags |= FT_DATUM_READ_TOLD;
        tell(directory, datum->origin, FT_RECORD_READ, datum, has_moved, group);
    }
    if (is_remote && datum->flags & FT_DATUM_READ_ONCE) {
        handle(directory, FT_RECORD_SPENT, datum, NULL);
    }
}

void ft_data_write(ft_directory *directory, ft_datum *datum, const ft_producer *writer,
                   ft_payload payload)
{
    if (ft_has_failed(directory->context)) {
        ft_payload_release(directory->context, payload);
        return;
    }
    FT_OBSERVE(directory->context, FT_EVENT_DATA, data,
               {ft_key_digest(&datum->key), writer->producer, payload.size_bytes, writer->reads,
                writer->keep, ft_key_copy(&datum->key)});
    datum->origin = directory->context->config.rank;
    if (writer->reads > 0 && datum->users + datum->reads_left >= writer->reads) {
        datum->flags |= FT_DATUM_ALL_READS_KNOWN;
    }
    datum->reads_left = writer->reads;
    store_payload(datum, payload,
                  FT_DATUM_ORIGIN | (writer->keep ? FT_DATUM_KEPT : 0U) |
                      (writer->reads > 0 ? FT_DATUM_COUNTED : 0U) |
                      (writer->reads == 1 ? FT_DATUM_READ_ONCE : 0U));
    /* With no reader known and nothing else to do, this rank may well be holding up another. */
    bool is_awaited = directory->context->in_wait && datum->users == 0 && writer->is_idle &&
                      writer->producer != 0 && !writer->keep;
    bool is_unclaimed = ft_rank_set_is_empty(datum->subscribers);
    serve_subscribers(directory, datum);
    if (directory->readers.names != 0 && !(datum->flags & FT_DATUM_ALL_READS_KNOWN) &&
        send_ahead(directory, datum)) {
        is_unclaimed = false;
    }
    int home = ft_datum_home(directory->context, datum);
    if (is_awaited && is_unclaimed && payload.size_bytes <= SMALL_BYTES) {
        ft_data_send(directory, datum, home);
    }
    tell(directory, home, FT_RECORD_PUBLISH, datum, 0, writer->group);
}

void ft_data_drop(ft_directory *directory, ft_datum *datum)
{
    tell(directory, ft_datum_home(directory->context, datum), FT_RECORD_DROP, datum, 0, 0);
}
