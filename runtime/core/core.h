/* One rank's part of the runtime, as a state machine with no MPI call, thread, clock or global.
 * A driver feeds it events and carries out its actions:
 *
 *     ft_core_spawn(...); ft_core_put(...);             the program builds a phase
 *     ft_core_wait(core, now, ...);
 *     for (;;) {
 *         ft_core_receive(core, now, message);          for each message that has arrived
 *         started = ft_core_start(core, now, worker, &job);     for each free worker
 *         deadline = ft_core_poll(core, now);           sends; before running or sleeping
 *         if (ft_core_phase_ended(core, now, &outcome)) break;
 *         if (started) { run it; ft_core_finish(core, now, worker, &result); }
 *         else sleep until a message arrives, a fragment ends or the deadline passes;
 *     }
 *
 * Calls on one core must not overlap, and the callbacks must not call into it. Time is in
 * nanoseconds on any one clock per rank. Messages must arrive, once each, but may take any time
 * and overtake each other. When a phase has ended on every rank, none of its messages is in flight.
 *
 * A failure on any rank, out of memory included, ends the phase on all ranks with one outcome. So
 * the calls that build a phase return nothing: carry on to the wait, which reports it. A failed
 * phase frees all data, kept data too, and the next phase starts clean. */
#ifndef FRAGTUNE_RUNTIME_CORE_CORE_H
#define FRAGTUNE_RUNTIME_CORE_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/settings.h"
#include "runtime/balance/policy.h"
#include "trace/events.h"
#include "trace/key.h"

enum {
    FT_CORE_MAX_RANKS = 1 << 20,
    FT_FAILURE_TEXT_CAPACITY = 512
};

typedef struct ft_core ft_core;

/* ---- What a driver supplies ---- */

/* Bytes that the core never looks at. `handle` is one reference to whatever the driver keeps them
 * in, or NULL where there is only a size. */
typedef struct {
    void *handle;
    uint64_t size_bytes;
} ft_payload;

/* Records that only the core understands, and the payloads that they refer to. A driver moves
 * `records` and the payloads' bytes and sizes to the destination, and nothing else. */
typedef struct {
    int source;
    int destination;
    bool damaged; /* set by a receiving driver that had no memory for a payload's bytes */
    size_t record_bytes;
    unsigned char *records;
    size_t payload_count;
    ft_payload *payloads;
} ft_message;

typedef struct {
    void *context;
    /* Takes over the message and its payloads' references. Never to the core's own rank. */
    void (*send)(void *context, ft_message *message);
    /* Add and drop a reference. Never called with NULL. */
    void (*retain)(void *context, void *handle);
    void (*release)(void *context, void *handle);
    /* On the spawning rank: the items of a map batch that was spawned with only an estimate of
     * their size, and now leaves. The core takes over the reference. May be NULL. */
    ft_payload (*pack)(void *context, uint64_t first_item, uint64_t item_count);
    /* On the spawning rank: the results of a map batch that ran elsewhere, on loan. May be NULL. */
    void (*deliver)(void *context, uint64_t first_item, uint64_t item_count, ft_payload results);
    /* NULL when nothing records. Only the first ft_event_size bytes of the event are defined. */
    void (*observe)(void *context, const ft_event *event);
} ft_driver;

/* The same on every rank, but for `rank`. */
typedef struct {
    int rank;
    int rank_count;
    ft_settings settings;
    bool has_helper; /* false: a rank whose workers are all busy does not see messages */
    double latency_s;
    double bandwidth_bytes_per_s; /* between two ranks that have the link to themselves */
    uint64_t seed;                /* for the choice of a victim to steal from */
                                  /* Zero gives the default of these two; tests lower them. */
    uint64_t window_bytes;        /* of back-pressure */
    size_t archive_names;         /* finished names that gather before they are archived */
} ft_core_config;

/* NULL when out of memory. Only rank 0, the coordinator, needs memory for each rank. */
ft_core *ft_core_create(const ft_core_config *config, const ft_driver *driver, int64_t now_ns);
/* Releases every payload that the core holds. Accepts NULL. */
void ft_core_destroy(ft_core *core);

/* A message for a receiving driver to fill in, with empty payloads; NULL when out of memory. */
ft_message *ft_message_create(size_t record_bytes, size_t payload_count);
/* Frees a message. The references in its payloads are the caller's to release first. */
void ft_message_destroy(ft_message *message);
/* Records and payloads together. */
uint64_t ft_message_size_bytes(const ft_message *message);

/* ---- Building a phase ---- */

/* Registers a kernel's name and returns ft_name_id(name). Every rank must have
 * registered the same kernels by the time it waits. Names are cut to FT_NAME_CAPACITY. Returns 0,
 * and fails the phase, when out of memory. */
uint32_t ft_core_group(ft_core *core, int64_t now_ns, const char *name);
/* Likewise a map's name, on which the ranks must agree only in the phase of that map. */
uint32_t ft_core_map_group(ft_core *core, int64_t now_ns, const char *name);
/* Likewise a data name, which only the ranks that spell it out need to register. The second is for
 * a mention that gives a home, so that a missing input can be put down to a mix of homes. */
uint32_t ft_core_name(ft_core *core, int64_t now_ns, const char *name);
uint32_t ft_core_homed_name(ft_core *core, int64_t now_ns, const char *name);

/* Data lives until its last stated read or the end of its phase, whichever comes first. If kept,
 * the end of a phase does not count, unless it has been dropped. Each place in a fragment's inputs
 * is one read. */
typedef struct {
    ft_key key;
    uint32_t reads; /* 0: not stated */
    bool keep;
    uint64_t size_hint_bytes; /* for the gain check, until the group has run; 0: none */
} ft_output;

/* Makes a fragment a batch of a map's items, whose results return to the spawning rank. */
typedef struct {
    uint64_t first_item;
    uint64_t item_count; /* 0: not a batch */
    ft_payload items;    /* the core takes over this reference */
    uint64_t result_bytes;
} ft_batch;

/* Everything is copied. Zero is the default of each field. */
typedef struct {
    uint32_t group;
    uint64_t spawner; /* the running fragment's id; 0 for the program */
    const void *arguments;
    size_t argument_bytes;
    const ft_key *inputs;
    size_t input_count;
    const ft_output *outputs;
    size_t output_count;
    bool has_hint;
    int64_t hint;
    bool pinned;
    int32_t priority; /* higher runs first */
    /* Expected seconds. Once a hinted fragment of the group has run, only proportions matter. */
    double cost_hint;
    /* Non-zero and equal for the fragments of one group and one starting rank that do the same
     * job in successive phases. */
    uint64_t recurrence;
    ft_batch batch;
    bool follows; /* it starts where its first input was written */
    bool cancellable;
    double bound;
} ft_spawn;

/* From the program before its wait, or from a running fragment. Returns the new fragment's id, or
 * 0 if the phase has failed. */
uint64_t ft_core_spawn(ft_core *core, int64_t now_ns, const ft_spawn *spawn);

/* Writes data that is no fragment's declared output, and takes over the payload's reference.
 * `producer` is the running fragment's id, or 0 for the program. */
void ft_core_put(ft_core *core, int64_t now_ns, uint64_t producer, const ft_output *output,
                 ft_payload payload);

/* How many of a rank's `item_count` items to put in each batch of this map. It seldom changes
 * between phases, so that batches recur: use first_item and item_count to make the recurrence. */
uint64_t ft_core_batch_items(ft_core *core, uint32_t group, uint64_t item_count);

/* Gives up kept data, from any rank: all copies go at the end of this phase. Does nothing to data
 * that is not kept. */
void ft_core_drop(ft_core *core, int64_t now_ns, const ft_key *key);

/* As fragtune_lower_bound. The second gives this phase's bound in a wait,
 * and else the last one's. */
void ft_core_lower_bound(ft_core *core, int64_t now_ns, double cost);
double ft_core_bound(const ft_core *core);

/* ---- Running a phase ---- */

typedef enum {
    FT_FAILURE_NONE = 0,
    FT_FAILURE_MEMORY = 1,
    FT_FAILURE_KERNEL = 2,
    FT_FAILURE_MISSING_INPUT = 3,
    FT_FAILURE_CYCLE = 4,
    FT_FAILURE_SECOND_WRITE = 5,
    FT_FAILURE_EXCESS_READ = 6,
    FT_FAILURE_MISMATCH = 7, /* kernels, or the wait's digest, differ between ranks */
    FT_FAILURE_USAGE = 8,
} ft_failure_kind;

/* The program has spawned all it will in this phase. `digest` is anything else that the ranks must
 * agree on, such as a map's item size; `map_group` is 0 for a graph. */
void ft_core_wait(ft_core *core, int64_t now_ns, uint32_t map_group, uint64_t digest);

/* Takes over the message and its references. May be called outside a wait too. */
void ft_core_receive(ft_core *core, int64_t now_ns, ft_message *message);

/* A fragment to run. What it points to is on loan, and stays unchanged and readable from any
 * thread, until ft_core_finish for that worker. */
typedef struct {
    uint64_t id;
    uint32_t group;
    int spawning_rank;
    const void *arguments; /* aligned to 8 bytes */
    size_t argument_bytes;
    const ft_payload *inputs;
    size_t input_count;
    ft_payload *outputs; /* empty; the driver stores a reference for the core in each */
    size_t output_count;
    ft_batch batch;
    bool is_cancelled; /* finish it without running it */
} ft_execution;

/* Gives a free worker (0 to workers - 1) its next fragment; false if none is ready. The fragment's
 * time runs from `now_ns`. */
bool ft_core_start(ft_core *core, int64_t now_ns, int worker, ft_execution *job);

/* Whether nothing may read that input of the running fragment after it. */
bool ft_core_is_last_read(const ft_core *core, uint64_t fragment_id, size_t input);

typedef struct {
    int64_t start_ns; /* when the kernel really began, if later than ft_core_start; or 0 */
    int status;       /* the kernel's; anything but 0 fails the phase */
    const char *text; /* the kernel's own words on its failure, or NULL */
    /* Of a map batch that ran away from its spawning rank; the core takes over the reference. */
    ft_payload results;
} ft_result;

/* The worker's fragment ended at `now_ns`, and its job's outputs are filled in. */
void ft_core_finish(ft_core *core, int64_t now_ns, int worker, const ft_result *result);

/* Balances, and sends what the calls since the last poll have made due. Returns the time by which
 * to poll again if nothing else happens (later than `now_ns`), or FT_NEVER. Cheap when there is
 * nothing to do. Polling late only costs balance; polling outside a wait is optional. */
int64_t ft_core_poll(ft_core *core, int64_t now_ns);

/* How many fragments wait for a worker. */
size_t ft_core_ready_count(const ft_core *core);

/* Fails the phase for a reason of the driver's own. `text` may be NULL for FT_FAILURE_MEMORY. */
void ft_core_fail(ft_core *core, ft_failure_kind failure, const char *text);

typedef struct {
    ft_failure_kind failure;
    char text[FT_FAILURE_TEXT_CAPACITY]; /* the same on every rank; empty on success */
} ft_outcome;

/* Call after a poll. True once per phase, when it has ended; the next phase is then open, and
 * messages that came early for it take effect at the next poll. */
bool ft_core_phase_ended(ft_core *core, int64_t now_ns, ft_outcome *outcome);

/* ---- Counters, since the core was created ---- */

typedef struct {
    uint64_t fragments_run;
    uint64_t cancelled;
    uint64_t migrations; /* fragments that this rank gave away */
    uint64_t migrated_bytes;
    uint64_t messages_sent;
    uint64_t bytes_sent;
    uint64_t held_back;                  /* times that back-pressure set a ready fragment aside */
    uint64_t decisions[FT_REASON_LIMIT]; /* made on this rank, by reason */
    uint64_t data_entries;               /* names that this rank tracks now */
    /* On the coordinator only: */
    uint64_t plan_steps;         /* ranks and lots that plans have looked at: their cost */
    ft_parameters parameters;    /* in force in the latest wait */
    double waited_s;             /* worker-seconds inside the waits that succeeded, on all ranks */
    double idle_s;               /* the part of them with nothing to run */
    double threshold_idle_s;     /* rank-seconds idle while the threshold held back work */
    double threshold_max_load_s; /* the largest total load during that time */
} ft_core_counters;

const ft_core_counters *ft_core_get_counters(const ft_core *core);

#endif
