/* A donor's streams: what it has been ordered to give to whom, and who is asking.
 *
 * An order opens a stream from its donor to its receiver. The donor sends only enough to keep the
 * receiver busy until it can ask again, so the bulk of the work stays where it can still be given
 * to anyone. That is why wrong weights and slow ranks do little harm, and few fragments need to
 * move again. Under the classic plan a stream ends when its amount is served; otherwise it goes on
 * until no fragment passes the gain check. */
#ifndef FRAGTUNE_RUNTIME_CORE_STREAM_H
#define FRAGTUNE_RUNTIME_CORE_STREAM_H

#include "common/array.h"
#include "common/id_map.h"
#include "runtime/core/outbox.h"
#include "runtime/core/ready.h"

typedef struct {
    int receiver;
    bool open;
    bool queued;        /* it is in the queue to be served */
    size_t next_queued; /* index + 1 */
    double remaining_s;
    int64_t lapse_ns;      /* when the receiver should have taken all that remains */
    int64_t unreported_ns; /* amounts that the receiver has not yet heard of */
    int64_t idle_ns;       /* when the receiver will run out of work */
    int free_workers;      /* of the receiver's */
    uint64_t ready_count;  /* likewise */
    double slowness;
    double lead_s; /* as last granted */
    double link_s; /* spent on it since it last asked */
    uint64_t sent_count;
    /* For learning the link's lateness: the link's queue when the last batch left (0 once it is
     * answered), and the earliest time at which the receiver's next pull could arrive. */
    double queued_s;
    int64_t answer_ns;
} ft_stream;

typedef struct {
    ft_context *context;
    ft_outbox *outbox;
    const ft_ready *ready;
    FT_ARRAY(ft_stream) all; /* one for each receiver of this phase */
    ft_id_map stream_of;
    size_t first_queued; /* index + 1 */
    size_t last_queued;
    size_t open_count;
    double promised_s;     /* the sum of the streams' remaining amounts */
    double promised_share; /* of the movable load, at the latest order */
    int64_t ordered_ns;    /* the sum of this phase's orders */
    bool has_new_order;
    int64_t lapse_ns;  /* the earliest of theirs, or 0 */
    double lateness_s; /* by which transfers have been slower than expected, as of lateness_ns */
    int64_t lateness_ns;
} ft_streams;

void ft_streams_take_order(ft_streams *streams, const ft_order *order);
void ft_streams_take_pull(ft_streams *streams, int receiver, const ft_pull_record *pull);

/* How much later than planned a transfer is likely to arrive, as when others use the link too. */
double ft_link_lateness_s(const ft_streams *streams);

/* Puts the stream at the end of the queue to be served, unless it is in it. */
void ft_stream_queue(ft_streams *streams, ft_stream *stream);
void ft_stream_set_remaining(ft_streams *streams, ft_stream *stream, double remaining_s);

/* Tells the receiver where the stream stands, and at what backlog to ask again. By then it is
 * to have at most `low_count` fragments ready. */
void ft_stream_grant(ft_streams *streams, ft_stream *stream, double ready_s, double lead_s,
                     uint32_t low_count);

/* How many fragments a receiver may have waiting. */
uint64_t ft_most_in_advance(const ft_streams *streams);

/* Cancels promises that are overdue, and shrinks those that exceed the load that is left. */
void ft_streams_review(ft_streams *streams);

void ft_streams_end_phase(ft_streams *streams);
void ft_streams_free(ft_streams *streams);

#endif
