/*
 * Reads, as records, what a state file holds beyond the trace: the calls that threads were in, and
 * the sums of its gaps. The state is untrusted; what makes no sense is left out.
 */
#ifndef FRAGTUNE_TRACE_RECOVERY_H
#define FRAGTUNE_TRACE_RECOVERY_H

#include "trace/decoder.h"
#include "trace/reader.h"
#include "trace/state.h"

typedef struct ft_trace_recovery {
    /* A copy of the whole file. */
    const ft_trace_state *state;
    size_t section;
    size_t index;
} ft_trace_recovery;

bool ft_state_head_is_valid(const ft_state_head *head, const ft_trace_header *header);

/* Puts the next record into decoder->record; false when there is none. */
bool ft_trace_recovery_next(ft_trace_recovery *recovery, ft_trace_decoder *decoder);

void ft_state_get_status(const ft_trace_state *state, const ft_trace_decoder *decoder,
                         ft_trace_status *status);

#endif
