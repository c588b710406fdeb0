/*
 * Reads one rank's trace, record by record. Traces are untrusted: whatever the bytes, the reader
 * gives only records that keep the guarantees of records.h.
 *
 * A reader holds under 100 kB and no file descriptor, so thousands may be open at once. To read a
 * trace again, open it again.
 */
#ifndef FRAGTUNE_TRACE_READER_H
#define FRAGTUNE_TRACE_READER_H

#include "common/error.h"
#include "trace/records.h"

typedef struct ft_trace_reader ft_trace_reader;

typedef enum ft_trace_mode {
    /* Reads all there is. If the rank never finished, the calls that its threads were in come after
     * the other calls, marked `unfinished`. */
    FT_TRACE_WHOLE,
    /* Follows a running rank: after ft_trace_next gives NULL, a later call may give more. Gives no
     * unfinished call, and totals only once the rank has finished; see ft_trace_read_status. */
    FT_TRACE_FOLLOW
} ft_trace_mode;

/* Opens a rank-N.trace file. Fails if it is no trace, of a newer version,
 * or has no whole header. */
int ft_trace_open(const char *path, ft_trace_mode mode, ft_trace_reader **result, ft_error *error);

void ft_trace_close(ft_trace_reader *reader);

const ft_trace_header *ft_trace_get_header(const ft_trace_reader *reader);

/* The next record, or NULL at the end of what is whole. It and all that it points to last until the
 * next call. */
const ft_trace_record *ft_trace_next(ft_trace_reader *reader);

/* Once ft_trace_next has given NULL: NULL, or a line that names the file and says that it is cut
 * short or damaged. A killed rank's trace is neither; it only lacks the END record. */
const char *ft_trace_warning(const ft_trace_reader *reader);

/* What a rank is doing, or was doing when it died. */
typedef struct ft_trace_status {
    bool finished;    /* it came back from MPI_Finalize; nothing else is then set */
    int64_t alive_ns; /* when it was last seen alive; a running rank renews it 4 times a second */
    int64_t alive_realtime_ns;
    /* The thread that has been in a call for longest, or else the last one to leave a call. */
    bool in_call;
    uint32_t thread;
    ft_call call;
    uint32_t site; /* 0 until this reader has given its definition */
    int64_t begin_ns;
    int32_t peer; /* the source, target or root that the call names, or FT_TRACE_NO_PEER */
    int32_t tag;  /* or FT_TRACE_ANY_TAG */
} ft_trace_status;

/* Looks at the rank's state file afresh. False if nothing can be told: there is no such file, and
 * the reader has not come to an END record. */
bool ft_trace_read_status(ft_trace_reader *reader, ft_trace_status *status);

#endif
