/* Learns whether balancing pays, for each kind of phase. This is what `auto` means for the
 * threshold.
 *
 * What balancing can win is the unbalanced time less the balanced one, and every phase shows it.
 * What it costs is found by comparison: how far phases with balancing overshoot their balanced
 * time, less how far phases without it overshoot their unbalanced time. Where the cost is larger,
 * the ranks keep quiet in the next phase, unless that turns out far longer than usual. Either side
 * of the comparison is measured again now and then, at growing intervals. */
#ifndef FRAGTUNE_RUNTIME_BALANCE_PAYOFF_H
#define FRAGTUNE_RUNTIME_BALANCE_PAYOFF_H

#include <stddef.h>

#include "runtime/balance/usage.h"

enum {
    FT_PHASE_KINDS = 16, /* that are remembered at once */
    FT_RECENT_PHASES = 5
};

/* For the next phase of one kind. Zero means to balance it. */
typedef struct {
    double quiet_s; /* a rank that expects to be done this soon does not report its load */
    double cost_s;
    double win_s;
} ft_payoff;

/* The latest values of one figure. */
typedef struct {
    double values_s[FT_RECENT_PHASES];
    size_t count; /* of all that were added */
} ft_recent_times;

typedef struct {
    uint32_t kind;
    uint64_t last_phase;
    ft_payoff payoff;
    ft_recent_times lengths;
    ft_recent_times overshoots_on;
    ft_recent_times overshoots_off;
    uint64_t phases_on; /* since the last phase without balancing */
    double forgone_s;   /* the wins of the phases since the last one with balancing */
    unsigned trials_on;
    unsigned trials_off;
} ft_kind_history;

/* Start from {0}. */
typedef struct {
    ft_kind_history kinds[FT_PHASE_KINDS];
    uint64_t phase_count;
} ft_payoff_history;

ft_payoff ft_payoff_learn(ft_payoff_history *history, const ft_phase_figures *phase);

#endif
