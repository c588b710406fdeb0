/* The modelled network. Each pair of ranks has a connection that sends its parcels in order, one
 * chunk at a time, and a link takes chunks in the order in which they come. So connections that
 * share a link share it evenly, as under TCP, and a small message waits for one chunk of each. */
#ifndef FRAGTUNE_TUNER_REPLAY_ENGINE_NETWORK_H
#define FRAGTUNE_TUNER_REPLAY_ENGINE_NETWORK_H

#include "tuner/replay/engine/agenda.h"
#include "tuner/replay/engine/model.h"

typedef struct ft_network ft_network;

/* NULL when out of memory. The agenda is borrowed. */
ft_network *ft_network_create(const ft_model *model, uint32_t ranks, ft_agenda *agenda);
void ft_network_destroy(ft_network *network);

typedef struct {
    uint32_t from;
    uint32_t to;
    uint64_t bytes;
    uint32_t parcel; /* the subject of the FT_STEP_ARRIVE that follows */
} ft_shipment;

void ft_network_send(ft_network *network, int64_t now_ns, const ft_shipment *shipment);

/* Call for each FT_STEP_LINK. */
void ft_network_advance(ft_network *network, const ft_step *step);

#endif
