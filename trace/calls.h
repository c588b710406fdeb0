/* The MPI calls that a trace can hold: their ids, names and kinds. Needs no MPI. */
#ifndef FRAGTUNE_TRACE_CALLS_H
#define FRAGTUNE_TRACE_CALLS_H

/* FT_MPI_Send, FT_MPI_Allreduce and so on. */
typedef enum ft_call {
#define CALL(Name, ...) FT_MPI_##Name,
#include "trace/call_table.h"
#undef CALL
    FT_CALL_COUNT
} ft_call;

/* The calls with ids below this are the polls. */
enum {
    FT_POLL_CALL_COUNT = FT_MPI_Win_test + 1
};

/* A non-blocking collective has the kind of its blocking twin; its operation has a request. */
typedef enum ft_call_kind {
    FT_KIND_INIT,
    FT_KIND_FINALIZE,
    FT_KIND_ABORT,
    FT_KIND_SEND,     /* blocking */
    FT_KIND_RECEIVE,  /* blocking */
    FT_KIND_EXCHANGE, /* MPI_Sendrecv */
    FT_KIND_PROBE,    /* blocking */
    FT_KIND_START,    /* starts non-blocking or persistent messages */
    FT_KIND_WAIT,
    FT_KIND_POLL,
    FT_KIND_LOCAL,      /* prepares, cancels or frees a request, or detaches the buffer of sends */
    FT_KIND_ALL_TO_ALL, /* no member leaves before all have come */
    FT_KIND_ONE_TO_ALL,
    FT_KIND_ALL_TO_ONE,
    FT_KIND_PREFIX,      /* a member depends on those of lower rank */
    FT_KIND_NEIGHBORS,   /* a member depends on the peers of its NEIGHBOR_RECEIVE operations */
    FT_KIND_CONSTRUCTOR, /* makes a communicator; synchronizes like ALL_TO_ALL */
    FT_KIND_DESTRUCTOR,  /* frees one; has no operation */
    FT_KIND_ONE_SIDED,
    FT_KIND_EPOCH, /* opens or closes one-sided access among a group of a window's members */
    FT_KIND_FENCE, /* a collective of a window; synchronizes like ALL_TO_ALL */
    FT_KIND_FILE,
    FT_KIND_FILE_COLLECTIVE /* may or may not synchronize */
} ft_call_kind;

typedef struct ft_call_info {
    const char *name; /* "MPI_Send" */
    ft_call_kind kind;
} ft_call_info;

/* Indexed by ft_call. */
extern const ft_call_info ft_calls[FT_CALL_COUNT];

#endif
