/* Messages on their way out. Records for one rank gather in a draft, which leaves as one message at
 * the next flush, or as soon as it is large. Records that nobody waits for can be deferred: they go
 * with the next that somebody does, or when the rank runs out of work. */
#ifndef FRAGTUNE_RUNTIME_CORE_OUTBOX_H
#define FRAGTUNE_RUNTIME_CORE_OUTBOX_H

#include "common/array.h"
#include "common/id_map.h"
#include "runtime/core/records.h"

typedef struct {
    int destination;
    ft_message_header header;
    FT_ARRAY(unsigned char) records;
    FT_ARRAY(ft_payload) payloads;
    uint64_t payload_bytes;
    uint64_t held_bytes; /* of data that its deferred records keep from being freed */
} ft_draft;

/* Messages sent to one rank, which termination counts. */
typedef struct {
    int32_t rank;
    uint32_t count;
} ft_rank_count;

typedef struct {
    /* First those that are due, then the other open ones, then some that only keep their buffers.
     */
    FT_ARRAY(ft_draft) drafts;
    size_t due_count;
    size_t open_count;
    ft_id_map draft_of;
    FT_ARRAY(ft_rank_count) tallies; /* since ft_outbox_clear_tallies, one for each draft opened */
    ft_id_map tally_of;
} ft_outbox;

/* Adds a record, and returns its cleared body to fill in before the next call. A payload, if one is
 * given, gets a reference of its own. NULL, and the phase has failed, when out of memory. */
void *ft_outbox_add(ft_core *core, int destination, ft_message_record_kind kind, size_t body_bytes,
                    const ft_payload *payload);

/* The same for a record that can wait, though meanwhile `held_bytes` of data cannot be freed. */
void *ft_outbox_defer(ft_core *core, int destination, ft_message_record_kind kind,
                      size_t body_bytes, uint64_t held_bytes);

/* Makes all deferred records due. */
void ft_outbox_hasten(ft_outbox *outbox);

/* Adds a record with a copy of this body; false when out of memory. */
bool ft_outbox_post(ft_core *core, int destination, ft_message_record_kind kind, const void *body,
                    size_t body_bytes);

/* Marks the draft that the last record for this rank went into as a transfer, to be observed. */
void ft_outbox_label(ft_core *core, int destination, ft_transfer_kind kind, uint64_t subject);

/* Starts a draft, so that the tallies count it; false when out of memory. */
bool ft_outbox_open(ft_core *core, int destination);

/* These send one draft, and all that are due. A draft that there is no memory for stays, and the
 * second returns false. */
void ft_outbox_flush_to(ft_core *core, int destination);
bool ft_outbox_flush(ft_core *core);

/* Sends a draft that has grown large. Call between records that need not travel together. */
void ft_outbox_flush_if_large(ft_core *core, int destination);

void ft_outbox_clear_tallies(ft_outbox *outbox);
void ft_outbox_free(ft_core *core);

/* Emits FT_EVENT_SEND or FT_EVENT_RECEIVE if the message is a transfer. */
void ft_observe_transfer(ft_core *core, ft_event_kind kind, const ft_message *message, int peer);

/* A link that the holder of a message may use to queue it. */
ft_message **ft_message_link(ft_message *message);

/* Releases a message's payloads and destroys it. */
void ft_message_discard(ft_core *core, ft_message *message);

#endif
