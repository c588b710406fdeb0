/* Follows one rank of a running job through its trace and its state file, which it only reads. */
#ifndef FRAGTUNE_ANALYZER_BROWSE_LIVE_RANK_H
#define FRAGTUNE_ANALYZER_BROWSE_LIVE_RANK_H

#include "analyzer/browse/history.h"
#include "common/array.h"
#include "common/names.h"
#include "trace/reader.h"

typedef enum ft_rank_state {
    FT_RANK_UNSEEN, /* it has no trace yet */
    FT_RANK_COMPUTING,
    FT_RANK_IN_CALL,
    FT_RANK_IN_RUNTIME, /* inside a wait or a map */
    FT_RANK_SILENT,     /* killed or stopped: its heartbeat has ceased */
    FT_RANK_FINISHED,
    FT_RANK_STATES
} ft_rank_state;

typedef struct ft_live_site {
    const char *module; /* its path; equal texts have one address */
    const char *build_id;
    uint64_t offset;
} ft_live_site;

/* A zeroed one is unseen. */
typedef struct ft_live_rank {
    ft_rank_state state;
    const ft_trace_header *header; /* NULL while it is unseen */
    ft_trace_status status;        /* the last one of the running rank */
    uint64_t calls;
    uint64_t fragments; /* of the runtime */
    uint32_t phase;
    bool caught_up;  /* the last read came to the end of the trace */
    bool was_read;   /* likewise, and it came after the last look */
    bool summarized; /* the trace tells no more */
    bool has_gaps;   /* whose calls and fragments are not counted here */

    /* Private. */
    ft_trace_reader *reader;
    ft_history history;
    FT_ARRAY(int64_t) thread_ends_ns;
    FT_ARRAY(const char *) names;
    FT_ARRAY(ft_live_site) sites;
    int64_t known_ns;  /* the end of what the trace has told */
    int64_t beat_ns;   /* when the heartbeat last changed, on the watcher's clock */
    int64_t waited_ns; /* how far the runtime's wait has been accounted for */
    int32_t workers;
    bool in_runtime;
} ft_live_rank;

/* Opens the trace if it has appeared, and renews `state` and `status`. */
void ft_live_rank_look(ft_live_rank *rank, const char *launch_folder, uint32_t index);

/* Reads some more records, keeping their texts in `texts`. Returns -1 when out of memory. */
int ft_live_rank_read(ft_live_rank *rank, ft_names *texts);

void ft_live_rank_free(ft_live_rank *rank);

/* A time of the rank's trace on the real-time clock, which the hosts roughly share. */
int64_t ft_live_rank_realtime_ns(const ft_live_rank *rank, int64_t time_ns);

/* How long it has been in its call, or else out of MPI. */
double ft_live_rank_spell_s(const ft_live_rank *rank);

/* Where its current or last call was made; NULL until the trace has told. */
const ft_live_site *ft_live_rank_site(const ft_live_rank *rank);

/* Its use of a slot of real time, and of the whole run so far. What the trace has not told yet is
 * judged from the status. */
ft_time_use ft_live_rank_slot(const ft_live_rank *rank, int64_t slot);
ft_time_use ft_live_rank_total(const ft_live_rank *rank);

#endif
