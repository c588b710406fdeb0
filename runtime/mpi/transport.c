#include "runtime/mpi/transport.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/mpi/collective.h"
#include "runtime/mpi/wire.h"

enum {
    /* Open MPI writes a piece of this size to a socket at once, with no handshake, so that it moves
     * on while the sender computes. */
    EAGER_CHUNK_BYTES = 60 << 10,
    /* Past what a socket's buffer holds that wins nothing, and larger pieces cost less. */
    MAX_EAGER_BYTES = 4 << 20,
    CHUNK_BYTES = 1 << 20,
    RESERVE_BYTES = 4 << 20,
    /* A flood of messages must not keep a worker from its fragments for ever. */
    MAX_ROUNDS_PER_POLL = 256,
};

/* A message with MPI requests outstanding. */
typedef struct transfer {
    struct transfer *next_finished;
    size_t pending_requests;
    int peer;
    bool outgoing;
    unsigned char *head; /* envelope and body if outgoing, else the body; follows `loose` */
    size_t loose_count;
    ft_buffer *loose[];
} transfer;

struct ft_transport {
    MPI_Comm comm;
    ft_transport_receiver *receive;
    void *context;

    ft_wire_envelope *inbox;
    MPI_Request inbox_request; /* posted at the first poll, and again after each envelope */

    /* Parallel arrays, as MPI_Testsome wants them. */
    MPI_Request *requests;
    transfer **owners;
    int *completed;
    size_t request_count;
    size_t request_capacity;
    size_t outgoing_count;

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

static bool grow_requests(ft_transport *transport)
{
    size_t capacity = 2 * transport->request_capacity + 64;
    MPI_Request *requests = resize(transport, transport->requests, capacity * sizeof(MPI_Request));
    transport->requests = requests ? requests : transport->requests;
    transfer **owners = resize(transport, (void *)transport->owners, capacity * sizeof(transfer *));
    transport->owners = owners ? owners : transport->owners;
    int *completed = resize(transport, transport->completed, capacity * sizeof *completed);
    transport->completed = completed ? completed : transport->completed;
    transport->request_capacity = transport->broken ? transport->request_capacity : capacity;
    return !transport->broken;
}

static void post(ft_transport *transport, transfer *owner, void *bytes, size_t size_bytes, int tag)
{
    if (transport->broken ||
        (transport->request_count == transport->request_capacity && !grow_requests(transport))) {
        return;
    }
    MPI_Request *request = &transport->requests[transport->request_count];
    int count = (int)size_bytes;
    int code = owner->outgoing
                   ? PMPI_Isend(bytes, count, MPI_BYTE, owner->peer, tag, transport->comm, request)
                   : PMPI_Irecv(bytes, count, MPI_BYTE, owner->peer, tag, transport->comm, request);
    if (succeeded(transport, code, owner->outgoing ? "MPI_Isend" : "MPI_Irecv")) {
        transport->owners[transport->request_count++] = owner;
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

/* ---- Sending ---- */

static void drop_message(ft_message *message)
{
    for (size_t i = 0; i < message->payload_count; i++) {
        ft_buffer_release(message->payloads[i].handle);
    }
    ft_message_destroy(message);
}

void ft_transport_send(ft_transport *transport, ft_message *message)
{
    ft_wire_envelope counts;
    ft_wire_measure(message, &counts);
    size_t envelope_bytes = ft_wire_envelope_bytes(&counts);
    transfer *sending = create_transfer(transport, message->destination, counts.loose_count,
                                        envelope_bytes + counts.body_bytes);
    if (!sending) {
        drop_message(message);
        return;
    }
    sending->outgoing = true;
    ft_wire_envelope *envelope = (ft_wire_envelope *)sending->head;
    ft_wire_encode(message, &counts, envelope, sending->loose);

    if (ft_wire_body_is_enclosed(envelope)) {
        post(transport, sending, envelope, envelope_bytes + counts.body_bytes, FT_TAG_ENVELOPE);
    } else {
        post(transport, sending, envelope, envelope_bytes, FT_TAG_ENVELOPE);
        post_chunks(transport, sending, sending->head + envelope_bytes, counts.body_bytes);
    }
    for (size_t i = 0; i < sending->loose_count; i++) {
        post_chunks(transport, sending, sending->loose[i]->bytes, envelope->loose_bytes[i]);
    }
    if (sending->pending_requests > 0) {
        transport->outgoing_count++;
    } else {
        destroy_transfer(sending);
    }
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

/* Takes the completed requests out of the arrays, and lists the transfers that have none left. */
static transfer *collect_finished(ft_transport *transport)
{
    transfer *first = NULL;
    transfer **last = &first;
    size_t kept = 0;
    for (size_t i = 0; i < transport->request_count; i++) {
        transfer *owner = transport->owners[i];
        if (transport->requests[i] != MPI_REQUEST_NULL) {
            transport->requests[kept] = transport->requests[i];
            transport->owners[kept++] = owner;
        } else if (--owner->pending_requests == 0) {
            *last = owner;
            last = &owner->next_finished;
        }
    }
    transport->request_count = kept;
    return first;
}

static bool poll_transfers(ft_transport *transport)
{
    if (transport->request_count == 0 || transport->broken) {
        return false;
    }
    int completed_count = 0;
    /* Volatile, or GCC takes the constant that MPICH uses for an array of no statuses. */
    MPI_Status *volatile no_statuses = MPI_STATUSES_IGNORE;
    int code = PMPI_Testsome((int)transport->request_count, transport->requests, &completed_count,
                             transport->completed, no_statuses);
    if (!succeeded(transport, code, "MPI_Testsome") || completed_count == 0) {
        return false;
    }
    for (transfer *finished = collect_finished(transport), *next = NULL; finished;
         finished = next) {
        next = finished->next_finished;
        if (finished->outgoing) {
            transport->outgoing_count--;
        } else {
            hand_over(transport, finished->peer, finished->head, finished->loose);
        }
        destroy_transfer(finished);
    }
    return true;
}

bool ft_transport_poll(ft_transport *transport)
{
    int rounds = 0;
    while (!transport->broken && rounds < MAX_ROUNDS_PER_POLL) {
        bool arrived = poll_inbox(transport);
        if (!poll_transfers(transport) && !arrived) {
            break;
        }
        rounds++;
    }
    return rounds > 0;
}

/* ---- State ---- */

bool ft_transport_is_sending(const ft_transport *transport)
{
    return transport->outgoing_count > 0;
}

bool ft_transport_is_busy(const ft_transport *transport)
{
    return transport->request_count > 0;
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

ft_transport *ft_transport_create(MPI_Comm comm, ft_transport_receiver *receive, void *context)
{
    ft_transport *transport = malloc(sizeof *transport);
    if (!transport) {
        return NULL;
    }
    *transport = (ft_transport){.comm = comm,
                                .receive = receive,
                                .context = context,
                                .inbox = malloc(FT_WIRE_ENVELOPE_CAPACITY),
                                .inbox_request = MPI_REQUEST_NULL,
                                .sink = malloc(CHUNK_BYTES),
                                .reserve = malloc(RESERVE_BYTES)};
    if (!transport->inbox || !transport->sink || !transport->reserve) {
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
    if (transport->request_count == 0) {
        free(transport->sink);
    }
    free(transport->requests);
    free((void *)transport->owners);
    free(transport->completed);
    free(transport->reserve);
    free(transport);
}
