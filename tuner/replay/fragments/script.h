/* A graph laid out for a number of ranks: what each rank's program does in each phase. The replay
 * and fragtune-rehearse both play from a script, so they run the same program.
 *
 * On P' ranks of a run on P, the work is the same. A map's items keep their order and their spread
 * over the ranks, hints are taken modulo P', and whatever else rank r spawned or put starts on
 * floor(r * P' / P). The program's own times are as recorded. */
#ifndef FRAGTUNE_TUNER_REPLAY_FRAGMENTS_SCRIPT_H
#define FRAGTUNE_TUNER_REPLAY_FRAGMENTS_SCRIPT_H

#include "analyzer/graph/graph.h"

#include <stddef.h>

/* Datum i of the graph is played as this name with the index i. */
#define FT_SCRIPT_DATA_NAME "data"

typedef enum {
    FT_CUE_PUT,
    FT_CUE_SPAWN
} ft_cue_kind;

/* Something that the program or a kernel does, `offset_s` after it began. */
typedef struct {
    double offset_s;
    uint32_t subject; /* an index into the graph's data, for a put, or into its fragments */
    uint32_t phase;
    uint32_t rank; /* of the program's cues */
    ft_cue_kind kind;
} ft_cue;

typedef struct {
    const ft_cue *next;
    const ft_cue *end;
} ft_cues;

/* All that running a fragment takes, packed: a replay's speed is that of its cache misses. */
typedef struct {
    double duration_s;
    uint32_t first_child;
    uint32_t first_output;
} ft_act;

/* A recorded batch of a map, placed among all ranks' items. */
typedef struct {
    uint64_t first_item;
    double before_s; /* the time of the items before it */
    uint32_t fragment;
    uint32_t birth_rank;
} ft_item_span;

typedef struct {
    const ft_graph *graph; /* borrowed */
    uint32_t ranks;
    double start_up_s;      /* before any rank's first put or spawn; the script begins after it */
    ft_cue *program;        /* by phase, rank and time */
    size_t *first_cue;      /* per phase, and one more */
    ft_cue *children;       /* by spawner and time */
    ft_act *acts;           /* per fragment, and one more */
    uint64_t *output_bytes; /* in the order of the graph's `outputs` */
    ft_item_span *spans;    /* by phase; a map's spans end with one that holds its totals */
    size_t *first_span;     /* per phase, and one more */
    bool *outlives;         /* per datum: a later phase reads it */
    uint32_t sole_mapper;   /* the one recorded rank of several that gives maps items, or FT_NONE */
    uint32_t most_inputs;   /* of one fragment */
    uint32_t most_outputs;
} ft_script;

int ft_script_create(const ft_graph *graph, int ranks, ft_script *script, ft_error *error);
void ft_script_free(ft_script *script);

/* The rank that takes over from one of the recording's. */
static inline uint32_t ft_script_rank(const ft_script *script, uint32_t recorded_rank)
{
    return (uint32_t)((uint64_t)recorded_rank * script->ranks / script->graph->ranks);
}

/* One rank in one phase. */
typedef struct {
    double program_s; /* before the phase begins */
    double build_s;   /* from then until the wait */
    ft_cues cues;
    uint32_t map_group;  /* FT_NONE unless the phase is a map with items */
    uint64_t first_item; /* among all ranks' items */
    uint64_t item_count;
} ft_part;

ft_part ft_script_part(const ft_script *script, uint32_t phase, uint32_t rank);

/* What a fragment spawns. */
static inline ft_cues ft_script_children(const ft_script *script, uint32_t fragment)
{
    return (ft_cues){script->children + script->acts[fragment].first_child,
                     script->children + script->acts[fragment + 1].first_child};
}

/* The time of a run of a map's items. The items of a recorded batch share its time evenly. */
double ft_script_items_s(const ft_script *script, uint32_t phase, uint64_t first_item,
                         uint64_t item_count);

/* How many items, from this one on, take the same time. */
uint64_t ft_script_items_alike(const ft_script *script, uint32_t phase, uint64_t item);

enum {
    FT_SCRIPT_MOST_ARGUMENT_BYTES = 1 << 16
};

/* A played fragment's arguments begin with its index, and are otherwise as long as recorded. */
size_t ft_script_argument_bytes(const ft_graph_fragment *fragment);

/* The reads to state for a datum; 0 for none. */
uint32_t ft_script_reads(const ft_script *script, uint32_t datum);

#endif
