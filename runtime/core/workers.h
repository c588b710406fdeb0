/* The fragments that are running, from ft_core_start to ft_core_finish. */
#ifndef FRAGTUNE_RUNTIME_CORE_WORKERS_H
#define FRAGTUNE_RUNTIME_CORE_WORKERS_H

#include "runtime/core/pending.h"

typedef struct {
    ft_pending *fragment; /* NULL while it is free */
    int64_t start_ns;
    double estimate_s;
    FT_ARRAY(ft_payload) payloads; /* the job's inputs, then its outputs */
} ft_worker;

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
ft_outlook ft_workers_outlook(ft_core *core);

/* The group of the running fragment with this id, or 0. */
uint32_t ft_running_group(const ft_core *core, uint64_t fragment_id);

/* FT_RECORD_RESULT and FT_RECORD_TIME. */
void ft_workers_receive_result(ft_core *core, const ft_record *record);
void ft_workers_receive_time(ft_core *core, const ft_record *record);

#endif
