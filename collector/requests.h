/*
 * The requests and matched messages that are under way, by handle. Call everything under the lock.
 *
 * A handle may stand for several at once. MPI gives one shared handle to all sends that complete on
 * the spot; and a thread may get a handle anew before the thread whose wait freed it has told us.
 * So a call sees only the entries that were there before it began, and of those the newest.
 *
 * A program that never waits for such sends costs MPI nothing, so it must not cost us memory
 * either: past FT_MAX_ENTRIES_PER_HANDLE entries for one handle, a new one takes the place of the
 * newest.
 */
#ifndef FRAGTUNE_COLLECTOR_REQUESTS_H
#define FRAGTUNE_COLLECTOR_REQUESTS_H

#include <stdatomic.h>

#include "collector/communicators.h"

enum {
    FT_MAX_ENTRIES_PER_HANDLE = 4096
};

typedef struct ft_request {
    ft_trace_operation start; /* `request` is 0 while a persistent one is idle */
    ft_communicator *communicator;
    bool persistent;
    bool is_cancelled;
    bool has_send; /* it is the receive of an MPI_Isendrecv, and the older entry is the send */
    uint32_t older_count; /* the handle's older entries, when this one was added */
    uint64_t serial;
    size_t older; /* 1 + the index of the handle's next entry, or of the next free one; or 0 */
} ft_request;

/* The serial of the newest entry. It may be read without the lock. */
extern _Atomic uint64_t ft_request_serial;

/* Takes a reference to the communicator. If memory is short, the completion goes unrecorded. */
void ft_request_add(ft_handle handle, const ft_trace_operation *start,
                    ft_communicator *communicator, bool persistent);

/* The handle's newest entry up to a serial, or NULL. It is good until the next ft_request_add. */
ft_request *ft_request_find(ft_handle handle, uint64_t newest_serial);

void ft_request_remove(ft_handle handle, ft_request *request);

#endif
