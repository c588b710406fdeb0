/*
 * The rank's trace and state files, and the one lock under which threads write to them.
 *
 * Records gather in the mapped state file, where they outlive any kill, and move on to the trace
 * file a block at a time. The mapped file never grows, so memory stays the same however long the
 * run.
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

/* ThreadSanitizer sees our calls of the C library, but not this lock. It is told to look away
 * rather than of the lock, which would order the program's threads and hide their own races. */
/* NOLINTBEGIN(readability-identifier-naming): the names are the sanitizer's */
__attribute__((weak, visibility("default"))) void AnnotateIgnoreWritesBegin(const char *file,
                                                                            int line);
__attribute__((weak, visibility("default"))) void AnnotateIgnoreWritesEnd(const char *file,
                                                                          int line);
/* NOLINTEND(readability-identifier-naming) */

static inline void ft_lock(void)
{
    if (__builtin_expect(AnnotateIgnoreWritesBegin != NULL, 0)) {
        AnnotateIgnoreWritesBegin("", 0);
    }
    if (atomic_exchange_explicit(&ft_output_locked, true, memory_order_acquire)) {
        ft_output_wait_for_lock();
    }
}

static inline void ft_unlock(void)
{
    atomic_store_explicit(&ft_output_locked, false, memory_order_release);
    if (__builtin_expect(AnnotateIgnoreWritesEnd != NULL, 0)) {
        AnnotateIgnoreWritesEnd("", 0);
    }
}

/* Creates the files under `folder`. On failure it has warned, and returns false. */
bool ft_output_open(const char *folder, uint64_t launch_id, const ft_trace_header *header);

/* Under the lock. False once a write has failed. */
bool ft_output_write(const ft_trace_record *record);

/* Under the lock: the size of the trace so far. */
uint64_t ft_output_bytes(void);

/* Under the lock: whether nothing more can be written, which the first such answer warns of. */
bool ft_output_has_failed(void);

/* Lets other hosts see the files' latest contents, where they lie on a network file system. */
void ft_output_share(void);

/* Under the lock: marks the trace finished. Later records are dropped. */
void ft_output_close(int64_t now_ns, bool has_sums);

/* Prints "fragtune: warning: ..." on stderr. */
void ft_output_warn(const char *format, ...) FT_PRINTF(1, 2);

#endif
