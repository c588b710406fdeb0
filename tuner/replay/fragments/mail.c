#include "tuner/replay/fragments/simulation.h"
#include <math.h>

enum {
    NO_PARCEL = 0,
    /* What a socket takes at once. Without a helper thread, the rest of a message waits until both
     * ends have come out of their fragments. */
    WINDOW_BYTES = 4 << 20,
    /* Through memory, a longer message stays with its sender until the receiver copies it. */
    EAGER_BYTES = 4096,
    ENVELOPE_BYTES = 100 /* the transport's, MPI's and the network's headers */
};

static uint32_t new_parcel(ft_simulation *simulation)
{
    uint32_t number = simulation->first_free_parcel;
    if (number != NO_PARCEL) {
        simulation->first_free_parcel = simulation->parcels.items[number].next;
        return number;
    }
    while (ft_array_push(&simulation->parcels, (ft_parcel){0}) == 0) {
        if (simulation->parcels.count > 1) {
            return (uint32_t)simulation->parcels.count - 1;
        }
    }
    return NO_PARCEL;
}

static void ship(ft_virtual_rank *rank, uint32_t number)
{
    ft_simulation *simulation = rank->simulation;
    ft_parcel *parcel = &simulation->parcels.items[number];
    ft_shipment shipment = {.from = rank->number, .bytes = ENVELOPE_BYTES, .parcel = number};
    parcel->at_sender = rank->number != (uint32_t)parcel->message->source;
    if (parcel->at_sender) {
        shipment.to = (uint32_t)parcel->message->source;
    } else {
        bool windowed = !simulation->has_helper && simulation->links != FT_LINKS_MEMORY;
        uint64_t bytes =
            windowed ? FT_MIN(parcel->unsent_bytes, (uint64_t)WINDOW_BYTES) : parcel->unsent_bytes;
        parcel->unsent_bytes -= bytes;
        shipment.to = (uint32_t)parcel->message->destination;
        shipment.bytes += bytes;
    }
    ft_rank_charge(rank, simulation->message_cost_ns, &simulation->totals.overhead_s);
    ft_network_send(simulation->network, rank->clock_ns, &shipment);
}

static bool awaits_copy(const ft_simulation *simulation, uint64_t bytes)
{
    return simulation->links == FT_LINKS_MEMORY && bytes > EAGER_BYTES;
}

void ft_mail_send(void *context, ft_message *message)
{
    ft_virtual_rank *rank = context;
    ft_simulation *simulation = rank->simulation;
    uint32_t number = new_parcel(simulation);
    if (number == NO_PARCEL) {
        ft_message_destroy(message);
        simulation->agenda.out_of_memory = true;
        return;
    }
    uint64_t bytes = ft_message_size_bytes(message);
    message->source = (int)rank->number;
    simulation->parcels.items[number] =
        (ft_parcel){.message = message, .bytes = bytes, .unsent_bytes = bytes};
    if (bytes > message->record_bytes) {
        ft_virtual_rank *receiver = &simulation->ranks[message->destination];
        ft_rank_account(receiver, rank->clock_ns);
        receiver->inbound_payloads++;
    }
    rank->uncopied_messages += awaits_copy(simulation, bytes);
    ship(rank, number);
}

ft_virtual_rank *ft_mail_arrive(ft_simulation *simulation, const ft_step *step)
{
    ft_parcel *parcel = &simulation->parcels.items[step->subject];
    const ft_message *message = parcel->message;
    ft_virtual_rank *rank =
        &simulation->ranks[parcel->at_sender ? message->source : message->destination];
    parcel->next = NO_PARCEL;
    bool was_empty = rank->first_parcel == NO_PARCEL;
    if (was_empty) {
        rank->first_parcel = step->subject;
    } else {
        simulation->parcels.items[rank->last_parcel].next = step->subject;
    }
    rank->last_parcel = step->subject;
    return was_empty ? rank : NULL;
}

/* Through memory the receiver makes the copy, which is slower into pages that are new to it. A
 * batch of a map reuses the memory of the one before, but is copied once more at either end. */
static double copy_time_s(ft_virtual_rank *rank, uint64_t bytes)
{
    const ft_simulation *simulation = rank->simulation;
    if (simulation->links != FT_LINKS_MEMORY) {
        return 0;
    }
    double warm_s = (double)bytes * simulation->receive_s_per_byte;
    if (simulation->graph->phases[rank->phase].is_map) {
        return 2 * warm_s;
    }
    rank->received_bytes += bytes;
    uint64_t most_bytes = FT_MAX(rank->most_received_bytes, rank->received_bytes);
    double fresh_bytes = (double)(most_bytes - rank->most_received_bytes);
    rank->most_received_bytes = most_bytes;
    return warm_s +
           fresh_bytes * fmax(simulation->copy_s_per_byte - simulation->receive_s_per_byte, 0);
}

static void deliver(ft_virtual_rank *rank, uint32_t number)
{
    ft_simulation *simulation = rank->simulation;
    ft_parcel parcel = simulation->parcels.items[number];
    simulation->parcels.items[number] = (ft_parcel){.next = simulation->first_free_parcel};
    simulation->first_free_parcel = number;

    ft_rank_charge(rank, simulation->message_cost_ns, &simulation->totals.overhead_s);
    if (awaits_copy(simulation, parcel.bytes)) {
        ft_virtual_rank *sender = &simulation->ranks[parcel.message->source];
        sender->uncopied_messages--;
        sender->heard_ns = FT_MAX(sender->heard_ns, simulation->now_ns);
    }
    if (parcel.bytes > parcel.message->record_bytes) {
        rank->inbound_payloads--;
        ft_rank_charge(rank, ft_virtual_ns(copy_time_s(rank, parcel.bytes)),
                       &simulation->totals.transfer_s);
    }
    ft_core_receive(rank->core, rank->clock_ns, parcel.message);
}

void ft_mail_collect(ft_virtual_rank *rank)
{
    while (rank->first_parcel != NO_PARCEL) {
        uint32_t number = rank->first_parcel;
        const ft_parcel *parcel = &rank->simulation->parcels.items[number];
        rank->first_parcel = parcel->next;
        if (parcel->unsent_bytes > 0) {
            ship(rank, number);
        } else {
            deliver(rank, number);
        }
        rank->heard_ns = rank->clock_ns;
    }
}

void ft_mail_release(ft_simulation *simulation)
{
    for (size_t i = 0; i < simulation->parcels.count; i++) {
        if (simulation->parcels.items[i].message) {
            ft_message_destroy(simulation->parcels.items[i].message);
        }
    }
    ft_array_free(&simulation->parcels);
}
