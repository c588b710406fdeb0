/* What the core does with a whole message. Drivers make and free them through core.h. */
#ifndef FRAGTUNE_RUNTIME_CORE_MESSAGE_H
#define FRAGTUNE_RUNTIME_CORE_MESSAGE_H

#include "runtime/core/records.h"

/* Emits FT_EVENT_SEND or FT_EVENT_RECEIVE if the message is a transfer. */
void ft_observe_transfer(const ft_context *context, ft_event_kind kind, const ft_message *message,
                         int peer);

/* A link that the holder of a message may use to queue it. */
ft_message **ft_message_link(ft_message *message);

/* Releases a message's payloads and destroys it. */
void ft_message_discard(const ft_context *context, ft_message *message);

#endif
