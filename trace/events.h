/* Everything that can be observed of the runtime, as plain records: fixed-width fields, no
 * pointers, no implicit padding. A rank's events, in order, together with the other ranks', are
 * enough to replay the graph on another number of ranks.
 *
 * Traces store these records as they are. Kinds and reasons keep their numbers, and a record only
 * ever grows at its end.
 *
 * Identities:
 *  - A group or a data name is ft_name_id of its text. Each rank announces the names it uses.
 *  - A fragment's id is unique in the run and never 0; 0 stands for the program itself.
 *  - A data fragment is ft_key_digest of its key. A name is free again once its data is freed, so
 *    a digest means the latest DATA event of that digest in the same or an earlier phase.
 *  - A message is (sender, number). */
#ifndef FRAGTUNE_TRACE_EVENTS_H
#define FRAGTUNE_TRACE_EVENTS_H

#include <stddef.h>
#include <stdint.h>

#include "trace/key.h"

typedef enum {
    FT_EVENT_START = 1,       /* .start: the rank's first event */
    FT_EVENT_GROUP_NAME = 2,  /* .name */
    FT_EVENT_DATA_NAME = 3,   /* .name */
    FT_EVENT_SPAWN = 4,       /* .spawn, followed at once by its INPUT and OUTPUT events */
    FT_EVENT_INPUT = 5,       /* .use */
    FT_EVENT_OUTPUT = 6,      /* .use */
    FT_EVENT_RUN = 7,         /* .run, at the fragment's end, followed by a DATA event per output */
    FT_EVENT_DATA = 8,        /* .data: written by a fragment, or put by the program */
    FT_EVENT_DROP = 9,        /* .use: the program gave up kept data */
    FT_EVENT_SEND = 10,       /* .transfer */
    FT_EVENT_RECEIVE = 11,    /* .transfer */
    FT_EVENT_MIGRATION = 12,  /* .migration, on the donor, before the SEND of its message */
    FT_EVENT_LOAD = 13,       /* .load, on the rank that reports it */
    FT_EVENT_DECISION = 14,   /* .decision, on the coordinator or on a donor */
    FT_EVENT_WAIT_BEGIN = 15, /* .wait */
    FT_EVENT_WAIT_END = 16,   /* .wait; the next phase begins here */
    FT_EVENT_INIT = 17,       /* .call: the driver's, on return from fragtune_init */
    FT_EVENT_FINALIZE = 18,   /* .call: likewise from fragtune_finalize */
    FT_EVENT_PARAMETERS = 19, /* .parameters, on the coordinator, when auto changes them */
                              /* For <fragtune/blocks.h>. Their phase is the set's step. */
    FT_EVENT_BLOCK_CALL = 20, /* .block_call: on return from a collective call */
    FT_EVENT_BLOCK = 21,      /* .block: each of a rank's blocks, at the end of a step */
    FT_EVENT_BLOCK_LINK = 22, /* .block_link: in some steps only, and then all of them */
    FT_EVENT_BLOCK_STEP = 23, /* .block_step: after those two */
    FT_EVENT_BLOCK_BIRTH = 24, /* .block_link: the kernel of block `from` has added block `to` */
    FT_EVENT_BLOCK_MOVE = 25,  /* .block_link, on the coordinator: block `from` went to rank `to` */
    FT_EVENT_BLOCK_END = 26, /* .block: removed outside its kernel, so new blocks share its time */
    FT_EVENT_KIND_LIMIT
} ft_event_kind;

typedef struct {
    int32_t rank; /* in the runtime's communicator, like every rank in these records */
    int32_t rank_count;
    int32_t workers;
    uint32_t balancer; /* ft_settings.balancer */
    uint32_t plan;     /* ft_settings.plan */
    uint32_t has_helper;
    double threshold_s; /* -1 is auto */
    double ratio;       /* likewise */
    double latency_s;   /* as measured by the driver; 0 on one rank */
    double bandwidth_bytes_per_s;
    uint64_t batch_items; /* 0 is auto */
    /* The driver adds these two; 0 is unknown. */
    uint64_t leader;         /* the world rank of the communicator's rank 0, plus 1 */
    double copy_bytes_per_s; /* into new memory, on that rank only */
} ft_event_start;

typedef struct {
    uint32_t id;
    uint32_t length;
    char text[FT_NAME_CAPACITY]; /* padded with NULs */
} ft_event_name;

enum {
    FT_SPAWN_HINTED = 1,
    FT_SPAWN_PINNED = 2,
    FT_SPAWN_MAP = 4, /* a batch of a map's items; the last four fields apply */
    FT_SPAWN_FOLLOWS = 8,
};

typedef struct {
    uint64_t fragment;
    uint64_t spawner;    /* 0: the program */
    uint64_t recurrence; /* the same for "the same" fragment of a group in each phase; 0: none */
    int64_t hint;        /* as given, before the modulo */
    double cost_hint;    /* 0: none */
    uint32_t group;
    uint32_t flags;
    int32_t priority;
    uint32_t argument_bytes;
    uint32_t input_count;
    uint32_t output_count;
    uint64_t first_item; /* among the spawning rank's items */
    uint64_t item_count;
    uint64_t item_bytes; /* of the whole batch */
    uint64_t result_bytes;
} ft_event_spawn;

/* A mention of a data fragment. */
typedef struct {
    uint64_t fragment; /* 0 for DROP */
    uint64_t data;
    int64_t home;
    uint32_t has_home;
    uint32_t name;
} ft_event_use;

typedef struct {
    uint64_t fragment;
    int64_t start_ns;  /* the event's own time is the end */
    double estimate_s; /* the weight that the balancer gave it when it started */
    uint32_t group;
    int32_t worker;
    int32_t status; /* the kernel's; 0 is success */
    uint32_t migrated;
} ft_event_run;

typedef struct {
    uint64_t data;
    uint64_t producer; /* 0: the program */
    uint64_t size_bytes;
    uint32_t reads; /* as stated; 0: not stated */
    uint32_t kept;
    ft_key key;
} ft_event_data;

typedef enum {
    FT_TRANSFER_DATA = 1,      /* a data fragment, to a rank that needs it */
    FT_TRANSFER_MIGRATION = 2, /* a batch of fragments with the inputs that the receiver lacks */
    FT_TRANSFER_RESULT = 3,    /* a map batch's results, going back */
    FT_TRANSFER_PLACEMENT = 4, /* new fragments, going where their hints say */
} ft_transfer_kind;

/* One message that carries fragments or data. The protocol's own messages are not observed. */
typedef struct {
    uint64_t number;     /* counted by the sender; pairs a SEND with its RECEIVE */
    uint64_t size_bytes; /* records and payloads */
    uint64_t subject;    /* the first data digest (DATA) or fragment id (others) in it */
    int32_t peer;
    uint32_t kind; /* ft_transfer_kind of that first subject */
} ft_event_transfer;

typedef struct {
    uint64_t fragment;
    uint64_t size_bytes; /* of the inputs that went with it */
    double weight_s;
    int32_t to;
    uint32_t group;
} ft_event_migration;

typedef struct {
    double load_s;    /* ready weights, and what is left of the running ones */
    double movable_s; /* the part that may move */
    uint64_t ready_count;
} ft_event_load;

typedef struct {
    double amount_s; /* the weight ordered to move; 0 for a refusal */
    double from_load_s;
    double to_load_s;
    double total_load_s; /* 0 where a donor decided, as it knows only two loads */
    int32_t from;        /* for a refusal, the most and the least loaded rank considered */
    int32_t to;
    uint32_t reason; /* ft_reason of runtime/balance/plan.h; ft_reason_text words it */
    uint32_t fragment_count;
} ft_event_decision;

/* The values in force from now on, and what they were learned from. */
typedef struct {
    double threshold_s;
    double ratio;
    double cost_s; /* that balancing adds to a phase like this one; 0 until it is measured */
    double win_s;  /* that perfect balance would take off it */
} ft_event_parameters;

typedef struct {
    uint32_t map_group; /* the map's group; 0 for a graph's wait */
    uint32_t failure;   /* WAIT_END: ft_failure_kind of core.h; 0 is success */
} ft_event_wait;

typedef struct {
    int64_t start_ns; /* the event's own time is the end */
} ft_event_call;

typedef enum {
    FT_BLOCK_CALL_CREATE,
    FT_BLOCK_CALL_EXCHANGE,  /* until the receivers run */
    FT_BLOCK_CALL_DELIVERED, /* the rest of an exchange */
    FT_BLOCK_CALL_BALANCE,
    FT_BLOCK_CALL_PUBLISH,
    FT_BLOCK_CALL_DESTROY,
} ft_block_call;

static inline const char *ft_block_call_name(uint32_t call)
{
    static const char *const names[] = {
        "fragtune_blocks_create",  "fragtune_blocks_exchange", "fragtune_blocks_exchange (end)",
        "fragtune_blocks_balance", "fragtune_blocks_publish",  "fragtune_blocks_destroy"};
    return call <= FT_BLOCK_CALL_DESTROY ? names[call] : "fragtune_blocks";
}

typedef struct {
    int64_t start_ns; /* the event's own time is the end */
    uint32_t set;     /* a runtime's sets count from 0 */
    uint32_t call;    /* ft_block_call */
} ft_event_block_call;

typedef struct {
    int64_t id;
    int64_t time_ns; /* in its kernels and receivers, or the worth of the program's own weight */
    uint64_t size_bytes;
    uint64_t set;
} ft_event_block;

typedef struct {
    int64_t from;
    int64_t to;
    uint64_t size_bytes; /* in a usual step */
    uint64_t set;
} ft_event_block_link;

typedef struct {
    int64_t elapsed_ns;
    int64_t load_ns;     /* of the rank's blocks */
    int64_t review_ns;   /* in planning and moving */
    uint64_t sent_bytes; /* in messages to other ranks */
    uint64_t moved_bytes;
    uint32_t set;
    uint32_t exchanges;
    uint32_t block_count;
    uint32_t moved_count; /* that left this rank */
} ft_event_block_step;

typedef struct {
    uint32_t kind;   /* ft_event_kind */
    uint32_t phase;  /* from 0 */
    int64_t time_ns; /* on the clock that the driver passes to the core */
    union {
        ft_event_start start;
        ft_event_name name;
        ft_event_spawn spawn;
        ft_event_use use;
        ft_event_run run;
        ft_event_data data;
        ft_event_transfer transfer;
        ft_event_migration migration;
        ft_event_load load;
        ft_event_decision decision;
        ft_event_parameters parameters;
        ft_event_wait wait;
        ft_event_call call;
        ft_event_block_call block_call;
        ft_event_block block;
        ft_event_block_link block_link;
        ft_event_block_step block_step;
    };
} ft_event;

/* How many leading bytes of an event of this kind are defined (a multiple of 8); 0 for a kind
 * that this version does not know. */
static inline size_t ft_event_size(uint32_t kind)
{
    static const size_t body_bytes[FT_EVENT_KIND_LIMIT] = {
        [FT_EVENT_START] = sizeof(ft_event_start),
        [FT_EVENT_GROUP_NAME] = sizeof(ft_event_name),
        [FT_EVENT_DATA_NAME] = sizeof(ft_event_name),
        [FT_EVENT_SPAWN] = sizeof(ft_event_spawn),
        [FT_EVENT_INPUT] = sizeof(ft_event_use),
        [FT_EVENT_OUTPUT] = sizeof(ft_event_use),
        [FT_EVENT_RUN] = sizeof(ft_event_run),
        [FT_EVENT_DATA] = sizeof(ft_event_data),
        [FT_EVENT_DROP] = sizeof(ft_event_use),
        [FT_EVENT_SEND] = sizeof(ft_event_transfer),
        [FT_EVENT_RECEIVE] = sizeof(ft_event_transfer),
        [FT_EVENT_MIGRATION] = sizeof(ft_event_migration),
        [FT_EVENT_LOAD] = sizeof(ft_event_load),
        [FT_EVENT_DECISION] = sizeof(ft_event_decision),
        [FT_EVENT_WAIT_BEGIN] = sizeof(ft_event_wait),
        [FT_EVENT_WAIT_END] = sizeof(ft_event_wait),
        [FT_EVENT_INIT] = sizeof(ft_event_call),
        [FT_EVENT_FINALIZE] = sizeof(ft_event_call),
        [FT_EVENT_PARAMETERS] = sizeof(ft_event_parameters),
        [FT_EVENT_BLOCK_CALL] = sizeof(ft_event_block_call),
        [FT_EVENT_BLOCK] = sizeof(ft_event_block),
        [FT_EVENT_BLOCK_LINK] = sizeof(ft_event_block_link),
        [FT_EVENT_BLOCK_STEP] = sizeof(ft_event_block_step),
        [FT_EVENT_BLOCK_BIRTH] = sizeof(ft_event_block_link),
        [FT_EVENT_BLOCK_END] = sizeof(ft_event_block),
        [FT_EVENT_BLOCK_MOVE] = sizeof(ft_event_block_link),
    };
    if (kind == 0 || kind >= FT_EVENT_KIND_LIMIT) {
        return 0;
    }
    return offsetof(ft_event, start) + body_bytes[kind];
}

#endif
