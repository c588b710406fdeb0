/* The protocol between ranks. A message is a header and then records, each a head and a body padded
 * to 8 bytes. Records that carry a payload take the message's payloads in turn. All ranks run the
 * same build on the same kind of machine, so bodies are plain structs. */
#ifndef FRAGTUNE_RUNTIME_CORE_RECORDS_H
#define FRAGTUNE_RUNTIME_CORE_RECORDS_H

#include "runtime/core/context.h"

typedef struct {
    uint32_t phase;
    uint32_t transfer; /* ft_transfer_kind, or 0 for a message of the protocol's own */
    uint64_t number;
    uint64_t subject;
} ft_message_header;

typedef enum {
    /* ft_data_record, for data.c */
    FT_RECORD_PUBLISH,   /* origin to home: it is written */
    FT_RECORD_SUBSCRIBE, /* to the home, or its producer: send it here once it is written. From a
                            donor, `rank` counts its readers there. */
    FT_RECORD_INHERIT,   /* from its producer's donor: `rank` had subscribed there */
    FT_RECORD_FORWARD,   /* home to origin: send it to `rank` */
    FT_RECORD_COPY,      /* with the payload */
    FT_RECORD_HOLD,      /* to the origin: a copy has come here at second hand */
    FT_RECORD_READ,      /* to the origin: a read is done; `rank` is 1 if the reader had moved */
    FT_RECORD_SPENT,     /* the last read is done: free it */
    FT_RECORD_DROP,      /* do not keep it past this phase */
    /* ft_data_record, for diagnosis.c */
    FT_RECORD_CLAIM, /* to the home: a fragment that waits here would write it */
    FT_RECORD_BLAME, /* home to subscriber: nothing would write it */
    FT_RECORD_TRACE, /* towards its would-be producer; `rank` counts the hops */
    /* The rest have bodies of their own. */
    FT_RECORD_PROBE,
    FT_RECORD_FRAGMENT, /* a map batch carries its items as the payload */
    FT_RECORD_RESULT,   /* with the payload */
    FT_RECORD_TIME,
    FT_RECORD_BOUND, /* a double, along the tree */

    FT_RECORD_WINDOW, /* ft_flow_question: may more data come? */
    FT_RECORD_GO_ON,
    /* For balancing.c */
    FT_RECORD_NOTE,
    FT_RECORD_ORDER,
    FT_RECORD_PULL,
    FT_RECORD_GRANT,
    /* These also count in a phase that has failed. */
    FT_RECORD_NAME,
    FT_RECORD_FAILURE,
    FT_RECORD_STATUS,
    FT_RECORD_END,
} ft_message_record_kind;

typedef struct {
    uint16_t kind;
    uint16_t has_payload;
    uint32_t body_bytes;
} ft_record_head;

/* A record as it is handed to its module. The payload's reference stays with the message. */
typedef struct {
    ft_message_record_kind kind;
    int source;
    const void *body;
    ft_payload payload;
} ft_record;

typedef struct {
    int32_t rank;
    uint32_t group; /* of the fragment that writes or reads; 0 for the program */
    uint32_t flags; /* the terms on which the datum was written */
    uint32_t padding;
    ft_key key; /* cut after its last index */
} ft_data_record;

/* Followed by its inputs (ft_key), its outputs (ft_output) and its arguments. */
typedef struct {
    uint64_t id;
    uint64_t recurrence;
    uint64_t first_item;
    uint64_t item_count;
    uint64_t result_bytes;
    double cost_hint;
    double previous_s;
    double weight_s; /* as the donor sees it; 0 for a new fragment, which only follows its hint */
    double bound;
    uint32_t group;
    int32_t priority;
    uint32_t input_count;
    uint32_t output_count;
    uint32_t argument_bytes;
    int32_t owner;
    uint16_t moves;
    bool pinned;
    bool fresh;   /* a fragment spawned it */
    bool guessed; /* the weight is no more than a guess */
    bool follows; /* it is still looking for its first input */
    bool cancellable;
    bool unused;
} ft_fragment_record;

typedef struct {
    uint64_t first_item;
    uint64_t item_count;
} ft_result_record;

/* Tells the owner how long a fragment took. */
typedef struct {
    uint64_t recurrence;
    double item_count;
    double cost_hint;
    double duration_s;
    uint32_t group;
    uint32_t padding;
} ft_time_record;

/* Receiver to donor: a request for more fragments. */
typedef struct {
    double backlog_s; /* until one of its workers has nothing to do */
    double slowness;
    double held_s; /* since the grant that it answers came */
    int32_t free_workers;
    uint32_t ready_count;
} ft_pull_record;

/* Donor to receiver, after the fragments that answer an order or a pull. */
typedef struct {
    int64_t ordered_ns; /* of the orders for this pair that it has had since the last grant */
    double remaining_s; /* of those orders' amounts */
    double donor_load_s;
    double lead_s;      /* pull again when the backlog falls to this */
    uint32_t low_count; /* and no more than this many fragments are ready */
    uint32_t open;      /* 0: there is no use in pulling again */
} ft_grant_record;

static inline size_t ft_padded(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

static inline size_t ft_key_size(const ft_key *key)
{
    return offsetof(ft_key, index) + key->index_count * sizeof key->index[0];
}

#endif
