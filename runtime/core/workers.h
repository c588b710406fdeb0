/* The fragments that are running, from ft_core_start to ft_core_finish. */
#ifndef FRAGTUNE_RUNTIME_CORE_WORKERS_H
#define FRAGTUNE_RUNTIME_CORE_WORKERS_H

#include "runtime/core/fragments.h"

typedef struct {
    ft_pending *fragment; /* NULL while it is free */
    int64_t start_ns;
    int64_t busy_ns; /* from when its time counts as busy */
    double estimate_s;
    double put_bytes;              /* by this fragment so far */
    FT_ARRAY(ft_payload) payloads; /* the job's inputs, then its outputs */
} ft_worker;

typedef struct {
    ft_context *context;
    ft_outbox *outbox;
    ft_fragments *fragments;
    ft_worker *items;
    int running_count;
    int64_t followed_ns; /* when a fragment has just ended with another one ready; else -1 */
} ft_workers;

/* How long a fragment took, and what its donor expected; 0 if it has not moved, or on a guess. */
typedef struct {
    double duration_s;
    double donor_weight_s;
} ft_run_time;

/* As ft_core_start and ft_core_finish. */
bool ft_workers_start(ft_workers *workers, int worker_index, ft_execution *job);
ft_run_time ft_workers_finish(ft_workers *workers, int worker_index, const ft_result *result);

/* What is expected of the running fragments. */
typedef struct {
    double left_s;     /* all together */
    double soonest_s;  /* until a worker is free; 0 if one is */
    double longest_s;  /* the largest whole weight */
    bool has_guess;    /* one is the first of its group */
    int64_t review_ns; /* when these figures will have gone wrong, if no fragment ends */
} ft_outlook;

/* Also raises the guess for a group whose first fragment is still running, and for a map
 * whose running batches are long overdue. */
ft_outlook ft_workers_outlook(ft_workers *workers);

/* The running fragment with this id, or NULL. */
const ft_pending *ft_workers_find(const ft_workers *workers, uint64_t fragment_id);

/* Counts data that a running fragment has put, so that back-pressure can hold its like back. */
void ft_workers_count_put(ft_workers *workers, const ft_pending *fragment, uint64_t size_bytes);

/* A running fragment that reads, or writes, the datum; or NULL. */
ft_pending *ft_workers_find_user(const ft_workers *workers, const ft_datum *datum, bool writes);

/* FT_RECORD_RESULT and FT_RECORD_TIME. */
void ft_workers_receive_result(ft_workers *workers, const ft_record *record);
void ft_workers_receive_time(ft_workers *workers, const ft_record *record);

/* Frees the running fragments too. */
void ft_workers_free(ft_workers *workers);

#endif
