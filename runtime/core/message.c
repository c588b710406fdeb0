#include "runtime/core/message.h"

#include <stdlib.h>
#include <string.h>

/* One allocation: this, the payloads, the records. */
typedef struct {
    ft_message message;
    ft_message *link;
    ft_payload payloads[];
} envelope;

ft_message *ft_message_create(size_t record_bytes, size_t payload_count)
{
    if (record_bytes > SIZE_MAX / 4 || payload_count > SIZE_MAX / 4 / sizeof(ft_payload)) {
        return NULL;
    }
    envelope *whole = malloc(sizeof *whole + payload_count * sizeof(ft_payload) + record_bytes);
    if (!whole) {
        return NULL;
    }
    memset(whole->payloads, 0, payload_count * sizeof(ft_payload));
    whole->link = NULL;
    whole->message = (ft_message){.record_bytes = record_bytes,
                                  .records = (unsigned char *)&whole->payloads[payload_count],
                                  .payload_count = payload_count,
                                  .payloads = whole->payloads};
    return &whole->message;
}

void ft_message_destroy(ft_message *message)
{
    free(message);
}

void ft_message_discard(const ft_context *context, ft_message *message)
{
    for (size_t i = 0; i < message->payload_count; i++) {
        ft_payload_release(context, message->payloads[i]);
    }
    ft_message_destroy(message);
}

ft_message **ft_message_link(ft_message *message)
{
    return &((envelope *)message)->link;
}

uint64_t ft_message_size_bytes(const ft_message *message)
{
    uint64_t size_bytes = message->record_bytes;
    for (size_t i = 0; i < message->payload_count; i++) {
        size_bytes += message->payloads[i].size_bytes;
    }
    return size_bytes;
}

void ft_observe_transfer(const ft_context *context, ft_event_kind kind, const ft_message *message,
                         int peer)
{
    const ft_message_header *header = (const void *)message->records;
    if (header->transfer) {
        FT_OBSERVE(context, kind, transfer,
                   {header->number, ft_message_size_bytes(message), header->subject, peer,
                    header->transfer});
    }
}
