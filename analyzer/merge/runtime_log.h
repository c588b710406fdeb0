/* The runtime's events from all ranks, as they were read, until runtime_graph.c joins them into a
 * graph. Times are on each rank's own clock. */
#ifndef FRAGTUNE_ANALYZER_MERGE_RUNTIME_LOG_H
#define FRAGTUNE_ANALYZER_MERGE_RUNTIME_LOG_H

#include "analyzer/merge/stages.h"
#include "trace/events.h"

/* Its spawn and its run may be in different traces, read in either order. */
typedef struct {
    ft_graph_fragment fragment; /* its group is the recording's, and its spawner is in the log */
    int64_t spawned_ns;
    int64_t started_ns;
    uint32_t spawn_order; /* FT_NONE until its spawn is read */
    uint32_t index;       /* in the graph; FT_NONE if it never ran */
    bool has_run;
    bool has_migrated;
} ft_logged_fragment;

typedef struct {
    ft_graph_data data; /* its producer is in the log */
    uint64_t digest;
    int64_t written_ns;
    ft_key key;
} ft_logged_data;

/* An input of a fragment in the log. */
typedef struct {
    uint64_t digest;
    uint32_t fragment;
    uint32_t phase;
} ft_logged_input;

/* Beside the exchange of the same index. */
typedef struct {
    uint64_t bytes;
    uint64_t digest;
    uint32_t fragment; /* in the log, or FT_NONE */
    uint32_t kind;
    uint32_t phase;
    uint32_t to; /* in the runtime's communicator */
} ft_recorded_transfer;

typedef struct {
    uint32_t rank;
    uint32_t phase;
    int64_t begin_ns;
    int64_t wait_entry_ns;
    int64_t end_ns;
} ft_logged_stay;

typedef struct {
    ft_event_start start; /* the first one read */
    uint32_t started_ranks;
    uint32_t workers; /* the most on any rank */
    bool is_partial;  /* the ranks do not all share one runtime */
    bool is_tangled;  /* nor does each keep to one team, so their events cannot be joined */
    bool has_failed_wait;
    uint32_t spawns;
    /* A team is the ranks of one runtime's communicator: 0 for the world, or else its leader
     * plus 1. */
    ft_id_map world_ranks; /* by team and rank in it */
    ft_id_map places;      /* the reverse */
    ft_id_map names;       /* of groups and data: the recording's text for each id */
    FT_KEYED(ft_logged_fragment) fragments;
    FT_ARRAY(ft_logged_data) data;
    FT_ARRAY(ft_logged_input) inputs;
    FT_KEYED(ft_exchange) exchanges;
    FT_ARRAY(ft_recorded_transfer) transfers;
    FT_KEYED(ft_graph_phase) phases; /* by number, which is their label */
    FT_ARRAY(ft_logged_stay) stays;  /* of finished phases, by rank and phase */
} ft_runtime_log;

/* Where the rank being read is in its runtime. */
typedef struct {
    uint32_t session; /* how many runtimes it has started */
    uint32_t rank;
    uint32_t workers;
    uint32_t most_workers;
    uint32_t team;
    uint64_t id_space;    /* tells this runtime's fragments from another's */
    uint32_t first_phase; /* of this session */
    uint32_t first_set;   /* likewise */
    uint32_t set_count;
    ft_logged_stay stay; /* in the current phase */
    bool has_begun;
    bool is_waiting;
    uint32_t wait_lane;
    uint32_t wait_site;
    ft_id_map worker_of_lane; /* for the MPI calls that kernels make */
} ft_runtime_position;

void ft_runtime_log_free(ft_runtime_log *log);

/* Fills and finishes the recording's graph, once the clocks are aligned. */
void ft_build_graph(ft_recording *recording, ft_runtime_log *log);

#endif
