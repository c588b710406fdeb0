#include "runtime/mpi/wire.h"

#include <string.h>

typedef struct {
    uint64_t record_bytes;
    uint64_t payload_count;
    uint64_t payload_bytes[];
} body_header;

static bool is_loose(uint64_t size_bytes, size_t loose_before)
{
    return size_bytes > FT_WIRE_MAX_PACKED_BYTES && loose_before < FT_WIRE_MAX_LOOSE;
}

/* A payload that arrived damaged has a size but no bytes. Its phase has failed by then. */
static uint64_t bytes_to_send(ft_payload payload)
{
    return payload.handle ? payload.size_bytes : 0;
}

void ft_wire_measure(const ft_message *message, ft_wire_envelope *counts)
{
    counts->loose_count = 0;
    counts->body_bytes =
        sizeof(body_header) + message->payload_count * sizeof(uint64_t) + message->record_bytes;
    for (size_t i = 0; i < message->payload_count; i++) {
        uint64_t size_bytes = bytes_to_send(message->payloads[i]);
        if (is_loose(size_bytes, counts->loose_count)) {
            counts->loose_count++;
        } else {
            counts->body_bytes += size_bytes;
        }
    }
}

void ft_wire_encode(ft_message *message, const ft_wire_envelope *counts, ft_wire_envelope *envelope,
                    ft_buffer **loose)
{
    *envelope = *counts;
    body_header *header = (body_header *)&envelope->loose_bytes[counts->loose_count];
    header->record_bytes = message->record_bytes;
    header->payload_count = message->payload_count;
    unsigned char *cursor = (unsigned char *)&header->payload_bytes[message->payload_count];
    cursor = mempcpy(cursor, message->records, message->record_bytes);

    size_t loose_count = 0;
    for (size_t i = 0; i < message->payload_count; i++) {
        ft_buffer *buffer = message->payloads[i].handle;
        uint64_t size_bytes = bytes_to_send(message->payloads[i]);
        header->payload_bytes[i] = size_bytes;
        if (is_loose(size_bytes, loose_count)) {
            envelope->loose_bytes[loose_count] = size_bytes;
            loose[loose_count++] = buffer;
        } else if (buffer) {
            cursor = mempcpy(cursor, buffer->bytes, size_bytes);
            ft_buffer_release(buffer);
        }
    }
    ft_message_destroy(message);
}

ft_message *ft_wire_decode(const unsigned char *body, ft_buffer **loose)
{
    const body_header *header = (const body_header *)body;
    ft_message *message = ft_message_create(header->record_bytes, header->payload_count);
    if (!message) {
        return NULL;
    }
    const unsigned char *cursor = (const void *)&header->payload_bytes[header->payload_count];
    memcpy(message->records, cursor, header->record_bytes);
    cursor += header->record_bytes;

    size_t loose_count = 0;
    for (size_t i = 0; i < header->payload_count; i++) {
        uint64_t size_bytes = header->payload_bytes[i];
        ft_buffer *buffer = NULL;
        if (is_loose(size_bytes, loose_count)) {
            buffer = loose[loose_count];
            loose[loose_count++] = NULL;
        } else {
            buffer = ft_buffer_create(size_bytes);
            if (buffer) {
                memcpy(buffer->bytes, cursor, size_bytes);
            }
            cursor += size_bytes;
        }
        message->payloads[i] = (ft_payload){buffer, size_bytes};
        message->damaged |= !buffer;
    }
    return message;
}
