/*
 * The state of a running job, from its trace folder. What each rank is doing now comes from its
 * small state file, and so is fresh however large the traces are; those are read once, bit by bit,
 * for the recent history. Nothing is written or locked, so the job is not disturbed.
 */
#ifndef FRAGTUNE_ANALYZER_BROWSE_LIVE_H
#define FRAGTUNE_ANALYZER_BROWSE_LIVE_H

#include "analyzer/browse/grid.h"
#include "analyzer/browse/live_rank.h"

typedef enum ft_job_state {
    FT_JOB_AWAITED,
    FT_JOB_RUNNING,
    FT_JOB_ENDED /* every rank has finished or fallen silent */
} ft_job_state;

typedef struct ft_live {
    ft_job_state state;
    bool seen_running;
    char *launch_folder; /* NULL until a launch appears */
    const char *command;
    ft_live_rank *ranks;
    uint32_t rank_count;
    uint32_t ranks_by_state[FT_RANK_STATES];
    double elapsed_s;
    double all_in_calls_s; /* for how long every running rank has been in one call; else 0 */
    int64_t newest_slot;   /* of the ranks' histories */
    bool behind;           /* the histories are still being read */
    bool busy;             /* the last update ran out of time */

    /* Private. */
    char *folder;
    ft_names texts;
    int64_t opened_ns;
    int64_t next_round_ns;
    uint32_t looked; /* ranks, in this round */
    uint32_t read;   /* likewise, not counting those that have more */
    uint32_t reading;
    bool settled; /* the traces were not fresh when first seen */
} ft_live;

/* Follows the folder's last launch, or the first to appear. On failure there is nothing to free. */
int ft_live_open(ft_live *live, const char *folder, ft_error *error);

/* Call it a few times a second, and again soon while `busy` is set. */
int ft_live_update(ft_live *live, int64_t deadline_ns, ft_error *error);

/* Harmless on a zeroed one. */
void ft_live_close(ft_live *live);

/* The rank of a row that most deserves a look: a silent one, or else one that computes while others
 * wait, or else the one longest in its call. */
uint32_t ft_live_notable_rank(const ft_live *live, const ft_rank_rows *rows, uint32_t row);

/* The useful share of a row's time, in `slots` slots from `first_slot` and in the whole run so far.
 * NAN where nothing is known. */
double ft_live_recent_share(const ft_live *live, const ft_rank_rows *rows, uint32_t row,
                            int64_t first_slot, int slots);
double ft_live_total_share(const ft_live *live, const ft_rank_rows *rows, uint32_t row);

#endif
