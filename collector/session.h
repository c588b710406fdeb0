/* A rank's recording, from the return of MPI_Init to that of MPI_Finalize. */
#ifndef FRAGTUNE_COLLECTOR_SESSION_H
#define FRAGTUNE_COLLECTOR_SESSION_H

#include "trace/records.h"

/* These bracket a call that starts MPI. Where one such call leads to another, the outer one counts.
 * The first gives the time. The second warns if it cannot record; `session` is the handle's address
 * after MPI_Session_init, and otherwise NULL. */
int64_t ft_session_prepare(void);
void ft_session_start(ft_call call, int64_t begin_ns, bool succeeded, const void *caller,
                      const void *session);

/* Whether the finalizing call that is about to be made ends the last use of MPI. */
bool ft_session_is_last(void);

/* That call has returned, and is recorded. */
void ft_session_finish(void);

#endif
