/* Writes a record or adds it to the sums, as the thinning decides, and marks where the gaps are.
 * Call everything under the lock. */
#ifndef FT_COLLECTOR_STRETCHES_H
#define FT_COLLECTOR_STRETCHES_H

#include "collector/thread.h"

typedef void (*ft_thread_walk)(void (*visit)(ft_thread *thread));

void ft_stretches_start(const ft_trace_header *header, ft_thread_walk visit_all);

/* Call it before the thread's edge and regions move past the record. */
void ft_stretches_record(ft_thread *thread, const ft_trace_record *record);

/* For a thread that ends: writes its part of the current gap. */
void ft_stretches_leave(ft_thread *thread);

/* Writes a frame or a sample from the shares of the limit that are kept for them. */
void ft_stretches_write_aside(const ft_trace_record *record);

/* Whether a stretch after the first is being written. */
bool ft_stretches_is_resumed(void);

/* Whether the trace is full, so that no stretch is to come. */
bool ft_stretches_are_over(void);

bool ft_stretches_have_sums(void);

#endif
