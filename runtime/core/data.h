/* How data finds its readers, and is freed.
 *
 * A name's home is only a directory: the origin (the rank that wrote it) publishes there, and
 * ranks that need it subscribe there. The origin sends the copies, counts the reads, and tells the
 * holders when the last is done. So data that is written and read on one rank is also freed there,
 * with no answer to wait for. Data also goes unasked to the ranks that read its like before. */
#ifndef FRAGTUNE_RUNTIME_CORE_DATA_H
#define FRAGTUNE_RUNTIME_CORE_DATA_H

#include "runtime/core/flow.h"
#include "runtime/core/outbox.h"
#include "runtime/core/readers.h"
#include "runtime/core/store.h"

typedef struct {
    ft_context *context;
    ft_outbox *outbox;
    ft_store store;
    ft_readers readers;
    ft_flow_control flow;

} ft_directory;

/* Who writes a datum, and on what terms. */
typedef struct {
    uint64_t producer;
    uint32_t group;
    uint32_t reads;
    bool keep;
    bool is_idle; /* no other fragment is ready on this rank */
} ft_producer;

/* A fragment of `group` on this rank is to read the datum, or to write it. */
void ft_data_need(ft_directory *directory, ft_datum *datum, uint32_t group);
void ft_data_expect(ft_directory *directory, ft_datum *datum, uint32_t group);

/* It has done so. Writing takes over the payload's reference; the caller wakes the waiters. */
void ft_data_read(ft_directory *directory, ft_datum *datum, uint32_t group, bool has_moved);
void ft_data_write(ft_directory *directory, ft_datum *datum, const ft_producer *writer,
                   ft_payload payload);

/* Its producer is moving to `rank`. */
void ft_data_hand_over(ft_directory *directory, ft_datum *datum, int rank);

/* Of a datum that is present: whether `rank` has it too, and sending it there unless so. */
bool ft_data_is_held(const ft_datum *datum, int rank);
void ft_data_send(ft_directory *directory, ft_datum *datum, int rank);

void ft_data_drop(ft_directory *directory, ft_datum *datum);

/* Sends a record about the datum to another rank. */
void ft_data_post(ft_directory *directory, int destination, ft_message_record_kind kind,
                  const ft_datum *datum, int rank);

/* Returns the datum that the record is about, whose waiters may now go on;
 * NULL if out of memory. */
ft_datum *ft_data_receive(ft_directory *directory, const ft_record *record);

#endif
