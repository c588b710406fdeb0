/* Counts the messages that gaps leave out, by communicator, peer and tag. Messages are matched by
 * their order, so a reader needs these counts to go on after a gap. Call everything under the lock.
 */
#ifndef FT_COLLECTOR_SKIPPED_H
#define FT_COLLECTOR_SKIPPED_H

#include "trace/records.h"

/* For a record that is left out. */
void ft_skipped_count(const ft_trace_record *record);

/* For one that is about to be written: writes the counts that bear on it. */
void ft_skipped_write(const ft_trace_record *record);

/* Whether some could not be counted. */
bool ft_skipped_lacks_counts(void);

#endif
