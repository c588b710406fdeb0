/* Plans: which fragments should move where to even out the ranks' loads. The coordinator plans on
 * summaries of estimated weights; `fragtune rebalance` plans on single fragments' true times. */
#ifndef FRAGTUNE_RUNTIME_BALANCE_PLAN_H
#define FRAGTUNE_RUNTIME_BALANCE_PLAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"
#include "common/settings.h"

/* Why something moved, or why nothing (more) did. Profiles store these numbers. */
typedef enum {
    FT_REASON_MOVED = 0,
    FT_REASON_THRESHOLD = 1,       /* the total load is below JOBS_LEFT_THRESHOLD */
    FT_REASON_RATIO = 2,           /* the loads differ by no more than JOBS_DIFFERENCE_RATIO */
    FT_REASON_NOTHING_MOVABLE = 3, /* the loaded ranks' work is pinned, running or has just moved */
    FT_REASON_NOTHING_FITS = 4,    /* every movable fragment is too heavy to help */
    FT_REASON_NO_GAIN = 5,         /* moving would cost more time than it wins */
    FT_REASON_LIMIT
} ft_reason;

/* One word ("threshold") and one clause ("the total load was below JOBS_LEFT_THRESHOLD"). Both
 * accept any number. */
const char *ft_reason_name(uint32_t reason);
const char *ft_reason_text(uint32_t reason);

/* Movable fragments of one rank that are alike. A single fragment is a lot of one. */
typedef struct {
    double weight_s;   /* of each */
    double transfer_s; /* time on the link for each, there and back; 0 passes any gain check */
    uint32_t count;
    int32_t rank;
} ft_lot;

typedef struct {
    const ft_settings *settings; /* the plan, the workers and the parameters in force */
    int rank_count;
    const double *fixed_s; /* per rank, the load that cannot move */
    const ft_lot *lots;    /* in any order */
    size_t lot_count;
} ft_plan_input;

/* A plan moves no fragment twice, so `from` is always the lot's rank. Moves are sorted by rank
 * pair. */
typedef struct {
    size_t lot; /* index into the input's lots */
    uint32_t count;
    int32_t from;
    int32_t to;
} ft_move;

/* Start from {0}. A plan may be made again and again, reusing its memory. */
typedef struct {
    ft_move *moves;
    size_t move_count;
    double *loads_s; /* per rank, after the moves */
    double total_s;
    ft_reason stop; /* why it went no further */
    uint64_t steps; /* a measure of the work that planning took */
    struct ft_planner *planner;
} ft_plan;

/* Deterministic. Fails only when out of memory. */
int ft_plan_make(ft_plan *plan, const ft_plan_input *input, ft_error *error);
void ft_plan_free(ft_plan *plan);

/* The ratio test: whether (high - low) / high exceeds `ratio`. */
static inline bool ft_loads_differ(double high_s, double low_s, double ratio)
{
    return high_s - low_s > ratio * high_s;
}

#endif
