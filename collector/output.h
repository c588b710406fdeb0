/*
 * The rank's trace and state files, and the one lock under which threads write to them.
 *
 * Records gather in the mapped state file, where they outlive any kill, and move on to the trace
 * file a block at a time. The mapped file never grows, so a full disk is a failed write and not a
 * SIGBUS, and memory stays the same however long the run.
 */
#ifndef FRAGTUNE_COLLECTOR_OUTPUT_H
#define FRAGTUNE_COLLECTOR_OUTPUT_H

#include "common/error.h"
#include "trace/state.h"

/* Valid from ft_output_open until the process ends. */
extern ft_trace_state *ft_state;

/* Also guards the tables of sites, names, communicators and requests. It is held for tens of
 * nanoseconds, and costs half of what a mutex does. */
extern atomic_bool ft_output_locked;

void ft_output_wait_for_lock(void);

static inline void ft_lock(void)
{
    if (atomic_exchange_explicit(&ft_output_locked, true, memory_order_acquire)) {
        ft_output_wait_for_lock();
    }
}

static inline void ft_unlock(void)
{
    atomic_store_explicit(&ft_output_locked, false, memory_order_release);
}

/* Creates the files under `folder`. On failure it has warned, and returns false. */
bool ft_output_open(const char *folder, uint64_t launch_id, const ft_trace_header *header);

/* Under the lock. False if the detail has ended, so that the record is to be summed instead. */
bool ft_output_write(const ft_trace_record *record);

/* Under the lock: writes a record that the sums rely on, past the size limit too. */
void ft_output_write_always(const ft_trace_record *record);

/* Lets other hosts see the files' latest contents, where they lie on a network file system. */
void ft_output_share(void);

/* Under the lock: marks the trace finished. Later records are dropped. */
void ft_output_close(int64_t now_ns);

/* Prints "fragtune: warning: ..." on stderr. */
void ft_output_warn(const char *format, ...) FT_PRINTF(1, 2);

#endif
