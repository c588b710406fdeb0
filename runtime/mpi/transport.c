#include "runtime/mpi/transport.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/mpi/wire.h"

enum {
    /* Open MPI writes a piece of this size to a socket at once, with no handshake, so that it moves
     * on while the sender computes. */
    EAGER_CHUNK_BYTES = 60 << 10,
    /* Above a socket buffer's size small pieces no longer help, and larger ones cost less. */
    MAX_EAGER_BYTES = 4 << 20,
    CHUNK_BYTES = 1 << 20,
    RESERVE_BYTES = 4 << 20,
    /* A flood of messages must not keep a worker from its fragments for ever. */
    MAX_ROUNDS_PER_POLL = 256,
    /* Every poll looks at every open request, as MPI does too. So that a flood does not take
     * quadratic time, messages queue here while a rank has this many sends open to it. */
    MAX_SENDS_PER_PEER = 128,
};

/* A message on its way. */
typedef struct transfer {
    struct transfer *next; /* in its peer's queue, or among the finished */
    size_t request_count;
    size_t pending_requests;
    int peer;
    bool outgoing;
    unsigned char *head; /* envelope and body if outgoing, else the body; follows `loose` */
    size_t loose_count;
    ft_buffer *loose[];
} transfer;

/* Open requests, in parallel arrays as MPI_Testsome wants them. */
typedef struct {
    MPI_Request *requests;
    transfer **owners;
    int *completed;
    size_t count;
    size_t capacity;
} request_set;

/* The sends to one rank. Its queue is empty unless it has open sends. */
typedef struct {
    transfer *first_queued;
    transfer *last_queued;
    size_t open_sends;
} route;

struct ft_transport {
    MPI_Comm comm;
    ft_transport_receiver *receive;
    void *context;

    ft_wire_envelope *inbox;
    MPI_Request inbox_request; /* posted at the first poll, and again after each envelope */

    request_set sends;
    request_set receives;
    route *routes;
    int rank_count;
    size_t queued_unchecked; /* messages queued since the sends were last tested */

    unsigned char *sink; /* one chunk, for payloads that there is no memory for */
    void *reserve;
    bool shortage;
    bool broken;
    ft_error breakdown;
};

/* ---- Failures ---- */

static bool succeeded(ft_transport *transport, int code, const char *call)
{
    if (code != MPI_SUCCESS && !transport->broken) {
        transport->broken = true;
        ft_mpi_check(code, call, &transport->breakdown);
    }
    return code == MPI_SUCCESS;
}

/* Called when an allocation has failed. Returns whether it is worth another try. */
static bool spend_reserve(ft_transport *transport)
{
    if (!transport->reserve) {
        transport->broken = true;
        ft_fail(&transport->breakdown, "out of memory for a message between ranks");
        return false;
    }
    free(transport->reserve);
    transport->reserve = NULL;
    transport->shortage = true;
    return true;
}

/* NULL only if the transport has broken down; `memory` is then untouched. */
static void *resize(ft_transport *transport, void *memory, size_t size_bytes)
{
    do {
        void *resized = realloc(memory, size_bytes);
        if (resized) {
            return resized;
        }
    } while (spend_reserve(transport));
    return NULL;
}

/* ---- Transfers and their requests ---- */

static transfer *create_transfer(ft_transport *transport, int peer, size_t loose_count,
                                 size_t head_bytes)
{
    size_t fixed_bytes = sizeof(transfer) + loose_count * sizeof(ft_buffer *);
    transfer *created = resize(transport, NULL, fixed_bytes + head_bytes);
    if (created) {
        *created = (transfer){.peer = peer,
                              .head = (unsigned char *)created + fixed_bytes,
                              .loose_count = loose_count};
    }
    return created;
}

static void destroy_transfer(transfer *finished)
{
    for (size_t i = 0; i < finished->loose_count; i++) {
        ft_buffer_release(finished->loose[i]);
    }
    free(finished);
}

static bool grow_requests(ft_transport *transport, request_set *set)
{
    size_t capacity = 2 * set->capacity + 64;
    MPI_Request *requests = resize(transport, set->requests, capacity * sizeof(MPI_Request));
    set->requests = requests ? requests : set->requests;
    transfer **owners = resize(transport, (void *)set->owners, capacity * sizeof(transfer *));
    set->owners = owners ? owners : set->owners;
    int *completed = resize(transport, set->completed, capacity * sizeof *completed);
    set->completed = completed ? completed : set->completed;
    set->capacity = transport->broken ? set->capacity : capacity;
    return !transport->broken;
}

static void free_requests(request_set *set)
{
    free(set->requests);
    free((void *)set->owners);
    free(set->completed);
}

static void post(ft_transport *transport, transfer *owner, void *bytes, size_t size_bytes, int tag)
{
    request_set *set = owner->outgoing ? &transport->sends : &transport->receives;
    if (transport->broken || (set->count == set->capacity && !grow_requests(transport, set))) {
        return;
    }
    MPI_Request *request = &set->requests[set->count];
    int count = (int)size_bytes;
    int code = owner->outgoing
                   ? PMPI_Isend(bytes, count, MPI_BYTE, owner->peer, tag, transport->comm, request)
                   : PMPI_Irecv(bytes, count, MPI_BYTE, owner->peer, tag, transport->comm, request);
    if (succeeded(transport, code, owner->outgoing ? "MPI_Isend" : "MPI_Irecv")) {
        set->owners[set->count++] = owner;
        owner->request_count++;
        owner->pending_requests++;
    }
}

/* Both sides post a message's chunks together and in the order of the envelopes, so one tag is
 * enough to pair them. With `bytes` NULL they are received and thrown away. */
static void post_chunks(ft_transport *transport, transfer *owner, unsigned char *bytes,
                        size_t size_bytes)
{
    size_t chunk_bytes = size_bytes <= MAX_EAGER_BYTES ? EAGER_CHUNK_BYTES : CHUNK_BYTES;
    for (size_t offset = 0; offset < size_bytes; offset += chunk_bytes) {
        size_t left_bytes = size_bytes - offset;
        post(transport, owner, bytes ? bytes + offset : transport->sink,
             left_bytes < chunk_bytes ? left_bytes : chunk_bytes, FT_TAG_CHUNK);
    }
}

/* Takes the completed requests out of the set, and lists the transfers that have none left. Returns
 * whether any request completed. */
static bool test_requests(ft_transport *transport, request_set *set, transfer **finished)
{
    *finished = NULL;
    if (set->count == 0 || transport->broken) {
        return false;
    }
    int completed_count = 0;
    /* Volatile, or GCC takes the constant that MPICH uses for an array of no statuses. */
    MPI_Status *volatile no_statuses = MPI_STATUSES_IGNORE;
    int code = PMPI_Testsome((int)set->count, set->requests, &completed_count, set->completed,
                             no_statuses);
    if (!succeeded(transport, code, "MPI_Testsome") || completed_count == 0) {
        return false;
    }
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        transfer *owner = set->owners[i];
        if (set->requests[i] != MPI_REQUEST_NULL) {
            set->requests[kept] = set->requests[i];
            set->owners[kept++] = owner;
        } else if (--owner->pending_requests == 0) {
            *finished = owner;
            finished = &owner->next;
        }
    }
    *finished = NULL;
    set->count = kept;
    return true;
}

/* ---- Sending ---- */

static void drop_message(ft_message *message)
{
    for (size_t i = 0; i < message->payload_count; i++) {
        ft_buffer_release(message->payloads[i].handle);
    }
    ft_message_destroy(message);
}

static void post_message(ft_transport *transport, transfer *sending)
{
    ft_wire_envelope *envelope = (ft_wire_envelope *)sending->head;
    size_t envelope_bytes = ft_wire_envelope_bytes(envelope);
    if (ft_wire_body_is_enclosed(envelope)) {
        post(transport, sending, envelope, envelope_bytes + envelope->body_bytes, FT_TAG_ENVELOPE);
    } else {
        post(transport, sending, envelope, envelope_bytes, FT_TAG_ENVELOPE);
        post_chunks(transport, sending, sending->head + envelope_bytes, envelope->body_bytes);
    }
    for (size_t i = 0; i < sending->loose_count; i++) {
        post_chunks(transport, sending, sending->loose[i]->bytes, envelope->loose_bytes[i]);
    }
}

static void post_queued(ft_transport *transport, route *peer)
{
    while (peer->first_queued && peer->open_sends < MAX_SENDS_PER_PEER) {
        transfer *sending = peer->first_queued;
        peer->first_queued = sending->next;
        post_message(transport, sending);
        peer->open_sends += sending->request_count;
        if (sending->request_count == 0) {
            destroy_transfer(sending);
        }
    }
}

static bool poll_sends(ft_transport *transport)
{
    transport->queued_unchecked = 0;
    transfer *finished = NULL;
    bool advanced = test_requests(transport, &transport->sends, &finished);
    while (finished) {
        transfer *sent = finished;
        route *peer = &transport->routes[sent->peer];
        finished = sent->next;
        peer->open_sends -= sent->request_count;
        destroy_transfer(sent);
        post_queued(transport, peer);
    }
    return advanced;
}

void ft_transport_send(ft_transport *transport, ft_message *message)
{
    ft_wire_envelope counts;
    ft_wire_measure(message, &counts);
    transfer *sending = create_transfer(transport, message->destination, counts.loose_count,
                                        ft_wire_envelope_bytes(&counts) + counts.body_bytes);
    if (!sending) {
        drop_message(message);
        return;
    }
    sending->outgoing = true;
    ft_wire_encode(message, &counts, (ft_wire_envelope *)sending->head, sending->loose);

    route *peer = &transport->routes[sending->peer];
    *(peer->first_queued ? &peer->last_queued->next : &peer->first_queued) = sending;
    peer->last_queued = sending;
    post_queued(transport, peer);
    /* The next poll may be far off, as while the program spawns, and there may be room by now. */
    if (peer->first_queued &&
        ++transport->queued_unchecked >= transport->sends.count / MAX_SENDS_PER_PEER) {
        poll_sends(transport);
    }
}

bool ft_transport_finish_sends(ft_transport *transport)
{
    poll_sends(transport);
    return transport->sends.count == 0 || transport->broken;
}

/* ---- Receiving ---- */

static void hand_over(ft_transport *transport, int source, const unsigned char *body,
                      ft_buffer **loose)
{
    ft_message *message = ft_wire_decode(body, loose);
    while (!message && spend_reserve(transport)) {
        message = ft_wire_decode(body, loose);
    }
    if (message) {
        message->source = source;
        transport->receive(transport->context, message);
    }
}

static void open_envelope(ft_transport *transport, int source)
{
    const ft_wire_envelope *envelope = transport->inbox;
    const unsigned char *body = (const unsigned char *)envelope + ft_wire_envelope_bytes(envelope);
    bool enclosed = ft_wire_body_is_enclosed(envelope);
    if (enclosed && envelope->loose_count == 0) {
        hand_over(transport, source, body, NULL);
        return;
    }
    transfer *receiving =
        create_transfer(transport, source, envelope->loose_count, envelope->body_bytes);
    if (!receiving) {
        return;
    }
    if (enclosed) {
        memcpy(receiving->head, body, envelope->body_bytes);
    } else {
        post_chunks(transport, receiving, receiving->head, envelope->body_bytes);
    }
    for (size_t i = 0; i < envelope->loose_count; i++) {
        ft_buffer *buffer = ft_buffer_create(envelope->loose_bytes[i]);
        receiving->loose[i] = buffer;
        post_chunks(transport, receiving, buffer ? buffer->bytes : NULL, envelope->loose_bytes[i]);
    }
    if (receiving->pending_requests == 0) {
        destroy_transfer(receiving);
    }
}

static bool poll_inbox(ft_transport *transport)
{
    if (transport->inbox_request == MPI_REQUEST_NULL) {
        int code = PMPI_Irecv(transport->inbox, FT_WIRE_ENVELOPE_CAPACITY, MPI_BYTE, MPI_ANY_SOURCE,
                              FT_TAG_ENVELOPE, transport->comm, &transport->inbox_request);
        if (!succeeded(transport, code, "MPI_Irecv")) {
            return false;
        }
    }
    int arrived = 0;
    MPI_Status status;
    if (!succeeded(transport, PMPI_Test(&transport->inbox_request, &arrived, &status),
                   "MPI_Test") ||
        !arrived) {
        return false;
    }
    open_envelope(transport, status.MPI_SOURCE);
    return true;
}

static bool poll_receives(ft_transport *transport)
{
    transfer *finished = NULL;
    bool advanced = test_requests(transport, &transport->receives, &finished);
    while (finished) {
        transfer *received = finished;
        finished = received->next;
        hand_over(transport, received->peer, received->head, received->loose);
        destroy_transfer(received);
    }
    return advanced;
}

bool ft_transport_poll(ft_transport *transport)
{
    int rounds = 0;
    for (; !transport->broken && rounds < MAX_ROUNDS_PER_POLL; rounds++) {
        bool advanced = poll_inbox(transport);
        advanced |= poll_receives(transport);
        advanced |= poll_sends(transport);
        if (!advanced) {
            break;
        }
    }
    return rounds > 0;
}

/* ---- State ---- */

bool ft_transport_is_busy(const ft_transport *transport)
{
    return transport->sends.count + transport->receives.count > 0;
}

bool ft_transport_take_shortage(ft_transport *transport)
{
    if (!transport->shortage) {
        return false;
    }
    transport->shortage = false;
    return true;
}

const ft_error *ft_transport_breakdown(const ft_transport *transport)
{
    return transport->broken ? &transport->breakdown : NULL;
}

void ft_transport_refill(ft_transport *transport)
{
    if (!transport->reserve) {
        transport->reserve = malloc(RESERVE_BYTES);
    }
}

ft_transport *ft_transport_create(const ft_ranks *ranks, ft_transport_receiver *receive,
                                  void *context)
{
    ft_transport *transport = malloc(sizeof *transport);
    if (!transport) {
        return NULL;
    }
    *transport = (ft_transport){.comm = ranks->comm,
                                .routes = calloc((size_t)ranks->count, sizeof(route)),
                                .rank_count = ranks->count,
                                .receive = receive,
                                .context = context,
                                .inbox = malloc(FT_WIRE_ENVELOPE_CAPACITY),
                                .inbox_request = MPI_REQUEST_NULL,
                                .sink = malloc(CHUNK_BYTES),
                                .reserve = malloc(RESERVE_BYTES)};
    if (!transport->routes || !transport->inbox || !transport->sink || !transport->reserve) {
        ft_transport_destroy(transport);
        return NULL;
    }
    return transport;
}

void ft_transport_destroy(ft_transport *transport)
{
    if (!transport) {
        return;
    }
    bool inbox_closed = transport->inbox_request == MPI_REQUEST_NULL ||
                        (PMPI_Cancel(&transport->inbox_request) == MPI_SUCCESS &&
                         PMPI_Wait(&transport->inbox_request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    /* After a breakdown MPI may still touch the memory of open requests, so that is left to it. */
    if (inbox_closed) {
        free(transport->inbox);
    }
    if (transport->receives.count == 0) {
        free(transport->sink);
    }
    for (int rank = 0; transport->broken && rank < transport->rank_count; rank++) {
        route *peer = &transport->routes[rank];
        while (peer->first_queued) {
            transfer *unsent = peer->first_queued;
            peer->first_queued = unsent->next;
            destroy_transfer(unsent);
        }
    }
    free(transport->routes);
    free_requests(&transport->sends);
    free_requests(&transport->receives);
    free(transport->reserve);
    free(transport);
}
