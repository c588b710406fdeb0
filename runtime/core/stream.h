/* A donor's books: what it has been ordered to give to whom, and who is asking.
 *
 * An order opens a stream from its donor to its receiver. The donor sends only enough to keep the
 * receiver busy until it can ask again, so the bulk of the work stays where it can still be given
 * to anyone. That is why wrong weights and slow ranks do little harm, though no fragment ever moves
 * twice. Under the classic plan a stream ends when its amount is served; otherwise it goes on until
 * no fragment passes the gain check. */
#ifndef FRAGTUNE_RUNTIME_CORE_STREAM_H
#define FRAGTUNE_RUNTIME_CORE_STREAM_H

#include "common/array.h"
#include "common/id_map.h"
#include "runtime/core/records.h"

typedef struct {
    int receiver;
    bool open;
    bool hungry;        /* it is in the queue to be served */
    size_t next_hungry; /* index + 1 */
    double remaining_s;
    int64_t lapse_ns;     /* when the receiver should have taken all that remains */
    int64_t untold_ns;    /* amounts that the receiver has not yet heard of */
    int64_t dry_ns;       /* when the receiver will run out of work */
    int free_workers;     /* of the receiver's */
    uint64_t ready_count; /* likewise */
    double slowness;
    double lead_s; /* as last granted */
    double link_s; /* spent on it since it last asked */
    uint64_t sent_count;
    /* Of the grant that awaits a pull: the queue on the link that it was to wait behind, or 0, and
     * when its answer is due, if that comes at once. */
    double queued_s;
    int64_t answer_ns;
} ft_stream;

typedef struct {
    FT_ARRAY(ft_stream) streams; /* one for each receiver of this phase */
    ft_id_map stream_of;
    size_t first_hungry; /* index + 1 */
    size_t last_hungry;
    size_t open_count;
    double promised_s;     /* the sum of the streams' remaining amounts */
    double promised_share; /* of the movable load, at the latest order */
    bool has_new_order;
    int64_t lapse_ns; /* the earliest of theirs, or 0 */
    /* After a fruitless order the rank offers nothing for a while, longer each time. */
    int64_t barren_until_ns;
    int64_t barren_ns;
    int64_t link_free_ns; /* when the link will have carried what this rank has put on it */
    uint64_t picks;
    double lateness_s; /* by which transfers have been slower than expected, as of lateness_ns */
    int64_t lateness_ns;
} ft_donor;

void ft_donor_take_order(ft_core *core, const ft_order *order);
void ft_donor_take_pull(ft_core *core, int receiver, const ft_pull_record *pull);

/* How much later than planned a transfer is likely to arrive, as when others use the link too. */
double ft_link_lateness_s(const ft_core *core);

/* Puts the stream at the end of the queue to be served, unless it is in it. */
void ft_stream_queue(ft_donor *donor, ft_stream *stream);
void ft_stream_set_remaining(ft_donor *donor, ft_stream *stream, double remaining_s);

/* Tells the receiver where the stream stands, and at what backlog to ask again. */
void ft_stream_grant(ft_core *core, ft_stream *stream, double ready_s, double lead_s);

/* How many fragments a receiver may have waiting. */
uint64_t ft_most_in_advance(const ft_core *core);

/* Takes back the promises that time or new weights have overtaken. */
void ft_streams_review(ft_core *core);

void ft_donor_end_phase(ft_donor *donor);
void ft_donor_free(ft_donor *donor);

#endif
