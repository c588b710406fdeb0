/* Streams the events of a selection, so that no export holds a whole run in memory. */
#ifndef FRAGTUNE_ANALYZER_EXPORT_EVENTS_H
#define FRAGTUNE_ANALYZER_EXPORT_EVENTS_H

#include "analyzer/export/selection.h"

typedef enum ft_slice_kind {
    FT_SLICE_FRAGMENT, /* a whole fragment; a region holds its calls and inner regions */
    FT_SLICE_PIECE,    /* computation of a declared fragment, between its calls and inner regions */
    FT_SLICE_PROGRAM,  /* computation outside the fragments of a program that declares them */
    FT_SLICE_CALL,
    FT_SLICE_PAUSE, /* of a worker of the runtime */
} ft_slice_kind;

/* A thread's time spent on one thing. One that reaches into the selected span is given whole. */
typedef struct ft_slice {
    ft_slice_kind kind;
    uint32_t rank;
    uint32_t thread;
    uint32_t label;
    int64_t start_ns;
    int64_t end_ns;
    /* Of a fragment: */
    int64_t duration_ns;                     /* without its MPI calls */
    bool has_phase;                          /* not after the last one */
    int64_t phase;                           /* the step, in a program that marks no phases */
    bool is_declared;                        /* by the program; then it has the next three */
    char id[sizeof "-18446744073709551615"]; /* a region's item has a sign, and other ids none */
    const char *name;                        /* "" unless imported; not sanitized */
    uint32_t birth_rank;
    /* Of a call: */
    uint64_t calls;
    uint64_t sent_bytes;
    int64_t wait_ns;
    uint32_t cause_rank; /* or FT_NONE */
} ft_slice;

typedef void (*ft_slice_visitor)(void *context, const ft_slice *slice);

/* One rank's slices that do not overlap, by thread and then time. Declared fragments are pieces. */
int ft_visit_timeline(const ft_selection *selection, uint32_t rank, ft_slice_visitor visit,
                      void *context, ft_error *error);

/* The fragments that the program declared, on all selected ranks. */
int ft_visit_fragments(const ft_selection *selection, ft_slice_visitor visit, void *context,
                       ft_error *error);

typedef struct ft_arrow_end {
    uint32_t rank;
    uint32_t thread;
    int64_t time_ns;
} ft_arrow_end;

/* A message, a transfer of the runtime, or an input's way from the last instant of its producer to
 * its reader. */
typedef struct ft_arrow {
    char kind[16]; /* "message", "dependency" or a transfer's; sanitized */
    ft_arrow_end from;
    ft_arrow_end to;
    uint64_t bytes;
} ft_arrow;

typedef enum ft_arrow_set {
    FT_ARROWS_OF_PROGRAM,
    FT_ARROWS_OF_RUNTIME, /* and one-sided gets */
    FT_ARROWS_OF_GRAPH,
    FT_ARROWS_BY_SENDER, /* the first two sets, by rank, thread and time of that end */
    FT_ARROWS_BY_RECEIVER,
} ft_arrow_set;

/* Gives the arrows whose ends are both selected. End it with ft_query_end. */
ft_query ft_arrows_begin(const ft_selection *selection, ft_arrow_set set);
bool ft_arrows_next(const ft_selection *selection, ft_query *query, ft_arrow *arrow);

#endif
