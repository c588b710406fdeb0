#include "tuner/replay/engine/network.h"

#include "common/id_map.h"

enum {
    CHUNK_BYTES = 64 * 1024,
    MOST_CHUNKS = 32, /* of one shipment: a huge one takes larger chunks, not more steps */
    NO_TRANSFER = 0
};

/* A shipment on its connection's queue. Transfers are numbered from 1. */
typedef struct {
    ft_shipment shipment;
    uint64_t left_bytes;
    uint32_t next;
} transfer;

typedef struct {
    int64_t out_free_ns;
    int64_t in_free_ns;
    uint32_t busy_connections; /* from this rank */
} port;

struct ft_network {
    ft_agenda *agenda;
    ft_links links;
    int64_t latency_ns;
    double seconds_per_byte;
    int64_t shared_free_ns;
    port *ports;
    ft_id_map last_transfers; /* by busy connection */
    FT_ARRAY(transfer) transfers;
    uint32_t first_free;
};

ft_network *ft_network_create(const ft_model *model, uint32_t ranks, ft_agenda *agenda)
{
    ft_network *network = calloc(1, sizeof *network);
    if (!network) {
        return NULL;
    }
    network->agenda = agenda;
    network->links = ft_model_links(model);
    network->latency_ns = ft_virtual_ns(model->values[FT_FIGURE_LATENCY]);
    network->seconds_per_byte = 1 / model->values[FT_FIGURE_BANDWIDTH];
    network->ports = calloc(ranks, sizeof *network->ports);
    if (!network->ports || ft_array_push(&network->transfers, (transfer){0}) != 0) {
        ft_network_destroy(network);
        return NULL;
    }
    return network;
}

void ft_network_destroy(ft_network *network)
{
    if (network) {
        free(network->ports);
        ft_id_map_free(&network->last_transfers);
        ft_array_free(&network->transfers);
        free(network);
    }
}

static int64_t occupy(int64_t *free_ns, int64_t now_ns, int64_t duration_ns)
{
    *free_ns = FT_MIN(FT_MAX(*free_ns, now_ns) + duration_ns, 2 * FT_HORIZON_NS);
    return *free_ns;
}

/* Queues bytes on the links between two ranks, and returns when the last of them has left. */
static int64_t pass(ft_network *network, int64_t now_ns, const ft_shipment *route, uint64_t bytes)
{
    int64_t duration_ns = ft_virtual_ns((double)bytes * network->seconds_per_byte);
    if (network->links == FT_LINKS_SHARED) {
        return occupy(&network->shared_free_ns, now_ns, duration_ns);
    }
    int64_t out_ns = occupy(&network->ports[route->from].out_free_ns, now_ns, duration_ns);
    int64_t in_ns = occupy(&network->ports[route->to].in_free_ns, now_ns, duration_ns);
    return FT_MAX(out_ns, in_ns);
}

static uint64_t connection_of(const ft_shipment *shipment)
{
    return (uint64_t)shipment->from << 32 | shipment->to;
}

static void arrive(ft_network *network, int64_t left_ns, const ft_shipment *shipment)
{
    ft_agenda_add(network->agenda, left_ns + network->latency_ns, FT_STEP_ARRIVE, shipment->parcel);
}

static void send_chunk(ft_network *network, int64_t now_ns, uint32_t number)
{
    transfer *sending = &network->transfers.items[number];
    uint64_t chunk_bytes = FT_MAX(sending->shipment.bytes / MOST_CHUNKS + 1, CHUNK_BYTES);
    chunk_bytes = FT_MIN(chunk_bytes, sending->left_bytes);
    sending->left_bytes -= chunk_bytes;
    ft_agenda_add(network->agenda, pass(network, now_ns, &sending->shipment, chunk_bytes),
                  FT_STEP_LINK, number);
}

static uint32_t new_transfer(ft_network *network, const ft_shipment *shipment)
{
    const transfer fresh = {*shipment, shipment->bytes, NO_TRANSFER};
    uint32_t number = network->first_free;
    if (number != NO_TRANSFER) {
        network->first_free = network->transfers.items[number].next;
        network->transfers.items[number] = fresh;
    } else if (ft_array_push(&network->transfers, fresh) == 0) {
        number = (uint32_t)network->transfers.count - 1;
    }
    return number;
}

void ft_network_send(ft_network *network, int64_t now_ns, const ft_shipment *shipment)
{
    if (network->links == FT_LINKS_MEMORY) {
        arrive(network, now_ns, shipment);
        return;
    }
    port *source = &network->ports[shipment->from];
    uint64_t *last = source->busy_connections
                         ? ft_id_map_find(&network->last_transfers, connection_of(shipment))
                         : NULL;
    if (!last && shipment->bytes <= CHUNK_BYTES) {
        arrive(network, pass(network, now_ns, shipment, shipment->bytes), shipment);
        return;
    }
    uint32_t number = new_transfer(network, shipment);
    if (number != NO_TRANSFER && last) {
        network->transfers.items[*last].next = number;
        *last = number;
    } else if (number != NO_TRANSFER &&
               ft_id_map_put(&network->last_transfers, connection_of(shipment), number) == 0) {
        source->busy_connections++;
        send_chunk(network, now_ns, number);
    } else {
        network->agenda->out_of_memory = true;
    }
}

void ft_network_advance(ft_network *network, const ft_step *step)
{
    transfer *sending = &network->transfers.items[step->subject];
    if (sending->left_bytes > 0) {
        send_chunk(network, step->time_ns, step->subject);
        return;
    }
    arrive(network, step->time_ns, &sending->shipment);
    if (sending->next != NO_TRANSFER) {
        send_chunk(network, step->time_ns, sending->next);
    } else {
        ft_id_map_remove(&network->last_transfers, connection_of(&sending->shipment));
        network->ports[sending->shipment.from].busy_connections--;
    }
    sending->next = network->first_free;
    network->first_free = step->subject;
}
