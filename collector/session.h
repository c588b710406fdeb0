/* A rank's recording, from the return of MPI_Init to that of MPI_Finalize. */
#ifndef FRAGTUNE_COLLECTOR_SESSION_H
#define FRAGTUNE_COLLECTOR_SESSION_H

#include "trace/records.h"

/* Polls that are no further apart than this form one run. */
extern int64_t ft_poll_gap_ns;

/* These bracket a call that starts MPI. Where one such call leads to another, the outer one counts.
 * The first gives the time. The second warns if it cannot record. */
int64_t ft_session_prepare(void);
void ft_session_start(ft_call call, int64_t begin_ns, bool succeeded, const void *caller);

/* MPI_Finalize has returned, and is recorded. */
void ft_session_finish(void);

#endif
