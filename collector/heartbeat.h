/*
 * A thread that wakes four times a second, and calls no MPI. It notes that the rank is alive, so
 * that a killed rank's last call has a length; corrects the timer; serves the sampler; and records
 * clock readings, from which the merge works out offsets and drift between hosts.
 */
#ifndef FRAGTUNE_COLLECTOR_HEARTBEAT_H
#define FRAGTUNE_COLLECTOR_HEARTBEAT_H

/* Recording works without it too, should the system refuse another thread. */
void ft_heartbeat_start(void);

/* Also records a last clock reading. */
void ft_heartbeat_stop(void);

#endif
