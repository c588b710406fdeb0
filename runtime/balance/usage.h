/* How each rank spent a phase, and what the ranks' figures say together: how long the phase would
 * have taken with no balancer, and with a perfect one. A rank's figures travel with the status that
 * ends the phase, so they cost no message. */
#ifndef FRAGTUNE_RUNTIME_BALANCE_USAGE_H
#define FRAGTUNE_RUNTIME_BALANCE_USAGE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    FT_USAGE_OWNERS = 4
};

/* Start from {0}. Times are sums over the workers. A fragment's owner is the rank where it would
 * have run with no balancer. */
typedef struct {
    double entry_s; /* from the end of the previous phase to the start of the wait */
    double busy_s;  /* in fragments, and between two that followed each other */
    double work_s;  /* in fragments */
    double own_s;   /* in those that this rank owns */
    struct {
        int32_t owner;
        float work_s;
    } foreign[FT_USAGE_OWNERS]; /* the largest shares of the rest */
    uint32_t kind;              /* equal for phases that do the same job */
    bool has_waited;            /* a fragment had to wait for an input */
} ft_usage;

void ft_usage_add_foreign(ft_usage *usage, int owner, double work_s);

/* Times run from the first rank's entry into the wait. */
typedef struct {
    uint32_t kind;
    double elapsed_s;
    double unbalanced_s; /* if each rank had run its own work, and none had waited for inputs */
    double balanced_s;   /* if the work had been spread evenly */
    double waited_s;     /* worker-seconds inside the wait */
    double idle_s;       /* the part of them with nothing to run */
    bool has_moves;
    bool has_dependencies;
} ft_phase_figures;

/* `end_s` runs from the end of the previous phase. Adds each rank's moved work to its `own_s`. */
ft_phase_figures ft_usage_combine(ft_usage *ranks, int rank_count, int workers, double end_s);

#endif
