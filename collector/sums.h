/* In a gap: adds records to the exact totals and the windows in the state file. */
#ifndef FRAGTUNE_COLLECTOR_SUMS_H
#define FRAGTUNE_COLLECTOR_SUMS_H

#include "collector/thread.h"

/* Under the lock. */
void ft_sums_begin_gap(int64_t time_ns);

/* Under the lock, and before the thread's edge and regions have moved past the record. */
void ft_sums_add(ft_thread *thread, const ft_trace_record *record);

/* Under the lock: notes a runtime group's name, in case its kernels are to be summed one day. */
void ft_sums_name_group(uint32_t group, const char *text);

#endif
