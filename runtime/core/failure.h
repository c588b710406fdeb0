/* Failures. A rank's first failure stops its work and is sent to the coordinator. That stops all
 * ranks, and writes the message once the phase is quiet. Sending is retried until it
 * succeeds, so the news gets through even when memory has run out. */
#ifndef FRAGTUNE_RUNTIME_CORE_FAILURE_H
#define FRAGTUNE_RUNTIME_CORE_FAILURE_H

#include "runtime/core/catalog.h"
#include "runtime/core/ending.h"

typedef struct {
    ft_context *context;
    ft_outbox *outbox;
    bool is_known;  /* to the coordinator */
    int told_count; /* on the coordinator: the ranks that it has told */
} ft_failing;

/* In a failed phase: sends the failure on; false if some of that could not be sent. */
bool ft_failure_spread(ft_failing *failing);
void ft_failure_receive(ft_failing *failing, const ft_record *record);

/* Words this rank's fault. `ranks` holds their statuses on the coordinator,
 * and is NULL elsewhere. */
void ft_failure_describe(const ft_catalog *catalog, const ft_rank_status *ranks,
                         ft_outcome *outcome);

#endif
