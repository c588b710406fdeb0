/* Carries the core's messages over MPI without ever blocking. Messages may overtake each other, and
 * may be of any size. Calls on one transport must not overlap. */
#ifndef FT_RUNTIME_MPI_TRANSPORT_H
#define FT_RUNTIME_MPI_TRANSPORT_H

#include "common/error.h"
#include "runtime/core/core.h"
#include "runtime/mpi/collective.h"

typedef struct ft_transport ft_transport;

/* Takes over a message that has arrived. It may send. */
typedef void ft_transport_receiver(void *context, ft_message *message);

/* The communicator must outlive the transport. NULL when out of memory. */
ft_transport *ft_transport_create(const ft_ranks *ranks, ft_transport_receiver *receive,
                                  void *context);
/* Accepts NULL. */
void ft_transport_destroy(ft_transport *transport);

/* Takes over the message and its payloads' references. */
void ft_transport_send(ft_transport *transport, ft_message *message);

/* Advances all transfers and hands over what has arrived. Returns whether anything happened. */
bool ft_transport_poll(ft_transport *transport);

/* Advances the sends alone, and hands nothing over. Returns whether none is left to wait for. */
bool ft_transport_finish_sends(ft_transport *transport);

/* Whether a message is partly sent or partly received. */
bool ft_transport_is_busy(const ft_transport *transport);

/* True once after the transport has had to spend its reserve of memory. The reserve lets it deliver
 * the messages that end the phase, which the caller should now fail. */
bool ft_transport_take_shortage(ft_transport *transport);
/* Sets a spent reserve aside again, if there is memory. Call it when a failed phase has ended. */
void ft_transport_refill(ft_transport *transport);

/* Why a message was lost, after which the transport does nothing more; NULL if none was. */
const ft_error *ft_transport_breakdown(const ft_transport *transport);

#endif
