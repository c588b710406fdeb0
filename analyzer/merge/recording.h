/* A whole run in memory, between the traces (or an imported graph) and the profile. Private to the
 * merge. Its stages, in order:
 *
 *     trace_rank.c     reads each rank; lanes.c sorts and labels its entries
 *     matching.c       pairs sends with receives, and gathers each collective's members
 *     clocks.c         puts all times on one clock that starts at 0
 *     runtime_graph.c  joins the runtime's events into a graph
 *     stacks.c         names the frames; twins.c joins groups; samples.c weighs the samples
 *     helpers.c        tells how much of other threads' work a rank waited for
 *     caveats.c        notes what makes the figures doubtful
 *     phases.c         finds where each phase ends, and steps.c each step
 *     windows.c        cuts steps where the traces hold only sums
 *     waits.c          finds what each call waited for
 *     coverage.c       estimates what the gaps of a long run hide
 *     blame.c          finds the groups behind the waiting, and culprits.c the functions
 *     store.c          writes the profile
 *
 * A run may have tens of millions of calls, so what grows with them is small, may lie in a file
 * (spill.h), and refers to an entry by its index. Running out of memory sets `failed`, which each
 * stage's caller checks. */
#ifndef FRAGTUNE_ANALYZER_MERGE_RECORDING_H
#define FRAGTUNE_ANALYZER_MERGE_RECORDING_H

#include "analyzer/graph/graph.h"
#include "analyzer/merge/cuts.h"
#include "analyzer/merge/spill.h"
#include "common/keyed.h"
#include "common/names.h"
#include "trace/records.h"

#include <math.h>

#define FT_HIGH_BIT (UINT32_C(1) << 31)

enum {
    FT_ENTRIES_PER_BLOCK = 256,
    FT_ENTRY_BITS = 30,
    FT_MAX_ENTRIES = (1 << FT_ENTRY_BITS) - 4,
};

/* A number that is nearly always below 2^31; see ft_pack. */
typedef uint32_t ft_packed;

typedef enum {
    FT_ROLE_CALL,
    FT_ROLE_UNFINISHED_CALL,
    FT_ROLE_MARK,    /* only ends a computation, as when a killed rank was last seen */
    FT_ROLE_SUMMARY, /* stands for the calls in a gap of the trace, or in a window of its last */
    FT_ROLE_REGION_BEGIN,
    FT_ROLE_REGION_END,
    FT_ROLE_PHASE_END,
    FT_ROLE_KERNEL_BEGIN,
    FT_ROLE_KERNEL_END,
    FT_ROLE_WAIT_BEGIN,
    FT_ROLE_WAIT_END,
} ft_role;

/* What many entries have in common. */
typedef struct {
    ft_role role;
    uint32_t site;
    /* Of the computation that the entry ends. Until the rank is labelled: of the region or kernel
     * that it begins. */
    uint32_t group;
} ft_shape;

/* A pause in a thread's computing: an MPI call, or a mark. The thread computes from the end of one
 * entry to the start of the next; the runtime's idle time lengthens the mark before it. */
typedef struct {
    int64_t begin_ns;
    ft_packed duration_ns;
    uint32_t shape;
} ft_entry;

typedef struct {
    size_t first;
    size_t end;
} ft_range;

/* The entries of one thread. */
typedef struct {
    ft_range entries;
    uint32_t rank;
    uint32_t thread;
    uint32_t key;   /* as ft_form_lanes was given it */
    bool is_worker; /* one of the runtime's own threads, which never runs the program's code */
    /* It spends nearly all of the run in a few MPI calls, beside a first thread that works. Its
     * calls count, but its time is no part of the rank's. These lanes follow the timed ones. */
    bool only_listens;
    /* It only annotates, as an OpenMP thread may. Its regions count, but its time is no part of the
     * rank's, and nothing is known of it between them. These lanes come last. */
    bool only_annotates;
} ft_lane;

typedef struct {
    const char *name;  /* of the MPI call or the mark; static */
    ft_call_kind kind; /* FT_KIND_LOCAL for a mark */
    uint32_t module;   /* these two are in the recording's texts */
    uint32_t build_id;
    uint64_t offset;
    uint32_t function; /* likewise, once symbols have been looked up */
    uint32_t location;
    uint32_t caller;  /* a traced frame */
    uint32_t context; /* a text: what tells it from the sites with other callers */
} ft_site;

/* A frame as the traces have it. Index 0 is no frame. */
typedef struct {
    uint32_t caller;
    uint32_t module; /* these three are in the texts */
    uint32_t build_id;
    uint32_t python_function;
    uint64_t offset;
    uint32_t named; /* its innermost named frame */
} ft_traced_frame;

typedef struct {
    uint32_t name; /* these two are in the texts */
    uint32_t location;
    bool is_system;
} ft_source_function;

/* A line of a function, with the frame that led there. Index 0 is no frame. */
typedef struct {
    uint32_t caller;
    uint32_t function;
    uint32_t location;
    uint32_t own;     /* the innermost frame from here outward that is the program's, if any is */
    uint32_t path;    /* the first frame with the same functions from here outward */
    bool is_parallel; /* OpenMP runs it */
    bool is_idle;     /* inside OpenMP itself */
    bool uses_files;
} ft_frame;

/* Beside the flags of the trace. */
enum {
    FT_SAMPLE_IS_CRITICAL = 16
};

typedef struct {
    int64_t time_ns;
    double weight_ns;
    float raw_ns;   /* before it is scaled, which spreads time without a CPU over the samples */
    uint32_t frame; /* traced, and later named */
    uint32_t entry; /* that ends its computation; until the rank has its lanes, its lane's key */
    uint32_t flags;
    float aside; /* the share of it that its rank did not wait for */
} ft_sample;

/* The time before a stretch, in which a rank only kept sums. */
typedef struct {
    int64_t begin_ns;
    int64_t end_ns;
    uint32_t entry; /* the last before the stretch */
    ft_trace_stretch stretch;
} ft_gap;

/* Operations that a gap left out. They come before the one at `position`. */
typedef struct {
    size_t position;
    uint32_t channel; /* or communicator */
    uint32_t count;
} ft_skip;

typedef FT_ARRAY(ft_skip) ft_skips;

/* Phases that are not whole on all ranks count as one. */
typedef struct {
    uint32_t first; /* these two as the program counts them */
    uint32_t end;
    uint32_t phase; /* in the profile */
} ft_lost_phases;

typedef struct {
    ft_group_kind kind;
    uint32_t name;      /* in the recording's texts; a group between calls is named by its sites */
    uint32_t from_site; /* for a region, where it first began */
    uint32_t to_site;
} ft_group;

/* `post` and `done` are the entries that start and complete an operation; `done` may be FT_NONE. */
typedef struct {
    uint32_t post;
    uint32_t done;
    /* Until matched, its channel, or FT_NONE if it was cancelled. Then the entry that received it,
     * or else FT_HIGH_BIT and the rank that it was meant for. */
    uint32_t link;
    ft_packed bytes;
} ft_send;

typedef struct {
    uint32_t post;
    uint32_t done;
    /* Until matched, its channel, with FT_HIGH_BIT for a probe. Then its send, with the same bit.
     * FT_NONE if there is none. */
    uint32_t link;
} ft_receive;

/* One member's part in a collective. */
typedef struct {
    uint32_t post;
    uint32_t done;
    uint32_t collective; /* until ft_number_collectives, the index of its form */
    ft_packed bytes;
} ft_collective_call;

/* Who cannot leave a collective before whom has come. */
typedef enum {
    FT_FLOW_ALL,
    FT_FLOW_FROM_ROOT,
    FT_FLOW_TO_ROOT,
    FT_FLOW_PREFIX,
    FT_FLOW_OBSERVED, /* as FT_FLOW_ALL if the times show that nobody left early */
    FT_FLOW_PHASE,    /* the end of the runtime's wait: it ends a step, and is not waited in */
    FT_FLOW_NONE,
} ft_flow;

typedef struct {
    uint32_t communicator;
    uint32_t root; /* a world rank, or FT_NONE */
    ft_flow flow;
    /* Some members may get nothing and leave at once, so its times tell nothing of the clocks. */
    bool may_leave_early;
} ft_collective_form;

/* One collective, for all its members. */
typedef struct {
    uint32_t form;
    /* Until matched, how many members came. Then the first of its `members`, or FT_NONE if some
     * never came. */
    uint32_t members;
} ft_collective;

typedef struct {
    uint32_t size;
    bool is_inter;
    uint32_t counted_rank; /* these two serve only to match its collectives */
    uint32_t counted;
} ft_recorded_communicator;

/* Messages between two ranks whose tags differ only in the low bits. A channel is its index,
 * followed by those bits: so a program that uses a new tag every time needs few of them. */
enum {
    FT_CHANNEL_TAG_BITS = 4
};
typedef struct {
    uint32_t to;
} ft_channel_block;

typedef enum {
    FT_EXTRA_POLLS,    /* value: earlier polls of a run; subject: their site */
    FT_EXTRA_BYTES,    /* value: bytes written; subject: the rank that they went to, or FT_NONE */
    FT_EXTRA_GET,      /* value: bytes; subject: the rank that they came from */
    FT_EXTRA_ITEM,     /* value: a region's item; subject: its group */
    FT_EXTRA_RESUMED,  /* subject: the group of a region that began before a gap */
    FT_EXTRA_FRAGMENT, /* value: a kernel's fragment in the graph */
} ft_extra_kind;

/* What only some entries have. Sorted by entry. */
typedef struct {
    uint32_t entry;
    uint32_t subject : 29;
    uint32_t kind : 3; /* ft_extra_kind */
    uint64_t value;
} ft_extra;

enum {
    FT_NO_SUBJECT = (1 << 29) - 1
};

/* How a clock's readings become the profile's times. */
typedef struct {
    int64_t base_ns; /* subtracted on reading, which keeps the times small */
    double offset_ns;
    double drift;
} ft_clock;

typedef struct {
    uint32_t host; /* these two are in the recording's texts */
    uint32_t binding;
    uint32_t clock;
    /* On its clock: when it left MPI_Init, and entered MPI_Finalize or was last seen. */
    int64_t start_ns;
    int64_t stop_ns;
    bool is_summed; /* its trace holds only sums, from this time on */
    int64_t summed_from_ns;
    int64_t clock_offset_ns; /* these two only describe the clock, against rank 0's */
    double clock_drift;
    bool finished;
    uint32_t last_site;
    uint32_t last_peer;
    bool in_call;
    int64_t in_call_ns;
    ft_range lanes; /* empty if it left no trace */
    ft_range sends;
    ft_range receives;
    ft_range collective_calls;
    ft_range gaps;
    ft_range samples; /* by entry */
    bool was_seen_blocked;
    bool awaits_threads; /* that the program started itself */
    bool has_usage;
    ft_trace_usage usage;
    ft_cuts step_ends; /* a computation that such an entry ends is the last of its step */
    ft_cuts phase_ends;
} ft_rank;

typedef struct {
    uint32_t group;
    uint32_t rank;
    double counted_ns;
    double values[FT_TRACE_MAX_COUNTERS];
} ft_counter_sum;

/* A sum from past a trace's size limit. */
typedef struct {
    ft_total_kind kind;
    uint32_t rank;
    uint32_t subject; /* a site, a peer or a group */
    uint64_t count;
    int64_t time_ns;
    uint64_t bytes;
    ft_durations durations;
} ft_late_total;

typedef struct {
    int64_t time_ns;
    uint32_t rank;
    double load_s;
    uint64_t ready;
} ft_recorded_load;

typedef struct {
    int64_t time_ns;
    uint32_t rank;
    ft_event_parameters values;
} ft_recorded_parameters;

/* A BLOCK, BLOCK_LINK or BLOCK_STEP event. */
typedef struct {
    uint32_t kind;
    uint32_t rank;
    uint32_t set; /* over all of the rank's runtimes */
    uint32_t step;
    int64_t time_ns; /* on the rank's clock */
    union {
        ft_event_block block;
        ft_event_block_link link;
        ft_event_block_step totals;
    };
} ft_recorded_block_event;

typedef struct {
    int64_t time_ns;
    uint32_t rank;
    uint32_t reason;
    uint32_t from;
    uint32_t to;
    bool moved;
    double amount_s;
    double highest_s;
    double lowest_s;
    double total_s;
} ft_recorded_decision;

typedef struct {
    bool failed;
    ft_program_kind kind;
    ft_names texts; /* index 0 is "" */
    uint32_t source;
    FT_ARRAY(uint32_t) notes;
    const ft_warnings *warnings;
    void (*progress)(void *context, double share_done); /* may be NULL */
    void *progress_context;
    int64_t elapsed_ns;
    int64_t summarized_from_ns; /* when the first gap began, or -1 */

    bool has_lost_writes; /* and not by its size limit */

    uint32_t rank_count;
    ft_rank *ranks;
    FT_KEYED(ft_clock) clocks;
    FT_ARRAY(ft_lane) lanes;
    FT_ARRAY(uint32_t) block_lanes; /* the lane of the first entry of each block */
    FT_ARRAY(ft_entry) entries;
    FT_ARRAY(ft_extra) extras;
    FT_ARRAY(uint64_t) large_numbers;
    FT_KEYED(ft_shape) shapes;
    FT_KEYED(ft_site) sites;
    FT_KEYED(ft_group) groups;

    /* Each rank's are in the order of posting. */
    FT_ARRAY(ft_send) sends;
    FT_ARRAY(ft_receive) receives;
    FT_ARRAY(ft_collective_call) collective_calls;
    FT_KEYED(ft_channel_block) channels;
    FT_KEYED(ft_recorded_communicator) communicators;
    ft_id_map positions; /* of (communicator, rank) among the members */
    FT_KEYED(ft_collective_form) forms;
    FT_ARRAY(ft_collective) collectives;
    uint32_t *members; /* each collective's calls, by position */
    /* By communicator and number: where in `numbered` those near it are. */
    ft_id_map collective_pages;
    FT_ARRAY(uint32_t) numbered;

    FT_ARRAY(ft_gap) gaps;
    ft_skips skipped_sends;
    ft_skips skipped_receives;
    ft_skips skipped_collectives;
    FT_ARRAY(ft_lost_phases) lost_phases;

    int64_t sample_period_ns;
    uint32_t sampling_problem; /* a text */
    FT_KEYED(ft_traced_frame) traced_frames;
    FT_KEYED(ft_source_function) functions;
    FT_KEYED(ft_frame) frames;
    FT_ARRAY(ft_sample) samples;

    uint8_t *step_bytes; /* one for each entry, lent to the ranks' `step_ends` */
    uint32_t *causes;    /* per entry; see waits.h */
    uint32_t *blames;

    ft_graph *graph; /* the phases, and the runtime's fragments, data and transfers */
    bool has_graph;  /* it is whole enough to be replayed */
    uint32_t team_phases;
    FT_ARRAY(uint32_t) team; /* or else the ranks of one runtime, whose part is */

    double copy_bytes_per_s;         /* 0 if not measured */
    uint32_t finished_phases;        /* by all ranks, and within the detail of their traces */
    const ft_graph_traffic *traffic; /* beyond that of messages and transfers */
    size_t traffic_count;
    FT_ARRAY(ft_recorded_load) load_reports;
    FT_ARRAY(ft_recorded_parameters) parameters;
    FT_ARRAY(ft_recorded_block_event) block_events;
    FT_ARRAY(ft_recorded_decision) decisions;
    FT_ARRAY(ft_late_total) late_totals;

    uint32_t counter_count;
    uint32_t counter_names[FT_TRACE_MAX_COUNTERS]; /* these two are in the texts */
    uint32_t counter_problems[FT_TRACE_MAX_COUNTERS];
    FT_KEYED(ft_counter_sum) counter_sums;
} ft_recording;

/* The graph stays the caller's. */
void ft_recording_init(ft_recording *recording, uint32_t ranks, ft_graph *graph);
void ft_recording_free(ft_recording *recording);

bool ft_recording_is_complete(const ft_recording *recording);

/* Appends to one of the recording's arrays, or to any other on its account. */
#define ft_recording_push(recording, array, ...) \
    ((recording)->failed |= ft_spill_push(array, __VA_ARGS__) != 0)

/* Zeroed storage for `count` items, for ft_spill_release; NULL sets `failed`. */
void *ft_recording_allocate(ft_recording *recording, size_t count, size_t item_size);
void ft_recording_map(ft_recording *recording, ft_id_map *map, uint64_t key, uint64_t value);

/* Each of these finds or adds one, and gives its index; after a failure, 0. */
uint32_t ft_recording_text(ft_recording *recording, const char *text);
uint32_t ft_recording_site(ft_recording *recording, ft_site site);
uint32_t ft_recording_shape(ft_recording *recording, ft_role role, uint32_t site, uint32_t group);
uint32_t ft_recording_named_group(ft_recording *recording, ft_group_kind kind, const char *name);
uint32_t ft_recording_group_between(ft_recording *recording, uint32_t from_site, uint32_t to_site);
/* The site of a mark whose place in the code is unknown. `name` is static. */
uint32_t ft_recording_mark_site(ft_recording *recording, const char *name);
uint32_t ft_recording_entry(ft_recording *recording, int64_t begin_ns, int64_t end_ns,
                            uint32_t shape);

/* Adds a line to the profile's notes, and warns of it. */
void ft_recording_note(ft_recording *recording, const char *format, ...) FT_PRINTF(2, 3);

static inline void ft_recording_progress(const ft_recording *recording, double share_done)
{
    if (recording->progress) {
        recording->progress(recording->progress_context, share_done);
    }
}

ft_packed ft_pack(ft_recording *recording, uint64_t number);

static inline uint64_t ft_unpack(const ft_recording *recording, ft_packed packed)
{
    return packed & FT_HIGH_BIT ? recording->large_numbers.items[packed & ~FT_HIGH_BIT] : packed;
}

static inline bool ft_is_traced(const ft_rank *rank)
{
    return rank->lanes.end > rank->lanes.first;
}

static inline const char *ft_text_of(const ft_recording *recording, uint32_t text)
{
    return recording->texts.texts.items[text];
}

static inline int64_t ft_begin_of(const ft_recording *recording, size_t entry)
{
    return recording->entries.items[entry].begin_ns;
}

static inline int64_t ft_end_of(const ft_recording *recording, size_t entry)
{
    const ft_entry *pause = &recording->entries.items[entry];
    return pause->begin_ns + (int64_t)ft_unpack(recording, pause->duration_ns);
}

/* An end before the start becomes the start. */
void ft_move_entry(ft_recording *recording, size_t entry, int64_t begin_ns, int64_t end_ns);

static inline const ft_shape *ft_shape_of(const ft_recording *recording, size_t entry)
{
    return &recording->shapes.items[recording->entries.items[entry].shape];
}

static inline bool ft_is_call(const ft_shape *shape)
{
    return shape->role == FT_ROLE_CALL || shape->role == FT_ROLE_UNFINISHED_CALL;
}

/* FT_KIND_LOCAL for anything but an MPI call. */
static inline ft_call_kind ft_kind_of(const ft_recording *recording, size_t entry)
{
    const ft_shape *shape = ft_shape_of(recording, entry);
    return ft_is_call(shape) ? recording->sites.items[shape->site].kind : FT_KIND_LOCAL;
}

/* The length of the computation that the entry ends. */
static inline int64_t ft_useful_before(const ft_recording *recording, const ft_lane *lane,
                                       size_t entry)
{
    return entry > lane->entries.first
               ? ft_begin_of(recording, entry) - ft_end_of(recording, entry - 1)
               : 0;
}

static inline bool ft_is_timed(const ft_lane *lane)
{
    return !lane->only_listens && !lane->only_annotates;
}

/* The lane's entries follow those of the previous one. */
void ft_recording_add_lane(ft_recording *recording, ft_lane lane);

static inline const ft_lane *ft_lane_of(const ft_recording *recording, size_t entry)
{
    const ft_lane *lane =
        &recording->lanes.items[recording->block_lanes.items[entry / FT_ENTRIES_PER_BLOCK]];
    while (entry >= lane->entries.end) {
        lane++;
    }
    return lane;
}

/* Moves the cursor over the cuts that lie before the computation that a lane's entry ends. */
void ft_pass_cuts(const ft_recording *recording, const ft_cuts *cuts, const ft_lane *lane,
                  size_t entry, ft_cut_cursor *cursor);

/* Sorts a range of an array, keeping the order of equal items. `compare` gets the recording. */
void ft_sort_range(ft_recording *recording, void *items, ft_range range, size_t item_size,
                   int (*compare)(const void *, const void *, void *));

/* How many items of a sorted array come before `limit` or equal it. */
size_t ft_count_up_to(const void *limit, const void *items, size_t count, size_t item_size,
                      int (*compare)(const void *, const void *));

static inline int64_t ft_nanoseconds(double time_s)
{
    return llround(time_s * 1e9);
}

#endif
