/* How a message of the core is laid out for MPI:
 *
 *     envelope   ft_wire_envelope, with the sizes of the loose payloads
 *     body       the counts, every payload's size, the records, and the other payloads' bytes
 *     loose      the large payloads, each straight from and into its own buffer
 *
 * From the envelope alone a receiver can post all the receives of a message. A short body travels
 * in the envelope's own MPI message. */
#ifndef FT_RUNTIME_MPI_WIRE_H
#define FT_RUNTIME_MPI_WIRE_H

#include "runtime/mpi/buffer.h"

enum {
    FT_WIRE_ENVELOPE_CAPACITY = 32768,
    FT_WIRE_MAX_LOOSE = 2048,
    FT_WIRE_MAX_PACKED_BYTES = 2048, /* copying a payload up to this size beats a message for it */
};

typedef struct {
    uint64_t body_bytes;
    uint64_t loose_count;
    uint64_t loose_bytes[];
} ft_wire_envelope;

static inline size_t ft_wire_envelope_bytes(const ft_wire_envelope *envelope)
{
    return sizeof *envelope + envelope->loose_count * sizeof(uint64_t);
}

static inline bool ft_wire_body_is_enclosed(const ft_wire_envelope *envelope)
{
    return ft_wire_envelope_bytes(envelope) + envelope->body_bytes <= FT_WIRE_ENVELOPE_CAPACITY;
}

/* Fills in the two counts of the message's envelope. */
void ft_wire_measure(const ft_message *message, ft_wire_envelope *counts);

/* Writes the envelope, and the body after it. The references to the loose payloads move to `loose`,
 * the others are released, and the message is destroyed. */
void ft_wire_encode(ft_message *message, const ft_wire_envelope *counts, ft_wire_envelope *envelope,
                    ft_buffer **loose);

/* Rebuilds a message, and moves the references out of `loose`. A payload for which there was no
 * memory, here or as a NULL in `loose`, marks it damaged. NULL when out of memory for the message
 * itself; `loose` is then untouched. */
ft_message *ft_wire_decode(const unsigned char *body, ft_buffer **loose);

#endif
