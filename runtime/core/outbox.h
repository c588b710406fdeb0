/* Messages on their way out. Records for one rank gather in a draft, which leaves as one message at
 * the next flush, or as soon as it is large. Records that no rank waits for can be deferred: they
 * leave with the next urgent record, or when the rank runs out of work. */
#ifndef FRAGTUNE_RUNTIME_CORE_OUTBOX_H
#define FRAGTUNE_RUNTIME_CORE_OUTBOX_H

#include "common/array.h"
#include "common/id_map.h"
#include "runtime/core/message.h"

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
    ft_context *context;
    /* In this order: drafts that are due, deferred drafts, and closed ones kept for reuse. */
    FT_ARRAY(ft_draft) drafts;
    size_t due_count;
    size_t open_count;
    ft_id_map draft_of;
    FT_ARRAY(ft_rank_count) tallies; /* since ft_outbox_clear_tallies, one for each draft opened */
    ft_id_map tally_of;
    int64_t link_free_ns; /* when the link will have carried what this rank has put on it */
} ft_outbox;

/* Adds a record, and returns its cleared body to fill in before the next call. A payload, if one is
 * given, gets a reference of its own. NULL, and the phase has failed, when out of memory. */
void *ft_outbox_add(ft_outbox *outbox, int destination, ft_message_record_kind kind,
                    size_t body_bytes, const ft_payload *payload);

/* The same for a record that can wait, though meanwhile `held_bytes` of data cannot be freed. */
void *ft_outbox_defer(ft_outbox *outbox, int destination, ft_message_record_kind kind,
                      size_t body_bytes, uint64_t held_bytes);

/* Makes all deferred records due. */
void ft_outbox_hasten(ft_outbox *outbox);

/* Adds a record with a copy of this body; false when out of memory. */
bool ft_outbox_post(ft_outbox *outbox, int destination, ft_message_record_kind kind,
                    const void *body, size_t body_bytes);

/* Marks the draft that the last record for this rank went into as a transfer, to be observed. */
void ft_outbox_label(ft_outbox *outbox, int destination, ft_transfer_kind kind, uint64_t subject);

/* Starts a draft, so that the tallies count it; false when out of memory. */
bool ft_outbox_open(ft_outbox *outbox, int destination);

/* These send one draft, and all that are due. If memory runs out the draft stays, and the second
 * returns false. */
void ft_outbox_flush_to(ft_outbox *outbox, int destination);
bool ft_outbox_flush(ft_outbox *outbox);

/* Sends a draft that has grown large. Call between records that need not travel together. */
void ft_outbox_flush_if_large(ft_outbox *outbox, int destination);

/* Counts bytes that the link has to carry before any that are sent later. */
void ft_outbox_occupy_link(ft_outbox *outbox, double bytes);

void ft_outbox_clear_tallies(ft_outbox *outbox);
void ft_outbox_free(ft_outbox *outbox);

#endif
