/* A program's fragments and data as flat arrays with dense indices: what a replay or a rebalancing
 * needs of a profile, and what an importer hands over to get one.
 *
 * To build one: ft_graph_init, then the ft_graph_add_* calls in any order, then ft_graph_finish.
 * The caller may change an element's fields until then. Whatever fails, ft_graph_free cleans up.
 * Times are seconds. An index that refers to nothing is FT_NONE, which is not 0: start from the
 * ft_graph_default_* values. */
#ifndef FRAGTUNE_ANALYZER_GRAPH_GRAPH_H
#define FRAGTUNE_ANALYZER_GRAPH_GRAPH_H

#include "analyzer/profile/profile.h"
#include "common/array.h"
#include "common/id_map.h"
#include "common/settings.h"
#include "trace/key.h"

#include <stddef.h>

typedef struct {
    uint64_t label;      /* the id that users see: a task's id, a region's item */
    uint64_t recurrence; /* equal for the same work of one group in different phases; 0: none */
    double duration_s;
    double start_s;        /* in the recording; ft_graph_save makes one up */
    double spawn_offset_s; /* from the spawner's start, or else its birth rank's begin_s */
    double cost_hint;      /* 0: none */
    int64_t hint;          /* as given, before the modulo; only if `hinted` */
    uint64_t first_item;   /* a batch of a map, among its birth rank's items */
    uint32_t item_count;   /* 0 unless it is one */
    uint32_t group;
    uint32_t phase;
    uint32_t spawner;    /* FT_NONE: the program */
    uint32_t birth_rank; /* where it was spawned */
    uint32_t run_rank;   /* where it ran */
    uint32_t worker;
    uint32_t migrations;
    int32_t priority;
    uint32_t argument_bytes;
    uint32_t name; /* from ft_graph_add_name; 0: none */
    bool hinted;
    bool pinned;
    bool follows; /* it starts where its first input was written */
    /* Set by ft_graph_finish: ranges of the graph's `inputs` and `outputs`. */
    uint32_t first_input;
    uint32_t input_count;
    uint32_t first_output;
    uint32_t output_count;
} ft_graph_fragment;

/* One writing of a data fragment. A name that is used again in a later phase is another one. */
typedef struct {
    ft_key key; /* its name and indices, if it was loaded from a recording; else zero */
    uint64_t bytes;
    double put_offset_s;  /* without a producer: from its origin rank's begin_s */
    int64_t home_hint;    /* only if `has_home` */
    uint32_t name;        /* from ft_graph_add_name; 0: none */
    uint32_t producer;    /* FT_NONE: the program put it */
    uint32_t phase;       /* ft_graph_finish copies these two from the producer, if there is one */
    uint32_t origin_rank; /* where it was written */
    uint32_t reads;       /* as its producer stated; 0: not stated */
    uint32_t readers;     /* set by ft_graph_finish: how often it is an input */
    bool kept;            /* ft_graph_finish sets it too if a later phase reads it */
    bool has_home;
} ft_graph_data;

typedef struct {
    int64_t label; /* the number that users see; imported ones have gaps */
    bool is_map;
    uint64_t item_bytes; /* of one item of a map */
    uint64_t result_bytes;
    uint32_t exchanges; /* of blocks */
    bool begins_set;    /* likewise: the balancer starts afresh */
    /* In a long run, a phase stands for so many more like it in the gaps. A lost one has -1, and
     * its fragments take no time. */
    double more_times;
    /* Set by ft_graph_finish: a range of the graph's `order`. */
    uint32_t first;
    uint32_t count;
} ft_graph_phase;

/* One rank in one phase. In an annotated program, program_s is the rank's time in the phase's
 * regions that no fragment of the graph holds. */
typedef struct {
    double program_s;    /* from the end of the previous phase, or the run's start, to begin_s */
    double begin_s;      /* the program's first spawn or put, or else its wait */
    double wait_entry_s; /* from here on the rank runs fragments */
    double end_s;
} ft_graph_stay;

/* A message of the runtime that carried fragments or data. */
typedef struct {
    uint64_t bytes;
    double sent_s;
    double arrived_s; /* negative if it never did */
    uint32_t kind;    /* ft_transfer_kind of trace/events.h */
    uint32_t from;
    uint32_t to;
    uint32_t fragment; /* the first in it, or FT_NONE */
    uint32_t data;     /* likewise */
} ft_graph_transfer;

/* Messages between two ranks that are known only by their sum. */
typedef struct {
    uint32_t from;
    uint32_t to;
    uint64_t messages;
    uint64_t bytes;
} ft_graph_traffic;

/* What one block sends another in a usual step, from this phase until links are listed again. */
typedef struct {
    uint32_t phase;
    uint32_t from; /* indices of blocks */
    uint32_t to;
    float bytes;
} ft_graph_link;

typedef struct {
    ft_program_kind kind;
    uint32_t ranks;
    uint32_t workers;
    uint32_t hosts;
    bool helper;
    bool complete;     /* if not, the graph ends with the last phase that all ranks finished */
    bool omits_ranks;  /* it is the part of one of several runtimes, with the ranks of that one */
    bool pools_groups; /* there were too many, so the rarest have become one */
    bool has_settings; /* false if imported or annotated: `settings` then holds the defaults */
    ft_settings settings;
    double latency_s; /* 0 if not measured */
    double bandwidth_bytes_per_s;
    double elapsed_s;
    double command_s; /* in a merge: the recorded command's wall time, or 0 */
    double coverage;  /* the share of the run that is held in detail */
    double tail_s;    /* the program's time after the last phase */

    char **groups; /* their names */
    ft_graph_phase *phases;
    ft_graph_stay *stays;         /* phase_count x ranks; see ft_graph_stay_of */
    ft_graph_fragment *fragments; /* if recorded, each rank's spawns are in their order */
    ft_graph_data *data;
    ft_graph_transfer *transfers; /* in the order of sending */
    uint32_t group_count;
    uint32_t phase_count;
    uint32_t fragment_count;
    uint32_t data_count;
    uint32_t transfer_count;
    uint32_t input_count;

    /* Set by ft_graph_finish. */
    uint32_t *inputs;  /* indices into `data`, each fragment's in the order of adding */
    uint32_t *outputs; /* likewise, in the order of `data` */
    uint32_t *order;   /* all fragments by phase, each after its spawner and its producers */
    double work_s;
    double critical_path_s;  /* the longest chain of each phase, summed */
    uint32_t *critical_path; /* the fragments on it, in order */
    uint32_t critical_path_length;

    /* For a program on blocks, whose phases are steps. A fragment is one block in one step: its
     * label is the id, its recurrence the block's index plus 1, and its argument_bytes the size. A
     * stay's program_s is what the step took beyond its largest load and its moves. A new block
     * that comes from another is `hinted` with that one's index. */
    uint32_t block_count;
    bool omits_blocks; /* the program has some, but most of its work is in maps or graphs */
    bool omits_sets;   /* some ran beside those that the graph holds */
    FT_ARRAY(ft_graph_link) links; /* by phase */

    struct ft_graph_storage *storage; /* private */
} ft_graph;

/* An empty imported graph, with one worker a rank. `ranks` may be changed until it is finished. */
void ft_graph_init(ft_graph *graph, uint32_t ranks);
void ft_graph_free(ft_graph *graph);

ft_graph_fragment ft_graph_default_fragment(void); /* zeros, and no spawner */
ft_graph_data ft_graph_default_data(void);         /* zeros, and no producer */

/* Each gives the element's index, unless `index` is NULL. Adding a known group finds it. */
int ft_graph_add_group(ft_graph *graph, const char *name, uint32_t *index, ft_error *error);
int ft_graph_add_phase(ft_graph *graph, const ft_graph_phase *phase, uint32_t *index,
                       ft_error *error);
int ft_graph_add_fragment(ft_graph *graph, const ft_graph_fragment *fragment, uint32_t *index,
                          ft_error *error);
int ft_graph_add_data(ft_graph *graph, const ft_graph_data *data, uint32_t *index, ft_error *error);
/* A dependency that carries nothing is data of 0 bytes. */
int ft_graph_add_input(ft_graph *graph, uint32_t fragment, uint32_t data, ft_error *error);
int ft_graph_add_transfer(ft_graph *graph, const ft_graph_transfer *transfer, ft_error *error);
/* Keeps a copy of the name of a task or of data. */
int ft_graph_add_name(ft_graph *graph, const char *text, uint32_t *name, ft_error *error);
const char *ft_graph_name(const ft_graph *graph, uint32_t name); /* "" for 0 */

/* Checks every index, rank and time, refuses a cycle, and sets the derived fields; `stays` start
 * as zeros. Call it once. Its messages name the fragment, but no file. */
int ft_graph_finish(ft_graph *graph, ft_error *error);

static inline ft_graph_stay *ft_graph_stay_of(const ft_graph *graph, uint32_t phase, uint32_t rank)
{
    return &graph->stays[(size_t)phase * graph->ranks + rank];
}

/* Reads a finished graph from a profile, without the names of data. For an annotated program the
 * fragments are the outermost regions that stand for one item each (label), and the regions with
 * a negative item as pinned ones; there is no data and ft_profile_run.has_graph is false. A plain
 * program is refused, with a message that says what can be done with it. */
int ft_graph_load(const ft_profile *profile, ft_graph *graph, ft_error *error);

/* The same, but see `omits_ranks` and `pools_groups`. */
int ft_graph_load_for_replay(const ft_profile *profile, ft_graph *graph, ft_error *error);

#endif
